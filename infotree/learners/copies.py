"""Telling copies of a row from rows that happen to be alike.

Oversampling and whole weights repeat a row with its class. Taken for separate evidence, the copies
confirm each other's noise: a model that is tested on one has already learned from another.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from infotree.data.encoding import Encoded
from infotree.model.tree import Floats

FEWEST_ROWS = 100  # Distinct ones. Fewer, with whole weights, are usually a table of frequencies.
FEWEST_REPEATS = 0.3  # For each distinct row. Fewer do little harm.
MOST_DISAGREEMENT = 0.01  # For each repeat: rows that differ only in their class.
MOST_CHANCE = 0.01  # That a row would have a twin, if the columns were independent.
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Rows are compared by a polynomial hash.


def without_copies(table: Encoded, weights: Floats | None) -> tuple[Encoded, Floats | None]:
    """Return each row once, with weights that average 1, if its repeats can only be copies."""
    cells = np.zeros(len(table.labels), np.uint64)
    for j in table.usable_columns:
        cells += table.ranks[j].astype(np.uint32)
        cells *= MULTIPLIER
    keys = cells + table.labels.astype(np.uint32)
    n_distinct = _count(keys)
    repeats = (len(keys) if weights is None or (weights % 1).any() else weights.sum()) - n_distinct
    if n_distinct < FEWEST_ROWS or repeats < FEWEST_REPEATS * n_distinct:
        return table, weights
    if n_distinct - _count(cells) > MOST_DISAGREEMENT * repeats:
        return table, weights
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    ranks = table.ranks.take(first, axis=1)
    alike = [np.square(np.bincount(ranks[j]) / n_distinct).sum() for j in table.usable_columns]
    if n_distinct * np.prod(alike) > MOST_CHANCE:
        return table, weights
    totals = np.bincount(places, weights)
    return replace(table, ranks=ranks, labels=table.labels[first]), totals / totals.mean()


def _count(keys: NDArray[np.uint64]) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(keys))))
