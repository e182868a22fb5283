"""How a database writes names and values, and the expressions in which databases differ."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from infotree.data.categories import identity_of
from infotree.data.schema import Kind
from infotree.export.comparisons import BOOLEAN, TEXT, nanoseconds
from infotree.export.sql.joins import (
    AddedColumns,
    Join,
)

NUMBER_TYPES = "boolean|u?(tiny|small|big|huge)?int(eger)?|float|real|double.*|numeric|decimal.*"
ZONELESS_TYPES = "date|timestamp(_[mn]?s| without time zone)?"


class Dialect:
    """What most databases share. In a template, {x} is a stored value and {text} is its text."""

    title: str
    join: type[Join] = AddedColumns
    max_columns = math.inf
    max_nesting = 30
    exact_digits = 15.0
    quote, greatest, double, zero = '"', "GREATEST", "DOUBLE", "0e0"
    has_intervals = True  # Otherwise a duration is a count of nanoseconds.

    as_text = "CAST({x} AS TEXT)"
    as_padded_text = ""  # If `as_text` drops the padding of char(n).
    exactly = '{} COLLATE "C"'  # Text in a form that tells any two apart.
    trim = "TRIM({})"  # Of spaces only.
    as_number = "CAST({x} AS {double})"
    as_flag = as_flag_text = ""  # If `as_number` or `as_text` cannot take a truth value.
    as_integer = "CAST({x} AS DECIMAL(38, 10))"
    as_duration = "CAST({text} AS INTERVAL)"
    as_moment = "{x}"
    # Left alone, a moment without a zone would be taken in the session's.
    as_zoned = (
        f"CASE WHEN CAST(pg_typeof({{x}}) AS TEXT) ~ '^({ZONELESS_TYPES})$' "
        "THEN CAST({x} AS TIMESTAMP) AT TIME ZONE {zone} ELSE CAST({x} AS TIMESTAMPTZ) END"
    )
    is_number = f"CAST(pg_typeof({{x}}) AS TEXT) ~ '^({NUMBER_TYPES})$'"  # Or a truth value.
    # Where casts do not fail on bad text: a test for a number, and an expression that does fail.
    spells_number = failure = ""

    def name(self, name: str) -> str:
        if not name or "\0" in name:
            raise ValueError(f"{self.title} cannot have the name {name!r}. Rename it.")
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def table(self, parts: Sequence[str]) -> str:
        return ".".join(map(self.name, parts))

    def identity(self, name: str) -> bytes:
        """Return what the database compares to tell whether two names are the same."""
        return name.encode().lower()

    def probability_name(self, label: str) -> str:
        return f"p({label})"

    def among_many(self, literal: str) -> str:
        """Return a literal in the form that suits a query with many thousands of them."""
        return literal

    def text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def character(self, character: str) -> str:
        """Return a character that a reader could not see, by its number."""
        return f"CHR({ord(character)})"

    def number(self, number: float) -> str:
        if math.isinf(number):
            return f"CAST('{'-' if number < 0 else ''}inf' AS {self.double})"
        # Without an exponent it is a DECIMAL, and a long one is not always rounded to the nearest.
        text = repr(number).removesuffix(".0")
        return f"{text}e0" if len(text) > self.exact_digits and "e" not in text else text

    def integer(self, integer: int) -> str:
        return str(integer)

    def moment(self, moment: pd.Timestamp) -> str:
        text = utc_text(moment, "us")
        return f"TIMESTAMPTZ '{text}+00'" if moment.tz else f"TIMESTAMP '{text}'"

    def duration(self, microseconds: int) -> str:
        seconds, rest = divmod(microseconds, 10**6)
        return f"INTERVAL '{seconds} seconds" + (f" {rest} microseconds'" if rest else "'")

    def value(self, value: Any, kind: str) -> str:
        """Return a literal to compare with a column that has been read as `kind`."""
        if kind == TEXT:
            return self.text(str(value))
        if kind == Kind.DURATION:
            count = nanoseconds(value)
            return self.duration(count // 1000) if self.has_intervals else str(count)
        value = value if isinstance(value, int | float) else identity_of(value)
        if kind == Kind.DATETIME:
            return self.moment(value)
        return self.integer(value) if kind == Kind.INTEGER else self.number(float(value))

    def label(self, label: Any) -> str:
        """Return a class as a literal: a truth value, a number or text."""
        kind = {bool: BOOLEAN, int: Kind.INTEGER, float: Kind.NUMBER}.get(type(label), TEXT)
        return str(label).upper() if kind == BOOLEAN else self.value(label, kind)

    def lower(self, text: str, letters: str) -> str:
        """Return `text` in lower case, at least as to ASCII and these other small letters."""
        return f"LOWER({text})"

    def matches(self, text: str, keys: list[str], letters: str) -> tuple[str, list[str]]:
        """Return the subject and the WHENs of a CASE that finds which key `text` is."""
        return text, list(map(self.text, keys))


def utc_text(moment: pd.Timestamp, finest: str = "ns") -> str:
    """Return a moment in UTC, rounded down to the `finest` unit, with no needless zeros."""
    moment = moment.tz_convert(None) if moment.tz else moment
    text = (moment.floor(finest) if moment.nanosecond else moment).isoformat(" ")
    return text.rstrip("0") if "." in text else text
