"""Weka's ARFF format, and KEEL's variant of it. No library reads every ordinary file."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from infotree.io.cells import all_tidied
from infotree.io.declared import Attribute, declared_table
from infotree.io.grid import Grid
from infotree.io.java_dates import date_parser
from infotree.io.options import ReadOptions

Cell = str | None

BLANKS = "".join(map(chr, range(ord(" ") + 1)))  # To Weka, wider spaces are letters.
QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# Commas and blanks both separate values; a quote opens a value only at its start.
TOKEN = re.compile(rf"""{QUOTED}|%.*|[^\0- ,{{}}%'"][^\0- ,{{}}%]*+|[^\0- ,]""")
NEEDS_TOKENS = re.compile(r"""[\0- '"{}%]|,,|^,|,$""")
KEEL_ROLES = re.compile(r"(?im)^[ \t]*@(in|out)puts?[ \t]+(.*)")
KEEL_VALUE = re.compile(rf"(?:^|,)\s*+({QUOTED}|[^,]*)")
ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(text: str, options: ReadOptions) -> pd.DataFrame:
    """Return the table in `text`, with nominal columns as categoricals in declared order."""
    lines = _content_lines(text)
    start = re.search(r"(?im)^[ \t]*@data", text)
    roles = {
        way.lower(): _keel_row(names)
        for way, names in KEEL_ROLES.findall(text, 0, start.end() if start else 0)
    }
    attributes = _declarations(lines, bool(roles), options)
    for attribute in attributes if roles else ():
        feature = "in" not in roles or attribute.name in roles["in"]
        if attribute.name in roles.get("out", ()) or not (feature or "out" in roles):
            attribute.role = "class"
        elif not feature:
            attribute.role = "ignored"
    if unknown := {n for names in roles.values() for n in names} - {
        None,
        *(a.name for a in attributes),
    }:
        raise ValueError(
            f"No @attribute declares {unknown.pop()!r}, of @inputs or @outputs. Add it."
        )
    # What a sparse row means when it leaves a column out.
    zeros = [a.levels[0] if a.levels else "0" if a.kind == "number" else None for a in attributes]
    numbers, rows = [], []
    for number, line in lines:
        try:
            row = _keel_row(line) if roles else _row(line, zeros)
            if len(row) != len(zeros):
                raise ValueError(
                    f"has {len(row)} values for {len(zeros)} attributes. "
                    "Write ? for a missing value, and quote values that hold spaces or commas."
                )
        except ValueError as error:
            raise ValueError(f"Line {number} {error}") from None
        numbers.append(number)
        rows.append(row)
    return declared_table(attributes, Grid.from_rows(rows, numbers), replace(options, decimal="."))


def _content_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if (line := line.strip(BLANKS)).strip(",") and not line.startswith("%"):
            yield number, line


def _tokens(line: str) -> list[str]:
    tokens = [token for token in TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise ValueError("opens a quote and never closes it. Add the closing quote.")
    return tokens


def _unquote(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    if "\\" not in token:
        return token[1:-1]
    return ESCAPE.sub(
        lambda m: chr(int(m[1][1:], 16)) if len(m[1]) > 1 else CONTROLS.get(m[1], m[1]), token[1:-1]
    )


def _declarations(
    lines: Iterator[tuple[int, str]], keel: bool, options: ReadOptions
) -> list[Attribute]:
    attributes: list[Attribute] = []
    for number, line in lines:
        try:
            if keel and KEEL_ROLES.match(line):
                continue
            levels = None
            if keel and line.endswith("}") and "{" in line:  # Its values may hold blanks.
                line, listed = line[:-1].split("{", 1)
                line, levels = line + "{}", list(filter(None, _keel_row(listed)))
            keyword, *rest = _tokens(line) or [""]
            if keyword.lower() == "@data":
                if not attributes:
                    raise ValueError("starts the data, but no @attribute line comes before it.")
                return attributes
            if keyword.lower() == "@attribute":
                # A long list of values may go on over several lines.
                while "{" in rest and "}" not in rest and (more := next(lines, None)):
                    rest += _tokens(more[1])
                attributes.append(_attribute(rest, options))
                attributes[-1].levels = levels or attributes[-1].levels
            elif keyword.lower() != "@relation":
                raise ValueError("should start with @relation, @attribute, @data or %.")
        except ValueError as error:
            raise ValueError(f"Line {number} {error}") from None
    raise ValueError("There is no @data line. Add one between the attributes and the rows.")


def _attribute(tokens: list[str], options: ReadOptions) -> Attribute:
    if len(tokens) < 2:
        raise ValueError("needs a name and a type, as in: @attribute age numeric")
    if len(tokens) > 4 and tokens[-3::2] == ["{", "}"]:  # The attribute's weight; J48 ignores it.
        tokens = tokens[:-3]
    name, kind = _unquote(tokens[0]), tokens[1].lower()
    if kind == "{":
        if tokens[-1] != "}" or not {"{", "}"}.isdisjoint(tokens[2:-1]):
            raise ValueError(f"lists the values of {name!r}, and should end with their }}.")
        return Attribute(name, "nominal", list(map(_unquote, tokens[2:-1])))
    if kind.partition("[")[0] in ("numeric", "real", "integer"):  # A range may follow.
        return Attribute(name, "number")
    if kind == "string":
        return Attribute(name, "text")
    if kind == "date":
        layout, year = " ".join(map(_unquote, tokens[2:])), 1900 if options.literal else 1970
        return Attribute(name, "datetime", parse=date_parser(layout, year) if layout else None)
    raise ValueError(
        f"gives {name!r} the type {tokens[1]!r}. Use numeric, string, date or {{a, b}}, "
        "and quote a name that holds spaces."
    )


def _keel_row(line: str) -> list[Cell]:
    values = all_tidied(KEEL_VALUE.findall(line.removesuffix(",")))
    return [None if value in ("?", "<null>", "") else _unquote(value) for value in values]


def _row(line: str, zeros: list[Cell]) -> list[Cell]:
    if not NEEDS_TOKENS.search(line):
        return [None if token == "?" else token for token in line.split(",")]
    tokens = _tokens(line)
    if "{" in tokens[1:]:
        raise ValueError(
            "ends with a row weight in braces, which a table cannot hold. "
            "Remove the weights, and pass them to fit as sample_weight."
        )
    return _sparse_row(tokens, zeros) if tokens[:1] == ["{"] else list(map(_cell, tokens))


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
