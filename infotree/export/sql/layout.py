"""Laying out SQL text, and the named steps that a query is made of."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

# Stands for a line break until the query is whole, since a quoted name may hold a real one.
BREAK = "\0"
MOST_OPERANDS = 60  # SQLite limits both a function's arguments and an expression's depth.


class Step(NamedTuple):
    """Values that are worked out once for each row, from its columns and from earlier stages."""

    name: str
    values: dict[str, str]  # Expressions by name.
    kinds: Sequence[str]  # As `stored_as` gives them.
    divided: bool  # Whether only a row that takes several branches needs them.


class Answer(NamedTuple):
    """A column that the query adds."""

    name: str  # Quoted.
    whole: str
    divided: str | None = None  # For a row that takes several branches.


class Plan(NamedTuple):
    """A query, but for the way in which a database joins its steps."""

    table: str
    stages: list[list[Step]]  # A stage has several steps only if one would be too wide.
    is_divided: str  # Whether the row takes several branches.
    answers: list[Answer]
    by_leaf: bool  # Whether the answers need nothing but the last stage's one value, the leaf.

    def either(self, whole: str, divided: str | None) -> str:
        if divided is None:
            return whole
        return block("CASE", [f"WHEN {self.is_divided} THEN {divided}", f"ELSE {whole}"], "END")

    def selected(self) -> list[str]:
        return [f"{self.either(whole, divided)} AS {name}" for name, whole, divided in self.answers]


def block(opening: str, lines: Iterable[str], closing: str = "", separator: str = "") -> str:
    """Return lines indented between two others."""
    inside = (BREAK + (separator + BREAK).join(lines)).replace(BREAK, BREAK + "  ")
    return opening + inside + (closing and BREAK + closing)


def case(subject: str, whens: Sequence[str], otherwise: str, per_line: int = 1) -> str:
    """Return a CASE of `subject` (which may be blank), given each "this THEN that"."""
    if not whens:
        return otherwise
    opening, parts = f"CASE {subject}".rstrip(), [f"WHEN {each}" for each in whens]
    parts += [f"ELSE {otherwise}"] * (otherwise != "NULL")
    if len(whens) <= per_line > 1:
        return f"{opening} {' '.join(parts)} END"
    lines = (" ".join(parts[at : at + per_line]) for at in range(0, len(parts), per_line))
    return block(opening, lines, "END")


def folded(operands: Sequence[str], combine: Callable[[Sequence[str]], str]) -> str:
    """Return one or more operands combined, in groups if they are many."""
    if len(operands) == 1:
        return operands[0]
    if len(operands) <= MOST_OPERANDS:
        return combine(operands)
    starts = range(0, len(operands), MOST_OPERANDS)
    groups = [f"({folded(operands[at : at + MOST_OPERANDS], combine)})" for at in starts]
    return folded(groups, combine)
