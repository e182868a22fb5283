"""The dialects of SQLite, DuckDB, PostgreSQL and MySQL."""

import math
import re
from decimal import Decimal

import pandas as pd

from infotree.data.text import FINITE
from infotree.export.sql.dialect import Dialect, utc_text
from infotree.export.sql.joins import (
    JsonTables,
    Lateral,
    Subqueries,
)


def _spliced(literal: str, function: str) -> str:
    """Return a text literal without the characters that files and drivers do not pass on."""
    for character in "\0\r":
        literal = literal.replace(character, f"' || {function}({ord(character)}) || '")
    return literal


class PostgreSQL(Dialect):
    title, join, max_columns = "PostgreSQL", Lateral, 1600
    double, zero, as_integer = "FLOAT8", "0::FLOAT8", "CAST({x} AS NUMERIC)"
    exact_digits, as_flag = math.inf, "CAST({text} AS FLOAT8)"
    as_padded_text = "CASE WHEN {x} IS NOT NULL THEN concat({x}) END"

    def identity(self, name: str) -> bytes:
        return name.encode()[:63]

    def text(self, text: str) -> str:
        if "\0" in text:
            raise ValueError(f"PostgreSQL cannot hold {text!r}. Remove the NUL and fit again.")
        if "\\" in text or "\r" in text:  # This form means the same under every server setting.
            return "E" + super().text(text.replace("\\", "\\\\").replace("\r", "\\r"))
        return super().text(text)

    def lower(self, text: str, letters: str) -> str:
        if letters:  # Which letters LOWER knows depends on the locale.
            text = f"translate({text}, {self.text(letters.upper())}, {self.text(letters)})"
        return f"LOWER({text})"


class DuckDB(Dialect):
    title, as_integer, trim = "DuckDB", "CAST({x} AS HUGEINT)", "TRIM({}, ' ')"

    def text(self, text: str) -> str:
        return _spliced(super().text(text), "chr")

    def moment(self, moment: pd.Timestamp) -> str:
        if not moment.nanosecond:
            return super().moment(moment)
        # Only some releases have nanoseconds with a zone; bare text takes the column's type.
        return f"'{utc_text(moment)}+00'" if moment.tz else f"TIMESTAMP_NS '{utc_text(moment)}'"


class SQLite(Dialect):
    title, join, max_columns = "SQLite", Subqueries, 2000
    max_nesting = 4  # Before release 3.46 the parser's stack is short; users' queries need some.
    greatest, double, has_intervals = "max", "REAL", False
    exactly, as_integer = "{} COLLATE BINARY", "CAST({x} AS NUMERIC)"
    is_number = "typeof({x}) IN ('integer', 'real')"
    spells_number = "{x} = CAST({x} AS NUMERIC)"
    # A bad JSON path is the only way for a query to fail with a message of its own.
    failure = "json_extract('{{}}', {complaint} || {x})"
    as_duration = (
        "CASE WHEN {x} = CAST({x} AS NUMERIC) THEN CAST({x} AS NUMERIC) "
        "WHEN time({x}) IS NOT NULL AND {x} LIKE '__:%' THEN 1000000000 * "
        "strftime('%s', '1970-01-01 ' || substr({x}, 1, 8)) + round(1e9 * substr({x}, 9)) "
        "ELSE {failure} END"
    )
    # ISO 8601 text, as `utc_text` writes it. `datetime` would round the fraction.
    _seconds = "datetime(substr({x}, 1, 19) || ltrim(substr({x}, 20), '.0123456789'))"
    _fraction = "printf('%.9f', substr({x}, 20) * (substr({x}, 20, 1) = '.'))"
    as_moment = (
        f"CASE WHEN {{x}} GLOB '????-??-??*' AND {_seconds} IS NOT NULL "
        f"THEN {_seconds} || rtrim(substr({_fraction}, 2), '.0') ELSE {{failure}} END"
    )
    as_zoned = as_moment.replace(
        "??*'", "??*' || CASE WHEN {zone} = 'UTC' THEN '' ELSE '[Z+-]*' END"
    )

    # SQLite reads decimals a little inexactly, and far from 1 much more so.
    SAFE_ERROR = 0.48  # Of the gap between doubles; at 0.5 a decimal could be read either way.
    SAFE_EXPONENT = 128

    def among_many(self, literal: str) -> str:
        # SQLite compares each bare constant with all the earlier ones, to save a register.
        return f"(SELECT {literal})"

    def text(self, text: str) -> str:
        return _spliced(super().text(text), "char")

    def character(self, character: str) -> str:
        return f"char({ord(character)})"

    def number(self, number: float) -> str:
        if math.isinf(number):
            return "9e999" if number > 0 else "-9e999"
        if steps := int(math.frexp(number)[1] / self.SAFE_EXPONENT):
            step = self.SAFE_EXPONENT if steps > 0 else -self.SAFE_EXPONENT
            factors = [math.ldexp(number, -step * abs(steps)), *[2.0**step] * abs(steps)]
            return "(" + " * ".join(f"{factor:.18e}" for factor in factors) + ")"
        text = repr(number).removesuffix(".0")
        gap = math.ulp(math.nextafter(number, 0))
        (a, b), (c, d) = Decimal(text).as_integer_ratio(), number.as_integer_ratio()
        error = abs(a * d - c * b) / (b * d) / gap  # Fractions would take ten times as long.
        return text if error < self.SAFE_ERROR else f"{number:.18e}"

    def integer(self, integer: int) -> str:
        if not -(2**63) <= integer < 2**63:
            raise ValueError(
                f"SQLite cannot hold the integer {integer}. Use another dialect, or fit with text."
            )
        return str(integer)

    def moment(self, moment: pd.Timestamp) -> str:
        return self.text(utc_text(moment))

    def matches(self, text: str, keys: list[str], letters: str) -> tuple[str, list[str]]:
        if not letters:
            return super().matches(text, keys, letters)
        # LOWER knows only ASCII, so patterns take the other letters in either case.
        classes = {ord(each): f"[{each}{each.upper()}]" for each in letters}
        classes |= {ord(each): f"[{each}]" for each in "*?["}
        return "", [f"{text} GLOB {self.text(key.translate(classes))}" for key in keys]


class MySQL(Dialect):
    title, join, max_columns, quote = "MySQL", JsonTables, 4096, "`"
    has_intervals = False
    as_text, exactly = "CONVERT({x} USING utf8mb4)", "{} COLLATE utf8mb4_bin"
    # The text of a BIT is a byte.
    as_flag_text = (
        f"CASE CAST({{x}} AS BINARY) WHEN X'00' THEN '0' WHEN X'01' THEN '1' ELSE {as_text} END"
    )
    # DOUBLE(10, 2) is stored a little off and shown right; FLOAT is shown with too few digits.
    as_flag, _shown = "CAST({x} AS DOUBLE)", "CAST(CONCAT({x}) AS DOUBLE)"
    as_number = f"IF(ABS({_shown} - {as_flag}) < 1e-9 * ABS({as_flag}), {_shown}, {as_flag})"
    as_integer = "CAST({x} AS DECIMAL(65, 10))"
    as_duration = (
        "CASE WHEN {text} LIKE '%:%' THEN 1000 * TIMESTAMPDIFF(MICROSECOND, '2000-01-01', "
        "TIMESTAMP('2000-01-01', {text})) WHEN {text} REGEXP '^ *-?[0-9]+ *$' "
        "THEN CAST({text} AS DECIMAL(65, 0)) ELSE {failure} END"
    )
    as_moment = as_zoned = "COALESCE(CAST({x} AS DATETIME(6)), {failure})"
    is_number = "CHARSET({x}) = 'binary' AND {text} REGEXP '^[-0-9.e]+$'"
    spells_number = f"LOWER({{text}}) REGEXP '^ *{FINITE} *$'"  # MySQL has no infinity.
    # An overflow is the only way for a query to fail with a message of its own. As a double, it
    # would make its CASE round large integers.
    failure = "CAST(EXP(710 + LENGTH(CONCAT({complaint}, {text}))) AS SIGNED)"

    def text(self, text: str) -> str:
        # What a backslash means depends on the server's settings.
        if re.search(r"[\\\0\r\x1a]", text):
            return self.character(text)
        return super().text(text)

    def character(self, character: str) -> str:
        return f"_utf8mb4 X'{character.encode().hex()}'"

    def number(self, number: float) -> str:
        return super().number(math.nextafter(number, 0) if math.isinf(number) else number)

    def moment(self, moment: pd.Timestamp) -> str:
        # MySQL stores no zones, and a local time that is repeated means the first of the two.
        while moment.fold:
            earlier = moment.tz_convert("UTC").floor("15min") - pd.Timedelta(1, "us")
            moment = earlier.tz_convert(moment.tz)
        return super().moment(moment.tz_localize(None))

    def matches(self, text: str, keys: list[str], letters: str) -> tuple[str, list[str]]:
        return super().matches(f"CAST({text} AS BINARY)", keys, letters)
