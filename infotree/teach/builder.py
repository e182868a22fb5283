"""Building a tree by hand."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from infotree.estimators.base import TreeModel
from infotree.estimators.c45 import C45Classifier
from infotree.estimators.id3 import ID3Classifier
from infotree.estimators.textbook import TextbookTree
from infotree.learners.induction import finished
from infotree.measures.formulas import EPSILON
from infotree.model.grafting import grafted
from infotree.model.node import Node
from infotree.model.tree import CUT, GROUP, MULTIWAY, Tree
from infotree.model.wording import value_text
from infotree.teach.blocks import Block, Drawing, Heading, Paragraph
from infotree.teach.candidates import Candidate, Choice, choose, frame_of, settled
from infotree.teach.document import Document
from infotree.teach.lookup import Paths, Where, column_position, locate, path_text, stored_value
from infotree.teach.prose import nodes
from infotree.teach.prose.formatter import Formatter
from infotree.teach.training_table import Reach, TrainingTable
from infotree.threads import ThreadPool

COMPARED = ["node", "path", "yours", "your_score", "algorithm", "its_score", "verdict"]


class TreeBuilder:
    """A tree that you grow, with the algorithm's figures to hand.

    `model` is the algorithm: ID3 by default. If it is fitted, its tree is where you start.

    A `node` is a number as printed, a `Node`, or the values that lead to it, such as
    {"Outlook": "Sunny"}. Left out, it is `next_node`. Numbers go level by level, so they shift as
    the tree changes. Methods that change the tree return the builder.

    >>> from infotree import datasets
    >>> builder = TreeBuilder(*datasets.load("play-tennis")).split("Wind")
    >>> builder.compare().loc[0, "algorithm"]
    'Outlook'
    >>> builder.undo().split("Outlook").finish().to_model().get_n_leaves()
    5
    """

    def __init__(
        self, X: Any, y: Any, model: TreeModel | None = None, *, sample_weight: Any = None
    ) -> None:
        model = ID3Classifier() if model is None else model
        if not isinstance(model, TreeModel):
            raise TypeError(f"model must be one tree, such as C45Classifier(); got {model!r}.")
        self._blank = clone(model)
        algorithm = clone(model) if isinstance(model, TextbookTree) else C45Classifier()
        self._training = training = TrainingTable(model, algorithm, X, y, sample_weight)
        if model.__sklearn_is_fitted__():
            training.require_source_of(model.tree_)
            self._history = [replace(model.tree_, schema=training.schema)]
        else:
            self._history = [training.simplified(training.grow(training.root, 0, 1), training.root)]

    @property
    def _tree(self) -> Tree:
        return self._history[-1]

    @property
    def root(self) -> Node:
        """The top of the tree as it stands."""
        return Node(self._tree)

    @property
    def next_node(self) -> Node | None:
        """The first leaf, in reading order, that has mixed classes and a column to divide them."""
        ranks = self._training.table.ranks
        for node, reach in self._training.walk(self.root):
            if node.is_leaf and np.count_nonzero(node.class_weights) > 1:
                here = ranks[:, reach.rows]
                if ((here > 0) & (here < here.max(axis=1, keepdims=True))).any():
                    return node
        return None

    def _node(self, where: Where | None) -> Node:
        node = self.next_node if where is None else locate(self._tree, where)
        if node is None:
            raise ValueError("No leaf is left to split. To work on a node again, give node=.")
        return node

    def _choice(self, node: Node, reach: Reach | None = None) -> Choice:
        training = self._training
        leaf = settled(training.params, node.class_weights, node.depth)
        return choose(training, reach or training.reach(node), leaf=leaf)

    def candidates(self, node: Where | None = None) -> pd.DataFrame:
        """Return each column's best test at a node, its figures, and the algorithm's verdict."""
        rows = [each.row() for each in self._choice(self._node(node)).candidates]
        return frame_of(rows).set_index("feature")

    def thresholds(self, feature: Any, *, node: Where | None = None) -> pd.DataFrame:
        """Return the figures of every cut of a numeric column, without charge or minimum size."""
        candidate = self._candidate(self._node(node), feature)
        if candidate.test != CUT:
            raise ValueError(f"{feature!r} has categories in no order, so it has no thresholds.")
        names = ["conditional_entropy", "gain", "split_information", "gain_ratio"]
        index = pd.Index(candidate.midpoints, name="threshold")
        return pd.DataFrame(dict(zip(names, candidate.every_cut(), strict=True)), index)

    def working(self, node: Where | None = None, *, decimals: int = 3) -> Document:
        """Return the arithmetic behind `candidates`, and what the algorithm would do."""
        here, training = self._node(node), self._training
        fmt = Formatter(training.schema, self.root.class_weights, decimals, self._tree.weighted)

        def write() -> Iterator[Block]:
            choice, counts = self._choice(here), here.class_weights
            yield Heading(2, f"Node {here.id}: {path_text(here)}")
            yield from nodes.arrivals(fmt, training, choice.reach)
            if settled(training.params, counts, here.depth):
                yield nodes.stop(fmt, training, counts, here.depth, None)
                return
            yield from nodes.contest(fmt, training, choice)
            if choice.chosen:
                yield from nodes.decision(fmt, training, choice, choice.chosen)
            else:
                yield nodes.stop(fmt, training, counts, here.depth, choice)

        return Document(write)

    def _candidate(self, node: Node, feature: Any) -> Candidate:
        candidate = self._choice(node).candidates[column_position(self._tree.schema, feature)]
        if len(candidate.table.ranks) < 2:
            raise ValueError(
                f"{candidate.column.name!r} cannot divide node {node.id} ({path_text(node)}): its "
                "rows do not have two different values. Choose another column or node."
            )
        return candidate

    def split(self, feature: Any, threshold: Any = None, *, node: Where | None = None) -> Self:
        """Test a column at a node, in place of anything below it.

        A numeric column is cut at `threshold` or, by default, where the algorithm would cut it.
        """
        here = self._node(node)
        candidate = self._candidate(here, feature)
        if threshold is not None:
            candidate = self._cut(candidate, threshold)
        elif not candidate.exists:  # The algorithm allows no test here, but you may make one.
            gains = candidate.every_cut()[1] if candidate.test == CUT else [0]
            candidate = candidate.at(int(np.argmax(gains)))
        stump = candidate.stump()
        if threshold is not None:
            stump.thresholds[0] = exact = stored_value(candidate.column, threshold)
            # With no room on either side, it is never shown rounded.
            stump.nodes[["below", "above"]][0] = exact, np.nextafter(float(exact), np.inf)
        self._history.append(grafted(self._tree, {here.id: finished(stump)}))
        return self

    def _cut(self, candidate: Candidate, threshold: Any) -> Candidate:
        name, ranks = candidate.column.name, candidate.table.ranks
        if candidate.test != CUT:
            raise ValueError(f"{name!r} has categories in no order; leave the threshold out.")
        rank = self._training.rank_of(candidate.position, stored_value(candidate.column, threshold))
        if not ranks[0] <= rank < ranks[-1]:
            low, high = (value_text(candidate.value(place)) for place in (0, -1))
            raise ValueError(
                f"{name} ≤ {threshold} sends every row of this node the same way. "
                f"Give a threshold from {low} to below {high}."
            )
        return candidate.at(int(ranks.searchsorted(rank, side="right")) - 1)

    def prune(self, node: Where) -> Self:
        """Make a node a leaf."""
        here = locate(self._tree, node)
        if here.is_leaf:
            raise ValueError(f"Node {here.id} is a leaf already. Choose a node that has a test.")
        self._history.append(self._tree.pruned([here.id]))
        return self

    def finish(self, node: Where | None = None) -> Self:
        """Let the algorithm grow, and prune, a subtree at every leaf, or at those under `node`."""
        training, subtrees = self._training, {}
        limit, n_leaves = training.algorithm.max_leaf_nodes, int(self._tree.n_leaves[0])
        for leaf, reach in training.walk(self.root if node is None else locate(self._tree, node)):
            if leaf.is_leaf and not settled(training.params, leaf.class_weights, leaf.depth):
                room = None if limit is None else max(limit - n_leaves, 0) + 1
                subtree = training.simplified(training.grow(reach, leaf.depth, room), reach)
                subtrees[leaf.id], n_leaves = subtree, n_leaves + int(subtree.n_leaves[0]) - 1
        self._history.append(grafted(self._tree, subtrees))
        return self

    def undo(self) -> Self:
        """Take back the last `split`, `prune` or `finish`."""
        if len(self._history) == 1:
            raise ValueError("There is nothing to undo: the tree is as it started.")
        self._history.pop()
        return self

    def compare(self, node: Where | None = None) -> pd.DataFrame:
        """Return your test beside the one that the algorithm grows, at each node or at one.

        The scores are those that the algorithm goes by: gain or gain ratio.
        """
        training, rows = self._training, []
        paths: Paths = {}
        if node is None:
            visits: Any = training.walk(self.root)
        else:
            visits = [(here := locate(self._tree, node), training.reach(here))]
        for here, reach in visits:
            if here.is_leaf and settled(training.params, here.class_weights, here.depth):
                mine = theirs = None
            else:
                choice = self._choice(here, reach)
                mine, theirs = self._own_test(here, choice), choice.chosen
            yours = "leaf" if here.is_leaf else here.feature
            if not (here.is_leaf or here.is_multiway):
                yours = str(here.branches[0].condition)
            its = (theirs.name, theirs.score) if theirs else ("leaf", np.nan)
            score = mine.score if mine else np.nan
            verdict = "same" if here.is_leaf and not theirs else _verdict(mine, theirs)
            rows.append([here.id, path_text(here, paths), yours, score, *its, verdict])
        return pd.DataFrame(rows, columns=COMPARED).set_index("node").sort_index()

    def _own_test(self, node: Node, choice: Choice) -> Candidate | None:
        """Return a node's test as a candidate, unless it is of a kind that the algorithm lacks."""
        if node.is_leaf:
            return None
        record = self._tree.nodes[node.id]
        best, members = choice.candidates[record["feature"]], self._tree.members_of(node.id)
        if record["test"] != best.test or (best.test == GROUP and len(members) != 1):
            return None
        if best.test == MULTIWAY:
            return best
        if best.test == GROUP:
            rank = members[0] + 1
        else:
            rank = self._training.rank_of(best.position, self._tree.thresholds[node.id])
        place = int(best.table.ranks.searchsorted(rank, side="right")) - 1
        mine = best if place == best.place else best.at(place)
        mine.charge = best.charge
        return mine

    def to_model(self) -> Any:
        """Return the tree as an ordinary fitted model, to predict with, draw or save."""
        model, table = clone(self._blank), self._training.table
        return model._adopt_tree(self._tree)._adopt_learned(table.schema, table, ThreadPool())

    def _view(self) -> Document:
        node = self.next_node
        ahead = (
            f"Next: node {node.id} ({path_text(node)})." if node else "No leaf is left to split."
        )
        return Document(lambda: [Drawing(self._tree), Paragraph(ahead)])

    def __repr__(self) -> str:
        return self._view().to_text()

    def _repr_html_(self) -> Any:
        return self._view()._repr_html_()


def _verdict(mine: Candidate | None, theirs: Candidate | None) -> str:
    if mine is None or theirs is None:
        return "differs"
    if mine is theirs:
        return "same"
    return "tie" if abs(mine.score - theirs.score) <= EPSILON else "differs"
