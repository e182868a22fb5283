"""Fitting names and lists of values into a few short lines."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from infotree.model.conditions import Bound, Condition, narrowed
from infotree.model.wording import value_text, visible

LINE_CELLS = 20  # A cell is as wide as a Latin letter, or half an ideograph.
MOST_LINES = 3
LONGEST_NAME = 200  # In cells: a survey's question is kept whole, and an essay is not.
MOST_LISTED = 20
MOST_NAMED = 5  # Beyond this, "all the other values" says more than a list of them.
_WORD = re.compile(r"[^ _/-]*[ _/-]+|[^ _/-]+")
# What belongs with the character before it: joiners, skin tones and the tags of a flag.
_ATTACHED = re.compile("[\u200c\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")


def is_wide(character: str) -> bool:
    """Return whether a character is drawn square, as Chinese, Japanese and Korean ones are."""
    return unicodedata.east_asian_width(character) in "WF"


def graphemes(text: str) -> list[str]:
    """Return the characters that a reader sees: a letter with its accents, a joined emoji."""
    found: list[str] = []
    for c in text:
        attached = unicodedata.category(c)[0] == "M" or _ATTACHED.match(c)
        if found and (attached or found[-1][-1] == "\u200d" or _FLAG.fullmatch(found[-1] + c)):
            found[-1] += c
        else:
            found.append(c)
    return found


def cells(text: str) -> int:
    """Return roughly how wide text is.

    >>> cells("wind"), cells("纹理")
    (4, 4)
    """
    return len(text) if text.isascii() else sum(1 + is_wide(each[0]) for each in graphemes(text))


def shortened(text: str, width: int) -> str:
    """Return text on one line, without its middle if it is too long.

    >>> shortened("a rather long name 17", 12)
    'a rath…me 17'
    """
    text = visible(text)
    if cells(text) <= width:
        return text

    def leading(parts: list[str], room: int) -> list[str]:
        return parts[: sum(used <= room for used in accumulate(map(cells, parts[:room])))]

    parts = graphemes(text)
    return "".join(
        [*leading(parts, width // 2), "…", *leading(parts[::-1], (width - 1) // 2)[::-1]]
    )


def legible(text: str) -> str:
    """Return text as typed, but in quotes if there would be nothing to see."""
    return visible(text) if text.strip() else f'"{visible(text)}"'


def wrapped(text: str, width: int = LINE_CELLS) -> list[str]:
    """Return a name as a few lines, broken between words or ideographs.

    >>> wrapped("wage-increase-second-year")
    ['wage-increase-', 'second-year']
    """
    text = shortened(legible(text), LONGEST_NAME)
    if cells(text) <= width + 4:  # A little overhang reads better than a stub of a line.
        return [text]
    pieces: list[str] = []
    for word in _WORD.findall(text):
        breaks = cells(word) > (width if any(map(is_wide, word)) else MOST_LINES * width)
        pieces += graphemes(word) if breaks else [word]
    # A sentence gets wider lines, lest its box be a tower.
    return [line.rstrip(" ") for line in flowed(pieces, max(width, round(3 * cells(text) ** 0.5)))]


def flowed(pieces: Sequence[str], width: int) -> list[str]:
    """Return pieces of text joined into lines."""
    lines = [""]
    for piece in pieces:
        if lines[-1] and cells((lines[-1] + piece).rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return lines


def listing(values: Sequence[object], unnamed: int = 0) -> str:
    """Return as many whole values as fit in a few lines, and a count of the rest."""
    if (count := len(values) + unnamed) == 1:
        return legible(value_text(values[0]))
    texts = [legible(value_text(value)) for value in values[:MOST_LISTED]]
    texts = [f'"{text}"' if ", " in text else text for text in texts]
    for shown in range(len(texts), 0, -1):
        pieces = [f"{text}, " for text in texts[:shown]]
        pieces += [f"+{count - shown:,} more"] * (shown < count)
        if len(flowed(pieces, LINE_CELLS)) <= MOST_LINES:
            break
    return "".join(pieces).removesuffix(", ")


def branch_text(
    conditions: Sequence[Condition], met: dict[str, Condition], unnamed: int = 0
) -> str:
    """Return the known values that take some sibling branches, and `unnamed` more.

    `met` holds the conditions above, so that values which cannot get this far are left out.
    """
    first = conditions[0]
    if first.only_missing:
        return "missing"
    if first.codes is None:
        operator, operand = first.relation()
        return visible(operand if operator == "is" else f"{operator} {operand}")
    if not first.negated:
        return listing([value for condition in conditions for value in condition.values], unnamed)
    values = narrowed(met, first)[first.feature].values
    if len(values) > MOST_NAMED:
        return f"{len(values):,} other values"
    return listing(values) if values else "other values"


def branch_lines(conditions: Sequence[Condition], text: str) -> list[str]:
    """Return the label of an edge, given its `branch_text`."""
    if conditions[0].codes is None:
        lines = wrapped(text, 2 * LINE_CELLS)
    else:
        # Lines end between values where they can.
        rows = flowed(re.split(r"(?<=, )", text), LINE_CELLS)
        lines = [line for row in rows for line in wrapped(row.rstrip(" ") or row)]
        if len(lines) > 3 * MOST_LINES:
            lines = wrapped(text)
    return lines + ["or missing"] * any(condition.says_missing for condition in conditions)


def reworded(condition: Condition, words: Callable[[str, Any], str]) -> Condition:
    """Return a condition whose thresholds read as `words(rounded text, exact value)` says."""

    ends = [
        old and Bound(old.exact, words(old.text, condition.column.decode(old.exact)))
        for old in (condition.above, condition.up_to)
    ]
    if ends == [condition.above, condition.up_to]:
        return condition
    return replace(condition, above=ends[0], up_to=ends[1])
