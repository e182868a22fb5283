"""The options of a picture or page."""

from dataclasses import dataclass
from math import inf
from numbers import Integral
from typing import Any

from infotree.export.drawing.folding import Box, Folder, Room
from infotree.export.drawing.histograms import Sample
from infotree.export.trace import Trace
from infotree.tree.node import Node
from infotree.tree.structure import Tree

STYLES = ("default", "textbook")
# What stays legible on a slide and on a poster, top down and left to right.
SLIDE = {False: Room(leaves=14, depth=5, width=1300), True: Room(leaves=10, depth=5)}
POSTER = {False: Room(leaves=30, depth=14, width=2300), True: Room(leaves=24, depth=8)}


@dataclass(frozen=True, kw_only=True)
class View:
    """What to show of a tree, and how. `Seeing.to_graphviz` describes the fields."""

    max_leaves: int | None = None
    max_depth: int | None = None
    root: Node | int = 0
    left_to_right: bool = False
    font: str | None = None
    style: str = "default"
    trace: Trace | None = None
    sample: Sample | None = None

    def __post_init__(self) -> None:
        check_count("max_leaves", self.max_leaves, 1)
        check_count("max_depth", self.max_depth, 0)
        if self.style not in STYLES:
            raise ValueError(f"style must be 'default' or 'textbook'; got {self.style!r}.")
        if self.font is not None and not (isinstance(self.font, str) and self.font.strip()):
            raise TypeError(f"font must be a font's name, such as 'Georgia'; got {self.font!r}.")
        # Graphviz copies a font's name into SVG as it is.
        if self.font and not all(c.isalnum() or c in " ,.-_+" for c in self.font):
            raise ValueError(f"font must be a font's name, without quotes; got {self.font!r}.")

    def top(self, tree: Tree) -> Node:
        """Return the node that the picture starts from."""
        root = self.root
        if isinstance(root, Node):
            if root.tree is not tree:
                raise ValueError("root is a node of another tree; take one from this `root_`.")
            return root
        last = len(tree) + tree.n_empty.sum() - 1
        if isinstance(root, bool) or not isinstance(root, Integral) or not 0 <= int(root) <= last:
            raise ValueError(f"root must be a node, or an id from 0 to {last}; got {root!r}.")
        return Node(tree, int(root))

    def boxes(self, tree: Tree) -> list[Box]:
        """Return what is shown of a tree."""
        textbook = self.style == "textbook"
        room, path_room = SLIDE[bool(self.left_to_right)], POSTER[bool(self.left_to_right)]
        depth = inf if self.max_depth is None else self.max_depth
        if self.max_leaves is not None:
            room = path_room = Room(self.max_leaves, depth)
        elif self.max_depth is not None or textbook:
            room = path_room = path_room._replace(depth=min(depth, path_room.depth))
        visits = self.trace.visits if self.trace else {}
        return Folder(room, path_room, visits, every_branch=textbook).unfold(self.top(tree))


def check_count(name: str, value: Any, least: int) -> None:
    """Refuse an option that is neither None nor a whole number from `least` up."""
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least
    ):
        raise ValueError(f"{name} must be None or a whole number from {least} up; got {value!r}.")
