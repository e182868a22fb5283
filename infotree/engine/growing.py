"""The growing loop: take the top task, collect offers, split, and partition."""

from infotree.engine.choosing import choose, make_offers
from infotree.engine.compiling import jitable, kernel, pointers
from infotree.engine.layout import Growth, Node, Spill, Tally
from infotree.engine.partition import partition
from infotree.engine.splitting import make_children, plan_tasks, record_test
from infotree.tree.structure import FRACTIONAL

# The steps of the loop. OFFER and PARTITION can be shared among threads, by column.
ENTER, OFFER, SPLIT, PARTITION = 1, 2, 4, 8
ALL_STEPS = ENTER | OFFER | SPLIT | PARTITION
OUT_OF_ROOM = -1
WORK_PER_LIST = 30  # In entries.


@kernel(compile_seconds=4)
def advance(
    node: Node,
    growth: Growth,
    tally: Tally,
    spill: Spill,
    steps: int,
    first: int,
    last: int,
    budget: int,
    largest: int,
) -> int:
    """Do some `steps` of the top task, on its lists from `first` to `last`.

    With ALL_STEPS, go on to further tasks until `budget` entries are done or one has more than
    `largest`. Return OUT_OF_ROOM if a split must be tried again with longer arrays, and otherwise
    the number of blocks in `tally`.
    """
    here, grown = pointers(node), pointers(growth)
    counted, spilled = pointers(tally), pointers(spill)
    state, n_blocks = here.state, 0
    while True:
        if steps & ENTER:
            size = _enter(here, grown)
            if size > largest:
                return 0
            budget -= size + WORK_PER_LIST * state.n_offers
        stop = min(last, state.n_offers)
        if steps & OFFER:
            seed = grown.tasks[state.n_tasks - 1].seed
            n_blocks = make_offers(
                here, counted, grown.columns, grown.offers, max(first, 1), stop, seed
            )
        if steps & SPLIT and not _split(here, counted, grown):
            return OUT_OF_ROOM
        if steps & PARTITION:
            partition(here, grown, spilled, first, stop)
        if steps != ALL_STEPS or state.n_tasks == 0 or budget <= 0:
            return n_blocks


@jitable
def _enter(node: Node, growth: Growth) -> int:
    """Make the top task the current node, and return how many entries it has."""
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
    state.n_rows, state.n_entries = growth.offers[0].stop - growth.offers[0].start, size
    return size


@jitable
def _split(node: Node, tally: Tally, growth: Growth) -> bool:
    """Split the current node by the best offer, or leave it a leaf; False if out of room."""
    state = node.state
    winner = state.winner = choose(state, node.rules, growth.columns, growth.offers)
    if not winner:
        state.finished_weight += state.weight
        state.n_tasks -= 1
        state.n_growing = 0
        return True
    offer, n_blocks = growth.offers[winner], 0
    if growth.columns[offer.column].nominal:  # Its count table has been overwritten since.
        n_blocks = make_offers(node, tally, growth.columns, growth.offers, winner, winner + 1, 0)
    if not make_children(node, tally, growth, offer, n_blocks):
        return False
    n_missing = tally.ends[0] - offer.start if offer.missing_branch == FRACTIONAL else 0
    if not plan_tasks(node, growth, offer, n_missing):
        return False
    record_test(node, tally, growth, offer, n_blocks)
    return True
