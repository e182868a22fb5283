"""Turning a cut between two ranks into a threshold between two values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from infotree.data.encoding import Encoded
from infotree.data.schema import Column, Kind
from infotree.model.tree import CUT
from infotree.threads import ThreadPool

WORTH_THREADS = 100_000  # rows
TIDY_DIGITS = 15  # A double holds this many decimal digits; the rest is rounding error.


def midpoints(column: Column, low: NDArray[Any], high: NDArray[Any]) -> NDArray[Any]:
    """Return values t halfway, with low ≤ t < high; rounded down unless they can be doubles."""
    if column.kind != Kind.NUMBER:
        return low // 2 + high // 2 + (low & high & 1)
    low, high = low.astype(np.float64), high.astype(np.float64)
    with np.errstate(invalid="ignore"):
        middle = low / 2 + high / 2  # Halving first cannot overflow.
    # Adjacent floats have no midpoint; rounding up would send both left.
    return np.where((low <= middle) & (middle < high), middle, low)


def tidy_midpoints(column: Column, low: NDArray[Any], high: NDArray[Any]) -> NDArray[Any]:
    """Return the midpoints without their rounding error, so that 0.1 and 0.2 give 0.15."""
    middle = midpoints(column, low, high)
    if column.kind != Kind.NUMBER:
        return middle
    values, places = np.unique(middle, return_inverse=True)
    tidy = np.array([float(f"{value:.{TIDY_DIGITS}g}") for value in values.tolist()])[places]
    return np.where((low <= tidy) & (tidy < high), tidy, middle)


def place_thresholds(
    table: Encoded, nodes: NDArray[Any], *, observed: bool, pool: ThreadPool
) -> tuple[NDArray[np.object_], NDArray[np.intp]]:
    """Return each cut's threshold, and put values for the ranks in its `below` and `above`.

    The threshold is the midpoint or, if `observed`, the table's largest value that is not above
    it, as in C4.5. In that case the second result holds the threshold's own rank.
    """
    thresholds, ranks = np.empty(len(nodes), dtype=object), np.zeros(len(nodes), dtype=np.intp)
    features, belows, aboves = nodes["feature"], nodes["below"], nodes["above"]
    cuts = (nodes["test"] == CUT).nonzero()[0]
    cuts = cuts[features[cuts].argsort(kind="stable")]
    ends = np.bincount(features[cuts]).cumsum().tolist()

    def place(span: tuple[int, int]) -> None:
        here = cuts[slice(*span)]
        j = int(features[here[0]])
        column, levels = table.schema.columns[j], table.columns[j].levels()
        low, high = belows[here].astype(np.intp) - 1, aboves[here].astype(np.intp) - 1
        if observed:
            if (high - low).max() > 1:
                middle = midpoints(column, levels[low], levels[high])
                low = table.last_observed(j, levels.searchsorted(middle, side="right") - 1)
            values, high = levels[low], low + 1
        else:
            values = tidy_midpoints(column, levels[low], levels[high])
        thresholds[here] = values.astype(np.float64) if column.kind == Kind.NUMBER else values
        ranks[here], belows[here], aboves[here] = low + 1, levels[low], levels[high]

    pool = pool if pool.size > 1 and len(table.labels) > WORTH_THREADS else ThreadPool()
    pool.map(place, [span for span in zip([0, *ends], ends, strict=False) if span[0] < span[1]])
    return thresholds, ranks
