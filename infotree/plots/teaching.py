"""Plots of entropy and of the scores that choose a split."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from infotree.checking import check_count
from infotree.learners.ranking import TIED_DECIMALS, rank_features
from infotree.measures.distributions import non_negative, normalised
from infotree.model.node import Node, class_label
from infotree.model.wording import amount_text, value_text
from infotree.plots.canvas import as_written, axes_for, name_text
from infotree.teach.builder import TreeBuilder
from infotree.teach.candidates import entropies
from infotree.viz.palette import COLOURS, INK, LINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKED_CUTS = 60


def entropy_curve(*nodes: Any, ax: "Axes | None" = None) -> "Axes":
    """Plot the entropy of two classes against the share of the first, and mark some nodes on it.

    Each node is a `Node`, such as `model.root_`, or two counts, such as `(9, 5)`.
    """
    marks = list(map(_mark, nodes))
    first = next((each.tree.schema.classes for each in nodes if isinstance(each, Node)), None)
    label = "Share of " + ("the first class" if first is None else name_text(class_label(first, 0)))
    ax, shares = axes_for(ax), np.linspace(0, 1, 401)
    ax.plot(shares, entropies(np.column_stack([shares, 1 - shares])), color=INK)
    for place, (name, share) in enumerate(marks):
        bits, colour = entropies(np.array([share, 1 - share])), COLOURS[place % len(COLOURS)]
        ax.plot([0, share, share], [bits, bits, 0], ":", color=colour)
        ax.plot(share, bits, "o", color=colour, clip_on=False, label=f"H = {bits:.3f}: {name}")
    if marks:
        for text in ax.legend(loc="lower center", framealpha=1).get_texts():
            text.set(**as_written([text.get_text()]))
    ax.set(xlim=(0, 1), ylim=(0, 1.05), ylabel="Entropy (bits)")
    ax.set_xlabel(label, **as_written([label]))
    return ax


def _mark(node: Any) -> tuple[str, float]:
    counts = node.class_weights if isinstance(node, Node) else non_negative(node, "A node's counts")
    if counts.shape != (2,):
        raise ValueError(
            f"The curve is for two classes, but this node has {counts.size}. "
            "Give two counts, such as one class and all the rest."
        )
    name = " to ".join(map(amount_text, counts))
    if isinstance(node, Node):
        name = f"{name_text(node.condition or 'all rows')} ({name})"
    return name, float(normalised(counts, "A node's counts")[0])


def gain_by_threshold(
    X: Any, y: Any, feature: Any, *, sample_weight: Any = None, ax: "Axes | None" = None
) -> "Axes":
    """Plot the information gain of every cut of a numeric column, and mark the best."""
    builder = TreeBuilder(X, y, sample_weight=sample_weight)
    gains = builder.thresholds(feature, node=0)["gain"]
    cuts, best = gains.index, int(gains.round(TIED_DECIMALS).argmax())
    measured = pd.api.types.is_numeric_dtype(cuts) or isinstance(cuts, pd.DatetimeIndex)
    places = cuts if measured else np.arange(len(cuts))
    ax, name = axes_for(ax), name_text(feature)
    ax.plot(
        places, gains, "o-" if len(cuts) <= MARKED_CUTS else "-", color=COLOURS[0], markersize=4
    )
    ax.axvline(places[best], color=LINE, linestyle=":", zorder=0)
    ax.plot(places[best], gains.iloc[best], "o", color=COLOURS[1], markersize=9)
    if not measured:
        ticks = range(0, len(cuts), len(cuts) // 10 + 1)
        names = [name_text(cuts[tick]) for tick in ticks]
        ax.set_xticks(ticks, names, **as_written(names))
    cut = f"{cuts[best]:.10g}" if isinstance(cuts[best], float) else value_text(cuts[best])
    title = f"{name} ≤ {cut} gains most: {gains.iloc[best]:.3f} bits"
    ax.set_title(title, **as_written([title]))
    ax.set_xlabel(f"Threshold on {name}", **as_written([name]))
    ax.set(ylabel="Information gain (bits)", ylim=(0, None))
    return ax


def gain_and_ratio(
    X: Any, y: Any, *, top: int | None = 20, sample_weight: Any = None, ax: "Axes | None" = None
) -> "Axes":
    """Plot gain beside gain ratio for the `top` columns by gain, as `rank_features` gives them."""
    check_count("top", top, 1, optional=True)
    ranking = rank_features(X, y, sample_weight=sample_weight)
    shown = ranking.iloc[:top]
    names, places = list(map(name_text, shown.index)), np.arange(len(shown))
    ax = axes_for(ax, height=1.4 + 0.5 * len(shown))
    for side, (key, label) in enumerate([("gain", "Gain (bits)"), ("gain_ratio", "Gain ratio")]):
        bars = ax.barh(
            places + 0.4 * side - 0.2, shown[key], 0.38, color=COLOURS[side], label=label
        )
        ax.bar_label(bars, fmt="%.3f", padding=3)
    ax.set_yticks(places, names, **as_written(names))
    ax.set(ylim=(len(shown) - 0.4, -0.6), xmargin=0.12)
    if len(shown) < len(ranking):
        ax.set_xlabel(f"The {len(shown):,} of {len(ranking):,} columns that gain most")
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax
