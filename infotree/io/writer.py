"""Writing a table, so that its text stays text in a spreadsheet."""

import csv
import datetime as dt
import io
import math
import os
import re
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from infotree.data.text import FINITE
from infotree.files import write_atomically

# A spreadsheet runs these as formulas. A sign alone, or a signed number, is harmless.
FORMULA = r"\s*[-+=@]|[\t\r]"
HARMLESS = f"[-+=@]|(?i:{FINITE})"
SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH = 1_048_576, 16_384, 32_767
SHEET_DIGITS, FIRST_SHEET_YEAR = 15, 1900
# xlsx spells a control character as _x001B_, so an underscore that starts the like is spelled too.
ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4})")
NOT_IN_XML = re.compile(r"[\ud800-\udfff\ufffe\uffff]")


def write_table(table: pd.DataFrame, path: str | os.PathLike[str], sheet: str = "table") -> Path:
    """Write a table, without its index, as .xlsx, .parquet, .tsv or else CSV."""
    match Path(path).suffix.lower():
        case ".parquet":
            return write_atomically(path, table.to_parquet(index=False))
        case ".xlsx":
            return write_atomically(path, _workbook(table, sheet))
        case suffix:
            return write_atomically(path, as_csv(table, "\t" if suffix == ".tsv" else ","))


def as_csv(table: pd.DataFrame, separator: str = ",") -> str:
    """Return separated text in which no cell is a spreadsheet formula."""
    safe = table.apply(_as_text).set_axis(_as_text(table.columns.to_series()), axis=1)
    write = partial(safe.to_csv, sep=separator, index=False, lineterminator="\n")
    # The csv module may leave a carriage return unquoted, where it would start a new row.
    return write(quoting=csv.QUOTE_ALL) if "\r" in (text := write()) else text


def _as_text(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "O":
        return column
    column = column.astype("string")
    risky = (column.str.match(FORMULA) & ~column.str.fullmatch(HARMLESS)).fillna(False)
    if risky.any():
        warnings.warn(
            "Text that a spreadsheet would run as a formula was given a leading apostrophe. "
            "xlsx and Parquet keep it as it is.",
            stacklevel=1,
        )
    return column.mask(risky, "'" + column)


def _workbook(table: pd.DataFrame, title: str) -> bytes:
    import openpyxl
    from openpyxl.cell.cell import WriteOnlyCell

    if len(table) >= SHEET_ROWS or table.shape[1] > SHEET_COLUMNS:
        raise ValueError(
            "A sheet cannot hold {:,} rows of {:,} columns. Write .csv or .parquet.".format(
                *table.shape
            )
        )
    values = table.astype(object).where(table.notna(), None)
    columns = [[_stored(each, name) for each in (name, *column)] for name, column in values.items()]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(title)

    def cell_of(value: Any) -> Any:
        if isinstance(value, str):
            value = WriteOnlyCell(sheet, value)
            value.data_type = "s"  # Otherwise a leading = makes a formula.
        elif isinstance(value, float) and abs(value) >= 0.001 and value != round(value, 4):
            value = WriteOnlyCell(sheet, value)
            value.number_format = "0.0000"  # Only what is shown is rounded.
        return value

    for row in zip(*columns, strict=True):
        sheet.append(list(map(cell_of, row)))
    book.save(content := io.BytesIO())
    return content.getvalue()


def _stored(value: Any, column: str) -> Any:
    """Return `value` if a cell can hold it as it is, and otherwise its text."""
    match value:
        case None | dt.timedelta():
            return value
        case int() if abs(value) < 10**SHEET_DIGITS:
            return value
        case float() if math.isfinite(value):
            return value
        case dt.date() | dt.time() if not getattr(value, "tzinfo", None):
            if getattr(value, "year", FIRST_SHEET_YEAR) >= FIRST_SHEET_YEAR:
                return value
    text = ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
    if odd := NOT_IN_XML.search(text):
        fault = f"the character U+{ord(odd[0]):04X}"
    elif len(text.encode("utf-16-le")) > 2 * CELL_LENGTH:
        fault = f"a text of over {CELL_LENGTH:,} characters"
    else:
        return text
    raise ValueError(f"{column!r} has {fault}, which xlsx cannot hold. Write .csv or .parquet.")
