"""Fitting, predicting, ranking and evaluating."""

from functools import cache, partial

from sklearn import metrics
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

import infotree
from cases import Case
from cases.tables import entropy_tree, table, with_encoder

INTERFACES = ("DataFrame", "polars", "array")
TREES = 20  # In each ensemble.
TRAINING_ROWS = 3_000  # For the models whose predictions are timed.
TREE = "scikit-learn's tree"
# Each learner's peer, and the rows of its large fit.
LEARNERS = {
    "ID3": (TREE, entropy_tree, 5_000),
    "C45": (TREE, entropy_tree, 5_000),
    "Tree": (TREE, entropy_tree, 2_000),
    "Rule": (TREE, entropy_tree, 2_000),
    "Forest": (
        "`RandomForestClassifier`",
        partial(RandomForestClassifier, TREES, criterion="entropy", n_jobs=-1),
        2_000,
    ),
    "Boosted": (
        "`AdaBoostClassifier` of trees",
        partial(AdaBoostClassifier, entropy_tree(min_samples_leaf=5), n_estimators=TREES),
        500,
    ),
    # Without scaling its solver stops far from the optimum.
    "MaxEnt": (
        "scaled `LogisticRegression`",
        lambda: make_pipeline(StandardScaler(), LogisticRegression()),
        10_000,
    ),
}


def models(learner, interface):
    ours = getattr(infotree, f"{learner}Classifier")()
    if "n_estimators" in ours.get_params():
        ours.set_params(n_estimators=TREES)
    encoder = partial(OneHotEncoder, sparse_output=False) if learner == "MaxEnt" else OrdinalEncoder
    return ours, with_encoder(LEARNERS[learner][1](), interface, encoder)


@cache
def fitted(learner, interface, rows):
    return [model.fit(*table(interface, rows)) for model in models(learner, interface)]


def fit(learner, interface, rows):
    return [partial(model.fit, *table(interface, rows)) for model in models(learner, interface)]


def predict(learner, interface, method, rows):
    X, _ = table(interface, rows, seed=1)
    return [partial(getattr(m, method), X) for m in fitted(learner, interface, TRAINING_ROWS)]


def predict_one(learner, interface, training_rows):
    row = table(interface, training_rows)[0][:1]
    return [partial(model.predict, row) for model in fitted(learner, interface, training_rows)]


def rank(interface, rows):
    theirs = partial(mutual_info_classif, *table("array", rows), discrete_features=[5, 6, 7])
    return partial(infotree.rank_features, *table(interface, rows)), theirs


def scores(y, predicted):
    metrics.classification_report(y, predicted)
    metrics.confusion_matrix(y, predicted)
    metrics.cohen_kappa_score(y, predicted)


def cross_validate(interface, rows):
    X, y = table(interface, rows)
    model = infotree.C45Classifier()
    return (
        lambda: infotree.evaluate(model, X, y).to_text(),
        lambda: scores(y, cross_val_predict(model, X, y, cv=10)),
    )


def on_test_set(rows):
    X, y = table("array", rows, seed=1)
    model, _ = fitted("C45", "array", TRAINING_ROWS)
    return (
        lambda: infotree.evaluate(model, X, y, cv=None).to_text(),
        lambda: (scores(y, model.predict(X)), metrics.log_loss(y, model.predict_proba(X))),
    )


def cases():
    for learner, (peer, _, rows) in LEARNERS.items():
        name = f"{learner}Classifier"
        for interface in INTERFACES:
            yield Case(
                f"{name} fit, {interface}", peer, partial(fit, learner, interface), 100, rows
            )
        for interface in INTERFACES:
            jobs = partial(predict, learner, interface, "predict")
            yield Case(f"{name} predict, {interface}", peer, jobs, 100, 10_000)
        jobs = partial(predict, learner, "array", "predict_proba")
        yield Case(f"{name} predict_proba, array", peer, jobs, 100, 10_000)
        for interface in ("DataFrame", "array"):
            jobs, large = partial(predict_one, learner, interface), TRAINING_ROWS // 10
            yield Case(
                f"{name} predict, one row of {interface}", peer, jobs, 100, large, "training rows"
            )
    for method in ("apply", "decision_path"):
        yield Case(f"{method}, array", TREE, partial(predict, "ID3", "array", method), 100, 10_000)
    for interface in INTERFACES:
        jobs = partial(rank, interface)
        yield Case(f"rank_features, {interface}", "`mutual_info_classif`", jobs, 100, 3_000)
    for interface in INTERFACES:
        jobs = partial(cross_validate, interface)
        yield Case(f"evaluate, {interface}", "`cross_val_predict` and metrics", jobs, 100, 2_000)
    yield Case("evaluate, test set", "scikit-learn's metrics", on_test_set, 100, 50_000)
