"""How each database writes names and values, and the expressions in which databases differ."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import pandas as pd

from infotree.checking import OptionError, Setting
from infotree.data.categories import identity_of
from infotree.data.schema import Kind
from infotree.export import sql_joins
from infotree.export.comparisons import BOOLEAN, TEXT, nanoseconds

NUMBER_TYPES = "boolean|u?(tiny|small|big|huge)?int(eger)?|float|real|double.*|numeric|decimal.*"
ZONELESS_TYPES = "date|timestamp(_[mn]?s| without time zone)?"
EXACT_DECIMAL = 15  # digits


class Dialect:
    """What most databases share. In a template, {x} is a stored value and {text} is its text."""

    title: str
    join: type[sql_joins.Join] = sql_joins.AddedColumns
    max_columns = math.inf
    max_nesting = 30
    quote, greatest, double, zero = '"', "GREATEST", "DOUBLE", "0e0"
    has_intervals = True  # Otherwise a duration is a count of nanoseconds.

    as_text = "CAST({x} AS TEXT)"
    as_padded_text = ""  # If `as_text` drops the padding of char(n).
    exactly = '{} COLLATE "C"'  # Text in a form that tells any two apart.
    trim = "TRIM({})"  # Of spaces only.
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

    def number(self, number: float) -> str:
        if math.isinf(number):
            return f"CAST('{'-' if number < 0 else ''}inf' AS {self.double})"
        # Without an exponent it is a DECIMAL, and a long one is not always rounded to the nearest.
        text = repr(number).removesuffix(".0")
        return f"{text}e0" if len(text) > EXACT_DECIMAL and "e" not in text else text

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


def _spliced(literal: str, function: str) -> str:
    """Return a text literal without the characters that files and drivers do not pass on."""
    for character in "\0\r":
        literal = literal.replace(character, f"' || {function}({ord(character)}) || '")
    return literal


def _escaped(text: str, special: str = "") -> str:
    """Return text as it is written between quotes where a backslash escapes."""
    text = text.replace("\\", "\\\\").replace("'", "\\'")
    return re.sub(f"[\0-\x1f{special}]", lambda found: f"\\u{ord(found[0]):04x}", text)


class PostgreSQL(Dialect):
    title, join, max_columns = "PostgreSQL", sql_joins.Lateral, 1600
    double, zero, as_integer = "FLOAT8", "0::FLOAT8", "CAST({x} AS NUMERIC)"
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
    title, join, max_columns = "SQLite", sql_joins.Subqueries, 2000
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
    title, join, max_columns, quote = "MySQL", sql_joins.JsonTables, 4096, "`"
    has_intervals = False
    as_text, exactly = "CONVERT({x} USING utf8mb4)", "{} COLLATE utf8mb4_bin"
    as_integer = "CAST({x} AS DECIMAL(65, 10))"
    as_duration = (
        "CASE WHEN {text} LIKE '%:%' THEN 1000 * TIMESTAMPDIFF(MICROSECOND, '2000-01-01', "
        "TIMESTAMP('2000-01-01', {text})) WHEN {text} REGEXP '^ *-?[0-9]+ *$' "
        "THEN CAST({text} AS DECIMAL(65, 0)) ELSE {failure} END"
    )
    as_moment = as_zoned = "COALESCE(CAST({x} AS DATETIME(6)), {failure})"
    is_number = "CHARSET({x}) = 'binary' AND {text} REGEXP '^[-0-9.e]+$'"
    spells_number = "{text} REGEXP '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'"
    # An overflow is the only way for a query to fail with a message of its own.
    failure = "EXP(710 + LENGTH(CONCAT({complaint}, {text})))"

    def text(self, text: str) -> str:
        # What a backslash means depends on the server's settings.
        if re.search(r"[\\\0\r\x1a]", text):
            return f"_utf8mb4 X'{text.encode().hex()}'"
        return super().text(text)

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


class Spark(Dialect):
    title, join, quote = "Spark", sql_joins.ExceptedColumns, "`"
    as_text, exactly = "CAST({x} AS STRING)", "{} COLLATE UTF8_BINARY"
    as_duration = "CAST({x} AS INTERVAL DAY TO SECOND)"
    as_moment = "CAST({x} AS TIMESTAMP_NTZ)"
    as_zoned = (
        "CASE WHEN typeof({x}) IN ('date', 'timestamp_ntz') THEN CAST(concat(CAST(CAST({x} AS "
        "TIMESTAMP_NTZ) AS STRING), ' ', {zone}) AS TIMESTAMP) ELSE CAST({x} AS TIMESTAMP) END"
    )
    is_number = f"typeof({{x}}) RLIKE '^({NUMBER_TYPES})$'"

    def name(self, name: str) -> str:
        if "${" in name:
            raise ValueError(f"Spark would take the name {name!r} for a variable. Rename it.")
        return super().name(name)

    def text(self, text: str) -> str:
        return "'" + _escaped(text).replace("${", "\\u0024{") + "'"  # Or it would be a variable.

    def moment(self, moment: pd.Timestamp) -> str:
        text = utc_text(moment, "us")
        return f"TIMESTAMP '{text}Z'" if moment.tz else f"TIMESTAMP_NTZ '{text}'"

    def duration(self, microseconds: int) -> str:
        return f"INTERVAL '{Decimal(microseconds).scaleb(-6):f}' SECOND"


class BigQuery(Dialect):
    title, join, max_columns = "BigQuery", sql_joins.ExceptedColumns, 10_000
    double, has_intervals = "FLOAT64", False
    as_text, exactly, trim = "CAST({x} AS STRING)", "COLLATE({}, '')", "TRIM({}, ' ')"
    as_integer = "CAST({x} AS NUMERIC)"
    as_duration = (
        "IF({text} LIKE '%:%', 1000 * TIME_DIFF(CAST({text} AS TIME), TIME '00:00:00', "
        "MICROSECOND), CAST({text} AS INT64))"
    )
    as_moment = "CAST({x} AS DATETIME)"
    as_zoned = (
        "IF(TYPEOF({x}) IN ('DATE', 'DATETIME'), TIMESTAMP(CAST({x} AS DATETIME), {zone}), "
        "CAST({x} AS TIMESTAMP))"
    )
    is_number = "TYPEOF({x}) IN ('BOOL', 'INT64', 'FLOAT64', 'NUMERIC', 'BIGNUMERIC')"

    def name(self, name: str) -> str:
        if not name or re.search(r'[\0-\x1f!"$()*,./;?@[\\\]^`{}~]', name):
            raise ValueError(f"BigQuery cannot have the name {name!r}. Rename it.")
        return f"`{name}`"

    def table(self, parts: Sequence[str]) -> str:
        return super().table(".".join(parts).split("."))  # No table's own name holds a dot.

    def probability_name(self, label: str) -> str:
        # No column's name can hold parentheses, nor most other punctuation.
        return "p_" + re.sub(r"[^\w<>=+%-]", "_", label)

    def text(self, text: str) -> str:
        return f"'{_escaped(text)}'"

    def integer(self, integer: int) -> str:
        return str(integer) if abs(integer) < 2**63 else f"NUMERIC '{integer}'"

    def moment(self, moment: pd.Timestamp) -> str:
        text = utc_text(moment, "us")
        return f"TIMESTAMP '{text}+00'" if moment.tz else f"DATETIME '{text}'"


class Snowflake(Dialect):
    title, zero, has_intervals = "Snowflake", "0::DOUBLE", False
    exactly = "COLLATE({}, '')"
    as_duration = (
        "IFF({text} LIKE '%:%', TIMEDIFF(NANOSECOND, TO_TIME('00:00:00'), TO_TIME({text})), "
        "CAST({text} AS DECIMAL(38, 0)))"
    )
    as_moment = "CAST({x} AS TIMESTAMP_NTZ)"
    as_zoned = (
        "IFF(TYPEOF(TO_VARIANT({x})) IN ('DATE', 'TIMESTAMP_NTZ'), "
        "CONVERT_TIMEZONE({zone}, 'UTC', CAST({x} AS TIMESTAMP_NTZ)), "
        "CAST(CONVERT_TIMEZONE('UTC', {x}) AS TIMESTAMP_NTZ))"
    )
    is_number = "TYPEOF(TO_VARIANT({x})) IN ('BOOLEAN', 'INTEGER', 'DECIMAL', 'DOUBLE')"

    def identity(self, name: str) -> bytes:
        return name.encode()

    def text(self, text: str) -> str:
        return f"'{_escaped(text)}'"

    def moment(self, moment: pd.Timestamp) -> str:
        return f"CAST('{utc_text(moment)}' AS TIMESTAMP_NTZ)"


DIALECTS = {
    each.title.lower(): each()
    for each in (SQLite, DuckDB, PostgreSQL, MySQL, Spark, BigQuery, Snowflake)
}
OTHER_NAMES = {"postgres": "postgresql", "mariadb": "mysql", "databricks": "spark"}


def dialect_named(name: str) -> Dialect:
    key = str(name).lower()
    if (dialect := DIALECTS.get(OTHER_NAMES.get(key, key))) is None:
        raise OptionError(
            Setting("dialect"), f" must be one of {', '.join(DIALECTS)}; got {name!r}."
        )
    return dialect
