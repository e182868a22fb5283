"""How each database writes names and values, and reads a column as the model reads it."""

import math
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from infotree.data.conforming import meaning_of
from infotree.data.schema import Column, Kind
from infotree.data.values import EXACT_IN_DOUBLE

TEXT, BOOLEAN = "text", "boolean"
MICROSECONDS = 10**6


def stored_as(column: Column) -> str:
    """Return the `Kind`, or TEXT or BOOLEAN, that a column's values have in a database."""
    if not column.has_categories:
        return column.kind
    types = set(map(type, column.values))
    if types == {bool}:
        return BOOLEAN
    if types and types <= {int, float}:
        wide = types == {int} and max(map(abs, column.values)) > EXACT_IN_DOUBLE
        return Kind.INTEGER if wide else Kind.NUMBER
    if types and types <= {datetime, pd.Timestamp}:
        return Kind.DATETIME
    return Kind.DURATION if types and types <= {timedelta, pd.Timedelta} else TEXT


def zone_of(column: Column) -> str | None:
    """Return the time zone of a column of moments, or of categories that are moments."""
    zone = column.values[0].tzinfo if column.values else None
    return getattr(zone, "key", "UTC") if zone else column.zone


def ticks(moment: Any) -> tuple[int, str]:
    """Return a pandas moment or duration as a count of its unit, and that unit."""
    return int(moment.asm8.view(np.int64)), moment.unit


class Dialect:
    """What the databases share."""

    title: str
    max_columns: float
    max_nesting = 30
    before_blending: tuple[str, ...] = ()  # Evaluated first for a row that takes several branches.
    exact_text: str  # The collation that tells any two different texts apart.

    def name(self, name: str) -> str:
        if not name or "\0" in name:
            raise ValueError(f"{self.title} cannot have the name {name!r}. Rename it.")
        return '"' + name.replace('"', '""') + '"'

    def identity(self, name: str) -> bytes:
        """Return what the database compares to tell whether two names are the same."""
        return name.encode().lower()

    def rows_of(self, table: str) -> tuple[str, str]:
        """Return the table's columns, and the end of a query that calls its rows `t`."""
        return "t.*", f"FROM {table} AS t"

    def among_many(self, literal: str) -> str:
        """Return a literal in the form that suits a query with many thousands of them."""
        return literal

    def subquery(self, lines: list[str]) -> list[str]:
        """Return the SELECT that is run for each row, in the form that the database runs best."""
        return lines

    def text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def number(self, number: float) -> str:
        if math.isinf(number):
            return f"CAST('{'-' if number < 0 else ''}Infinity' AS DOUBLE PRECISION)"
        return repr(number).removesuffix(".0")

    def integer(self, integer: int) -> str:
        return str(integer)

    def moment(self, moment: pd.Timestamp) -> str:
        text = utc_text(moment, "us")
        return f"TIMESTAMPTZ '{text}+00'" if moment.tz else f"TIMESTAMP '{text}'"

    def duration(self, duration: pd.Timedelta) -> str:
        seconds, rest = divmod(ticks(duration.floor("us").as_unit("us"))[0], MICROSECONDS)
        return f"INTERVAL '{seconds} seconds" + (f" {rest} microseconds'" if rest else "'")

    def value(self, value: Any, kind: str) -> str:
        """Return a literal to compare with a column that `read` has read."""
        if kind == Kind.NUMBER:
            return self.number(float(value))
        if kind == Kind.INTEGER:
            return self.integer(value)
        if kind == Kind.DATETIME:
            return self.moment(pd.Timestamp(value))
        if kind == Kind.DURATION:
            return self.duration(pd.Timedelta(value))
        return str(value).upper() if kind == BOOLEAN else self.text(str(value))

    def label(self, label: Any) -> str:
        """Return a class as a literal: a truth value, a number or text."""
        kinds = {bool: BOOLEAN, int: Kind.INTEGER, float: Kind.NUMBER}
        return self.value(label, kinds.get(type(label), TEXT))

    def read(self, column: Column, x: str) -> str:
        """Return the stored value `x` in a form that compares exactly, or NULL if it is missing."""
        kind = stored_as(column)
        if kind == TEXT:
            return f"{self._read_text(column, x)} COLLATE {self.exact_text}"
        return self._read(column, kind, x)

    def _read_text(self, column: Column, x: str) -> str:
        """Read text categories, even where "TRUE" or "12" has been stored as what it spells."""
        text, cases = f"CAST({x} AS TEXT)", []
        for value in column.values:
            meaning = meaning_of(value)
            if isinstance(meaning, int | float) and abs(meaning) < EXACT_IN_DOUBLE:
                cases.append(f"WHEN {self.number(float(meaning))} THEN {self.text(str(value))}")
        if not cases:
            return text
        numeric, number = self._as_number(x)
        respelled = f"CASE {number} {' '.join(cases)} ELSE NULLIF(NULLIF({text}, 'NaN'), 'nan') END"
        return f"CASE WHEN {numeric} THEN {respelled} ELSE {text} END"

    def _as_number(self, x: str) -> tuple[str, str]:
        """Return whether `x` is stored as a number or a truth value, and if so which number."""
        types = "boolean|u?(tiny|small|big|huge)?int(eger)?|float|real|double.*|numeric|decimal.*"
        digits = f"replace(replace(CAST({x} AS TEXT), 'true', '1'), 'false', '0')"
        return _has_type(x, types), f"CAST({digits} AS DOUBLE PRECISION)"

    def _read(self, column: Column, kind: str, x: str) -> str:
        if kind == Kind.DATETIME and (zone := zone_of(column)):
            # Left alone, a moment without a zone would be taken in the session's.
            local = f"CAST({x} AS TIMESTAMP) AT TIME ZONE {self.text(zone)}"
            naive = _has_type(x, "date|timestamp(_[mn]?s| without time zone)?")
            return f"CASE WHEN {naive} THEN {local} ELSE CAST({x} AS TIMESTAMPTZ) END"
        if kind in (Kind.DATETIME, Kind.DURATION):
            return x
        # Both databases hold that NaN is the largest number.
        known = f"trim(CAST({x} AS TEXT)) NOT IN ('', '?', 'NaN', 'nan', '-nan')"
        source = f"CAST({x} AS TEXT)" if kind == BOOLEAN else x
        return f"CASE WHEN {known} THEN CAST({source} AS {self._type(kind)}) END"

    def _type(self, kind: str) -> str:
        return {Kind.NUMBER: "DOUBLE PRECISION", Kind.INTEGER: "NUMERIC", BOOLEAN: "BOOLEAN"}[kind]


def _has_type(x: str, pattern: str) -> str:
    return f"CAST(pg_typeof({x}) AS TEXT) ~ '^({pattern})$'"


def utc_text(moment: pd.Timestamp, finest: str = "ns") -> str:
    """Return a moment in UTC, rounded down to the `finest` unit, with no needless zeros."""
    moment = moment.tz_convert(None) if moment.tz else moment
    text = (moment.floor(finest) if moment.nanosecond else moment).isoformat(" ")
    return text.rstrip("0") if "." in text else text


class PostgreSQL(Dialect):
    title, max_columns, exact_text = "PostgreSQL", 1600, '"C"'

    SHORT_QUERY = 100  # lines

    def identity(self, name: str) -> bytes:
        return name.encode()[:63]

    def subquery(self, lines: list[str]) -> list[str]:
        if len(lines) <= self.SHORT_QUERY:
            return lines
        # The planner expects a million rows from the two series, and to stop at the first.
        return [
            "-- This empty SELECT lowers the estimated cost, which spares a slow JIT compilation.",
            "SELECT NULL",
            "FROM generate_series(1, (SELECT 0)) AS a, generate_series(1, (SELECT 0)) AS b",
            "UNION ALL (",
            *lines,
            ") LIMIT 1",
        ]

    def text(self, text: str) -> str:
        if "\0" in text:
            raise ValueError(f"PostgreSQL cannot hold {text!r}. Remove the NUL and fit again.")
        if "\\" in text or "\r" in text:  # This form means the same under every server setting.
            return "E" + super().text(text.replace("\\", "\\\\").replace("\r", "\\r"))
        return super().text(text)


class DuckDB(Dialect):
    title, max_columns, exact_text = "DuckDB", math.inf, '"C"'
    # DuckDB 1 gives some such rows the wrong class, so there the query stops instead.
    before_blending = (
        "CASE WHEN version() LIKE 'v1.%' THEN error('These rows need DuckDB 2 or later') END,",
    )

    def rows_of(self, table: str) -> tuple[str, str]:
        # DuckDB runs a subquery as a join, which would shuffle the rows.
        numbered = f"SELECT *, row_number() OVER () AS infotree_row FROM {table}"
        return "t.* EXCLUDE (infotree_row)", f"FROM ({numbered}) AS t ORDER BY t.infotree_row"

    def text(self, text: str) -> str:
        return _spliced(super().text(text), "chr")

    def number(self, number: float) -> str:
        # Without an exponent it would be a DECIMAL, which is not always rounded to the nearest.
        text = super().number(number)
        return f"{text}e0" if "." in text and "e" not in text else text

    def moment(self, moment: pd.Timestamp) -> str:
        if not moment.nanosecond:
            return super().moment(moment)
        # Only some releases have nanoseconds with a zone; bare text takes the column's type.
        return f"'{utc_text(moment)}+00'" if moment.tz else f"TIMESTAMP_NS '{utc_text(moment)}'"

    def _type(self, kind: str) -> str:
        return "HUGEINT" if kind == Kind.INTEGER else super()._type(kind)


def _spliced(literal: str, function: str) -> str:
    """Return a text literal without the characters that files and drivers do not pass on."""
    for character in "\0\r":
        literal = literal.replace(character, f"' || {function}({ord(character)}) || '")
    return literal


class SQLite(Dialect):
    title, max_columns, exact_text = "SQLite", 2000, "BINARY"
    # Before release 3.46 the parser has room for about 19, and the query around them needs some.
    max_nesting = 9

    # SQLite reads decimals a little inexactly, and far from 1 much more so.
    SAFE_ERROR = 0.48  # Of the gap between doubles; at 0.5 a decimal could be read either way.
    SAFE_EXPONENT = 128

    def among_many(self, literal: str) -> str:
        # SQLite compares each bare constant with all the earlier ones, to save a register.
        return f"(SELECT {literal})"

    def text(self, text: str) -> str:
        return _spliced(super().text(text), "char")

    def number(self, number: float) -> str:
        if math.isinf(number):
            return "9e999" if number > 0 else "-9e999"
        if steps := int(math.frexp(number)[1] / self.SAFE_EXPONENT):
            step = self.SAFE_EXPONENT if steps > 0 else -self.SAFE_EXPONENT
            factors = [math.ldexp(number, -step * abs(steps)), *[2.0**step] * abs(steps)]
            return "(" + " * ".join(f"{factor:.18e}" for factor in factors) + ")"
        text = super().number(number)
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

    def duration(self, duration: pd.Timedelta) -> str:
        return str(ticks(duration)[0])  # SQLite has no durations; pandas stores these counts.

    def _read(self, column: Column, kind: str, x: str) -> str:
        if kind == Kind.DATETIME:
            cases = self._moment_case(x, zone_of(column) not in (None, "UTC"))
        else:
            cast = f"CAST({x} AS {'REAL' if kind == Kind.NUMBER else 'NUMERIC'})"
            cases = f"WHEN {x} = CAST({x} AS NUMERIC) THEN {cast}"
        if kind == BOOLEAN:
            cases += f" WHEN lower(trim({x})) IN ('true', 'false') THEN lower(trim({x})) = 'true'"
        # A bad JSON path is the only way for a query to fail with a message of its own.
        complaint = self.text(f"not a valid {kind} for {column.name}: ")
        other = f"json_extract('{{}}', {complaint} || {x})"
        if column.has_categories and kind != Kind.DATETIME:
            other = x
        return f"CASE {cases} WHEN trim({x}) NOT IN ('', '?') THEN {other} END"

    def _as_number(self, x: str) -> tuple[str, str]:
        return f"typeof({x}) IN ('integer', 'real')", x

    @staticmethod
    def _moment_case(x: str, needs_offset: bool) -> str:
        """Read ISO 8601 text as `utc_text` writes it. `datetime` would round the fraction."""
        whole = f"datetime(substr({x}, 1, 19) || ltrim(substr({x}, 20), '.0123456789'))"
        fraction = f"printf('%.9f', substr({x}, 20) * (substr({x}, 20, 1) = '.'))"
        form = "????-??-??*[Z+-]*" if needs_offset else "????-??-??*"
        valid = f"{x} GLOB '{form}' AND {whole} IS NOT NULL"
        return f"WHEN {valid} THEN {whole} || rtrim(substr({fraction}, 2), '.0')"


DIALECTS = {"sqlite": SQLite(), "duckdb": DuckDB(), "postgresql": PostgreSQL()}


def dialect_named(name: str) -> Dialect:
    key = str(name).lower()
    if (dialect := DIALECTS.get("postgresql" if key == "postgres" else key)) is None:
        raise ValueError(f"dialect must be 'sqlite', 'duckdb' or 'postgresql'; got {name!r}.")
    return dialect
