"""A document as plain text."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from infotree.teach.blocks import (
    Block,
    Drawing,
    Formulas,
    Heading,
    Paragraph,
    Space,
    Table,
    Together,
)
from infotree.tree.wording import visible

WIDTH = 96
RULES = {1: "=", 2: "=", 3: "-"}


def write(blocks: Sequence[Block]) -> str:
    return "\n\n".join("\n".join(lines) for block in blocks if (lines := _lines(block)))


def _lines(block: Block) -> list[str]:
    match block:
        case Heading(level, text):
            text = visible(text)
            return [text, RULES[level] * min(cell_len(text), WIDTH)] if level in RULES else [text]
        case Paragraph(text, strong):
            return textwrap.wrap("⇒ " * strong + visible(text), WIDTH, break_on_hyphens=False)
        case Formulas(lines):
            return [f"  {visible(name)} = {math}" for name, math in lines]
        case Table():
            return _table(block)
        case Drawing(is_stage=False):
            return ["  " + "    " * depth + visible(words) for depth, words in block.outline()]
        case Together(blocks):
            return [write(blocks)]
        case Space(_, label):
            return [f"{label}: " + "_" * 30]
    return []


def _table(table: Table) -> list[str]:
    rows = [[visible(cell) for cell in row] for row in (table.head, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = []
    for place, row in enumerate(rows, -2):
        cells = []
        for cell, width, side in zip(row, widths, table.align, strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(cell + gap if side == "l" else gap + cell)
        lines.append(("* " if place == table.marked else "  ") + "  ".join(cells).rstrip())
    return lines
