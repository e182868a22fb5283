"""C4.5's collapsing and pruning, one decision at a time.

The engine's pruner makes the decisions and gives their totals. They are followed here in the terms
of the grown tree, so that its nodes keep their numbers however they are moved.
"""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from infotree.engine.estimates import estimated_errors
from infotree.engine.prune.kernel import KEEP, PRUNING_SLACK, RAISE, REPLACE
from infotree.engine.prune.pruner import Pruner
from infotree.model.node import Node
from infotree.model.tree import CUT, LEAF, Tree
from infotree.model.wording import leaves_text, value_text
from infotree.teach.blocks import Block, Formulas, Heading, Math, Paragraph, Table
from infotree.teach.locating import path_text
from infotree.teach.training import Reach, Training, branches_by_key
from infotree.teach.working.figures import MOST_ROWS, MOST_TERMS, Formatter, terms_of


class Simplifying:
    """The working for the `shown` nodes of a grown tree."""

    def __init__(
        self, pen: Formatter, training: Training, grown: Tree, shown: Collection[int]
    ) -> None:
        self.pen, self.training, self.grown, self.shown = pen, training, grown, shown
        self.model: Any = training.algorithm
        cuts = np.zeros(len(grown), dtype=np.intp)
        for i in np.flatnonzero(grown.nodes["test"] == CUT).tolist():
            cuts[i] = training.rank_of(grown.nodes["feature"][i], grown.thresholds[i])
        raising = self.model.pruning and self.model.subtree_raising
        rows = (training.table, training.weights, cuts) if raising else ()
        self.pruner = Pruner(grown, self.model.confidence, *rows)
        self.confidence, self.z = self.model.confidence, float(self.pruner.state["z"])
        self.leaf_errors = self.pruner.collapse()
        self.is_leaf = self.pruner.nodes["test"][: len(grown)] == LEAF
        self.successors: dict[int, int] = {}  # The node that was raised into each one's place.
        self.estimates: dict[int, float] = {}  # Of the subtrees that were kept.
        self._reaches: dict[int, Reach] = {}

    def collapsing(self) -> Iterator[Block]:
        pen, grown, rows = self.pen, self.grown, []
        for node in (Node(grown, i) for i in sorted(self.shown)):
            if node.is_leaf or any(self.is_leaf[above.id] for above in node.path[:-1]):
                continue
            below = terms_of([pen.amount(self.leaf_errors[child.id]) for child in node.branches])
            own = f"{pen.amount(node.weight)} − {pen.amount(node.class_weights.max())}"
            rows.append(
                [
                    f"{node.id} ({node.feature})",
                    Math(f"{own} = {pen.amount(node.weight - node.class_weights.max())}"),
                    Math(f"{below} = {pen.amount(self.leaf_errors[node.id])}"),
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
        pruner, more = self.pruner, not self.is_leaf[0]
        while more:
            more, state = pruner.advance(0), pruner.state
            # After a raising, the node already carries its heaviest child's test.
            origin = int(pruner.notes["origin"][state["node"]])
            node = Node(self.grown, origin)
            if state["verdict"] == RAISE:
                node = self._above(node)
            if node.id in self.shown:
                blocks += self._decision(node)
            if state["verdict"] == RAISE:
                self.successors[node.id] = origin
                self._reaches.clear()
            self.is_leaf[node.id] = state["verdict"] == REPLACE
            self.estimates[node.id] = float(state["as_subtree"])
        if blocks:
            yield from self._rules()
            yield from blocks

    def _above(self, node: Node) -> Node:
        """Return the node that is now a node's parent."""
        return next(above for above in node.path[-2::-1] if above.id not in self.successors)

    def _branches(self, node: Node, reach: Reach) -> Iterator[tuple[str, Node | None, Reach]]:
        """Yield each branch's condition, the node now there (None for a new leaf), and its rows."""
        children = branches_by_key(node)
        for key, part in self.training.divide(reach, node).items():
            if (child := children.get(key)) is None:
                yield str(node.children[key].condition), None, part
                continue
            now = child.id
            while now in self.successors:
                now = self.successors[now]
            yield str(child.condition), Node(self.grown, now), part

    def _reach(self, node: Node) -> Reach:
        path = [each for each in node.path if each.id not in self.successors]
        self._reaches[path[0].id] = self.training.root
        for parent, child in pairwise(path):
            if child.id not in self._reaches:
                branches = self._branches(parent, self._reaches[parent.id])
                self._reaches |= {below.id: part for _, below, part in branches if below}
        return self._reaches[node.id]

    def _rules(self) -> Iterator[Block]:
        z, square, half, quarter = map(
            self.pen.number, [self.z, self.z**2, self.z**2 / 2, self.z**2 / 4]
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

    def _leaf(self, name: str, reach: Reach) -> tuple[list[list[str]], float]:
        """Return the lines that work out a leaf's estimate, and the estimate."""
        counts, pen = self.training.class_weights(reach), self.pen
        weight = float(counts.sum())
        errors = weight - float(counts.max())
        lines = [[name, pen.amount(weight), pen.amount(errors), self._formula(weight, errors)]]
        if 0 < errors < 1:
            lines += [["", pen.amount(weight), str(e), self._formula(weight, e)] for e in (0, 1)]
            lines[1][0], lines[2][0] = "   where E(N, 0) is", "   and E(N, 1) is"
        return lines, estimated_errors(weight, errors, self.confidence, self.z)

    def _formula(self, weight: float, errors: float) -> str:
        number, amount, z = self.pen.number, self.pen.amount, self.z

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

    def _raised_leaves(self, heaviest: Node, reach: Reach) -> list[tuple[str, Reach]]:
        """Return the leaves of a subtree that is given these rows; none if they are too many."""
        leaves: list[tuple[str, Reach]] = []
        pending: list[tuple[str, Node | None, Reach]] = [("", heaviest, reach)]
        while pending and len(leaves) + len(pending) <= MOST_TERMS:
            path, node, reach = pending.pop()
            if node is None or self.is_leaf[node.id]:
                leaves.append((path.removeprefix(", "), reach))
            else:
                below = self._branches(node, reach)
                pending += [(f"{path}, {step}", child, part) for step, child, part in below][::-1]
        return [] if pending else leaves

    def _introduction(self, node: Node, heaviest: Node | None) -> Iterator[Block]:
        again, sentences = node.id in self.estimates, []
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

    def _decision(self, node: Node) -> Iterator[Block]:
        state, number, reach = self.pruner.state, self.pen.number, self._reach(node)
        origin = int(self.pruner.notes["origin"][state["heaviest"]])
        heaviest = Node(self.grown, origin)
        raisable = self.model.subtree_raising and origin >= 0 and not self.is_leaf[origin]
        yield from self._introduction(node, heaviest if raisable else None)
        rows, kept = self._leaf("As a leaf", reach)[0], []
        for condition, child, part in self._branches(node, reach):
            if child is None or self.is_leaf[child.id]:
                lines, estimate = self._leaf(f"Kept: {condition}", part)
            else:
                estimate = self.estimates[child.id]
                source = f"{number(estimate)}, the total for the subtree of node {child.id}"
                lines = [[f"Kept: {condition}", self.pen.amount(part.weights.sum()), "", source]]
            kept.append(number(estimate))
            rows += lines if len(kept) <= MOST_TERMS else []
        totals = [("As a leaf", number(state["as_leaf"]))]
        totals.append(("Kept", f"{terms_of(kept)} = {number(state['as_subtree'])}"))
        if raisable:
            leaves = [
                self._leaf(f"Raised: {path}", part)
                for path, part in self._raised_leaves(heaviest, reach)
            ]
            rows += [line for lines, _ in leaves for line in lines]
            terms = terms_of([number(estimate) for _, estimate in leaves])
            name = f"With node {origin} raised" + ", summed over its leaves" * (not leaves)
            totals.append((name, f"{terms} = {number(state['as_raised'])}".removeprefix(" = ")))
        yield Table(["Option and leaf", "N", "e", "Expected errors, E(N, e)"], rows, "lrrl")
        yield Formulas(totals)
        yield Paragraph(self._verdict(reach, heaviest if raisable else None), strong=True)

    def _verdict(self, reach: Reach, heaviest: Node | None) -> str:
        state = self.pruner.state
        leaf, kept, raised = (
            self.pen.number(state[name]) for name in ("as_leaf", "as_subtree", "as_raised")
        )
        slack = f"+ {PRUNING_SLACK}"
        if state["verdict"] == REPLACE:
            label = self.pen.class_name(self.training.class_weights(reach).argmax())
            also = f" and as raising ({leaf} ≤ {raised} {slack})" if heaviest else ""
            why = f"that is as good as keeping ({leaf} ≤ {kept} {slack}){also}"
            return f"Make it a leaf, {label}: {why}."
        if state["verdict"] == KEEP or heaviest is None:
            also = f", and so is raising ({raised} > {kept} {slack})" if heaviest else ""
            return f"Keep the subtree: a leaf is worse ({leaf} > {kept} {slack}){also}."
        best = raised if state["as_raised"] < state["as_subtree"] else kept
        return (
            f"Raise node {heaviest.id}, which tests {heaviest.feature}, into this place: that is "
            f"as good as keeping ({raised} ≤ {kept} {slack}), and a leaf is worse ({leaf} > {best} "
            f"{slack}). The raised subtree is now pruned again."
        )


def outcome(before: Tree, after: Tree) -> str:
    """Return how a tree's size has changed."""
    return f"The tree goes from {leaves_text(before.n_leaves[0])} to {after.n_leaves[0]:,}."
