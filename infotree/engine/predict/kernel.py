"""The loops that send new rows down trees.

A block of rows goes down together, and is parted at each test. The column and the test are then
the same for a whole loop, which leaves the processor little to fetch and nothing to guess. Rows
that do not go whole to one child, or that have little company left, become *stragglers*. These
walk on in lanes, side by side, so that their waits for memory overlap.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from infotree.engine.jit.kernel import kernel
from infotree.engine.jit.types import (
    ARRAY,
    Float64s,
    Int32s,
    Int64s,
    Pointer,
    Record,
    array_at,
    inlined,
    record_type,
)
from infotree.engine.predict.routes import (
    FIRST_EMPTY,
    NO_WAYS,
    SPREAD,
    Routes,
    next_node,
    way_of,
)
from infotree.model.node_record import LEAF, MULTIWAY

ARRIVES, SCATTERED = -1, -2  # A scattered row ends anywhere but whole in one leaf.
FEWEST_TOGETHER, LANES = 24, 128
CACHE_LINE = 64  # bytes
HEAVIEST_TIE = 1e-12  # Of parts of a row that are this close, the first counts as the heaviest.

# A column of new rows, read where it lies. `kind` is its place in COLUMN_TYPES.
COLUMN = record_type(address=int, stride=int, kind=int)
COLUMN_TYPES = (np.float64, np.int64, np.float32, np.int32, np.int16, np.int8, np.uint8)
# Rows that wait at a node: a stretch of `PredictBuffers.order`.
WAITING = record_type(node=int, start=int, stop=int)
# A straggler's part that is on the move. `way` is the latest answer of `next_node`.
LANE = record_type(row=int, node=int, way=int, fraction=float, heaviest=float, n_pending=int)
PART = record_type(node=int, fraction=float)


class Outputs(NamedTuple):
    """What a row collects by ending at each node.

    If `sparse`, that is the node's own few amounts, plus `pulls` times its parent's output.
    """

    n_classes: int
    amounts: Float64s  # nodes × classes, unless sparse.
    sparse: bool
    starts: Int64s  # By node: where its amounts, and their classes, begin.
    classes: Int32s
    pulls: Float64s
    parents: Int64s


class PredictBuffers(NamedTuple):
    """What becomes of a block of rows."""

    columns: Annotated[Any, ARRAY, COLUMN]
    start: int
    n_rows: int
    ends: Int64s  # By row: the node where most of it ends, unless `sums_all`.
    totals: Float64s  # By row: the outputs collected, if `sums_all` or the row is SCATTERED.
    sums_all: bool
    halts: Int32s  # By row: the test where it left the block, or ARRIVES; in the end, SCATTERED.
    stragglers: Int32s  # The rows that left.
    order: Int32s  # Two halves. A node's rows are in one, and its children's go to the other.
    lanes: Annotated[Any, ARRAY, LANE]
    most_pending: int  # The length of `waiting`, and of each lane's stack of `parts`.
    waiting: Annotated[Any, ARRAY, WAITING]
    parts: Annotated[Any, ARRAY, PART]
    # When tracing: every node visited, by what fraction, and where each row's visits end.
    room: int  # For visits; negative if not tracing.
    visits: Int64s
    fractions: Float64s
    visit_ends: Int64s


@inlined
def _value_at(address: int, kind: int) -> float:
    if kind == 0:
        return array_at(address, np.float64)[0]
    if kind == 1:
        return float(array_at(address, np.int64)[0])
    if kind == 2:
        return np.float64(array_at(address, np.float32)[0])
    if kind == 3:
        return float(array_at(address, np.int32)[0])
    if kind == 4:
        return float(array_at(address, np.int16)[0])
    if kind == 5:
        return float(array_at(address, np.int8)[0])
    return float(array_at(address, np.uint8)[0])


@kernel
def descend(routes: Routes, outputs: Outputs, work: PredictBuffers, first: int, last: int) -> int:
    """Send the rows down from each root in [first, last); return how many of them straggled."""
    count, tracing = 0, work.room >= 0
    _fetch(routes, work)
    for root in range(first, last):
        for row in range(work.n_rows):
            work.order[row], work.halts[row] = row, root if tracing else ARRIVES
        count = n_visits = 0
        if tracing or _part_all(routes, outputs, work, root) < work.n_rows:
            for row in range(work.n_rows):
                work.stragglers[count] = row
                count += work.halts[row] != ARRIVES
        width = 1 if tracing else LANES
        for start in range(0, count, width):
            n_visits = _walk(routes, outputs, work, start, min(width, count - start), n_visits)
            if tracing:
                work.visit_ends[start] = n_visits
    return count


def _fetch(routes: Routes, work: PredictBuffers) -> None:
    """Read through the busy columns, which is far quicker than missing the cache row by row."""
    total = 0
    for i in range(routes.n_busy):
        column = work.columns[routes.busy_columns[i]]
        cells = array_at(column.address + work.start * column.stride, np.uint8)
        for at in range(0, work.n_rows * column.stride if column.stride <= 8 else 0, CACHE_LINE):
            total += cells[at]
    work.order[0] = total & 1  # Otherwise the compiler would leave it all out.


def _part_all(routes: Routes, outputs: Outputs, work: PredictBuffers, root: int) -> int:
    """Take the rows to their leaves; return how many arrive, instead of halting at a test."""
    waiting, n_waiting, n_arrived = work.waiting, 1, 0
    waiting[0].node, waiting[0].start, waiting[0].stop = root, 0, work.n_rows
    while n_waiting:
        n_waiting -= 1
        top = waiting[n_waiting]
        step = routes.steps[top.node]
        if step.test == LEAF:
            _arrive(outputs, work, top.node, top.start, top.stop)
            n_arrived += top.stop - top.start
            continue
        if top.stop - top.start < FEWEST_TOGETHER:
            for i in range(top.start, top.stop):
                work.halts[work.order[i]] = top.node
            continue
        kind, coded = work.columns[step.column].kind, step.first_way != NO_WAYS
        if step.test == MULTIWAY:
            _part_in_many(routes, work, n_waiting)
        # Spelling out the usual cases gives each a loop of its own.
        elif kind == 0 and coded:
            _part_in_two(routes, work, n_waiting, 0, True)
        elif kind == 0:
            _part_in_two(routes, work, n_waiting, 0, False)
        elif kind == 1 and not coded:
            _part_in_two(routes, work, n_waiting, 1, False)
        else:
            _part_in_two(routes, work, n_waiting, kind, coded)
        n_waiting += step.n_children
    return n_arrived


@inlined
def _part_in_two(routes: Routes, work: PredictBuffers, top: int, kind: int, coded: bool) -> None:
    """Replace the rows that wait at place `top` by those of the two children."""
    first, second, order = work.waiting[top], work.waiting[top + 1], work.order
    node, start, stop = first.node, first.start, first.stop
    step = routes.steps[node]
    column, threshold, missing = work.columns[step.column], step.threshold, int(step.missing_branch)
    address, stride = column.address + work.start * column.stride, column.stride
    other = work.n_rows if start < work.n_rows else -work.n_rows
    low, high = start + other, stop + other - 1
    for i in range(start, stop):
        row = order[i]
        value = _value_at(address + row * stride, kind)
        if coded:
            branch = int(routes.ways[way_of(step, value)])
        else:
            branch = int(value > threshold) + int(value != value) * missing
        if branch < 0:
            work.halts[row] = node
        else:
            order[low] = order[high] = row
            low, high = low + 1 - branch, high - branch
    first.node, first.start, first.stop = step.first_child, start + other, low
    second.node, second.start, second.stop = step.first_child + 1, high + 1, stop + other


def _part_in_many(routes: Routes, work: PredictBuffers, top: int) -> None:
    """Replace the rows that wait at place `top` by those of each child, sorting by counting."""
    waiting, order, branches = work.waiting, work.order, work.stragglers  # It is not yet in use.
    node, start, stop = waiting[top].node, waiting[top].start, waiting[top].stop
    step = routes.steps[node]
    column = work.columns[step.column]
    address, stride, kind = column.address + work.start * column.stride, column.stride, column.kind
    for branch in range(step.n_children):
        waiting[top + branch].node, waiting[top + branch].stop = step.first_child + branch, 0
    for i in range(start, stop):
        branch = routes.ways[way_of(step, _value_at(address + order[i] * stride, kind))]
        branches[i - start] = branch
        if branch < 0:
            work.halts[order[i]] = node
        else:
            waiting[top + branch].stop += 1
    end = start + (work.n_rows if start < work.n_rows else -work.n_rows)
    for branch in range(step.n_children):
        child = waiting[top + branch]
        child.start, child.stop, end = end, end, end + child.stop
    for i in range(start, stop):
        if branches[i - start] >= 0:
            child = waiting[top + branches[i - start]]
            order[child.stop] = order[i]
            child.stop += 1


@inlined
def _arrive(outputs: Outputs, work: PredictBuffers, leaf: int, start: int, stop: int) -> None:
    order, totals = work.order, work.totals
    if not work.sums_all:
        for i in range(start, stop):
            work.ends[order[i]] = leaf
    elif outputs.n_classes == 2 and not outputs.sparse:  # A loop would cost more than the sums.
        first, second = outputs.amounts[2 * leaf], outputs.amounts[2 * leaf + 1]
        for i in range(start, stop):
            at = 2 * order[i]
            totals[at], totals[at + 1] = totals[at] + first, totals[at + 1] + second
    else:
        for i in range(start, stop):
            _collect(outputs, leaf, 1.0, totals, order[i])


@inlined
def _collect(outputs: Outputs, node: int, fraction: float, totals: Pointer, place: int) -> None:
    """Add a fraction of a node's output to a line of `totals`."""
    k = outputs.n_classes
    if outputs.sparse:
        while fraction:
            for i in range(outputs.starts[node], outputs.starts[node + 1]):
                totals[place * k + outputs.classes[i]] += fraction * outputs.amounts[i]
            node, fraction = outputs.parents[node], fraction * outputs.pulls[node]
    else:
        for label in range(k):
            totals[place * k + label] += fraction * outputs.amounts[node * k + label]


@kernel
def add_outputs(
    outputs: Outputs, rows: Int64s, nodes: Int64s, count: int, totals: Float64s
) -> None:
    """Add the output of each of some nodes to its row's line of `totals`."""
    for i in range(count):
        _collect(outputs, nodes[i], 1.0, totals, rows[i])


def _walk(
    routes: Routes, outputs: Outputs, work: PredictBuffers, first: int, count: int, n_visits: int
) -> int:
    """Follow every part of `count` stragglers, each depth first; return the visits so far."""
    lanes, unfinished = work.lanes, work.order
    for i in range(count):
        lane, row = lanes[i], work.stragglers[first + i]
        lane.row, lane.node, lane.way, lane.fraction, lane.heaviest = row, work.halts[row], 0, 1, -1
        lane.n_pending, unfinished[i] = 0, i
    while count:
        n_visits = _step_together(routes, work, count, n_visits)
        before, count = count, 0
        for i in range(before):
            lane, stack = lanes[unfinished[i]], unfinished[i] * work.most_pending
            n_visits = _settle(routes, outputs, work, lane, stack, n_visits)
            if lane.n_pending:
                lane.n_pending -= 1
                part = work.parts[stack + lane.n_pending]
                lane.node, lane.fraction, lane.way = part.node, part.fraction, 0
                unfinished[count] = unfinished[i]
                count += 1
    return n_visits


@inlined
def _step_together(routes: Routes, work: PredictBuffers, count: int, n_visits: int) -> int:
    """Move the unfinished lanes a test at a time, until none can go on whole."""
    order, steps, moving = work.order, routes.steps, work.n_rows
    for i in range(count):
        order[moving + i] = order[i]
    while count:
        before, count = count, 0
        for i in range(moving, moving + before):
            lane = work.lanes[order[i]]
            order[moving + count] = order[i]
            count += (lane.way >= 0) & (steps[lane.node].test != LEAF)
        for i in range(moving, moving + count):
            lane = work.lanes[order[i]]
            step = steps[lane.node]
            column = work.columns[step.column]
            value = _value_at(column.address + (work.start + lane.row) * column.stride, column.kind)
            lane.way = next_node(step, routes.keys, value)
            if lane.way >= 0:
                n_visits = _visit(work, lane.node, lane.fraction, n_visits)
                lane.node = lane.way
    return n_visits


@inlined
def _settle(
    routes: Routes, outputs: Outputs, work: PredictBuffers, lane: Record, stack: int, n_visits: int
) -> int:
    """Divide a part of a row that can go no further whole, or else let it end where it is."""
    row, node, fraction, k = lane.row, lane.node, lane.fraction, outputs.n_classes
    n_visits = _visit(work, node, fraction, n_visits)
    if lane.way < 0 and not work.sums_all and work.halts[row] != SCATTERED:
        work.halts[row] = SCATTERED
        for i in range(row * k, (row + 1) * k):
            work.totals[i] = 0.0
    if lane.way == SPREAD:
        step = routes.steps[node]
        for child in range(step.first_child + step.n_children - 1, step.first_child - 1, -1):
            part = work.parts[stack + lane.n_pending]
            part.node, part.fraction = child, fraction * routes.shares[child]
            lane.n_pending += 1
        return n_visits
    if work.sums_all or work.halts[row] == SCATTERED:
        _collect(outputs, node, fraction, work.totals, row)
    if lane.way <= FIRST_EMPTY:
        node = routes.first_empty[node] + FIRST_EMPTY - lane.way
        n_visits = _visit(work, node, fraction, n_visits)
    if fraction > lane.heaviest + HEAVIEST_TIE:
        lane.heaviest, work.ends[row] = fraction, node
    return n_visits


@inlined
def _visit(work: PredictBuffers, node: int, fraction: float, n_visits: int) -> int:
    if n_visits < work.room:
        work.visits[n_visits], work.fractions[n_visits] = node, fraction
    return n_visits + 1
