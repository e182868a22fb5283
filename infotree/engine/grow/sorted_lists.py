"""The root's lists: each column sorted once, by counting."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from infotree.data.encoding import UNKNOWN, Encoded
from infotree.engine.grow.records import LIST, NO_RANK, ROW_INDEX
from infotree.engine.grow.sort_kernel import SortBuffers, counting_sort, select_rows
from infotree.threads import ThreadPool

ENTRY_BITS = 62
SAMPLED_ROWS, COMMON_SHARE = 48, 0.1


@dataclass(frozen=True)
class Lists:
    """The index and the columns' lists for some rows of a table. Growing consumes them."""

    entries: NDArray[np.int64]
    lists: NDArray[Any]  # LIST records, the index's first.
    commons: NDArray[np.int64]  # By column.
    class_shift: int
    rank_shift: int

    @property
    def size(self) -> int:
        """The number of entries."""
        return int(self.lists["stop"][-1])

    def select(self, rows: NDArray[np.bool_]) -> Self:
        """Return a copy with only the marked rows of the table."""
        entries, lists = with_room(self.size), np.empty_like(self.lists)
        marks = rows.view(np.uint8)
        select_rows(self.entries, self.lists, entries, lists, marks, len(lists), self.class_shift)
        return replace(self, entries=entries, lists=lists)


def with_room(n_entries: int) -> NDArray[np.int64]:
    """Return space for entries, and as much again for children that overlap.

    Memory that is never touched costs nothing, whereas moving the entries later does.
    """
    return np.empty(2 * n_entries, dtype=np.int64)


def sort_columns(table: Encoded, pool: ThreadPool, columns: Any = None) -> Lists:
    """Return the lists of all the table's rows, for the given columns or all."""
    ranks, (n_columns, n_rows) = table.ranks, table.ranks.shape
    n_ranks = np.array([column.n_ranks for column in table.columns])
    class_shift = (n_rows - 1).bit_length()
    rank_shift = class_shift + (len(table.schema.classes) - 1).bit_length()
    if rank_shift + int(n_ranks.max()).bit_length() > ENTRY_BITS:
        raise ValueError(
            f"The table is too large: rows × classes × a column's distinct values must stay below "
            f"2^{ENTRY_BITS - 3}. Round the finest columns, or use fewer rows."
        )
    commons = _common_ranks(ranks)
    lists = np.empty(1 + (n_columns if columns is None else len(columns)), LIST)
    lists["column"] = [ROW_INDEX, *(range(n_columns) if columns is None else columns)]
    lengths = [
        n_rows
        if j == ROW_INDEX or commons[j] == NO_RANK
        else np.count_nonzero(ranks[j] != int(commons[j]))
        for j in lists["column"].tolist()
    ]
    stops = lists["stop"] = np.add.accumulate(lengths)
    lists["start"] = stops - lengths
    entries = with_room(int(stops[-1]))
    np.left_shift(table.labels, class_shift, out=entries[:n_rows], dtype=np.int64)
    entries[:n_rows] += np.arange(n_rows)

    def sort_share(share: int) -> None:
        counts, spill = np.empty(n_ranks.max() + 1, np.int32), np.empty(n_rows, np.int32)
        buffers = SortBuffers(ranks, n_ranks, commons, entries, lists, counts, spill)
        counting_sort(buffers, 1 + share, len(lists), pool.size, n_rows, rank_shift)

    pool.map(sort_share, range(pool.size))
    return Lists(entries, lists, commons, class_shift, rank_shift)


def _common_ranks(ranks: NDArray[np.int32]) -> NDArray[np.int64]:
    """Return each column's commonest known rank in a sample. A wrong guess only costs time."""
    sample = ranks[:, :: ranks.shape[1] // SAMPLED_ROWS + 1]
    same = (sample[:, :, None] == sample[:, None, :]).view(np.uint8)
    votes = same.sum(axis=1, dtype=np.uint8) * (sample != UNKNOWN)
    commons = sample[np.arange(len(sample)), votes.argmax(axis=1)].astype(np.int64)
    commons[votes.max(axis=1) < COMMON_SHARE * sample.shape[1]] = NO_RANK
    return commons
