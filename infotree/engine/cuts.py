"""The best cut of a numeric column.

The result is that of scoring every cut in ascending order. But most blocks of a list are passed
over, because a bound shows that no cut inside them could win.
"""

import math

import numpy as np

from infotree.data.encoding import UNKNOWN
from infotree.engine.compiling import Record, jitable
from infotree.engine.counting import at_least, count_classes, known_bits, rate, term, two_way_gain
from infotree.engine.layout import Node, Tally
from infotree.measures.formulas import EPSILON, choice_cost, gain
from infotree.tree.structure import CUT, GROUP

MAX_SIDE_MINIMUM = 25.0  # C4.5 never asks more of a side than this.
BOUND_SLACK = 1e-4  # Bits per class; it covers the weights that `term` takes for zero.
TINY = 1e-200  # In place of a zero that would be divided by.
FIRST_MARGIN, MARGIN_GROWTH = 4 * EPSILON, 64


@jitable
def offer_cut(
    node: Node,
    tally: Tally,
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
    before = known_bits(node, tally)
    best_end, top, choices = _survey(
        node, tally, first_level, first_block, n_blocks, known, side, before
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
        _, top, _, _, _, _ = _scan(node, tally, first_block, n_blocks, known, side, before, rival)
        if top < offer.rival:
            return
    # Near-ties go to the earlier cut, so cuts a little below the best can change the winner.
    margin, sure = FIRST_MARGIN, False
    best = left = 0.0
    below = above = 0
    while not sure:
        floor = max(best_end, needed) - margin
        best, top, sure, below, above, left = _scan(
            node, tally, first_block, n_blocks, known, side, before, floor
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


@jitable
def _survey(
    node: Node,
    tally: Tally,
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
        tally.lefts[at], tally.cells[at] = 0.0, term(terms, tally.known[slot])
    best, top, choices, left = -math.inf, -math.inf, 0, 0.0
    for block in range(first_block, n_blocks):
        start, left = left, left + tally.sizes[block]
        inside = 0
        if tally.lows[block] < tally.highs[block]:
            inside = _count_cuts(node, tally, block, start, known, side)
        slope = least_bits = count_terms = 0.0
        if inside:
            middle = (start + left) / 2
            low, high = np.log2(max(middle, TINY)), np.log2(max(known - middle, TINY))
            slope, least_bits = low - high, start * low + (known - start) * high
            tally.slopes[block], tally.tangents[block] = slope, least_bits
        for slot in range(k):
            at = block * k + slot
            moved = tally.counts[at]
            part = tally.lefts[at + k] = tally.lefts[at] + moved
            cell = tally.cells[at + k] = term(terms, part) + term(terms, tally.known[slot] - part)
            least_bits -= max(tally.cells[at], cell - slope * moved)
            count_terms += cell
        bound = gain(before, least_bits - k * BOUND_SLACK, weight)
        tally.bounds[block] = bound if inside else -math.inf
        tally.gains[block] = -math.inf
        choices, top = choices + inside, max(top, tally.bounds[block])
        if block + 1 < n_blocks and at_least(min(left, known - left), side):
            low_at, high_at = first_level + tally.highs[block], first_level + tally.lows[block + 1]
            if first_level < 0 or node.levels[low_at] + node.rules.min_gap < node.levels[high_at]:
                tally.gains[block] = two_way_gain(node, before, count_terms, left, known)
                best = max(best, tally.gains[block])
                choices += 1
    return best, max(top, best), choices


@jitable
def _count_cuts(
    node: Node, tally: Tally, block: int, left: float, known: float, side: float
) -> int:
    """Return how many cuts inside a block leave enough weight on both sides."""
    entries, shift, count = node.entries, node.state.rank_shift, 0
    start, stop = tally.ends[block - 1], tally.ends[block] - 1
    if at_least(min(left, known - left - tally.sizes[block]), side):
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


@jitable
def _scan(
    node: Node,
    tally: Tally,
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
    state, entries, terms, lefts = node.state, node.entries, node.terms, tally.left
    k, unit, shift, rank_shift = state.n_present, state.unit, state.class_shift, state.rank_shift
    rows, classes = (1 << shift) - 1, (1 << (rank_shift - shift)) - 1
    record = top = 0.0 if node.rules.must_gain else -math.inf
    sure, below, above, best_left, passed = True, 0, 0, 0.0, 0.0
    for block in range(first_block, n_blocks):
        skipped, wanted = tally.bounds[block], max(floor, record + EPSILON)
        if skipped > wanted:
            first, last = _narrow(node, tally, block, before - wanted * state.weight)
            skipped = wanted
            if first < last:
                sure, top = sure and skipped <= record + EPSILON, max(top, skipped)
                for slot in range(k):
                    lefts[slot] = tally.lefts[block * k + slot]
                count_classes(node, tally.ends[block - 1], first, lefts, 0)
                left = count_terms = 0.0
                for slot in range(k):
                    cell = term(terms, lefts[slot]) + term(terms, tally.known[slot] - lefts[slot])
                    tally.by_slot[slot] = cell
                    left, count_terms = left + lefts[slot], count_terms + cell
                for i in range(first, last):
                    slot = node.slots[(entries[i] >> shift) & classes]
                    weight = 1.0 if unit else node.weights[entries[i] & rows]
                    lefts[slot] += weight
                    left += weight
                    cell = term(terms, lefts[slot]) + term(terms, tally.known[slot] - lefts[slot])
                    count_terms += cell - tally.by_slot[slot]
                    tally.by_slot[slot] = cell
                    low, high = entries[i] >> rank_shift, entries[i + 1] >> rank_shift
                    if low < high and at_least(min(left, known - left), side):
                        gained = two_way_gain(node, before, count_terms, left, known)
                        if gained > record + EPSILON:
                            sure = sure or gained > top + EPSILON
                            record, below, above, best_left = gained, low, high, left
                        top = max(top, gained)
        sure, top = sure and skipped <= record + EPSILON, max(top, skipped)
        passed += tally.sizes[block]
        gained = tally.gains[block]
        if gained > record + EPSILON:
            sure = sure or gained > top + EPSILON
            record, best_left = gained, passed
            below, above = tally.highs[block], tally.lows[block + 1]
        top = max(top, gained)
    return record, top, sure, below, above, best_left


@jitable
def _narrow(node: Node, tally: Tally, block: int, most_bits: float) -> tuple[int, int]:
    """Return the range of a block's entries after which a cut may leave fewer than `most_bits`.

    The bound of `_survey` is linear in the class weights, so it can follow the rows cheaply.
    """
    state, entries, rates = node.state, node.entries, tally.by_slot
    k, unit, shift, rank_shift = state.n_present, state.unit, state.class_shift, state.rank_shift
    rows, classes = (1 << shift) - 1, (1 << (rank_shift - shift)) - 1
    bits = tally.tangents[block] - k * BOUND_SLACK
    for slot in range(k):
        at = block * k + slot
        rise = tally.cells[at + k] - tally.cells[at]
        rates[slot] = tally.slopes[block] - rise / max(tally.counts[at], TINY)
        bits -= tally.cells[at]
    stop = tally.ends[block] - 1
    first, last = stop, 0
    for i in range(tally.ends[block - 1], stop):
        entry = entries[i]
        weight = 1.0 if unit else node.weights[entry & rows]
        bits += weight * rates[node.slots[(entry >> shift) & classes]]
        possible = (bits < most_bits) & (entry >> rank_shift != entries[i + 1] >> rank_shift)
        first, last = min(first, stop - possible * (stop - i)), max(last, possible * (i + 1))
    return first, last
