"""How much each column moves a row's score from the average: its Shapley value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from infotree.data.rows import Rows
from infotree.data.schema import Schema
from infotree.engine import Predictor, shapley_values
from infotree.model.tree import Floats, Tree
from infotree.threads import ThreadPool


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


def tree_contributions(tree: Tree, k: int, rows: Rows, pool: ThreadPool) -> Contributions:
    """Return the parts of a tree's probability of class `k`."""
    values, depth = np.ascontiguousarray(tree.probabilities[:, k]), len(tree.levels) - 1
    return Contributions(
        tree.schema, k, *shapley_values(Predictor.of(tree), depth, values, rows, pool)
    )
