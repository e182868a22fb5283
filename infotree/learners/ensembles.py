"""Bagging and boosting: many trees from one table, which is sorted once."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from infotree.data.encoding import Encoded
from infotree.engine.grow.builder import Grown
from infotree.engine.grow.parallel import grow_all
from infotree.engine.grow.records import TWO_GROUPS, SplitParams
from infotree.engine.grow.sorted_lists import sort_columns
from infotree.engine.predict.predictor import Predictor
from infotree.learners.induction import limited, root_grower
from infotree.learners.sizing import smoothed
from infotree.learners.thresholds import place_thresholds
from infotree.learners.training_rows import TrainingRows, with_kept_levels
from infotree.model.tree import NODE, Floats, Tree, breadth_first
from infotree.threads import ThreadPool

BAG_SHARE = 1 - 1 / math.e  # The share of the rows that a bootstrap sample holds.
# Past this many rows, a forest's trees take a smaller share and leave single errors alone.
MANY_ROWS, LARGE_BAG_SHARE = 25_000, 0.4
ARCING_POWER = 4
BOOSTED_SMOOTHING = 4  # In rows. It quietens the tiny leaves that boosting builds around noise.
SEEDS = 2**31
BATCH_TREES, BATCH_ROWS = 16, 200_000  # For each thread. Finishing more at once only costs memory.
MEMBER_RULES = SplitParams(
    ratio_power=0.5,
    min_cases=1,
    min_errors=0.5,
    charge=0.5,
    must_gain=True,
    nominal=TWO_GROUPS,
    missing_bits=-1,  # Always the better side: fractions of rows are slow and gain nothing here.
)

Report = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """Trees whose probabilities are averaged."""

    trees: list[Tree]
    costs: Floats | None = None

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.trees, [tree.probabilities / len(self.trees) for tree in self.trees])

    def importances(self) -> Floats:
        """Return each column's mean share of the information that a tree's tests gain."""
        totals = np.sum([tree.importances() for tree in self.trees], axis=0)
        return totals / totals.sum() if totals.any() else totals


class RandomTreeBuilder:
    """Grows unpruned trees on samples of one table, trying a few random columns at each node."""

    def __init__(
        self,
        table: Encoded,
        pool: ThreadPool,
        max_features: int | None = None,
        max_depth: int | None = None,
    ) -> None:
        usable = table.usable_columns
        tried = min(max_features or round(math.sqrt(len(usable))), len(usable))
        self.table = with_kept_levels(table)
        self.rules = limited(MEMBER_RULES, max_depth)._replace(max_features=tried)
        self.lists = sort_columns(table, pool, usable)

    def grow(self, counts: NDArray[Any], seed: int, pool: ThreadPool | None = None) -> Grown:
        """Grow a tree for which each row counts so many times."""
        weights = None if counts.max() == 1 else counts.astype(np.float64)
        root = root_grower(self.table, self.lists.select(counts > 0), weights, self.rules, seed)
        return grow_all(root, pool or ThreadPool(), lambda _: None)

    def finish(self, grown: list[Grown], pool: ThreadPool) -> list[Tree]:
        """Return proper trees. Treating them as one is much quicker."""
        nodes = np.concatenate([each.nodes for each in grown]).view(NODE)
        sizes = np.array([len(each.nodes) for each in grown])
        roots, owners = sizes.cumsum() - sizes, np.arange(len(grown)).repeat(sizes)
        nodes["first_child"] += roots[owners]
        order = breadth_first(nodes, roots)
        order = order[owners[order].argsort(kind="stable")]
        thresholds, _ = place_thresholds(self.table, nodes, observed=False, pool=pool)

        def tidy(i: int) -> Tree:
            part = slice(roots[i], roots[i] + sizes[i])
            arrays = nodes[part], grown[i].class_weights, thresholds[part], grown[i].members
            return Tree(self.table.schema, *arrays).renumbered(order[part] - roots[i])

        return pool.map(tidy, range(len(grown)))


def subsample(
    n_rows: int, weights: Floats | None, rng: Generator, share: float = BAG_SHARE
) -> NDArray[Any]:
    """Return how often each row is drawn, a row of weight 3 having the chances of three rows."""
    if weights is None:
        counts: NDArray[Any] = rng.random(n_rows) < share
    else:
        parts, wholes = np.modf(weights)
        counts = rng.binomial(wholes.astype(np.int64), share)
        counts += rng.random(n_rows) < parts * share
    if not counts.any():
        counts[rng.integers(n_rows)] = 1
    return counts


def bag(
    nursery: RandomTreeBuilder,
    weights: Floats | None,
    n_trees: int,
    share: float | None,
    rng: Generator,
    pool: ThreadPool,
    report: Report,
) -> list[Tree]:
    """Grow each tree on its own random part of the rows."""
    n_rows, done = len(nursery.table.labels), count(1)
    if share is None and n_rows > MANY_ROWS:
        nursery.rules, share = nursery.rules._replace(charge=1, min_errors=2), LARGE_BAG_SHARE

    def member(seed: int) -> Grown:
        counts = subsample(n_rows, weights, np.random.default_rng(seed), share or BAG_SHARE)
        grown = nursery.grow(counts, seed)
        report(next(done))
        return grown

    seeds = rng.integers(SEEDS, size=n_trees).tolist()
    size, trees = max(BATCH_TREES, BATCH_ROWS // n_rows) * pool.size, []
    for start in range(0, n_trees, size):
        trees += nursery.finish(pool.map(member, seeds[start : start + size]), pool)
    return trees


def boost(
    nursery: RandomTreeBuilder,
    weights: Floats | None,
    n_trees: int,
    share: float | None,
    rng: Generator,
    pool: ThreadPool,
    report: Report,
) -> list[Tree]:
    """Grow each tree on a sample that favours the rows which earlier trees got wrong.

    This is Breiman's arc-x4. Unlike AdaBoost, it needs no special case for a tree that makes no
    errors or too many.
    """
    rows, labels = TrainingRows(nursery.table), nursery.table.labels
    weights = np.ones(len(labels)) if weights is None else weights
    n_draws = max(round(weights.sum() * (share or 1)), 1)
    misses, trees = np.zeros(len(labels)), []
    for _ in range(n_trees):
        chances = weights * (1 + misses**ARCING_POWER)
        counts = rng.multinomial(n_draws, chances / chances.sum())
        trees += nursery.finish([nursery.grow(counts, int(rng.integers(SEEDS)), pool)], pool)
        misses += Predictor(trees[-1:]).classes(rows, pool) != labels
        report(len(trees))
    return [replace(t, estimates=smoothed(t, t.class_weights, BOOSTED_SMOOTHING)) for t in trees]
