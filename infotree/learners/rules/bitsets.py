"""Sets of training rows as bits, so that 64 rows are tested and counted at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from infotree.data.ordering import spans
from infotree.data.rows import Rows
from infotree.engine.rule_cover import MIXED, WORD, Words
from infotree.model.conditions import Condition
from infotree.model.rule_set import Matcher
from infotree.model.tree import Floats, Indices

Bits = NDArray[np.int64]  # The last axis holds one set.


class RowSets:
    """Rows sorted by class and weight. Each class starts a new word, and is padded with zeros."""

    def __init__(self, rows: Rows, chosen: Indices, labels: NDArray[Any], weights: Floats) -> None:
        """`labels` and `weights` belong to the `chosen` rows, which include every class."""
        order = np.lexsort((weights, labels))
        sizes = np.bincount(labels)
        n_words = -(-sizes // WORD)
        slots = spans(WORD * (n_words.cumsum() - n_words), sizes)
        self.n_words = int(n_words.sum())
        self.totals = np.bincount(labels, weights)
        places, padded = np.zeros(WORD * self.n_words, np.intp), np.zeros(WORD * self.n_words)
        places[slots], padded[slots] = chosen[order], weights[order]
        self._matcher = Matcher(rows, places)
        least, most = padded[::WORD], padded.reshape(-1, WORD).max(axis=1)
        word_labels = np.arange(len(sizes)).repeat(n_words)
        word_weights = np.where(least == most, least, MIXED)
        self.words = Words(_packed(padded > 0), word_labels, word_weights, padded)

    def of_condition(self, condition: Condition) -> Bits:
        return _packed(self._matcher.satisfies(condition)) & self.words.everything

    def of_class(self, label: int) -> Bits:
        return np.where(self.words.labels == label, self.words.everything, 0)


def _packed(mask: NDArray[np.bool_]) -> Bits:
    return np.packbits(mask, bitorder="little").view("<i8").astype(np.int64, copy=False)
