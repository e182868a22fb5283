"""C4.5's own files: cases in STEM.data and STEM.test, which STEM.names declares."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from infotree.io.cells import TEXT, as_list, replaced, tidied, tidy
from infotree.io.contents import decoded
from infotree.io.declared import Attribute, declared_table
from infotree.io.grid import Grid
from infotree.io.options import ReadOptions

# An escaped character is hidden among Unicode's private ones while the delimiters are found.
HIDDEN = 0xF0000
SHOWN = {HIDDEN + code: code for code in range(128)}
FULL_STOP = ". "  # One that no blank follows is part of a name or a number.
# The words after "ignore" are C5.0's.
KINDS = {
    "continuous": "number", "discrete": "nominal", "ignore": "text",
    "label": "text", "date": "datetime", "timestamp": "datetime", "time": "duration",
}  # fmt: skip


def read_c45(text: str, path: Path, options: ReadOptions) -> pd.DataFrame | None:
    """Return the cases, or None if no names file in C4.5's format declares them."""
    if path.suffix.lower() == ".names":
        attributes, cases = _attributes(text), _beside(path, ".data")
        if not cases.is_file():
            raise ValueError(f"This declares the columns, but there is no {cases.name} beside it.")
        text = decoded(cases.read_bytes(), options)
    else:
        names = _beside(path, ".names")
        if options.header is not None or options.expects_no_names or not names.is_file():
            return None
        try:
            attributes = _attributes(decoded(names.read_bytes(), replace(options, notes=[])))
        except ValueError as error:  # Many are a description in prose.
            options.note(f"Did not use {names.name}. {error}")
            return None
    grid = _cases(text, len(attributes))
    cells = tidy(grid.cells)
    escaped = as_list(cells.unique()) if "\\" in text else []
    grid.cells = replaced(cells, {each: _name(each) for each in escaped} | {"?": None, "": None})
    return declared_table(attributes, grid, replace(options, decimal="."))


def _beside(path: Path, suffix: str) -> Path:
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def _lines(text: str) -> tuple[np.ndarray, pa.Array]:
    """Return the numbers of the lines that hold anything, and those lines without comments."""
    text = re.sub(r"\\([ -~])", lambda escape: chr(HIDDEN + ord(escape[1])), text)
    text = re.sub("  +", " ", re.sub(r"\|.*", "", text).replace("\t", " "))
    lines = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([text], TEXT), "\n").flatten())
    filled = pc.binary_length(lines).to_numpy() > 0
    return np.flatnonzero(filled) + 1, lines.filter(filled)


def _split(entry: str) -> list[str]:
    return entry.rstrip().removesuffix(",").split(",")


def _name(text: str) -> str:
    return tidied(text).translate(SHOWN)


def _entries(text: str) -> Iterator[tuple[int, str]]:
    """Yield each entry of a names file. It ends at a full stop, or with a line that is complete."""
    entry = ""
    numbers, lines = _lines(text)
    for number, line in zip(numbers, as_list(lines), strict=True):
        *whole, entry = f"{entry}{line} ".split(FULL_STOP)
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


def _cases(text: str, width: int) -> Grid:
    """Return the cases. One may run over several lines, and whole ones may share a line."""
    numbers, lines = _lines(text)
    if not len(lines):
        raise ValueError("There is no table: the file holds no cases.")
    lines = pc.replace_substring(lines, FULL_STOP, ",")
    values = pc.split_pattern(pc.replace_substring_regex(lines, "[.,]$", ""), ",")
    offsets = values.offsets.to_numpy()
    counts, begun = np.diff(offsets), offsets[:-1] % width
    wrong = (begun + counts > width) & ((begun > 0) | (counts % width > 0))
    wrong[-1] |= offsets[-1] % width > 0
    if wrong.any():
        k = np.flatnonzero(begun[: wrong.argmax() + 1] == 0)[-1]
        raise ValueError(
            f"Line {numbers[k]} has {counts[k]} values, but the names file declares {width} with "
            "the class. Separate them with commas, and write ? for a missing value."
        )
    places = np.arange(offsets[-1]).reshape(-1, width)
    first_lines = numbers.repeat(counts)[::width]
    cells = values.flatten().take(places.T.ravel())
    return Grid(cells, width, first_lines, np.full(len(places), width))
