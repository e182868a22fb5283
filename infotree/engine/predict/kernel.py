"""The loops that send new rows down trees.

`next_node` is the routing rule. Its answers are also listed in a table of *jumps*, by which a tile
of rows takes one step at a time, with nothing for the processor to guess and its reads overlapping.
The few rows that the table cannot take to a leaf are finished one by one.
"""

import math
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
from infotree.model.node_record import CUT, FRACTIONAL, GROUP, LEAF

STEP = record_type(
    threshold="f8",  # Infinite unless the test is a CUT.
    last_code="f8",  # Higher categories share its jump; NO_CODES if the column has none.
    column="i4",  # Among those that are tested.
    first_jump="i4",
    first_child="i4",
    n_children="i4",
    first_key="i4",  # The sorted codes that the test lists.
    n_keys="i4",
    missing_branch="i4",
    unseen_branch="i2",  # Negative if an undeclared category stops here.
    test="i2",
)
NO_CODES = -1
OTHER_JUMPS = 4  # A step has this many more jumps than its `last_code`.

# Where a row goes, other than to a child.
SPREAD, STOP, FIRST_EMPTY = -1, -2, -3  # FIRST_EMPTY − i is the node's i-th empty leaf.
HEAVIEST_TIE = 1e-12  # Of parts of a row that are this close, the first counts as the heaviest.
TILE = 512  # Rows that move together.

# A column of new rows, read where it lies. `kind` is its place in COLUMN_TYPES.
COLUMN = record_type(address=int, stride=int, kind=int)
COLUMN_TYPES = (np.float64, np.int64, np.float32, np.int32, np.int16, np.int8, np.uint8)
Columns = Annotated[Any, ARRAY, COLUMN]


class Routes(NamedTuple):
    """The tests of one or more trees."""

    steps: Annotated[Any, ARRAY, STEP]
    jumps: Int32s  # The next test, or ~node for a row that goes no further by jumping.
    keys: Float64s
    shares: Float64s
    first_empty: Int64s
    has_codes: bool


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

    columns: Columns
    start: int
    n_rows: int
    ends: Int64s  # By row: the node where most of it ends.
    # The outputs collected: by row if `sums_all`, and otherwise by place in `scattered`.
    totals: Float64s
    sums_all: bool
    scattered: Int64s  # The rows that jumps did not take to a leaf.
    moving: Int64s  # The tile's rows that are still at a test.
    pending_nodes: Int64s
    pending_fractions: Float64s
    # When tracing: every node visited, by what fraction, and where each row's visits end.
    room: int  # For visits; negative if not tracing.
    visits: Int64s
    fractions: Float64s
    visit_ends: Int64s


@inlined
def value_at(column: Record, row: int) -> float:
    """Return a row's number or category code."""
    address, kind = column.address + row * column.stride, column.kind
    if kind <= 1:  # Tables mix these two, so a mask tells them apart instead of a branch.
        word = array_at(address, np.int64)[0]
        return np.int64(word & (kind - 1)).view(np.float64) + float(word & -kind)
    if kind == 2:
        return np.float64(array_at(address, np.float32)[0])
    if kind == 3:
        return float(array_at(address, np.int32)[0])
    if kind == 4:
        return float(array_at(address, np.int16)[0])
    if kind == 5:
        return float(array_at(address, np.int8)[0])
    return float(array_at(address, np.uint8)[0])


@inlined
def next_node(step: Record, keys: Pointer, value: float) -> int:
    """Return the child that a value takes at a test, or SPREAD, STOP or an empty leaf."""
    child = int(step.first_child)
    if value != value:
        return SPREAD if step.missing_branch == FRACTIONAL else child + step.missing_branch
    if step.last_code != NO_CODES and value < 0:
        return STOP if step.unseen_branch < 0 else child + step.unseen_branch
    if step.test == CUT:
        return child + int(value > step.threshold)
    if not step.n_keys:
        return child + 1
    place, count = 0, int(step.n_keys)
    while count > 1:
        half = count >> 1
        place += half * (keys[step.first_key + place + half] <= value)
        count -= half
    key = keys[step.first_key + place]
    if step.test == GROUP:
        return child + int(key != value)
    if key == value:
        return child + place
    return FIRST_EMPTY - (int(value) - place - int(key < value))


@inlined
def _jump_for(step: Record, value: float, has_codes: bool) -> int:
    """Return the place of a value's jump: first comes that of a missing value."""
    place = step.first_jump + int(value == value) + int(value > step.threshold)
    if has_codes:
        code = value if value > NO_CODES else NO_CODES  # Also if it is missing.
        place += int(code if code < step.last_code else step.last_code) - NO_CODES
    return place


@kernel
def list_jumps(routes: Routes, n_nodes: int) -> None:
    """Fill in the jumps, by asking `next_node` about one value of each sort."""
    for node in range(n_nodes):
        step = routes.steps[node]
        if step.test == LEAF:
            continue
        _list_jump(routes, node, math.nan)
        _list_jump(routes, node, -1.0)
        if step.test == CUT:
            _list_jump(routes, node, step.threshold)
            _list_jump(routes, node, math.inf)
        for code in range(int(step.last_code) + 1):
            _list_jump(routes, node, float(code))
        if step.n_keys and routes.keys[step.first_key + step.n_keys - 1] >= step.last_code:
            routes.jumps[_jump_for(step, step.last_code, True)] = ~node  # These codes differ.


def _list_jump(routes: Routes, node: int, value: float) -> None:
    jump = next_node(routes.steps[node], routes.keys, value)
    if jump < 0:
        jump = ~node
    elif routes.steps[jump].test == LEAF:
        jump = ~jump
    routes.jumps[_jump_for(routes.steps[node], value, True)] = jump


@inlined
def _jump(routes: Routes, work: PredictBuffers, count: int, has_codes: bool) -> None:
    """Move the first `count` rows of `work.moving` as far as jumps go."""
    moving, ends, start = work.moving, work.ends, work.start
    while count:
        for i in range(count):
            row = moving[i]
            step = routes.steps[ends[row]]
            value = value_at(work.columns[step.column], start + row)
            ends[row] = routes.jumps[_jump_for(step, value, has_codes)]
        before, count = count, 0
        for i in range(before):
            row = moving[i]
            moving[count] = row
            count += ends[row] >= 0


@inlined
def _collect(outputs: Outputs, node: int, fraction: float, totals: Pointer, place: int) -> None:
    """Add a fraction of a node's output to a line of `totals`."""
    k = outputs.n_classes
    if outputs.sparse:
        while fraction:
            for i in range(outputs.starts[node], outputs.starts[node + 1]):
                totals[place * k + outputs.classes[i]] += fraction * outputs.amounts[i]
            node, fraction = outputs.parents[node], fraction * outputs.pulls[node]
    elif k == 2:  # A loop would cost more than the sums.
        totals[2 * place] += fraction * outputs.amounts[2 * node]
        totals[2 * place + 1] += fraction * outputs.amounts[2 * node + 1]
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


@kernel
def descend(routes: Routes, outputs: Outputs, work: PredictBuffers, first: int, last: int) -> int:
    """Send the rows down from each root in [first, last); return how many the last scattered."""
    ends, n_scattered = work.ends, 0
    for root in range(first, last):
        jumps = work.room < 0 and routes.steps[root].test != LEAF
        n_scattered = n_visits = 0
        for start in range(0, work.n_rows, TILE):
            count = min(TILE, work.n_rows - start)
            for i in range(count):
                work.moving[i], ends[start + i] = start + i, root if jumps else ~root
            if jumps and routes.has_codes:
                _jump(routes, work, count, True)
            elif jumps:
                _jump(routes, work, count, False)
            for row in range(start, start + count):
                node = ends[row] = ~ends[row]
                if work.room >= 0 or routes.steps[node].test != LEAF:
                    n_visits = _walk(routes, outputs, work, row, n_scattered, n_visits)
                    work.scattered[n_scattered] = row
                    n_scattered += 1
                elif work.sums_all:
                    _collect(outputs, node, 1.0, work.totals, row)
    return n_scattered


def _walk(
    routes: Routes, outputs: Outputs, work: PredictBuffers, row: int, place: int, n_visits: int
) -> int:
    """Follow every fraction of one row from where it stands; return the visits so far."""
    nodes, fractions = work.pending_nodes, work.pending_fractions
    if work.sums_all:
        place = row
    else:
        for i in range(place * outputs.n_classes, (place + 1) * outputs.n_classes):
            work.totals[i] = 0.0
    node, fraction, n_pending, most = work.ends[row], 1.0, 0, -1.0
    while True:
        step, following = routes.steps[node], STOP
        if step.test != LEAF:
            value = value_at(work.columns[step.column], work.start + row)
            following = next_node(step, routes.keys, value)
        n_visits = _visit(work, node, fraction, n_visits)
        if following >= 0:
            node = following
            continue
        if following == SPREAD:
            for child in range(step.first_child + step.n_children - 1, step.first_child - 1, -1):
                nodes[n_pending], fractions[n_pending] = child, fraction * routes.shares[child]
                n_pending += 1
        else:
            _collect(outputs, node, fraction, work.totals, place)
            if following <= FIRST_EMPTY:
                node = routes.first_empty[node] + FIRST_EMPTY - following
                n_visits = _visit(work, node, fraction, n_visits)
            if fraction > most + HEAVIEST_TIE:
                most, work.ends[row] = fraction, node
        if not n_pending:
            break
        n_pending -= 1
        node, fraction = nodes[n_pending], fractions[n_pending]
    if work.room >= 0:
        work.visit_ends[row] = n_visits
    return n_visits


@inlined
def _visit(work: PredictBuffers, node: int, fraction: float, n_visits: int) -> int:
    if n_visits < work.room:
        work.visits[n_visits], work.fractions[n_visits] = node, fraction
    return n_visits + 1


_next_node = next_node  # TEMPORARY
