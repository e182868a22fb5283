"""A learner's training table, and the rows of it that reach each node."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from infotree.data.encoding import UNKNOWN, encode
from infotree.data.tables import Source, positions_in, source_of
from infotree.data.weights import training_weights
from infotree.engine.grow.records import SplitParams
from infotree.engine.grow.sorted_lists import Lists, sort_columns
from infotree.estimators.base import TreeModel
from infotree.estimators.textbook import TextbookTree
from infotree.learners.examining import Examination
from infotree.learners.induction import Draft, grow
from infotree.learners.training_rows import with_kept_levels
from infotree.measures.formulas import EPSILON
from infotree.model.node import Node
from infotree.model.tree import CUT, FRACTIONAL, MULTIWAY, Floats, Indices, Tree
from infotree.threads import ThreadPool


@dataclass(frozen=True)
class Reach:
    """The rows at a node, and the weight that each has there."""

    rows: Indices
    weights: Floats
    lists: Lists  # Of these rows and perhaps others.


class Training:
    """A table as `model` reads it, and the `algorithm` whose rules score its tests."""

    def __init__(
        self, model: TreeModel, algorithm: TextbookTree, X: Any, y: Any, sample_weight: Any = None
    ) -> None:
        algorithm._check_parameters()
        self.algorithm, self.recipe = algorithm, algorithm._recipe()
        source = _in_fitted_order(source_of(X), model)
        class_weight = getattr(model, "class_weight", None)
        self.weights, keep = training_weights(y, source.n_rows, sample_weight, class_weight)
        nominal = getattr(model, "categorical_features", None)
        table = encode(source, y, categorical_features=nominal, keep=keep)
        self.table = table = with_kept_levels(table)
        self.schema = table.schema
        # As people count them: from 1, and with any rows of weight zero.
        self.row_numbers = 1 + (np.arange(source.n_rows) if keep is None else np.flatnonzero(keep))
        count = len(table.labels)
        weights = np.ones(count) if self.weights is None else self.weights
        self.root = Reach(np.arange(count), weights, sort_columns(table, ThreadPool()))
        self.weight = float(weights.sum())

    def class_weights(self, reach: Reach) -> Floats:
        totals = np.bincount(self.table.labels[reach.rows], reach.weights, len(self.schema.classes))
        return totals.astype(np.float64)

    def rank_of(self, column: int, threshold: Any) -> int:
        """Return the highest rank whose value is at most `threshold`."""
        return int(self.table.columns[column].levels().searchsorted(threshold, side="right"))

    def divide(self, reach: Reach, node: Node) -> dict[int, Reach]:
        """Return the rows of each branch that has any, by the key that `branches_by_key` uses.

        Unlike a `Predictor`, this shares missing values by the rows given, and finds branches that
        the node lacks: raising a subtree sends it rows that it was not grown on.
        """
        record = node.tree.nodes[node.id]
        ranks = self.table.ranks[record["feature"]][reach.rows]
        if record["test"] == MULTIWAY:
            keys = ranks - 1
        elif record["test"] == CUT:
            keys = 1 * (ranks > self.rank_of(record["feature"], node.tree.thresholds[node.id]))
        else:
            keys = 1 * ~np.isin(ranks - 1, node.tree.members_of(node.id))
        keys[ranks == UNKNOWN] = record["missing_branch"]
        known, missing = np.flatnonzero(keys != FRACTIONAL), np.flatnonzero(keys == FRACTIONAL)
        known = known[keys[known].argsort(kind="stable")]
        found, starts = np.unique(keys[known], return_index=True)
        total, parts = reach.weights[known].sum(), {}
        for key, places in zip(found.tolist(), np.split(known, starts[1:]), strict=False):
            share = reach.weights[places].sum() / total
            shared = missing if share > EPSILON else missing[:0]
            weights = np.append(reach.weights[places], share * reach.weights[shared])
            parts[key] = Reach(reach.rows[np.append(places, shared)], weights, reach.lists)
        return parts

    def children(self, reach: Reach, node: Node) -> dict[int, Reach]:
        """Return the rows of each of a node's branches, by the child's id."""
        parts = self.divide(reach, node)
        nothing = Reach(reach.rows[:0], reach.weights[:0], reach.lists)
        return {child.id: parts.get(key, nothing) for key, child in branches_by_key(node).items()}

    def reach(self, node: Node) -> Reach:
        """Return the rows that come down from the root to a node that is not empty."""
        reach = self.root
        for parent, child in pairwise(node.path):
            reach = self.children(reach, parent)[child.id]
        return reach

    def walk(self, top: Node) -> Iterator[tuple[Node, Reach]]:
        """Yield a node and those below it in reading order, with their rows."""
        pending = [(top, self.reach(top))]
        while pending:
            node, reach = pending.pop()
            yield node, reach
            if not node.is_leaf:
                children = self.children(reach, node)
                pending += [(Node(top.tree, i), children[i]) for i in reversed(children)]

    def narrowed(self, reach: Reach) -> Reach:
        """Return the same rows with lists of their own, so that work below costs less."""
        marked = np.zeros(len(self.table.labels), dtype=bool)
        marked[reach.rows] = True
        return replace(reach, lists=reach.lists.select(marked))

    def _by_row(self, reach: Reach) -> Floats | None:
        if (reach.weights == 1).all():
            return None
        weights = np.zeros(len(self.table.labels))
        weights[reach.rows] = reach.weights
        return weights

    def examine(self, reach: Reach, rules: SplitParams) -> Examination:
        """Have the engine score every test of some rows."""
        lists, rules = self.narrowed(reach).lists, rules._replace(every_cut=True)
        return Examination(self.table, lists, self._by_row(reach), rules, self.weight)

    def grow(self, reach: Reach, depth: int = 0, max_leaves: int | None = None) -> Draft:
        """Have the engine grow the subtree of some rows, which are `depth` tests down."""
        rules = self.recipe.rules
        rules = rules._replace(max_depth=max(rules.max_depth - depth, 0))
        recipe = replace(self.recipe, rules=rules, max_leaf_nodes=max_leaves)
        lists, weights = self.narrowed(reach).lists, self._by_row(reach)
        with self.algorithm._pool(lists.size) as pool:
            draft = grow(self.table, weights, recipe, pool, lists=lists, table_weight=self.weight)
        return draft._replace(tree=replace(draft.tree, weighted=self.weights is not None))

    def simplified(self, draft: Draft, reach: Reach) -> Tree:
        """Return the subtree of some rows as the algorithm leaves it, after any pruning."""
        if reach is self.root:
            return self.algorithm._simplify(draft, self.table, self.weights)
        ranks, labels = self.table.ranks.take(reach.rows, axis=1), self.table.labels[reach.rows]
        table = replace(self.table, ranks=ranks, labels=labels)
        return self.algorithm._simplify(draft, table, reach.weights)

    def require_source_of(self, tree: Tree) -> None:
        """Refuse a tree unless this table gives it its columns, its classes and all its counts."""
        for mine, its in zip(self.schema.columns, tree.schema.columns, strict=True):
            if mine != its:
                raise not_fitted_on(f"the column {its.name!r} has another type or other values")
        if self.schema.classes.tolist() != tree.schema.classes.tolist():
            raise not_fitted_on("the classes differ")
        for node, reach in self.walk(Node(tree)):
            if not np.allclose(self.class_weights(reach), node.class_weights, atol=EPSILON):
                raise not_fitted_on(f"the class counts at node {node.id} differ")


def not_fitted_on(why: str) -> ValueError:
    return ValueError(
        f"This is not the data that the model was fitted on: {why}. Give the X, y and "
        "sample_weight that were given to fit, or fit the model again."
    )


def branches_by_key(node: Node) -> dict[int, Node]:
    """Return a node's branches by their category's code or, if there are two sides, by 0 and 1."""
    if node.is_multiway:
        return {int(node.tree.nodes["category"][child.id]): child for child in node.branches}
    return dict(enumerate(node.branches))


def _in_fitted_order(source: Source, model: TreeModel) -> Source:
    if not model.__sklearn_is_fitted__():
        return source
    schema = model.schema_
    places = positions_in(source, schema)
    return Source(schema.names, schema.named, source.n_rows, lambda j: source.column(places[j]))
