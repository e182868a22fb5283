"""A small, accurate tree."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from infotree.data.encoding import Encoded
from infotree.engine.layout import TWO_GROUPS, Rules
from infotree.engine.sorting import sort_columns
from infotree.learn.ensembles import Report, limited, usable_columns
from infotree.learn.growing import Recipe, grow
from infotree.learn.pessimistic import DEFAULT_CONFIDENCE, simplify
from infotree.threads import Crew
from infotree.tree.structure import Floats, Tree

RULES = Rules(
    ratio_power=0.5,
    min_cases=2,
    charge=1,
    must_gain=True,
    above_average=True,
    nominal=TWO_GROUPS,
    missing_bits=3,
    missing_bits_per_class=0.72,
)
PARENT_ROWS = 4


def compact_tree(
    table: Encoded,
    weights: Floats | None,
    rng: Generator,
    crew: Crew,
    *,
    max_depth: int | None,
    max_leaves: int | None,
    report: Report,
) -> Tree:
    """Grow, prune and smooth a tree."""
    recipe = Recipe(limited(RULES, max_depth), max_leaf_nodes=max_leaves)
    lists = sort_columns(table, crew, usable_columns(table))
    tree = simplify(grow(table, weights, recipe, crew, lists=lists), DEFAULT_CONFIDENCE)
    estimates = tree.probabilities.copy()
    for level in tree.levels[1:]:
        counts = tree.class_weights[level] + PARENT_ROWS * estimates[tree.parents[level]]
        estimates[level] = counts / np.sum(counts, axis=1, keepdims=True)
    return replace(tree, estimates=estimates)
