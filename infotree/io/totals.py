"""Finding the rows of a report that sum up the others."""

import math
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from infotree.io.cells import Cells, as_list, fits, tidy
from infotree.io.grid import Grid
from infotree.io.numbers import decimal_marks, parts_of, to_numbers, undecorated

TOTAL = re.compile(
    r"(?i)(?:grand )?(?:totals?|sum|summe|gesamt|totale|合计|总计|合計|итого):?(?: \(.*\))?"
)
SUBTOTAL = r"sub-?total.*|total .*|.* (?:sub-?)?total:?"
STATISTIC = r"(?:average|mean|median|count|min(?:imum)?|max(?:imum)?):?"
MOST_STATISTICS = 5  # Rows below the total.
ROUNDING = 1e-3  # Totals are often shown with fewer digits than they have.


def rows_of_totals(grid: Grid, keep: np.ndarray) -> np.ndarray:
    """Return a row that calls itself a total and does add up a column, and the others like it.

    It is the first of the rows to `keep`, or the last but for a few statistics.
    """
    rows = np.flatnonzero(keep)
    for at in {0, *range(len(rows))[-1 - MOST_STATISTICS :]} if len(rows) > 2 else ():
        for place, cell in enumerate(grid.rows(rows[at], rows[at] + 1)[0]):
            if not TOTAL.fullmatch(cell):
                continue
            labels = tidy(grid.column(place).filter(keep))
            is_category = as_list(labels).count(cell) > 1
            if is_category or (at and not fits(labels[at + 1 :], STATISTIC).all()):
                continue
            for values in _numbers(grid, keep, at):
                summing = _subtotals(values, fits(labels, SUBTOTAL), int(at == 0))
                summing[at : None if at else 1] = True
                if _is_sum(values[at], values[~summing]):
                    return rows[summing]
    return rows[:0]


def _numbers(grid: Grid, keep: np.ndarray, row: int) -> Iterator[np.ndarray]:
    """Yield each reading of each column that has a number in one of the rows to `keep`."""
    for place in range(grid.n_columns):
        cells = Cells("", grid.column(place).filter(keep), grid.lines[keep])
        if not decimal_marks(cell := cells.text[row].as_py()):
            if not parts_of(cell):
                continue
            options = {"amounts": True, "trailing_minus": False, "percent": False}
            cells = cells.respelled(undecorated(cells.values(cells.present), **options)[0])
        for decimal in ".,":
            shapes = [shape for shape in cells.shapes if decimal in decimal_marks(shape)]
            values = pd.Series(to_numbers(cells, shapes, decimal)).to_numpy(float, na_value=0)
            if np.isfinite(values).all():
                yield values


def _subtotals(values: np.ndarray, named: np.ndarray, start: int) -> np.ndarray:
    """Mark the `named` rows that add up those since the last such row."""
    found, sums = np.zeros(len(values), bool), np.append(0, values.cumsum())
    for row in np.flatnonzero(named).tolist():
        if row > start and math.isclose(values[row], sums[row] - sums[start], rel_tol=ROUNDING):
            found[row], start = True, row + 1
    return found


def _is_sum(total: float, parts: np.ndarray) -> bool:
    is_telling = total != 0 and np.count_nonzero(parts) > 1
    return bool(is_telling and math.isclose(total, parts.sum(), rel_tol=ROUNDING))
