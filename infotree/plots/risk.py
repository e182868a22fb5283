"""Plots of how well a model's probabilities rank one class, and how true they are."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import metrics

from infotree.checking import check_count
from infotree.evaluation.evaluate import evaluate
from infotree.evaluation.metrics import Predictions
from infotree.evaluation.report import Report
from infotree.measures.intervals import CONFIDENCE, wilson
from infotree.model.positive import positive_index
from infotree.model.wording import percent_text
from infotree.plots.canvas import as_written, axes_for, name_text
from infotree.viz.palette import COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE = 4.6  # Inches.
GUIDE: dict[str, Any] = {"color": "grey", "linewidth": 1}


def report_of(model: Any, X: Any, y: Any) -> Report:
    """Return a report as it is, or that of a fitted model on `X` and `y`."""
    if isinstance(model, Report) != (X is None and y is None):
        raise TypeError("Give a fitted model with X and y, or a report from evaluate() alone.")
    return model if isinstance(model, Report) else evaluate(model, X, y, cv=None)


def roc_curve(
    model: Any, X: Any = None, y: Any = None, *, positive: Any = None, ax: "Axes | None" = None
) -> "Axes":
    """Plot the ROC curve of a fitted model on `X` and `y`, or of a report."""
    held_out, k, name = _scores(model, X, y, positive)
    false_rate, recall, _ = held_out.roc(k)
    ax = axes_for(ax, SIDE, SIDE)
    ax.plot(
        false_rate, recall, color=COLOURS[0], label=f"AUC {metrics.auc(false_rate, recall):.3f}"
    )
    ax.plot([0, 1], [0, 1], "--", label="Guessing", **GUIDE)
    return _finish(ax, "ROC curve", "False positive rate", f"True positive rate for {name}")


def gains_curve(
    model: Any, X: Any = None, y: Any = None, *, positive: Any = None, ax: "Axes | None" = None
) -> "Axes":
    """Plot the share of the positive class that is found by flagging the riskiest rows."""
    held_out, k, name = _scores(model, X, y, positive)
    (false_rate, recall, _), rate = held_out.roc(k), held_out.class_shares[k]
    flagged = rate * recall + (1 - rate) * false_rate
    fifth = percent_text(np.interp(0.2, flagged, recall))
    ax = axes_for(ax, SIDE, SIDE)
    ax.plot(flagged, recall, color=COLOURS[0], label=f"The riskiest 20% hold {fifth}")
    ax.plot([0, rate, 1], [0, 1, 1], ":", label="Perfect", **GUIDE)
    ax.plot([0, 1], [0, 1], "--", label="Guessing", **GUIDE)
    return _finish(ax, "Cumulative gains", "Rows flagged, riskiest first", f"Share of {name} found")


def calibration_curve(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    positive: Any = None,
    bins: int = 10,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the positive class's real rate against its probability, in `bins` groups of rows.

    The groups are of about equal size, but rows with the same probability stay together.
    """
    check_count("bins", bins, 1)
    held_out, k, name = _scores(model, X, y, positive)
    # scikit-learn's calibration_curve takes no weights, and gives no counts for the intervals.
    levels, level = np.unique(held_out.probabilities[:, k], return_inverse=True)
    if len(levels) > bins:
        mass = np.bincount(level, held_out.parts)
        group = ((mass.cumsum() - mass / 2) * bins).astype(int)
        level = np.unique(group, return_inverse=True)[1][level]
    weights, totals = held_out.weights, np.bincount(level, held_out.weights)
    said = np.bincount(level, weights * held_out.probabilities[:, k]) / totals
    rate = np.bincount(level, weights * (held_out.truth == k)) / totals
    repeats = len(held_out.rows) / len(np.unique(held_out.rows))
    low, high = wilson(rate, totals**2 / np.bincount(level, weights**2) / repeats)
    ax = axes_for(ax, SIDE, SIDE)
    label = f"Rate, with {CONFIDENCE:.0%} interval"
    ax.errorbar(said, rate, [rate - low, high - rate], fmt="o-", color=COLOURS[0], label=label)
    top = min(1.05 * max(said.max(), high.max()), 1)
    ax.plot([0, top], [0, top], "--", label="Perfect", **GUIDE)
    return _finish(ax, "Calibration", f"Probability given to {name}", f"Real rate of {name}")


def _scores(model: Any, X: Any, y: Any, positive: Any) -> tuple[Predictions, int, str]:
    """Return the predictions to plot, and the positive class's position and name."""
    report = report_of(model, X, y)
    classes, shares = report.confusion.index, report.predictions.class_shares
    k = positive_index(report.positive if positive is None else positive, classes, shares)
    name = name_text(classes[k])
    if shares[k] == 0 or np.count_nonzero(shares) < 2:
        raise ValueError(f"This plot needs rows of the class {name!r} and rows of another.")
    return report.predictions, k, name


def _finish(ax: "Axes", title: str, across: str, up: str) -> "Axes":
    ax.set_xlabel(across, **as_written([across]))
    ax.set_ylabel(up, **as_written([up]))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    ax.set(title=title, aspect="equal", xmargin=0.02, ymargin=0.02)
    ax.legend(frameon=False, loc="lower right")
    return ax
