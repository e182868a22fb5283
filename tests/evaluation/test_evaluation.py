"""`evaluate`, against scikit-learn's own cross-validation and textbook formulas."""

import json
import math
import warnings
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from rich.cells import cell_len
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, RepeatedKFold, StratifiedKFold, cross_validate
from sklearn.model_selection import cross_val_predict as held_out
from sklearn.pipeline import make_pipeline

import infotree
from infotree import evaluate

X, y = load_iris(return_X_y=True, as_frame=True)


def tree(**options):
    return infotree.C45Classifier(**options)


def named_by_class(names, repeats=4):
    labels = np.repeat(np.array(names, dtype=object), repeats)
    return pd.DataFrame({"x": labels}), labels


def test_figures_equal_scikit_learns():
    report = evaluate(tree(), X, y)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    predicted = held_out(tree(), X, y, cv=folds)
    probabilities = held_out(tree(), X, y, cv=folds, method="predict_proba")
    fitted = cross_validate(tree(), X, y, cv=folds, return_estimator=True)["estimator"]
    assert report.accuracy == (predicted == y).mean()
    assert report.kappa == pytest.approx(metrics.cohen_kappa_score(y, predicted))
    assert report.log_loss == pytest.approx(metrics.log_loss(y, probabilities))
    assert np.array_equal(report.confusion, pd.crosstab(y, predicted))
    assert np.allclose(report.per_class["recall"], metrics.recall_score(y, predicted, average=None))
    assert report.size["leaves"] == pytest.approx(np.mean([m.get_n_leaves() for m in fitted]))


def test_a_test_set_by_hand():
    model = tree().fit(*named_by_class(["a", "b"]))
    report = evaluate(model, pd.DataFrame({"x": list("aaabb")}), list("aabbc"), cv=None)
    assert report.confusion.to_numpy().tolist() == [[2, 0, 0], [1, 1, 0], [0, 1, 0]]
    assert list(report.confusion.index) == list(report.confusion.columns) == ["a", "b", "c"]
    assert (report.accuracy, report.baseline, report.majority) == (0.6, 0.4, "a")
    assert report.kappa == pytest.approx((0.6 - 0.4) / (1 - 0.4))
    assert np.allclose(report.per_class["precision"], [2 / 3, 1 / 2, np.nan], equal_nan=True)
    z, p, n = 1.959964, 0.6, 5
    spread = z * math.sqrt(p * (1 - p) / n + z**2 / (4 * n**2))
    wilson = [(p + z**2 / (2 * n) + side * spread) / (1 + z**2 / n) for side in (-1, 1)]
    assert report.interval == pytest.approx(wilson)
    assert "no class 'c'" in report.notes[0]
    assert "not clearly better" in str(report)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["classes"] == ["a", "b", "c"]


def test_noise_is_not_reported_as_skill():
    random = np.random.default_rng(0)
    noise, labels = random.normal(size=(120, 4)), random.integers(2, size=120)
    fitted = infotree.ID3Classifier().fit(noise, labels)
    assert fitted.score(noise, labels) == 1
    report = evaluate(fitted, noise, labels, cv=4)
    assert report.interval[0] < 0.5 and "cv=None" in report.notes[0]
    assert "training rows" in evaluate(fitted, noise, labels, cv=None).notes[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("labels", "n_folds"),
    [("a" * 12 + "bbc", 10), ("a" * 9 + "b" * 5, 10), ("aab", 3), ("aaaa", 4), ("abcd", 4)],
)
def test_rare_classes_and_few_rows(labels, n_folds):
    report = evaluate(tree(), pd.DataFrame({"x": list(labels)}), list(labels))
    assert report.n_folds == n_folds
    assert report.confusion.sum(axis=1).to_dict() == {c: labels.count(c) for c in set(labels)}
    assert math.isfinite(report.log_loss) and "nan" not in str(report)


def test_repeated_folds_do_not_narrow_the_interval():
    once = evaluate(DummyClassifier(strategy="constant", constant=0), X, y, cv=3)
    thrice = evaluate(
        DummyClassifier(strategy="constant", constant=0),
        X,
        y,
        cv=RepeatedKFold(n_splits=3, n_repeats=3, random_state=0),
    )
    assert (thrice.n_rows, thrice.interval) == (150, once.interval)


@pytest.mark.parametrize(
    "convert",
    [pl.from_pandas, pa.Table.from_pandas, np.asarray, lambda t: t.to_dict("list"),
     lambda t: t.to_numpy().tolist(), lambda t: t.set_axis(["same"] * len(t))],
)  # fmt: skip
def test_every_kind_of_table(convert):
    expected = evaluate(tree(), X, y, cv=3).confusion
    assert evaluate(tree(), convert(X), y.tolist(), cv=3).confusion.equals(expected)


@pytest.mark.parametrize(
    ("model", "size"),
    [
        (RandomForestClassifier(3, max_depth=1, random_state=0), {"trees": 3, "leaves": 6}),
        (make_pipeline(LogisticRegression(max_iter=500)), {"coefficients": 12}),
        (DummyClassifier(), {}),
    ],
)
def test_the_size_of_other_models(model, size):
    assert evaluate(model, X, y, cv=2).size == size


def test_a_warning_is_given_once_and_not_for_each_fold():
    table = pd.DataFrame({"name": [f"n{k}" for k in range(30)]})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        evaluate(infotree.ID3Classifier(), table, ["a", "b"] * 15, cv=3)
    assert ["identifier" in str(each.message) for each in caught] == [True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cv": 1}, "cv must be 2 or more"),
        ({"cv": "ten"}, "cv must be 2 or more"),
        ({"cv": [([0, 1, 60], [1])]}, "never test a row"),
        ({"positive": 7}, "positive is 7, but the classes are 0, 1, 2"),
        ({"sample_weight": [1, 2]}, "one weight for each"),
        ({"cv": None}, "Call fit first"),
        ({"y": y[:5]}, "one class per row"),
        ({"y": y.mask(y == 0)}, "missing"),
        ({"X": X[:0], "y": y[:0]}, "no rows"),
        ({"model": DummyClassifier}, "must be a classifier"),
        ({"model": DummyClassifier().fit(X, y), "y": y + 3, "cv": None}, "same target"),
    ],
)
def test_refusals(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate(**{"model": tree(), "X": X, "y": y} | change)


def test_names_stay_literal_and_aligned():
    names = ["<b>&amp;", "[red]", "好瓜", "a\nb"]
    report = evaluate(tree(), *named_by_class(names), cv=2)
    for block in str(report).split("\n\n")[3:5]:
        assert len(block.splitlines()) == 5
        assert len(set(map(cell_len, block.splitlines()))) == 1
    shown, parser = [], HTMLParser()
    parser.handle_data = shown.append
    parser.feed(report._repr_html_())
    assert set(names) <= set(shown)


def test_many_classes_are_summarised():
    table, labels = named_by_class([f"c{k}" for k in range(100)], repeats=2)
    model = infotree.ID3Classifier().fit(table, labels)
    labels[0] = "c7"
    report = evaluate(model, table, labels, cv=None)
    assert report.confusion.shape == (100, 100)
    assert "c7 taken for c0" in str(report) and len(str(report).splitlines()) < 60


def test_nearly_perfect_is_not_shown_as_perfect():
    labels = np.arange(5000) == 0
    table = np.zeros((5000, 1))
    assert "Accuracy     99.98% " in str(evaluate(DummyClassifier(), table, labels, cv=2))


@pytest.mark.parametrize("learner", [infotree.C45Classifier, infotree.RuleClassifier])
def test_a_fitted_models_positive_class_does_not_depend_on_the_test_set(learner):
    X, y = pd.DataFrame({"x": range(60)}), pd.Series([True] * 20 + [False] * 40)
    model = learner(class_weight={True: 5}).fit(X, y)
    assert infotree.evaluate(model, X[:25], y[:25], cv=None).positive is True
    assert infotree.evaluate(model, X, y, cv=None, positive="false").positive is False


@pytest.mark.parametrize("name", ["Tree", "Rule", "Forest", "Boosted"])
def test_row_weights_decide_which_class_is_the_rarer(name):
    X, y, weights = np.arange(100)[:, None], ["a"] * 60 + ["b"] * 40, [1] * 60 + [5] * 40
    model = getattr(infotree, f"{name}Classifier")().fit(X, y, weights)
    assert infotree.evaluate(model, X, y, cv=None).positive == "a"


def test_groups_stay_in_one_fold_and_count_once():
    rng = np.random.default_rng(0)
    groups = np.arange(600) // 15
    X = rng.normal(size=(40, 3))[groups] + rng.normal(size=(600, 3)) / 100
    y, model = rng.integers(2, size=40)[groups], infotree.C45Classifier()
    assert infotree.evaluate(model, X, y, cv=4).accuracy > 0.9
    for cv in 4, GroupKFold(4):
        report = infotree.evaluate(model, X, y, cv=cv, groups=groups.astype(str))
        assert "not clearly" in report.verdict and np.ptp(report.interval) > 0.25
    with pytest.raises(ValueError, match="groups must give a label to each of the 600 rows"):
        infotree.evaluate(model, X, y, groups=groups[1:])


def test_copies_of_a_row_stay_in_one_fold():
    rng, rows = np.random.default_rng(0), np.arange(600) // 2
    X, y = rng.normal(size=(300, 3))[rows], rng.integers(2, size=300)[rows]
    report = infotree.evaluate(infotree.ID3Classifier(), X, y, cv=3)
    assert "not clearly" in report.verdict and "Copies of a row" in str(report)


def test_one_row_of_a_class_proves_nothing_and_spoils_nothing():
    X = np.arange(200)[:, None]
    y = np.where(X[:, 0] < 100, "a", "b")
    model = infotree.ID3Classifier().fit(X, y)
    report = infotree.evaluate(model, X[:110], ["a"] * 109 + ["b"], cv=None)
    assert report.auc > 0.95 and "not clearly" in report.verdict
    assert infotree.evaluate(model, X, ["stray", *y[1:]], cv=3).auc > 0.98
