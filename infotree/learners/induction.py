"""Growing a tree by some rules."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from infotree.data.encoding import Encoded
from infotree.data.schema import Schema
from infotree.engine.grow.builder import Grower, Grown, Setting
from infotree.engine.grow.parallel import grow_all
from infotree.engine.grow.records import ONE_VALUE, SplitParams
from infotree.engine.grow.sorted_lists import Lists, sort_columns
from infotree.learners.thresholds import place_thresholds
from infotree.measures.formulas import EPSILON
from infotree.model.tree import LEAF, MULTIWAY, NODE, Floats, Tree, make_leaves
from infotree.threads import ThreadPool

C45_SIDE_SHARE = 0.1


def c45_rules(
    min_cases: float = 2, *, binary_splits: bool = False, min_gap: float = 0
) -> SplitParams:
    """Return C4.5's rules; `SplitParams()` are ID3's."""
    rules = SplitParams(
        ratio_power=1,
        min_cases=min_cases,
        side_share=C45_SIDE_SHARE,
        charge=1,
        must_gain=True,
        above_average=True,
        min_gap=min_gap,
    )
    return rules._replace(nominal=ONE_VALUE) if binary_splits else rules


def limited(
    rules: SplitParams, max_depth: int | None = None, max_leaves: int | None = None
) -> SplitParams:
    """Return the rules, made no deeper than any limit on depth or on leaves allows."""
    for depth in (max_depth, max_leaves and max_leaves - 1):
        if depth is not None and depth < rules.max_depth:
            rules = rules._replace(max_depth=depth)
    return rules


@dataclass(frozen=True)
class GrowthParams:
    """Everything that decides how a tree is grown."""

    rules: SplitParams
    observed_thresholds: bool = False  # See `place_thresholds`.
    max_leaf_nodes: int | None = None


class Draft(NamedTuple):
    """A tree whose nodes are not yet in order; `finished` makes it a proper one."""

    tree: Tree
    cuts: NDArray[np.intp]  # The rank of each observed threshold.


def root_grower(
    table: Encoded,
    lists: Lists,
    weights: Floats | None,
    rules: SplitParams,
    seed: int = 0,
    table_weight: float | None = None,
) -> Grower:
    """Return a grower at the root of the rows in `lists`. `weights` covers the whole table.

    Rows that are one node of a larger tree need that tree's `table_weight`.
    """
    labels, n_rows = table.labels, lists.lists["stop"][0]
    if n_rows < len(labels):
        rows = lists.entries[:n_rows] & ((1 << lists.class_shift) - 1)
        labels, weights = labels[rows], None if weights is None else weights[rows]
    totals = np.bincount(labels, weights, len(table.schema.classes)).astype(np.float64)
    setting = Setting(table, lists, rules, table_weight or totals.sum())
    return Grower(setting, lists.entries, lists.lists, totals, weights, seed=seed)


def grow(
    table: Encoded,
    weights: Floats | None,
    recipe: GrowthParams,
    pool: ThreadPool,
    *,
    lists: Lists | None = None,
    seed: int = 0,
    table_weight: float | None = None,
    report: Callable[[float], None] = lambda _: None,
) -> Draft:
    """Grow a tree on the whole table, or on the rows and columns of `lists`, which it consumes."""
    limit = recipe.max_leaf_nodes
    rules = limited(recipe.rules, max_leaves=limit)
    lists = lists or sort_columns(table, pool)
    grower = root_grower(table, lists, weights, rules, seed, table_weight)
    grown = grow_all(grower, pool, report)
    del grower, lists  # The lists are the largest thing in memory.
    nodes = grown.nodes.view(NODE)
    if limit is not None:
        make_leaves(nodes, ~best_first(grown, table.schema, limit))
    thresholds, cuts = place_thresholds(
        table, nodes, observed=recipe.observed_thresholds, pool=pool
    )
    tree = Tree(table.schema, nodes, grown.class_weights, thresholds, grown.members)
    return Draft(tree if weights is None else replace(tree, weighted=True), cuts)


def best_first(grown: Grown | Tree, schema: Schema, max_leaves: int) -> NDArray[np.bool_]:
    """Mark the nodes that are split if the most bits gained always go first, within a limit.

    A split that would exceed the limit is skipped. Empty branches count as leaves.
    """
    nodes = grown.nodes
    bits = np.round(nodes["gain"] * grown.class_weights.sum(axis=1) / EPSILON)
    split, n_leaves, n_queued = np.zeros(len(nodes), dtype=bool), 1, 1
    queue: list[tuple[Any, int, int]] = [(0, 0, 0)]
    while queue and n_leaves < max_leaves:
        index = heapq.heappop(queue)[2]
        test, feature, first, count = nodes[index].item()[:4]
        added = (len(schema.columns[feature].values) if test == MULTIWAY else count) - 1
        if test != LEAF and n_leaves + added <= max_leaves:
            split[index], n_leaves = True, n_leaves + added
            for child in range(first, first + count):
                heapq.heappush(queue, (-bits[child], n_queued, child))
                n_queued += 1
    return split


def finished(draft: Tree) -> Tree:
    """Return a tree in order: breadth first, branches by category, and none that is weightless."""
    tree = draft.pruned()
    multiway = tree.nodes["test"] == MULTIWAY
    if not multiway.any():
        return tree
    parents = tree.parents
    weightless = (tree.weights < EPSILON) & multiway[parents]
    order = np.lexsort((tree.nodes["category"], weightless, parents))
    if not weightless.any() and (order[1:] > order[:-1]).all():
        return tree
    tree.nodes["n_children"] -= np.bincount(parents[weightless], minlength=len(tree))
    return replace(
        tree,
        nodes=tree.nodes.take(order),
        class_weights=tree.class_weights[order],
        thresholds=tree.thresholds[order],
    ).pruned()
