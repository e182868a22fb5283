"""CART's cost-complexity pruning, worded from the links that it cuts."""

from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import Any

from infotree.learners.cost_complexity import pruning_path
from infotree.model.node import Node
from infotree.model.tree import Tree
from infotree.teach.blocks import Block, Formulas, Heading, Math, Paragraph, Slide, Table
from infotree.teach.candidates import impurity
from infotree.teach.prose.formatter import MOST_ROWS, Formatter
from infotree.teach.pruning_record import PruningRecord
from infotree.teach.training_table import TrainingTable


class WeakestLinks:
    """The sequence of alphas, and how far along it the model prunes."""

    def __init__(self, fmt: Formatter, training: TrainingTable, grown: Tree, final: Tree) -> None:
        model: Any = training.algorithm
        self.fmt, self.grown, self.alpha = fmt, grown, model.ccp_alpha
        self.links = list(pruning_path(grown))
        losses = accumulate(link.n_leaves - 1 for link in self.links)
        self.leaves = [int(grown.n_leaves[0]) - lost for lost in losses]
        self.n_cut = sum(left >= final.n_leaves[0] for left in self.leaves)
        cut = {link.node: "Pruning" for link in self.links[: self.n_cut]}
        self.record = PruningRecord(grown, final, cut)

    def slides(self, shown: Collection[int]) -> Iterator[Slide]:
        if self.links:
            yield Slide("pruning", list(self._blocks(shown)), removes=list(self.record.cut))

    def _blocks(self, shown: Collection[int]) -> Iterator[Block]:
        fmt, count = self.fmt, len(self.links)
        yield Heading(2, "Cost-complexity pruning")
        yield Paragraph(
            f"The cost R(t) of a node as a leaf is its share of the rows times its "
            f"{fmt.terms.short}. The cost R(T) of its subtree is the sum over that subtree's "
            "leaves. So each leaf that the subtree adds saves α. The test with the least α is the "
            "weakest link. It becomes a leaf, the tests above it are costed again, and so on to "
            "the root."
        )
        yield Formulas([("α", "(R(t) − R(T)) / (n − 1)")])
        steps = list(range(count))
        if count > MOST_ROWS:
            own = [i for i in steps if self.links[i].node in shown][3 - MOST_ROWS :]
            steps = sorted({*own, *steps[max(self.n_cut - 1, 0) : self.n_cut + 1]})
            yield Paragraph(
                f"These are {len(steps)} of the {count:,} steps; cost_complexity_pruning_path "
                "has them all."
            )
        head = ["Step", "Node", "R(t)", "R(T)", "Its leaves, n", "α", "Leaves left", "Verdict"]
        last = steps.index(self.n_cut - 1) if self.n_cut else None
        yield Table(head, list(map(self._row, steps)), "rllrrlrl", last)
        text = "ccp_alpha is 0, so nothing is pruned."
        if self.alpha:
            text = (
                f"ccp_alpha is {self.alpha:g}, so each link whose α is at most that is cut: "
                f"{self.n_cut:,} of the {count:,}."
            )
        yield Paragraph(text, strong=True)

    def _row(self, step: int) -> list[str]:
        fmt, link = self.fmt, self.links[step]
        node = Node(self.grown, link.node)
        leaf, subtree = fmt.number(link.as_leaf), fmt.number(link.as_subtree)
        own = fmt.number(impurity(fmt.criterion, *node.class_weights.tolist()))
        return [
            str(step + 1),
            f"{node.id} ({node.feature})",
            Math(f"{fmt.fraction(node.weight, self.grown.weights[0])}·{own} = {leaf}"),
            subtree,
            str(link.n_leaves),
            Math(f"({leaf} − {subtree}) / {link.n_leaves - 1} = {fmt.number(link.alpha)}"),
            str(self.leaves[step]),
            "pruned" if step < self.n_cut else "kept",
        ]
