"""A small chart of the classes along the column that a question tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from infotree.data.rows import Rows
from infotree.data.schema import Column, Kind
from infotree.model.node import Node
from infotree.model.tree import Floats
from infotree.model.wording import value_text
from infotree.viz.boxes import SMALL, Painter
from infotree.viz.lettering import LINE_CELLS, shortened
from infotree.viz.markup import cell, patch, stack, table, text
from infotree.viz.palette import INK, LINE, QUIET_INK

BINS, WIDTH, HEIGHT = 20, 160, 46
EDGE_DECIMALS = 6  # A value this close to a bin's edge is on it.
MOST_VALUES, VALUE_BAR, VALUE_HEIGHT = 6, 80, 9
# If this share of the rows at each end stretches the axis severalfold, it joins the end bin.
TAIL, STRETCH = 0.01, 3


@dataclass(frozen=True, eq=False)
class Sample:
    """Labelled rows and where they went."""

    rows: Rows
    classes: NDArray[np.intp]
    visits: Any  # A CSC matrix, rows × nodes, of the fraction of each row at each node.

    def at(self, node: Node) -> tuple[Floats, NDArray[np.intp], Floats]:
        """Return the tested value, class and fraction of each row that is at a node."""
        here = slice(*self.visits.indptr[node.id : node.id + 2])
        rows = self.visits.indices[here]
        values = self.rows.column(int(node.tree.nodes["feature"][node.id])).doubles()[rows]
        return values.astype(np.float64), self.classes[rows], self.visits.data[here]


def chart(node: Node, sample: Sample, painter: Painter, strength: float) -> str | None:
    """Return the chart of a question, or None if the sample has nothing to put on it."""
    values, classes, fractions = sample.at(node)
    column = node.column
    assert column is not None
    known = values >= 0 if column.has_categories else ~np.isnan(values)
    cut = node.tree.thresholds[node.id]
    if not known.any() or (cut is None and not column.has_categories):
        return None
    values, classes, fractions = values[known], classes[known], fractions[known]

    def count(bins: NDArray[Any], n_bins: int) -> Floats:
        n = len(painter.names)
        counts = np.bincount(bins * n + classes, fractions, n_bins * n)
        return counts.astype(np.float64).reshape(n_bins, n)

    if cut is None:
        codes, bins = np.unique(values.astype(np.intp), return_inverse=True)
        names = [value_text(column.values[code]) for code in codes]
        return _bars(names, count(bins, len(codes)), painter, strength)
    bins, n_below, n_bins, ends = binned(values, float(cut))
    return _histogram(count(bins, n_bins), n_below, _ends(column, *ends), painter, strength)


def binned(values: Floats, cut: float) -> tuple[NDArray[np.intp], int, int, list[float]]:
    """Return each value's bin, the number of bins up to the cut and in all, and the axis's ends.

    Bins are equally wide, and the cut is at the edge of one.
    """
    finite = np.append(values[np.isfinite(values)], cut if np.isfinite(cut) else 0.0)
    low, high = finite.min(), finite.max()
    inner = np.quantile(finite, [TAIL, 1 - TAIL], method="nearest")
    inner_low, inner_high = min(inner[0], finite[-1]), max(inner[1], finite[-1])
    if 0 < inner_high / 2 - inner_low / 2 < (high / 2 - low / 2) / STRETCH:
        low, high = inner_low, inner_high
    step = high / BINS - low / BINS or 1.0
    # Bins span a whole number of the data's own steps, or they would rise and fall by turns.
    grain = 2 * np.diff(np.unique(finite[:-1] / 2)).min(initial=np.inf)
    if step / BINS < grain < high / 2 - low / 2:
        step = grain * np.ceil(step / grain)
    steps = np.clip(values, low, high) / step - finite[-1] / step
    places = np.ceil(steps.round(EDGE_DECIMALS)).astype(np.intp)
    places = np.where(values <= cut, np.minimum(places, 0), np.maximum(places, 1))
    first, last = min(places.min(), 0), max(places.max(), 1)
    shown = np.clip([values.min(), values.max()], low, high).tolist()
    return places - first, int(1 - first), int(last - first + 1), shown


def _ends(column: Column, low: float, high: float) -> list[str]:
    if column.kind == Kind.NUMBER:
        return [f"{end:,.0f}" if 1e3 <= abs(end) < 1e9 else f"{end:.3g}" for end in (low, high)]
    # A double may round past the last 64-bit tick.
    ends = [
        column.decode(int(np.nextafter(end, 0) if abs(end) == 2**63 else end))
        for end in (low, high)
    ]
    if column.kind == Kind.DATETIME and (ends[1] - ends[0]).days:
        ends = [end.date() for end in ends]
    return [shortened(value_text(end), LINE_CELLS) for end in ends]


def _histogram(
    counts: Floats, n_below: int, ends: list[str], painter: Painter, strength: float
) -> str:
    width = WIDTH // len(counts)
    totals = counts.sum(axis=1)
    columns = []
    for weights, total in zip(counts, totals, strict=True):
        height = max(1, round(HEIGHT * total / totals.max())) if total else 0
        parts = painter.segments(weights, height, strength)[::-1] if total else []
        rows = [[patch(width - 1, n, colour)] for n, colour in parts]
        bar = (
            table(rows, fixedsize="TRUE", width=width - 1, height=height, valign="BOTTOM")
            if rows
            else ""
        )
        columns.append(cell(bar, width=width, height=HEIGHT + 4, fixedsize="TRUE", valign="BOTTOM"))
    columns.insert(n_below, patch(2, HEIGHT + 4, INK))
    full = width * len(counts) + 2
    low, high = (text(end, SMALL - 1, QUIET_INK) for end in ends)
    axis = table([[cell(low, align="LEFT"), cell(width=12), cell(high, align="RIGHT")]])
    bars = table([columns], fixedsize="TRUE", width=full, height=HEIGHT + 4)
    return stack(
        [bars, table([[patch(full, 1, LINE)]], fixedsize="TRUE", width=full, height=1), axis]
    )


def _bars(names: list[str], counts: Floats, painter: Painter, strength: float) -> str:
    order = np.argsort(-counts.sum(axis=1), kind="stable")
    kept = np.sort(order if len(order) <= MOST_VALUES else order[: MOST_VALUES - 1])
    entries = [(names[k], counts[k]) for k in kept]
    if len(kept) < len(order):
        entries.append(
            (f"{len(order) - len(kept):,} others", counts[order[len(kept) :]].sum(axis=0))
        )
    longest = max(weights.sum() for _, weights in entries)
    rows = []
    for name, weights in entries:
        length = max(1, round(VALUE_BAR * weights.sum() / longest))
        patches = [
            patch(n, VALUE_HEIGHT, c) for n, c in painter.segments(weights, length, strength)
        ]
        bar = table([patches], fixedsize="TRUE", width=length, height=VALUE_HEIGHT, align="LEFT")
        label = text(shortened(name, LINE_CELLS), SMALL - 1, QUIET_INK)
        rows.append([cell(label, align="RIGHT"), cell(width=5), cell(bar, align="LEFT")])
    return table(rows)
