"""Inventing rows that resemble a table's own, and labelling them with a small forest.

A tree's lower tests rest on a handful of rows. Invented rows let it learn there from what the
forest gathered over the whole table (Breiman and Shang's "born again trees").
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from infotree.data.encoding import UNKNOWN, Encoded
from infotree.data.schema import Kind
from infotree.engine.predict.predictor import Predictor
from infotree.learners.ensembles import SEEDS, RandomTreeBuilder, subsample
from infotree.learners.sizing import smoothed
from infotree.learners.training_rows import LabelledRows, TrainingRows
from infotree.model.tree import Floats, Indices, Tree
from infotree.threads import ThreadPool

N_TREES = 30
SMOOTHINGS = (0, 2, 8, 30)  # In rows; noisier tables need more.
INVENTED_PER_REAL = 4
NEIGHBOURHOOD = 20  # A row's partner comes from the largest node with fewer rows, or its leaf.
JITTER = 0.3  # Of the distance between the partners' ranks.


def distinct_rows(table: Encoded, weights: Floats | None) -> tuple[Encoded, Floats]:
    """Return the distinct rows, sorted, and their weights.

    Random draws then depend neither on the rows' order, nor on whether they repeat or are weighted.
    """
    ranks, columns = table.ranks.copy(), list(table.columns)
    ranks[table.identifiers] = UNKNOWN
    for j, each in enumerate(columns):
        if each.column.kind != Kind.NOMINAL:
            met = np.bincount(ranks[j]) > 0
            met[UNKNOWN] = False
            levels, ranks[j] = each.levels()[np.flatnonzero(met) - 1], met.cumsum()[ranks[j]]
            columns[j] = each._replace(n_ranks=len(levels) + 1, levels=levels.view)
    cells = np.ascontiguousarray(np.vstack([table.labels, ranks]).T, dtype=">i4")
    keys = cells.view(f"V{cells[0].nbytes}")[:, 0]
    _, kept, places = np.unique(keys, return_index=True, return_inverse=True)
    table = replace(
        table, ranks=ranks.take(kept, axis=1), columns=columns, labels=table.labels[kept]
    )
    return table, np.bincount(places, weights).astype(np.float64)


def certain(table: Encoded) -> Floats:
    """Return each row's class as probabilities."""
    return 1.0 * (table.labels[:, None] == np.arange(len(table.schema.classes)))


def make_lesson(
    table: Encoded, weights: Floats, copies: int, rng: Generator, pool: ThreadPool
) -> LabelledRows:
    """Return each real row `copies` times, with INVENTED_PER_REAL invented rows for each copy."""
    nursery = RandomTreeBuilder(table, pool)
    samples = [subsample(len(weights), weights, rng) for _ in range(N_TREES)]
    seeds = rng.integers(SEEDS, size=N_TREES).tolist()
    grown = pool.map(lambda i: nursery.grow(samples[i], seeds[i]), range(N_TREES))
    trees = nursery.finish(grown, pool)
    rows = TrainingRows(table)
    ends = [Predictor([tree]).ends(rows, pool) for tree in trees]
    unseen = np.maximum(weights - np.array(samples), 0)
    outputs = _best_outputs(trees, ends, unseen, certain(table), weights)

    count = round(copies * weights.sum())
    real = weights.cumsum().searchsorted((np.arange(count) + 0.5) * weights.sum() / count)
    firsts = rng.permutation(real.repeat(INVENTED_PER_REAL))
    parts = zip(trees, ends, np.array_split(firsts, N_TREES), strict=True)
    seconds = np.concatenate([_partners(*part, real, rng) for part in parts])
    ranks = _crossed(table, firsts, seconds, rng)
    invented = TrainingRows(replace(table, ranks=ranks))
    probabilities = Predictor(trees, outputs).probabilities(invented, pool) / N_TREES
    labels = np.append(table.labels[real], probabilities.argmax(axis=1)).astype(np.int32)
    whole = replace(table, ranks=np.hstack([table.ranks.take(real, axis=1), ranks]), labels=labels)
    return LabelledRows(whole, np.vstack([certain(table)[real], probabilities]))


def _best_outputs(
    trees: list[Tree], ends: list[Indices], unseen: Floats, truth: Floats, weights: Floats
) -> list[Floats]:
    """Return the trees' probabilities, smoothed to score best on the rows that each did not see."""
    shares = unseen / np.maximum(unseen.sum(axis=0), np.finfo(float).tiny)

    def brier_score(outputs: list[Floats]) -> float:
        said = sum(o[e] * s[:, None] for o, e, s in zip(outputs, ends, shares, strict=True))
        return weights @ np.square(said - truth).sum(axis=1)

    tried = ([smoothed(t, t.class_weights, strength) for t in trees] for strength in SMOOTHINGS)
    return min(tried, key=brier_score)


def _partners(tree: Tree, ends: Indices, rows: Indices, pool: Indices, rng: Generator) -> Indices:
    """Return, for each of `rows`, a random row of `pool` that the tree puts near it."""
    areas = np.arange(len(tree))
    for level in tree.levels[1:]:
        parents = tree.parents[level]
        areas[level] = np.where(tree.weights[parents] < NEIGHBOURHOOD, areas[parents], areas[level])
    homes, wanted = areas[ends[pool]], areas[ends[rows]]
    sizes = np.bincount(homes, minlength=len(tree))
    places = (sizes.cumsum() - sizes)[wanted] + rng.integers(sizes[wanted])
    return pool[homes.argsort(kind="stable")[places]]


def _crossed(table: Encoded, firsts: Indices, seconds: Indices, rng: Generator) -> NDArray[Any]:
    """Return rows that take each value from either of two rows, ordered values a little moved."""
    ranks = np.empty((len(table.columns), len(firsts)), np.int32)
    for j, each in enumerate(table.columns):
        first, second = table.ranks[j].take(firsts), table.ranks[j].take(seconds)
        ranks[j] = np.where(rng.integers(2, size=len(firsts), dtype=bool), first, second)
        if each.column.kind != Kind.NOMINAL:
            moves = (second - first) * rng.uniform(-JITTER, JITTER, len(firsts))
            moved = np.rint(ranks[j] + moves).clip(1, each.n_ranks - 1)
            ranks[j] = np.where((first == UNKNOWN) | (second == UNKNOWN), ranks[j], moved)
    return ranks
