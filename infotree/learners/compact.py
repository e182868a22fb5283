"""One small, accurate tree: taught by a forest, or on large tables by the rows alone."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from infotree.data.encoding import Encoded
from infotree.engine.grow.records import TWO_GROUPS, SplitParams
from infotree.engine.grow.sorted_lists import sort_columns
from infotree.learners.ensembles import Report
from infotree.learners.induction import GrowthParams, finished, grow, limited
from infotree.learners.inventing import INVENTED_PER_REAL, certain, distinct_rows, make_lesson
from infotree.learners.regrowing import regrown
from infotree.learners.sizing import Mask, Prunings, losses, smoothed
from infotree.learners.training_rows import LabelledRows
from infotree.measures.formulas import EPSILON, gain, total_bits, xlog2x
from infotree.model.tree import LEAF, Floats, Tree
from infotree.threads import ThreadPool

RULES = SplitParams(
    ratio_power=0.5,
    min_cases=1,
    min_errors=1,
    charge=1,
    must_gain=True,
    above_average=True,
    nominal=TWO_GROUPS,
    missing_bits=3,
    missing_bits_per_class=0.72,  # What chance alone gains: half a nat for each degree of freedom.
)
PARENT_ROWS = 2  # How far a node's probabilities lean toward its parent's.

FEWEST_TAUGHT_ROWS = 20  # With fewer, the forest has nothing to teach.
# Beyond these sizes, inventing rows costs much and adds little.
MOST_TAUGHT_ROWS, MOST_TAUGHT_CELLS = 25_000, 8_000_000
WANTED_COPIES, MOST_COPIES = 1_000, 10  # Of all the real rows together, and of each.
MOST_TRIES, SEARCHED_CELLS = 4, 4_000_000
PRICE_MARGIN = 0.6  # The search keeps more leaves than are likely to be chosen.
GROUP_CAUTION = 3  # Invented rows repeat a category's accidents, so groups are charged more.
TAUGHT_SHARE = 0.4  # Of the loss that decides the size.


def compact_tree(
    table: Encoded,
    weights: Floats | None,
    rng: Generator,
    pool: ThreadPool,
    *,
    max_depth: int | None,
    max_leaves: int | None,
    report: Report,
) -> Tree:
    """Return the tree, calling `report` now and then with the share of the work that is done."""
    rules = limited(RULES, max_depth, max_leaves)
    total = len(table.labels) if weights is None else float(weights.sum())
    copies = int(np.clip(round(WANTED_COPIES / total), 1, MOST_COPIES))
    width = len(table.columns) + len(table.schema.classes)
    cells = total * copies * (1 + INVENTED_PER_REAL) * width
    if not FEWEST_TAUGHT_ROWS <= total <= MOST_TAUGHT_ROWS or cells > MOST_TAUGHT_CELLS:
        lists = sort_columns(table, pool, table.usable_columns)
        recipe = GrowthParams(rules._replace(min_cases=2))
        draft = grow(table, weights, recipe, pool, lists=lists, report=lambda w: report(w / total))
        tree = finished(draft.tree)
        counts, loss = tree.class_weights, losses(tree.class_weights)
        leaves = Prunings(tree, loss, total).best(loss, max_leaves)
    else:
        distinct = distinct_rows(table, weights)
        tree, taught = _taught(*distinct, rules, copies, max_leaves, rng, pool, report)
        counts = tree.class_weights + taught / (copies * INVENTED_PER_REAL)
        prunings, loss = _prunings(tree, tree.class_weights, taught)
        leaves = prunings.best(loss, max_leaves)
    estimates = smoothed(tree, counts, PARENT_ROWS)
    return replace(tree, estimates=estimates, weighted=weights is not None).pruned(leaves)


def _prunings(tree: Tree, real: Floats, taught: Floats) -> tuple[Prunings, Floats]:
    """Return the subtrees that suit the lesson, and the losses that choose among them."""
    n_rows = real[0].sum()
    loss = losses(taught * (n_rows / taught[0].sum()))
    return Prunings(tree, loss, n_rows), TAUGHT_SHARE * loss + (1 - TAUGHT_SHARE) * losses(real)


def _taught(
    table: Encoded,
    weights: Floats,
    rules: SplitParams,
    copies: int,
    max_leaves: int | None,
    rng: Generator,
    pool: ThreadPool,
    report: Report,
) -> tuple[Tree, Floats]:
    """Return a tree that counts the real rows, and the lesson's counts at its nodes."""
    lesson = make_lesson(table, weights, copies, rng, pool)
    report(0.3)
    scaled = ("min_cases", "min_errors", "charge", "missing_bits", "missing_bits_per_class")
    rules = rules._replace(**{name: copies * getattr(rules, name) for name in scaled})
    rules = rules._replace(group_charge=copies * GROUP_CAUTION)
    lists = sort_columns(lesson.table, pool, table.usable_columns)
    everything = replace(lists, entries=lists.entries.copy())
    tree = finished(grow(lesson.table, None, GrowthParams(rules), pool, lists=everything).tree)
    report(0.4)

    real = LabelledRows(table, certain(table) * weights[:, None])
    if tries := min(MOST_TRIES, SEARCHED_CELLS // lesson.table.ranks.size):
        prunings, loss = _prunings(tree, real.counts(tree, pool), lesson.counts(tree, pool))
        price = PRICE_MARGIN * (1 + INVENTED_PER_REAL) * prunings.price(loss, max_leaves)
        price = copies * max(price, 1)  # In the lesson's rows.
        tree = regrown(tree, lesson, lists, rules, price, tries, rng, pool)
    tree = _without_idle_tests(tree, real.counts(tree, pool).sum(axis=1) < EPSILON)
    return _recounted(tree, real.counts(tree, pool)), lesson.counts(tree, pool)


def _without_idle_tests(tree: Tree, empty: Mask) -> Tree:
    """Return the tree without the tests that send every real row the same way."""
    nodes, thresholds = tree.nodes.copy(), tree.thresholds.copy()
    for node in np.flatnonzero(empty & ~empty[tree.parents])[::-1].tolist():
        parent = tree.parents[node]
        sibling = 2 * tree.nodes["first_child"][parent] + 1 - node
        nodes[parent], thresholds[parent] = nodes[sibling], thresholds[sibling]
    return replace(tree, nodes=nodes, thresholds=thresholds).pruned()


def _recounted(tree: Tree, counts: Floats) -> Tree:
    """Return the tree with these class weights, and the gains that they imply."""
    weights, nodes = counts.sum(axis=1), tree.nodes.copy()
    bits = total_bits(xlog2x(weights), xlog2x(counts).sum(axis=1))
    after = np.bincount(tree.parents[1:], bits[1:], len(tree))
    nodes["gain"] = np.where(nodes["test"] == LEAF, 0, np.maximum(gain(bits, after, weights), 0))
    return replace(tree, nodes=nodes, class_weights=counts)
