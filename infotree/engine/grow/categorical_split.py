"""The best test of a nominal column, from a count table with one block for each value."""

import math

from infotree.engine.grow.histogram import (
    at_least,
    gain_of,
    known_bits,
    rate,
    split_information_of,
    term,
    two_way_gain,
)
from infotree.engine.grow.records import Histogram, SplitContext
from infotree.engine.jit.types import (
    Pointer,
    Record,
)
from infotree.measures.formulas import EPSILON, choice_cost, gain_ratio, total_bits
from infotree.model.node_record import FRACTIONAL, GROUP, MULTIWAY

FIRST_DECLARED = 1  # The rank of a column's first category.
MANY_CLASSES, FEW_ORDERS = 32, 4  # Among so many classes, only a few large ones order the values.
EXACT_CHOICES = 60  # Beyond this many values, each one simply costs another bit.


def offer_every_value(
    node: SplitContext, histogram: Histogram, offer: Record, n_blocks: int, known: float
) -> None:
    """Offer a branch for each value, if two of them hold enough weight."""
    k, terms = node.state.n_present, node.terms
    size_terms = count_terms = 0.0
    large = 0
    for block in range(1, n_blocks):
        large += at_least(histogram.sizes[block], node.rules.min_cases)
    if large >= 2:
        for block in range(1, n_blocks):
            size_terms += term(terms, histogram.sizes[block])
        for cell in range(k, n_blocks * k):
            count_terms += term(terms, histogram.counts[cell])
        offer.test, after = MULTIWAY, total_bits(size_terms, count_terms)
        offer.gain = gain_of(known_bits(node, histogram), after, known, node.state.weight)
        rate(node, offer, size_terms, known)


def _gain_against_rest(
    node: SplitContext,
    histogram: Histogram,
    counts: Pointer,
    first: int,
    size: float,
    known: float,
    before: float,
) -> float:
    """Return the gain of parting counts[first:] from the rest; −∞ if a side is too light."""
    if not at_least(min(size, known - size), node.rules.min_cases):
        return -math.inf
    count_terms = 0.0
    for slot in range(node.state.n_present):
        part = counts[first + slot]
        count_terms += term(node.terms, part) + term(node.terms, histogram.known[slot] - part)
    return two_way_gain(node, before, count_terms, size, known)


def offer_one_value(
    node: SplitContext, histogram: Histogram, offer: Record, n_blocks: int, known: float
) -> None:
    """Offer the value that has the best gain ratio against the rest, as J48 -B does."""
    k, record = node.state.n_present, 0.0
    before = known_bits(node, histogram)
    for block in range(1, n_blocks):
        size = histogram.sizes[block]
        gained = _gain_against_rest(
            node, histogram, histogram.counts, block * k, size, known, before
        )
        histogram.gains[block] = gained
        if gained > -math.inf:
            offer.made, offer.test = True, GROUP
            size_terms = term(node.terms, size) + term(node.terms, known - size)
            ratio = gain_ratio(gained, split_information_of(node, size_terms, known))
            if ratio > record + EPSILON or histogram.lows[block] == FIRST_DECLARED:
                record, offer.gain, offer.below = ratio, gained, histogram.lows[block]
                rate(node, offer, size_terms, known)


def offer_two_groups(
    node: SplitContext,
    histogram: Histogram,
    offer: Record,
    first_block: int,
    n_blocks: int,
    known: float,
) -> None:
    """Offer the best group found among single values and, in each class's order, prefixes.

    With two classes this finds the best of all groups (Breiman et al., 1984). `histogram.chosen`
    marks the lighter side, so that values unseen here go with the heavier.
    """
    k, n_values = node.state.n_present, n_blocks - first_block
    before = known_bits(node, histogram)
    best, best_size, orders = -math.inf, 0.0, 0
    for turn in range(1 if n_values <= 3 else 2 if k == 2 else k + 1):
        if turn and k > MANY_CLASSES:
            if orders == FEW_ORDERS or histogram.known[turn - 1] * k < known - EPSILON:
                continue
            orders += 1
        for i in range(n_values):
            block = histogram.order[i] = first_block + i
            share = histogram.counts[block * k + max(turn - 1, 0)] / max(
                histogram.sizes[block], EPSILON
            )
            histogram.bounds[block] = share
        if turn:
            _sort(histogram.order, n_values, histogram.bounds)
        size, start, stop = 0.0, 0, 0
        for i in range(n_values):
            block, adding = histogram.order[i], turn > 0 and i > 0
            size = histogram.sizes[block] + (size if adding else 0.0)
            for slot in range(k):
                earlier = histogram.left[slot] if adding else 0.0
                histogram.left[slot] = earlier + histogram.counts[block * k + slot]
            gained = _gain_against_rest(node, histogram, histogram.left, 0, size, known, before)
            if gained > best + EPSILON:
                best, best_size, start, stop = gained, size, 0 if turn else i, i + 1
        for i in range(n_values if stop else 0):
            histogram.chosen[histogram.order[i]] = int(
                (start <= i < stop) == (2 * best_size <= known)
            )
    if best == -math.inf:
        return
    weight, exact = node.state.weight, min(n_values, EXACT_CHOICES)
    cost = choice_cost(float((1 << (exact - 1)) - 1), weight) + (n_values - exact) / weight
    offer.test, offer.gain, offer.charge = GROUP, best, node.rules.group_charge * cost
    offer.missing_branch = FRACTIONAL if first_block else 1 - histogram.chosen[0]
    if best - offer.charge >= EPSILON or not node.rules.must_gain:
        rate(node, offer, term(node.terms, best_size) + term(node.terms, known - best_size), known)


def _sort(order: Pointer, count: int, keys: Pointer) -> None:
    """Shell sort by key: numba's own sorts allocate, and take seconds to compile."""
    gap = 1
    while gap < count // 3:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, count):
            item, at = order[i], i
            while at >= gap and keys[order[at - gap]] > keys[item]:
                order[at] = order[at - gap]
                at -= gap
            order[at] = item
        gap //= 3
