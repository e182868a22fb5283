"""The rows of an encoded table, in the form that a `Predictor` reads."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from infotree.data.encoding import UNKNOWN, Encoded
from infotree.data.rows import Rows
from infotree.data.values import Numbers
from infotree.engine.predict.predictor import Predictor
from infotree.model.tree import Floats, Tree
from infotree.threads import ThreadPool


def with_kept_levels(table: Encoded) -> Encoded:
    """Return the table, remembering each column's values for the many trees that will ask."""
    return replace(table, columns=[c._replace(levels=cache(c.levels)) for c in table.columns])


class TrainingRows(Rows):
    """Rows whose values are looked up from their ranks."""

    def __init__(self, table: Encoded) -> None:
        self.schema, self.table, self._read = table.schema, table, {}

    def __len__(self) -> int:
        return self.table.ranks.shape[1]

    def column(self, feature: int) -> Numbers:
        if feature not in self._read:
            ranks, levels = self.table.ranks[feature], self.table.columns[feature].levels()
            missing = ranks == UNKNOWN
            numbers = Numbers(levels.take(ranks - 1), missing if missing.any() else None)
            self._read[feature] = numbers, []
        return self._read[feature][0]

    def numeric_matrix(self, features: list[int]) -> Callable[[slice], Any] | None:
        return None


class LabelledRows(TrainingRows):
    """Rows that each carry some weight of every class."""

    def __init__(self, table: Encoded, class_weights: Floats) -> None:
        super().__init__(table)
        self.class_weights = class_weights

    def counts(self, tree: Tree, pool: ThreadPool) -> Floats:
        """Return the weight of each class that reaches each node."""
        return Predictor([tree]).paths(self, pool).T @ self.class_weights

    def part(self, fractions: Floats) -> "LabelledRows":
        """Return these fractions of the rows."""
        kept, table = np.flatnonzero(fractions), self.table
        table = replace(table, ranks=table.ranks.take(kept, axis=1), labels=table.labels[kept])
        return LabelledRows(table, self.class_weights[kept] * fractions[kept, None])
