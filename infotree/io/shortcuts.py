"""Reading the commonest kinds of column whole, without examining each distinct value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from infotree.io import numbers, times
from infotree.io.grid import HEAD_ROWS, TEXT, fits, tidy, trim
from infotree.io.request import Request

MISSING = pa.array(["", "?"], TEXT)
# These mean missing among numbers, dates and booleans, but can be real values in text.
NO_VALUE = r"n/?a|[-+]?nan|nat|null|none|<na>|\\N|#(?:n/a|div/0!|value!|ref!|num!|null!|name\?)"
COMMON_NO_VALUE = pa.array(["", "?", "NA", "N/A", "NaN", "null", "NULL"], TEXT)
QUICK_ROWS = 10  # Those that show whether a fast way to read a column is worth trying.
MAX_COMPARED_SPELLINGS = 1000
POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
PLAIN_OR_MISSING = re.compile(rf"[-+\d.,e]*|\?|{NO_VALUE}", re.IGNORECASE)
NOT_TEXT = f"true|false|{numbers.NUMBER_LIKE}|{times.DATE}|{times.DURATION}|{times.CLOCK}"


@dataclass
class Column:
    """A column's possible readings, by the value of the option that would choose between them."""

    name: str
    readings: dict[Any, pd.Series]
    option: str | None = None
    example: str = ""
    default: Any = None  # The choice when nothing in the file speaks for another.


def blanked(cells: pa.Array, markers: pa.Array) -> pa.Array:
    """Return `cells`, missing wherever they are one of the `markers`."""
    gaps = pc.is_in(cells, markers)
    return pc.if_else(gaps, None, cells) if pc.any(gaps).as_py() else cells


def read_quickly(
    name: str, raw: pa.ChunkedArray, wanted: str | None, request: Request
) -> Column | None:
    """Return the column, or None if it needs a closer look."""
    head = [cell.strip() for cell in raw[:QUICK_ROWS].to_pylist()]
    if wanted in (None, "number") and (column := _quick_numbers(name, raw, head, request)):
        return column
    if wanted in (None, "datetime") and (column := _quick_dates(name, raw, head)):
        return column
    if wanted in (None, "text") and name not in request.categories and _is_free_text(raw):
        return Column(name, {None: blanked(tidy(raw), MISSING).to_pandas()})
    return None


def _is_free_text(raw: pa.ChunkedArray) -> bool:
    """Return whether the column holds names or the like, too varied to be worth listing."""
    if len(raw) <= MAX_COMPARED_SPELLINGS:
        return False
    values = raw[: 2 * MAX_COMPARED_SPELLINGS].unique()
    return len(values) > MAX_COMPARED_SPELLINGS and not fits(tidy(values), NOT_TEXT).any()


def _quick_dates(name: str, raw: pa.ChunkedArray, head: list[str]) -> Column | None:
    if not any(re.fullmatch(times.ISO, cell) for cell in head):
        return None
    column = times.plain_dates(blanked(raw, COMMON_NO_VALUE))
    return None if column is None else Column(name, {None: column})


def _quick_numbers(
    name: str, raw: pa.ChunkedArray, head: list[str], request: Request
) -> Column | None:
    if not all(map(PLAIN_OR_MISSING.fullmatch, head)):
        return None
    mark = "."
    if any("," in cell for cell in head) and not _has_point(raw):
        mark, raw = ",", pc.replace_substring(raw, ",", ".")
    column = numbers.plain_numbers(raw)
    if column is None:
        column = numbers.plain_numbers(blanked(trim(raw), COMMON_NO_VALUE))
    if column is None:
        return None
    if column.dtype.kind != "f":
        return Column(name, {None: column})
    plain = _shows_decimals(cell.replace(",", ".") for cell in head)
    if not plain and not _has_point(raw):
        return Column(name, {None: column})
    plain = plain or _shows_decimals(trim(raw[:HEAD_ROWS]).to_pylist())
    if request.decimal == mark or (request.decimal is None and plain):
        return Column(name, {mark: column}, "decimal")
    return None


def _shows_decimals(cells: Iterable[str]) -> bool:
    """Return whether a cell has a point that cannot be grouping thousands."""
    return any("." in cell and not POINT_OR_THOUSANDS.fullmatch(cell) for cell in cells)


def _has_point(cells: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring(cells, ".")).as_py())
