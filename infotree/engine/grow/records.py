"""The records and arrays that growing works on.

A node has one *list* for each column that may still split it: its rows as 64-bit entries
`rank | class | row`, in rank order. Rows with the column's commonest value are left out, since
their counts follow from the node's totals. One more list, the *roster*, has all the node's rows.
"""

import math
from typing import Annotated, Any, NamedTuple

from infotree.engine.jit.types import (
    ARRAY,
    RECORD,
    Float64s,
    Int32s,
    Int64s,
    UInt8s,
    record_type,
)
from infotree.measures.formulas import EPSILON
from infotree.model.node_record import NODE_RECORD

ROSTER = -1  # The roster's column.
NO_RANK = -1

# How a nominal column is tested.
EVERY_VALUE = 0  # A branch for each value.
ONE_VALUE = 1  # One value against the rest.
TWO_GROUPS = 2  # Some values against the rest.


class SplitParams(NamedTuple):
    """How tests are offered and chosen. The defaults are ID3's."""

    ratio_power: float = 0.0  # The score is gain ÷ split information to this power.
    min_cases: float = 2 * EPSILON  # Two branches must each hold this weight.
    side_share: float = 0.0  # A cut's sides also need this share of the weight per class.
    charge: float = 0.0  # How much of the cost of choosing a cut comes off its gain.
    group_charge: float = 1.0  # The same, for the cost of choosing a group of categories.
    must_gain: bool = False  # Whether a test needs a score above zero.
    above_average: bool = False  # Whether a test needs at least the average gain.
    min_score: float = 0.0
    min_errors: float = EPSILON  # A node with less weight outside its majority is a leaf.
    max_depth: int = 2**62
    nominal: int = EVERY_VALUE
    min_gap: float = 0.0  # No cut falls between values this close.
    # Missing values take one side whole if being missing tells this many bits about the class.
    missing_bits: float = math.inf
    missing_bits_per_class: float = 0.0
    max_features: int = 0  # If positive, each node tries only this many random columns.
    every_cut: bool = (
        False  # Whether to score even the cuts that cannot win, in order to show them.
    )


RULES = record_type(**SplitParams.__annotations__)

COLUMN = record_type(
    common=int,  # The rank left out of the column's lists, or NO_RANK.
    first_level=int,  # Its place in `SplitContext.levels`; -1 if `min_gap` forbids no cut.
    nominal=bool,
    many_valued=bool,  # Left out of the average gain.
)

LIST = record_type(column=int, start=int, stop=int)

# A list of the current node, and the best test of its column.
OFFER = record_type(
    column=int,
    start=int,
    stop=int,
    alive=bool,  # Whether the column could be tested here or below.
    place=int,  # Its position among each child's lists, if it is alive.
    made=bool,  # Whether there is a test.
    test=int,
    below=int,  # The ranks on either side of a cut; a ONE_VALUE test's rank.
    above=int,
    missing_branch=int,
    choices=int,  # How many cuts were admissible.
    side_minimum=float,
    rival=float,  # A gain that it must pass to matter.
    gain=float,
    charge=float,
    split_information=float,
    score=float,
)

# A node waiting to be split.
TASK = record_type(
    node=int,
    depth=int,
    seed=int,
    first_list=int,
    n_lists=int,
    # Rows whose value was missing at the parent, and the share of their weight that comes here.
    first_fraction=int,
    n_fractions=int,
    share=float,
    unit=bool,  # Whether every row weighs 1.
    # Where unused space begins, once the tasks above this one are done.
    free_entry=int,
    free_fraction=int,
    branch=int,
)

STATE = record_type(
    # The table.
    n_classes=int,
    n_declared_classes=int,
    class_shift=int,
    rank_shift=int,
    # The current node.
    node=int,
    unit=bool,
    n_rows=int,
    n_entries=int,
    n_present=int,
    weight=float,
    weight_term=float,  # xlog2x of that.
    bits=float,  # n·H
    n_offers=int,
    average_gain=float,
    winner=int,
    # Its children that will be split in turn: the tasks from `first_growing` up.
    n_branches=int,
    n_growing=int,
    first_growing=int,
    n_missing=int,  # The rows that enter all of them.
    # The work so far.
    n_tasks=int,
    n_nodes=int,
    n_members=int,
    finished_weight=float,
    # The lengths that the arrays of `Growth` need, when a split finds them too short.
    entries_needed=int,
    lists_needed=int,
    fractions_needed=int,
    tasks_needed=int,
    nodes_needed=int,
    members_needed=int,
)


class SplitContext(NamedTuple):
    """The node being split. Its classes are numbered among those present: their *slots*."""

    state: Annotated[Any, RECORD, STATE]
    rules: Annotated[Any, RECORD, RULES]
    entries: Int64s
    weights: Float64s  # By row; valid for this node's rows unless `state.unit`.
    slots: Int64s  # By class.
    present: Int64s  # The class in each slot.
    totals: Float64s  # By slot.
    terms: Float64s  # xlog2x of the whole numbers.
    levels: Float64s


class Histogram(NamedTuple):
    """One thread's count table for one list: consecutive *blocks* of whole values × slots.

    Block 0 holds the rows whose value is missing, and may be empty.
    """

    counts: Float64s
    lefts: Float64s  # The counts of all the blocks before,
    cells: Float64s  # and xlog2x of that plus xlog2x of what remains.
    # By block.
    sizes: Float64s
    gains: Float64s  # Of the cut after it.
    bounds: Float64s  # On the gain of the cuts inside it.
    tangents: Float64s  # The line that gave the bound: its height at the start of the block,
    slopes: Float64s  # and its slope.
    lows: Int64s  # The lowest and the highest rank.
    highs: Int64s
    ends: Int64s  # Where its entries end.
    order: Int64s  # Of blocks, when they are grouped.
    chosen: Int64s  # Whether it is in the best group.
    # By slot.
    known: Float64s  # The weight that the test divides,
    left: Float64s  # the part of it in the first branch,
    by_slot: Float64s  # and working space.


class PartitionBuffer(NamedTuple):
    """One thread's space for partitioning."""

    entries: Int64s
    cursors: Int64s  # By growing child.


class Growth(NamedTuple):
    """The tree so far and the work that remains."""

    columns: Annotated[Any, ARRAY, COLUMN]
    offers: Annotated[Any, ARRAY, OFFER]
    tasks: Annotated[Any, ARRAY, TASK]
    lists: Annotated[Any, ARRAY, LIST]
    nodes: Annotated[Any, ARRAY, NODE_RECORD]
    class_weights: Float64s
    members: Int32s
    fraction_rows: Int32s
    fraction_weights: Float64s
    sides: UInt8s  # By row, for a few branches: bit b is set if the row takes branch b.
    branches: Int32s  # By row, for more: its branch, or ALL_BRANCHES.
    branch_rows: Int64s  # By branch: how many rows take it whole,
    branch_shares: Float64s  # its share of the others,
    branch_targets: Int64s  # and its place among the growing children, or -1.
    entries_room: int
    lists_room: int
    tasks_room: int
    nodes_room: int
    members_room: int
    fractions_room: int
