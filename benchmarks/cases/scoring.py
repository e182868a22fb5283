"""Shapley values and segments."""

from functools import partial

import pandas as pd

from cases import Case
from cases.tables import table, twin_trees

ROWS = 2_000  # Explained at a time.


def contributions(leaves):
    import shap

    ours, theirs, _, _ = twin_trees(leaves)
    X = table("array", ROWS, seed=1)[0]
    # shap gives all three classes at once, at little more than the cost of one.
    baseline = partial(shap.TreeExplainer(theirs).shap_values, X, check_additivity=False)
    return partial(ours.contributions, X, positive=1), baseline


def segments(rows):
    ours, theirs, _, _ = twin_trees(30)
    X, y = table("array", rows, seed=1)

    def grouped():
        return pd.Series(y == 1).groupby(theirs.apply(X)).agg(["size", "mean"]).sort_values("mean")

    return partial(ours.segments, X, y, positive=1), grouped


def cases():
    yield Case("contributions", "`shap.TreeExplainer`", contributions, 12, 1_000, unit="leaves")
    yield Case("segments", "a pandas group-by of scikit-learn's leaves", segments, 1_000, 200_000)
