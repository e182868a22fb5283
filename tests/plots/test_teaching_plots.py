"""The plots that teach."""

import numpy as np
import pytest
from by_hand import gain
from scipy.stats import entropy

import infotree
from infotree import ID3Classifier
from infotree.plots import growing_regions, impurity_curves


@pytest.fixture
def ax():
    return pytest.importorskip("matplotlib.figure").Figure().subplots()


def test_the_entropy_curve_marks_nodes(ax):
    root = ID3Classifier().fit(*infotree.datasets.load("play-tennis")).root_
    infotree.plots.entropy_curve(root, (1, 9), ax=ax)
    shares, heights = ax.lines[0].get_data()
    np.testing.assert_allclose(heights, entropy([shares, 1 - shares], base=2), atol=1e-12)
    marks = [line.get_xydata()[0] for line in ax.lines if line.get_marker() == "o"]
    np.testing.assert_allclose(marks, [[5 / 14, 0.940286], [0.1, 0.468996]], atol=1e-6)
    with pytest.raises(ValueError, match="two classes"):
        infotree.plots.entropy_curve([1, 2, 3], ax=ax)


def test_gain_against_threshold(ax):
    X, y = infotree.datasets.load("golf")
    infotree.plots.gain_by_threshold(X, y, "humidity", ax=ax)
    cuts, gains = ax.lines[0].get_data()
    np.testing.assert_allclose(gains, [gain(y, X.humidity <= cut) for cut in cuts], atol=1e-12)
    assert ax.get_title() == "humidity ≤ 82.5 gains most: 0.102 bits"


def test_gain_against_threshold_counts_weights(ax):
    X, y = infotree.datasets.load("golf")
    weights = 1 + np.arange(len(y)) % 3
    infotree.plots.gain_by_threshold(X, y, "humidity", sample_weight=weights, ax=ax)
    cuts, gains = ax.lines[0].get_data()
    X, y = (each.loc[each.index.repeat(weights)].reset_index(drop=True) for each in (X, y))
    np.testing.assert_allclose(gains, [gain(y, X.humidity <= cut) for cut in cuts], atol=1e-12)


def test_gain_beside_gain_ratio(ax):
    infotree.plots.gain_and_ratio(*infotree.datasets.load("play-tennis"), top=2, ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Outlook", "Humidity"]
    assert [round(bar.get_width(), 3) for bar in ax.patches] == [0.247, 0.152, 0.156, 0.152]


@pytest.mark.parametrize("as_counts", [True, False])
def test_a_split_shows_its_weighted_mean_and_gain(ax, as_counts):
    root = ID3Classifier().fit(*infotree.datasets.load("play-tennis")).root_
    infotree.plots.entropy_curve(split=[[3, 2], [0, 4], [2, 3]] if as_counts else root, ax=ax)
    (mean,) = (line.get_xydata() for line in ax.lines if line.get_marker() == "D")
    np.testing.assert_allclose(mean, [[5 / 14, 0.693536]], atol=1e-6)
    np.testing.assert_allclose(ax.lines[-1].get_ydata(), [0.693536, 0.940286], atol=1e-6)
    with pytest.raises(ValueError, match="has a test"):
        infotree.plots.entropy_curve(split=(9, 5), ax=ax)


def test_gini_and_error_stand_beside_entropy(ax):
    impurity_curves((9, 5), ax=ax)
    p = ax.lines[0].get_xdata()
    expected = [entropy([p, 1 - p], base=2), 2 * p * (1 - p), np.minimum(p, 1 - p)]
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines[:3]], expected, atol=1e-12)
    assert ax.lines[3].get_label() == "9 to 5: 0.940, 0.459, 0.357"


def test_regions_grow_split_by_split():
    pytest.importorskip("matplotlib").use("Agg")
    X, y = infotree.datasets.load("play-tennis")
    model, features = ID3Classifier().fit(X, y), ["Outlook", "Humidity"]
    panels = growing_regions(model, X, y, features=features)
    titles = [ax.get_title("left") for ax in panels]
    assert titles[:2] == ["No split", "1. Outlook"] and len(titles) == 4
    first, *_, last = (ax.images[0].get_array() for ax in panels)
    assert first.shape == (2, 3, 4) and (first == first[0, 0]).all()
    whole = infotree.plots.decision_regions(model, X, y, features=features)
    np.testing.assert_array_equal(last, whole.images[0].get_array())
    pytest.importorskip("matplotlib.pyplot").close("all")
