"""Carrying out the winning candidate: the node's test, its children, and their tasks."""

from infotree.algorithms import decisions
from infotree.algorithms.criteria import total
from infotree.algorithms.splits import Stop
from infotree.data.ranks import UNKNOWN
from infotree.engine.grow.histogram import count_classes, end_of_rank
from infotree.engine.grow.records import Growth, Histogram, SplitContext
from infotree.engine.grow.select_split import next_seed
from infotree.engine.jit.types import (
    Record,
)
from infotree.engine.leaves import make_leaf
from infotree.measures.formulas import EPSILON
from infotree.model.node_record import CUT, FRACTIONAL, GROUP, MULTIWAY

ALL_BRANCHES = -1
FEW_BRANCHES = 8  # So many fit in the bits of `Growth.sides`.
ALL_SIDES = 2**FEW_BRANCHES - 1
SEED_STRIDE = 1_000_003


def _mark(node: SplitContext, growth: Growth, start: int, stop: int, branch: int) -> None:
    """Note the branch that some entries' rows take."""
    entries, rows = node.entries, (1 << node.state.class_shift) - 1
    if node.state.n_branches <= FEW_BRANCHES:
        side = ALL_SIDES if branch == ALL_BRANCHES else 1 << branch
        for i in range(start, stop):
            growth.sides[entries[i] & rows] = side
    else:
        for i in range(start, stop):
            growth.branches[entries[i] & rows] = branch


def _cut_in_blocks(node: SplitContext, histogram: Histogram, candidate: Record) -> int:
    """Describe a cut's list as three blocks: missing, below and above."""
    for block in range(2):
        rank = candidate.below if block else UNKNOWN
        shift = node.state.rank_shift
        histogram.ends[block] = end_of_rank(
            node.entries, candidate.start, candidate.stop, rank, shift
        )
    histogram.ends[2], histogram.lows[1], histogram.lows[2] = (
        candidate.stop,
        candidate.below,
        candidate.above,
    )
    return 3


def _branch_of(
    node: SplitContext, histogram: Histogram, candidate: Record, nominal: bool, block: int
) -> int:
    if block == 0:
        return candidate.missing_branch if candidate.missing_branch != FRACTIONAL else ALL_BRANCHES
    if candidate.test == MULTIWAY or not nominal:
        return block - 1
    return 1 - histogram.chosen[block]


def make_children(
    node: SplitContext, histogram: Histogram, growth: Growth, candidate: Record, n_blocks: int
) -> bool:
    """Mark each row's branch and write the children after the last node; False if out of room.

    For a nominal column, `histogram` must hold its `n_blocks`.
    """
    state, column, index = node.state, growth.columns[candidate.column], growth.candidates[0]
    k, width, first, weights = state.n_present, state.n_classes, state.n_nodes, growth.class_weights
    if not column.nominal:
        n_blocks = _cut_in_blocks(node, histogram, candidate)
    state.n_branches = n_blocks - 1 if candidate.test == MULTIWAY else 2
    state.nodes_needed = first + state.n_branches
    state.members_needed = state.n_members + n_blocks
    if state.nodes_needed > growth.nodes_room or state.members_needed > growth.members_room:
        return False
    for i in range(first * width, state.nodes_needed * width):
        weights[i] = 0.0
    for branch in range(state.n_branches):
        child = growth.nodes[first + branch]
        make_leaf(child)
        child.category = histogram.lows[branch + 1] - 1 if candidate.test == MULTIWAY else 0
        growth.branch_rows[branch] = 0
    # The left-out rows are in no block: their branch takes whatever is not marked otherwise.
    usual, left_out = ALL_BRANCHES, state.n_rows - (candidate.stop - candidate.start)
    if left_out:
        block = 1 + (column.common > candidate.below)
        if column.nominal:
            block = 1
            while histogram.lows[block] != column.common:
                block += 1
        usual = _branch_of(node, histogram, candidate, column.nominal, block)
        growth.branch_rows[usual] = left_out
        _mark(node, growth, index.start, index.stop, usual)
    unknown, start = histogram.known, candidate.start
    state.n_missing = histogram.ends[0] - start if candidate.missing_branch == FRACTIONAL else 0
    for slot in range(k):
        unknown[slot], histogram.by_slot[slot] = 0.0, node.totals[slot]
    for block in range(n_blocks):
        branch, stop = (
            _branch_of(node, histogram, candidate, column.nominal, block),
            histogram.ends[block],
        )
        if branch != ALL_BRANCHES:
            growth.branch_rows[branch] += stop - start
        if branch != usual or not left_out:
            _mark(node, growth, start, stop, branch)
            for slot in range(k):
                histogram.left[slot] = 0.0
            count_classes(node, start, stop, histogram.left, 0)
            for slot in range(k):
                histogram.by_slot[slot] -= histogram.left[slot]
                if branch == ALL_BRANCHES:
                    unknown[slot] = histogram.left[slot]
                else:
                    weights[(first + branch) * width + node.present[slot]] += histogram.left[slot]
        start = stop
    if left_out:
        _weigh_usual(node, histogram, growth, usual)
    _share_unknown(node, histogram, growth)
    return True


def _weigh_usual(node: SplitContext, histogram: Histogram, growth: Growth, usual: int) -> None:
    """Find the class weights of the branch that has the left-out rows."""
    state, index = node.state, growth.candidates[0]
    first = (state.n_nodes + usual) * state.n_classes
    if state.unit:
        for slot in range(state.n_present):
            growth.class_weights[first + node.present[slot]] = histogram.by_slot[slot]
        return
    # Subtracting fractions would leave a trace of absent classes.
    shift, few = state.class_shift, state.n_branches <= FEW_BRANCHES
    for i in range(index.start, index.stop):
        row, label = node.entries[i] & ((1 << shift) - 1), node.entries[i] >> shift
        here = growth.sides[row] == 1 << usual if few else growth.branches[row] == usual
        growth.class_weights[first + label] += node.weights[row] * here


def _share_unknown(node: SplitContext, histogram: Histogram, growth: Growth) -> None:
    """Give each child its share of the rows whose value is missing."""
    state, weights, known = node.state, growth.class_weights, 0.0
    for branch in range(state.n_branches):
        size = 0.0
        for slot in range(state.n_present):
            size += weights[(state.n_nodes + branch) * state.n_classes + node.present[slot]]
        growth.branch_shares[branch] = size
        known += size
    for branch in range(state.n_branches):
        share = growth.branch_shares[branch] / known
        share = growth.branch_shares[branch] = share if share > EPSILON else 0.0
        for slot in range(state.n_present):
            at = (state.n_nodes + branch) * state.n_classes + node.present[slot]
            weights[at] += share * histogram.known[slot]


def _reserved(state: Record, growth: Growth, candidate: Record, branch: int) -> int:
    """Return the space for a child's list: enough for its entries and one stray write."""
    return min(candidate.stop - candidate.start, growth.branch_rows[branch] + state.n_missing) + 1


def plan_tasks(node: SplitContext, growth: Growth, candidate: Record) -> bool:
    """Replace the top task by those of its unsettled children; False if out of room."""
    state, candidates, targets = node.state, growth.candidates, growth.branch_targets
    task, n_lists, n_missing = growth.tasks[state.n_tasks - 1], 0, state.n_missing
    kept, settled_weight, n_growing = -1, 0.0, 0
    for branch in range(state.n_branches):
        first = (state.n_nodes + branch) * state.n_classes
        counts, targets[branch] = growth.class_weights[first : first + state.n_classes], -1
        if decisions.stop(node.params, counts, task.depth + 1) != Stop.GO_ON:
            settled_weight += total(counts)
        else:
            targets[branch], n_growing = n_growing, n_growing + 1
            if kept < 0 or growth.branch_rows[branch] > growth.branch_rows[kept]:
                kept = branch
    # The heaviest child goes at the bottom and waits, which keeps the stack shallow.
    for branch in range(kept):
        targets[branch] += targets[branch] >= 0
    if kept >= 0:
        targets[kept] = 0
    free = task.free_entry
    for i in range(state.n_candidates):
        n_lists += candidates[i].alive
        for branch in range(state.n_branches if n_missing and candidates[i].alive else 0):
            if targets[branch] > 0:
                free += _reserved(state, growth, candidates[i], branch)
    state.entries_needed, state.tasks_needed = free, state.n_tasks + n_growing
    state.lists_needed = task.first_list + n_growing * n_lists
    state.fractions_needed = task.free_fraction + n_missing
    if (
        free > growth.entries_room
        or state.tasks_needed > growth.tasks_room
        or state.lists_needed > growth.lists_room
        or state.fractions_needed > growth.fractions_room
    ):
        return False
    state.finished_weight += settled_weight
    state.n_growing = n_growing
    state.first_growing = state.n_tasks - 1
    state.n_tasks += n_growing - 1
    if n_missing:
        _save_fractions(node, growth, candidate.start, n_missing, task.free_fraction)
    _push_tasks(state, growth, n_lists, n_missing)
    return True


def _save_fractions(node: SplitContext, growth: Growth, start: int, count: int, first: int) -> None:
    rows, index = (1 << node.state.class_shift) - 1, growth.candidates[0]
    if node.state.unit:
        for i in range(index.start, index.stop):
            node.weights[node.entries[i] & rows] = 1.0
    for i in range(count):
        row = node.entries[start + i] & rows
        growth.fraction_rows[first + i], growth.fraction_weights[first + i] = row, node.weights[row]


def _push_tasks(state: Record, growth: Growth, n_lists: int, n_missing: int) -> None:
    parent, candidates = growth.tasks[state.first_growing], growth.candidates
    depth, seed, first_list = parent.depth, parent.seed, parent.first_list
    first_entry, first_fraction = parent.free_entry, parent.free_fraction
    free, end_row = first_entry, parent.first_row
    for branch in range(state.n_branches):
        target, end_row = growth.branch_targets[branch], end_row + growth.branch_rows[branch]
        if target < 0:
            continue
        task = growth.tasks[state.first_growing + target]
        task.node, task.depth, task.branch = state.n_nodes + branch, depth + 1, branch
        task.seed = next_seed(seed + SEED_STRIDE * (branch + 1))
        task.first_row = end_row - growth.branch_rows[branch]
        task.first_list, task.n_lists = first_list + target * n_lists, n_lists
        task.first_fraction, task.n_fractions = first_fraction, n_missing
        task.share, task.unit = growth.branch_shares[branch], state.unit and not n_missing
        task.free_entry = state.entries_needed if target else first_entry
        task.free_fraction = first_fraction + (n_missing if target else 0)
        at = task.first_list
        for i in range(state.n_candidates):
            if candidates[i].alive:
                growth.lists[at].column, growth.lists[at].start = (
                    candidates[i].column,
                    candidates[i].start,
                )
                if n_missing and target:
                    growth.lists[at].start = free
                    free += _reserved(state, growth, candidates[i], branch)
                candidates[i].place = at - task.first_list
                at += 1


def record_test(
    node: SplitContext, histogram: Histogram, growth: Growth, candidate: Record, n_blocks: int
) -> None:
    """Write the test into the current node. A cut is left as the ranks on either side."""
    state = node.state
    record = growth.nodes[state.node]
    record.test, record.feature, record.gain = candidate.test, candidate.column, candidate.gain
    record.first_child, record.n_children = state.n_nodes, state.n_branches
    record.missing_branch, record.first_member = candidate.missing_branch, state.n_members
    if node.params.whole_missing and histogram.ends[0] == candidate.start:
        # No row here is missing, so any that comes later takes the heavier branch.
        record.missing_branch = int(growth.branch_shares[1] >= growth.branch_shares[0])
    if candidate.test == CUT:
        record.below, record.above = candidate.below, candidate.above
    elif candidate.test == GROUP and growth.columns[candidate.column].nominal:
        for block in range(1, n_blocks):
            if _branch_of(node, histogram, candidate, True, block) == 0:
                growth.members[state.n_members] = histogram.lows[block] - 1
                state.n_members += 1
    record.n_members = state.n_members - record.first_member
    state.n_nodes += state.n_branches
