"""TreeClassifier, ForestClassifier and BoostedClassifier."""

import pickle
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from databases import python_classes, sql_classes
from marks import compiled_only
from random_tables import random_table
from sklearn.datasets import load_digits, load_wine, make_classification
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import infotree
from infotree import BoostedClassifier, C45Classifier, ForestClassifier, TreeClassifier
from infotree.cli import main
from infotree.data.conforming import UnseenValueWarning
from infotree.learners import compact
from infotree.learners.sizing import Prunings, losses

Forest = partial(ForestClassifier, n_estimators=8)
Boosted = partial(BoostedClassifier, n_estimators=8)
each_ensemble = pytest.mark.parametrize("make", [Forest, Boosted], ids=["forest", "boosted"])
RESAMPLES = {
    f"check_sample_weight_equivalence_on_{kind}_data": "rows are drawn at random"
    for kind in ("dense", "sparse")
}


@pytest.fixture(params=["taught", "large"])
def tree(request, monkeypatch):
    """TreeClassifier, working as on a small table and as on a large one."""
    if request.param == "large":
        monkeypatch.setattr(compact, "MOST_TAUGHT_ROWS", 0)
    return TreeClassifier


@pytest.fixture(params=["taught", "large", "forest", "boosted"])
def learner(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(compact, "MOST_TAUGHT_ROWS", 0)
    return {"forest": Forest, "boosted": Boosted}.get(request.param, TreeClassifier)


@parametrize_with_checks(
    [TreeClassifier(), Forest(), Boosted()],
    expected_failed_checks=lambda model: {} if isinstance(model, TreeClassifier) else RESAMPLES,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (TreeClassifier, {"max_leaf_nodes": 0}),
        (TreeClassifier, {"random_state": "x"}),
        (TreeClassifier, {"costs": [[0, 1], [1, 0]]}),
        (ForestClassifier, {"n_estimators": 0}),
        (ForestClassifier, {"max_features": 1.5}),
        (ForestClassifier, {"max_samples": 2}),
        (BoostedClassifier, {"max_depth": -1}),
    ],
)
def test_a_bad_parameter_is_named(make, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        make(**options).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("seed", range(10))
def test_every_view_of_the_tree_agrees_with_predict(tree, seed, tmp_path):
    X, y, weights = random_table(seed, 150)
    model = tree(costs={0: {1: 3}} if seed % 2 else None).fit(X, y, weights)
    X = X.mask(np.random.default_rng(seed).random(X.shape) < 0.1)
    expected = model.predict(X).tolist()
    assert list(sql_classes(model, X, "sqlite")) == expected
    assert list(python_classes(model, X)) == expected
    assert [model.explain(X.iloc[[i]]).prediction for i in range(15)] == expected[:15]
    loaded = infotree.load(model.save(tmp_path / "model.json"))
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()
    assert len(model.rules()) == model.get_n_leaves()
    assert loaded.to_graphviz().source == model.to_graphviz().source


@pytest.mark.parametrize("seed", range(5))
def test_nodes_count_the_real_rows(tree, seed):
    X, y = make_classification(200, 6, n_informative=4, n_classes=3, random_state=seed)
    model = tree().fit(X, y)
    counts = model.decision_path(X).T @ np.eye(3)[y]
    assert model.tree_.class_weights == pytest.approx(counts)
    assert counts.sum(axis=1).min() >= 1
    root = model.root_
    after = sum(child.weight * child.entropy for child in root.children) / root.weight
    assert root.gain == pytest.approx(root.entropy - after)


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_ignores_row_order_and_counts_weights_as_repeats(tree, seed):
    X, y, _ = random_table(seed, 80)
    rng, y = np.random.default_rng(seed), np.array(y)
    weights = rng.integers(0, 4, 80)
    rows = rng.permutation(np.arange(80).repeat(weights))
    weighted, repeated = tree().fit(X, y, weights), tree().fit(X.iloc[rows], y[rows])
    assert weighted.predict_proba(X) == pytest.approx(repeated.predict_proba(X))


def test_categories_are_grouped_and_missingness_is_used(tree):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"letter": rng.choice(list("abcdefgh"), 400), "x": rng.normal(size=400)})
    y = X.letter.isin(list("adg"))
    model = tree().fit(X, y)
    assert [child.condition.values for child in model.root_.children] == [
        tuple("adg"),
        tuple("bcefh"),
    ]
    assert model.get_n_leaves() == 2
    with pytest.warns(UnseenValueWarning):
        assert model.predict_proba(X[:1].assign(letter="z"))[0, 1] == pytest.approx(y.mean(), 0.1)
    model = tree().fit(X[["x"]].mask(y), y)
    assert [str(child.condition) for child in model.root_.children] == [
        "x is missing",
        "x is known",
    ]


def test_identifiers_and_idle_columns_are_never_tested(learner):
    y = np.arange(60) // 30
    X = pd.DataFrame({"id": range(60), "name": list(map(str, range(60))), "blank": np.nan})
    X = X.assign(same=1, x=y ^ (np.arange(60) % 10 == 0))
    assert learner().fit(X, y).feature_importances_.tolist() == [0, 0, 0, 0, 1]
    assert not learner().fit(X[["id", "name"]], y).feature_importances_.any()


@pytest.mark.parametrize("n_values", [30, 150, 400])
@compiled_only
def test_a_many_valued_column_of_noise_is_left_alone(tree, n_values):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=800), "code": rng.integers(n_values, size=800)})
    model = tree(categorical_features=["code"]).fit(X, X.x + rng.normal(size=800) > 0)
    assert model.feature_importances_[1] == 0


def test_one_row_or_one_class_gives_that_class(learner):
    assert learner().fit([[1.5]], ["a"]).predict([[0]]).tolist() == ["a"]
    assert learner().fit([[1], [2], [3]], [True] * 3).predict_proba([[2]]).tolist() == [[1]]


@pytest.mark.parametrize(
    "values",
    [
        np.arange(4) + 2**60,
        np.arange(4) * 1e-9,
        [-np.inf, 1.0, np.nextafter(1.0, 2), np.inf],
        pd.date_range("2024-01-01", periods=4, freq="s", tz="Europe/Paris"),
        pd.Categorical(list("zyxw"), list("zyxw"), ordered=True),
    ],
)
def test_close_and_extreme_values_stay_distinct(learner, values):
    X, y = pd.DataFrame({"x": values}).iloc[np.arange(120) % 4], np.arange(120) % 4 // 2
    assert learner().fit(X, y).score(X, y) == 1


@compiled_only
def test_probabilities_are_calibrated_even_for_a_rare_class(tree):
    rng = np.random.default_rng(0)
    X = rng.random((4000, 3))
    chances = np.where(X[:, 0] > 0.9, 0.3, 0.01)
    model = tree().fit(X, rng.random(4000) < chances)
    assert abs(model.predict_proba(X)[:, 1] - chances).mean() < 0.012


def test_costs_choose_the_cheapest_class(learner, tmp_path):
    X, y = make_classification(300, 5, flip_y=0.4, random_state=0)
    plain, model = learner().fit(X, y), learner(costs={1: {0: 9}}).fit(X, y)
    expected = (plain.predict_proba(X) @ [[0, 1], [9, 0]]).argmin(axis=1)
    assert (expected != plain.predict(X)).any()
    assert (model.predict(X) == expected).all()
    assert (infotree.load(model.save(tmp_path / "model.json")).predict(X) == expected).all()


@pytest.mark.parametrize("limit", [1, 2, 5, 8, 13])
def test_limits_are_met(tree, limit):
    X, y = load_digits(return_X_y=True)
    X, y = X[:500, 20:44], y[:500]
    assert tree(max_leaf_nodes=limit).fit(X, y).get_n_leaves() == limit
    assert tree(max_depth=limit % 5).fit(X, y).get_depth() == limit % 5


@pytest.mark.parametrize("limit", [2, 3, 4, 5])
def test_a_limit_keeps_the_best_subtree(limit):
    X, y = make_classification(600, 6, n_informative=6, n_redundant=0, random_state=limit)
    whole = C45Classifier(max_depth=3, pruning=False).fit(X, y).tree_
    loss, inner = losses(whole.class_weights), np.flatnonzero(whole.nodes["test"])
    subtrees = [whole.pruned(inner[list(cut)]) for cut in product([False, True], repeat=len(inner))]
    least = min(
        losses(each.class_weights)[each.nodes["test"] == 0].sum()
        for each in subtrees
        if each.n_leaves[0] <= limit
    )
    assert loss[Prunings(whole, loss, 600).best(loss, limit)].sum() == pytest.approx(least)


def test_threads_and_repeats_give_the_same_model_and_seeds_another(learner):
    X, y = make_classification(2600, 40, flip_y=0.1, random_state=0)
    one, two = (learner(n_jobs=n, max_depth=5).fit(X, y).predict_proba(X) for n in (1, 2))
    assert (one == two).all()
    if learner is not TreeClassifier:
        assert (learner(random_state=1, max_depth=5).fit(X, y).predict_proba(X) != one).any()


@each_ensemble
def test_an_ensemble_is_the_mean_of_members_that_can_be_drawn_and_saved(make, tmp_path):
    X, y, weights = random_table(3, 200)
    model = make().fit(X, y, weights)
    each = [member.predict_proba(X) for member in model.estimators_]
    assert len(each) == 8
    assert model.predict_proba(X) == pytest.approx(np.mean(each, axis=0))
    assert model.feature_importances_.sum() == pytest.approx(1)
    member = model.estimators_[3]
    assert "<svg" in member.draw(tmp_path / "member.svg").read_text()
    assert (infotree.load(member.save(tmp_path / "one.json")).predict_proba(X) == each[3]).all()
    for copy in infotree.load(model.save(tmp_path / "all.json")), pickle.loads(pickle.dumps(model)):
        assert (copy.predict_proba(X) == model.predict_proba(X)).all()


@each_ensemble
@compiled_only
def test_an_ensemble_beats_one_tree(make):
    X, y = load_digits(return_X_y=True)
    one = DecisionTreeClassifier(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
    assert make(n_estimators=30).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > one + 0.08


@each_ensemble
def test_an_ensemble_heeds_weights(make):
    model = make(n_estimators=1).fit([[0], [0]], ["a", "b"], [9000, 1000])
    assert model.predict_proba([[0]])[0] == pytest.approx([0.9, 0.1], abs=0.02)


@pytest.mark.parametrize(
    ("make", "n_rows", "share", "drawn"),
    [
        (Forest, 9000, None, 0.63),
        (Forest, 30_000, None, 0.4),
        (Forest, 30_000, 1, 1),
        (Forest, 9000, 1e-9, 0),
        (Boosted, 9000, None, 1),
        (Boosted, 9000, 0.2, 0.2),
    ],
)
def test_each_tree_sees_its_share_of_the_rows(make, n_rows, share, drawn):
    model = make(max_samples=share).fit(np.zeros((n_rows, 1)), np.arange(n_rows) % 2)
    assert model.estimators_[0].root_.weight / n_rows == pytest.approx(drawn, abs=0.02)


def test_boosting_mends_what_one_stump_cannot():
    X, y = load_wine(return_X_y=True)
    assert Boosted(max_depth=1, n_estimators=1).fit(X, y).score(X, y) < 0.75
    assert Boosted(max_depth=1, n_estimators=40).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("algorithm", ["c45", "tree", "forest", "boosted"])
def test_the_command_passes_costs_and_options(algorithm, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"x": [1] * 40, "y": ["a:b", "a:b", "a:b", "c=d"] * 10}).to_csv(
        "t.csv", index=False
    )
    line = f"train t.csv -a {algorithm} --cv 0 --max-depth 2 --seed 3 --save m.json --costs".split()
    assert main([*line, "c=d:a:b=20"]) == 0
    model = infotree.load("m.json")
    assert (model.costs, model.max_depth) == ({"c=d": {"a:b": 20}}, 2)
    assert model.predict({"x": 1}).tolist() == ["c=d"]
    assert main([*line, "c=d:e=20"]) == 1
    assert "two of the classes" in capsys.readouterr().err
