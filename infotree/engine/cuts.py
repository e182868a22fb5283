"""The best cut of a numeric column.

The result is that of scoring every cut in ascending order. But most blocks of a list are passed
over, because a bound shows that no cut inside them could win.
"""

import math

import numpy as np

from infotree.data.encoding import UNKNOWN
from infotree.engine.compiling import Record, jitable
from infotree.engine.counting import at_least, bits_of, rate, term, two_way_gain
from infotree.engine.layout import Node, Tally
from infotree.measures.formulas import EPSILON, choice_cost, gain
from infotree.tree.structure import CUT, GROUP

MAX_SIDE_MINIMUM = 25.0  # C4.5 never asks more of a side than this.
BOUND_SLACK = 1e-4  # Bits per class; it covers the weights that `term` takes for zero.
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
    before = bits_of(node.terms, tally.known, 0, node.state.n_present)
    best_end, choices = _survey(
        node, tally, first_level, first_block, n_blocks, known, side, before
    )
    if choices == 0:
        return
    charge = rules.charge * choice_cost(float(choices), node.state.weight) if rules.charge else 0.0
    needed = charge if rules.must_gain else -math.inf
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
) -> tuple[float, int]:
    """Score the cuts between blocks and bound the others; return the best, and count them all.

    The bits after a cut are g(left size) − Σ h(left weight of a class), with g and each h convex.
    Within a block, g lies above its tangent and each h below its chord.
    """
    k, terms, weight = node.state.n_present, node.terms, node.state.weight
    for slot in range(k):
        tally.left[slot], tally.cells[slot] = 0.0, term(terms, tally.known[slot])
    best, choices, left = -math.inf, 0, 0.0
    for block in range(first_block, n_blocks):
        start, left = left, left + tally.sizes[block]
        inside = 0
        if tally.lows[block] < tally.highs[block]:
            inside = _count_cuts(node, tally, block, start, known, side)
        slope = least_bits = count_terms = 0.0
        if inside:
            middle = (start + left) / 2
            low, high = np.log2(max(middle, 1e-300)), np.log2(max(known - middle, 1e-300))
            slope, least_bits = low - high, start * low + (known - start) * high
        for slot in range(k):
            moved = tally.counts[block * k + slot]
            tally.left[slot] += moved
            cell = term(terms, tally.left[slot]) + term(terms, tally.known[slot] - tally.left[slot])
            least_bits -= max(tally.cells[slot], cell - slope * moved)
            tally.cells[slot] = cell
            count_terms += cell
        bound = gain(before, least_bits - k * BOUND_SLACK, weight)
        tally.bounds[block] = bound if inside else -math.inf
        tally.gains[block] = -math.inf
        choices += inside
        if block + 1 < n_blocks and at_least(min(left, known - left), side):
            low_at, high_at = first_level + tally.highs[block], first_level + tally.lows[block + 1]
            if first_level < 0 or node.levels[low_at] + node.rules.min_gap < node.levels[high_at]:
                tally.gains[block] = two_way_gain(node, before, count_terms, left, known)
                best = max(best, tally.gains[block])
                choices += 1
    return best, choices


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
    """Take the cuts in order, passing over blocks that stay below `floor`.

    Return the winner's gain, a bound on all gains, whether a full scan would surely have the same
    winner, the ranks on either side of it, and the weight to its left.
    """
    state, entries, terms, lefts = node.state, node.entries, node.terms, tally.left
    k, unit, shift, rank_shift = state.n_present, state.unit, state.class_shift, state.rank_shift
    rows, classes = (1 << shift) - 1, (1 << (rank_shift - shift)) - 1
    record = top = 0.0 if node.rules.must_gain else -math.inf
    sure, below, above, best_left, passed = True, 0, 0, 0.0, 0.0
    for slot in range(k):
        lefts[slot] = 0.0
    for block in range(first_block, n_blocks):
        bound = tally.bounds[block]
        if bound > record + EPSILON and bound >= floor:
            left, count_terms = passed, 0.0
            for slot in range(k):
                cell = term(terms, lefts[slot]) + term(terms, tally.known[slot] - lefts[slot])
                tally.cells[slot] = cell
                count_terms += cell
            last = tally.ends[block] - 1
            for i in range(tally.ends[block - 1], last + 1):
                slot = node.slots[(entries[i] >> shift) & classes]
                weight = 1.0 if unit else node.weights[entries[i] & rows]
                lefts[slot] += weight
                left += weight
                cell = term(terms, lefts[slot]) + term(terms, tally.known[slot] - lefts[slot])
                count_terms += cell - tally.cells[slot]
                tally.cells[slot] = cell
                low, high = entries[i] >> rank_shift, entries[min(i + 1, last)] >> rank_shift
                if low < high and at_least(min(left, known - left), side):
                    gained = two_way_gain(node, before, count_terms, left, known)
                    if gained > record + EPSILON:
                        sure = sure or gained > top + EPSILON
                        record, below, above, best_left = gained, low, high, left
                    top = max(top, gained)
        else:
            sure = sure and bound <= record + EPSILON
            top = max(top, bound)
            for slot in range(k):
                lefts[slot] += tally.counts[block * k + slot]
        passed += tally.sizes[block]
        gained = tally.gains[block]
        if gained > record + EPSILON:
            sure = sure or gained > top + EPSILON
            record, best_left = gained, passed
            below, above = tally.highs[block], tally.lows[block + 1]
        top = max(top, gained)
    return record, top, sure, below, above, best_left
