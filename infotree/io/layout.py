"""Finding the table among the cells: its header, its rows and its index."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from infotree.checking import OptionError, Setting
from infotree.io.cells import NO_VALUE, as_list, fits, tidy
from infotree.io.columns import convert
from infotree.io.grid import HEAD_ROWS, Grid
from infotree.io.numbers import decimal_marks
from infotree.io.options import ReadOptions, advice
from infotree.io.times import DATE, DURATION
from infotree.io.totals import rows_of_totals

MAX_TITLE_ROWS = 30
MAX_FOOTER_ROWS = 10
SAMPLE_ROWS = 15  # Those below a row that show whether it stands above numbers.

Row = list[str]


def build_table(grid: Grid, options: ReadOptions) -> pd.DataFrame:
    """Return the table that `grid` holds."""
    body, places, named = find_table(grid, options)
    columns = convert(body, places, options)
    name, reason = next(iter(columns)), ""
    if options.index is None and name not in options.types and min(len(body), len(columns)) > 1:
        filled = ~body.matching([""] * body.n_columns) if options.for_model else slice(None)
        reason = _why_an_index(columns[name][filled], unnamed=named and name == "column 1")
    if reason:
        options.note(
            f"{name!r} {reason}, so it is the index and not a feature. To keep it, set ",
            index=False,
        )
        if columns[name].dtype.kind == "f":
            columns[name] = columns[name].astype(np.int64)
    table = pd.DataFrame(columns)
    return table.set_index(name) if options.index or reason else table


def find_table(grid: Grid, options: ReadOptions) -> tuple[Grid, dict[str, int], bool]:
    """Return the rows of data, each column's place by its name, and whether there is a header."""
    blank = grid.matching([""] * grid.n_columns)
    if blank.all():
        raise ValueError("There is no table: the file is empty.")
    top = int(blank.argmin())
    head = grid.rows(top, top + MAX_TITLE_ROWS + SAMPLE_ROWS)
    titles = _first_row(head, grid.widths[top:], options)
    start, place = top + titles, np.arange(len(grid))
    if titles:
        options.note(f"Skipped the title above line {grid.lines[start]}.")
    first, below = head[titles], [row for row in head[titles + 1 :] if any(row)]
    keep = ~blank & (place >= start)
    _drop_footer(grid, keep, start, options)
    width = int(grid.widths[start])
    if _lacks_corner(grid, keep, start):
        first, width = ["", *first[:-1]], width + 1
    if _has_header(first, below, grid, start, options):
        keep[start] = False
        names = [first[0].removeprefix("# "), *first[1:]]
        if sum(map(bool, first)) > 1:
            _drop(grid, keep, grid.matching(first) & keep, "a repeat of the header", options)
        _drop_units(grid, keep, below, options)
        if not keep.any() and options.types:  # Rows in which every value is missing.
            keep = (place > start) & (grid.widths == width)
    else:
        names, start = [""] * len(first), start if titles else -1
    _drop(grid, keep, rows_of_totals(grid, keep), "a row of totals", options)
    if options.for_model and keep.any():  # Its answers must line up with the file's rows.
        keep |= blank & (place > start) & (place < np.flatnonzero(keep)[-1])
        grid.widths[blank] = width
    body = grid.select(keep)
    return body, _named_columns(body, names, width, options), any(names)


def _is_number(cell: str) -> bool:
    """Return whether a cell is a number, an amount, a date or a duration."""
    bare = cell.lstrip("$€£¥−").removesuffix("%")
    return bool(decimal_marks(bare) or DATE.fullmatch(cell) or DURATION.fullmatch(cell))


def _is_word(cell: str) -> bool:
    return cell.lower() not in NO_VALUE and not _is_number(cell)


def _above_numbers(kind: Callable[[str], bool], row: Row, below: list[Row]) -> Iterator[str]:
    """Yield the cells of `row` that are of a kind, and stand above numbers or dates."""
    sample = below[:SAMPLE_ROWS]
    for k, cell in enumerate(row):
        if kind(cell) and _mostly_numbers([other[k] for other in sample]):
            yield cell


def _mostly_numbers(cells: list[str]) -> bool:
    lead = 0  # Of numbers over words.
    for seen, cell in enumerate(cells, 1):
        if cell.lower() not in NO_VALUE:
            lead += 1 if _is_number(cell) else -1
        if abs(lead) > len(cells) - seen:
            break
    return lead > 0


def _looks_like_names(row: Row, below: list[Row]) -> bool:
    """Return whether `row` has words above the columns of numbers, and no numbers."""
    numbers, words = (_above_numbers(kind, row, below) for kind in (_is_number, _is_word))
    return not any(numbers) and any(words)


def _first_row(head: list[Row], widths: np.ndarray, options: ReadOptions) -> int:
    """Return how many rows of titles and remarks stand above the table."""
    filled = [len(row) - row.count("") for row in head]
    # Count the columns that the table uses, which a remark full of commas does not widen.
    used = [k for k in range(len(head[0])) if any(row[k] for row in head[len(head) // 2 :])]
    usual = Counter(widths[: len(head)][np.array(filled) > 0][::-1].tolist()).most_common(1)[0][0]

    def is_remark(k: int) -> bool:
        marked = head[k][0].startswith(("#", "```", "//"))
        return not filled[k] or (marked and (widths[k] != usual or filled[k] == 1 < len(used)))

    places = [k for k in range(min(len(head), MAX_TITLE_ROWS)) if not is_remark(k)]
    if not places:
        return 0
    if options.header is not False:
        known = [len(options.types.keys() & head[k]) for k in places if options.types]
        if any(known):
            return places[known.index(max(known))]
        # A full row of words above numbers is the header, unless there is data above it.
        full = next(
            (k for k in places if filled[k] > 1 and all(head[k][c] for c in used[1:])), None
        )
        if full is not None:
            below = head[full + 1 :]
            above = [k for k in places if k < full and widths[k] == usual and filled[k] > 1]
            above = [k for k in above if not head[k][0].endswith(":")]  # Such as "Run date:".
            data = any(any(_above_numbers(_is_number, head[k], below)) for k in above)
            if not data and _looks_like_names(head[full], below):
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
                and options.header is not False
                and k + 1 < len(head)
                and (
                    filled[k + 1] <= 1
                    or not any(_above_numbers(_is_number, head[k + 1], head[k + 2 :]))
                )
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
    labels, last = (tidy(grid.column(k).filter(rows)) for k in (0, grid.widths[start]))
    if len(labels.unique()) < len(labels) or fits(last, "").all():
        return False
    counter = [str(k + 1) for k in range(len(labels))]
    return as_list(labels) == counter or bool(fits(labels, r".*\pL.*").all())


def _has_header(first: Row, below: list[Row], grid: Grid, start: int, options: ReadOptions) -> bool:
    if options.header is not None:
        return options.header
    if options.types.keys() & first:
        return True
    if options.expects_no_names:
        return False
    word = next(_above_numbers(_is_word, first, below or [first]), None)
    numbers = list(islice(_above_numbers(_is_number, first, below or [first]), HEAD_ROWS))
    if word and not numbers:
        return True
    columns = zip(*grid.rows(start + 1, start + HEAD_ROWS), strict=True)
    recurring = [
        cell for cell, column in zip(first, columns, strict=False) if cell and cell in column
    ]
    if word:
        doubt = f"has the word {word!r} above numbers, but also the number {numbers[0]}"
    elif _are_numbered_names(numbers) and not set(numbers) <= set(recurring):
        doubt = f"counts {numbers[0]}, {numbers[1]}, ... as column names do"
    elif numbers:
        options.note(
            "The first row holds numbers above numbers, so it is data, and the columns are named "
            "'column 1', 'column 2' and so on. If it holds names, set ",
            header=True,
        )
        return False
    elif recurring:
        doubt = f"holds {recurring[0]!r}, which recurs in its own column"
    # The first name is left out by custom, above a column of row numbers.
    elif list(_above_numbers(("", "?").__contains__, first[1:], [row[1:] for row in below])):
        doubt = "has no names above the columns of numbers"
    else:
        return True
    if_data = advice(f"The first row {doubt}. If it is data, set ", header=False)
    raise OptionError(if_data, advice(" If it holds names, set ", header=True))


def _are_numbered_names(cells: list[str]) -> bool:
    """Return whether `cells` are 0, 1, 2, ... or successive years."""
    if len(cells) < 2 or not all(re.fullmatch(r"\d{1,4}", cell) for cell in cells):
        return False
    start = int(cells[0])
    return (1900 < start < 2100 or (start == 0 and len(cells) > 2)) and all(
        int(cell) == start + k for k, cell in enumerate(cells)
    )


def _drop_footer(grid: Grid, keep: np.ndarray, start: int, options: ReadOptions) -> None:
    """Drop comment lines, and remarks that an empty row sets apart from the end of the table."""
    if grid.widths[start] < 2:
        return
    remarks = np.zeros(len(grid), dtype=bool)
    if (short := keep & (grid.widths < grid.widths[start])).any():
        remarks[short] = fits(grid.column(0).filter(short), r"\s*(?:#|```|\x1a).*")
    stop = np.flatnonzero(keep)[-1] + 1
    low = max(start + 2, stop - MAX_FOOTER_ROWS)
    for k in reversed(range(low, stop)):
        cells = [cell for cell in grid.rows(k, k + 1)[0] if cell]
        # A remark is a phrase; one word alone may be a row with its other values missing.
        if len(cells) > 1 or (cells and " " not in cells[0] and grid.widths[k] > 1):
            break
        if not cells and (grid.n_columns > 2 or grid.widths[stop - 1] == 1):
            remarks[k:stop] = keep[k:stop]
    _drop(grid, keep, remarks, "a remark", options)


def _drop(
    grid: Grid, keep: np.ndarray, rows: np.ndarray | int, what: str, options: ReadOptions
) -> None:
    lines = np.atleast_1d(grid.lines[rows])
    if len(lines):
        more = f", and {len(lines) - 1} more like it" if len(lines) > 1 else ""
        options.note(f"Skipped line {lines[0]}, {what}{more}.")
        keep[rows] = False


def _drop_units(grid: Grid, keep: np.ndarray, body: list[Row], options: ReadOptions) -> None:
    """Drop a first row that has words above all the columns of numbers, and nothing else."""
    if keep.sum() < 3 or any(map(_is_number, body[0] if body else ())):
        return
    k = int(keep.argmax())
    row, *below = grid.rows(k, k + MAX_TITLE_ROWS)
    words = list(_above_numbers(_is_word, row, below))
    alone = len(words) == sum(map(bool, row)) < len(row) or len(words) == len(row) > 1
    if not (words and alone) or any(not set(words).isdisjoint(other) for other in below):
        return
    if len(words) > 1 or len(list(_above_numbers(lambda _: True, row, below))) == 1:
        _drop(grid, keep, k, "a row of units", options)


def _named_columns(body: Grid, names: Row, width: int, options: ReadOptions) -> dict[str, int]:
    """Return the columns' places by name, without those that have neither a name nor a value."""
    filled = body.filled() if not all(names) else np.zeros(0)
    used = [k for k, name in enumerate(names) if name or filled[k].any()]
    if not any(names):  # Without names a column is known by its place, so it must keep it.
        wanted = [k for k in range(width) if f"column {k + 1}" in options.types]
        used = list(range(used[0] if body.separator is None else 0, max(used + wanted) + 1))
    needed = used[-1] + 1
    # Rows may differ in their trailing separators, but in nothing else.
    wrong = body.widths < min(needed, width)
    for k in range(max((k + 1 for k, n in enumerate(names) if n), default=width), needed):
        wrong |= (body.widths != width) & filled[k]
    if wrong.any():
        k = int(wrong.argmax())
        raise OptionError(
            f"Line {body.lines[k]} has {body.widths[k]} cells, but the first row has {width}, "
            "with ",
            Setting("separator", body.separator),
            ". Write ? for a missing value, and put quotes around one that holds the separator.",
        )
    labels = options.column_names([names[k] or f"column {k - used[0] + 1}" for k in used])
    return dict(zip(labels, used, strict=True))


def _why_an_index(values: Any, *, unnamed: bool) -> str:
    """Return why a first column only tells the rows apart, if it does."""
    kind = values.dtype.kind
    numbers = kind in "if" and isinstance(values, np.ndarray)
    if numbers and values[0] in (0, 1) and (np.diff(values) == 1).all():
        return "counts the rows"
    # An unnamed column of integers is the index of a shuffled table that pandas saved.
    labels = kind == "O" or (kind == "i" and unnamed)
    if labels and len(pd.unique(values)) == len(values) and not pd.isna(values).any():
        return "has no name and no repeats" if kind == "i" else "is text with no repeats"
    return ""
