"""The entropy core against scipy, scikit-learn and plain counting, and the laws it must obey."""

import math
from collections import Counter
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn.metrics import mutual_info_score

from infotree import (
    conditional_entropy,
    cross_entropy,
    datasets,
    entropy,
    gain_ratio,
    information_gain,
    joint_entropy,
    kl_divergence,
    mutual_information,
    self_information,
    split_information,
)

pytestmark = pytest.mark.filterwarnings("error")

ROUNDING = 1e-12
tables = st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=40).map(np.transpose)
counts = st.lists(st.integers(0, 50), min_size=1, max_size=8).filter(any)
pairs = st.lists(st.tuples(st.integers(0, 50), st.integers(0, 50)), min_size=1, max_size=8)
distributions = pairs.map(np.array).filter(lambda c: c.any(0).all()).map(lambda c: (c / c.sum(0)).T)


def naive(*columns):
    tally = Counter(zip(*columns, strict=True))
    return -sum(n / tally.total() * math.log2(n / tally.total()) for n in tally.values())


@given(counts)
def test_entropy_equals_scipys(counts):
    expected = approx(stats.entropy(counts, base=2), abs=ROUNDING)
    assert entropy(counts=counts) == expected
    assert entropy(np.divide(counts, sum(counts))) == expected
    assert entropy(labels=np.repeat(range(len(counts)), counts)) == expected


@given(distributions)
def test_divergences_equal_scipys(pq):
    p, q = pq
    assert kl_divergence(p, q) == approx(stats.entropy(p, q, base=2), abs=ROUNDING)
    assert cross_entropy(p, q) == approx(stats.entropy(p, base=2) + stats.entropy(p, q, base=2))
    assert kl_divergence(p, q) >= 0 == kl_divergence(p, p)


@given(tables)
def test_mutual_information_equals_scikit_learns(table):
    x, y, _ = table
    assert mutual_information(x, y, base=math.e) == approx(mutual_info_score(x, y), abs=ROUNDING)
    assert information_gain(y, x) == mutual_information(x, y)


@given(tables)
def test_chain_rule(table):
    x, y, z = table
    assert joint_entropy(x, y, z) == approx(naive(x, y, z))
    parts = entropy(labels=x) + conditional_entropy(y, x) + conditional_entropy(z, [x, y])
    assert parts == approx(naive(x, y, z), abs=ROUNDING)
    both = mutual_information(x, z) + mutual_information(y, z, given=x)
    assert information_gain(z, [x, y]) == approx(both, abs=ROUNDING)


@given(tables)
def test_symmetry_and_bounds(table):
    x, y, z = table
    assert joint_entropy(x, y) == approx(joint_entropy(y, x))
    assert mutual_information(x, y) == approx(mutual_information(y, x), abs=ROUNDING)
    assert mutual_information(x, y, z) == approx(mutual_information(y, x, z), abs=ROUNDING)
    assert 0 <= mutual_information(x, y) <= min(naive(x), naive(y)) + ROUNDING
    assert 0 <= conditional_entropy(y, [x, z]) <= conditional_entropy(y, x) + ROUNDING
    assert mutual_information(x, y, z) >= 0
    assert 0 <= gain_ratio(y, x) <= 1


@given(counts, counts)
def test_independent_variables_add_up_and_share_nothing(a, b):
    x, y = np.indices((len(a), len(b))).reshape(2, -1)
    weights = np.outer(a, b).ravel()
    total = entropy(counts=a) + entropy(counts=b)
    assert joint_entropy(x, y, weights=weights) == approx(total, abs=ROUNDING)
    assert 0 <= mutual_information(x, y, weights=weights) < ROUNDING


@given(counts)
def test_the_uniform_distribution_has_the_most_entropy(counts):
    most = entropy(counts=[1] * len(counts))
    assert most == approx(math.log2(len(counts)))
    assert (0 <= entropy(counts=counts) < most - ROUNDING) == (len(set(counts)) > 1)


MEASURES = [joint_entropy, conditional_entropy, mutual_information, information_gain, gain_ratio]


@given(tables.filter(lambda table: table[2].any()), st.sampled_from([1, 1e-300, 1e307]))
def test_a_weight_repeats_its_row(table, scale):
    x, y, repeats = table
    for measure in MEASURES:
        expected = measure(x.repeat(repeats), y.repeat(repeats))
        assert measure(x, y, weights=repeats * scale) == approx(expected, abs=ROUNDING)
    expected = approx(naive(x.repeat(repeats)), abs=ROUNDING)
    assert entropy(labels=x, weights=repeats * scale) == expected
    assert split_information(x, weights=repeats * scale) == expected


@pytest.mark.parametrize("seed", range(20))
def test_rounding_does_not_inflate_the_ratio_of_a_test_that_divides_nothing(seed):
    random = np.random.default_rng(seed)
    y, weights = random.integers(0, 3, 50), random.random(50)
    assert gain_ratio(y, ["same"] * 50, weights=weights) == 0
    weights[0] = 1e-30
    assert 0 <= gain_ratio(y, ["odd"] + ["same"] * 49, weights=weights) <= 1


@pytest.mark.parametrize("base", [math.e, 3, 10])
def test_bases(base):
    x, y, p, q = list("aabbc"), list("uvvvu"), [0.2, 0.8], [0.6, 0.4]
    calls = [(measure, (x, y)) for measure in MEASURES[:-1]]
    calls += [(entropy, (p,)), (split_information, (x,)), (self_information, (0.3,))]
    for measure, arguments in [*calls, (kl_divergence, (p, q)), (cross_entropy, (p, q))]:
        assert measure(*arguments, base=base) == approx(measure(*arguments) * math.log(2, base))
    assert gain_ratio(x, y, base=base) == approx(gain_ratio(x, y))


@pytest.mark.parametrize("base", [1, 0, -2, math.nan, math.inf])
def test_senseless_bases_are_refused(base):
    with pytest.raises(ValueError, match="base"):
        entropy([0.5, 0.5], base=base)


def test_mitchells_figures():
    X, y = datasets.load("play-tennis")
    assert entropy(y) == approx(0.940, abs=1e-3)
    gains = [information_gain(y, X[name]) for name in X]
    assert gains == approx([0.246, 0.029, 0.151, 0.048], abs=1e-3)


@given(tables, st.sampled_from([None, np.nan, pd.NA, pd.NaT]))
def test_unknown_values_scale_the_gain_and_form_a_branch(table, marker):
    x, y, _ = table
    known, column = x > 0, [f"v{value}" if value else marker for value in x]
    gain = known.mean() * (naive(x[known]) + naive(y[known]) - naive(x[known], y[known]))
    assert information_gain(y, column) == approx(gain, abs=ROUNDING)
    assert information_gain(y, np.where(known, x, np.nan)) == approx(gain, abs=ROUNDING)
    assert information_gain(y, [column, column], weights=2) == approx(gain, abs=ROUNDING)
    assert split_information(column) == approx(naive(x), abs=ROUNDING)
    assert gain_ratio(y, column) == approx(gain / naive(x) if naive(x) else 0, abs=1e-9)


@pytest.mark.parametrize("measure", MEASURES)
def test_missing_classes_are_counted_in_the_error(measure):
    with pytest.raises(ValueError, match="2 missing"):
        measure(["a", None, None], ["b", "c", "d"])


def arrow(x):
    return pytest.importorskip("pyarrow").array(x.astype(str))


def polars(x):
    return pytest.importorskip("polars").Series(x)


FORMS = [
    list,
    tuple,
    arrow,
    polars,
    pd.Categorical,
    lambda x: x.astype(str),
    lambda x: x.astype("S3"),
    lambda x: x.astype(">U5"),
    lambda x: np.strings.add("a long shared prefix ", x.astype(str)),
    lambda x: np.array([chr(0x4E00 + v) * (1 + v % 7) for v in x.tolist()]),
    lambda x: (x - 100).astype(np.int8),
    lambda x: (x + 50).astype(np.uint8),
    lambda x: x.astype(np.uint64) + 2**63,
    lambda x: x * 10**15,
    lambda x: x * 65536.0,
    lambda x: x / 4,
    lambda x: x.astype(np.float32),
    lambda x: x.astype("datetime64[s]"),
    lambda x: x.astype(str).repeat(2)[::2],
    lambda x: pd.Series(x, dtype="Int64", index=x[::-1]),
    lambda x: pd.Series(x.astype(str), dtype="string"),
    lambda x: [(v, "pair") for v in x],
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n_values", [1, 3, 200])
def test_every_kind_of_column_counts_alike(form, n_values):
    x, y = np.random.default_rng(0).integers(0, n_values, (2, 500))
    expected = naive(x) + naive(y) - naive(x, y)
    assert mutual_information(form(x), form(y)) == approx(expected, abs=ROUNDING)


@given(st.lists(st.text("ab é中😀", max_size=12), min_size=1, max_size=20))
def test_fixed_width_text_is_told_apart_exactly(words):
    assert entropy(np.array(words)) == approx(naive(words), abs=ROUNDING)


def test_values_that_look_alike_stay_apart():
    assert entropy(labels=[1, "1"]) == entropy(labels=[2**60, 2**60 + 1]) == 1
    assert entropy(labels=[0.0, 1e-7]) == entropy([True, False]) == 1


def test_several_columns_may_be_a_list_an_array_or_a_table():
    y, *columns = np.random.default_rng(0).integers(0, 3, (4, 100))
    frame = pd.DataFrame(dict(zip("abc", columns, strict=True)))
    others = pytest.importorskip("polars").from_pandas(frame)
    for form in (columns, np.transpose(columns), frame, others, others.to_arrow()):
        assert conditional_entropy(y, form) == approx(naive(y, *columns) - naive(*columns))


def test_many_wide_columns_need_no_table_of_all_combinations():
    columns = np.random.default_rng(0).integers(0, 10_000, (30, 10_000))
    assert joint_entropy(*columns) == approx(math.log2(10_000))


@pytest.mark.parametrize(
    ("x", "y", "weights", "message"),
    [
        ([], [], None, "empty"),
        (["a"], ["a", "b"], None, "one length"),
        (["a", "b"], ["a", "b"], [1], "one weight for each"),
        (["a", "b"], ["a", "b"], [1, -1], "not negative"),
        (["a", "b"], ["a", "b"], [1, math.nan], "finite"),
        (["a", "b"], ["a", "b"], [0, 0], "all zero"),
    ],
)
def test_bad_columns_are_refused(x, y, weights, message):
    with pytest.raises(ValueError, match=message):
        mutual_information(x, y, weights=weights)


@pytest.mark.parametrize(
    "values", [[9, 5], [0, 0, 1], np.array([1]), pd.Series([9, 5]), {"yes": 9, "no": 5}, [9.0, 5.0]]
)
def test_counts_or_labels_is_never_guessed(values):
    with pytest.raises(ValueError, match=r"counts=.*labels="):
        entropy(values)


def test_other_ways_to_write_a_distribution():
    assert entropy([Fraction(1, 2), Fraction(1, 4), Fraction(1, 4)]) == 1.5
    assert entropy([Decimal("0.5"), Decimal("0.5"), Decimal(0)]) == entropy([0, 0.5, 0.5]) == 1
    assert entropy(counts=Counter("aabc")) == entropy(counts=Counter("aabc").values()) == 1.5
    assert entropy(np.full(10, 0.1, dtype=np.float32)) == approx(math.log2(10))
    assert self_information({"a": 0.25, "b": 0.0}).to_dict() == {"a": 2, "b": math.inf}


@pytest.mark.parametrize("bad", [[-0.5, 1.5], [math.nan, 1.0], [math.inf, 1.0], [], [0.0, 0.0]])
def test_what_is_no_distribution_is_refused(bad):
    for call in (
        lambda: entropy(bad),
        lambda: entropy(counts=bad),
        lambda: kl_divergence(bad, [0.5, 0.5]),
        lambda: cross_entropy([0.5, 0.5], bad),
    ):
        with pytest.raises(ValueError, match=r"not negative|empty|all zero|sum to 1"):
            call()


def test_probabilities_must_sum_to_one():
    with pytest.raises(ValueError, match=r"the sum is 0\.9"):
        entropy([0.5, 0.4])
    with pytest.raises(ValueError, match="q must be probabilities"):
        kl_divergence([0.5, 0.5], [1e308, 1e308])
    with pytest.raises(ValueError, match="between 0 and 1"):
        self_information(1.5)


def test_zero_probabilities():
    assert entropy([0.5, 0.0, 0.5]) == cross_entropy([0.5, 0, 0.5], [0.5, 0, 0.5]) == 1
    assert kl_divergence([1, 0], [0.5, 0.5]) == 1
    assert kl_divergence([0.5, 0.5], [1, 0]) == cross_entropy([0.5, 0.5], [1, 0]) == math.inf
    assert str(entropy([1.0, 0.0])) == str(self_information(1)) == str(entropy(["a"])) == "0.0"


def test_labelled_distributions_are_aligned():
    expected = approx(stats.entropy([0.2, 0.8, 0], [0.3, 0.6, 0.1], base=2))
    for a in ("a", float("nan")):
        p, q = {a: 0.2, "b": 0.8}, pd.Series([0.1, 0.6, 0.3], ["c", "b", a if a == "a" else np.nan])
        assert kl_divergence(p, q) == expected
    assert kl_divergence({"a": 0.5, "b": 0.5}, {"a": 1.0}) == math.inf
    joint = pd.DataFrame([[0.1, 0.2], [0.3, 0.4]], ["a", "b"], ["c", "d"])
    assert kl_divergence(joint, joint.iloc[::-1, ::-1]) == 0


@pytest.mark.parametrize(
    ("p", "q", "message"),
    [
        ([0.5, 0.5], [1.0], "same outcomes"),
        ([0.5, 0.5], [[0.5], [0.5]], "same outcomes"),
        ({"a": 0.5, "b": 0.5}, [0.5, 0.5], "label both"),
        ([0.2, 0.8], pd.Series([0.2, 0.8], [1, 0]), "label both"),
        ({"a": 1.0}, {"A": 1.0}, "share no label"),
        (pd.Series([0.5, 0.5], ["a", "a"]), {"a": 1.0}, "repeats"),
        ({}, {"a": 1.0}, "label both"),
    ],
)
def test_distributions_that_do_not_line_up_are_refused(p, q, message):
    with pytest.raises(ValueError, match=message):
        kl_divergence(p, q)


@pytest.mark.parametrize("gap", [2.0**-10, 2.0**-20, 2.0**-30])
def test_nearly_equal_distributions_keep_their_digits(gap):
    expected = -math.log1p(-4 * gap**2) / 2 / math.log(2)
    assert kl_divergence([0.5, 0.5], [0.5 + gap, 0.5 - gap]) == approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "counts", [[1e308, 1e308, 1.7e308], [1e300, 1], [1, 1e-300], [1, 1e-17, 1e-20], [5e-324] * 2]
)
def test_extreme_counts_are_accurate(counts):
    with localcontext(prec=400):
        shares = [Decimal(count) / sum(map(Decimal, counts)) for count in counts]
        expected = approx(float(-sum(p * p.ln() for p in shares)), rel=1e-12, abs=0)
    assert entropy(counts=counts, base=math.e) == expected
    assert entropy(labels=range(len(counts)), weights=counts, base=math.e) == expected


def test_tiny_probabilities_are_accurate():
    bits = 300 * math.log2(10)
    assert self_information(1e-300) == approx(bits)
    assert kl_divergence([1.0, 1e-300], [1e-300, 1.0]) == approx(bits)
    assert cross_entropy([0.5, 0.5], [1.0, 1e-300]) == approx(bits / 2)
    expected = 1e-300 * (1 - math.log(2))
    found = kl_divergence([1.0, 1e-300], [1.0, 2e-300], base=math.e)
    assert found == approx(expected, rel=1e-9, abs=0)
