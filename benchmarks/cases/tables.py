"""Seeded tables, and the models that several cases share."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import infotree

NUMBERS = ["age", "income", "score", "height", "visits"]
WORDS = ["region", "plan", "city"]
CLASSES = np.array(["keep", "leave", "upgrade"])


@cache
def mixed(rows, seed=0):
    """Return five columns of numbers, three of text and three classes, a tenth of them random."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(5, rows))
    codes = [rng.integers(n, size=rows) for n in (4, 3, 20)]
    X = pd.DataFrame(
        {
            "age": (45 + 12 * z[0]).astype(int),
            "income": np.exp(10 + z[1] / 2).round(2),
            "score": z[2].round(6),
            "height": (170 + 9 * z[3]).round(1),
            "visits": np.exp(1 + z[4]).astype(int),
            "region": np.array(["north", "south", "east", "west"])[codes[0]],
            "plan": np.array(["basic", "plus", "family"])[codes[1]],
            "city": np.array([f"city {k}" for k in range(20)])[codes[2]],
        }
    )
    signal = z[0] + z[1] * z[2] + np.sin(2 * z[3]) + (codes[0] == 1) - codes[2] % 3 / 2
    labels = np.where(
        rng.random(rows) < 0.1, rng.integers(3, size=rows), np.digitize(signal, [-1, 0.5])
    )
    return X, pd.Series(CLASSES[labels], name="outcome")


def whole(rows):
    X, y = mixed(rows)
    return X.assign(outcome=y)


@cache
def table(interface, rows, seed=0):
    """Return X and y as a "DataFrame", as "polars", or as an "array" with the text coded."""
    X, y = mixed(rows, seed)
    if interface == "array":
        coded = X.assign(**{name: pd.factorize(X[name], sort=True)[0] for name in WORDS})
        return np.ascontiguousarray(coded, dtype=float), pd.factorize(y, sort=True)[0]
    return (pl.from_pandas(X), pl.from_pandas(y)) if interface == "polars" else (X, y)


def with_encoder(peer, interface, encoder=OrdinalEncoder):
    """Return a scikit-learn model, behind the encoder that it needs for a table with text."""
    if interface == "array":
        return peer
    return make_pipeline(make_column_transformer((encoder(), WORDS), remainder="passthrough"), peer)


def entropy_tree(**options):
    return DecisionTreeClassifier(criterion="entropy", random_state=0, **options)


@cache
def twin_trees(leaves):
    """Return our tree and scikit-learn's, each with this many leaves, and their X and y."""
    X, y = table("array", 10 * leaves)
    ours = infotree.ID3Classifier(max_leaf_nodes=leaves).fit(X, y)
    theirs = entropy_tree(max_leaf_nodes=leaves).fit(X, y)
    assert ours.get_n_leaves() == theirs.get_n_leaves() == leaves
    return ours, theirs, X, y
