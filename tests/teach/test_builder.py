"""Building a tree by hand, and pruning one on held-out rows."""

import numpy as np
import pandas as pd
import pytest
from arithmetic import check_arithmetic
from random_tables import random_table

import infotree
from infotree import C45Classifier, ID3Classifier, TreeBuilder, datasets, reduced_error_pruning

TENNIS, GOLF = datasets.load("play-tennis"), datasets.load("golf-missing")


def same_model(one, other, X):
    assert one.to_text() == other.to_text()
    np.testing.assert_allclose(one.predict_proba(X), other.predict_proba(X), atol=1e-9)
    np.testing.assert_allclose(one.feature_importances_, other.feature_importances_, atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_taking_the_algorithms_advice_gives_its_tree(seed):
    X, y, weights = random_table(seed, 30)
    model = ID3Classifier(max_depth=3).fit(X, y, weights)
    builder = TreeBuilder(X, y, ID3Classifier(max_depth=3), sample_weight=weights)
    for node in range(len(model.tree_)):
        for feature in builder.candidates(node).query("chosen").index:
            builder.split(feature, node=node)
    same_model(builder.to_model(), model, X)
    assert set(builder.compare().verdict) == {"same"}


@pytest.mark.parametrize("seed", range(12))
def test_finishing_gives_the_algorithms_tree(seed):
    X, y, weights = random_table(seed)
    options = {"binary_splits": seed % 2 == 0}
    builder = TreeBuilder(X, y, C45Classifier(**options), sample_weight=weights)
    same_model(builder.finish().to_model(), C45Classifier(**options).fit(X, y, weights), X)
    unpruned = C45Classifier(pruning=False, **options).fit(X, y, weights)
    builder = TreeBuilder(X, y, unpruned, sample_weight=weights)
    for child in unpruned.root_.branches[::-1]:
        if not child.is_leaf:
            builder.prune(child.id).finish(child.id)
    same_model(builder.to_model(), unpruned, X)


def test_a_lesson():
    builder = TreeBuilder(*TENNIS)
    assert builder.candidates().gain.round(3).tolist() == [0.247, 0.029, 0.152, 0.048]
    builder.split("Wind").finish({"Wind": "Weak"})
    assert str(builder.next_node.condition) == "Wind = Strong"
    assert builder.compare(0).loc[0, ["yours", "algorithm", "verdict"]].tolist() == [
        "Wind",
        "Outlook",
        "differs",
    ]
    assert builder.undo().undo().root.is_leaf
    builder.split("Outlook").split("Humidity").split("Wind")
    assert builder.next_node is None and "No leaf is left" in repr(builder)
    same_model(builder.to_model(), ID3Classifier().fit(*TENNIS), TENNIS[0])
    assert builder.prune({"Outlook": "Rain"}).to_model().get_n_leaves() == 4
    assert "<img" in builder._repr_html_()


def test_any_threshold_is_kept_as_given(tmp_path):
    X, y = GOLF
    builder = TreeBuilder(X, y, C45Classifier()).split("humidity", 66.25).split("outlook", node=2)
    model = infotree.load(builder.to_model().save(tmp_path / "mine.json"))
    assert model.root_.threshold == 66.25 and model.root_.children[0].weight == 1
    assert model.root_.gain == pytest.approx(infotree.information_gain(y, X.humidity <= 66.25))
    assert [leaf.weight for leaf in model.root_.children[1].children] == pytest.approx(
        [5 + 5 / 12, 2 + 2 / 12, 5 + 5 / 12]
    )
    assert check_arithmetic(builder.working(2, decimals=8), 1e-6)


def test_thresholds_agree_with_the_measures():
    X, y = GOLF[0].assign(humidity=GOLF[0].humidity.mask(GOLF[0].index < 2)), GOLF[1]
    for cut, row in TreeBuilder(X, y).thresholds("humidity").iterrows():
        sides = (X.humidity <= cut).astype(object).mask(X.humidity.isna())
        assert row.gain == pytest.approx(infotree.information_gain(y, sides), abs=1e-12)
        assert row.gain_ratio == pytest.approx(infotree.gain_ratio(y, sides), abs=1e-12)


def test_a_tie_is_not_a_mistake():
    builder = TreeBuilder(*datasets.load("watermelon-2.0")).split("纹理").split("触感")
    assert builder.compare().verdict[:2].tolist() == ["same", "tie"]


def test_starting_from_a_model_leaves_it_alone():
    model = C45Classifier().fit(*GOLF)
    before = model.to_text()
    builder = TreeBuilder(*GOLF, model).prune(1).split("temperature", node=3)
    assert model.to_text() == before != builder.to_model().to_text()
    with pytest.raises(ValueError, match="not the data"):
        TreeBuilder(GOLF[0][1:], GOLF[1][1:], model)


@pytest.mark.parametrize("seed", range(6))
def test_starting_from_a_tree_with_grouped_values(seed):
    X, y, weights = random_table(seed, 120)
    model = infotree.TreeClassifier().fit(X, y, weights)
    builder = TreeBuilder(X, y, model, sample_weight=weights)
    same_model(builder.to_model(), model, X)
    assert len(builder.compare()) == len(model.tree_)
    grown = builder.finish().to_model()
    assert grown.root_.class_weights == pytest.approx(model.root_.class_weights)
    assert grown.get_n_leaves() >= model.get_n_leaves()


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda b: b.undo(), "nothing to undo"),
        (lambda b: b.prune(0), "leaf already"),
        (lambda b: b.split("sky"), "no column 'sky'"),
        (lambda b: b.split("outlook", 3), "leave the threshold out"),
        (lambda b: b.split("humidity", 96), "from 65 to below 96"),
        (lambda b: b.split("humidity", np.nan), "known value"),
        (lambda b: b.split("humidity", "damp"), "was numeric"),
        (lambda b: b.split("windy").split("windy"), "cannot divide node 1"),
        (lambda b: b.thresholds("windy"), "no thresholds"),
        (lambda b: b.finish().split("windy"), "No leaf is left"),
    ],
)
def test_impossible_moves_are_refused(act, message):
    with pytest.raises(ValueError, match=message):
        act(TreeBuilder(*datasets.load("golf")))


def fewest_errors(node, X, y):
    """Return the errors and leaves of the smallest best pruning, by plain recursion."""
    as_leaf = int((y != node.prediction).sum())
    errors = leaves = 0
    for child in node.children:
        here = X[node.feature].isin(child.condition.values)
        more = fewest_errors(child, X[here], y[here])
        errors, leaves = errors + more[0], leaves + more[1]
    return (as_leaf, 1) if node.is_leaf or as_leaf <= errors else (errors, leaves)


@pytest.mark.parametrize("seed", range(10))
def test_reduced_error_pruning_matches_plain_recursion(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=(120, 4))
    X = pd.DataFrame(codes, columns=list("abcd")).astype("category")
    y = pd.Series(codes[:, 0] + codes[:, 1] + rng.normal(size=120) > 2)
    model = ID3Classifier().fit(X[:70], y[:70])
    result = reduced_error_pruning(model, X[70:], y[70:])
    errors = int((result.model.predict(X[70:]) != y[70:]).sum())
    assert (errors, result.model.get_n_leaves()) == fewest_errors(model.root_, X[70:], y[70:])
    before = int((model.predict(X[70:]) != y[70:]).sum())
    assert f"errors go from {before} to {errors}." in " ".join(result.to_text().split())
    assert check_arithmetic(result, 1e-9) == len(result.to_frame())


def test_reduced_error_pruning_shares_missing_rows_and_checks_classes():
    X, y = GOLF
    model = C45Classifier().fit(X, y)
    frame = reduced_error_pruning(model, X, y).to_frame()
    assert frame.errors_as_subtree[0] == pytest.approx(10 / 13)
    assert not frame.pruned.any()
    with pytest.raises(ValueError, match="the model's classes"):
        reduced_error_pruning(model, X, range(14))
    with pytest.raises(ValueError, match="no rows"):
        reduced_error_pruning(model, X[:0], y[:0])


def test_a_cut_that_the_algorithm_forbids_can_be_made_by_hand():
    X, y = [[1], [2], [3], [4], [5]], list("aabbb")
    builder = TreeBuilder(X, y, infotree.C45Classifier(min_cases=3)).split("x0")
    assert [child.class_weights.tolist() for child in builder.root.children] == [[2, 0], [0, 3]]
