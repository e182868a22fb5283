"""Choosing the part of a tree that a picture shows, most-travelled parts first."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from math import inf
from typing import NamedTuple

from infotree.export.drawing.lettering import MOST_NAMED, branch_lines, cells, wrapped
from infotree.tree.conditions import Condition, narrowed
from infotree.tree.node import Node
from infotree.tree.structure import Floats
from infotree.tree.wording import value_text

FIRST_BRANCHES = 4  # A wider test shows its other branches only as their weight earns them room.
CELL_POINTS, NARROWEST_BOX, BOX_MARGINS = 8, 125, 30


class Room(NamedTuple):
    """The most that a picture may hold."""

    leaves: float = inf
    depth: float = inf
    width: float = inf  # Of the boxes at any one depth, in estimated points.


@dataclass(eq=False)
class Box:
    """One node, or several siblings drawn as one."""

    nodes: list[Node]
    depth: int = 0
    parent: "Box | None" = None
    children: list["Box"] = field(default_factory=list)
    # If this box stands for the branches that found no room, those branches, the next one last.
    waiting: list["Box"] = field(default_factory=list)

    @property
    def node(self) -> Node:
        return self.nodes[0]

    @property
    def is_folded(self) -> bool:
        return not self.children and bool(self.waiting or not self.node.is_leaf)

    @cached_property
    def class_weights(self) -> Floats:
        tree = self.node.tree
        return tree.class_weights[[node.id for node in self.nodes if not node.is_empty]].sum(axis=0)

    @cached_property
    def weight(self) -> float:
        return sum(node.weight for node in self.nodes)

    @property
    def n_leaves(self) -> int:
        return sum(1 if n.is_empty else int(n.tree.n_leaves[n.id]) for n in self.nodes)

    @cached_property
    def label(self) -> list[str]:
        """The words on the edge that leads here."""
        if self.waiting and len(self.nodes) > MOST_NAMED:
            return [f"{len(self.nodes):,} other values"]
        conditions = [condition for node in self.nodes if (condition := node.condition)]
        return branch_lines(conditions, self.parent.met) if self.parent else []

    @cached_property
    def met(self) -> dict[str, Condition]:
        """The conditions on the way here, by column."""
        if self.parent:
            return narrowed(self.parent.met, self.node.condition)
        return {condition.feature: condition for condition in self.node.conditions}

    @cached_property
    def width(self) -> float:
        if self.waiting:
            return NARROWEST_BOX + BOX_MARGINS
        lines = [*self.label, *wrapped(self.node.feature or "")]
        lines += [f"{line} 100%" for line in wrapped(value_text(self.node.prediction))]
        return max(NARROWEST_BOX, CELL_POINTS * max(map(cells, lines))) + BOX_MARGINS


class Folder:
    """Opens a tree from one node, as far as there is room.

    Nodes that a highlighted row `visits` open first, and within `path_room`.
    """

    def __init__(
        self, room: Room, path_room: Room, visits: dict[int, float], *, every_branch: bool
    ) -> None:
        self.room, self.path_room = room, path_room
        self.visits = visits
        self.every_branch = every_branch
        self.leaves = 1
        self.widths: Counter[int] = Counter()

    def unfold(self, root: Node) -> list[Box]:
        """Return the boxes to draw, each before its children, in reading order."""
        top = Box([root])
        order = count()
        queue = [(self._priority(top), next(order), top)]
        while queue:
            *_, box = heapq.heappop(queue)
            for new in self._open(box) if box.is_folded else ():
                heapq.heappush(queue, (self._priority(new), next(order), new))
        boxes, pending = [], [top]
        while pending:
            box = pending.pop()
            if box.waiting:
                box.nodes = [node for each in reversed(box.waiting) for node in each.nodes]
            box.children.sort(key=_place)
            boxes.append(box)
            pending += reversed(box.children)
        return boxes

    def _priority(self, box: Box) -> tuple[float, float]:
        box = box.waiting[-1] if box.waiting else box
        return -self.visits.get(box.node.id, 0), -box.weight

    def _open(self, box: Box) -> list[Box]:
        """Show the next branches of a folded box if they fit, and return the boxes now on show."""
        room = self.path_room if self._priority(box)[0] else self.room
        parent = box.parent if box.waiting and box.parent else box
        depth = parent.depth + 1
        if depth > room.depth or self.leaves > room.leaves:
            return []
        waiting = box.waiting or sorted(self._branches(box), key=self._priority)[::-1]
        for shown in range(1 if box.waiting else min(FIRST_BRANCHES, len(waiting)), 0, -1):
            # One branch left over takes no more room than a box that would stand for it.
            rest = waiting[:-shown] if len(waiting) > shown + 1 else []
            new = waiting[len(rest) :][::-1]
            if rest:
                new.append(Box(rest[-1].nodes, depth, parent, waiting=rest))
            wider = sum(each.width for each in new) - (box.width if box.waiting else 0)
            if (
                self.leaves + len(new) - 1 <= room.leaves
                and self.widths[depth] + wider <= room.width
            ):
                self.leaves += len(new) - 1
                self.widths[depth] += round(wider)
                parent.children = [each for each in parent.children if each is not box] + new
                return new
        return []

    def _branches(self, box: Box) -> list[Box]:
        """Return a box for each branch; leaves of one class share one, unless the row is there."""
        node = box.node
        takes_empty = node.id in self.visits and not any(
            branch.id in self.visits for branch in node.branches
        )
        branches = node.children if self.every_branch or takes_empty else node.branches
        groups: dict[tuple[bool, int], list[Node]] = {}
        for branch in branches:
            apart = self.every_branch or branch.id in self.visits
            if apart or not branch.is_empty:
                merges = branch.is_leaf and not apart and len(branches) > 2
                key = (merges, branch.class_index if merges else branch.id)
                groups.setdefault(key, []).append(branch)
        return [Box(nodes, box.depth + 1, box) for nodes in groups.values()]


def _place(box: Box) -> tuple[bool, int]:
    """Order siblings as the tree does, with the left-over branches last."""
    condition = box.node.condition
    named = condition and condition.codes and box.parent and box.parent.node.is_multiway
    return bool(box.waiting), min(condition.codes or ()) if condition and named else box.node.id
