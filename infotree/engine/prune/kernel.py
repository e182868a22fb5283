"""C4.5's collapsing and pessimistic pruning, with subtree raising."""

import math

from infotree.engine.estimates import estimated_errors
from infotree.engine.grow.apply_split import make_leaf
from infotree.engine.grow.histogram import at_least, bits_of, gain_of
from infotree.engine.grow.kernel import OUT_OF_ROOM
from infotree.engine.jit.kernel import kernel
from infotree.engine.jit.types import (
    Record,
)
from infotree.engine.prune.subtree_raising import (
    ANY_RANK,
    NO_CHILD,
    ROW_MASK,
    SLOT_SHIFT,
    Pruning,
    add_item,
    bring_forward,
    divide,
    weigh_missing,
)
from infotree.measures.formulas import EPSILON
from infotree.model.node_record import LEAF, MULTIWAY

COLLAPSE_SLACK = 1e-3  # A subtree must save more training errors than this.
PRUNING_SLACK = 0.1  # A simpler tree may be expected to make this many more errors.

FIRST_SAMPLE, LEAST_SAMPLED, SAMPLE_SURPLUS = 16, 400, 1.3

COLLAPSE = -1  # As a budget: collapse instead of pruning.
ARRIVED, DESCENDING, ESTIMATING, DECIDING = range(4)  # The stages of a frame.
KEEP, REPLACE, RAISE = 0, 1, 2  # The verdicts on a node.


@kernel
def advance(work: Pruning, budget: int) -> int:
    """Prune, children first, up to the first decision after `budget` items have been routed."""
    state = work.state
    if budget == COLLAPSE:
        _collapse(work)
        return 0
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
            _decide(work, frame)
            if budget <= 0:
                break
        elif frame.node == NO_CHILD or work.nodes[frame.node].test == LEAF:
            _visit_leaf(work, frame)
            state.n_frames -= 1
        else:
            frame.first_saved, frame.first_free = state.n_saved, state.n_items
            divide(work, frame)
            frame.stage, frame.next_branch = DESCENDING, 0
            budget -= frame.stop - frame.start + frame.n_branches
    return 0


def _weight_and_errors(work: Pruning, node: int, added: bool) -> tuple[float, float]:
    """Return those of a node as a leaf, with `work.counts` added to its class weights if asked."""
    k, weight, majority = work.state.n_classes, 0.0, 0.0
    for label in range(k):
        total = work.class_weights[node * k + label] if node != NO_CHILD else 0.0
        total += work.counts[label] if added else 0.0
        weight, majority = weight + total, max(majority, total)
    return weight, weight - majority


def _collapse(work: Pruning) -> None:
    """Make a leaf of each subtree that saves no training errors; note those as its `estimate`."""
    for index in range(work.state.n_nodes - 1, -1, -1):
        node, (_, errors) = work.nodes[index], _weight_and_errors(work, index, False)
        below = errors if node.test == LEAF else 0.0
        for child in range(node.first_child, node.first_child + node.n_children):
            below += work.notes[child].estimate
        work.notes[index].estimate = below
        if below >= errors - COLLAPSE_SLACK:
            make_leaf(node)


def _has_room(work: Pruning, frame: Record) -> bool:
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


def _push(work: Pruning, node: int, trial: bool, start: int, stop: int) -> None:
    parent, frame = work.frames[work.state.n_frames - 1], work.frames[work.state.n_frames]
    frame.node, frame.start, frame.stop = node, start, stop
    frame.trial, frame.raised, frame.stage = trial, parent.raised, ARRIVED
    work.state.n_frames += 1


def _visit_leaf(work: Pruning, frame: Record) -> None:
    state, k = work.state, work.state.n_classes
    for label in range(k):
        work.counts[label] = 0.0
    items, counts, labels, weights = work.items, work.counts, work.labels, work.weights
    for i in range(frame.start, frame.stop if frame.trial or frame.raised else frame.start):
        counts[labels[items[i] & ROW_MASK]] += weights[items[i] >> SLOT_SHIFT]
    for label in range(k if frame.raised and not frame.trial else 0):
        work.class_weights[frame.node * k + label] = counts[label]
    weight, errors = _weight_and_errors(work, frame.node, frame.trial)
    estimate = estimated_errors(weight, errors, state.confidence, state.z)
    if not frame.trial:
        work.notes[frame.node].estimate = estimate
    else:
        before = work.notes[frame.node].estimate if frame.node != NO_CHILD else 0.0
        state.as_raised += estimate - before


def _start_of(work: Pruning, frame: Record, b: int) -> int:
    """Return where a branch's items start while the missing ones stand before them."""
    return work.branches[frame.first_branch + b - 1].stop - frame.n_saved if b else frame.start


def _descend(work: Pruning, frame: Record) -> None:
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


def _reweigh(work: Pruning, frame: Record) -> None:
    """Bring a node's class weights and gain into line with the rows that it has now."""
    k, weights, missing, terms = work.state.n_classes, work.class_weights, work.counts, work.terms
    own, note, missing_weight = frame.node * k, work.notes[frame.node], 0.0
    note.first_saved, note.n_saved = frame.first_saved, frame.n_saved
    for label in range(k):
        weights[own + label] = missing[label] = missing[k + label] = 0.0
    for i in range(frame.first_saved, frame.first_saved + frame.n_saved):
        missing[work.labels[work.saved[i].code & ROW_MASK]] += work.saved[i].weight
        missing_weight += work.saved[i].weight
    after = known = 0.0
    for b in range(frame.first_branch, frame.first_branch + frame.n_branches):
        child, share, size = work.branches[b].child, work.branches[b].share, 0.0
        for label in range(k):
            weights[own + label] += weights[child * k + label]
            part = missing[2 * k + label] = weights[child * k + label] - share * missing[label]
            missing[k + label] += part
            size += part
        after += bits_of(terms, missing, 2 * k, 3 * k) if frame.raised else 0.0
        work.notes[child].known, work.notes[child].share = size, share
        known += size
    if frame.raised:
        before = bits_of(terms, missing, k, 2 * k)
        work.nodes[frame.node].gain = gain_of(before, after, known, known + missing_weight)


def _estimate(work: Pruning, frame: Record) -> None:
    """Estimate a node's errors as a leaf and as a subtree, and find its heaviest child."""
    state, most = work.state, 0.0
    weight, errors = _weight_and_errors(work, frame.node, False)
    state.node, state.as_subtree = frame.node, 0.0
    state.as_leaf = estimated_errors(weight, errors, state.confidence, state.z)
    for b in range(frame.n_branches):
        child = work.branches[frame.first_branch + b].child
        state.as_subtree += work.notes[child].estimate
        weight, _ = _weight_and_errors(work, child, False)
        # A tie goes to the last branch; those that raising added are not in order.
        later = not b or work.nodes[child].category >= work.nodes[state.heaviest].category
        if weight - most > EPSILON or (later and at_least(weight, most)):
            frame.next_branch, most, state.heaviest = b, weight, child
    state.as_raised, state.sampled = state.as_leaf if state.raising else math.inf, 1.0
    if state.raising and work.nodes[state.heaviest].test != LEAF:
        state.as_raised, state.sampled = work.notes[state.heaviest].estimate, 0.0


def _trial_is_open(state: Record) -> bool:
    """Return whether more rows must be tried. More never lower an estimate, if none is missing."""
    lost = state.sampling and not at_least(state.as_subtree + PRUNING_SLACK, state.as_raised)
    return state.sampled < 1 and not lost


def _start_trial(work: Pruning, frame: Record) -> None:
    """Send the other branches' rows, or enough of them to lose, down the heaviest branch."""
    state, b, share = work.state, frame.next_branch, 1.0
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


def _decide(work: Pruning, frame: Record) -> None:
    state, node, note = work.state, work.nodes[frame.node], work.notes[frame.node]
    state.n_items, state.n_branches = frame.first_free, frame.first_branch
    if at_least(min(state.as_subtree, state.as_raised) + PRUNING_SLACK, state.as_leaf):
        state.verdict, note.estimate, state.n_saved = REPLACE, state.as_leaf, frame.first_saved
        make_leaf(node)
    elif at_least(state.as_subtree + PRUNING_SLACK, state.as_raised):
        state.verdict, frame.stage, state.n_saved = RAISE, ARRIVED, frame.first_saved
        frame.raised, work.nodes[state.heaviest].category = True, node.category
        work.nodes[frame.node] = work.nodes[state.heaviest]
        note.origin, note.cut = work.notes[state.heaviest].origin, work.notes[state.heaviest].cut
        return
    else:
        state.verdict, note.estimate = KEEP, state.as_subtree
    state.n_frames -= 1
