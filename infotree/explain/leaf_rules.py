"""A tree as one rule for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import Any

import pandas as pd

from infotree.model.conditions import Condition, narrowed, premise
from infotree.model.node import Node
from infotree.model.tree import Tree
from infotree.model.wording import percent_text, support_text, value_text, visible

MOST_EMPTY_RULES = 1_000_000
SHOWN_IN_REPR = 60


@dataclass(frozen=True, repr=False)
class LeafRule:
    """The conditions that lead to a leaf, one for each column, and how they did in training."""

    leaf: Node
    conditions: tuple[Condition, ...]

    @property
    def prediction(self) -> Any:
        return self.leaf.prediction

    @property
    def rows(self) -> float:
        """The training rows (or their weight) that the rule covers."""
        return self.leaf.weight

    @property
    def correct(self) -> float:
        """Those of them that have the predicted class."""
        return float(self.leaf.class_weights[self.leaf.class_index])

    @property
    def coverage(self) -> float:
        """The share of all training rows that the rule covers."""
        return self.rows / float(self.leaf.tree.weights[0])

    @property
    def accuracy(self) -> float:
        """The share of the covered rows that have the predicted class; NaN if there are none."""
        return self.correct / self.rows if self.rows else nan

    @property
    def premise(self) -> str:
        """The conditions as text."""
        return premise(self.conditions)

    def __repr__(self) -> str:
        record = "no rows"
        if rows := self.rows:
            correct = self.correct
            support = support_text(correct, of=rows, weighted=self.leaf.tree.weighted)
            shares = percent_text(self.coverage), percent_text(correct / rows)
            record = f"coverage {shares[0]}, accuracy {shares[1]}: {support}"
        opening = f"if {self.premise} then" if self.conditions else self.premise
        return visible(f"{opening} {value_text(self.prediction)} ({record})")


class LeafRules(Sequence[LeafRule]):
    """A tree's rules in reading order. It prints one to a line."""

    def __init__(self, tree: Tree, *, empty: bool = True) -> None:
        if empty and (count := tree.n_empty.sum()) > MOST_EMPTY_RULES:
            raise ValueError(
                f"This tree has {count:,} leaves that no training row reached, over the limit of "
                f"{MOST_EMPTY_RULES:,}. Leave them out with empty=False."
            )
        self._weighted = tree.weighted
        self._rules = []
        pending: list[tuple[Node, dict[str, Condition]]] = [(Node(tree), {})]
        while pending:
            node, met = pending.pop()
            if children := node.children if empty else node.branches:
                some_empty = empty and tree.n_empty[node.id]
                ways = (
                    [child.condition for child in children]
                    if some_empty
                    else node.branch_conditions
                )
                below = zip(children, ways, strict=True)
                pending += reversed([(child, narrowed(met, way)) for child, way in below])
            else:
                self._rules.append(LeafRule(node, tuple(met.values())))

    def __len__(self) -> int:
        return len(self._rules)

    def __getitem__(self, place: Any) -> Any:
        return self._rules[place]

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule, indexed by the leaf ids that `apply` gives."""
        amount = "weight" if self._weighted else "rows"
        return pd.DataFrame(
            [(r.premise, r.prediction, r.rows, r.correct, r.coverage, r.accuracy) for r in self],
            index=pd.Index([rule.leaf.id for rule in self], name="leaf"),
            columns=["conditions", "prediction", amount, "correct", "coverage", "accuracy"],
        )

    def to_text(self) -> str:
        """Return every rule, one to a line."""
        return "\n".join(map(repr, self))

    __str__ = to_text

    def __repr__(self) -> str:
        lines = list(map(repr, self[:SHOWN_IN_REPR]))
        more = len(self) - len(lines)
        return "\n".join(lines + [f"… and {more:,} more; print() shows them all."] * (more > 0))
