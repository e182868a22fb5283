"""Scoring inside a database, and taking over a scikit-learn tree."""

import pickle
from functools import partial

import duckdb
import numpy as np

import infotree
from cases import Case
from cases.tables import mixed, twin_trees


def scoring(model, X):
    database = duckdb.connect()
    database.register("frame", X)
    database.execute("CREATE TABLE rows AS SELECT * FROM frame")
    query = model.to_sql("rows", "duckdb", probabilities=True, leaf=True)
    return (
        lambda: database.execute(query).df(),
        lambda: model.predict_proba(database.execute("SELECT * FROM rows").df()),
    )


def flat(rows):
    return scoring(infotree.TreeClassifier().fit(*mixed(3_000)), mixed(rows)[0])


def divided(n_classes, rows):
    X, _ = mixed(3_000)
    y = (X.score.rank(method="first").to_numpy() * n_classes / (len(X) + 1)).astype(int)
    new = mixed(rows)[0]
    gaps = np.random.default_rng(0).random(rows) < 0.1
    return scoring(infotree.C45Classifier().fit(X, y), new.assign(score=new.score.mask(gaps)))


def converting(leaves):
    tree = twin_trees(leaves)[1]
    return lambda: infotree.from_sklearn(tree), lambda: pickle.loads(pickle.dumps(tree))


def cases():
    baseline = "Loading the rows, and `predict_proba`"
    yield Case("Probabilities in DuckDB, flat", baseline, flat, 1_000, 100_000)
    for n_classes in (10, 100):
        name = f"Probabilities in DuckDB, divided rows, {n_classes} classes"
        yield Case(name, baseline, partial(divided, n_classes), 1_000, 100_000)
    yield Case("`from_sklearn`", "Pickling and unpickling", converting, 10, 1_000, "leaves")
