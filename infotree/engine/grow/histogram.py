"""From a node's list to its count table, and from counts to bits."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from infotree.data.ranks import UNKNOWN
from infotree.engine.grow.records import Histogram, SplitContext
from infotree.engine.jit.types import (
    Pointer,
    Record,
)
from infotree.measures.formulas import EPSILON, gain, gain_ratio, total_bits, xlog2x

N_TERMS = 2**18
PACKED_CLASSES, PACKED_ROWS = 12, 6


@cache
def whole_terms() -> NDArray[np.float64]:
    """Return xlog2x of the first whole numbers: looking up is several times quicker."""
    return xlog2x(np.arange(N_TERMS, dtype=np.float64))


def term(terms: Pointer, x: float) -> float:
    """Return xlog2x(x), or 0 for a weight that is only rounding error."""
    whole = int(x)
    if whole == x and 0 <= whole < N_TERMS:
        return terms[whole]
    return xlog2x(x) if x >= EPSILON else 0.0


def bits_of(terms: Pointer, counts: Pointer, start: int, stop: int) -> float:
    """Return n·H of the class weights counts[start:stop]."""
    size = count_terms = 0.0
    for i in range(start, stop):
        size += counts[i]
        count_terms += term(terms, counts[i])
    return total_bits(term(terms, size), count_terms)


def known_bits(node: SplitContext, histogram: Histogram) -> float:
    """Return n·H of the rows that a test divides."""
    if histogram.sizes[0] == 0:
        return node.state.bits
    return bits_of(node.terms, histogram.known, 0, node.state.n_present)


def gain_of(before: float, after: float, known: float, weight: float) -> float:
    """Return the gain of a test, or 0 if it is within J48's tolerance of that."""
    gained = gain(before, after, weight)
    return gained if abs(gained * known) >= EPSILON else 0.0


def two_way_gain(
    node: SplitContext, before: float, count_terms: float, left: float, known: float
) -> float:
    """Return the gain of sending the weight `left` one way and the rest of `known` the other."""
    size_terms = term(node.terms, left) + term(node.terms, known - left)
    return gain_of(before, total_bits(size_terms, count_terms), known, node.state.weight)


def split_information_of(node: SplitContext, size_terms: float, known: float) -> float:
    """Return the entropy of a test's branch sizes, the unknown rows being one more branch."""
    weight = node.state.weight
    bits = total_bits(node.state.weight_term, size_terms + term(node.terms, weight - known))
    return bits / weight if bits >= EPSILON else 0.0


def rate(node: SplitContext, offer: Record, size_terms: float, known: float) -> None:
    """Make an offer whose gain and charge are set, given Σ xlog2x of its branch sizes."""
    split, power = split_information_of(node, size_terms, known), node.rules.ratio_power
    offer.made = True
    offer.split_information = split
    # The usual powers are spelled out because the general one is slow.
    divisor = split if power == 1 else math.sqrt(split) if power == 0.5 else split**power
    offer.score = gain_ratio(offer.gain - offer.charge, divisor)


def at_least(weight: float, minimum: float) -> bool:
    return minimum - weight < EPSILON


def end_of_rank(entries: Pointer, at: int, stop: int, rank: int, rank_shift: int) -> int:
    """Return the first position from `at` on with a higher rank; the nearer, the quicker."""
    limit, step = (rank + 1) << rank_shift, 1
    while at + step <= stop and entries[at + step - 1] < limit:
        at += step
        step *= 2
    while step > 1:
        step >>= 1
        at += step * ((at + step <= stop) & (entries[min(at + step, stop) - 1] < limit))
    return at


def count_classes(node: SplitContext, start: int, stop: int, counts: Pointer, first: int) -> None:
    """Add the weights of the entries from start to stop to counts[first + slot]."""
    state, entries = node.state, node.entries
    shift, unit = state.class_shift, state.unit
    mask = (1 << (state.rank_shift - shift)) - 1
    if unit and state.n_classes <= PACKED_CLASSES and stop - start >= PACKED_ROWS:
        # All the counters share one register, so no addition waits for memory.
        width = 63 // state.n_classes
        most = (1 << min(width, 62)) - 1
        while start < stop:
            end, packed = min(start + most, stop), 0
            for i in range(start, end):
                packed += 1 << (((entries[i] >> shift) & mask) * width)
            for slot in range(state.n_present):
                counts[first + slot] += (packed >> (node.present[slot] * width)) & most
            start = end
        return
    rows, weights, slots = (1 << shift) - 1, node.weights, node.slots
    if state.n_present == 2 and not unit:  # Likewise, for the commonest case with weights.
        one = other = 0.0
        for i in range(start, stop):
            weight = weights[entries[i] & rows]
            part = weight * slots[(entries[i] >> shift) & mask]  # A comparison would be a branch.
            one, other = one + (weight - part), other + part
        counts[first] += one
        counts[first + 1] += other
        return
    for i in range(start, stop):
        entry = entries[i]
        counts[first + slots[(entry >> shift) & mask]] += 1.0 if unit else weights[entry & rows]


def tabulate(
    node: SplitContext, histogram: Histogram, start: int, stop: int, common: int, least: int
) -> int:
    """Count a list in blocks of at least `least` entries, and return the number of blocks.

    A block never divides a value. The missing rows and the left-out value have their own blocks.
    """
    entries, counts, rest = node.entries, histogram.counts, histogram.left
    k, shift = node.state.n_present, node.state.rank_shift
    left_out = node.state.n_rows > stop - start
    for slot in range(k):
        rest[slot] = node.totals[slot]
    block = common_block = 0
    while block == 0 or start < stop or left_out:
        low = high = UNKNOWN
        last = start
        if block > 0:
            last = min(start + least, stop) - 1
            if left_out and (start == stop or entries[start] >> shift > common):
                low = high = common
                last, common_block, left_out = start, block, False
            else:
                low, high = entries[start] >> shift, entries[last] >> shift
                if left_out and high > common:
                    last = end_of_rank(entries, start, stop, common, shift) - 1
                    high = entries[last] >> shift
                last += 1
        end = end_of_rank(entries, last, stop, high, shift)
        for slot in range(k):
            counts[block * k + slot] = 0.0
        count_classes(node, start, end, counts, block * k)
        size = 0.0
        for slot in range(k):
            size += counts[block * k + slot]
            rest[slot] -= counts[block * k + slot]
        histogram.sizes[block], histogram.ends[block] = size, end
        histogram.lows[block], histogram.highs[block] = low, high
        start = end
        block += 1
    if common_block:
        for slot in range(k):
            counts[common_block * k + slot] = rest[slot]
            histogram.sizes[common_block] += rest[slot]
    return block
