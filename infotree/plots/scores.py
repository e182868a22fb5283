"""Plots of what a model relies on and how well it does."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from infotree.checking import check_count
from infotree.evaluation.evaluate import evaluate
from infotree.evaluation.report import MAX_MATRIX_CLASSES
from infotree.model.wording import amount_text, percent_text
from infotree.plots.canvas import SLANTED, as_written, axes_for, name_text, schema_of
from infotree.plots.risk import report_of
from infotree.viz.palette import COLOURS, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZES_TRIED = 10
DARK_CELL = 0.6


def feature_importances(model: Any, *, top: int | None = 20, ax: "Axes | None" = None) -> "Axes":
    """Plot each column's share of the information gained, for the `top` columns that gain any."""
    check_count("top", top, 1, optional=True)
    columns = schema_of(model).names
    shares = pd.Series(model.feature_importances_, columns)
    used = shares[shares > 0].sort_values(ascending=False, kind="stable")
    shown = used.iloc[:top]
    names = list(map(name_text, shown.index))
    ax = axes_for(ax, height=1.3 + 0.28 * len(shown))
    bars = ax.barh(range(len(shown)), shown, color=COLOURS[0])
    ax.bar_label(bars, list(map(percent_text, shown)), padding=3)
    ax.set_yticks(range(len(shown)), names, **as_written(names))
    ax.set(ylim=(max(len(shown), 1) - 0.4, -0.6), xmargin=0.15, xticks=[])
    ax.set_xlabel(f"Share of the information gained ({len(shown):,} of {len(shares):,} columns)")
    return ax


def confusion_matrix(
    model: Any, X: Any = None, y: Any = None, *, ax: "Axes | None" = None
) -> "Axes":
    """Plot true against predicted classes, of a fitted model on `X` and `y` or of a report.

    Cells are shaded by their share of the true class, so that rare classes show too.
    """
    report = report_of(model, X, y)
    counts = report.confusion.to_numpy()
    totals = counts.sum(axis=1)
    kept = np.sort(np.argsort(-totals, kind="stable")[:MAX_MATRIX_CLASSES])
    counts, names = counts[np.ix_(kept, kept)], list(map(name_text, report.confusion.index[kept]))
    shares = counts / np.maximum(totals[kept, None], 1)
    longest = max(map(len, names))
    side = (
        max(2.6, len(names) * (0.1 + 0.09 * len(amount_text(counts.max())))) + 0.08 * longest + 0.9
    )
    ax = axes_for(ax, side, side)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for true, guess in np.argwhere((counts > 0) | (len(names) <= len(COLOURS))):
        colour = "white" if shares[true, guess] > DARK_CELL else INK
        ax.text(
            guess, true, amount_text(counts[true, guess]), color=colour, ha="center", va="center"
        )
    crowded = longest > 2 and longest * len(names) > 28
    ax.set_xticks(range(len(names)), names, **as_written(names), **(SLANTED if crowded else {}))
    ax.set_yticks(range(len(names)), names, **as_written(names))
    title = f"Accuracy {report.accuracy:.1%} on {report.n_rows:,} rows"
    if len(kept) < len(totals):
        title += f"; the largest {len(kept)} of {len(totals):,} classes"
    ax.set(xlabel="Predicted", ylabel="True", title=title)
    return ax


def accuracy_by_size(
    model: Any,
    X: Any,
    y: Any,
    *,
    sizes: Sequence[int] | None = None,
    cv: Any = 5,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot training and cross-validated accuracy against the number of leaves.

    Copies of `model` are fitted with each of `sizes` as `max_leaf_nodes`: by default, up to ten
    limits, the last of them none.
    """
    if "max_leaf_nodes" not in model.get_params():
        raise TypeError(f"model must be a single tree, such as C45Classifier(); got {model!r}.")
    if cv is None:
        raise ValueError("cv must be 2 or more folds, or a splitter.")

    def limited(size: int | None) -> Any:
        return clone(model).set_params(max_leaf_nodes=size)

    limits: list[int | None] = [] if sizes is None else list(sizes)
    if not limits:
        largest = max(limited(None).fit(X, y).get_n_leaves(), 2)
        limits = [
            *np.unique(np.geomspace(2, largest, SIZES_TRIED).round().astype(int))[:-1].tolist(),
            None,
        ]
    points = {}
    for limit in limits:
        fitted, report = limited(limit).fit(X, y), evaluate(limited(limit), X, y, cv=cv)
        points[fitted.get_n_leaves()] = fitted.score(X, y), report.accuracy, *report.interval
    leaves = sorted(points)
    training, held_out, low, high = np.array([points[each] for each in leaves]).T
    ax = axes_for(ax)
    ax.plot(leaves, training, "s--", color=COLOURS[1], label="Training rows")
    ax.plot(leaves, held_out, "o-", color=COLOURS[0], label="Cross-validated, with 95% interval")
    ax.fill_between(leaves, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
    ax.set(xscale="log", xlabel="Leaves", ylabel="Accuracy")
    ticks = leaves[:: -(-len(leaves) // SIZES_TRIED)]
    ax.set_xticks(ticks, [f"{each:,}" for each in ticks])
    ax.set_xticks([], minor=True)
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    ax.legend(frameon=False)
    return ax
