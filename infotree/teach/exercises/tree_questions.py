"""Questions about a whole tree: growing it, pruning it and using it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from infotree.estimators.id3 import ID3Classifier
from infotree.measures.formulas import EPSILON
from infotree.model.node import Node
from infotree.teach.blocks import Block, Drawing, Formulas, Heading, Paragraph, Table
from infotree.teach.exercises.question import FORMAT, Question, Shape, Unsuitable, table_of
from infotree.teach.exercises.schemes import Feedback, NumberScheme, WordScheme, cut_windows
from infotree.teach.exercises.splits import best_splits, well_apart
from infotree.teach.exercises.tree_answers import (
    SIDES,
    TreeScheme,
    asking,
    fault,
    nested,
    one_line,
)
from infotree.teach.reduced_error import reduced_error_pruning
from infotree.teach.solution import steps

MOST_NODES = 50
CLEAR_LEAD = 0.1  # Of one class's probability over the next.


class OnTree(Question):
    """A question about the tree that ID3 grows on the table."""

    def _grow(self) -> None:
        if self.y.nunique() < 2 or not best_splits(self.X, self.y):
            raise Unsuitable("its tree is a single leaf")
        self.model = ID3Classifier().fit(self.X, self.y)
        self.nodes = sorted(self.model.root_.walk(empty=True), key=lambda node: node.id)
        self.tests = [node for node in self.nodes if not node.is_leaf]
        if len(self.nodes) > MOST_NODES:
            raise Unsuitable(f"its tree has over {MOST_NODES} nodes; leave some columns out")

    def _is_tidy(self) -> bool:
        """Return whether the tree suits the level, and each leaf has rows, all of one class."""
        pure = (np.count_nonzero(n.class_weights) == 1 for n in self.nodes if n.is_leaf)
        return 2 + self.level // 2 <= len(self.tests) <= 2 + self.level and all(pure)

    @cached_property
    def _reach(self) -> Any:
        """The share of each row that comes to each node."""
        return self.model.decision_path(self.X).toarray()


class TreeAnswer(OnTree):
    """A question whose answer is the tree at `root`."""

    space = 5
    root: Node
    praise: str

    @property
    def answer_text(self) -> str:
        return one_line(self.answer)

    def _mistake(self, right: Node, grown: Node, column: str | None) -> tuple[str, str]:
        """Return the slip and advice for testing `column` at a node, or for making it a leaf."""
        raise NotImplementedError

    def matches(self) -> tuple[list[tuple[str, str]], list[str]]:
        """Return the question as prompts with their answers, and all the answers on offer."""
        raise NotImplementedError

    @cached_property
    def scheme(self) -> TreeScheme:
        return self._scheme(self.root, self.model.root_)

    def _scheme(self, right: Node, grown: Node) -> TreeScheme:
        path = " and ".join(str(node.condition) for node in right.path[1:])
        where, correct = f"Where {path}" if path else "At the root", Feedback(True, self.praise)
        words = {asking(name): fault(where, *self._mistake(right, grown, name)) for name in self.X}
        leaf = fault(where, *self._mistake(right, grown, None))
        words |= dict.fromkeys(self.y.array.categories, leaf)
        words[right.prediction if right.is_leaf else asking(right.feature)] = correct
        cut, values = None, list(right.column.values) if right.column else []
        if right.threshold is not None:
            x = self.X[right.feature][self._reach[:, grown.id] > 0]
            low, high = float(x[x <= right.threshold].max()), float(x[x > right.threshold].min())
            wrong = fault(where, "wrong threshold", "the test has another threshold.")
            cut, values = NumberScheme(cut_windows(low, high, correct), wrong), list(SIDES)
        below = map(self._scheme, right.children, grown.children)
        return TreeScheme(
            where, WordScheme(list(words.items())), cut, list(zip(values, below, strict=True))
        )


class WholeTree(TreeAnswer):
    shapes = (Shape(8, 9, 2), Shape(10, 11, 3), Shape(14, 15, 4))
    praise = "Correct: that is ID3's tree."

    def pose(self) -> bool:
        self._grow()
        self.root, self.answer = self.model.root_, nested(self.model.root_)
        rows = (self._reach[:, node.id] > 0 for node in self.tests)
        clear = self._is_tidy() and all(well_apart(best_splits(self.X[r], self.y[r])) for r in rows)
        self.text = f"Grow the whole ID3 tree for {self.y.name}, choosing each test by its gain."
        if not clear:
            self.text += (
                " A tie goes to the first column, the lowest threshold, or the class that sorts "
                "first. A branch with no rows predicts as the node above would."
            )
        return clear

    def _mistake(self, right: Node, grown: Node, column: str | None) -> tuple[str, str]:
        if column is None and right.is_leaf:
            return "wrong class", "the leaf has the wrong class."
        if column is None:
            return "stopped early", "the classes are still mixed, so ID3 splits again."
        if np.count_nonzero(right.class_weights) == 1:
            return "split a pure node", "every row has the same class, so ID3 stops."
        if right.is_leaf:
            return "split too far", "no column divides the rows, so ID3 stops."
        return "wrong column", f"another column beats {column} among those rows."

    def matches(self) -> tuple[list[tuple[str, str]], list[str]]:
        # Naming a node by its path would give the tests above it away, so rows stand for leaves.
        pairs = [("The test at the root", str(self.root.feature))]
        found = {}
        for test in self.tests:
            for leaf in (node for node in test.branches if node.is_leaf):
                for row in self.X.index[self._reach[:, leaf.id] == 1][:1]:
                    found[row] = str(test.feature)
        pairs += [(f"The last test that row {row} meets", found[row]) for row in sorted(found)]
        return pairs, list(self.X.columns)

    def working(self) -> Iterator[Block]:
        working = steps(ID3Classifier(), self.X, self.y, max_nodes=None)
        yield from _demoted(working._working(ratio=False))


class PrunedTree(TreeAnswer):
    shapes = (Shape(13, 15, 2), Shape(16, 19, 3), Shape(21, 24, 4))
    praise = "Correct: that is the pruned tree."

    def pose(self) -> bool:
        held = sorted(self.rng.sample(list(self.X.index), -(-len(self.X) // 3)))
        self.validation = self.X.join(self.y).loc[held]
        self.X, self.y = self.X.drop(held), self.y.drop(held)
        self._grow()
        classes = self.validation[self.y.name]
        self.pruning = reduced_error_pruning(self.model, self.validation[self.X.columns], classes)
        self.root = self.pruning.model.root_
        self.answer = nested(self.root)
        self.text = (
            "ID3 grew the tree below on the training rows. Prune it by reduced-error pruning: from "
            "the bottom up, a test becomes a leaf, with the commonest class of its training rows, "
            "unless its subtree makes fewer errors on the validation rows. Which tree is left?"
        )
        tied = any(np.diff(np.sort(node.class_weights))[-1] < EPSILON for node in self.tests[1:])
        self.text += " Among classes, a tie goes to the one that sorts first." * tied
        some_pruned = 1 < self.pruning.model.get_n_leaves() < self.model.get_n_leaves()
        return self._is_tidy() and some_pruned and not tied

    def _mistake(self, right: Node, grown: Node, column: str | None) -> tuple[str, str]:
        if column is None and right.is_leaf:
            return "wrong class", "the leaf keeps the commonest class of its training rows."
        if column is None:
            return "pruned too much", "a leaf makes more validation errors than the subtree."
        if column != grown.feature:
            return "wrong column", "pruning only removes tests; it makes no new one."
        return "pruned too little", "a leaf makes no more validation errors, and a tie prunes."

    def matches(self) -> tuple[list[tuple[str, str]], list[str]]:
        kept, gone, leaf = "keeps its test", "is removed with a node above it", "becomes the leaf "
        outcomes, pending = {}, [(self.root, self.model.root_)]
        for right, grown in pending:
            outcomes[grown.id] = leaf + right.prediction if right.is_leaf else kept
            pending += zip(right.children, grown.children, strict=False)
        pairs = [(f"Node {node.id}", outcomes.get(node.id, gone)) for node in self.tests]
        return pairs, [kept, gone, *(leaf + name for name in self.y.array.categories)]

    def exhibits(self) -> Iterator[Block]:
        yield Paragraph("Training rows:")
        yield from super().exhibits()
        yield Drawing(self.model.tree_)
        yield Paragraph("Validation rows:")
        yield from table_of(self.validation)

    def working(self) -> Iterator[Block]:
        yield from _demoted(self.pruning._blocks[1:])


class Classify(OnTree):
    """At the hardest level the row lacks the root's value, and is shared among the branches."""

    shapes = (
        Shape(8, 10, 2, classes=(2, 3)),
        Shape(10, 13, 2, True, classes=(3,)),
        Shape(12, 16, 3, classes=(3,)),
    )

    def pose(self) -> bool:
        self._grow()
        self.row = pd.DataFrame(
            {name: x.iloc[[self.rng.randrange(len(x))]].array for name, x in self.X.items()},
            ["new"],
        )
        if self.level == 2:
            self.row.loc["new", self.model.root_.feature] = np.nan
        shares = self.model.decision_path(self.row).toarray()[0]
        self.ends = {
            node: share
            for node, share in zip(self.nodes, shares, strict=False)
            if share and node.is_leaf
        }
        self.chances = self.model.predict_proba(self.row)[0]
        self.answer = str(self.model.predict(self.row)[0])
        self.text = f"What does this tree predict as {self.y.name} for the new row?"
        self.text += " Treat a missing value as C4.5 does." * (len(self.ends) > 1)
        lead = np.diff(np.sort(self.chances))[-1]
        self.text += " A tie goes to the class that sorts first." * bool(lead < EPSILON)
        deep = any(node.depth > 1 for node in self.ends)
        return deep and lead > CLEAR_LEAD and all(node.weight for node in self.nodes)

    @cached_property
    def scheme(self) -> WordScheme:
        advice = "Not right. Start at the root, and at each test follow the row's own value."
        verdicts = dict.fromkeys(self.y.array.categories, Feedback(False, advice))
        advice = "Not quite. That is the commonest class overall. Follow the row to its own leaf."
        verdicts[self.model.root_.prediction] = Feedback(False, advice, "commonest class")
        if len(self.ends) > 1:
            advice = "Not quite. Send the row down every branch in part, and add up the leaves."
            for node in self.ends:
                verdicts[node.prediction] = Feedback(False, advice, "one branch")
        verdicts[self.answer] = Feedback(True, f"Correct: {self.answer}.")
        return WordScheme(list(verdicts.items()))

    def exhibits(self) -> Iterator[Block]:
        if len(self.ends) > 1:  # The picture does not count a leaf's smaller classes.
            yield from super().exhibits()
        yield Drawing(self.model.tree_, numbered=False)
        yield from table_of(self.row)

    def working(self) -> Iterator[Block]:
        number, classes = FORMAT.number, self.model.classes_.tolist()
        paths = [", then ".join(str(n.condition) for n in end.path[1:]) for end in self.ends]
        if len(paths) < 2:
            yield Paragraph(f"The row follows {''.join(paths)}. That leaf predicts {self.answer}.")
            return
        yield Paragraph(
            "Where its value is missing, the row goes down every branch, with that branch's share "
            "of the training rows. Each leaf that it reaches gives each class a probability."
        )
        rows = [
            [path, number(share), *map(number, end.probabilities)]
            for path, (end, share) in zip(paths, self.ends.items(), strict=True)
        ]
        yield Table(["Leaf", "Share", *classes], rows, "l" + "r" * (len(classes) + 1))
        sums = [" + ".join(f"{r[1]}·{r[2 + k]}" for r in rows) for k in range(len(classes))]
        found = zip(classes, sums, self.chances, strict=True)
        yield Formulas([(f"P({name})", f"{terms} = {number(p)}") for name, terms, p in found])


def _demoted(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block._replace(level=block.level + 1) if isinstance(block, Heading) else block
