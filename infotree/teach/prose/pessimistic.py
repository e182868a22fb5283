"""C4.5's collapsing and pruning, worded from the decisions that the pruner reports."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from infotree.algorithms import costs
from infotree.algorithms.c45 import PRUNING_SLACK, Pruning, estimated_errors, normal_deviate
from infotree.data.costs import cost_matrix
from infotree.engine import Decision, Outcome, Pruner
from infotree.model.node import Node
from infotree.model.node_record import CUT, LEAF
from infotree.model.tree import Floats, Tree, decide
from infotree.model.wording import leaves_text, value_text
from infotree.teach.blocks import Block, Formulas, Heading, Math, Paragraph, Table
from infotree.teach.lookup import path_text
from infotree.teach.prose.formatter import MOST_ROWS, MOST_TERMS, Formatter, terms_of
from infotree.teach.training_table import TrainingTable


class Simplifying:
    """The working for the `shown` nodes of a grown tree."""

    def __init__(
        self, fmt: Formatter, training: TrainingTable, grown: Tree, shown: Collection[int]
    ) -> None:
        self.fmt, self.training, self.grown, self.shown = fmt, training, grown, shown
        self.model: Any = training.algorithm
        cuts = np.zeros(len(grown), dtype=np.intp)
        for i in np.flatnonzero(grown.nodes["test"] == CUT).tolist():
            cuts[i] = training.rank_of(grown.nodes["feature"][i], grown.thresholds[i])
        raising = self.model.pruning and self.model.subtree_raising
        rows = (training.table, training.weights, cuts) if raising else ()
        self.costs = cost_matrix(self.model.costs, grown.schema.classes)
        self.prices = costs.in_errors(self.costs)
        self.pruner = Pruner(replace(grown, costs=self.costs), self.model.confidence, *rows)
        self.confidence, self.z = self.model.confidence, normal_deviate(self.model.confidence)
        self.leaf_errors = self.pruner.collapse()
        self.is_leaf = self.pruner.draft().nodes["test"] == LEAF
        self.judged: set[int] = set()

    def collapsing(self) -> Iterator[Block]:
        fmt, grown, rows = self.fmt, self.grown, []
        for node in (Node(grown, i) for i in sorted(self.shown)):
            if node.is_leaf or any(self.is_leaf[above.id] for above in node.path[:-1]):
                continue
            below = terms_of([fmt.amount(self.leaf_errors[child.id]) for child in node.branches])
            own = f"{fmt.amount(node.weight)} − {fmt.amount(node.class_weights.max())}"
            rows.append(
                [
                    f"{node.id} ({node.feature})",
                    Math(f"{own} = {fmt.amount(node.weight - node.class_weights.max())}"),
                    Math(f"{below} = {fmt.amount(self.leaf_errors[node.id])}"),
                    f"make a leaf: {value_text(node.prediction)}"
                    if self.is_leaf[node.id]
                    else "keep",
                ]
            )
        if not rows:
            return
        yield Heading(2, "Collapsing")
        yield Paragraph(
            "A subtree that gets no more training rows right than one leaf would is of no use, and "
            "becomes that leaf. A leaf's errors are its rows minus those of its commonest class."
        )
        head = ["Node", "Errors as a leaf", "Errors under each branch", "Decision"]
        for start in range(0, len(rows), MOST_ROWS):
            yield Table(head, rows[start : start + MOST_ROWS], "llll")

    def pruning(self) -> Iterator[Block]:
        blocks: list[Block] = []
        for decision in self.pruner.decisions(self.shown):
            if decision.node in self.shown:
                blocks += self._decision(decision)
            self.judged.add(decision.node)
        if blocks:
            yield from self._rules()
            yield from blocks

    def _rules(self) -> Iterator[Block]:
        z, square, half, quarter = map(
            self.fmt.number, [self.z, self.z**2, self.z**2 / 2, self.z**2 / 4]
        )
        yield Heading(2, "Pruning")
        yield Paragraph(
            "A leaf will do worse on new rows than on those it was made from. So for a leaf with "
            "N rows and e errors, C4.5 expects E(N, e) errors: N times an upper confidence limit "
            f"on its error rate. The confidence is CF = {self.confidence:g}, and z = {z} is the "
            "point that a standard normal variable exceeds with that probability. "
            f"So z² = {square}, z²/2 = {half} and z²/4 = {quarter}."
        )
        yield Formulas(
            [
                ("With no errors, E", "N·(1 − CF^(1/N))"),
                (
                    "With e ≥ 1 and h = e + 0.5, E",
                    "N·(h + z²/2 + z·√[h·(1 − h/N) + z²/4]) / (N + z²)",
                ),
                ("In between, E", "(1 − e)·E(N, 0) + e·E(N, 1)"),
            ]
        )
        raising = (
            " Raising is a third option: the subtree of the heaviest branch (the last, in a tie) "
            "takes the node's place and all its rows."
        )
        yield Paragraph(
            "Working from the bottom up, each subtree is compared with a single leaf."
            + raising * self.model.subtree_raising
            + f" The simpler option wins unless its expected errors are over {PRUNING_SLACK} more."
        )

    def _leaf(self, name: str, counts: Floats) -> list[list[str]]:
        """Return the lines that work out a leaf's estimate."""
        fmt, weight = self.fmt, float(counts.sum())
        errors = float(costs.mistakes(counts, self.prices)[0])
        lines = [[name, fmt.amount(weight), fmt.amount(errors), self._formula(weight, errors)]]
        if 0 < errors < 1:
            lines += [["", fmt.amount(weight), str(e), self._formula(weight, e)] for e in (0, 1)]
            lines[1][0], lines[2][0] = "   where E(N, 0) is", "   and E(N, 1) is"
        return lines

    def _formula(self, weight: float, errors: float) -> str:
        number, amount, z = self.fmt.number, self.fmt.amount, self.z

        def estimate(errors: float) -> str:
            return number(estimated_errors(weight, errors, self.confidence, z))

        n, e, h = amount(weight), amount(errors), amount(errors + 0.5)
        if errors == 0:
            worked = f"{n}·(1 − {np.format_float_positional(self.confidence)}^(1/{n}))"
        elif errors < 1:
            worked = f"(1 − {e})·{estimate(0)} + {e}·{estimate(1)}"
        elif errors + 0.5 >= weight:
            return f"{estimate(errors)}, the limit when h ≥ N"
        else:
            spread = f"{number(z)}·√[{h}·(1 − {h}/{n}) + {number(z * z / 4)}]"
            worked = f"{n}·({h} + {number(z * z / 2)} + {spread}) / ({n} + {number(z * z)})"
        return Math(f"{worked} = {estimate(errors)}")

    def _path(self, outcome: Outcome) -> str:
        return ", ".join(
            str(Node(self.grown, n).children[key].condition) for n, key in outcome.path
        )

    def _introduction(self, node: Node, heaviest: Node | None) -> Iterator[Block]:
        again, sentences = node.id in self.judged, []
        yield Heading(3, f"Node {node.id}{' again' * again}, which tests {node.feature}")
        if again:
            sentences.append("Raising has given this node more rows, so it is judged afresh.")
        elif node.id:
            sentences.append(f"It was grown for the rows with {path_text(node)}.")
        if heaviest:
            sentences.append(f"Its heaviest branch, node {heaviest.id}, could be raised.")
        elif self.model.subtree_raising:
            sentences.append("Its heaviest branch is a leaf, so there is nothing to raise.")
        yield Paragraph(" ".join(sentences) or "This is the root.")

    def _decision(self, decision: Decision) -> Iterator[Block]:
        number, node = self.fmt.number, Node(self.grown, decision.node)
        heaviest = None if decision.heaviest is None else Node(self.grown, decision.heaviest)
        yield from self._introduction(node, heaviest)
        rows = self._leaf("As a leaf", decision.class_weights)
        for each in decision.kept[:MOST_TERMS]:
            name = f"Kept: {self._path(each)}"
            if each.subtree is None:
                rows += self._leaf(name, each.class_weights)
            else:
                source = (
                    f"{number(each.estimate)}, the total for the subtree of node {each.subtree}"
                )
                rows.append([name, self.fmt.amount(each.class_weights.sum()), "", source])
        kept = terms_of([number(each.estimate) for each in decision.kept])
        totals = [("As a leaf", number(decision.as_leaf))]
        totals.append(("Kept", f"{kept} = {number(decision.as_subtree)}"))
        if heaviest:
            leaves = decision.raised if len(decision.raised) <= MOST_TERMS else []
            for each in leaves:
                rows += self._leaf(f"Raised: {self._path(each)}", each.class_weights)
            terms = terms_of([number(each.estimate) for each in leaves])
            name = f"With node {heaviest.id} raised" + ", summed over its leaves" * (not leaves)
            totals.append((name, f"{terms} = {number(decision.as_raised)}".removeprefix(" = ")))
        yield Table(["Option and leaf", "N", "e", "Expected errors, E(N, e)"], rows, "lrrl")
        yield Formulas(totals)
        yield Paragraph(self._verdict(decision, heaviest), strong=True)

    def _verdict(self, decision: Decision, heaviest: Node | None) -> str:
        figures = decision.as_leaf, decision.as_subtree, decision.as_raised
        leaf, kept, raised = map(self.fmt.number, figures)
        slack = f"+ {PRUNING_SLACK}"
        if decision.verdict == Pruning.REPLACE:
            label = self.fmt.class_name(decide(decision.class_weights[None], self.costs)[0])
            also = f" and as raising ({leaf} ≤ {raised} {slack})" if heaviest else ""
            why = f"that is as good as keeping ({leaf} ≤ {kept} {slack}){also}"
            return f"Make it a leaf, {label}: {why}."
        if decision.verdict == Pruning.KEEP or heaviest is None:
            also = f", and so is raising ({raised} > {kept} {slack})" if heaviest else ""
            return f"Keep the subtree: a leaf is worse ({leaf} > {kept} {slack}){also}."
        best = raised if decision.as_raised < decision.as_subtree else kept
        return (
            f"Raise node {heaviest.id}, which tests {heaviest.feature}, into this place: that is "
            f"as good as keeping ({raised} ≤ {kept} {slack}), and a leaf is worse ({leaf} > {best} "
            f"{slack}). The raised subtree is now pruned again."
        )


def outcome(before: Tree, after: Tree) -> str:
    """Return how a tree's size has changed."""
    return f"The tree goes from {leaves_text(before.n_leaves[0])} to {after.n_leaves[0]:,}."
