"""Gradient boosting on cross-entropy (Friedman 2001), which chooses its own number of rounds.

Several models each leave out a part of the rows. They advance together until those rows are
predicted no better, and are then averaged. `engine/boost/kernel.py` has what one round does.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from infotree.algorithms.splits import SplitParams
from infotree.data.encoding import Encoded
from infotree.engine import Booster, RoundParams, sort_columns
from infotree.learners.ensembles import FEW_ROWS, SEEDS, RareCodes, Report, assembled, observations
from infotree.model.ensemble import FLOOR, Link, TreeEnsemble
from infotree.model.tree import Floats
from infotree.threads import ThreadPool

SPLITS = SplitParams(min_cases=1, min_errors=0.5, charge=0.25, group_charge=0.3)
ROUNDS = RoundParams(learning_rate=0.1, least_drawn=0.25, most_drawn=50_000, prior_rows=100)
# Noisy tables stop early, with small trees and short steps. Others go on to larger ones.
FIRST_DEPTH, LAST_DEPTH, ROUNDS_PER_LEVEL = 2, 12, 15
ROUNDS_TO_DOUBLE = 200  # The learning rate.
TRIED = 1
FEW_ROUNDS = 100  # Fewer, if they are asked for, are spaced out to go as far.
LARGEST_RATE = 0.6

N_MODELS, N_PARTS = 4, 5
MANY_ROWS, LARGE_N_PARTS = 40_000, 10  # Past this, one model is steady enough.
STAGE, MOST_ROUNDS = 10, 400  # The held-out rows are looked at after each stage of rounds.
PATIENCE, LEAST_PROGRESS = 3, 1e-4  # In stages; as a share of the first loss.
OVERRUN = 1.2  # An average of models overfits later than each of them does.
ENTRIES_PER_CALL = 50_000_000  # So that Ctrl-C is prompt.


class BoostingParams(NamedTuple):
    """The options of `BoostedClassifier`; None leaves each to the recipe."""

    n_estimators: int | None = None
    learning_rate: float | None = None
    max_features: int | None = None
    max_samples: float | None = None
    max_depth: int | None = None
    n_models: int = N_MODELS


QUICK = BoostingParams(learning_rate=0.2, n_models=2)


def boost(
    table: Encoded,
    weights: Floats | None,
    rng: Generator,
    pool: ThreadPool,
    params: BoostingParams = BoostingParams(),  # noqa: B008
    *,
    rare: RareCodes | None = None,
    report: Report = lambda _: None,
) -> TreeEnsemble:
    """Return a boosted model, calling `report` now and then with the share of its rounds done."""
    copies, each = observations(table, weights)
    weights = copies * each
    prior = np.bincount(table.labels, weights, len(table.schema.classes)) / weights.sum()
    prior = np.maximum(prior, np.finfo(float).tiny)
    if copies.sum() < FEW_ROWS:
        params = params._replace(n_estimators=params.n_estimators or FEW_ROUNDS)
    held_out = _held_out(table, copies, params, rng) * each
    lists = sort_columns(table, pool, table.usable_columns)
    models = [
        Booster(table, lists, weights - part, prior, rng.integers(SEEDS)) for part in held_out
    ]
    judged = [(rows := np.flatnonzero(part), table.labels[rows], part[rows]) for part in held_out]
    most = params.n_estimators or MOST_ROUNDS
    stride = STAGE if most >= FEW_ROUNDS else 1
    size = max(ENTRIES_PER_CALL // (lists.size + table.labels.size * len(prior)), 1)
    losses: list[float] = []
    done = 0

    def advance(index: int) -> float:
        """Take a model through one stage; return its cross-entropy on the rows that it left out."""
        model, count = models[index], min(stride, most - done)
        for start in range(0, count, size):
            if not pool.stopping:
                model.add_trees(min(size, count - start), *_settings(table, params, done))
        rows, labels, amounts = judged[index]
        return -float(amounts @ np.log(model.probabilities[rows, labels] + FLOOR))

    while done < most and (params.n_estimators or not _is_finished(losses, held_out.sum())):
        losses.append(sum(pool.map(advance, range(len(models)))))
        done = min(done + stride, most)
        report(done / most)
    if not params.n_estimators:
        best = stride * (1 + int(np.argmin(losses)))
        done = min(done, round(best * OVERRUN) if len(models) > 1 else best)
    batches = [model.first_trees(done, 1 / len(models)) for model in models]
    models.clear()
    ensemble = assembled(table, batches, rare or {}, pool)
    return replace(ensemble, link=Link.SOFTMAX, offsets=np.log(prior))


def _held_out(table: Encoded, copies: Floats, params: BoostingParams, rng: Generator) -> Floats:
    """Return, as models × rows, the observations that each model leaves out."""
    labels, n_rows = table.labels, len(table.labels)
    if params.n_estimators:
        return np.zeros((1, n_rows))
    n_models, n_parts = (1, LARGE_N_PARTS) if n_rows > MANY_ROWS else (params.n_models, N_PARTS)
    # The observations are dealt out in turn, class by class.
    order = rng.permutation(n_rows)
    order = order[labels[order].argsort(kind="stable")]
    ends = np.empty(n_rows)
    ends[order] = copies[order].cumsum()
    turns = np.arange(n_models)[:, None]
    dealt = (ends + turns) // n_parts - (ends - copies + turns) // n_parts
    return dealt * (np.bincount(labels, copies) > 1)[labels]  # A class of one cannot spare it.


def _settings(table: Encoded, params: BoostingParams, done: int) -> tuple[SplitParams, RoundParams]:
    """Return how to grow and fit the trees that follow the first `done`."""
    n_rows = len(table.labels)
    spacing = max(FEW_ROUNDS / (params.n_estimators or FEW_ROUNDS), 1)
    rate = params.learning_rate or ROUNDS.learning_rate * spacing
    progress = done * max(rate / ROUNDS.learning_rate, spacing)
    if not params.learning_rate:
        rate = min(rate * (1 + progress / ROUNDS_TO_DOUBLE), LARGEST_RATE)
    depth = min(FIRST_DEPTH + int(progress / ROUNDS_PER_LEVEL), LAST_DEPTH)
    splits = SPLITS._replace(
        max_depth=depth if params.max_depth is None else params.max_depth,
        max_features=params.max_features or round(TRIED * math.sqrt(len(table.columns))),
    )
    rounds = ROUNDS._replace(learning_rate=rate, prior_rows=min(ROUNDS.prior_rows, n_rows / 2))
    if share := params.max_samples:
        rounds = rounds._replace(least_drawn=share, most_drawn=share * n_rows)
    return splits, rounds


def _is_finished(losses: list[float], weight: float) -> bool:
    """Return whether the held-out loss has stopped falling."""
    if len(losses) <= PATIENCE:
        return False
    return min(losses[-PATIENCE:]) >= min(losses[:-PATIENCE]) - LEAST_PROGRESS * weight
