"""Finding the table among the cells: its header, its rows and its index."""

import math
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from infotree.io.columns import convert
from infotree.io.grid import HEAD_ROWS, Grid, fits, tidy, trim
from infotree.io.numbers import number_pattern, parse_numbers
from infotree.io.request import Request
from infotree.io.shortcuts import NO_VALUE
from infotree.io.times import DATE, DURATION
from infotree.io.trained import trained_names

MAX_TITLE_ROWS = 30
MAX_FOOTER_ROWS = 10
NUMBER = re.compile(
    r"-?\d++\.?\d*+|"  # The commonest form comes first, for speed.
    rf"[$€£¥−]?(?:{number_pattern('.')}|{number_pattern(',')})%?|{DATE}|{DURATION}",
    re.IGNORECASE,
)
NOTHING = re.compile(rf"|\?|{NO_VALUE}", re.IGNORECASE)
TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|totale|合计|总计|合計|итого):?", re.I)
UNNAMED = re.compile(r"column \d+")
TOTAL_ROUNDING = 1e-3  # Totals are often shown with fewer digits than they have.

Row = list[str]


def build_table(grid: Grid, request: Request) -> pd.DataFrame:
    """Return the table that `grid` holds."""
    blank = grid.matching([""] * len(grid.columns))
    if blank.all():
        raise ValueError("There is no table: the file is empty.")
    top = int(blank.argmin())
    head = grid.rows(top, top + HEAD_ROWS)
    start = _first_row(head, grid.widths[top:], request)
    if start:
        request.notes.append(f"Skipped the title above line {grid.lines[top + start]}.")
    first, below = head[start], [row for row in head[start + 1 :] if any(row)]
    start += top
    keep = ~blank & (np.arange(len(grid)) >= start)
    _drop_footer(grid, keep, start, request)
    width = int(grid.widths[start])
    if _lacks_corner(grid, keep, start):
        first, width = ["", *first[:-1]], width + 1
    if _has_header(first, below, request):
        keep[start] = False
        names = trained_names([first[0].removeprefix("# "), *first[1:]], request)
        _drop_repeated_header(grid, keep, first, request)
        _drop_units(grid, keep, request)
        if not keep.any() and request.types:  # Rows in which every value is missing.
            keep = (np.arange(len(grid)) > start) & (grid.widths == width)
    else:
        names = [""] * len(first)
    _drop_total(grid, keep, request)
    if request.other_type:  # Predictions will not line up with the file's rows.
        inside = np.logical_or.accumulate(keep) & np.logical_or.accumulate(keep[::-1])[::-1]
        _drop(grid, keep, blank & inside & ~keep, "an empty row", request)
    body = grid.select(keep)
    columns = _named_columns(body, names, width, request)
    table = pd.DataFrame(convert(columns, body.lines, request, grid.separator), copy=False)
    return _with_index(table, any(names), request)


def _is_word(cell: str) -> bool:
    return not NUMBER.fullmatch(cell) and not NOTHING.fullmatch(cell)


def _above_numbers(row: Row, below: list[Row]) -> tuple[list[str], list[str]]:
    """Return the words and the numbers of `row` that stand above columns of numbers or dates."""
    words: list[str] = []
    numbers: list[str] = []
    for k, cell in enumerate(row):
        if not NOTHING.fullmatch(cell) and _mostly_numbers([r[k] for r in below[:MAX_TITLE_ROWS]]):
            (numbers if NUMBER.fullmatch(cell) else words).append(cell)
    return words, numbers


def _mostly_numbers(cells: list[str]) -> bool:
    lead = 0  # Of numbers over words.
    for seen, cell in enumerate(cells, 1):
        if not NOTHING.fullmatch(cell):
            lead += 1 if NUMBER.fullmatch(cell) else -1
        if abs(lead) > len(cells) - seen:
            break
    return lead > 0


def _first_row(head: list[Row], widths: np.ndarray, request: Request) -> int:
    """Return how many rows of titles and remarks stand above the table."""
    filled = [sum(map(bool, row)) for row in head]
    # Count the columns that the table uses, which a remark full of commas does not widen.
    used = [k for k in range(len(head[0])) if any(row[k] for row in head[len(head) // 2 :])]
    usual = Counter(widths[: len(head)][np.array(filled) > 0][::-1]).most_common(1)[0][0]

    def is_remark(k: int) -> bool:
        marked = head[k][0].startswith(("#", "```", "//"))
        return not filled[k] or (marked and (widths[k] != usual or filled[k] == 1 < len(used)))

    places = [k for k in range(min(len(head), MAX_TITLE_ROWS)) if not is_remark(k)]
    if not places:
        return 0
    if request.header is not False:
        known = [sum(cell in request.types for cell in head[k]) for k in places]
        if max(known):
            return places[known.index(max(known))]
        # A full row of words above numbers is the header, unless there is data above it.
        full = next(
            (k for k in places if filled[k] > 1 and all(head[k][c] for c in used[1:])), None
        )
        if full is not None:
            words, numbers = _above_numbers(head[full], head[full + 1 :])
            above = [k for k in places if k < full and widths[k] == usual and filled[k] > 1]
            data = any(_above_numbers(head[k], head[full + 1 :])[1] for k in above)
            if words and not numbers and not data:
                return full
    for k in places:
        short = widths[k] < usual
        # One word in a row of full width may also be data with the other values missing.
        text = max(head[k])
        lone = filled[k] == 1 < len(used) and _is_word(text)
        lone = lone and not any(text in row for row in head[k + 1 :])
        if k + 1 < len(head) and not filled[k + 1]:
            is_title = lone or (short and filled[k] <= max(2, len(used) / 2))
        else:
            # With no gap below it, a title is told from a damaged row by the header that follows.
            is_title = (
                (lone or (widths[k] < usual - 1 and filled[k] <= len(used) / 2))
                and head[k][used[0] if used else 0] != ""
                and request.header is not False
                and k + 1 < len(head)
                and (filled[k + 1] <= 1 or not _above_numbers(head[k + 1], head[k + 2 :])[1])
            )
        if not is_title:
            return k
    return places[0]


def _lacks_corner(grid: Grid, keep: np.ndarray, start: int) -> bool:
    """Return whether the header leaves out the column of row names, as R writes it."""
    rows = keep & (np.arange(len(grid)) > start)
    if (
        min(rows.sum(), grid.widths[start]) < 2
        or not (grid.widths[rows] == grid.widths[start] + 1).all()
    ):
        return False
    labels, last = (trim(grid.columns[k].filter(rows)) for k in (0, grid.widths[start]))
    if len(labels.unique()) < len(labels) or fits(last, "").all():
        return False
    counter = [str(k + 1) for k in range(len(labels))]
    return labels.to_pylist() == counter or bool(fits(labels, r".*\pL.*").all())


def _has_header(first: Row, below: list[Row], request: Request) -> bool:
    if request.header is not None:
        return request.header
    if any(cell in request.types for cell in first):
        return True
    if request.types and all(UNNAMED.fullmatch(str(name)) for name in request.types):
        return False
    words, numbers = _above_numbers(first, below or [first])
    if words and not numbers:
        return True
    recurring = [
        cell for k, cell in enumerate(first) if cell and any(row[k] == cell for row in below)
    ]
    # The first name is left out by custom, above a column of row numbers.
    gaps = ["word" if k and cell in ("", "?") else "" for k, cell in enumerate(first)]
    if numbers and words:
        doubt = f"has the word {words[0]!r} above numbers, but also the number {numbers[0]}"
    elif _are_numbered_names(numbers) and not set(numbers) <= set(recurring):
        doubt = f"counts {numbers[0]}, {numbers[1]}, ... as column names do"
    elif numbers:
        request.notes.append(
            "The first row holds numbers above numbers, so it is data, and the columns are named "
            "'column 1', 'column 2' and so on. If it holds names, set header=True."
        )
        return False
    elif recurring:
        doubt = f"holds {recurring[0]!r}, which recurs in its own column"
    elif _above_numbers(gaps, below)[0]:
        doubt = "has no names above the columns of numbers"
    else:
        return True
    raise ValueError(
        f"The first row {doubt}. Set header=False if it is data, or header=True if it holds names."
    )


def _are_numbered_names(cells: list[str]) -> bool:
    """Return whether `cells` are 0, 1, 2, ... or successive years."""
    if len(cells) < 2 or not all(re.fullmatch(r"\d{1,4}", cell) for cell in cells):
        return False
    start = int(cells[0])
    return (1900 < start < 2100 or (start == 0 and len(cells) > 2)) and all(
        int(cell) == start + k for k, cell in enumerate(cells)
    )


def _drop_footer(grid: Grid, keep: np.ndarray, start: int, request: Request) -> None:
    """Drop comment lines, and remarks that an empty row sets apart from the end of the table."""
    if grid.widths[start] < 2:
        return
    remarks = np.zeros(len(grid), dtype=bool)
    short = keep & (grid.widths < grid.widths[start])
    remarks[short] = fits(grid.columns[0].filter(short), r"\s*(?:#|```|\x1a).*")
    stop = np.flatnonzero(keep)[-1] + 1
    low = max(start + 2, stop - MAX_FOOTER_ROWS)
    for k, row in reversed(list(enumerate(grid.rows(low, stop), low))):
        cells = [cell for cell in row if cell]
        # A remark is a phrase; one word alone may be a row with its other values missing.
        if len(cells) > 1 or (cells and " " not in cells[0] and grid.widths[k] > 1):
            break
        if not cells and (len(grid.columns) > 2 or grid.widths[stop - 1] == 1):
            remarks[k:stop] = keep[k:stop]
    _drop(grid, keep, remarks, "a remark", request)


def _drop(
    grid: Grid, keep: np.ndarray, rows: np.ndarray | int, what: str, request: Request
) -> None:
    lines = np.atleast_1d(grid.lines[rows])
    if len(lines):
        more = f", and {len(lines) - 1} more like it" if len(lines) > 1 else ""
        request.notes.append(f"Skipped line {lines[0]}, {what}{more}.")
        keep[rows] = False


def _drop_repeated_header(grid: Grid, keep: np.ndarray, header: Row, request: Request) -> None:
    if sum(map(bool, header)) > 1:
        _drop(grid, keep, grid.matching(header, keep), "a repeat of the header", request)


def _drop_units(grid: Grid, keep: np.ndarray, request: Request) -> None:
    """Drop a first row that has words above all the columns of numbers, and nothing else."""
    if keep.sum() < 3:
        return
    k = int(keep.argmax())
    row, *below = grid.rows(k, k + MAX_TITLE_ROWS)
    if any(map(NUMBER.fullmatch, row)):
        return
    words, _ = _above_numbers(row, below)
    numeric, _ = _above_numbers(["word"] * len(row), below)
    alone = len(words) == sum(map(bool, row)) < len(row) or len(words) == len(row) > 1
    new = not any(word in other for word in words for other in below)
    if words and alone and new and len(words) >= min(2, len(numeric)):
        _drop(grid, keep, k, "a row of units", request)


def _drop_total(grid: Grid, keep: np.ndarray, request: Request) -> None:
    """Drop a last row that calls itself a total and does add up a column."""
    if keep.sum() < 3:
        return
    k = int(np.flatnonzero(keep)[-1])
    if not any(TOTAL.fullmatch(cell) for cell in grid.rows(k, k + 1)[0]):
        return
    for column in grid.columns:
        for decimal in ".,":
            values = parse_numbers(tidy(column.filter(keep)), decimal).cast(
                pa.float64(), safe=False
            )
            total, rest = values[-1].as_py(), pc.sum(values[:-1]).as_py()
            if total and rest and math.isclose(total, rest, rel_tol=TOTAL_ROUNDING):
                _drop(grid, keep, k, "a row of totals", request)
                return


def _named_columns(
    body: Grid, names: Row, width: int, request: Request
) -> dict[str, pa.ChunkedArray]:
    """Return the columns by name, without those that have neither a name nor a value."""
    empty = [not n and fits(c[:1], r"\s*").all() and fits(c, r"\s*").all()
             for n, c in zip(names, body.columns, strict=True)]  # fmt: skip
    used = [k for k in range(len(names)) if not empty[k]]
    if not any(names):  # Without names a column is known by its place, so it must keep it.
        wanted = [k for k in range(width) if f"column {k + 1}" in request.types]
        used = list(range(used[0] if body.separator is None else 0, max(used + wanted) + 1))
    needed = used[-1] + 1
    # Rows may differ in their trailing separators, but in nothing else.
    wrong = body.widths < min(needed, width)
    for k in range(max((k + 1 for k, n in enumerate(names) if n), default=width), needed):
        wrong |= (body.widths != width) & ~fits(body.columns[k], r"\s*")
    if wrong.any():
        k = int(wrong.argmax())
        raise ValueError(
            f"Line {body.lines[k]} has {body.widths[k]} cells, but the first row has {width}, "
            f"with separator={body.separator!r}. Write ? for a missing value, and put quotes "
            "around a value that holds the separator."
        )
    labels = [names[k] or f"column {k - used[0] + 1}" for k in used]
    name, count = Counter(labels).most_common(1)[0]
    if count > 1:
        raise ValueError(
            f"{count} columns are named {name!r}. Rename them, or set header=False if the "
            "first row is data."
        )
    return {label: body.columns[k] for label, k in zip(labels, used, strict=True)}


def _with_index(table: pd.DataFrame, named: bool, request: Request) -> pd.DataFrame:
    """Make the first column the index if it only tells the rows apart."""
    name, column = table.columns[0], table.iloc[:, 0]
    if request.index is not None or name in request.types:
        return table.set_index(name) if request.index else table
    if min(table.shape) < 2 or column.hasnans:
        return table
    if column.dtype.kind in "if" and any(
        (column.to_numpy() == np.arange(first, first + len(column))).all() for first in (0, 1)
    ):
        table[name], reason = column.astype(np.int64), "counts the rows"
    elif column.dtype.kind == "O" and column.is_unique:
        reason = "has no repeats" if request.other_type else "is text with no repeats"
    elif column.dtype.kind == "i" and named and name == "column 1" and column.is_unique:
        reason = "has no name and no repeats"  # The index of a shuffled table that pandas saved.
    else:
        return table
    request.notes.append(
        f"{name!r} {reason}, so it is the index and not a feature. To keep it, set index=False."
    )
    return table.set_index(name)
