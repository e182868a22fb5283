"""The ensembles with their default settings, beside CatBoost and LightGBM."""

from functools import cache, partial

import numpy as np

import infotree
from cases import Case
from cases.tables import WORDS, table

TRAINING_ROWS, LIGHTGBM_TREES = 5_000, 100


def fit(rows):
    from catboost import CatBoostClassifier

    theirs = CatBoostClassifier(cat_features=WORDS, verbose=False, allow_writing_files=False)
    models = infotree.BoostedClassifier(), theirs
    return [partial(model.fit, *table("DataFrame", rows)) for model in models]


@cache
def with_as_many_nodes(learner):
    """Return our model and LightGBM's, on two classes so that each has one tree a round."""
    from lightgbm import LGBMClassifier

    X, y = table("array", TRAINING_ROWS)
    ours = getattr(infotree, learner)().fit(X, y == 0)
    leaves = sum(member.get_n_leaves() for member in ours.estimators_) // LIGHTGBM_TREES
    options = {"min_child_samples": 1, "min_child_weight": 0, "verbose": -1}
    return ours, LGBMClassifier(num_leaves=max(leaves, 2), **options).fit(X, y == 0)


def predict(learner, rows):
    X, _ = table("array", rows, seed=1)
    return [partial(model.predict_proba, X) for model in with_as_many_nodes(learner)]


def contributions(learner, rows):
    import shap

    ours, theirs = with_as_many_nodes(learner)
    X, _ = table("array", rows, seed=1)
    return partial(ours.contributions, X), partial(shap.TreeExplainer(theirs).shap_values, X)


def many_classes(rows):
    from sklearn.ensemble import RandomForestClassifier

    rng = np.random.default_rng(0)
    X, y = rng.random((rows, 5)), rng.integers(100, size=rows)
    models = infotree.ForestClassifier(n_estimators=20), RandomForestClassifier(20, n_jobs=-1)
    return [lambda model=model: model.fit(X, y).predict(X) for model in models]


def cases():
    yield Case("BoostedClassifier fit, default settings", "CatBoost", fit, 500, 5_000)
    for learner in ("ForestClassifier", "BoostedClassifier"):
        name = f"{learner} predict_proba, default settings"
        yield Case(name, "LightGBM with as many nodes", partial(predict, learner), 100, 20_000)
        name = f"{learner} contributions, default settings"
        yield Case(name, "`shap` on as many nodes", partial(contributions, learner), 10, 500)
    name = "ForestClassifier fit and predict, 100 classes"
    yield Case(name, "`RandomForestClassifier`", many_classes, 500, 5_000)
