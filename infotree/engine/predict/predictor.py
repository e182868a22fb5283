"""Sending new rows down one tree, or down all the trees of an ensemble."""

from collections.abc import Callable, Sequence
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from infotree.data.rows import Rows
from infotree.data.schema import Kind
from infotree.data.values import Numbers
from infotree.engine.predict.kernel import ORDINAL_CUT, STEP, TILE, PredictBuffers, Routes, descend
from infotree.model.tree import CUT, LEAF, MULTIWAY, Floats, Indices, Tree, decide
from infotree.threads import ThreadPool

BLOCK_CELLS, FEWEST_BLOCK_ROWS = 2**19, 2_000
NOT_TRACING = -1
STRIDE_OF_CUTS = 4  # A row can idle at a leaf for less than it costs to take it out, among cuts.

_predictors: WeakKeyDictionary[Tree, Any] = WeakKeyDictionary()
_NO_IDS, _NO_FRACTIONS = np.zeros(0, np.intp), np.zeros(0)


class Predictor:
    """Trees laid out for prediction. It reads only the columns that they test."""

    def __init__(self, trees: Sequence[Tree], outputs: Sequence[Floats] | None = None) -> None:
        """`outputs` are what rows collect at each tree's nodes: by default, the probabilities."""
        first, sizes = trees[0], np.array([len(tree) for tree in trees])
        nodes = np.concatenate([tree.nodes for tree in trees])
        self.roots = (sizes.cumsum() - sizes).tolist()
        self.costs, self.predictions = first.costs, first.predictions
        self.n_ids = len(first) + int(first.n_empty.sum())
        inner, cuts = nodes["test"] != LEAF, nodes["test"] == CUT
        tested = np.zeros(len(first.schema.columns), dtype=bool)
        tested[nodes["feature"][inner]] = True
        self.features = np.flatnonzero(tested).tolist()
        self._categorical = [j for j in self.features if first.schema.columns[j].has_categories]
        steps = np.zeros(len(nodes), STEP)
        for field in ("test", "missing_branch", "n_children"):
            steps[field] = nodes[field]
        steps["column"] = (tested.cumsum() - 1)[nodes["feature"]] * inner
        steps["first_child"] = nodes["first_child"] + np.repeat(self.roots, sizes)
        # The keys are every node's category, and after those the groups' members.
        members = [len(tree.members) for tree in trees]
        member_starts = len(nodes) + np.repeat(np.cumsum(members) - members, sizes)
        multiway = nodes["test"] == MULTIWAY
        first_keys = np.where(multiway, steps["first_child"], nodes["first_member"] + member_starts)
        steps["first_key"] = first_keys
        steps["n_keys"] = np.where(multiway, nodes["n_children"], nodes["n_members"])
        thresholds = np.concatenate([tree.thresholds for tree in trees])
        steps["threshold"][cuts] = thresholds[cuts]
        leaves = np.flatnonzero(~inner)
        steps["threshold"][leaves], steps["first_child"][leaves] = np.inf, leaves
        steps["missing_branch"][leaves] = 0
        self._wide_thresholds: dict[int, list[int]] = {}
        for j in self.features:
            column = first.schema.columns[j]
            if column.is_wide:  # A double may not hold them, so compare places among them.
                here = cuts & (nodes["feature"] == j)
                levels, steps["threshold"][here] = np.unique(thresholds[here], return_inverse=True)
                self._wide_thresholds[j] = levels.tolist()
            elif column.kind == Kind.ORDINAL:
                steps["test"][cuts & (nodes["feature"] == j)] = ORDINAL_CUT
        self.outputs = np.concatenate(outputs or [tree.probabilities for tree in trees])
        self.routes = Routes(
            steps,
            np.concatenate([nodes["category"], *(tree.members for tree in trees)], dtype=float),
            np.concatenate([tree.shares for tree in trees]),
            first.first_empty,
            self.outputs.reshape(-1),
            self.outputs.shape[1],
            1 if self._categorical else STRIDE_OF_CUTS,
        )
        if len(trees) > 1:  # Only a single tree's empty leaves are told apart.
            self.routes = self.routes._replace(first_empty=np.zeros(len(nodes), np.intp))
        self._most_pending = int(sizes.max())

    @classmethod
    def of(cls, tree: Tree) -> Self:
        """Return a tree's predictor, which lives as long as the tree."""
        if tree not in _predictors:
            _predictors[tree] = cls([tree])
        return _predictors[tree]

    def probabilities(self, rows: Rows, pool: ThreadPool) -> Floats:
        """Return the sum over the trees of the outputs that each row collects."""
        result = np.zeros((len(rows), self.routes.n_classes))

        def finish(part: slice, travel: Callable[..., Any]) -> None:
            for root in self.roots:
                ends, scattered, collected = travel(root)[:3]
                outputs = self.outputs.take(ends, axis=0, mode="clip")
                outputs[scattered] = collected
                result[part] += outputs

        self._in_blocks(rows, pool, finish)
        return result

    def classes(self, rows: Rows, pool: ThreadPool) -> Indices:
        """Return the position of each row's class, by a single tree."""
        result = np.empty(len(rows), np.intp)

        def finish(part: slice, travel: Callable[..., Any]) -> None:
            ends, scattered, collected = travel(0)[:3]
            self.predictions.take(ends, mode="clip", out=result[part])
            if len(scattered):
                result[part][scattered] = decide(collected, self.costs)

        self._in_blocks(rows, pool, finish)
        return result

    def ends(self, rows: Rows, pool: ThreadPool, root: int = 0) -> Indices:
        """Return the id of the node of a single tree where the most of each row ends."""
        return np.concatenate([_NO_IDS, *self._in_blocks(rows, pool, lambda _, go: go(root)[0])])

    def paths(self, rows: Rows, pool: ThreadPool, root: int = 0) -> Any:
        """Return the fraction of each row that visits each node of a single tree."""
        from scipy.sparse import csr_matrix, vstack

        def finish(_: slice, travel: Callable[..., Any]) -> Any:
            journey = travel(root, int(travel(root, 0)[3].visit_ends[-1]))[3]
            arrays = journey.fractions, journey.visits, np.append(0, journey.visit_ends)
            return csr_matrix(arrays, shape=(len(journey.ends), self.n_ids)).sorted_indices()

        parts = self._in_blocks(rows, pool, finish) or [csr_matrix((0, self.n_ids))]
        return vstack(parts, format="csr") if len(parts) > 1 else parts[0]

    def _in_blocks(self, rows: Rows, pool: ThreadPool, finish: Callable[..., Any]) -> list[Any]:
        """Call `finish` with each block's rows, and a function that sends it down one tree."""
        n_rows, k = len(rows), self.routes.n_classes
        matrix = None if self._wide_thresholds else rows.numeric_matrix(self.features)
        pool.map(rows.column, self._categorical)  # The others need only the interpreter.
        columns = [] if matrix else [self._column(rows, j) for j in self.features]
        size = max(BLOCK_CELLS // (len(self.features) + k), FEWEST_BLOCK_ROWS)

        def one_block(start: int) -> Any:
            part = slice(start, min(start + size, n_rows))
            count = part.stop - start
            block = matrix(part) if matrix else np.array([each[part] for each in columns], float)
            scratch = np.empty(count, np.intp), np.empty(count * k)
            tile = np.empty(TILE, np.intp), np.empty(TILE, np.intp), np.empty(TILE, np.intp)
            pending = np.empty(self._most_pending, np.intp), np.empty(self._most_pending)

            def travel(root: int, room: int = NOT_TRACING) -> tuple[Any, ...]:
                trace = _NO_IDS, _NO_FRACTIONS, _NO_IDS
                if room != NOT_TRACING:
                    trace = np.empty(room, np.intp), np.empty(room), np.empty(count, np.intp)
                ends = np.empty(count, np.intp)
                journey = PredictBuffers(block.ravel(), ends, *tile, *scratch, *pending, *trace)
                found = descend(self.routes, journey, root, count, room)
                return ends, scratch[0][:found], scratch[1][: found * k].reshape(found, k), journey

            return finish(part, travel)

        return pool.map(one_block, range(0, n_rows, size))

    def _column(self, rows: Rows, feature: int) -> NDArray[Any]:
        numbers = rows.column(feature)
        if feature not in self._wide_thresholds:
            return numbers.doubles()
        values = numbers.values.astype(np.int64) if numbers.values.dtype == bool else numbers.values
        limits, thresholds = np.iinfo(values.dtype), self._wide_thresholds[feature]
        held = np.array([min(t, limits.max) for t in thresholds if t >= limits.min], values.dtype)
        places = len(thresholds) - len(held) + held.searchsorted(values)
        return Numbers(places, numbers.missing).doubles()
