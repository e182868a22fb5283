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
from infotree.io.request import Request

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
BLANK_ROWS = 3  # That may stand above the header.


def read_orange(grid: Grid, suffix: str, request: Request) -> pd.DataFrame | None:
    """Return the table, with its class last, or None if it has no header of Orange's."""
    head = grid.rows(0, BLANK_ROWS + 3)
    top = next((k for k, row in enumerate(head) if any(row)), None)
    if request.header is False or top is None:
        return None
    names, keep = head[top], np.arange(len(grid)) >= top
    if len(head) > top + 2 and _are_declarations(*head[top + 1 : top + 3], suffix):
        declarations = list(zip(*head[top : top + 3], strict=True))
        keep[top + 1 : top + 3] = False
    elif any(re.match("[cimw]?[CDST]?#." if suffix == ".tab" else "c[CD]#", n) for n in names):
        parts = [PREFIXED.findall(name)[0] for name in names]
        declarations = [(name, kind.lower(), a or b) for a, kind, b, name in parts]
    else:
        return None
    grid = grid.select(keep)
    grid.widths = grid.widths.clip(grid.widths[0])  # Orange fills up short rows.
    body, places, _ = find_table(grid, replace(request, header=True))
    attributes, columns = [], []
    for label, k in places.items():
        name, kind, flags = declarations[k]
        attribute = _attribute(name or label, kind, flags)
        missing = MISSING[:2] if attribute.kind == "text" else MISSING
        gaps = dict.fromkeys(set(missing).difference(attribute.levels or ()))
        attributes.append(attribute)
        columns.append(replaced(tidy(body.column(k)), gaps))
    body = replace(body, cells=pa.concat_arrays(columns), n_columns=len(columns))
    return declared_table(attributes, body, request)


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in BLANK.split(cell) if word]


def _are_declarations(kinds: list[str], flags: list[str], suffix: str) -> bool:
    if not all(kind.lower() in KINDS or " " in kind for kind in kinds):
        return False
    roles = [word.lower() for cell in flags for word in _words(cell) if "=" not in word]
    keywords = [kind.lower() for kind in kinds if kind and " " not in kind] + roles
    # Rows of single letters can be data.
    plain = suffix == ".tab" or not {"continuous", "discrete", "class"}.isdisjoint(keywords)
    return bool(keywords) and plain and all(role in ROLES for role in roles)


def _attribute(name: str, kind: str, flags: str) -> Attribute:
    role = next((ROLES[word] for word in _words(flags.lower()) if word in ROLES), None)
    if kind.lower() not in KINDS:
        return Attribute(name, "nominal", _words(kind), role or "feature")
    usual = (
        "ignored" if KINDS[kind.lower()] == "text" else "feature"
    )  # Orange never learns from it.
    return Attribute(name, KINDS[kind.lower()], role=role or usual)
