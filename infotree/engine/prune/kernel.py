"""Visiting a tree from the leaves up, to gather the estimates that `c45.prune` decides by.

It is this recursion, with a stack of frames in place of calls:

    prune(node, rows):
        divide the rows among the branches                                      ARRIVED
        prune each branch                                                       DESCENDING
        estimate the node as a leaf and as it is; find its heaviest branch      ESTIMATING
        send the other branches' rows down that one, changing nothing: a trial  DECIDING
        keep the node, make it a leaf, or raise that branch and prune again     DECIDED

A trial's frames only divide and descend, and its leaves add up `as_raised`.
"""

import math

from infotree.algorithms import c45
from infotree.algorithms.c45 import Pruning
from infotree.algorithms.costs import estimated_cost, training_cost
from infotree.algorithms.criteria import Criterion, gain_of_branches, total
from infotree.engine.jit.kernel import kernel
from infotree.engine.jit.types import OUT_OF_ROOM, Pointer, Record
from infotree.engine.leaves import make_leaf
from infotree.engine.prune.rerouting import (
    ANY_RANK,
    NO_CHILD,
    ROW_MASK,
    SLOT_SHIFT,
    PruneBuffers,
    add_item,
    bring_forward,
    divide,
    weigh_missing,
)
from infotree.measures.formulas import EPSILON
from infotree.model.node_record import LEAF, MULTIWAY

FIRST_SAMPLE, LEAST_SAMPLED, SAMPLE_SURPLUS = 16, 400, 1.3

ARRIVED, DESCENDING, ESTIMATING, DECIDING, DECIDED = range(5)  # The stages of a frame.


@kernel
def advance(work: PruneBuffers, budget: int) -> int:
    """Prune, children first, until `budget` items have been routed.

    It stops at a decision, which `state` then holds and the next call carries out.
    """
    state = work.state
    while state.n_frames:
        frame = work.frames[state.n_frames - 1]
        if not _has_room(work, frame):
            return OUT_OF_ROOM
        if frame.stage == DESCENDING:
            _descend(work, frame)
        elif frame.stage == ESTIMATING:
            if state.raising:
                _reweigh(work, frame)
            _estimate(work, frame)
            frame.stage = DECIDING
        elif frame.stage == DECIDING and _trial_is_open(state):
            _start_trial(work, frame)
        elif frame.stage == DECIDING:
            state.verdict = c45.prune(state.as_leaf, state.as_subtree, state.as_raised)
            frame.stage = DECIDED
            if budget <= 0:
                break
        elif frame.stage == DECIDED:
            _carry_out(work, frame)
        elif frame.node == NO_CHILD or work.nodes[frame.node].test == LEAF:
            _visit_leaf(work, frame)
            state.n_frames -= 1
        else:
            frame.first_saved, frame.first_free = state.n_saved, state.n_items
            divide(work, frame)
            frame.stage, frame.next_branch = DESCENDING, 0
            budget -= frame.stop - frame.start + frame.n_branches
    return 0


def _weight(work: PruneBuffers, node: int) -> float:
    k = work.state.n_classes
    return total(work.class_weights[node * k : (node + 1) * k])


def _as_leaf(work: PruneBuffers, class_weights: Pointer, node: int) -> float:
    state, costs = work.state, work.costs[0 : work.n_costs]
    counts = class_weights[node * state.n_classes : (node + 1) * state.n_classes]
    return estimated_cost(counts, costs, state.confidence, state.z)


@kernel
def collapse(work: PruneBuffers) -> None:
    """Collapse the tree, and note the training errors of each node's leaves as its `estimate`."""
    k, costs = work.state.n_classes, work.costs[0 : work.n_costs]
    for index in range(work.state.n_nodes - 1, -1, -1):
        node = work.nodes[index]
        errors = training_cost(work.class_weights[index * k : (index + 1) * k], costs)
        below = errors if node.test == LEAF else 0.0
        for child in range(node.first_child, node.first_child + node.n_children):
            below += work.notes[child].estimate
        work.notes[index].estimate = below
        if c45.collapses(errors, below):
            make_leaf(node)


def _has_room(work: PruneBuffers, frame: Record) -> bool:
    state, size, items, saved, branches = work.state, frame.stop - frame.start, 0, 0, 0
    if frame.stage == DECIDING:
        items = frame.first_free + size
    elif frame.stage == ARRIVED and frame.node != NO_CHILD and work.nodes[frame.node].test != LEAF:
        node, old = work.nodes[frame.node], work.notes[frame.node].n_saved * frame.trial
        items = state.n_items + size + old if old else 0
        saved = state.n_saved + size + old if work.has_missing[node.feature] else 0
        new = min(size, work.n_ranks[node.feature]) if node.test == MULTIWAY else 0
        branches = node.n_children + new
    state.items_needed, state.saved_needed = items, saved
    state.branches_needed, state.frames_needed = state.n_branches + branches, state.n_frames + 1
    state.nodes_needed = state.n_nodes + branches
    return (
        state.items_needed <= work.items_room
        and state.saved_needed <= work.saved_room
        and state.branches_needed <= work.branches_room
        and state.frames_needed <= work.frames_room
        and state.nodes_needed <= work.nodes_room
    )


def _push(work: PruneBuffers, node: int, trial: bool, start: int, stop: int) -> None:
    parent, frame = work.frames[work.state.n_frames - 1], work.frames[work.state.n_frames]
    frame.node, frame.start, frame.stop = node, start, stop
    frame.trial, frame.raised, frame.stage = trial, parent.raised, ARRIVED
    frame.in_order = parent.in_order and not trial
    work.state.n_frames += 1


def _visit_leaf(work: PruneBuffers, frame: Record) -> None:
    k = work.state.n_classes
    for label in range(k):
        work.counts[label] = 0.0
    items, counts, labels, weights = work.items, work.counts, work.labels, work.weights
    if frame.trial or frame.raised:  # Otherwise it has the rows that it grew from.
        for i in range(frame.start, frame.stop):
            counts[labels[items[i] & ROW_MASK]] += weights[items[i] >> SLOT_SHIFT]
    if frame.trial:
        _note_arrival(work, frame)
    else:
        for label in range(k if frame.raised else 0):
            work.class_weights[frame.node * k + label] = counts[label]
        work.notes[frame.node].estimate = _as_leaf(work, work.class_weights, frame.node)


def _note_arrival(work: PruneBuffers, frame: Record) -> None:
    """Add to the trial what a leaf's estimate becomes with the new rows in `work.counts`."""
    state, k = work.state, work.state.n_classes
    if frame.node != NO_CHILD:
        state.as_raised -= work.notes[frame.node].estimate
        for label in range(k):
            work.counts[label] += work.class_weights[frame.node * k + label]
    state.as_raised += _as_leaf(work, work.counts, 0)
    if state.n_arrivals < work.arrivals_room:
        arrival, above = work.arrivals[state.n_arrivals], work.frames[state.n_frames - 2]
        arrival.node, arrival.parent = frame.node, above.node
        arrival.rank = work.branches[above.first_branch + above.next_branch - 1].rank
        for label in range(k):
            work.arrived[state.n_arrivals * k + label] = work.counts[label]
    state.n_arrivals += 1


def _start_of(work: PruneBuffers, frame: Record, b: int) -> int:
    """Return where a branch's items start while the missing ones stand before them."""
    return work.branches[frame.first_branch + b - 1].stop - frame.n_saved if b else frame.start


def _descend(work: PruneBuffers, frame: Record) -> None:
    """Enter a frame's next branch or, after the last, finish with the frame's rows."""
    state, b = work.state, frame.next_branch
    if b and frame.n_saved and (b < frame.n_branches or not frame.trial):
        start, stop = _start_of(work, frame, b - 1), work.branches[frame.first_branch + b - 1].stop
        bring_forward(work, int(work.nodes[frame.node].feature), start, stop, 1, ANY_RANK)
    if b < frame.n_branches:
        branch, start = work.branches[frame.first_branch + b], _start_of(work, frame, b)
        old = work.notes[branch.child].share if branch.child != NO_CHILD else 0.0
        weigh_missing(work, frame, branch.share, old)
        frame.next_branch += 1
        if branch.stop > start or not frame.trial:
            _push(work, branch.child, frame.trial, start, branch.stop)
        return
    weigh_missing(work, frame, 1.0, 1.0)
    if frame.trial:
        state.n_saved, state.n_items = frame.first_saved, frame.first_free
        state.n_branches = frame.first_branch
        state.n_frames -= 1
    else:
        frame.stage = ESTIMATING


def _reweigh(work: PruneBuffers, frame: Record) -> None:
    """Bring a node's class weights and gain into line with the rows that it has now."""
    k, weights, missing = work.state.n_classes, work.class_weights, work.counts
    own, note = frame.node * k, work.notes[frame.node]
    note.first_saved, note.n_saved = frame.first_saved, frame.n_saved
    known, branches = missing[k : 2 * k], missing[2 * k : (2 + frame.n_branches) * k]
    for label in range(k):
        weights[own + label] = missing[label] = known[label] = 0.0
    for i in range(frame.first_saved, frame.first_saved + frame.n_saved):
        missing[work.labels[work.saved[i].code & ROW_MASK]] += work.saved[i].weight
    for b in range(frame.n_branches):
        branch, size = work.branches[frame.first_branch + b], 0.0
        for label in range(k):
            weights[own + label] += weights[branch.child * k + label]
            part = weights[branch.child * k + label] - branch.share * missing[label]
            branches[b * k + label] = part
            known[label] += part
            size += part
        work.notes[branch.child].known, work.notes[branch.child].share = size, branch.share
    if frame.raised:
        weight = _weight(work, frame.node)
        work.nodes[frame.node].gain = gain_of_branches(
            Criterion.ENTROPY.value, branches, known, weight
        )


def _estimate(work: PruneBuffers, frame: Record) -> None:
    """Estimate a node's errors as a leaf and as a subtree, and find its heaviest child."""
    state, most = work.state, 0.0
    state.node, state.as_subtree, state.n_arrivals = frame.node, 0.0, 0
    state.as_leaf = _as_leaf(work, work.class_weights, frame.node)
    for b in range(frame.n_branches):
        child = work.branches[frame.first_branch + b].child
        state.as_subtree += work.notes[child].estimate
        weight = _weight(work, child)
        # The branches that raising added are not in order.
        later = not b or work.nodes[child].category >= work.nodes[state.heaviest].category
        if c45.is_heavier(weight, most, later):
            frame.heaviest, most, state.heaviest = b, weight, child
    state.as_raised, state.sampled = state.as_leaf if state.raising else math.inf, 1.0
    if state.raising and work.nodes[state.heaviest].test != LEAF:
        state.as_raised, state.sampled = work.notes[state.heaviest].estimate, 0.0


def _trial_is_open(state: Record) -> bool:
    """Return whether more rows must be tried. More never lower an estimate, if none is missing."""
    lost = state.sampling and c45.prune(math.inf, state.as_subtree, state.as_raised) == Pruning.KEEP
    return state.sampled < 1 and not lost


def _start_trial(work: PruneBuffers, frame: Record) -> None:
    """Send the other branches' rows, or enough of them to lose, down the heaviest branch."""
    state, b, share = work.state, frame.heaviest, 1.0
    heaviest, alone = work.branches[frame.first_branch + b], work.notes[state.heaviest].estimate
    start, gap = (
        _start_of(work, frame, b),
        heaviest.stop - frame.n_saved - _start_of(work, frame, b),
    )
    others = frame.stop - frame.n_saved - frame.start - gap
    if state.sampling and others >= LEAST_SAMPLED:
        rate = (state.as_raised - alone) / state.sampled if state.sampled else math.inf
        needed = SAMPLE_SURPLUS * (state.as_subtree - alone) / max(rate, EPSILON)
        share = max(needed, 2 * state.sampled, 1 / FIRST_SAMPLE)
    share = share if share * SAMPLE_SURPLUS < 1 else 1.0
    first, count = frame.first_free, int(others * share)
    for i in range(count):
        at = frame.start + int(i * (1 / share))
        work.items[first + i] = work.items[at + gap * (at >= start)]
    state.as_raised, state.sampled, state.n_items = alone, share, first + count
    for i in range(frame.first_saved, frame.first_saved + frame.n_saved):
        add_item(work, work.saved[i].code, work.saved[i].weight * (1 - heaviest.share))
    _push(work, state.heaviest, True, first, state.n_items)


def _carry_out(work: PruneBuffers, frame: Record) -> None:
    state, node, note = work.state, work.nodes[frame.node], work.notes[frame.node]
    state.n_items, state.n_branches = frame.first_free, frame.first_branch
    if state.verdict == Pruning.KEEP:
        note.estimate = state.as_subtree
        state.n_frames -= 1
    elif state.verdict == Pruning.REPLACE:
        note.estimate, state.n_saved = state.as_leaf, frame.first_saved
        make_leaf(node)
        state.n_frames -= 1
    else:  # The node takes its heaviest child's test, and is visited again.
        frame.stage, frame.raised, frame.in_order = ARRIVED, True, False
        state.n_saved = frame.first_saved
        work.nodes[state.heaviest].category = node.category
        work.nodes[frame.node] = work.nodes[state.heaviest]
        note.origin, note.cut = work.notes[state.heaviest].origin, work.notes[state.heaviest].cut
