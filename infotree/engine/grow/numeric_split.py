"""The best cut of a numeric column.

The result is that of scoring every cut in ascending order. But most blocks of a list are passed
over, because a bound shows that no cut inside them could win.
"""

import math

import numpy as np

from infotree.data.ranks import UNKNOWN
from infotree.engine.grow.histogram import (
    at_least,
    count_classes,
    known_bits,
    rate,
    term,
    two_way_gain,
)
from infotree.engine.grow.records import Histogram, SplitContext
from infotree.engine.jit.types import (
    Record,
)
from infotree.measures.formulas import EPSILON, choice_cost, gain
from infotree.model.node_record import CUT, GROUP

MAX_SIDE_MINIMUM = 25.0  # C4.5 never asks more of a side than this.
BOUND_SLACK = 1e-4  # Bits per class; it covers the weights that `term` takes for zero.
TINY = 1e-200  # In place of a zero that would be divided by.
FIRST_MARGIN, MARGIN_GROWTH = 4 * EPSILON, 64


def offer_cut(
    node: SplitContext,
    histogram: Histogram,
    offer: Record,
    first_level: int,
    first_block: int,
    n_blocks: int,
    known: float,
    missing_branch: int,
) -> None:
    """Offer the best cut that sends blocks from `first_block` on left, if it betters the offer."""
    rules = node.rules
    by_size = rules.side_share * known / node.state.n_declared_classes
    side = offer.side_minimum = max(rules.min_cases, min(by_size, MAX_SIDE_MINIMUM))
    before = known_bits(node, histogram)
    best_end, top, choices = _survey(
        node, histogram, first_level, first_block, n_blocks, known, side, before
    )
    if choices == 0:
        return
    charge = rules.charge * choice_cost(float(choices), node.state.weight) if rules.charge else 0.0
    needed = charge if rules.must_gain else -math.inf
    if top < max(needed, offer.rival) and not rules.every_cut:
        return
    # This scan only rules a column out: the rival depends on the threads, and no result may.
    rival = offer.rival - EPSILON
    if best_end < rival:
        _, top, _, _, _, _ = _scan(
            node, histogram, first_block, n_blocks, known, side, before, rival
        )
        if top < offer.rival:
            return
    # Near-ties go to the earlier cut, so cuts a little below the best can change the winner.
    margin, sure = FIRST_MARGIN, False
    best = left = 0.0
    below = above = 0
    while not sure:
        floor = max(best_end, needed) - margin
        best, top, sure, below, above, left = _scan(
            node, histogram, first_block, n_blocks, known, side, before, floor
        )
        sure = sure or top < needed
        margin *= MARGIN_GROWTH
    if offer.made and best - charge <= offer.gain - offer.charge + EPSILON:
        return
    offer.gain, offer.charge, offer.choices = best, charge, choices
    offer.below, offer.above, offer.missing_branch = below, above, missing_branch
    offer.test = CUT if below != UNKNOWN else GROUP
    if best - needed >= EPSILON:
        rate(node, offer, term(node.terms, left) + term(node.terms, known - left), known)


def _survey(
    node: SplitContext,
    histogram: Histogram,
    first_level: int,
    first_block: int,
    n_blocks: int,
    known: float,
    side: float,
    before: float,
) -> tuple[float, float, int]:
    """Score the cuts between blocks and bound the others; return the best, a bound, and a count.

    The bits after a cut are g(left size) − Σ h(left weight of a class), with g and each h convex.
    Within a block, g lies above its tangent and each h below its chord.
    """
    k, terms, weight = node.state.n_present, node.terms, node.state.weight
    for slot in range(k):
        at = first_block * k + slot
        histogram.lefts[at], histogram.cells[at] = 0.0, term(terms, histogram.known[slot])
    best, top, choices, left = -math.inf, -math.inf, 0, 0.0
    for block in range(first_block, n_blocks):
        start, left = left, left + histogram.sizes[block]
        inside = 0
        if histogram.lows[block] < histogram.highs[block]:
            inside = _count_cuts(node, histogram, block, start, known, side)
        slope = least_bits = count_terms = 0.0
        if inside:
            middle = (start + left) / 2
            low, high = np.log2(max(middle, TINY)), np.log2(max(known - middle, TINY))
            slope, least_bits = low - high, start * low + (known - start) * high
            histogram.slopes[block], histogram.tangents[block] = slope, least_bits
        for slot in range(k):
            at = block * k + slot
            moved = histogram.counts[at]
            part = histogram.lefts[at + k] = histogram.lefts[at] + moved
            cell = histogram.cells[at + k] = term(terms, part) + term(
                terms, histogram.known[slot] - part
            )
            least_bits -= max(histogram.cells[at], cell - slope * moved)
            count_terms += cell
        bound = gain(before, least_bits - k * BOUND_SLACK, weight)
        histogram.bounds[block] = bound if inside else -math.inf
        histogram.gains[block] = -math.inf
        choices, top = choices + inside, max(top, histogram.bounds[block])
        if block + 1 < n_blocks and at_least(min(left, known - left), side):
            low_at, high_at = (
                first_level + histogram.highs[block],
                first_level + histogram.lows[block + 1],
            )
            if first_level < 0 or node.levels[low_at] + node.rules.min_gap < node.levels[high_at]:
                histogram.gains[block] = two_way_gain(node, before, count_terms, left, known)
                best = max(best, histogram.gains[block])
                choices += 1
    return best, max(top, best), choices


def _count_cuts(
    node: SplitContext, histogram: Histogram, block: int, left: float, known: float, side: float
) -> int:
    """Return how many cuts inside a block leave enough weight on both sides."""
    entries, shift, count = node.entries, node.state.rank_shift, 0
    start, stop = histogram.ends[block - 1], histogram.ends[block] - 1
    if at_least(min(left, known - left - histogram.sizes[block]), side):
        for i in range(start, stop):
            count += entries[i] >> shift != entries[i + 1] >> shift
        return count
    rows, unit = (1 << node.state.class_shift) - 1, node.state.unit
    for i in range(start, stop):
        left += 1.0 if unit else node.weights[entries[i] & rows]
        count += (entries[i] >> shift != entries[i + 1] >> shift) & at_least(
            min(left, known - left), side
        )
    return count


def _scan(
    node: SplitContext,
    histogram: Histogram,
    first_block: int,
    n_blocks: int,
    known: float,
    side: float,
    before: float,
    floor: float,
) -> tuple[float, float, bool, int, int, float]:
    """Take the cuts in order, passing over those that are bound to stay below `floor`.

    Return the winner's gain, a bound on all gains, whether a full scan would surely have the same
    winner, the ranks on either side of it, and the weight to its left.
    """
    state, entries, terms, lefts = node.state, node.entries, node.terms, histogram.left
    k, unit, shift, rank_shift = state.n_present, state.unit, state.class_shift, state.rank_shift
    rows, classes = (1 << shift) - 1, (1 << (rank_shift - shift)) - 1
    record = top = 0.0 if node.rules.must_gain else -math.inf
    sure, below, above, best_left, passed = True, 0, 0, 0.0, 0.0
    for block in range(first_block, n_blocks):
        skipped, wanted = histogram.bounds[block], max(floor, record + EPSILON)
        if skipped > wanted:
            first, last = _narrow(node, histogram, block, before - wanted * state.weight)
            skipped = wanted
            if first < last:
                sure, top = sure and skipped <= record + EPSILON, max(top, skipped)
                for slot in range(k):
                    lefts[slot] = histogram.lefts[block * k + slot]
                count_classes(node, histogram.ends[block - 1], first, lefts, 0)
                left = count_terms = 0.0
                for slot in range(k):
                    cell = term(terms, lefts[slot]) + term(
                        terms, histogram.known[slot] - lefts[slot]
                    )
                    histogram.by_slot[slot] = cell
                    left, count_terms = left + lefts[slot], count_terms + cell
                for i in range(first, last):
                    slot = node.slots[(entries[i] >> shift) & classes]
                    weight = 1.0 if unit else node.weights[entries[i] & rows]
                    lefts[slot] += weight
                    left += weight
                    cell = term(terms, lefts[slot]) + term(
                        terms, histogram.known[slot] - lefts[slot]
                    )
                    count_terms += cell - histogram.by_slot[slot]
                    histogram.by_slot[slot] = cell
                    low, high = entries[i] >> rank_shift, entries[i + 1] >> rank_shift
                    if low < high and at_least(min(left, known - left), side):
                        gained = two_way_gain(node, before, count_terms, left, known)
                        if gained > record + EPSILON:
                            sure = sure or gained > top + EPSILON
                            record, below, above, best_left = gained, low, high, left
                        top = max(top, gained)
        sure, top = sure and skipped <= record + EPSILON, max(top, skipped)
        passed += histogram.sizes[block]
        gained = histogram.gains[block]
        if gained > record + EPSILON:
            sure = sure or gained > top + EPSILON
            record, best_left = gained, passed
            below, above = histogram.highs[block], histogram.lows[block + 1]
        top = max(top, gained)
    return record, top, sure, below, above, best_left


def _narrow(
    node: SplitContext, histogram: Histogram, block: int, most_bits: float
) -> tuple[int, int]:
    """Return the range of a block's entries after which a cut may leave fewer than `most_bits`.

    The bound of `_survey` is linear in the class weights, so it can follow the rows cheaply.
    """
    state, entries, rates = node.state, node.entries, histogram.by_slot
    k, unit, shift, rank_shift = state.n_present, state.unit, state.class_shift, state.rank_shift
    rows, classes = (1 << shift) - 1, (1 << (rank_shift - shift)) - 1
    bits = histogram.tangents[block] - k * BOUND_SLACK
    for slot in range(k):
        at = block * k + slot
        rise = histogram.cells[at + k] - histogram.cells[at]
        rates[slot] = histogram.slopes[block] - rise / max(histogram.counts[at], TINY)
        bits -= histogram.cells[at]
    stop = histogram.ends[block] - 1
    first, last = stop, 0
    for i in range(histogram.ends[block - 1], stop):
        entry = entries[i]
        weight = 1.0 if unit else node.weights[entry & rows]
        bits += weight * rates[node.slots[(entry >> shift) & classes]]
        possible = (bits < most_bits) & (entry >> rank_shift != entries[i + 1] >> rank_shift)
        first, last = min(first, stop - possible * (stop - i)), max(last, possible * (i + 1))
    return first, last
