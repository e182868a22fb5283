"""Weka's ARFF format. No library reads every ordinary file, so it is parsed here."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from infotree.data.values import EXACT_IN_DOUBLE

Cell = str | None

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# Commas and blanks both separate values; a quote opens a value only at its start.
TOKEN = re.compile(rf"""{QUOTED}|%.*|[^\s,{{}}%'"][^\s,{{}}%]*+|\S""")
NEEDS_TOKENS = re.compile(r"""[\s'"{}%]|,,|^,|,$""")
ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
JAVA_DATE_FIELD = re.compile(r"'[^']*'|([A-Za-z])\1*|%")
STRFTIME = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S",
    "SSS": "%f", "a": "%p", "EEE": "%a", "EEEE": "%A", "Z": "%z", "X": "%z", "XXX": "%z",
    "z": "%Z", "%": "%%",
}  # fmt: skip


@dataclass
class Attribute:
    """One declared column."""

    name: str
    kind: str
    levels: list[str] = field(default_factory=list)
    date_format: str = "ISO8601"

    @property
    def zero(self) -> Cell:
        """The value that a sparse row means when it leaves this column out."""
        if self.kind == "nominal":
            return self.levels[0] if self.levels else None
        return "0" if self.kind == "numeric" else None


def parse_arff(text: str, as_text: Container[str] = ()) -> pd.DataFrame:
    """Return the table in `text`, with nominal columns as categoricals in declared order.

    Numeric columns named in `as_text` keep their spelling, so that 007 stays 007.
    """
    lines = _content_lines(text)
    attributes = _declarations(lines)
    zeros = [attribute.zero for attribute in attributes]
    for attribute in attributes:
        if attribute.kind == "numeric" and attribute.name in as_text:
            attribute.kind = "string"
    numbers, rows = [], []
    for number, line in lines:
        try:
            rows.append(_row(line, zeros))
        except ValueError as error:
            raise ValueError(f"Line {number} {error}") from None
        numbers.append(number)
    cells = np.array(rows, dtype=object).reshape(len(rows), len(attributes))
    return pd.DataFrame(
        {a.name: _column(a, cells[:, k], numbers) for k, a in enumerate(attributes)}
    )


def _content_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.strip()
        if line and not line.startswith("%"):
            yield number, line


def _tokens(line: str) -> list[str]:
    tokens = [token for token in TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise ValueError("opens a quote and never closes it. Add the closing quote.")
    return tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    if "\\" not in token:
        return token[1:-1]
    return ESCAPE.sub(
        lambda m: chr(int(m[1][1:], 16)) if len(m[1]) > 1 else CONTROLS.get(m[1], m[1]), token[1:-1]
    )


def _declarations(lines: Iterator[tuple[int, str]]) -> list[Attribute]:
    attributes: dict[str, Attribute] = {}
    for number, line in lines:
        try:
            keyword, *rest = _tokens(line)
            keyword = keyword.lower()
            if keyword == "@data":
                if not attributes:
                    raise ValueError("starts the data, but no @attribute line comes before it.")
                return list(attributes.values())
            if keyword == "@attribute":
                # A long list of values may go on over several lines.
                while "{" in rest and "}" not in rest and (more := next(lines, None)):
                    rest += _tokens(more[1])
                attribute = _attribute(rest)
                if attributes.setdefault(attribute.name, attribute) is not attribute:
                    raise ValueError(f"declares {attribute.name!r} again. Rename one of the two.")
            elif keyword != "@relation":
                raise ValueError("should start with @relation, @attribute, @data or %.")
        except ValueError as error:
            raise ValueError(f"Line {number} {error}") from None
    raise ValueError("There is no @data line. Add one between the attributes and the rows.")


def _attribute(tokens: list[str]) -> Attribute:
    if len(tokens) < 2:
        raise ValueError("needs a name and a type, as in: @attribute age numeric")
    name, kind = _unquote(tokens[0]), tokens[1].lower()
    if kind == "{":
        if tokens[-1] != "}":
            raise ValueError(f"lists the values of {name!r}, and should end with }}.")
        levels = [_unquote(token) for token in tokens[2:-1] if token != ","]
        return Attribute(name, "nominal", list(dict.fromkeys(levels)))
    if kind.partition("[")[0] in ("numeric", "real", "integer"):  # A range may follow.
        return Attribute(name, "numeric")
    if kind == "string":
        return Attribute(name, kind)
    if kind == "date":
        if len(tokens) == 2:
            return Attribute(name, kind)
        pattern = JAVA_DATE_FIELD.sub(_date_field, " ".join(map(_unquote, tokens[2:])))
        fields = re.findall("%.", pattern.replace("%%", ""))
        if len(set(fields)) < len(fields):
            raise ValueError("repeats a field of its date format. MM is the month, mm the minute.")
        return Attribute(name, kind, date_format=pattern)
    raise ValueError(
        f"gives {name!r} the type {tokens[1]!r}. Use numeric, string, date or {{a, b}}, "
        "and quote a name that holds spaces."
    )


def _date_field(match: re.Match[str]) -> str:
    if match[0].startswith("'"):
        return match[0][1:-1].replace("%", "%%") or "'"
    if match[0] not in STRFTIME:
        raise ValueError(f"has {match[0]!r} in a date format. Use one like yyyy-MM-dd HH:mm:ss.")
    return STRFTIME[match[0]]


def _row(line: str, zeros: list[Cell]) -> list[Cell]:
    row: list[Cell]
    if not NEEDS_TOKENS.search(line):
        row = [None if token == "?" else token for token in line.split(",")]
    else:
        tokens = [token for token in _tokens(line) if token != ","]
        if "{" in tokens[1:]:
            raise ValueError(
                "ends with a row weight in braces, which a table cannot hold. "
                "Remove the weights, and pass them to fit as sample_weight."
            )
        if tokens[:1] == ["{"]:
            return _sparse_row(tokens, zeros)
        row = [_cell(token) for token in tokens]
    if len(row) != len(zeros):
        raise ValueError(
            f"has {len(row)} values for {len(zeros)} attributes. "
            "Write ? for a missing value, and quote values that hold spaces or commas."
        )
    return row


def _cell(token: str) -> Cell:
    return None if token == "?" else _unquote(token)


def _sparse_row(tokens: list[str], zeros: list[Cell]) -> list[Cell]:
    if tokens[-1] != "}" or len(tokens) % 2:
        raise ValueError("is a sparse row, which should look like {0 sunny, 3 85}.")
    row, seen = zeros.copy(), set()
    for position, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        k = int(position) if position.isdecimal() else len(row)
        if k >= len(row) or k in seen:
            raise ValueError(
                f"names attribute {position}. Use each of 0 to {len(row) - 1} at most once."
            )
        seen.add(k)
        row[k] = _cell(token)
    return row


def _column(attribute: Attribute, cells: np.ndarray, lines: list[int]) -> pd.Series:
    known = pd.notna(cells)
    if attribute.kind == "string":
        return pd.Series(cells.tolist())
    if attribute.kind == "nominal":
        levels = pd.Index(attribute.levels)
        column = pd.Series(pd.Categorical.from_codes(levels.get_indexer(cells), levels))
        remedy = "is not among its declared values. Add it to the @attribute line."
    elif attribute.kind == "date":
        zoned = "%z" in attribute.date_format.lower()
        column = pd.to_datetime(
            pd.Series(cells), format=attribute.date_format, errors="coerce", utc=zoned
        )
        remedy = "does not fit its date format. Correct it, or write ? for a missing value."
    else:
        column = pd.Series(np.fromiter(map(_number, cells), float, len(cells)))
        if column.abs().max() >= EXACT_IN_DOUBLE:
            column = _exact_integers(cells, column)
        remedy = "is not a number. Correct it, or write ? for a missing value."
    for k in np.flatnonzero(known & column.isna().to_numpy()):
        if attribute.kind != "numeric" or cells[k].lower() != "nan":
            raise ValueError(f"Line {lines[k]}: {cells[k]!r} in {attribute.name!r} {remedy}")
    return column


def _exact_integers(cells: np.ndarray, rounded: pd.Series) -> pd.Series:
    """Return 64-bit integers if the cells spell them, since doubles would merge neighbours."""
    try:
        return pd.Series([cell and int(cell) for cell in cells], dtype="Int64").mask(rounded.isna())
    except (ValueError, TypeError, OverflowError):
        return rounded


def _number(cell: Cell) -> float:
    try:
        return np.nan if cell is None or "_" in cell else float(cell)
    except ValueError:
        return np.nan
