"""Dividing a node's lists among its children, keeping each in order.

The children's lists tile the parent's. If they overlap, only the heaviest stays in place, and
the others go to the space that was reserved for them.
"""

from infotree.engine.compiling import Record, jitable
from infotree.engine.layout import Growth, Node, Spill
from infotree.engine.splitting import ALL_BRANCHES


@jitable
def partition(node: Node, growth: Growth, spill: Spill, first: int, last: int) -> None:
    """Divide the lists of offers[first:last]."""
    state = node.state
    for i in range(first, last if state.n_growing else first):
        if growth.offers[i].alive:
            if state.n_branches == 2:
                _in_two(node, growth, spill, growth.offers[i])
            else:
                _in_many(node, growth, spill, growth.offers[i])


@jitable
def _in_two(node: Node, growth: Growth, spill: Spill, offer: Record) -> None:
    state, entries, spilled, sides = node.state, node.entries, spill.entries, growth.sides
    rows, kept = (1 << state.class_shift) - 1, state.kept_branch
    stop, n_spilled = offer.start, 0
    for i in range(offer.start, offer.stop):
        # Writing to both places and advancing only one leaves the processor nothing to guess.
        entry = entries[i]
        side = sides[entry & rows]
        entries[stop] = spilled[n_spilled] = entry
        stop += (side >> kept) & 1
        n_spilled += (side >> (1 - kept)) & 1
    task = growth.tasks[state.first_growing]
    growth.lists[task.first_list + offer.place].stop = stop
    if state.n_growing == 2:
        moved = growth.lists[task.first_list + task.n_lists + offer.place]
        start = moved.start if state.overlapping else stop
        for i in range(n_spilled):
            entries[start + i] = spilled[i]
        moved.start, moved.stop = start, start + n_spilled


@jitable
def _in_many(node: Node, growth: Growth, spill: Spill, offer: Record) -> None:
    state, entries, cursors = node.state, node.entries, spill.cursors
    rows, n_growing, count = (1 << state.class_shift) - 1, state.n_growing, 0
    for target in range(n_growing + 2):
        cursors[target] = 0
    for i in range(offer.start, offer.stop):
        branch = growth.branches[entries[i] & rows]
        target = n_growing if branch == ALL_BRANCHES else growth.branch_targets[branch]
        spill.entries[count], spill.targets[count] = entries[i], target
        cursors[target + 1] += 1
        count += target >= 0
    task, start = growth.tasks[state.first_growing], offer.start
    for target in range(n_growing):
        each = growth.lists[task.first_list + target * task.n_lists + offer.place]
        if not state.overlapping:
            each.start = start
            start += cursors[target + 1]
        each.stop = each.start + cursors[target + 1] + cursors[n_growing + 1]
        cursors[target] = each.start
    for i in range(count):
        target = spill.targets[i]
        if target < n_growing:
            entries[cursors[target]] = spill.entries[i]
            cursors[target] += 1
        else:
            for each_target in range(n_growing):
                entries[cursors[each_target]] = spill.entries[i]
                cursors[each_target] += 1
