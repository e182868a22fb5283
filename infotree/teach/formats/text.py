"""A document as plain text."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from infotree.model.text_table import aligned
from infotree.model.wording import visible
from infotree.teach.blocks import (
    Block,
    Drawing,
    Formulas,
    Heading,
    Paragraph,
    Space,
    Table,
    Together,
    Version,
)

WIDTH = 96
RULES = {1: "=", 2: "=", 3: "-"}


def write(blocks: Sequence[Block]) -> str:
    return "\n\n".join("\n".join(lines) for block in blocks if (lines := _lines(block)))


def _lines(block: Block) -> list[str]:
    match block:
        case Heading(level, text):
            text = visible(text)
            return [text, RULES[level] * min(cell_len(text), WIDTH)] if level in RULES else [text]
        case Paragraph(text, strong, wraps):
            line = "⇒ " * strong + visible(text)
            if 0 < len(line) <= WIDTH or not wraps:  # textwrap is slow even on a short line.
                return [line.rstrip(" ")]
            return textwrap.wrap(line, WIDTH, break_on_hyphens=False)
        case Formulas(lines):
            return [f"  {visible(name)} = {math}" for name, math in lines]
        case Table():
            return _table(block)
        case Drawing(is_stage=False):
            return ["  " + "    " * depth + visible(words) for depth, words in block.outline()]
        case Together(blocks) | Version(_, blocks):
            return [write(blocks)]
        case Space(_, label):
            return [f"{label}: " + "_" * 30]
    return []


def _table(table: Table) -> list[str]:
    lines = aligned([table.head, *table.rows], table.align, ruled=True).split("\n")
    return [
        ("* " if place == table.marked else "  ") + line for place, line in enumerate(lines, -2)
    ]
