"""What is written in each box of a picture, and in its legend."""

from dataclasses import dataclass

import numpy as np

from infotree.model.node import class_label
from infotree.model.tree import Floats, Tree, decide
from infotree.model.wording import amount_text, leaves_text, percent_text, support_text, value_text
from infotree.viz.folding import Box
from infotree.viz.lettering import LINE_CELLS, cells, flowed, shortened, wrapped
from infotree.viz.markup import patch, table, text
from infotree.viz.palette import COLOURS, INK, OTHER, QUIET_INK, class_colours, tint

TITLE, BODY, SMALL = 17, 15, 14  # Sizes of type, in points.
BAR_WIDTH, BAR_HEIGHT = 100, 9
LEADING = 3  # How many classes a box names when there are more than colours.
NOTABLE = 0.1  # The share that earns a mention beside a leaf's own class.
COUNTED = 6  # How many classes a textbook box counts.
FADED = 0.4


@dataclass
class Painter:
    """Writes the boxes of one picture, in one set of colours."""

    tree: Tree
    boxes: list[Box]
    textbook: bool

    def __post_init__(self) -> None:
        self.names = self.tree.schema.classes
        self.many = len(self.names) > len(COLOURS)
        won, placed = np.zeros((2, len(self.names)))
        for box in self.boxes:
            if not box.children:
                for tally, named in ((won, [self.winner(box)]), (placed, self._runners_up(box))):
                    tally[named] += box.class_weights[named]
        self.colours = class_colours(len(self.names), leading(won) + leading(placed))

    def winner(self, box: Box) -> int:
        """Return the class that a box stands for."""
        if not box.is_rest or not box.weight:
            return box.node.class_index
        return int(decide(box.class_weights[None] / box.weight, self.tree.costs)[0])

    def colour(self, k: int, strength: float = 1) -> str:
        return tint(self.colours.get(k, OTHER), strength)

    def name(self, k: int) -> str:
        return value_text(class_label(self.names, k))

    def contents(self, box: Box, strength: float, chart: str | None) -> list[str]:
        """Return the lines of a box, top to bottom; `chart` replaces the class bar."""
        ink, quiet = tint(INK, max(strength, 0.6)), tint(QUIET_INK, max(strength, 0.7))
        weights, winner = box.class_weights, self.winner(box)
        lines = wrapped(box.node.feature or "" if box.children else self.name(winner))
        parts = [text(line, TITLE, ink, bold=True) for line in lines]
        if not box.weight:
            notes = ["no rows"]
        else:
            parts.append(chart or self.bar(weights, strength))
            if not box.children and not self.textbook:
                share = percent_text(weights[winner] / box.weight)
                parts[len(lines) - 1] += text(f"  {share}", TITLE, ink)
            notes = self._textbook_notes(box) if self.textbook else self._notes(box)
        parts += [text(note, SMALL, quiet) for note in notes]
        if box.is_folded:
            hidden = text(f"+{leaves_text(box.n_leaves)}", SMALL, ink, bold=True)
            parts.append(hidden if self.textbook else parts.pop() + text("  ", SMALL) + hidden)
        return parts

    def _runners_up(self, box: Box) -> list[int]:
        weights, winner = box.class_weights, self.winner(box)
        return [
            k
            for k in leading(weights)[:LEADING]
            if k != winner and weights[k] >= NOTABLE * box.weight
        ]

    def _notes(self, box: Box) -> list[str]:
        weights, weighted = box.class_weights, self.tree.weighted
        support = support_text(box.weight, weighted=weighted)
        if not box.children and not box.is_folded:
            support = support_text(weights[self.winner(box)], of=box.weight, weighted=weighted)
        if not self.many:
            return [support]
        shares = [
            f"{shortened(self.name(k), LINE_CELLS + 4)}: {percent_text(weights[k] / box.weight)}"
            for k in (leading(weights)[:LEADING] if box.children else self._runners_up(box))
        ]
        return [*_listed(shares, ", ")[: 2 if box.children else 1], support]

    def _textbook_notes(self, box: Box) -> list[str]:
        weights = box.class_weights
        shown = range(len(weights)) if len(weights) <= LEADING else leading(weights)
        counts = [
            f"{shortened(self.name(k), LINE_CELLS)}: {amount_text(weights[k])}"
            for k in sorted(shown[:COUNTED])
        ]
        counts += [f"+{len(shown) - COUNTED:,} more"] * (len(shown) > COUNTED)
        notes = _listed([support_text(box.weight, weighted=self.tree.weighted), *counts], " · ")
        if box.is_rest:
            return notes
        gain = f" · gain {box.node.gain:.3f}" if box.children else ""
        return [*notes, f"entropy {box.node.entropy:.3f}{gain}"]

    def segments(self, weights: Floats, length: float, strength: float) -> list[tuple[int, str]]:
        """Return the length and colour of each class's part of a bar."""
        coloured = [k for k in leading(weights) if k in self.colours] if self.many else self.colours
        parts = [weights[k] for k in coloured]
        ends = np.rint(np.cumsum([0, *parts, weights.sum() - sum(parts)]) * length / weights.sum())
        colours = [self.colour(k, strength) for k in (*coloured, -1)]
        return [(int(n), colour) for n, colour in zip(np.diff(ends), colours, strict=True) if n > 0]

    def bar(self, weights: Floats, strength: float) -> str:
        patches = [patch(n, BAR_HEIGHT, c) for n, c in self.segments(weights, BAR_WIDTH, strength)]
        return table([patches], fixedsize="TRUE", width=BAR_WIDTH, height=BAR_HEIGHT)

    def legend(self, line_cells: int) -> list[str]:
        """Return the lines that say which colour is which class."""
        entries = [(self.name(k), self.colours[k]) for k in sorted(self.colours)]
        if others := np.count_nonzero(np.delete(self.boxes[0].class_weights, list(self.colours))):
            entries.append((f"{others:,} other {'class' if others == 1 else 'classes'}", OTHER))
        target = shortened(self.tree.schema.target or "class", 2 * LINE_CELLS)
        lines, used = [text(f"{target}:", BODY + 1, bold=True)], cells(target)
        for name, colour in entries:
            name = shortened(name, 2 * LINE_CELLS) or '""'
            if (used := used + cells(name) + 5) > line_cells:
                lines.append("")
                used = cells(name) + 5
            lines[-1] += text("   ■", BODY + 1, colour) + text(f" {name}", BODY + 1)
        return lines


def leading(weights: Floats) -> list[int]:
    """Return the classes that occur, the commonest first."""
    return np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()


def _listed(items: list[str], separator: str) -> list[str]:
    lines = flowed([item + separator for item in items], LINE_CELLS + 8) if items else []
    return [line.removesuffix(separator) for line in lines]
