"""The cells of a spreadsheet."""

import datetime
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from infotree.io.grid import HEAD_ROWS, TEXT, Grid
from infotree.io.request import Request


def split_workbook(data: bytes, request: Request) -> Grid:
    """Return the cells of the chosen sheet, or of the first that holds a table."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        shown = [
            s.name
            for s in book.sheets_metadata
            if s.name in names and s.visible == calamine.SheetVisibleEnum.Visible
        ]
        if request.sheet is not None:
            name = _named_sheet(request.sheet, names)
        else:
            tables = (
                n for n in shown if _holds_table(book.get_sheet_by_name(n, load_merged_cells=False))
            )
            name = next(tables, (shown or names or [""])[0])
            if len(shown) > 1:
                request.notes.append(
                    f"Read the sheet {name!r} of {len(shown)}. Choose another with sheet=NAME."
                )
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        cells = sheet.to_python(skip_empty_area=False)
        merges = _merges(sheet)
    except calamine.CalamineError as error:
        raise ValueError(
            f"This is not a readable workbook ({error}). Save it again as .xlsx or .csv."
        ) from None
    columns = [_spell(column, request.decimal or ".") for column in zip(*cells, strict=True)]
    # A cell merged downwards is how a sheet shows one value for several rows.
    for (top, left), (bottom, right) in merges:
        if left == right < len(columns):
            for k in range(top + 1, min(bottom + 1, len(cells))):
                columns[left][k] = columns[left][top]
    return Grid(
        [pa.chunked_array([column], TEXT) for column in columns],
        np.arange(1, len(cells) + 1),
        np.full(len(cells), len(columns)),
    )


def _merges(sheet: Any) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    import python_calamine as calamine

    try:
        return sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # OpenDocument.
        return []


def _named_sheet(sheet: str | int, names: list[str]) -> str:
    if sheet in names:
        return str(sheet)
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return names[sheet]
    raise ValueError(f"There is no sheet {sheet!r}. Set sheet= to one of {names}.")


def _holds_table(sheet: Any) -> bool:
    rows = sheet.to_python(nrows=HEAD_ROWS)
    return sum(sum(cell != "" for cell in row) > 1 for row in rows) > 1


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
