"""Collecting each column's offer at a node, and choosing among them."""

import math

from infotree.engine.grow.categorical_split import (
    offer_every_value,
    offer_one_value,
    offer_two_groups,
)
from infotree.engine.grow.histogram import at_least, bits_of, tabulate
from infotree.engine.grow.numeric_split import offer_cut
from infotree.engine.grow.records import EVERY_VALUE, ONE_VALUE, Histogram, SplitContext
from infotree.engine.jit.types import (
    Pointer,
    Record,
)
from infotree.measures.formulas import EPSILON
from infotree.model.node_record import FRACTIONAL

AVERAGE_SLACK = 1e-3  # C4.5 lets a gain fall this far short of the average.
SMALLEST_BLOCK = 4
SEED_MODULUS, SEED_FACTOR = 2**31 - 1, 48271  # Park and Miller's generator.


def next_seed(seed: int) -> int:
    return (seed % (SEED_MODULUS - 1) + 1) * SEED_FACTOR % SEED_MODULUS


def block_size(n_entries: int, n_classes: int, unit: bool) -> int:
    """Return the size that balances scoring between blocks against scanning inside them."""
    least = 3 * SMALLEST_BLOCK if unit else SMALLEST_BLOCK  # Scanning fractions takes logarithms.
    return least + n_classes + int(math.sqrt(n_entries) / 2)


def make_offer(node: SplitContext, histogram: Histogram, column: Record, offer: Record) -> int:
    """Find a column's best test, and return the number of blocks left in `histogram`."""
    rules, k = node.rules, node.state.n_present
    offer.gain = offer.charge = offer.score = offer.split_information = 0.0
    offer.choices, offer.missing_branch = 0, FRACTIONAL
    by_value = column.nominal or column.first_level >= 0 or rules.every_cut
    least = 1 if by_value else block_size(offer.stop - offer.start, k, node.state.unit)
    n_blocks = tabulate(node, histogram, offer.start, offer.stop, column.common, least)
    known = heaviest = 0.0
    for block in range(1, n_blocks):
        known += histogram.sizes[block]
        if histogram.lows[block] == histogram.highs[block]:
            heaviest = max(heaviest, histogram.sizes[block])
    for slot in range(k):
        histogram.known[slot] = node.totals[slot] - histogram.counts[slot]
    whole = False  # Whether missing values take one branch whole.
    offer.alive = at_least(known - heaviest, rules.min_cases)
    if rules.missing_bits < math.inf and at_least(min(known, histogram.sizes[0]), rules.min_cases):
        offer.alive = True
        told = node.state.bits - bits_of(node.terms, histogram.known, 0, k)
        told -= bits_of(node.terms, histogram.counts, 0, k)
        whole = told > rules.missing_bits + rules.missing_bits_per_class * (k - 1)
    if not offer.alive:
        return n_blocks
    if column.nominal and rules.nominal == EVERY_VALUE:
        offer_every_value(node, histogram, offer, n_blocks, known)
    elif column.nominal and rules.nominal == ONE_VALUE:
        offer_one_value(node, histogram, offer, n_blocks, known)
    else:
        if whole:
            known = node.state.weight
            for slot in range(k):
                histogram.known[slot] = node.totals[slot]
        if column.nominal:
            offer_two_groups(node, histogram, offer, 1 - whole, n_blocks, known)
        else:
            # Starting at block 0 sends the missing rows left; starting after it, right.
            for first in range(1 - whole, 2):
                branch = first if whole else FRACTIONAL
                offer_cut(
                    node, histogram, offer, column.first_level, first, n_blocks, known, branch
                )
    return n_blocks


def draw_offer(offers: Pointer, place: int, last: int, seed: int) -> int:
    """Swap a random one of the lists from `place` on into that place; return the next seed."""
    seed = next_seed(seed)
    offer, other = offers[place], offers[place + seed % (last - place)]
    offer.column, other.column = other.column, offer.column
    offer.start, other.start = other.start, offer.start
    offer.stop, other.stop = other.stop, offer.stop
    return seed


def choose(state: Record, rules: Record, columns: Pointer, offers: Pointer) -> int:
    """Return the position of the winning offer, or 0 (the roster's) if the node is a leaf."""
    total = ordinary_total = 0.0
    count = ordinary = 0
    for i in range(1, state.n_offers):
        if offers[i].made:
            gained = offers[i].gain - offers[i].charge
            total, count = total + gained, count + 1
            if not columns[offers[i].column].many_valued:
                ordinary_total, ordinary = ordinary_total + gained, ordinary + 1
    state.average_gain = ordinary_total / ordinary if ordinary else total / max(count, 1)
    least = state.average_gain - AVERAGE_SLACK if rules.above_average else -math.inf
    winner, record = 0, 0.0 if rules.must_gain else -math.inf
    for i in range(1, state.n_offers):
        offer = offers[i]
        if offer.made and offer.gain - offer.charge >= least and offer.score > record + EPSILON:
            winner, record = i, offer.score
    return 0 if rules.min_score - record > EPSILON else winner
