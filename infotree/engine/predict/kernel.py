"""The loops that send a block of new rows down a tree."""

from typing import Annotated, Any, NamedTuple

from infotree.engine.jit.kernel import kernel
from infotree.engine.jit.types import (
    ARRAY,
    Float64s,
    Int64s,
    Pointer,
    Record,
    record_type,
)
from infotree.model.node_record import CUT, FRACTIONAL, GROUP, LEAF

STEP = record_type(
    threshold="f8",
    test="i2",
    missing_branch="i2",
    column="i4",  # In the block.
    first_child="i4",
    n_children="i4",
    first_key="i4",  # The sorted codes that the test lists.
    n_keys="i4",
)
# Where a row goes, other than to a child.
SPREAD, STOP, FIRST_EMPTY = -1, -2, -3  # FIRST_EMPTY − i is the node's i-th empty leaf.
ORDINAL_CUT = -1  # A test besides the tree's own: a cut that stops undeclared categories.
TILE = 512  # Rows that move together, so that their memory reads overlap.


class Routes(NamedTuple):
    """One or more trees, end to end."""

    steps: Annotated[Any, ARRAY, STEP]
    keys: Float64s
    shares: Float64s
    first_empty: Int64s
    outputs: Float64s  # nodes × classes: what a row that stops there collects.
    n_classes: int
    stride: int  # How many steps a tile takes before the rows that have arrived leave it.


class PredictBuffers(NamedTuple):
    """A block of rows, and what becomes of them."""

    block: Float64s  # columns × rows
    ends: Int64s  # By row: the node where most of it ends.
    # By place in the tile.
    rows: Int64s
    nodes: Int64s
    stuck: Int64s  # Whether the row cannot go whole to a child.
    # Rows that end anywhere but in one stored leaf, and the outputs that each collects.
    scattered: Int64s
    collected: Float64s
    pending_nodes: Int64s
    pending_fractions: Float64s
    # When tracing: every node visited, by what fraction, and where each row's visits end.
    visits: Int64s
    fractions: Float64s
    visit_ends: Int64s


def _next_node(step: Record, keys: Pointer, value: float) -> int:
    """Return the child that a value takes, or SPREAD, STOP or an empty leaf.

    A leaf acts as a cut that leads back to itself.
    """
    if LEAF <= step.test <= CUT and value == value:
        return step.first_child + (value > step.threshold)
    return _next_otherwise(step, keys, value)


def _next_otherwise(step: Record, keys: Pointer, value: float) -> int:
    """The rarer cases, kept apart so that `_next_node` is small enough to be inlined."""
    if value != value:
        whole = step.missing_branch
        return SPREAD if whole == FRACTIONAL else int(step.first_child) + whole
    if step.test == ORDINAL_CUT:
        return STOP if value < 0 else int(step.first_child) + (value > step.threshold)
    if not step.n_keys:
        return int(step.first_child) + 1
    if value < 0:
        return STOP
    place, count = 0, int(step.n_keys)
    while count > 1:
        half = count >> 1
        place += half * (keys[step.first_key + place + half] <= value)
        count -= half
    key = keys[step.first_key + place]
    if step.test == GROUP:
        return int(step.first_child) + (key != value)
    if key == value:
        return int(step.first_child) + place
    return FIRST_EMPTY - (int(value) - place - (key < value))


@kernel
def descend(routes: Routes, journey: PredictBuffers, root: int, n_rows: int, room: int) -> int:
    """Fill in `journey`, and return how many are scattered.

    If `room` is not negative, trace every row, storing no more than that many visits.
    """
    steps, block, ends = routes.steps, journey.block, journey.ends
    members, nodes, stuck = journey.rows, journey.nodes, journey.stuck
    n_scattered = n_visits = 0
    for start in range(0, n_rows, TILE):
        stop = min(start + TILE, n_rows)
        for i in range(stop - start):
            members[i], nodes[i], stuck[i], ends[start + i] = start + i, root, 0, root
        count = stop - start if room < 0 and steps[root].test != LEAF else 0
        while count:
            for _ in range(routes.stride):
                for i in range(count):
                    step = steps[nodes[i]]
                    node = _next_node(step, routes.keys, block[step.column * n_rows + members[i]])
                    if node >= 0:
                        nodes[i] = node
                    else:
                        stuck[i] = 1
            before, count = count, 0
            for i in range(before):
                row, node, moving = members[i], nodes[i], 1 - stuck[i]
                members[count], nodes[count], stuck[i], ends[row] = row, node, 0, node
                count += moving & (steps[node].test != LEAF)
        for row in range(start, stop):
            if room >= 0 or steps[ends[row]].test != LEAF:
                n_visits = _walk(routes, journey, row, n_rows, n_scattered, n_visits, room)
                journey.scattered[n_scattered] = row
                n_scattered += 1
    return n_scattered


def _walk(
    routes: Routes,
    journey: PredictBuffers,
    row: int,
    n_rows: int,
    place: int,
    n_visits: int,
    room: int,
) -> int:
    """Follow every fraction of one row from where it stands; return the visits so far."""
    k, nodes, fractions = routes.n_classes, journey.pending_nodes, journey.pending_fractions
    for label in range(k):
        journey.collected[place * k + label] = 0.0
    nodes[0], fractions[0], n_pending, most = journey.ends[row], 1.0, 1, -1.0
    while n_pending:
        n_pending -= 1
        node, fraction = nodes[n_pending], fractions[n_pending]
        step, end, following = routes.steps[node], node, STOP
        if step.test != LEAF:
            following = _next_node(step, routes.keys, journey.block[step.column * n_rows + row])
        if following <= FIRST_EMPTY:
            end = routes.first_empty[node] + FIRST_EMPTY - following
        for visit in range(1 + (end != node)):
            if n_visits < room:
                journey.visits[n_visits] = end if visit else node
                journey.fractions[n_visits] = fraction
            n_visits += 1
        if following >= 0:
            nodes[n_pending] = following
            n_pending += 1
        elif following == SPREAD:
            for child in range(step.first_child + step.n_children - 1, step.first_child - 1, -1):
                nodes[n_pending], fractions[n_pending] = child, fraction * routes.shares[child]
                n_pending += 1
        else:
            for label in range(k):
                journey.collected[place * k + label] += fraction * routes.outputs[node * k + label]
            if fraction > most:
                most, journey.ends[row] = fraction, end
    if room >= 0:
        journey.visit_ends[row] = n_visits
    return n_visits
