"""ID3's criteria and stopping rules."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.datasets import make_classification

from infotree import ID3Classifier, datasets, read_table

IMPURITIES = {"gini": lambda p: 1 - (p**2).sum(), "error": lambda p: 1 - p.max()}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("criterion", IMPURITIES)
def test_other_criteria_take_the_test_that_lowers_them_most(engine, seed, criterion):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"name": rng.choice(list("abcd"), 60), "size": rng.integers(6, size=60)})
    y = pd.Series((rng.integers(3, size=60) + (X["size"] > seed)) % 3)

    def after(parts):
        impurity = IMPURITIES[criterion]
        return sum(
            len(g) / 60 * impurity(g.value_counts(normalize=True)) for _, g in y.groupby(parts)
        )

    least = min(after(X["name"]), *(after(X["size"] > cut) for cut in range(5)))
    root = ID3Classifier(criterion=criterion, max_depth=1).fit(X, y).root_
    assert root.gain == pytest.approx(after(np.zeros(60)) - least, abs=1e-9)


@pytest.mark.parametrize("column", ["outlook", "humidity"])
def test_a_column_is_tested_only_if_its_chi_square_is_significant(engine, column):
    X, y = datasets.load("golf")
    stump = ID3Classifier(max_depth=1).fit(X[[column]], y)
    p = chi2_contingency(stump.tree_.class_weights[1:], correction=False).pvalue
    for factor, depth in (1.001, 1), (0.999, 0):
        model = ID3Classifier(max_depth=1, significance=p * factor)
        assert model.fit(X[[column]], y).get_depth() == depth


def test_a_significant_column_wins_over_one_that_gains_more():
    y = np.arange(24) % 2
    X = pd.DataFrame({"code": [f"c{i // 2 if i < 4 else i}" for i in range(24)], "sign": y})
    X.loc[:3, "sign"] ^= 1
    with pytest.warns(UserWarning, match="identifier"):
        assert ID3Classifier().fit(X, y).root_.feature == "code"
        assert ID3Classifier(significance=0.01).fit(X, y).root_.feature == "sign"


def test_any_positive_min_gain_stops_a_test_that_gains_nothing(engine):
    X, y = {"a": list("nnyy"), "b": list("nyny")}, list("0110")
    assert ID3Classifier().fit(X, y).get_n_leaves() == 4
    assert ID3Classifier(min_gain=1e-9).fit(X, y).get_n_leaves() == 1


def test_a_gain_equal_to_min_gain_is_enough():
    X, y = {"a": list("nnyy")}, list("0011")
    assert ID3Classifier(min_gain=1).fit(X, y).get_n_leaves() == 2
    assert ID3Classifier(min_gain=1.0001).fit(X, y).get_n_leaves() == 1


@pytest.mark.parametrize("n_rows", [1000, 4000])
def test_fractions_of_rows_do_not_multiply_the_leaves(n_rows):
    X, y = make_classification(n_rows, 20, n_informative=10, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.3] = np.nan
    assert ID3Classifier().fit(X, y).get_n_leaves() < n_rows


def test_a_light_row_is_still_a_whole_one():
    X, y = [[0], [1], [2]], [0, 0, 1]
    assert ID3Classifier().fit(X, y, [2, 2, 0.01]).predict(X).tolist() == y


@pytest.mark.parametrize(("name", "n_leaves"), [("watermelon-2.0-alpha", 14), ("golf-missing", 8)])
def test_the_books_trees_with_missing_values_stay_whole(shared, name, n_leaves):
    table = read_table(shared / "data" / "textbook" / f"{name}.csv")
    table = table.drop(columns="编号", errors="ignore")
    assert ID3Classifier().fit(table.iloc[:, :-1], table.iloc[:, -1]).get_n_leaves() == n_leaves
