"""The tests of fitted trees as the kernels read them, and the rule that routes a value."""

import math
from typing import Annotated, Any, NamedTuple

from infotree.engine.jit.kernel import kernel
from infotree.engine.jit.types import (
    ARRAY,
    Float64s,
    Int32s,
    Int64s,
    Pointer,
    Record,
    inlined,
    record_type,
)
from infotree.model.node_record import CUT, FRACTIONAL, GROUP

STEP = record_type(
    threshold="f8",  # Infinite unless the test is a CUT.
    last_code="f8",  # Higher categories share its way; NO_CODES if the column has none.
    column="i4",  # Among those that are tested.
    first_way="i4",  # NO_WAYS at a leaf, and at a cut of numbers.
    first_child="i4",
    n_children="i4",
    first_key="i4",  # The sorted codes that the test lists.
    n_keys="i4",
    missing_branch="i4",
    unseen_branch="i2",  # Negative if an undeclared category stops here.
    test="i2",
)
NO_CODES = NO_WAYS = -1
OTHER_WAYS = 4  # Any other test has this many more ways than its `last_code`.

# Where a row goes, other than to a child.
SPREAD, STOP, FIRST_EMPTY = -1, -2, -3  # FIRST_EMPTY − i is the node's i-th empty leaf.


class Routes(NamedTuple):
    """The tests of one or more trees."""

    steps: Annotated[Any, ARRAY, STEP]
    keys: Float64s
    ways: Int32s  # The branch of each category at each test; negative where `next_node` must say.
    shares: Float64s
    first_empty: Int64s
    busy_columns: Int64s  # Those on which many rows are tested.
    n_busy: int


@inlined
def next_node(step: Record, keys: Pointer, value: float) -> int:
    """Return the child that a value takes at a test, or SPREAD, STOP or an empty leaf."""
    child = int(step.first_child)
    if value != value:
        return SPREAD if step.missing_branch == FRACTIONAL else child + step.missing_branch
    if step.first_way == NO_WAYS:  # Asked first, or the processor must guess each number's sign.
        return child + int(value > step.threshold)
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
def way_of(step: Record, code: float) -> int:
    """Return a category's place in `Routes.ways`. First come missing and undeclared values."""
    known = code if code > -1 else -1.0
    place = int(known if known < step.last_code else step.last_code) + 1
    return step.first_way + place + int(code == code) + int(code > step.threshold)


@kernel
def list_ways(routes: Routes, n_nodes: int) -> None:
    """Fill in the ways, by asking `next_node` about one code of each sort."""
    for node in range(n_nodes):
        step = routes.steps[node]
        if step.first_way == NO_WAYS:
            continue
        _list_way(routes, step, math.nan)
        for code in range(-1, int(step.last_code) + 1):
            _list_way(routes, step, float(code))
        if step.test == CUT:
            _list_way(routes, step, math.inf)
        elif step.n_keys and routes.keys[step.first_key + step.n_keys - 1] >= step.last_code:
            routes.ways[way_of(step, step.last_code)] = STOP  # The codes from here on differ.


def _list_way(routes: Routes, step: Record, code: float) -> None:
    routes.ways[way_of(step, code)] = next_node(step, routes.keys, code) - step.first_child
