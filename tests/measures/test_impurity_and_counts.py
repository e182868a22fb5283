"""Gini and error, tables of counts, and measurements that are not categories."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.tree import DecisionTreeClassifier

from infotree import (
    conditional_entropy,
    entropy,
    gain_ratio,
    gini,
    information_gain,
    joint_entropy,
    misclassification_error,
    mutual_information,
    split_information,
)

pytestmark = pytest.mark.filterwarnings("error")

rows = st.lists(st.integers(0, 9), min_size=3, max_size=3)
tables = st.lists(rows, min_size=1, max_size=5).map(np.array).filter(np.any)
OF_TWO = [conditional_entropy, information_gain, gain_ratio, mutual_information, joint_entropy]
# Cover and Thomas, Elements of Information Theory, example 2.2.1.
JOINT = np.array([[4, 2, 1, 1], [2, 4, 1, 1], [2, 2, 2, 2], [8, 0, 0, 0]]) / 32


def columns(table):
    return np.indices(table.shape).reshape(2, -1).repeat(table.ravel(), axis=1)


@given(tables)
def test_gini_equals_scikit_learns(table):
    x, y = columns(table)
    tree = DecisionTreeClassifier().fit(x[:, None], y).tree_
    leaves = tree.children_left < 0
    after = approx(np.average(tree.impurity[leaves], weights=tree.n_node_samples[leaves]))
    totals = table.sum(axis=0)
    for found in (gini(labels=y), gini(y.astype(str)), gini(counts=totals), gini(totals / len(y))):
        assert found == approx(tree.impurity[0])
    assert gini(counts=table) == after and gini(y, given=x) == after


@given(tables)
def test_the_error_is_that_of_a_fitted_tree(table):
    x, y = columns(table)
    expected = approx(1 - DecisionTreeClassifier().fit(x[:, None], y).score(x[:, None], y))
    assert misclassification_error(counts=table) == expected
    assert misclassification_error(labels=y, given=x * 10**9) == expected
    assert misclassification_error(labels=y) == approx(1 - table.sum(axis=0).max() / len(y))


@given(tables, st.sampled_from([1, 0.01, 1e307]))
def test_a_table_stands_for_its_rows(table, scale):
    x, y = columns(table)
    for measure in OF_TWO:
        assert measure(counts=table * scale) == approx(measure(y, x), abs=1e-12)
    for counts in (table, table.sum(axis=1), pd.crosstab(x, y)):
        assert split_information(counts=counts) == approx(split_information(x), abs=1e-12)


def test_the_books_figures():
    assert joint_entropy(counts=JOINT) == approx(27 / 8)
    assert conditional_entropy(counts=JOINT) == approx(11 / 8)
    assert mutual_information(counts=JOINT) == approx(3 / 8)
    assert information_gain(counts={"weak": [6, 2], "strong": [3, 3]}) == approx(0.048, abs=5e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gini([9, 5]), r"gini\(counts=.*gini\(labels="),
        (lambda: gini(), "exactly one"),
        (lambda: gini(counts=[[1, 2]], given=["a"]), "alone"),
        (lambda: misclassification_error(counts=[0, 0]), "all zero"),
        (lambda: information_gain(counts=[9, 5]), "a row for each branch"),
        (lambda: information_gain(counts=[[1, -1]]), "not negative"),
        (lambda: information_gain(["a"], counts=[[1]]), "alone"),
        (lambda: information_gain([[6, 2], [3, 3]]), "counts="),
        (lambda: mutual_information(JOINT), "counts="),
        (lambda: entropy(JOINT), "counts="),
        (lambda: entropy(counts=JOINT), "conditional_entropy.*joint_entropy"),
    ],
)
def test_what_could_be_misread_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        list,
        np.float32,
        lambda x: pd.Series(x, dtype="Float64"),
        lambda x: [Decimal(each) for each in x],
        lambda x: np.where(x < 0.7, 0, x),
    ],
)
def test_fractions_that_hardly_repeat_are_refused(form):
    random = np.random.default_rng(0)
    y, noise = random.integers(2, size=200), form(random.random(200))
    calls = [lambda measure=measure: measure(y, noise) for measure in OF_TWO]
    calls += [lambda: split_information(noise), lambda: gini(y, given=noise)]
    for call in [*calls, lambda: entropy(labels=noise), lambda: entropy(noise)]:
        with pytest.raises(ValueError, match=r"(?=.*rank_features)(?=.*counts=)"):
            call()


@pytest.mark.parametrize("table", [JOINT, JOINT.tolist(), np.full((2, 2), 0.25)])
def test_a_joint_distribution_is_not_read_as_labels(table):
    with pytest.raises(ValueError, match="counts="):
        joint_entropy(table)


def test_fractions_that_repeat_or_are_declared_are_categories():
    assert split_information([0.5, 1.5, 2.5, 3.5] * 2) == 2
    assert split_information(pd.Categorical([0.5, 1.5, 2.5, 3.5])) == 2
    assert split_information([1] * 200 + [0.5, 1.5, 2.5]) < 0.2
