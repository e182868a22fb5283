"""Finding the rows of a report that sum up the others."""

import re

import numpy as np
import pandas as pd

from infotree.io.cells import Cells, fits, tidy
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
            labels, summing = tidy(grid.column(place).filter(keep)), np.arange(len(rows)) == at
            if at:
                summing[at:] = True
                if not fits(labels[at + 1 :], STATISTIC).all():
                    continue
            for each in summing, summing | fits(labels, SUBTOTAL):
                if _adds_up(grid, keep, at, ~each):
                    return rows[each]
    return rows[:0]


def _adds_up(grid: Grid, keep: np.ndarray, total: int, parts: np.ndarray) -> bool:
    """Return whether, in some column, one of the rows to `keep` is the sum of its `parts`."""
    for place in range(grid.n_columns):
        cells = Cells("", grid.column(place).filter(keep), grid.lines[keep])
        if not decimal_marks(cell := cells.text[total].as_py()):
            if not parts_of(cell):
                continue
            options = {"amounts": True, "trailing_minus": False, "percent": False}
            cells = cells.respelled(undecorated(cells.values(cells.present), **options)[0])
        for decimal in ".,":
            shapes = [shape for shape in cells.shapes if decimal in decimal_marks(shape)]
            values = pd.Series(to_numbers(cells, shapes, decimal)).astype(float)
            rest = values[parts].sum()
            if rest and abs(values.iloc[total] - rest) <= ROUNDING * abs(rest):
                return True
    return False
