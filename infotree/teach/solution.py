"""The worked solution of a fitted ID3 or C4.5 tree."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from infotree.checking import check_count
from infotree.estimators.c45 import C45Classifier
from infotree.estimators.textbook import TextbookTree
from infotree.learners.induction import finished
from infotree.measures.formulas import EPSILON
from infotree.model.node import Node
from infotree.model.tree import Tree
from infotree.teach.blocks import Block, Drawing, Heading, Paragraph
from infotree.teach.candidates import Choice, choose, entropies, frame_of, settled
from infotree.teach.document import Document
from infotree.teach.lookup import Paths, Where, locate, path_text
from infotree.teach.prose import nodes, preface
from infotree.teach.prose.formatter import Formatter
from infotree.teach.prose.pessimistic import Simplifying, outcome
from infotree.teach.training_table import Reach, TrainingTable, not_fitted_on

SHAPE = ["test", "feature", "n_children", "category"]
SUMMING_ERROR = 1e-9  # Weights added in another order differ by less than this share.


def steps(
    model: TextbookTree,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    node: Where | None = None,
    max_depth: int | None = None,
    max_nodes: int | None = 25,
    decimals: int = 3,
) -> "Steps":
    """Return the working behind every node of a tree, from the data that it was fitted on.

    Parameters
    ----------
    model : An `ID3Classifier` or `C45Classifier`. An unfitted one is worked as if fitted now.
    node : Show only this node: its number, a `Node`, or values such as {"Outlook": "Sunny"}.
    max_depth : Show the nodes up to this many tests below the root, or below `node`.
    max_nodes : Write out at most this many nodes; None for all. `to_frame` has no such limit.
    decimals : How far figures are rounded.

    >>> from infotree import ID3Classifier, datasets
    >>> X, y = datasets.load("play-tennis")
    >>> working = steps(ID3Classifier().fit(X, y), X, y)
    >>> "−9/14·log₂(9/14) − 5/14·log₂(5/14) = 0.940" in working.to_text()
    True
    """
    if not isinstance(model, TextbookTree):
        raise TypeError(
            f"steps shows the working of an ID3Classifier or a C45Classifier; got "
            f"{type(model).__name__}. Fit one of those."
        )
    check_count("max_depth", max_depth, 0, optional=True)
    check_count("max_nodes", max_nodes, 1, optional=True)
    training = TrainingTable(model, clone(model), X, y, sample_weight)
    draft = training.grow(training.root, 0, model.max_leaf_nodes)
    grown, final = finished(draft.tree), training.simplified(draft, training.root)
    if model.__sklearn_is_fitted__() and not _same(
        replace(final, schema=final.schema.keeping(_tested(model))), model.tree_
    ):
        training.require_source_of(model.tree_)
        raise not_fitted_on("it gives another tree, unless the model was changed after fitting")
    top = Node(grown) if node is None else locate(grown, node)
    levels = 0 if max_depth is None and node is not None else max_depth
    return Steps(training, top, final, levels, max_nodes, decimals)


def _tested(model: TextbookTree) -> list[int]:
    return [j for j in np.unique(model.tree_.nodes["feature"]).tolist() if j >= 0]


def _same(one: Tree, other: Tree) -> bool:
    return (
        one.schema.columns == other.schema.columns
        and one.schema.classes.tolist() == other.schema.classes.tolist()
        and all(np.array_equal(one.nodes[field], other.nodes[field]) for field in SHAPE)
        and np.array_equal(one.thresholds, other.thresholds)
        and np.array_equal(one.members, other.members)
        and np.allclose(one.class_weights, other.class_weights, rtol=SUMMING_ERROR)
        and np.allclose(one.nodes["gain"], other.nodes["gain"], atol=EPSILON)
    )


class Steps(Document):
    """A worked solution. It numbers the nodes of the unpruned tree, level by level."""

    def __init__(
        self,
        training: TrainingTable,
        top: Node,
        final: Tree,
        levels: int | None,
        max_nodes: int | None,
        decimals: int,
    ) -> None:
        super().__init__(self._whole)
        self._training, self._top, self._final = training, top, final
        self._deepest = np.inf if levels is None else top.depth + levels
        self._max_nodes, self._grown = max_nodes, top.tree
        self._fmt = Formatter(final.schema, final.class_weights[0], decimals, final.weighted)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each column at each node where tests were scored, unrounded."""
        rows = []
        paths: Paths = {}
        for node, _, choice in self._visits():
            if choice:
                head = {"node": node.id, "depth": node.depth, "path": path_text(node, paths)}
                head |= {"weight": node.weight, "entropy": float(entropies(node.class_weights))}
                rows += [head | each.row() for each in choice.candidates]
        return frame_of(rows, "node", "depth", "path", "weight", "entropy")

    def _visits(self) -> Iterator[tuple[Node, Reach, Choice | None]]:
        training = self._training
        pending = deque([self._top])
        while pending:
            reach = training.reach(node := pending.popleft())
            if settled(training.params, node.class_weights, node.depth):
                yield node, reach, None
                continue
            yield node, reach, choose(training, reach, leaf=node.is_leaf)
            if node.depth < self._deepest:
                pending += node.branches

    def _whole(self) -> Iterator[Block]:
        fmt, training = self._fmt, self._training
        name = "C4.5" if isinstance(training.algorithm, C45Classifier) else "ID3"
        yield Heading(1, f"{name} step by step: {fmt.target}")
        yield from preface.data_table(fmt, training)
        yield from preface.method(fmt, training)
        yield from self._working()

    def _working(self, *, ratio: bool = True) -> Iterator[Block]:
        fmt, training, grown = self._fmt, self._training, self._grown
        paths: Paths = {}
        opened, shown = [above.id for above in self._top.path[:-1]], set()
        for node, reach, choice in islice(self._visits(), self._max_nodes):
            shown.add(node.id)
            yield Heading(2, f"Node {node.id}: {path_text(node, paths)}")
            yield from nodes.arrivals(fmt, training, reach)
            if choice:
                yield from nodes.contest(fmt, training, choice, ratio=ratio)
            if choice and choice.chosen:
                opened.append(node.id)
                yield from nodes.decision(fmt, training, choice, choice.chosen)
                yield from nodes.offspring(fmt, node)
                caption = f"The tree after node {node.id} is split on {choice.chosen.name}."
                caption += " Nodes marked ? are still to be worked."
                yield Drawing(grown, tuple(opened), node.id, caption=caption)
            else:
                yield nodes.stop(fmt, training, node.class_weights, node.depth, choice)
        whole, c45 = len(shown) == len(grown), isinstance(training.algorithm, C45Classifier)
        yield Heading(2, ("The grown tree" if c45 else "The tree") if whole else "The tree so far")
        if not whole:
            yield Paragraph(
                f"This working covers {len(shown):,} of the {len(grown):,} nodes that were grown. "
                "For others, give a node's number, a greater depth or a higher limit on nodes."
            )
        yield Drawing(
            grown, opened, caption="The tree as grown." if whole else "The part worked above."
        )
        if c45:
            yield from self._simplifying(shown)

    def _simplifying(self, shown: set[int]) -> Iterator[Block]:
        simplifying = Simplifying(self._fmt, self._training, self._grown, shown)
        yield from simplifying.collapsing()
        if simplifying.model.pruning:
            yield from simplifying.pruning()
        yield Heading(2, "The final tree")
        if self._final.costs is not None:
            yield Paragraph("The model has costs, so each leaf now takes its cheapest class.")
        elif _same(self._final, self._grown):
            yield Paragraph("Nothing was removed: the final tree is the tree as grown.")
            return
        yield Paragraph(outcome(self._grown, self._final))
        yield Drawing(self._final, numbered=False, caption="The final tree.")
