"""A document as Markdown."""

import re
from collections.abc import Sequence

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

# Markup anywhere, with the dollars of notebooks' mathematics and the makings of automatic links.
_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )")


def write(blocks: Sequence[Block]) -> str:
    return "\n\n".join("\n".join(lines) for block in blocks if (lines := _lines(block)))


def _literal(text: str, *, strong: bool = False) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", visible(text).strip())
    return f"**{text}**" if strong and text else text


def _lines(block: Block) -> list[str]:
    match block:
        case Heading(level, text):
            return [f"{'#' * level} {_literal(text)}"]
        case Paragraph(text, strong):
            return [_literal(text, strong=strong)]
        case Formulas(lines):
            return [f"- {_literal(name)} = {math}" for name, math in lines]
        case Table(head, rows, align, marked):
            cells = [
                [_literal(cell) for cell in head],
                [":--" if a == "l" else "--:" for a in align],
            ]
            cells += [
                [_literal(cell, strong=i == marked) for cell in row] for i, row in enumerate(rows)
            ]
            return [f"| {' | '.join(row)} |" for row in cells]
        case Drawing(is_stage=False):
            return [f"{'  ' * depth}- {_literal(words)}" for depth, words in block.outline()]
        case Together(blocks):
            return [write(blocks)]
        case Space(_, label):
            return [f"{label}: " + r"\_" * 30]
        case Version(number, blocks):
            return ["---\n\n" * (number > 1) + write(blocks)]
    return []
