"""TreeClassifier on large tables with many gaps, and under constraints."""

from functools import partial

import numpy as np
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

import infotree
from cases import Case

MISSING_SHARE = 0.3


def gappy(rows):
    X, y = make_classification(rows, 20, n_informative=8, flip_y=0.1, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < MISSING_SHARE] = np.nan
    return X, y


def beside_lightgbm(method, rows):
    from lightgbm import LGBMClassifier

    X, y = gappy(rows)
    ours = infotree.TreeClassifier().fit(X, y)
    theirs = LGBMClassifier(n_estimators=1, num_leaves=max(ours.get_n_leaves(), 2), verbose=-1)
    arguments = (X, y) if method == "fit" else (X,)
    return [partial(getattr(model, method), *arguments) for model in (ours, theirs.fit(X, y))]


def constrained(rows):
    X, y = make_classification(rows, 20, n_informative=8, flip_y=0.1, random_state=0)
    options = {"min_samples_leaf": 20, "monotonic_cst": [1, -1] * 5 + [0] * 10}
    models = infotree.TreeClassifier(**options), DecisionTreeClassifier(**options)
    return [partial(model.fit, X, y) for model in models]


def cases():
    for method in ("fit", "predict"):
        jobs, peer = partial(beside_lightgbm, method), "a LightGBM tree of its size"
        yield Case(f"TreeClassifier {method}, 30% missing", peer, jobs, 30_000, 200_000)
    yield Case("TreeClassifier fit, monotonic", "scikit-learn's tree", constrained, 1_000, 50_000)
