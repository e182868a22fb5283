"""Improving a two-way tree by growing its upper subtrees again in other ways.

Greedy growth takes the test that looks best now. Here a test is judged by the finished subtree.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from infotree.engine.grow.records import SplitParams
from infotree.engine.grow.sorted_lists import Lists
from infotree.engine.predict.predictor import Predictor
from infotree.learners.ensembles import SEEDS
from infotree.learners.induction import GrowthParams, finished, grow
from infotree.learners.sizing import cheapest_leaves, losses
from infotree.learners.training_rows import LabelledRows
from infotree.model.grafting import grafted
from infotree.model.tree import LEAF, Floats, Tree
from infotree.threads import ThreadPool

N_SUBTREES = 8


def regrown(
    tree: Tree,
    lesson: LabelledRows,
    lists: Lists,
    rules: SplitParams,
    price: float,
    tries: int,
    rng: Generator,
    pool: ThreadPool,
) -> Tree:
    """Return a tree whose loss, plus `price` for each leaf, is no higher than that of `tree`."""
    table, half = lesson.table, max(1, (len(lists.lists) - 1) // 2)
    rules = rules._replace(max_features=half, above_average=False, min_errors=price)

    def pruned(tree: Tree, part: LabelledRows) -> Tree:
        tree = replace(tree, class_weights=part.counts(tree, pool))
        leaves = cheapest_leaves(tree, losses(tree.class_weights), np.array([price]))
        return tree.pruned(leaves[:, 0])

    def cost(tree: Tree) -> Floats:
        return tree.sum_below((losses(tree.class_weights) + price) * (tree.nodes["test"] == LEAF))

    tree, node = pruned(tree, lesson), 0
    for _ in range(N_SUBTREES):
        above = tree.pruned(np.arange(node, len(tree)))  # The node keeps its number.
        fractions = Predictor([above]).paths(lesson, pool)[:, node].toarray()[:, 0]
        here, weights = fractions > 0, None if (fractions % 1 == 0).all() else fractions
        part, depth, rivals = lesson.part(fractions), rules.max_depth - int(tree.depths[node]), []
        for attempt in range(tries):
            recipe = GrowthParams(rules._replace(max_depth=depth, ratio_power=attempt % 2 / 2))
            seed = int(rng.integers(SEEDS))
            draft = grow(table, weights, recipe, pool, lists=lists.select(here), seed=seed)
            rivals.append(pruned(finished(draft.tree), part))
        rival = min(rivals, key=lambda each: cost(each)[0])
        if cost(rival)[0] < cost(tree)[node]:
            tree = grafted(tree, {node: rival})
        later = np.flatnonzero(tree.n_leaves[node + 1 :] > 2)
        if not len(later):
            break
        node += 1 + int(later[0])
    return tree
