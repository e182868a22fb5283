"""Orange's tables, whose header also gives each column's type and role."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from infotree.io.cells import replaced, tidy
from infotree.io.declared import Attribute, declared_table
from infotree.io.grid import Grid
from infotree.io.layout import find_table
from infotree.io.options import ReadOptions

KINDS = {
    "c": "number", "continuous": "number", "numeric": "number", "n": "number",
    "d": "nominal", "discrete": "nominal", "categorical": "nominal",
    "s": "text", "string": "text", "text": "text", "t": None, "time": None, "": None,
}  # fmt: skip
ROLES = {"c": "class", "class": "class"}
ROLES |= dict.fromkeys(("i", "ignore", "m", "meta", "w", "weight"), "ignored")
BLANK = re.compile(r"(?<!\\) +")
PREFIXED = re.compile(r"(?:([cimw]?)([CDST]?)([cimw]?)#)?(.*)", re.DOTALL)  # As in cD#play.
MISSING = ("", "?", "~", ".", "nan", "NA")
HEADER_ROWS = 10  # With any title above it.


def read_orange(grid: Grid, suffix: str, options: ReadOptions) -> pd.DataFrame | None:
    """Return the table, with its class last, or None if it has no header of Orange's."""
    head = {k: row for k, row in enumerate(grid.rows(0, HEADER_ROWS)) if any(row)}
    if options.header is False or not head:
        return None
    # Titles have fewer cells than the names and the first rows below them.
    filled = {k: len(row) - row.count("") for k, row in head.items()}
    top = next(k for k in head if filled[k] >= max(filled.values()) - (filled[k] > 2))
    names, below = head[top], [k for k in head if k > top][:2]
    keep = np.arange(len(grid)) >= top
    if len(below) == 2 and below[1] > below[0] + 1 and not _are_flags(head[below[1]]):
        below[1] = below[0] + 1  # No column has a flag.
    rows = [head.get(k, [""] * len(names)) for k in below]
    if len(rows) == 2 and _are_declarations(rows[0], rows[1], suffix):
        declarations = list(zip(names, *rows, strict=True))
        keep[below] = False
    elif any(re.match("[cimw]?[CDST]?#." if suffix == ".tab" else "c[CD]#", n) for n in names):
        parts = [PREFIXED.findall(name)[0] for name in names]
        declarations = [(name, kind.lower(), a or b) for a, kind, b, name in parts]
    elif rows and suffix == ".tab" and _mostly_types(rows[0]):
        raise ValueError(
            f"Line {grid.lines[below[0]]} looks like Orange's row of types, but not all of it is "
            "types, or the next line is not flags such as class, meta or ignore. Correct them or, "
            "if these lines are data, name the file .tsv."
        )
    else:
        return None
    grid = grid.select(keep)
    # Orange fills up short rows. One of a single cell is more likely a remark.
    grid.widths[grid.widths > 1] = grid.widths[grid.widths > 1].clip(grid.widths[0])
    body, places, _ = find_table(grid, replace(options, header=True))
    attributes, columns = [], []
    for label, k in places.items():
        name, kind, flags = declarations[k]
        attribute = _attribute(name or label, kind, flags)
        missing = MISSING[:2] if attribute.kind == "text" else MISSING
        gaps = dict.fromkeys(set(missing).difference(attribute.levels or ()))
        attributes.append(attribute)
        columns.append(replaced(tidy(body.column(k)), gaps))
    body = replace(body, cells=pa.concat_arrays(columns), n_columns=len(columns))
    return declared_table(attributes, body, options)


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in BLANK.split(cell) if word]


def _roles(flags: list[str]) -> list[str]:
    return [word.lower() for cell in flags for word in _words(cell) if "=" not in word]


def _are_flags(row: list[str]) -> bool:
    return all(role in ROLES for cell in row for role in _roles([cell]))


def _are_declarations(kinds: list[str], flags: list[str], suffix: str) -> bool:
    if not (all(kind.lower() in KINDS or " " in kind for kind in kinds) and _are_flags(flags)):
        return False
    keywords = {kind.lower() for kind in kinds if kind and " " not in kind}.union(_roles(flags))
    # Elsewhere, rows of single letters can be data.
    return bool(keywords if suffix == ".tab" else keywords & {"continuous", "discrete", "class"})


def _mostly_types(row: list[str]) -> bool:
    return 2 * sum(cell.lower() in ("c", "d", "continuous", "discrete") for cell in row) > len(row)


def _attribute(name: str, kind: str, flags: str) -> Attribute:
    role = next((ROLES[word] for word in _roles([flags]) if word in ROLES), None)
    if kind.lower() not in KINDS:
        return Attribute(name, "nominal", _words(kind), role or "feature")
    # Orange never learns from a string column.
    usual = "ignored" if KINDS[kind.lower()] == "text" else "feature"
    return Attribute(name, KINDS[kind.lower()], role=role or usual)
