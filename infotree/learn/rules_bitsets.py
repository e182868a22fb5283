"""Sets of training rows as bits, so that 64 rows are tested and counted at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from infotree.data.rows import Rows
from infotree.tree.conditions import Condition
from infotree.tree.rule_set import Matcher
from infotree.tree.structure import Floats, Indices, spans

Bits = NDArray[np.uint64]  # The last axis holds one set.
WORD = 64
CHUNK_WORDS = 2**15  # As much as stays in the processor's cache.


class RowSets:
    """Rows sorted by class and weight. Each class starts a new word, and is padded with zeros."""

    def __init__(self, rows: Rows, chosen: Indices, labels: NDArray[Any], weights: Floats) -> None:
        """`labels` and `weights` belong to the `chosen` rows, which include every class."""
        order = np.lexsort((weights, labels))
        sizes = np.bincount(labels)
        n_words = -(-sizes // WORD)
        starts = n_words.cumsum() - n_words
        self._spans = [slice(at, at + n) for at, n in zip(starts, n_words, strict=True)]
        slots = spans(WORD * starts, sizes)
        self.n_words = int(n_words.sum())
        places, padded = np.zeros(WORD * self.n_words, np.intp), np.zeros(WORD * self.n_words)
        places[slots], padded[slots] = chosen[order], weights[order]
        self._matcher = Matcher(rows, places)
        self.everything = _packed(padded > 0)
        # Most words hold rows of one weight, and need only their bits counted.
        by_word = padded.reshape(-1, WORD)
        self._least = by_word[:, 0].copy()
        excess = np.maximum(by_word - self._least[:, None], 0)
        self._mixed = np.flatnonzero(excess.any(axis=1))
        self._excess = excess[self._mixed]
        self.totals = self.by_class(self.everything)

    def of_condition(self, condition: Condition) -> Bits:
        return _packed(self._matcher.satisfies(condition)) & self.everything

    def words_of(self, label: int) -> slice:
        """Return the words that hold one class."""
        return self._spans[label]

    def by_word(self, sets: Bits) -> Floats:
        """Return the weight of the rows in each word."""
        weights = np.bitwise_count(sets) * self._least
        if len(self._mixed):
            words = np.ascontiguousarray(sets[..., self._mixed])
            bits = np.unpackbits(words[..., None].view(np.uint8), axis=-1)
            weights[..., self._mixed] += np.einsum("...wb,wb->...w", bits, self._excess)
        return weights

    def by_class(self, sets: Bits) -> Floats:
        """Return the weight of each class in each set."""
        return np.add.reduceat(self.by_word(sets), [span.start for span in self._spans], axis=-1)


def _packed(mask: NDArray[np.bool_]) -> Bits:
    return np.packbits(mask).view(np.uint64)
