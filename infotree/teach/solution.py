"""The worked solution of an ID3, C4.5 or CART tree."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from infotree.checking import check_count
from infotree.data.precision import as_decimals
from infotree.data.ranks import UNKNOWN
from infotree.estimators.textbook import TextbookTree
from infotree.learners.induction import finished
from infotree.measures.formulas import EPSILON
from infotree.model.node import Node
from infotree.model.node_record import CUT
from infotree.model.tree import Tree
from infotree.model.wording import leaves_text
from infotree.teach.blocks import Block, Drawing, Heading, Paragraph, Slide
from infotree.teach.builder import TreeBuilder
from infotree.teach.candidates import impurity
from infotree.teach.count_problems import worked_counts
from infotree.teach.document import Document
from infotree.teach.lookup import Paths, Where, locate, node_title, path_text
from infotree.teach.prose import preface
from infotree.teach.prose.formatter import Formatter, size_change
from infotree.teach.prose.nodes import NodeProse
from infotree.teach.prose.pessimistic import PessimisticPruning
from infotree.teach.prose.weakest_links import WeakestLinks
from infotree.teach.pruning_record import PruningRecord
from infotree.teach.training_table import TrainingTable, not_fitted_on
from infotree.teach.worked_node import WorkedNode, frame_of

SHAPE = ["test", "feature", "n_children", "category"]
SUMMING_ERROR = 1e-9  # Weights added in another order differ by less than this share.
SINGLE_ROUNDING = 2e-6  # A few steps of single precision, as a share.
MOST_BRIEF = 500  # Tests of the final tree that are worked past `max_nodes`.
MOST_STAGES = 6  # With more tests, a notebook gets no picture after each, as they are slow to draw.

PruningWorking = PessimisticPruning | WeakestLinks


def steps(
    model: TextbookTree | TreeBuilder | None = None,
    X: Any = None,
    y: Any = None,
    *,
    counts: Any = None,
    sample_weight: Any = None,
    node: Where | None = None,
    max_depth: int | None = None,
    max_nodes: int | None = 25,
    decimals: int = 3,
) -> Any:
    """Return the working behind every node of a tree, or for a problem that is given as counts.

    Parameters
    ----------
    model : An `ID3Classifier`, `C45Classifier` or `CARTClassifier`, with the `X` and `y` that it
        was fitted on. An unfitted one is worked as if fitted now. A `TreeBuilder` needs no table.
    counts : In place of a table: a node's class counts, a branches × classes table, several such
        tables by name, or a joint distribution. Text such as "[6+, 2−] [3+, 3−]" will do.
    node : Show only this node: its number, a `Node`, or values such as {"Outlook": "Sunny"}.
    max_depth : Show the nodes up to this many tests below the root, or below `node`.
    max_nodes : Work this many nodes in full, and the final tree's other tests briefly; None for
        all in full. `to_frame` has no such limit.
    decimals : How far figures are rounded.

    >>> from infotree import ID3Classifier, datasets
    >>> X, y = datasets.load("play-tennis")
    >>> working = steps(ID3Classifier().fit(X, y), X, y)
    >>> "−9/14·log₂(9/14) − 5/14·log₂(5/14) = 0.940" in working.to_text()
    True
    >>> "Gain = 0.940 − 0.892 = 0.048" in steps(counts=[[6, 2], [3, 3]]).to_text()
    True
    """
    check_count("max_depth", max_depth, 0, optional=True)
    check_count("max_nodes", max_nodes, 1, optional=True)
    levels = 0 if max_depth is None and node is not None else max_depth
    if isinstance(model, TreeBuilder) and counts is None:
        if X is None and y is None and isinstance(model._blank, TextbookTree):
            return Steps(model._training, model.root.tree, None, node, levels, max_nodes, decimals)
        model = model.to_model()
    if not isinstance(model, TextbookTree) and (model is not None or counts is None):
        raise TypeError(
            "steps shows the working of a CARTClassifier, an ID3Classifier or a C45Classifier; got "
            f"{type(model).__name__}. Give one of those, or a problem as counts=."
        )
    if counts is not None:
        if any(each is not None for each in (X, y, sample_weight, node, max_depth)):
            raise TypeError("counts= takes the place of a table and its nodes. Give one or other.")
        return worked_counts(counts, model, decimals)
    if model is None or X is None or y is None:
        raise TypeError("A model keeps no rows, so steps needs its table too: steps(model, X, y).")
    training = TrainingTable(model, clone(model), X, y, sample_weight)
    draft = training.grow(training.root, 0, model.max_leaf_nodes)
    grown, final = finished(draft.tree), training.simplified(draft, training.root)
    if model.__sklearn_is_fitted__() and not _same(final, model.tree_):
        return Steps(training, _own_tree(training, model), None, node, levels, max_nodes, decimals)
    return Steps(training, grown, final, node, levels, max_nodes, decimals)


def _same(one: Tree, other: Tree) -> bool:
    """Return whether two trees are alike, though the other may lack untested columns' values."""
    tested = np.unique(other.nodes["feature"]).tolist()
    return (
        other.schema.columns in (one.schema.columns, one.schema.keeping(tested).columns)
        and one.schema.classes.tolist() == other.schema.classes.tolist()
        and all(np.array_equal(one.nodes[field], other.nodes[field]) for field in SHAPE)
        and np.array_equal(one.thresholds, other.thresholds)
        and np.array_equal(one.members, other.members)
        and np.allclose(one.class_weights, other.class_weights, rtol=SUMMING_ERROR)
        and np.allclose(one.nodes["gain"], other.nodes["gain"], atol=EPSILON)
    )


def _own_tree(training: TrainingTable, model: TextbookTree) -> Tree:
    """Return a tree that was built or changed by hand, if it was made from this table."""
    tree = training.adopted(model.tree_)
    cuts = tree.nodes[tree.nodes["test"] == CUT]
    # A cut keeps the training value below it. One given by hand, or by scikit-learn, has only its
    # threshold's rounding error on each side.
    cuts = cuts[~np.isclose(cuts["below"], cuts["above"], SINGLE_ROUNDING, np.finfo("f4").tiny)]
    for j in np.unique(cuts["feature"]).tolist():
        ranks, levels = training.table.ranks[j], as_decimals(training.table.columns[j].levels())
        values = levels[ranks[ranks != UNKNOWN] - 1].astype(np.float64)
        if not np.isin(cuts["below"][cuts["feature"] == j], values).all():
            raise not_fitted_on(f"the column {tree.schema.names[j]!r} has other values")
    return tree


class Steps(Document):
    """A worked solution. It numbers the nodes of the unpruned tree, level by level."""

    def __init__(
        self,
        training: TrainingTable,
        grown: Tree,
        final: Tree | None,  # None if the tree was made by hand.
        where: Where | None,
        levels: int | None,
        max_nodes: int | None,
        decimals: int,
    ) -> None:
        super().__init__(self._whole)
        self._training, self._grown, self._by_hand = training, grown, final is None
        self._final, self._max_nodes = grown if final is None else final, max_nodes
        self._fmt = Formatter(
            grown.schema, grown.class_weights[0], decimals, grown.weighted, training.criterion
        )
        self._title: str = f"{training.name} step by step: {self._fmt.target}"
        self._top = Node(grown) if where is None else self._locate(where)
        self._deepest = np.inf if levels is None else self._top.depth + levels

    def _locate(self, where: Where) -> Node:
        """Return a node by its number as grown, or by its place in the final tree."""
        if not isinstance(where, Node | Mapping):
            return locate(self._grown, where)
        try:
            found = locate(self._final, where)
        except ValueError:
            with suppress(ValueError):  # Pruning may have removed it.
                return locate(self._grown, where)
            raise
        if (origin := self._record_of(self._pruning_for([])).origins.get(found.id)) is None:
            raise ValueError(
                f"Raising made the leaf for {path_text(found)}, so it has no working of its own. "
                "Choose the node above it."
            )
        return Node(self._grown, origin)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each column at each node where tests were scored, unrounded."""
        rows, criterion = [], self._training.criterion
        paths: Paths = {}
        for node in self._nodes():
            if node.is_leaf and np.count_nonzero(node.class_weights) < 2:
                continue  # Most leaves are pure, and their rows need not be found.
            if (worked := self._worked(node)).has_candidates:
                head = [node.id, node.depth, path_text(node, paths), node.weight]
                head.append(impurity(criterion, *node.class_weights.tolist()))
                rows += [head + each for each in worked.rows()]
        measure = "impurity" if criterion else "entropy"
        return frame_of(self._training, rows, "node", "depth", "path", "weight", measure)

    def to_html(self) -> str:
        """Return a lesson, one node at a time, as a page that needs no other file."""
        from infotree.teach.formats import lesson

        return lesson.write(
            self._title,
            list(self._method()),
            self._prose,
            [*self._pruning_slides(), self._ending()],
            self._record,
            self._after_pruning,
        )

    def _nodes(self) -> Iterator[Node]:
        pending = deque([self._top])
        while pending:
            yield (node := pending.popleft())
            if node.depth < self._deepest:
                pending += node.branches

    def _worked(self, node: Node) -> WorkedNode:
        return WorkedNode(self._training, self._training.reach(node), node.depth, node)

    def _pruning_for(self, detailed: list[int]) -> PruningWorking | None:
        """Return the working of the pruning, if the algorithm prunes."""
        given = self._fmt, self._training, self._grown, self._final
        if self._by_hand or not (self._training.is_c45 or self._training.is_cart):
            return None
        return (
            WeakestLinks(*given) if self._training.is_cart else PessimisticPruning(*given, detailed)
        )

    def _record_of(self, pruning: PruningWorking | None) -> PruningRecord:
        return pruning.record if pruning else PruningRecord(self._grown, self._final)

    @cached_property
    def _pruning(self) -> PruningWorking | None:
        in_full = [*self._top.path, *islice(self._nodes(), self._max_nodes)]
        return self._pruning_for([node.id for node in in_full])

    @cached_property
    def _record(self) -> PruningRecord:
        return self._record_of(self._pruning)

    @cached_property
    def _prose(self) -> dict[Node, NodeProse]:
        """The nodes that are worked, in order."""
        nodes = self._nodes()
        in_full = dict.fromkeys(islice(nodes, self._max_nodes), False)
        brief = dict.fromkeys(islice(filter(self._record.is_final_test, nodes), MOST_BRIEF), True)
        return {
            node: NodeProse(self._fmt, self._worked(node), brief=is_brief, by_hand=self._by_hand)
            for node, is_brief in (in_full | brief).items()
        }

    def _after_pruning(self, node: Node) -> Iterator[Block]:
        if self._pruning and (self._training.is_c45 or self._record.cut):
            yield Paragraph(self._record.sentence(node))

    def _method(self) -> Iterator[Block]:
        yield from preface.method(self._fmt, self._training)
        yield Paragraph(
            "Each branch then becomes a node, and is treated in the same way until its rows are of "
            "one class or no test is left to make. Nodes are numbered, and worked, level by level."
        )
        if self._by_hand:
            yield Paragraph(
                "This tree was built by hand or by scikit-learn, or it or its table has changed "
                "since it was fitted. It is worked as it stands. Where "
                f"{self._training.name} would do otherwise, the working says so."
            )
        yield preface.rounding(self._fmt)

    def _whole(self) -> Iterator[Block]:
        yield Heading(1, self._title)
        yield from preface.data_table(self._fmt, self._training)
        yield from self._method()
        yield from self._working()

    def _working(self, *, ratio: bool = True) -> Iterator[Block]:
        paths: Paths = {}
        opened = {above.id for above in self._top.path[:-1]}
        staged = sum(not node.is_leaf for node in self._prose) <= MOST_STAGES
        for node, prose in self._prose.items():
            yield Heading(2, node_title(node, paths))
            yield from replace(prose, ratio=ratio).blocks()
            yield from self._after_pruning(node)
            if not node.is_leaf:
                opened.update(above.id for above in (node.path if prose.brief else [node]))
            if staged and not node.is_leaf:
                caption = f"The tree after node {node.id} is split on {node.feature}."
                caption += " Nodes marked ? are still to be worked."
                yield Drawing(self._grown, tuple(opened), node.id, caption=caption)
        whole, prunes = len(self._prose) == len(self._grown), self._pruning is not None
        yield Heading(
            2, ("The grown tree" if prunes else "The tree") if whole else "The tree so far"
        )
        yield from self._coverage()
        caption = "The tree as grown." if whole else "The part worked above."
        yield Drawing(self._grown, opened, caption=caption)
        for slide in self._pruning_slides():
            yield from slide.blocks
        if prunes:
            yield Heading(2, "The final tree")
            yield from self._result()

    def _coverage(self) -> Iterator[Block]:
        if len(self._prose) < len(self._grown):
            n_brief = sum(prose.brief for prose in self._prose.values())
            yield Paragraph(
                f"This working covers {len(self._prose):,} of the {len(self._grown):,} nodes that "
                "were grown. "
                + f"The last {n_brief:,}, tests of the final tree, are worked briefly. "
                * (n_brief > 1)
                + "For others, give a node's number, a greater depth or a higher limit on nodes."
            )

    def _pruning_slides(self) -> Iterator[Slide]:
        if self._pruning:
            yield from self._pruning.slides({node.id for node in self._prose})

    def _result(self) -> Iterator[Block]:
        record = self._record
        if record.cut or record.raised:
            yield Paragraph(size_change(self._grown, self._final))
        elif self._pruning:
            yield Paragraph("Nothing was removed: the final tree is the tree as grown.")
        if self._final.costs is not None:
            yield Paragraph("The model has costs, so each leaf takes its cheapest class.")
        if record.changes_tree:
            yield Drawing(self._final, numbered=False, caption="The final tree.")
        if self._top.id and self._pruning:
            yield Paragraph(
                f"What became of node {self._top.id}? {record.sentence(self._top)}", strong=True
            )

    def _ending(self) -> Slide:
        size = Paragraph(f"It has {leaves_text(self._final.n_leaves[0])}.")
        blocks = [*self._result()] or [size]
        return Slide("end", [Heading(2, "The final tree"), *blocks, *self._coverage()])
