"""The arrays of a tree being pruned, and the calls that advance it."""

from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from infotree.data.encoding import UNKNOWN, Encoded
from infotree.engine.grow.builder import enlarged
from infotree.engine.grow.histogram import whole_terms
from infotree.engine.grow.kernel import OUT_OF_ROOM
from infotree.engine.jit.types import record_of
from infotree.engine.prune import kernel
from infotree.engine.prune.subtree_raising import (
    BRANCH,
    FRAME,
    LANES,
    NOTE,
    PRUNING,
    SAVED,
    SLOT_SHIFT,
    Pruning,
)
from infotree.model.node_record import NODE_RECORD
from infotree.model.tree import NODE, Floats, Tree

MONOTONE_CONFIDENCE = 0.001  # From here up, more rows never lower a leaf's estimated errors.
ELASTIC = ("items", "saved", "branches", "frames", "nodes")  # Arrays that grow on demand.


class Pruner:
    """Collapses and prunes a copy of a tree, whose children need only come after their parents.

    Raising needs the training `table`, its `weights`, and `cuts`: for each node, the highest rank
    that takes the first branch.
    """

    def __init__(
        self,
        tree: Tree,
        confidence: float,
        table: Encoded | None = None,
        weights: Floats | None = None,
        cuts: Any = 0,
    ) -> None:
        self._tree, k = tree, len(tree.schema.classes)
        count = len(tree)
        self.nodes = enlarged(np.ascontiguousarray(tree.nodes).view(NODE_RECORD), count + 1)
        self.class_weights = enlarged(tree.class_weights.reshape(-1), (count + 1) * k)
        self.notes = np.zeros(len(self.nodes), NOTE)
        self.notes["origin"][:count], self.notes["cut"][:count] = np.arange(count), cuts
        ranks = table.ranks if table else np.zeros((len(tree.schema.columns), 0), np.int32)
        n_rows = ranks.shape[1]
        n_ranks = np.array([each.n_ranks for each in table.columns] if table else [0] * len(ranks))
        has_missing = ranks.min(axis=1, initial=1) == UNKNOWN
        self._may_sample = confidence >= MONOTONE_CONFIDENCE and not has_missing.any()
        self._table = (
            ranks.reshape(-1),
            n_ranks,
            has_missing.view(np.int8),
            table.labels if table else np.zeros(0, np.int32),
        )
        spare = n_rows * int(has_missing.any())
        self.items, self.weights = (
            np.empty(2 * n_rows + spare, np.int64),
            np.empty(2 * n_rows + spare),
        )
        np.multiply(np.arange(n_rows), (1 << SLOT_SHIFT) + 1, out=self.items[:n_rows])
        self.weights[:n_rows] = 1.0 if weights is None else weights
        self.saved, self.branches = np.empty(2 * spare, SAVED), np.zeros(256, BRANCH)
        self.frames = np.zeros(64, FRAME)
        self.frames["stop"][0] = n_rows
        n_values = 3 + max(len(column.values) for column in tree.schema.columns)
        self._scratch: tuple[Any, ...] = (
            *np.zeros((2, LANES * n_values), np.int64),
            np.empty(spare, np.int64),
            np.empty(3 * k),
            whole_terms(),
        )
        z, raising = -NormalDist().inv_cdf(confidence), table is not None
        self._state = record_of(
            PRUNING, (n_rows, k, confidence, z, raising, 0, 1, 0, n_rows, 0, len(tree))
        )
        self.state = self._state[()]
        self._gather_arguments()

    def _gather_arguments(self) -> None:
        self._arguments = Pruning(
            self._state,
            self.nodes,
            self.notes,
            self.frames,
            self.branches,
            self.saved,
            self.class_weights,
            self._tree.members,
            *self._table,
            self.items,
            np.empty(len(self.items) + 1, np.int64),
            np.empty(len(self.items), np.int32),
            self.weights,
            *self._scratch,
            *(len(getattr(self, name)) for name in ELASTIC),
        )

    def collapse(self) -> Floats:
        """Collapse the tree, and return the training errors that each node's leaves made before."""
        kernel.advance(self._arguments, kernel.COLLAPSE)
        return self.notes["estimate"][: len(self._tree)].copy()

    def advance(self, budget: int = 0) -> bool:
        """Prune up to a decision, which `state` then holds; return whether more are to come."""
        self.state["sampling"] = budget > 0 and self._may_sample
        while kernel.advance(self._arguments, budget) == OUT_OF_ROOM:
            for name in ELASTIC:
                setattr(self, name, enlarged(getattr(self, name), self.state[f"{name}_needed"]))
            self.weights = enlarged(self.weights, len(self.items))
            self.notes = enlarged(self.notes, len(self.nodes))
            cells = len(self.nodes) * self.state["n_classes"]
            self.class_weights = enlarged(self.class_weights, cells)
            self._gather_arguments()
        return bool(self.state["n_frames"])

    def draft(self) -> Tree:
        """Return a view of the tree as it stands, with unreachable nodes among the others."""
        count, k = self.state["n_nodes"], self.state["n_classes"]
        origins: NDArray[Any] = self.notes["origin"][:count]
        return replace(
            self._tree,
            nodes=self.nodes[:count].view(NODE),
            class_weights=self.class_weights[: count * k].reshape(count, k),
            thresholds=self._tree.thresholds[origins],
        )
