"""Which columns are identifiers, and what a model keeps of those that it never tests."""

import pickle

import numpy as np
import pandas as pd
import pytest

import infotree
from infotree import C45Classifier, ID3Classifier, TreeClassifier
from infotree.data.encoding import encode
from infotree.data.tables import source_of

SCATTERED = np.random.default_rng(0).choice(500, 40, replace=False)
COUNTER = np.random.default_rng(0).permutation(50)[:40]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("air quality index", SCATTERED, False),
        ("air quality index", COUNTER, False),
        ("id", SCATTERED, False),
        ("id", COUNTER // 2, False),
        ("id", COUNTER + 0.5, False),
        ("age", COUNTER, False),
        ("PassengerId", COUNTER, True),
        ("Unnamed: 0", COUNTER * 1.0, True),
        ("customer_id", SCATTERED * 997 + 15_000_000, True),
        ("ticket", [f"t{k % 30}" for k in range(40)], True),
        ("town", [f"t{k % 20}" for k in range(40)], False),
    ],
)
def test_values_make_an_identifier(name, values, expected):
    table = encode(source_of(pd.DataFrame({name: values})), np.arange(40) % 2)
    assert bool(table.identifiers) == expected


def test_a_measurement_named_like_an_identifier_is_used():
    X, y = pd.DataFrame({"air quality index": SCATTERED}), SCATTERED > 250
    assert TreeClassifier().fit(X, y).score(X, y) > 0.9


def test_c45_names_every_column_whose_values_hardly_repeat():
    X = pd.DataFrame({"name": range(40), "ticket": np.arange(40) % 30}).astype(str)
    with pytest.warns(infotree.IdentifierWarning, match="'name', 'ticket'"):
        C45Classifier().fit(X, np.arange(40) % 2)


PEOPLE = pd.DataFrame({"age": np.arange(120) % 60, "mail": [f"p{k}@x.test" for k in range(120)]})
OLD = PEOPLE.age > 30


@pytest.mark.filterwarnings("ignore::infotree.IdentifierWarning")
@pytest.mark.parametrize("learner", ["C45", "Tree", "Rule", "Forest", "Boosted", "MaxEnt"])
def test_a_model_holds_no_value_of_a_column_that_it_never_tests(learner, tmp_path):
    model = getattr(infotree, f"{learner}Classifier")().fit(PEOPLE, OLD)
    kept = model.save(tmp_path / "m.json").read_bytes() + pickle.dumps(model)
    assert b"@x.test" not in kept
    for each in (model, infotree.load(tmp_path / "m.json")):
        column = each.schema_.columns[1]
        assert (column.name, column.kind, column.values) == ("mail", "nominal", ())
        assert each.score(PEOPLE.assign(mail="new"), OLD) == 1


@pytest.mark.filterwarnings("ignore::infotree.IdentifierWarning")
def test_the_training_table_brings_such_a_column_back(tmp_path):
    model = C45Classifier().fit(PEOPLE, OLD)
    model.draw(tmp_path / "tree.svg", data=(PEOPLE, OLD))
    assert "@x.test" not in (tmp_path / "tree.svg").read_text("utf-8")
    assert "mail" in str(infotree.steps(model, PEOPLE, OLD))
    rebuilt = infotree.TreeBuilder(PEOPLE, OLD, model).split("mail", node=0).to_model()
    assert rebuilt.get_n_leaves() == 120 and rebuilt.score(PEOPLE, OLD) == 1


def test_pruning_a_test_away_forgets_its_column():
    X, y = infotree.datasets.load("play-tennis")
    pruned = infotree.reduced_error_pruning(ID3Classifier().fit(X, y), X[:5], y[:5]).model
    tested = {node.feature for node in pruned.root_.walk()} - {None}
    assert {column.name for column in pruned.schema_.columns if column.values} == tested
    assert tested == {"Outlook"}


@pytest.mark.parametrize("dataset", ["golf", "golf-missing"])
def test_a_weighted_tree_counts_its_real_rows(dataset):
    X, y = infotree.datasets.load(dataset)
    model = ID3Classifier().fit(X, y, np.arange(14) % 4)
    kept = np.arange(14) % 4 > 0
    classes = np.asarray(y)[kept, None] == model.classes_
    expected = model.decision_path(X[kept]).T @ classes.astype(float)
    assert model.tree_.row_counts == pytest.approx(expected[: len(model.tree_)])
    assert ID3Classifier().fit(X, y).tree_.row_counts is None
