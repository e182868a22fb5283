"""The cells of a spreadsheet."""

import datetime
import io
import re
import zipfile
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import python_calamine as calamine

from infotree.checking import OptionError, Setting
from infotree.io.grid import MAX_PADDING, Grid
from infotree.io.options import ReadOptions

LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
SMALL_AREA = 100_000  # Cells that cost little to go through, however few are filled.
LONGEST_GAP = 1000  # Of a longer run of empty rows or columns, the rest is left out.


class SheetCells(NamedTuple):
    rows: list[list[Any]]
    lines: Sequence[int]
    merges: list[tuple[tuple[int, int], tuple[int, int]]]  # Their first and last cells in `rows`.


def split_workbook(data: bytes, options: ReadOptions) -> Grid:
    """Return the cells of the chosen sheet, or of the first that holds a table."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        shown = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
        read = cache(partial(_sparse_sheet, data) if _is_sparse(data) else partial(_sheet, book))
        if options.sheet is not None:
            name = _named_sheet(options.sheet, names)
        else:
            name = next((n for n in shown if _holds_table(read(n))), (shown or names or [""])[0])
            if len(shown) > 1:
                options.note(
                    f"Read the sheet {name!r} of {len(shown)}. For another, set ", sheet=...
                )
        rows, lines, merges = read(name)
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"This is not a readable workbook ({error}). Save it again as .xlsx or .csv."
        ) from None
    columns = [_spell(column, options.decimal or ".") for column in zip(*rows, strict=True)]
    # A cell merged downwards is how a sheet shows one value for several rows.
    for (top, left), (bottom, right) in merges:
        if left == right < len(columns):
            for k in range(top + 1, min(bottom + 1, len(rows))):
                columns[left][k] = columns[left][top]
    return Grid.from_columns(columns, lines)


def _sheet(book: Any, name: str) -> SheetCells:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merges = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # OpenDocument.
        sheet, merges = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows = sheet.to_python(skip_empty_area=False)
    return SheetCells(rows, range(1, len(rows) + 1), merges)


def _is_sparse(data: bytes) -> bool:
    """Return whether an xlsx sheet spans more cells than it has bytes, so that few are filled."""
    if not zipfile.is_zipfile(file := io.BytesIO(data)):
        return False
    archive = zipfile.ZipFile(file)
    for part in archive.infolist():
        if "worksheets/" in part.filename and (
            last := LAST_CELL.search(archive.open(part).read(4096))
        ):
            width = sum((letter - ord("@")) * 26**k for k, letter in enumerate(last[1][::-1]))
            if width * int(last[2]) > max(part.file_size, SMALL_AREA):
                return True
    return False


def _sparse_sheet(data: bytes, name: str) -> SheetCells:
    """Read a sheet with openpyxl, which is slower than calamine but keeps no empty cells."""
    import openpyxl

    sheet = openpyxl.load_workbook(io.BytesIO(data), data_only=True)[name]
    cells = {
        place: cell.value
        for place, cell in sheet._cells.items()  # Its public iterators make every empty cell.
        if cell.value is not None and cell.data_type != "e" and str(cell.value).strip()
    }
    ranges = sheet.merged_cells.ranges
    lines = _without_long_gaps([*(row for row, _ in cells), *(each.max_row for each in ranges)])
    places = _without_long_gaps(column for _, column in cells)
    if len(lines) * len(places) > len(cells) + MAX_PADDING:
        raise ValueError(f"The sheet {name!r} has cells far outside its table. Delete them.")
    rows = [[cells.get((line, place), "") for place in places] for line in lines]

    def at(row: int, column: int) -> tuple[int, int]:
        return bisect_left(lines, row), bisect_left(places, column)

    return SheetCells(
        rows, lines, [(at(r.min_row, r.min_col), at(r.max_row, r.max_col)) for r in ranges]
    )


def _without_long_gaps(used: Iterable[int]) -> list[int]:
    kept = [0]
    for number in sorted(set(used)):
        kept += range(max(kept[-1] + 1, number - LONGEST_GAP), number + 1)
    return kept[1:]


def _named_sheet(sheet: str | int, names: list[str]) -> str:
    if sheet in names:
        return str(sheet)
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return names[sheet]
    raise OptionError(
        f"There is no sheet {sheet!r}. Set ", Setting("sheet"), f" to one of {names}."
    )


def _holds_table(sheet: SheetCells) -> bool:
    return sum(len(row) - row.count("") > 1 for row in sheet.rows) > 1


def _spell(cells: Sequence[object], decimal: str) -> list[str]:
    spelled = [_text(cell, decimal) for cell in cells]
    if sum(isinstance(cell, float) for cell in cells) < sum(
        isinstance(cell, str) and cell != "" for cell in cells
    ):
        return spelled
    # A stored 1.234 is written 1.2340, which nothing can take for 1234.
    return [
        text + "0"
        if isinstance(cell, float) and text[-4:-3] == "." and text[-3:].isdigit()
        else text
        for cell, text in zip(cells, spelled, strict=True)
    ]


def _text(cell: object, decimal: str) -> str:
    """Spell a cell so that it reads back as exactly the same value."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, datetime.timedelta):
        return f"{cell.days} days +{cell - datetime.timedelta(days=cell.days)}"
    return str(cell)
