"""Reduced-error pruning (Quinlan, 1987): keep only the subtrees that help on held-out rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from infotree.checking import check_count
from infotree.data.labels import encode_labels
from infotree.data.tables import listed
from infotree.estimators.base import TreeModel
from infotree.measures.formulas import EPSILON
from infotree.model.node import Node
from infotree.model.tree import LEAF, Floats
from infotree.model.wording import value_text
from infotree.teach.blocks import Block, Drawing, Heading, Math, Paragraph, Table
from infotree.teach.document import Document
from infotree.teach.lookup import path_text
from infotree.teach.prose.formatter import MOST_TERMS, Formatter, terms_of
from infotree.teach.prose.pessimistic import outcome


def reduced_error_pruning(
    model: TreeModel, X: Any, y: Any, *, max_nodes: int | None = 25, decimals: int = 3
) -> "ReducedErrorPruning":
    """Prune a fitted tree on validation rows, and return the working; its `model` is the result.

    From the bottom up, a subtree becomes a leaf unless it makes fewer errors on the validation
    rows that reach it. The given model is not changed. The working is written out for the
    `max_nodes` tests nearest the root.

    >>> from infotree import ID3Classifier, datasets
    >>> X, y = datasets.load("play-tennis")
    >>> model = ID3Classifier().fit(X, y)
    >>> reduced_error_pruning(model, X[:5], y[:5]).model.get_n_leaves()
    3
    """
    if not isinstance(model, TreeModel):
        raise TypeError(f"model must be one fitted tree; got {type(model).__name__}.")
    check_count("max_nodes", max_nodes, 1, optional=True)
    return ReducedErrorPruning(model, X, y, max_nodes, decimals)


class ReducedErrorPruning(Document):
    """The pruned `model`, and the working that led to it."""

    def __init__(
        self, model: TreeModel, X: Any, y: Any, max_nodes: int | None, decimals: int
    ) -> None:
        self._tree = tree = model._fitted_tree()
        self._fmt = Formatter(tree.schema, tree.class_weights[0], decimals, weighted=False)
        paths = model.decision_path(X)[:, : len(tree)].tocoo()
        self._n_rows = paths.shape[0]
        classes = _class_positions(model, y, self._n_rows)
        rows, nodes, parents = paths.row, paths.col, tree.parents

        def errors(labels: Any) -> Floats:
            """Return the errors at each node, if it gave the labels shown."""
            wrong = classes[rows] != labels[nodes]
            return np.bincount(nodes, paths.data * wrong, len(tree)).astype(np.float64)

        self._reached = np.bincount(nodes, paths.data, len(tree))
        self._as_leaf = errors(tree.predictions)
        # Rows that find no branch stop at the node, so they are those that no child accounts for.
        passed_on = np.bincount(parents[1:], errors(tree.predictions[parents])[1:], len(tree))
        self._stopped = (self._as_leaf - passed_on).clip(min=0)
        self._as_subtree, self._best = self._stopped.copy(), self._as_leaf.copy()
        for level in tree.levels[::-1]:
            self._best[level] = np.minimum(self._as_leaf[level], self._as_subtree[level])
            if level.start:
                np.add.at(self._as_subtree, parents[level], self._best[level])
        self._inner = tree.nodes["test"] != LEAF
        self._pruned = self._inner & (self._as_leaf <= self._as_subtree + EPSILON)
        self.model = clone(model)._adopt_tree(tree.pruned(self._pruned), model.column_notes_)
        super().__init__(partial(self._working, max_nodes))

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each test of the unpruned tree, in the order of the decisions."""
        ids = np.flatnonzero(self._inner)[::-1]
        columns = {
            "feature": np.array(self._tree.schema.names)[self._tree.nodes["feature"][ids]],
            "validation_rows": self._reached[ids],
            "errors_as_subtree": self._as_subtree[ids],
            "errors_as_leaf": self._as_leaf[ids],
            "pruned": self._pruned[ids],
        }
        return pd.DataFrame(columns, pd.Index(ids, name="node"))

    def _working(self, max_nodes: int | None) -> Iterator[Block]:
        fmt, tree = self._fmt, self._tree
        yield Heading(1, f"Reduced-error pruning: {fmt.target}")
        yield Paragraph(
            f"The validation set, {fmt.rows(self._n_rows)}, is sent down the tree. From the bottom "
            "up, each subtree is compared with a leaf that predicts the class of its training "
            "rows. Unless the subtree makes fewer errors on the validation rows that reach it, "
            "the leaf takes its place: a tie goes to the smaller tree."
        )
        if (np.abs(self._reached - self._reached.round()) > EPSILON).any():
            yield Paragraph(
                "A row with a missing value goes down every branch in part, and each part that "
                "ends in a wrong leaf counts as that fraction of an error."
            )
        tests = np.flatnonzero(self._inner).tolist()
        yield Drawing(tree, tests[:max_nodes], caption="The tree before pruning.")
        if len(tests[:max_nodes]) < len(tests):
            yield Paragraph(
                f"The {len(tests[max_nodes:]):,} deepest tests are decided first, in the same way. "
                "The DataFrame has their figures."
            )
        for node in tests[:max_nodes][::-1]:
            yield from self._decision(Node(tree, node))
        yield Heading(2, "The pruned tree")
        before, after = fmt.amount(self._stopped.sum()), fmt.amount(self._best[0])
        yield Paragraph(
            f"{outcome(tree, self.model.tree_)} Its validation errors go from {before} to {after}. "
            "These rows chose the tree, so judge it on others."
        )
        yield Drawing(self.model.tree_, numbered=False, caption="The pruned tree.")

    def _decision(self, node: Node) -> Iterator[Block]:
        fmt, i = self._fmt, node.id
        yield Heading(2, f"Node {i}: {path_text(node)}")
        rows, terms = [], []
        for child in node.branches:
            kept = self._inner[child.id] and not self._pruned[child.id]
            label = f"subtree of node {child.id}" if kept else value_text(child.prediction)
            terms.append(fmt.amount(self._best[child.id]))
            rows.append(
                [str(child.condition), label, fmt.amount(self._reached[child.id]), terms[-1]]
            )
        label, rows = value_text(node.prediction), rows[:MOST_TERMS]
        left = self._reached[i] - sum(self._reached[child.id] for child in node.branches)
        if left > EPSILON:
            terms.append(fmt.amount(self._stopped[i]))
            rows.append([f"any other {node.feature}", label, fmt.amount(left), terms[-1]])
        reached, subtree, leaf = (
            fmt.amount(each[i]) for each in (self._reached, self._as_subtree, self._as_leaf)
        )
        rows.append(["The subtree in all", "", reached, Math(f"{terms_of(terms)} = {subtree}")])
        rows.append(["One leaf instead", label, reached, leaf])
        head = ["Branch", "Predicts", "Validation rows", "Errors"]
        yield Table(head, rows, "llrr", len(rows) - (1 if self._pruned[i] else 2))
        text = f"Keep the test on {node.feature}: the leaf makes more errors, {leaf} > {subtree}."
        if self._pruned[i]:
            why = f"it makes no more errors, {leaf} ≤ {subtree}"
            why = why if self._reached[i] else "no validation row comes here to speak for the test"
            text = f"Prune to the leaf {label}: {why}."
        yield Paragraph(text, strong=True)


def _class_positions(model: TreeModel, y: Any, n_rows: int) -> Any:
    """Return each row's place in `classes_`; −1, which is always an error, for a new class."""
    if not n_rows:
        raise ValueError("The validation set has no rows. Hold some out from training.")
    labels = encode_labels(y, n_rows)
    places = pd.Index(model.classes_).get_indexer(labels.classes)
    if (places < 0).all():
        raise ValueError(
            f"y holds {listed(labels.classes.tolist())}, but the model's classes are "
            f"{listed(model.classes_.tolist())}. Give the classes as they were given to fit."
        )
    return places[labels.codes]
