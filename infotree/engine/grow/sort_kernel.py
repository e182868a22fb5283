"""The loops that make sorted lists: from ranks by counting, or from longer lists by sifting."""

from typing import Annotated, Any, NamedTuple

from infotree.engine.grow.records import LIST, NO_RANK
from infotree.engine.jit.kernel import kernel
from infotree.engine.jit.types import ARRAY, Int32s, Int64s, UInt8s, inlined

Lists = Annotated[Any, ARRAY, LIST]


class SortBuffers(NamedTuple):
    ranks: Int32s  # columns × rows
    n_ranks: Int64s
    commons: Int64s
    entries: Int64s  # They begin with the row index.
    lists: Lists
    counts: Int32s
    spill: Int32s


@kernel
def counting_sort(
    work: SortBuffers, first: int, last: int, step: int, n_rows: int, rank_shift: int
) -> None:
    """Fill in every `step`-th list from `first` to `last`."""
    ranks, n_ranks, commons = work.ranks, work.n_ranks, work.commons
    counts, spill = work.counts, work.spill
    for place in range(first, last, step):
        column, start = work.lists[place].column, work.lists[place].start
        offset, common, count = column * n_rows, commons[column], 0
        for rank in range(n_ranks[column] + 1):
            counts[rank] = 0
        if common == NO_RANK:
            _sort_rows(work, offset, n_ranks[column], n_rows, start, rank_shift, False)
            continue
        for row in range(n_rows):
            spill[count] = row
            count += ranks[offset + row] != common
        _sort_rows(work, offset, n_ranks[column], count, start, rank_shift, True)


@inlined
def _sort_rows(
    work: SortBuffers, offset: int, n_ranks: int, count: int, start: int, shift: int, listed: bool
) -> None:
    """Sort the first `count` rows, or those `listed` in the spill, into entries from `start`."""
    ranks, entries, counts, spill = work.ranks, work.entries, work.counts, work.spill
    for i in range(count):
        counts[ranks[offset + (spill[i] if listed else i)] + 1] += 1
    for rank in range(n_ranks):
        counts[rank + 1] += counts[rank]
    for i in range(count):
        row = spill[i] if listed else i
        rank = ranks[offset + row]
        at = counts[rank]
        entries[start + at], counts[rank] = entries[row] | (rank << shift), at + 1


@kernel
def select_rows(
    entries: Int64s,
    lists: Lists,
    kept: Int64s,
    kept_lists: Lists,
    marks: UInt8s,
    n_lists: int,
    class_shift: int,
) -> None:
    """Copy the entries of the marked rows. `kept` needs room for one stray write."""
    rows, count = (1 << class_shift) - 1, 0
    for place in range(n_lists):
        each, copy = lists[place], kept_lists[place]
        copy.column, copy.start = each.column, count
        for i in range(each.start, each.stop):
            kept[count] = entries[i]
            count += marks[entries[i] & rows]
        copy.stop = count
