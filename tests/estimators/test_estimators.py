"""ID3 and C4.5 as scikit-learn classifiers, and as the textbooks print them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from marks import compiled_only
from random_tables import random_table
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import infotree
from infotree import C45Classifier, ID3Classifier, datasets, rank_features


@parametrize_with_checks([ID3Classifier(), C45Classifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_pipelines_searches_and_ensembles():
    X, y = load_iris(return_X_y=True, as_frame=True)
    grid = {"c45classifier__confidence": [0.05, 0.25], "c45classifier__min_cases": [2, 60]}
    search = GridSearchCV(make_pipeline(StandardScaler(), C45Classifier()), grid).fit(X, y)
    assert search.best_params_["c45classifier__min_cases"] == 2
    assert search.best_score_ > 0.9
    assert (pickle.loads(pickle.dumps(search)).predict(X) == search.predict(X)).all()
    stump = C45Classifier(max_depth=1)
    assert AdaBoostClassifier(stump, n_estimators=10).fit(X, y).score(X, y) > 0.9
    assert BaggingClassifier(C45Classifier(), random_state=0).fit(X, y).score(X, y) > 0.9
    with pytest.raises(NotFittedError):
        clone(stump.fit(X, y)).predict(X)


@pytest.mark.parametrize(
    "options",
    [
        {"confidence": 0.6},
        {"confidence": 0},
        {"min_cases": -1},
        {"max_depth": 1.5},
        {"max_leaf_nodes": 0},
        {"pruning": "no"},
        {"min_gap": np.nan},
        {"n_jobs": 0},
        {"categorical_features": ["absent"]},
        {"class_weight": "equal"},
        {"costs": [[0, 1], [1, 0]]},
        {"criterion": "variance"},
        {"min_gain": -1},
    ],
)
def test_a_bad_parameter_is_named(options):
    (name,) = options
    learner = C45Classifier if name in C45Classifier().get_params() else ID3Classifier
    with pytest.raises(ValueError, match=name):
        learner(**options).fit(*datasets.load("golf"))


def test_play_tennis_gives_mitchells_tree():
    root = ID3Classifier().fit(*datasets.load("play-tennis")).root_
    tests = {str(child.condition): child.feature for child in root.children}
    assert tests == {
        "Outlook = Sunny": "Humidity",
        "Outlook = Overcast": None,
        "Outlook = Rain": "Wind",
    }
    assert (round(root.entropy, 3), round(root.gain, 3)) == (0.940, 0.247)


def test_golf_with_a_missing_value_gives_quinlans_figures():
    X, y = datasets.load("golf-missing")
    outlook = rank_features(X, y).loc["outlook"]
    assert outlook[["conditional_entropy", "gain", "split_information", "gain_ratio"]].tolist() == (
        pytest.approx([0.747, 0.199, 1.809, 0.110], abs=5e-4)
    )
    row = {"outlook": "sunny", "temperature": 70, "humidity": None, "windy": "false"}
    assert C45Classifier().fit(X, y).predict_proba(row)[0] == pytest.approx([0.56, 0.44], abs=5e-3)


@pytest.mark.parametrize("seed", range(10))
def test_ranking_agrees_with_the_measures(seed):
    X, y, weights = random_table(seed)
    ranking = rank_features(X, y, sample_weight=weights)
    assert (ranking.gain.diff().dropna() < 1e-9).all()
    for name, row in ranking.iterrows():
        branches = X[name]
        if not pd.isna(row.threshold):
            branches = (X[name] > row.threshold).astype(object).mask(X[name].isna())
        gain = infotree.information_gain(y, branches, weights=weights)
        ratio = infotree.gain_ratio(y, branches, weights=weights)
        assert (row.gain, row.gain_ratio) == pytest.approx((gain, ratio), abs=1e-6)


def test_ranking_codes_as_categories_and_in_nats():
    X, y = pd.DataFrame({"code": [1, 2, 3] * 2}), list("aba") * 2
    cut = rank_features(X, y).loc["code"]
    row = rank_features(X, y, categorical_features=["code"], base=np.e).loc["code"]
    nats = np.log(3) - 2 / 3 * np.log(2)
    assert cut.threshold == 1.5 and pd.isna(row.threshold)
    assert [row.gain, row.split_information, row.gain_ratio] == pytest.approx(
        [nats, np.log(3), nats / np.log(3)]
    )


def test_only_id3_learns_balanced_xor():
    X = pd.DataFrame({"a": list("0011") * 4, "b": list("0101") * 4})
    y = X.a != X.b
    assert ID3Classifier().fit(X, y).score(X, y) == 1
    assert C45Classifier().fit(X, y).get_n_leaves() == 1


def test_iris_is_cut_at_any_scale_unless_there_is_a_gap():
    X, y = load_iris(return_X_y=True)
    assert C45Classifier().fit(X * 1e-6, y).get_n_leaves() == 5
    assert C45Classifier(min_gap=1e-5).fit(X * 1e-6, y).get_n_leaves() == 1


def test_categorical_features_make_numbers_nominal():
    X, y = [[1], [2], [3]] * 3, ["a", "b", "a"] * 3
    for chosen in ([0], [True], "all", ["x0"]):
        root = ID3Classifier(categorical_features=chosen).fit(X, y).root_
        assert [str(child.condition) for child in root.children] == ["x0 = 1", "x0 = 2", "x0 = 3"]


@pytest.mark.parametrize("seed", range(8))
def test_max_leaf_nodes_splits_the_best_leaf_that_fits(seed):
    X, y, weights = random_table(seed)
    full = ID3Classifier().fit(X, y, weights)
    for limit in (1, 2, 5, 9):
        leaves = [full.root_]
        while fitting := [
            n for n in leaves if n.children and len(leaves) + len(n.children) <= limit + 1
        ]:
            best = max(fitting, key=lambda node: round(node.gain * node.weight, 6))
            leaves.remove(best)
            leaves.extend(best.children)
        model = ID3Classifier(max_leaf_nodes=limit).fit(X, y, weights)
        found = [node.weight for node in model.root_.walk(empty=True) if node.is_leaf]
        assert sorted(found) == pytest.approx(sorted(node.weight for node in leaves))


def test_apply_and_decision_path_follow_the_nodes():
    X, y = datasets.load("watermelon-2.0")
    model = ID3Classifier().fit(X, y)
    nodes = {node.id: node for node in model.root_.walk(empty=True)}
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({name: rng.choice(X[name].cat.categories, 300) for name in X})
    ends, paths = model.apply(rows), model.decision_path(rows)
    assert any(nodes[end].is_empty for end in ends)
    for i, row in rows.iterrows():
        node, path = model.root_, [0]
        while node.children:
            node = next(c for c in node.children if row[node.feature] in c.condition.values)
            path.append(node.id)
        assert (ends[i], paths[i].indices.tolist()) == (node.id, sorted(path))


def test_a_missing_value_visits_every_branch_in_part():
    X, y = datasets.load("play-tennis")
    model = ID3Classifier().fit(X, y)
    fractions = model.decision_path(X.iloc[:1].assign(Outlook=None)).toarray()[0]
    assert fractions[:4] == pytest.approx([1, 5 / 14, 4 / 14, 5 / 14])


def test_costs_choose_the_cheapest_class():
    X, y = [[0]] * 10, ["good"] * 8 + ["bad"] * 2
    assert C45Classifier(costs={"bad": {"good": 3}}).fit(X, y).predict([[0]]) == ["good"]
    table = pd.DataFrame([[0, 5], [1, 0]], ["bad", "good"], ["bad", "good"])
    assert C45Classifier(costs=table).fit(X, y).predict([[0]]) == ["bad"]


def test_a_model_keeps_no_training_rows():
    X = np.random.default_rng(0).random((4000, 3))
    assert len(pickle.dumps(C45Classifier().fit(X, X[:, 0] > 0.5))) < 3000


def test_verbose_shows_a_progress_bar(capsys):
    C45Classifier(verbose=True).fit(*datasets.load("golf"))
    out, err = capsys.readouterr()
    assert not out
    assert "Growing the tree" in err
    assert "100%" in err


@pytest.mark.parametrize(
    ("name", "pruned", "unpruned"),
    [("credit-g", 140, 466), ("labor", 5, 22), ("soybean", 93, 175), ("vote", 11, 37)],
)
def test_tree_sizes_are_j48s(shared, name, pruned, unpruned):
    X = infotree.read_table(shared / "data" / "uci" / f"{name}.arff")
    y = X.pop(X.columns[-1])
    models = [C45Classifier(pruning=pruning).fit(X, y) for pruning in (True, False)]
    assert [len(list(model.root_.walk(empty=True))) for model in models] == [pruned, unpruned]


@compiled_only
def test_a_tree_of_ever_smaller_fractions_is_refused(monkeypatch):
    monkeypatch.setattr("infotree.engine.grow.builder.SPARE_NODES", 1000)
    rng = np.random.default_rng(0)
    X = np.where(rng.random((300, 20)) < 0.6, np.nan, rng.random((300, 20)))
    with pytest.raises(ValueError, match=r"limit of 2,200 nodes.*max_depth"):
        ID3Classifier().fit(X, rng.integers(0, 2, 300), [1e-5, *[1] * 299])
