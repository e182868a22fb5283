"""The options of a picture or page."""

from dataclasses import dataclass
from math import inf
from numbers import Integral

from infotree.checking import OptionError, Setting, check_count
from infotree.explain.trace import Trace
from infotree.model.node import Node
from infotree.model.tree import Tree
from infotree.viz.histograms import Sample
from infotree.viz.layout import Box, BoxLayout, Merging, SizeLimit
from infotree.viz.palette import COLOURS

STYLES = ("default", "textbook")
# What stays legible on a slide and on a poster, top down and left to right. A tree that is only
# a little too large for a slide is better seen whole.
SLIDE = {False: SizeLimit(leaves=12, depth=5, width=1150), True: SizeLimit(leaves=9, depth=5)}
WHOLE = {False: SizeLimit(leaves=16, depth=8, width=1400), True: SizeLimit(leaves=12, depth=6)}
RISK_DEPTH = 6  # The risk view's boxes are taller.
POSTER = {False: SizeLimit(leaves=30, depth=18, width=2300), True: SizeLimit(leaves=24, depth=8)}


@dataclass(frozen=True, kw_only=True)
class View:
    """What to show of a tree, and how. `DisplayMixin.to_graphviz` describes the fields."""

    max_leaves: int | None = None
    max_depth: int | None = None
    root: Node | int = 0
    left_to_right: bool = False
    font: str | None = None
    style: str = "default"
    positive: int | None = None  # The position of the class whose rate the risk view shows.
    trace: Trace | None = None
    sample: Sample | None = None

    def __post_init__(self) -> None:
        check_count("max_leaves", self.max_leaves, 1, optional=True)
        check_count("max_depth", self.max_depth, 0, optional=True)
        if self.style not in STYLES:
            raise OptionError(
                Setting("style"), f" must be 'default' or 'textbook'; got {self.style!r}."
            )
        if self.font is not None and not (isinstance(self.font, str) and self.font.strip()):
            raise TypeError(f"font must be a font's name, such as 'Georgia'; got {self.font!r}.")
        # Graphviz copies a font's name into SVG as it is.
        if self.font and not all(c.isalnum() or c in " ,.-_+" for c in self.font):
            raise OptionError(
                Setting("font"), f" must be a font's name, without quotes; got {self.font!r}."
            )

    def top(self, tree: Tree) -> Node:
        """Return the node that the picture starts from."""
        root = self.root
        if isinstance(root, Node):
            if root.tree is not tree:
                raise ValueError("root is a node of another tree; take one from this `root_`.")
            return root
        last = len(tree) + tree.n_empty.sum() - 1
        if isinstance(root, bool) or not isinstance(root, Integral) or not 0 <= int(root) <= last:
            raise OptionError(
                Setting("root"), f" must be a node, or an id from 0 to {last}; got {root!r}."
            )
        return Node(tree, int(root))

    def boxes(self, tree: Tree) -> list[Box]:
        """Return what is shown of a tree."""
        top, textbook, sideways = self.top(tree), self.style == "textbook", bool(self.left_to_right)
        visits = self.trace.visits if self.trace else {}

        mergings = [Merging.NONE] if textbook else [Merging.SAME_FIGURES]
        mergings += [Merging.SAME_CLASS] * (not textbook and self.positive is None)

        def unfolded(room: SizeLimit, path_room: SizeLimit | None = None) -> list[Box]:
            """Return the boxes, with leaves merged more freely only if some would be hidden."""
            for merging in mergings:
                boxes = BoxLayout(room, path_room or room, visits, merging, self.positive).unfold(
                    top
                )
                if not any(box.is_folded for box in boxes):
                    break
            return boxes

        depth, poster = inf if self.max_depth is None else self.max_depth, POSTER[sideways]
        if self.max_leaves is not None:
            return unfolded(SizeLimit(self.max_leaves, depth))
        if self.max_depth is not None or textbook:
            return unfolded(poster._replace(depth=min(depth, poster.depth)))
        whole = WHOLE[sideways]
        boxes = unfolded(whole if self.positive is None else whole._replace(depth=RISK_DEPTH))
        if not any(box.is_folded for box in boxes):
            return boxes
        slide = SLIDE[sideways]
        # Each of these makes boxes taller.
        if self.sample or self.positive is not None or len(tree.schema.classes) > len(COLOURS):
            slide = slide._replace(leaves=slide.leaves - 2, depth=slide.depth - 1)
        return unfolded(slide, poster)
