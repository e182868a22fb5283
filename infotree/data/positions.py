"""Positions in long arrays: those that sort one, and those that ranges cover."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

WORTH_TAGGING = 2_000  # rows


def ascending_order(values: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Return the positions that sort `values`, which hold no NaN, and the sorted values.

    numpy sorts numbers three times as fast as it finds their order. So each, as a double, has its
    last bits replaced by its position, and the few that differ only there are put right after.
    """
    if len(values) < WORTH_TAGGING:
        order = values.argsort()
        return order, values[order]
    largest, low_bits = np.finfo(np.float64).max, (1 << (len(values) - 1).bit_length()) - 1
    tagged = values.astype(np.float64, copy=False).clip(-largest, largest)  # A tagged ∞ is NaN.
    bits = tagged.view(np.int64)
    bits &= ~low_bits
    bits |= np.arange(len(values))
    tagged.sort()
    order = bits & low_bits
    ascending = values.take(order)
    if len(wrong := np.flatnonzero(ascending[1:] < ascending[:-1])):
        bits &= ~low_bits
        blurred = np.unique(tagged[wrong])
        starts, stops = tagged.searchsorted(blurred), tagged.searchsorted(blurred, side="right")
        places = spans(starts, stops - starts)
        mended = places[ascending[places].argsort()]
        order[places], ascending[places] = order[mended], ascending[mended]
    return order, ascending


def spans(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.intp]:
    """Return the ranges start, start + 1, ... of the given lengths, end to end."""
    ends = np.add.accumulate(lengths, dtype=np.intp)
    return (starts - ends + lengths).repeat(lengths) + np.arange(ends[-1] if len(ends) else 0)
