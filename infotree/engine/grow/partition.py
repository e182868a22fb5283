"""Dividing a node's lists among its children, keeping each in order.

The children's lists tile the parent's. If they overlap, only the heaviest stays in place, and
the others go to the space that was reserved for them.
"""

import numpy as np

from infotree.engine.grow.apply_split import ALL_BRANCHES, FEW_BRANCHES
from infotree.engine.grow.records import Growth, PartitionBuffer, SplitContext
from infotree.engine.jit.types import Pointer, Record

_BIT = np.array([side.bit_length() - 1 for side in range(2**FEW_BRANCHES)], np.int8)


def partition_few(
    node: SplitContext, growth: Growth, spill: PartitionBuffer, candidate: Record
) -> None:
    """Sift out one child after another, the heaviest first."""
    state, entries, spilled, sides = node.state, node.entries, spill.entries, growth.sides
    rows, later = (1 << state.class_shift) - 1, 0
    for target in range(state.n_growing):
        later |= 1 << growth.tasks[state.first_growing + target].branch
    source, first, last, end = entries, candidate.start, candidate.stop, candidate.start
    for target in range(state.n_growing):
        task = growth.tasks[state.first_growing + target]
        each, own, n_spilled = growth.lists[task.first_list + candidate.place], 1 << task.branch, 0
        later -= own
        each.start = end = each.start if state.n_missing else end
        if target and not later:
            for i in range(last):
                entries[end + i] = spilled[i]
            each.stop = end + last
            return
        if not later:
            for i in range(first, last):
                entries[end] = entry = source[i]
                end += sides[entry & rows] & own != 0
            each.stop = end
            return
        for i in range(first, last):
            # Writing to both places and advancing only one leaves the processor nothing to guess.
            entry = source[i]
            side = sides[entry & rows]
            entries[end] = spilled[n_spilled] = entry
            end += side & own != 0
            n_spilled += side & later != 0
        each.stop = end
        source, first, last = spilled, 0, n_spilled


def partition_many(
    node: SplitContext, growth: Growth, spill: PartitionBuffer, candidate: Record
) -> None:
    """Deal the entries out, into stretches of the spill as long as each branch has rows."""
    state, entries, spilled, cursors = node.state, node.entries, spill.entries, spill.cursors
    rows, branches, at = (1 << state.class_shift) - 1, growth.branches, state.n_missing
    cursors[0] = 0
    for branch in range(state.n_branches):
        cursors[branch + 1] = at
        at += growth.branch_rows[branch]
    for i in range(candidate.start, candidate.stop):
        entry = entries[i]
        place = branches[entry & rows] - ALL_BRANCHES
        at = cursors[place]
        spilled[at], cursors[place] = entry, at + 1
    first, end, n_missing = state.n_missing, candidate.start, cursors[0]
    for branch in range(state.n_branches):
        target = growth.branch_targets[branch]
        if target >= 0:
            each = growth.lists[
                growth.tasks[state.first_growing + target].first_list + candidate.place
            ]
            each.start = end = each.start if state.n_missing else end
            each.stop = end = _merge(spilled, first, cursors[branch + 1], n_missing, entries, end)
        first += growth.branch_rows[branch]


def _merge(spilled: Pointer, own: int, stop: int, n_shared: int, out: Pointer, end: int) -> int:
    """Write spilled[own:stop] and spilled[:n_shared] in order from `end`; return the new end."""
    shared = 0
    while own < stop and shared < n_shared:
        mine, ours = spilled[own], spilled[shared]
        out[end] = min(mine, ours)
        own += mine < ours
        shared += mine > ours
        end += 1
    rest, count = own if own < stop else shared, stop - own + n_shared - shared
    for i in range(count):
        out[end + i] = spilled[rest + i]
    return end + count


def file_rows(
    node: SplitContext, growth: Growth, spill: PartitionBuffer, first: int, by_branch: bool
) -> None:
    """Write the node's rows to `row_order`, which spares pruning from routing them again."""
    state, index, order, cursors = node.state, growth.candidates[0], growth.row_order, spill.cursors
    if not (growth.keeps_order and state.unit):
        return
    entries, rows = node.entries, (1 << state.class_shift) - 1
    if not by_branch:
        for i in range(state.n_rows):
            order[first + i] = entries[index.start + i] & rows
        return
    if state.n_branches == 2:  # From both ends, with the cursors in registers.
        last = first + state.n_rows - 1
        for i in range(index.start, index.stop):
            order[first] = order[last] = row = entries[i] & rows
            second = growth.sides[row] >> 1
            first, last = first + 1 - second, last - second
        return
    for branch in range(state.n_branches):
        cursors[branch], first = first, first + growth.branch_rows[branch]
    for i in range(index.start, index.stop):
        row = entries[i] & rows
        branch = (
            growth.branches[row] if state.n_branches > FEW_BRANCHES else _BIT[growth.sides[row]]
        )
        order[cursors[branch]] = row
        cursors[branch] += 1
