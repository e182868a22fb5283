"""A tree as the cases of a program, for every language that it is exported to.

A program first follows plain conditions. Only a row that a missing value sends down several
branches needs more: for it the program walks the tree again, adding up probabilities.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infotree.data.schema import Column
from infotree.model.conditions import Bound, Condition
from infotree.model.tree import CUT, FRACTIONAL, MULTIWAY, Tree

# Conditions name the categories of a column that has no more than this. For a larger one they
# use positions, since naming most of them at every node would not be linear in the tree.
LISTED_CATEGORIES = 12

BLEND, NESTED = -1, -2


class Fork(NamedTuple):
    """One test. Its branches' conditions exclude each other."""

    column: Column
    branches: dict[int, Condition]  # By child.
    blends: bool  # Whether a missing value takes every branch.
    stops: bool  # Whether a known value can fit no branch.

    @property
    def missing(self) -> Condition:
        return Condition(self.column, codes=frozenset(), missing=True)


class Case(NamedTuple):
    """One line of a program: at each depth, the first case that holds decides."""

    depth: int
    condition: Condition | None  # None stands for "otherwise".
    outcome: int  # A class's position, BLEND, or NESTED: the deeper cases that follow decide.
    unless: bool = False  # Whether the case holds when the condition does not.


def needs_positions(condition: Condition) -> bool:
    """Return whether a condition is written with its categories' positions, not their names."""
    unlisted = condition.negated or condition.above or condition.up_to
    return bool(unlisted) and len(condition.column.values) > LISTED_CATEGORIES


class Branching:
    """The tests of a tree, and ways to lay them out."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.classes: list[int] = tree.predictions.tolist()
        inner = tree.nodes["n_children"].nonzero()[0].tolist()
        self.forks = {node: self._fork(node) for node in inner}
        self.blends = any(fork.blends for fork in self.forks.values())

    def _fork(self, node: int) -> Fork:
        tree = self.tree
        record = tree.nodes[node]
        column = tree.schema.columns[record["feature"]]
        first, whole = int(record["first_child"]), int(record["missing_branch"])
        children = range(first, first + int(record["n_children"]))
        stops = column.has_categories
        parts: list[tuple[Bound | None, Bound | None, frozenset[int] | None, bool]]
        if record["test"] == CUT:
            bound = Bound(tree.thresholds[node], "")
            parts = [(None, bound, None, False), (bound, None, None, False)]
        elif record["test"] == MULTIWAY:
            codes = tree.nodes["category"][first : children.stop].tolist()
            parts = [(None, None, frozenset([code]), False) for code in codes]
        elif members := frozenset(tree.members_of(node).tolist()):
            parts = [(None, None, members, False), (None, None, members, True)]
        else:
            parts, stops = [(None, None, members, False), (None, None, None, False)], False
        branches = {
            child: Condition(column, *part, missing=child - first == whole)
            for child, part in zip(children, parts, strict=True)
        }
        return Fork(column, branches, whole == FRACTIONAL, stops)

    @property
    def conditions(self) -> list[Condition]:
        return [each for fork in self.forks.values() for each in fork.branches.values()]

    def votes(self) -> Iterator[tuple[int, int, float]]:
        """Yield (node, class, score) wherever a row can end. Scores add up, and the best wins."""
        tree, forks = self.tree, self.forks
        ends = np.array([n for n in range(len(tree)) if n not in forks or forks[n].stops])
        scores = tree.probabilities[ends]
        if tree.costs is not None:
            scores = -(scores @ tree.costs)
        # A class with no probability cannot win, but one that costs nothing can.
        rows, classes = np.nonzero((scores != 0) | (tree.costs is not None))
        return zip(
            ends[rows].tolist(), classes.tolist(), scores[rows, classes].tolist(), strict=True
        )

    @cached_property
    def _nesting(self) -> tuple[list[int], list[int]]:
        """How deep each node's cases are when all nested, and when flattened as far as can be."""
        nested, flat = [0] * len(self.tree), [0] * len(self.tree)
        for node, fork in reversed(self.forks.items()):
            nested[node] = 1 + max(nested[child] for child in fork.branches)
            *others, deepest = sorted(flat[child] for child in fork.branches)
            flat[node] = max(deepest, 1 + max(others, default=0))
        return nested, flat

    @property
    def least_nesting(self) -> int:
        """The depth of the flattest layout; at most log2 of the number of leaves, rounded up."""
        return self._nesting[1][0]

    def cases(self, nesting: int) -> Iterator[Case]:
        """Yield the program, nested no deeper than `nesting` if that is at least `least_nesting`.

        Where a subtree is too deep, its deepest branch is not nested: its cases follow those of
        the other branches, which have by then taken all the rows that do not belong in it.
        """
        pending: list[Case | tuple[int, int]] = [(0, 0)]
        if not self.forks:
            pending = [Case(0, None, self.classes[0])]
        while pending:
            if isinstance(item := pending.pop(), Case):
                yield item
            else:
                pending += reversed(self._cases_at(*item, nesting))

    def _cases_at(self, node: int, depth: int, nesting: int) -> list[Case | tuple[int, int]]:
        """Return a node's cases, and (node, depth) wherever another node's cases belong."""
        fork, (nested, flat) = self.forks[node], self._nesting
        branches: dict[int, Condition | None] = dict(fork.branches)
        ending: list[Case | tuple[int, int]] = []
        if depth + nested[node] > nesting:
            deepest = max(branches, key=lambda child: (flat[child], nested[child]))
            condition = branches.pop(deepest)
            ending = [Case(depth, condition, self.classes[node], unless=True)] if fork.stops else []
            is_fork = deepest in self.forks
            ending.append((deepest, depth) if is_fork else Case(depth, None, self.classes[deepest]))
        elif fork.stops:
            ending = [Case(depth, None, self.classes[node])]
        else:
            branches[max(branches)] = None
        cases: list[Case | tuple[int, int]] = []
        if fork.blends:
            cases.append(Case(depth, fork.missing, BLEND))
        for child, condition in branches.items():
            if child in self.forks:
                cases += [Case(depth, condition, NESTED), (child, depth + 1)]
            else:
                cases.append(Case(depth, condition, self.classes[child]))
        return cases + ending
