"""The files that the subcommands write."""

import csv
import io
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from infotree.cli.terminal import json_text, note
from infotree.files import write_atomically

if TYPE_CHECKING:
    import pandas as pd

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".json", "")
PICTURE_SUFFIXES = (".svg", ".png", ".pdf", ".dot", ".html")
# A spreadsheet runs these as formulas. A sign alone, or a signed number, is harmless.
FORMULA = r"\s*[-+=@]|[\t\r]"
HARMLESS = r"[-+=@]|[-+]\d*\.?\d+(?:[eE][-+]?\d+)?"
SHEET_ROWS = 1_048_576
SHEET_DIGITS = 15


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work is done, to write over an input or to write one file twice."""
    read = [Path(name).expanduser() for name in inputs if name is not None]
    written: set[Path] = set()
    for path in (path.expanduser() for path in outputs if path is not None):
        if path.is_file() and any(other.exists() and path.samefile(other) for other in read):
            raise ValueError(f"{path} is an input, and is never overwritten. Choose another name.")
        if path.resolve() in written:
            raise ValueError(f"{path} is named for two outputs. Give each its own file.")
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"Cannot write {path}. Name a file in a folder that exists.")
        written.add(path.resolve())


def check_suffix(flag: str, path: Path | None, suffixes: tuple[str, ...]) -> None:
    """Refuse a file whose suffix names no format that can be written."""
    if path is not None and path.suffix.lower() not in suffixes:
        raise ValueError(
            f"{flag} cannot write {path.name!r}. End it in {', '.join(filter(None, suffixes))}."
        )


def write_table(table: "pd.DataFrame", path: Path) -> None:
    """Write a table in the format that the suffix names."""
    content: str | bytes
    match path.suffix.lower():
        case ".parquet":
            content = table.to_parquet(index=False)
        case ".xlsx":
            content = _workbook(table)
        case ".json":
            content = json_text(table) + "\n"
        case suffix:
            content = as_csv(table, "\t" if suffix == ".tsv" else ",")
    write_atomically(path, content)


def as_csv(table: "pd.DataFrame", separator: str = ",") -> str:
    """Return separated text in which no cell is a spreadsheet formula."""
    safe = table.apply(_as_text).set_axis(_as_text(table.columns.to_series()), axis=1)
    write = partial(safe.to_csv, sep=separator, index=False, lineterminator="\n")
    # The csv module may leave a carriage return unquoted, where it would start a new row.
    return write(quoting=csv.QUOTE_ALL) if "\r" in (text := write()) else text


def _as_text(column: "pd.Series") -> "pd.Series":
    if column.dtype.kind != "O":
        return column
    column = column.astype("string")
    risky = (column.str.match(FORMULA) & ~column.str.fullmatch(HARMLESS)).fillna(False)
    if risky.any():
        note(
            "Text that a spreadsheet would run as a formula was given a leading apostrophe. "
            "JSON, xlsx and Parquet keep it as it is."
        )
    return column.mask(risky, "'" + column)


def _workbook(table: "pd.DataFrame") -> bytes:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    from infotree.model.wording import visible

    if len(table) >= SHEET_ROWS:
        raise ValueError(f"A sheet cannot hold {len(table):,} rows. Write .csv or .parquet.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def cell(value: Any) -> Any:
        too_long = isinstance(value, int) and abs(value) >= 10**SHEET_DIGITS
        if not (isinstance(value, str) or too_long or getattr(value, "tzinfo", None)):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(lambda m: visible(m[0]), str(value)))
        text.data_type = "s"  # Otherwise a leading = makes a formula.
        return text

    sheet.append(list(map(cell, table.columns)))
    for row in table.astype(object).where(table.notna(), None).itertuples(index=False):
        sheet.append(list(map(cell, row)))
    book.save(content := io.BytesIO())
    return content.getvalue()
