"""The growing loop: take the top task, collect offers, split, and partition."""

import math

from infotree.engine.grow.apply_split import FEW_BRANCHES, make_children, plan_tasks, record_test
from infotree.engine.grow.histogram import bits_of, term
from infotree.engine.grow.partition import partition_few, partition_many
from infotree.engine.grow.records import Growth, Histogram, PartitionBuffer, SplitContext
from infotree.engine.grow.select_split import choose, draw_offer, make_offer
from infotree.engine.jit.kernel import kernel
from infotree.measures.formulas import EPSILON

# The steps of the loop. OFFER and PARTITION can be shared among threads, by column.
ENTER, OFFER, SPLIT, PARTITION = 1, 2, 4, 8
ALL_STEPS = ENTER | OFFER | SPLIT | PARTITION
OUT_OF_ROOM, TOO_LARGE = -1, -2
WORK_PER_LIST = 30  # In entries.


@kernel
def advance(
    node: SplitContext,
    growth: Growth,
    histogram: Histogram,
    spill: PartitionBuffer,
    steps: int,
    first: int,
    last: int,
    budget: int,
    largest: int,
) -> int:
    """Do some `steps` of the top task, on its lists from `first` to `last`.

    With ALL_STEPS, go on to further tasks until `budget` entries are done, or return TOO_LARGE on
    entering one with more than `largest`. Return OUT_OF_ROOM if a split must be tried again with
    longer arrays, and otherwise the number of blocks in `histogram`.
    """
    here, grown, counted, spilled = node, growth, histogram, spill
    state, rules, n_blocks = here.state, here.rules, 0
    by_gain_alone = not (
        rules.ratio_power or rules.charge or rules.above_average or rules.every_cut
    )
    # The steps are spelled out here because numba optimises a function again in every caller.
    while True:
        if steps & ENTER:
            _enter(here, grown)
            if state.n_entries > largest:
                return TOO_LARGE
            budget -= state.n_entries + WORK_PER_LIST * state.n_offers
        stop = min(last, state.n_offers)
        if steps & OFFER:
            seed, tried, found = grown.tasks[state.n_tasks - 1].seed, 0, False
            rival = -math.inf
            for place in range(max(first, 1), stop):
                if rules.max_features:
                    if tried >= rules.max_features and found:
                        break
                    seed = draw_offer(grown.offers, place, stop, seed)
                offer = grown.offers[place]
                offer.rival = rival
                n_blocks = make_offer(here, counted, grown.columns[offer.column], offer)
                rival = max(rival, offer.gain) if by_gain_alone and offer.made else rival
                tried += offer.alive
                found = found or (offer.made and (offer.score > EPSILON or not rules.must_gain))
        if steps & SPLIT:
            state.winner = choose(state, rules, grown.columns, grown.offers)
            offer = grown.offers[state.winner]
            if state.winner:
                if grown.columns[offer.column].nominal:  # Its count table has been overwritten.
                    n_blocks = make_offer(here, counted, grown.columns[offer.column], offer)
                if not make_children(here, counted, grown, offer, n_blocks):
                    return OUT_OF_ROOM
                if not plan_tasks(here, grown, offer):
                    return OUT_OF_ROOM
                record_test(here, counted, grown, offer, n_blocks)
            else:
                state.finished_weight += state.weight
                state.n_tasks, state.n_growing = state.n_tasks - 1, 0
        if steps & PARTITION and state.n_growing:
            for place in range(first, stop):
                if grown.offers[place].alive and state.n_branches <= FEW_BRANCHES:
                    partition_few(here, grown, spilled, grown.offers[place])
                elif grown.offers[place].alive:
                    partition_many(here, grown, spilled, grown.offers[place])
        if steps != ALL_STEPS or state.n_tasks == 0 or budget <= 0:
            return n_blocks


def _enter(node: SplitContext, growth: Growth) -> None:
    """Make the top task the current node."""
    state = node.state
    task = growth.tasks[state.n_tasks - 1]
    state.node, state.unit = task.node, task.unit
    # Only a sibling's subtree can have changed these weights, and no other row's.
    for i in range(task.first_fraction, task.first_fraction + task.n_fractions):
        node.weights[growth.fraction_rows[i]] = growth.fraction_weights[i] * task.share
    n_present, weight = 0, 0.0
    for label in range(state.n_classes):
        total = growth.class_weights[task.node * state.n_classes + label]
        node.slots[label] = n_present if total > 0 else 0  # Any row of the others weighs nothing.
        node.present[n_present], node.totals[n_present] = label, total
        n_present += total > 0
        weight += total
    n_offers = size = 0
    for i in range(task.first_list, task.first_list + task.n_lists):
        each, offer = growth.lists[i], growth.offers[n_offers]
        offer.column, offer.start, offer.stop = each.column, each.start, each.stop
        offer.alive, offer.made = True, False
        n_offers += each.stop > each.start
        size += each.stop - each.start
    state.n_present, state.weight, state.n_offers = n_present, weight, n_offers
    state.weight_term, state.bits = (
        term(node.terms, weight),
        bits_of(node.terms, node.totals, 0, n_present),
    )
    state.n_rows, state.n_entries = growth.offers[0].stop - growth.offers[0].start, size
