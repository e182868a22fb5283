"""Fitting names and lists of values into a few short lines."""

import re
import unicodedata
from collections.abc import Sequence

from infotree.model.conditions import Condition, narrowed
from infotree.model.wording import value_text, visible

LINE_CELLS = 20  # A cell is as wide as a Latin letter, or half an ideograph.
MOST_LINES = 3
MOST_LISTED = 20
MOST_NAMED = 5  # Beyond this, "all the other values" says more than a list of them.
# Lines break after a separator, and inside camelCase.
_PIECE = re.compile(r"[^ _/-]*?[a-z](?=[A-Z])|[^ _/-]*[ _/-]+|[^ _/-]+")


def is_wide(character: str) -> bool:
    """Return whether a character is drawn square, as Chinese, Japanese and Korean ones are."""
    return unicodedata.east_asian_width(character) in "WF"


def cells(text: str) -> int:
    """Return roughly how wide text is.

    >>> cells("wind"), cells("纹理")
    (4, 4)
    """
    return len(text) if text.isascii() else len(text) + sum(map(is_wide, text))


def shortened(text: str, width: int) -> str:
    """Return text on one line, without its middle if it is too long.

    >>> shortened("a rather long name 17", 12)
    'a rath…me 17'
    """
    text = visible(text)
    if cells(text) <= width:
        return text
    keep = (width - 1) * len(text) // cells(text)
    return text[: (keep + 1) // 2] + "…" + text[len(text) - keep // 2 :]


def wrapped(text: str, width: int = LINE_CELLS) -> list[str]:
    """Return a name as a few lines.

    >>> wrapped("wage-increase-second-year")
    ['wage-increase-', 'second-year']
    """
    text = visible(text) if text.strip() else f'"{visible(text)}"'
    if cells(text) <= width + 4:  # A little overhang reads better than a stub of a line.
        return [text]
    pieces = _PIECE.findall(shortened(text, width * MOST_LINES))
    parts = [part for piece in pieces for part in (piece if cells(piece) > width else [piece])]
    return [line.rstrip() for line in flowed(parts, width)]


def flowed(pieces: Sequence[str], width: int) -> list[str]:
    """Return pieces of text joined into lines."""
    lines = [""]
    for piece in pieces:
        if lines[-1] and cells((lines[-1] + piece).rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return lines


def listing(values: Sequence[object], unnamed: int = 0) -> list[str]:
    """Return as many values as fit in a few lines, and a count of the rest."""
    if (count := len(values) + unnamed) == 1:
        return wrapped(value_text(values[0]))
    texts = [shortened(value_text(v), 2 * LINE_CELLS) for v in values[:MOST_LISTED]]
    texts = [f'"{text}"' if ", " in text or not text.strip() else text for text in texts]
    for shown in range(len(texts), 0, -1):
        rest = [f"+{count - shown:,} more"] if shown < count else []
        lines = flowed([f"{text}, " for text in texts[:shown]] + rest, LINE_CELLS)
        if len(lines) <= MOST_LINES:
            break
    lines[-1] = lines[-1].removesuffix(", ")
    return [part for line in lines for part in wrapped(line.rstrip())]


def branch_lines(
    conditions: Sequence[Condition], met: dict[str, Condition], unnamed: int = 0
) -> list[str]:
    """Return the label of an edge that stands for some siblings' conditions, and `unnamed` more.

    `met` holds the conditions above, so that values which cannot get this far are left out.
    """
    first = conditions[0]
    if first.only_missing:
        return ["missing"]
    if first.codes is None:
        operator, operand = first.relation()
        lines = [operand] if operator == "is" else wrapped(f"{operator} {operand}", 2 * LINE_CELLS)
    elif first.negated:
        values = narrowed(met, first)[first.feature].values
        lines = listing(values) if values else ["other values"]
        if len(values) > MOST_NAMED or (len(values) > 2 and len(lines) >= MOST_LINES):
            lines = [f"{len(values):,} other values"]
    else:
        lines = listing([value for condition in conditions for value in condition.values], unnamed)
    return lines + ["or missing"] * any(condition.missing for condition in conditions)
