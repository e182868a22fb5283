"""The rounds of boosting on cross-entropy.

A row's gradient is y − p for each class, and its curvature p(1 − p). With two classes, drawing rows
in proportion to |y − p| makes each class's count the sum of the gradients of one sign, so a test
that gains information on the sample is one that parts positive gradients from negative ones. The
ordinary grower therefore finds the tests, and a Newton step on all the rows fills in the nodes.

With more classes, each round's tests part two random halves of them, as in Schapire's boosting
with output codes (1997). The steps still serve every class.
"""

import math
from typing import Annotated, Any, NamedTuple

from infotree.data.ranks import UNKNOWN
from infotree.engine.grow.kernel import ALL_STEPS, advance
from infotree.engine.grow.records import LIST, Growth, Histogram, PartitionBuffer, SplitContext
from infotree.engine.grow.sort_kernel import select_rows
from infotree.engine.jit.kernel import kernel
from infotree.engine.jit.types import (
    ARRAY,
    RECORD,
    Float64s,
    Int32s,
    Int64s,
    Record,
    UInt8s,
    inlined,
    record_type,
)
from infotree.engine.leaves import make_leaf
from infotree.model.node_record import CUT, LEAF

grow, select = advance.function, select_rows.function

NO_LIMIT = 2**62
LARGEST_STEP = 1.0  # Where the curvature vanishes, Newton's method overshoots.
LEAST_PROBABILITY = 1e-100  # A product of steps could never lift one that had reached zero.
TINY = 1e-12
RANDOM = record_type(seed=int)
MULTIPLIER, INCREMENT, MODULUS = 0x5DEECE66D, 11, 2**48  # Those of drand48.


class RoundParams(NamedTuple):
    """How the next trees are fitted, besides their `SplitParams`."""

    learning_rate: float
    least_drawn: float  # The share of the rows that is drawn, however well they are fitted.
    most_drawn: float  # In rows.
    prior_rows: float  # A node's step leans toward its parent's by so many average rows.


class Boosting(NamedTuple):
    """The table, and one model's opinion of its rows."""

    random: Annotated[Any, RECORD, RANDOM]
    n_rows: int
    n_lists: int
    entries: Int64s  # The sorted lists of all the rows.
    lists: Annotated[Any, ARRAY, LIST]
    ranks: Int32s  # columns × rows
    labels: Int32s
    weights: Float64s  # Zero for a row that is held out.
    most_draws: Int64s  # The weights, rounded up.
    probabilities: Float64s  # rows × classes
    steps: Float64s  # nodes × classes: what each node of every tree adds to the scores.
    # Working space: by row,
    marks: UInt8s
    order: Int32s  # Each node's rows are together.
    spill: Int32s
    # by class, and by rank,
    halves: Int64s
    factors: Float64s
    branches: UInt8s  # All ones between uses.
    # and by node of the latest tree.
    starts: Int64s
    stops: Int64s
    gradients: Float64s  # × classes
    curvatures: Float64s


@kernel
def boost_rounds(
    node: SplitContext,
    growth: Growth,
    histogram: Histogram,
    spill: PartitionBuffer,
    model: Boosting,
    params: RoundParams,
    roots: Int64s,
    n_rounds: int,
) -> int:
    """Add trees after those in `growth`, noting their roots; return how many there was room for."""
    state = node.state
    for turn in range(n_rounds):
        root = roots[turn] = state.n_nodes
        _plant(node, growth, model, params)
        if state.n_tasks and grow(
            node, growth, histogram, spill, ALL_STEPS, 0, NO_LIMIT, NO_LIMIT, NO_LIMIT
        ):
            return turn
        _sort_rows(growth, model, root, state.n_nodes)
        if state.n_classes == 2:
            _descend(growth, model, params, root, state.n_nodes, 2)
        else:
            _descend(growth, model, params, root, state.n_nodes, state.n_classes)
    return n_rounds


def _uniform(random: Record) -> float:
    seed = (int(random.seed) * MULTIPLIER + INCREMENT) & (MODULUS - 1)
    random.seed = seed
    return seed * (1 / MODULUS)


def _plant(node: SplitContext, growth: Growth, model: Boosting, params: RoundParams) -> None:
    """Draw the rows of a new tree, and make its root the grower's only task."""
    state, k, root = node.state, node.state.n_classes, node.state.n_nodes
    _halve_classes(model, k)
    unit = _draw_rows(node, model, params, 2) if k == 2 else _draw_rows(node, model, params, k)
    entries, shift = node.entries, state.class_shift
    select(model.entries, model.lists, entries, growth.lists, model.marks, model.n_lists, shift)
    n_drawn, n_entries = growth.lists[0].stop, growth.lists[model.n_lists - 1].stop
    mask = (1 << (state.rank_shift - shift)) - 1
    for i in range(n_entries if k > 2 else 0):
        label = (entries[i] >> shift) & mask
        entries[i] += (model.halves[label] - label) << shift
    for label in range(k):
        growth.class_weights[root * k + label] = 0.0
    for i in range(n_drawn):
        row = entries[i] & ((1 << shift) - 1)
        growth.class_weights[root * k + (entries[i] >> shift)] += node.weights[row]
    make_leaf(growth.nodes[root])
    task = growth.tasks[0]
    task.node, task.unit, task.seed = root, unit, int(_uniform(model.random) * 2**31)
    task.first_list, task.n_lists, task.free_entry = 0, model.n_lists, n_entries
    task.depth = task.first_fraction = task.n_fractions = task.free_fraction = 0
    state.n_nodes, state.n_tasks = root + 1, n_drawn > 1 and node.params.max_depth > 0


def _halve_classes(model: Boosting, k: int) -> None:
    """Put each of three or more classes in one of two random halves, neither empty."""
    count = 0
    while k > 2 and not 0 < count < k:
        count = 0
        for label in range(k):
            model.halves[label] = _uniform(model.random) < 0.5
            count += model.halves[label]


@inlined
def _draw_rows(node: SplitContext, model: Boosting, params: RoundParams, k: int) -> bool:
    """Draw rows with chances in proportion to their gradients; return whether none came twice."""
    draws, total, weight = node.weights, TINY, 0.0
    for row in range(model.n_rows):
        half, error = model.halves[model.labels[row]], 0.0
        for label in range(k):
            error += (model.halves[label] ^ half) * model.probabilities[row * k + label]
        draws[row] = error * model.weights[row]
        total, weight = total + draws[row], weight + model.weights[row]
    scale, most = min(max(total, params.least_drawn * weight), params.most_drawn) / total, 0
    for row in range(model.n_rows):
        count = min(int(draws[row] * scale + _uniform(model.random)), model.most_draws[row])
        draws[row], model.marks[row], most = count, count > 0, max(most, count)
    return most <= 1


def _sort_rows(growth: Growth, model: Boosting, root: int, stop: int) -> None:
    """Part all the rows, drawn or not, among the nodes of the latest tree."""
    order, spill, branches = model.order, model.spill, model.branches
    for row in range(model.n_rows):
        order[row] = row
    model.starts[0], model.stops[0] = 0, model.n_rows
    for place in range(stop - root):
        node = growth.nodes[root + place]
        if node.test == LEAF:
            continue
        start, end, column = model.starts[place], model.stops[place], node.feature * model.n_rows
        is_cut, missing, cut = node.test == CUT, int(node.missing_branch), 0
        if is_cut:  # Any cut between the drawn rows is as good, and varying it smooths the sum.
            cut = int(node.below + _uniform(model.random) * (node.above - node.below))
            node.below, node.above = cut, cut + 1
        _set_branches(growth, model, node, 0)
        branches[UNKNOWN] = missing
        middle, n_second = start, 0
        for i in range(start, end):
            row = order[i]
            rank = model.ranks[column + row]
            if is_cut:
                branch = int(rank > cut) | int(rank == UNKNOWN) & missing
            elif node.n_members:
                branch = int(branches[rank])
            else:
                branch = int(rank != UNKNOWN) | missing
            order[middle] = spill[n_second] = row
            middle, n_second = middle + 1 - branch, n_second + branch
        for i in range(n_second):
            order[middle + i] = spill[i]
        _set_branches(growth, model, node, 1)
        child = node.first_child - root
        model.starts[child], model.stops[child] = start, middle
        model.starts[child + 1], model.stops[child + 1] = middle, end


def _set_branches(growth: Growth, model: Boosting, node: Record, branch: int) -> None:
    for i in range(node.first_member, node.first_member + node.n_members):
        model.branches[growth.members[i] + 1] = branch


@inlined
def _descend(
    growth: Growth, model: Boosting, params: RoundParams, root: int, stop: int, k: int
) -> None:
    """Give the latest tree's nodes their Newton steps, and move the rows' probabilities by them."""
    gradients, curvatures, steps = model.gradients, model.curvatures, model.steps
    for place in range(stop - root - 1, -1, -1):
        _add_up(growth, model, root, place, k)
    weight = curvature = 0.0
    for label in range(k):
        weight += growth.class_weights[root * k + label]
        curvature += curvatures[label] / k
    prior = params.prior_rows * curvature / weight + TINY
    for label in range(k):
        steps[root * k + label] = gradients[label] / (curvatures[label] + prior)
    rate = params.learning_rate * (k - 1) / k  # Friedman's factor: the k scores move at once.
    for place in range(stop - root):
        node, at = growth.nodes[root + place], (root + place) * k
        nats = weight = 0.0
        for label in range(k):
            step = steps[at + label]
            for child in range(node.first_child, node.first_child + node.n_children):
                cell = (child - root) * k + label
                own = (gradients[cell] + prior * step) / (curvatures[cell] + prior)
                steps[child * k + label] = own
                nats += curvatures[cell] * (own - step) ** 2 / 2
            steps[at + label] = max(min(rate * step, LARGEST_STEP), -LARGEST_STEP)
            weight += growth.class_weights[at + label]
        node.gain = nats * (k - 1) / k / math.log(2) / weight
        if node.test == LEAF:
            _move(model, place, at, k)


@inlined
def _add_up(growth: Growth, model: Boosting, root: int, place: int, k: int) -> None:
    """Sum a node's class weights, gradients and curvatures over all the training rows."""
    node, counts, at = growth.nodes[root + place], growth.class_weights, place * k
    gradients, curvatures, base = model.gradients, model.curvatures, root * k
    for cell in range(at, at + k):
        counts[base + cell] = gradients[cell] = curvatures[cell] = 0.0
    for child in range(node.first_child - root, node.first_child - root + node.n_children):
        for label in range(k):
            counts[base + at + label] += counts[base + child * k + label]
            gradients[at + label] += gradients[child * k + label]
            curvatures[at + label] += curvatures[child * k + label]
    if node.test != LEAF:
        return
    if k == 2:  # The second class says it all, and its sums fit in registers.
        first = second = expected = curvature = 0.0
        for i in range(model.starts[place], model.stops[place]):
            row = model.order[i]
            weight, p = model.weights[row], model.probabilities[2 * row + 1]
            hit = weight * model.labels[row]
            first, second, expected = first + (weight - hit), second + hit, expected + weight * p
            curvature += weight * p * (1 - p)
        counts[base + at], counts[base + at + 1] = first, second
        gradients[at], gradients[at + 1] = expected - second, second - expected
        curvatures[at] = curvatures[at + 1] = curvature
        return
    for i in range(model.starts[place], model.stops[place]):
        row = model.order[i]
        weight = model.weights[row]
        counts[base + at + model.labels[row]] += weight
        for label in range(k):
            p = model.probabilities[row * k + label]
            gradients[at + label] -= weight * p
            curvatures[at + label] += weight * p * (1 - p)
    for cell in range(at, at + k):
        gradients[cell] += counts[base + cell]


@inlined
def _move(model: Boosting, place: int, first_step: int, k: int) -> None:
    """Add a leaf's steps to its rows' scores, which multiplies their probabilities."""
    probabilities, factors = model.probabilities, model.factors
    for label in range(k):
        factors[label] = math.exp(model.steps[first_step + label])
    for i in range(model.starts[place], model.stops[place]):
        at, total = model.order[i] * k, 0.0
        for label in range(k):
            total += probabilities[at + label] * factors[label]
        scale = 1 / total
        for label in range(k):
            moved = probabilities[at + label] * factors[label] * scale
            probabilities[at + label] = moved + LEAST_PROBABILITY
