"""C4.5's own files: cases in STEM.data and STEM.test, which STEM.names declares."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from infotree.io.cells import as_list, replaced, tidied, tidy
from infotree.io.contents import decoded
from infotree.io.declared import Attribute, declared_table
from infotree.io.grid import Grid
from infotree.io.request import Request

# An escaped character is hidden among Unicode's private ones while the delimiters are found.
HIDDEN = 0xF0000
SHOWN = {HIDDEN + code: code for code in range(128)}
FULL_STOP = ". "  # One that no blank follows is part of a name or a number.
# The words after "ignore" are C5.0's.
KINDS = {
    "continuous": "number", "discrete": "nominal", "ignore": "text",
    "label": "text", "date": "datetime", "timestamp": "datetime", "time": "duration",
}  # fmt: skip


def read_c45(text: str, path: Path, request: Request) -> pd.DataFrame | None:
    """Return the cases, or None if no names file in C4.5's format declares them."""
    if path.suffix.lower() == ".names":
        attributes, cases = _attributes(text), _beside(path, ".data")
        if not cases.is_file():
            raise ValueError(f"This declares the columns, but there is no {cases.name} beside it.")
        text = decoded(cases.read_bytes(), request)
    else:
        names = _beside(path, ".names")
        if request.header is not None or request.expects_no_names or not names.is_file():
            return None
        try:
            attributes = _attributes(decoded(names.read_bytes(), replace(request, notes=[])))
        except ValueError as error:  # Many are a description in prose.
            request.note(f"Did not use {names.name}. {error}")
            return None
    lines, rows = [], []
    for line, row in _cases(text, len(attributes)):
        lines.append(line)
        rows.append(row)
    if not rows:
        raise ValueError("There is no table: the file holds no cases.")
    grid = Grid.from_rows(rows, lines)
    cells = tidy(grid.cells)
    escaped = as_list(cells.unique()) if "\\" in text else []
    grid.cells = replaced(cells, {each: _name(each) for each in escaped} | {"?": None, "": None})
    return declared_table(attributes, grid, replace(request, decimal="."))


def _beside(path: Path, suffix: str) -> Path:
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the lines that hold anything, with single blanks and without comments."""
    text = re.sub(r"\\([ -~])", lambda escape: chr(HIDDEN + ord(escape[1])), text)
    text = re.sub("  +", " ", re.sub(r"\|.*", "", text).replace("\t", " "))
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip():
            yield number, line + " "


def _split(text: str) -> list[str]:
    return text.replace(FULL_STOP, ",").rstrip().removesuffix(",").split(",")


def _name(text: str) -> str:
    return tidied(text).translate(SHOWN)


def _entries(text: str) -> Iterator[tuple[int, str]]:
    """Yield each entry of a names file. It ends at a full stop, or with a line that is complete."""
    entry = ""
    for number, line in _lines(text):
        *whole, entry = (entry + line).split(FULL_STOP)
        if not entry.rstrip().endswith((",", ":")):
            whole, entry = [*whole, entry], ""
        yield from ((number, each) for each in whole if each.strip())


def _attributes(text: str) -> list[Attribute]:
    entries = _entries(text)
    classes, attributes = list(map(_name, _split(next(entries, (0, ""))[1]))), []
    for number, entry in entries:
        name, colon, rest = entry.partition(":")
        name, values = _name(name), list(map(_name, _split(rest.replace("[ordered]", ""))))
        word = re.sub(r" \d+$", "", values[0].lower())  # "discrete 20" gives the most values.
        if not (name and colon and (len(values) > 1 or word in KINDS)):
            raise ValueError(
                f"Its line {number} is not in C4.5's format, such as 'age: continuous.' or "
                "'sky: sun, rain.'. Correct it if it is meant to be."
            )
        if len(values) > 1:
            attributes.append(Attribute(name, "nominal", values))
        else:
            role = "ignored" if KINDS[word] == "text" else "feature"
            attributes.append(Attribute(name, KINDS[word], role=role))
    named = [attribute for attribute in attributes if [attribute.name] == classes]
    if not attributes or not (named or len(classes) > 1):
        raise ValueError("It does not list the classes and then the attributes, as C4.5's does.")
    if named:  # C5.0 names the attribute that holds the class.
        named[0].role = "class"
        return attributes
    return [*attributes, Attribute("class", "nominal", classes, "class")]


def _cases(text: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each case and its first line. It may run over several lines, or share one."""
    values: list[str] = []
    start = first_count = 0
    for number, line in _lines(text):
        found = _split(line)
        if len(found) == width and not values:
            yield number, found
            continue
        if not values:
            start, first_count = number, len(found)
        values += found
        if len(values) == width or (start == number and len(values) % width == 0):
            yield from ((start, values[k : k + width]) for k in range(0, len(values), width))
            values = []
        elif len(values) > width:
            break
    if values:
        raise ValueError(
            f"Line {start} has {first_count} values, but the names file declares {width} with the "
            "class. Separate them with commas, and write ? for a missing value."
        )
