"""How much each column moves a row's score from the average: its Shapley value."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, exprel

from infotree.data.rows import Rows
from infotree.data.schema import Schema
from infotree.engine import Predictor, shapley_values
from infotree.model.ensemble import FLOOR, Link, TreeEnsemble
from infotree.model.tree import Floats, Tree
from infotree.threads import ThreadPool

Parts = tuple[Floats, float]  # What each column adds in each row, and the baseline that it adds to.


@dataclass(frozen=True, eq=False)
class Contributions:
    """The parts of some rows' probability of one class, or of its log-odds."""

    schema: Schema
    class_index: int
    values: Floats  # columns × rows
    baseline: float
    in_log_odds: bool = False

    def to_frame(self, index: Any = None) -> pd.DataFrame:
        """Return a column for each feature, and last the baseline."""
        frame = pd.DataFrame(self.values.T, index, self.schema.names, copy=False)
        name = "baseline"
        while name in frame:
            name += "_"
        frame[name] = self.baseline
        return frame


def contributions(
    model: Tree | TreeEnsemble, k: int, rows: Rows, pool: ThreadPool
) -> Contributions:
    """Return the parts of a model's probability of class `k` or, if it is boosted, its log-odds."""
    tree = model if isinstance(model, Tree) else model.joined
    depth = len(tree.levels) - 1 - (tree is not model)

    def shapley(values: Floats) -> Parts:
        return shapley_values(Predictor.of(model), depth, np.ascontiguousarray(values), rows, pool)

    if isinstance(model, Tree):
        return Contributions(tree.schema, k, *shapley(model.probabilities[:, k]))
    n_classes, boosted = len(tree.schema.classes), model.link == Link.SOFTMAX
    if model.link == Link.IDENTITY:
        parts, usual = shapley(model.outputs([k])[:, 0])
    elif n_classes == 1:
        parts, usual = np.zeros((len(tree.schema.columns), len(rows))), math.inf if boosted else 1
    elif boosted and n_classes == 2:
        parts, usual = shapley(model.outputs([k, 1 - k]) @ [1.0, -1.0])
        usual += np.broadcast_to(model.offsets, 2)[[k, 1 - k]] @ [1, -1]
    else:
        parts, usual = _log_odds(model, k, shapley)
        if not boosted:
            change = parts.sum(axis=0)
            parts *= expit(usual) * expit(-usual - change) * exprel(change)
            usual = expit(usual)
    return Contributions(tree.schema, k, parts, float(usual), in_log_odds=boosted)


def _log_odds(ensemble: TreeEnsemble, k: int, shapley: Callable[[Floats], Parts]) -> Parts:
    """Return the parts of score(k) − log Σ e^score(j), over the other classes j.

    That is no sum of trees. The exact parts of each class's sum are carried through each log and
    exp by its secant from the baseline to the row, so that they go on adding up. The secant of exp
    over a change d is exprel(d) = (e^d − 1) ÷ d times its value at the baseline.
    """
    n_classes = len(ensemble.class_rows)
    offsets = np.broadcast_to(ensemble.offsets, n_classes)

    def score(j: int, parts: Floats, usual: float) -> Parts:
        if ensemble.link == Link.POWER:
            change = np.log1p(parts.sum(axis=0) / (usual + FLOOR))
            parts = ensemble.sharpness * parts / ((usual + FLOOR) * exprel(change))
            usual = ensemble.sharpness * math.log(usual + FLOOR)
        return parts, usual + offsets[j]

    own = shapley(ensemble.outputs([k])[:, 0])
    rest, rest_here, rest_usual = np.zeros_like(own[0]), 0.0, 0.0
    for j in set(range(n_classes)) - {k}:
        # Of two classes, a forest's votes for one are what the other's leave.
        sums = (-own[0], 1 - own[1]) if n_classes == 2 else shapley(ensemble.outputs([j])[:, 0])
        parts, usual = score(j, *sums)
        change = parts.sum(axis=0)
        rest += parts * math.exp(usual) * exprel(change)
        rest_here += np.exp(usual + change)
        rest_usual += math.exp(usual)
    parts, usual = score(k, *own)
    rest /= rest_usual * exprel(np.log(rest_here / rest_usual))
    return parts - rest, usual - math.log(rest_usual)
