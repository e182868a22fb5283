"""Sending training rows down a tree again, as subtree raising needs.

Rows travel as *items*, `slot << 32 | row`, where the slot finds the item's weight. A node's items
are one range, reordered in place: the missing ones stand just before each branch in turn.

A *trial* asks what a subtree would make of some more rows, and sends only those. They change the
branches' shares, so the missing rows that the subtree already has join them, weighing the change.
"""

from typing import Annotated, Any, NamedTuple

from infotree.algorithms.criteria import total
from infotree.data.ranks import UNKNOWN
from infotree.engine.jit.types import (
    ARRAY,
    RECORD,
    Float64s,
    Int8s,
    Int32s,
    Int64s,
    Record,
    record_type,
)
from infotree.engine.leaves import make_leaf
from infotree.measures.formulas import EPSILON
from infotree.model.node_record import CUT, GROUP, NODE_RECORD

SLOT_SHIFT, ROW_MASK = 32, 2**32 - 1
ANY_RANK = 2**31
NO_CHILD = -1
LANES = 4  # Neighbouring items use different counters, so that they need not wait for each other.

# What pruning knows about each node.
NOTE = record_type(
    origin=int,  # The node of the grown tree whose test it has.
    cut=int,  # The highest rank that takes a cut's first branch.
    estimate=float,  # The estimated errors of its leaves.
    first_saved=int,  # Its rows whose value is missing.
    n_saved=int,
    known=float,  # The weight that it takes whole from its parent,
    share=float,  # and its share of the rest.
)
SAVED = record_type(code=int, weight=float, old_weight=float)
BRANCH = record_type(child=int, rank=int, stop=int, share=float)
# A node being visited.
FRAME = record_type(
    node=int,
    trial=bool,
    raised=bool,  # Whether it is in a raised subtree, whose rows are not those that it grew from.
    in_order=bool,  # Whether its items are whole rows that already stand in order of branch.
    stage=int,
    start=int,
    stop=int,
    next_branch=int,
    heaviest=int,  # A branch.
    first_branch=int,
    n_branches=int,
    first_saved=int,
    n_saved=int,
    first_free=int,
)
# The rows that a trial brings to a leaf; for a branch that its parent lacks, with their rank.
ARRIVAL = record_type(node=int, parent=int, rank=int)
PRUNING = record_type(
    n_rows=int,
    n_classes=int,
    confidence=float,
    z=float,
    raising=bool,
    sampling=bool,  # Whether a trial may stop as soon as part of its rows show that it loses.
    n_frames=int,
    n_branches=int,
    n_items=int,
    n_saved=int,
    n_nodes=int,
    n_arrivals=int,
    # The latest decision.
    node=int,
    heaviest=int,
    as_leaf=float,
    as_subtree=float,
    as_raised=float,
    sampled=float,  # The share of the rows that `as_raised` has seen.
    verdict=int,
    items_needed=int,
    saved_needed=int,
    branches_needed=int,
    frames_needed=int,
    nodes_needed=int,
)


class PruneBuffers(NamedTuple):
    """A tree being pruned, and its training rows."""

    state: Annotated[Any, RECORD, PRUNING]
    nodes: Annotated[Any, ARRAY, NODE_RECORD]
    notes: Annotated[Any, ARRAY, NOTE]
    frames: Annotated[Any, ARRAY, FRAME]
    branches: Annotated[Any, ARRAY, BRANCH]
    saved: Annotated[Any, ARRAY, SAVED]
    class_weights: Float64s
    members: Int32s
    ranks: Int32s
    n_ranks: Int64s
    has_missing: Int8s
    labels: Int32s
    items: Int64s
    spill: Int64s
    places: Int32s  # A number for each item being moved.
    weights: Float64s
    branch_of: Int64s  # By rank: a branch plus one. It is all zero between uses.
    cursors: Int64s
    place_of: Int64s  # By row: where it was last seen in `saved`.
    counts: Float64s  # By class.
    costs: Float64s  # See `algorithms.costs`.
    n_costs: int
    arrivals: Annotated[Any, ARRAY, ARRIVAL]  # Those of the latest trial, as far as there is room,
    arrived: Float64s  # and their class weights.
    arrivals_room: int
    items_room: int
    saved_room: int
    branches_room: int
    frames_room: int
    nodes_room: int


def bring_forward(
    work: PruneBuffers, feature: int, start: int, stop: int, low: int, high: int
) -> int:
    """Put first the items whose rank is from `low` to `high`, and return where they end."""
    items, spill, ranks, found = work.items, work.spill, work.ranks, work.places
    offset, end, n_spilled = feature * work.state.n_rows, start, 0
    for i in range(stop - start):  # In a loop of their own, many scattered reads overlap.
        found[i] = ranks[offset + (items[start + i] & ROW_MASK)]
    for i in range(stop - start):
        items[end] = spill[n_spilled] = items[start + i]
        first = (found[i] >= low) & (found[i] <= high)
        end += first
        n_spilled += 1 - first
    for i in range(n_spilled):
        items[end + i] = spill[i]
    return end


def divide(work: PruneBuffers, frame: Record) -> None:
    """Order a frame's items as missing, then branch by branch, and find the branches' shares."""
    state, node, note = work.state, work.nodes[frame.node], work.notes[frame.node]
    frame.first_branch, frame.n_branches = state.n_branches, node.n_children
    for b in range(node.n_children):
        branch = work.branches[frame.first_branch + b]
        branch.child, branch.stop, branch.share = node.first_child + b, frame.stop, 0.0
    known = frame.start
    frame.in_order &= not work.has_missing[node.feature]
    if frame.in_order:
        k, stop = state.n_classes, frame.start
        for b in range(node.n_children):
            child = node.first_child + b
            stop += int(total(work.class_weights[child * k : (child + 1) * k]))
            work.branches[frame.first_branch + b].stop = stop
    elif node.test == CUT:
        known = bring_forward(work, int(node.feature), frame.start, frame.stop, UNKNOWN, note.cut)
        work.branches[frame.first_branch].stop = known
        stop = known if work.has_missing[node.feature] else frame.start
        known = bring_forward(work, int(node.feature), frame.start, stop, UNKNOWN, UNKNOWN)
    elif frame.stop > frame.start:
        known = _sort_by_branch(work, frame, node)
    state.n_branches += frame.n_branches
    if not frame.trial and frame.n_branches > node.n_children:
        _add_children(work, frame, node)
    frame.n_saved = known - frame.start
    for i in range(frame.n_saved):
        saved, item = work.saved[frame.first_saved + i], work.items[frame.start + i]
        saved.code, saved.weight, saved.old_weight = item, work.weights[item >> SLOT_SHIFT], 0.0
    if frame.trial and note.n_saved:
        _add_saved_rows(work, frame, note)
    state.n_saved += frame.n_saved
    if frame.n_saved:
        _find_shares(work, frame)


def _add_saved_rows(work: PruneBuffers, frame: Record, note: Record) -> None:
    """Copy a trial's items to new space, behind those of the node's missing rows that it lacks."""
    state, saved, place_of = work.state, work.saved, work.place_of
    first, count, start = frame.first_saved, frame.n_saved, state.n_items
    for i in range(first, first + count):
        place_of[saved[i].code & ROW_MASK] = i
    for i in range(note.first_saved, note.first_saved + note.n_saved):
        old = saved[i]
        at = place_of[old.code & ROW_MASK]
        if not (first <= at < first + count and not (saved[at].code ^ old.code) & ROW_MASK):
            at = first + count
            saved[at].code, saved[at].weight = add_item(work, old.code, 0.0), 0.0
            count += 1
        saved[at].weight += old.weight
        saved[at].old_weight = old.weight
    shift = state.n_items - frame.start
    for i in range(frame.start, frame.stop):
        work.items[i + shift] = work.items[i]
    for b in range(frame.first_branch, frame.first_branch + frame.n_branches):
        work.branches[b].stop += shift
    frame.start, frame.stop, frame.n_saved = start, frame.stop + shift, count
    state.n_items = frame.stop


def add_item(work: PruneBuffers, item: int, weight: float) -> int:
    """Append a copy of an item with a weight of its own, and return it."""
    at = work.state.n_items
    work.items[at], work.weights[at] = at << SLOT_SHIFT | (item & ROW_MASK), weight
    work.state.n_items += 1
    return work.items[at]


def _sort_by_branch(work: PruneBuffers, frame: Record, node: Record) -> int:
    """Order items by a test on categories, adding a branch for each that is new to the node."""
    items, branch_of, branches, first = (
        work.items,
        work.branch_of,
        work.branches,
        frame.first_branch,
    )
    offset, count, grouped = node.feature * work.state.n_rows, frame.n_branches, node.test == GROUP
    for b in range(count):
        branches[first + b].rank = work.nodes[node.first_child + b].category + 1
        if not grouped:
            branch_of[branches[first + b].rank] = b + 1
    for i in range(node.first_member, node.first_member + node.n_members):
        branch_of[work.members[i] + 1] = 1
    # Branch b's place is b + 1, and that of the missing items 0. Each has a cursor in every lane.
    cursors, spill, ranks, places = work.cursors, work.spill, work.ranks, work.places
    start, size = frame.start, frame.stop - frame.start
    for lane in range(LANES * (count + 1)):
        cursors[lane] = 0
    for i in range(size):
        spill[i] = items[start + i]
        places[i] = ranks[offset + (spill[i] & ROW_MASK)]
    for i in range(size):
        rank = places[i]
        place = branch_of[rank]
        if place == 0 and rank != UNKNOWN:
            place = 2
            if not grouped:
                branch = branches[first + count]
                branch.child, branch.rank, branch.share = NO_CHILD, rank, 0.0
                count = place = branch_of[rank] = count + 1
                for lane in range(LANES):
                    cursors[LANES * place + lane] = 0
        places[i] = lane = LANES * place + (i & (LANES - 1))
        cursors[lane] += 1
    at = start
    for lane in range(LANES * (count + 1)):
        at, cursors[lane] = at + cursors[lane], at
    for i in range(size):
        lane = places[i]
        at = cursors[lane]
        items[at], cursors[lane] = spill[i], at + 1
    known = cursors[LANES - 1]
    for b in range(count):
        branch_of[branches[first + b].rank] = 0
        branches[first + b].stop = cursors[LANES * (b + 2) - 1]
    for i in range(node.first_member, node.first_member + node.n_members):
        branch_of[work.members[i] + 1] = 0
    frame.n_branches = count
    return known


def _add_children(work: PruneBuffers, frame: Record, node: Record) -> None:
    """Move a node's children to the end of the tree, where the new ones can join them."""
    first = work.state.n_nodes
    for b in range(frame.n_branches):
        branch, child = work.branches[frame.first_branch + b], work.nodes[first + b]
        if branch.child == NO_CHILD:
            make_leaf(child)
            note = work.notes[first + b]
            child.category, note.origin, note.share = branch.rank - 1, NO_CHILD, 0.0
        else:
            work.nodes[first + b], work.notes[first + b] = (
                work.nodes[branch.child],
                work.notes[branch.child],
            )
        branch.child = first + b
    node.first_child, node.n_children = first, frame.n_branches
    work.state.n_nodes += frame.n_branches


def _find_shares(work: PruneBuffers, frame: Record) -> None:
    start, total = frame.start + frame.n_saved, 0.0
    for b in range(frame.first_branch, frame.first_branch + frame.n_branches):
        branch = work.branches[b]
        known = work.notes[branch.child].known if frame.trial and branch.child != NO_CHILD else 0.0
        for i in range(start, branch.stop):
            known += work.weights[work.items[i] >> SLOT_SHIFT]
        branch.share, start = known, branch.stop
        total += known
    for b in range(frame.first_branch, frame.first_branch + frame.n_branches):
        share = work.branches[b].share / total
        work.branches[b].share = share if share > EPSILON else 0.0


def weigh_missing(work: PruneBuffers, frame: Record, share: float, old_share: float) -> None:
    """Give a frame's missing items the weights that they have in one branch."""
    for i in range(frame.first_saved, frame.first_saved + frame.n_saved):
        saved = work.saved[i]
        work.weights[saved.code >> SLOT_SHIFT] = saved.weight * share - saved.old_weight * old_share
