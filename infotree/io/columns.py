"""Deciding what each column of text holds, and converting it."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from infotree.io import numbers, times
from infotree.io.grid import HEAD_ROWS, fits, only, tidy
from infotree.io.request import Request
from infotree.io.shortcuts import (
    MAX_COMPARED_SPELLINGS,
    MISSING,
    NO_VALUE,
    Column,
    blanked,
    read_quickly,
)
from infotree.io.spellings import in_one_case, note_near_twins
from infotree.io.trained import respelled
from infotree.threads import ThreadPool, thread_count

WORTH_THREADS = 5_000  # Rows. Arrow frees the GIL, but on short columns only to wait for it again.
MANY_VALUES = 6  # Fewer distinct numbers than this may be levels, such as 2, 3, 4, 5more.
FEW_STRAYS = 3  # More distinct words than this among numbers make a column of codes.
MAX_STRAY_SHARE = 0.2
SERIALS = (10_000, 70_000)  # The years 1927 to 2091, as a spreadsheet counts days.
NOT_A_WORD = r"(?s).*[\d０-９].*|true|false|[-+]?inf\w*"
QUESTIONS = {
    "decimal": "has a mark that could be a decimal mark or group thousands. "
    "Set decimal=',' or decimal='.' to say which marks decimals.",
    "dayfirst": "could have the day or the month first. Set dayfirst=True or dayfirst=False.",
}


@dataclass
class Cells:
    """A column as its distinct values, so that each is examined once."""

    name: str
    values: pa.Array
    codes: pa.Array
    lines: np.ndarray
    present: np.ndarray = field(init=False)  # Which values are no kind of missing marker.

    def __post_init__(self) -> None:
        known = self.values.is_valid().to_numpy(zero_copy_only=False)
        self.present = known & ~fits(self.values, NO_VALUE)

    def expand(self, values: pd.Series) -> pd.Series:
        """Return the column whose distinct values are `values`."""
        return values.take(self.codes.to_numpy()).reset_index(drop=True)

    def first(self, among: np.ndarray) -> str:
        """Return where the first of the values marked in `among` is, and what it is."""
        codes = self.codes.to_numpy()
        row = among[codes].argmax()
        return f"Line {self.lines[row]}: {self.values[codes[row]].as_py()!r} in {self.name!r}"

    def refuse(self, strays: np.ndarray, kind: str) -> NoReturn:
        """Raise the error for values that are not of the column's kind."""
        raise ValueError(
            f"{self.first(strays)} is not a {kind} like the rest of that column. Correct it, "
            f"write ? if it is missing, or set types={ {self.name: 'text'} }."
        )


def convert(
    columns: dict[str, pa.ChunkedArray], lines: np.ndarray, request: Request, separator: str | None
) -> dict[str, pd.Series]:
    """Return each column in its own type. One column can settle another's marks or date order."""

    def read_one(name: str) -> tuple[Column, list[str]]:
        own = replace(request, notes=[])  # So that the notes come in the columns' order.
        return _read(name, columns[name], lines, own, separator), own.notes

    cells = len(lines) * len(columns) if len(lines) > WORTH_THREADS else 0
    with ThreadPool(thread_count(None, cells)) as pool:
        results = pool.map(read_one, columns)
    read = [column for column, _ in results]
    request.notes += [note for _, notes in results for note in notes]
    shown: dict[str | None, set[Any]] = {option: set() for option in (None, *QUESTIONS)}
    for column in read:
        if len(column.readings) == 1:
            shown[column.option].update(column.readings)
    table = {}
    for column in read:
        choices = set(column.readings)
        if column.option and len(choices) > 1:
            choices = shown[column.option] or {column.default} - {None}
            if len(choices) != 1 and column.default is not None:
                choices = {column.default}
            if len(choices) != 1:
                raise ValueError(f"{column.example} {QUESTIONS[column.option]}")
            if column.default not in choices:
                request.notes.append(
                    f"Read {column.name!r} with {column.option}={min(choices)!r}, "
                    "as other columns are written."
                )
            elif separator != "," and not shown[column.option]:
                request.notes.append(
                    f"{column.example} was read with a decimal point. "
                    "If the point groups thousands, set decimal=','."
                )
        table[column.name] = column.readings[choices.pop()]
        _note_day_counts(column.name, table[column.name], request)
    return table


def _note_day_counts(name: str, column: pd.Series, request: Request) -> None:
    """Point out dates that lost their format. As numbers they keep their order, so they stay."""
    named = name not in request.types and re.search(r"(?i)(?<![a-z])date(?![a-z])", name)
    if (
        named
        and column.dtype.kind in "if"
        and SERIALS[0] < column.min() <= column.max() < SERIALS[1]
    ):
        request.notes.append(
            f"{name!r} seems to hold a spreadsheet's day counts, which were read as numbers. "
            "To see dates, format the column as dates and save it again."
        )


def _read(
    name: str, raw: pa.ChunkedArray, lines: np.ndarray, request: Request, separator: str | None
) -> Column:
    wanted = request.types.get(name, request.other_type)
    if column := read_quickly(name, raw, wanted, request):
        return column
    # Arrow cannot always combine the chunks of an empty dictionary.
    encoded = (
        raw.dictionary_encode().combine_chunks()
        if len(raw)
        else pc.dictionary_encode(pa.array([], raw.type))
    )
    values = blanked(tidy(encoded.dictionary), MISSING)
    if wanted == "text" and name in request.categories:
        values = respelled(encoded.dictionary, values, request.categories[name])
    cells = Cells(name, values, encoded.indices, lines)
    if not cells.present.any() and wanted is None:
        wanted = "text" if len(values.drop_null()) else "number"
    readers = {
        "boolean": _booleans,
        "datetime": _datetimes,
        "number": _numbers,
        "duration": _durations,
    }
    # Ruling out ordinary words at once spares each reader its own, longer test.
    words = wanted is None and not _worth_trying(cells, NOT_A_WORD)
    for kind, reader in () if words else readers.items():
        if wanted in (None, kind) and (column := reader(cells, request, wanted == kind)):
            if kind == "number" and separator != ";" and _has_only_points(values):
                column.default = "."
            return column
    if len(values) <= MAX_COMPARED_SPELLINGS:
        if wanted is None or name in request.categories:
            values = in_one_case(name, values, encoded.indices, request)
        note_near_twins(name, values, request)
    text = raw if values.equals(encoded.dictionary) else values.take(encoded.indices)
    return Column(name, {None: text.to_pandas()})


def _has_only_points(values: pa.Array) -> bool:
    return not fits(values, ".*,.*").any()


def _accept(cells: Cells, parsed: np.ndarray, kind: str, request: Request, wanted: bool) -> bool:
    """Return whether the column is of this kind; refuse one that is, but for a few strays."""
    strays = cells.present & ~parsed
    if not strays.any():
        return True
    if wanted:
        raise ValueError(
            f"{cells.first(strays)} is not a {kind}, as that column must be. "
            "Correct it, or write ? for a missing value."
        )
    codes = cells.codes.to_numpy()
    share = strays[codes].sum() / cells.present[codes].sum()
    if parsed.sum() >= MANY_VALUES and strays.sum() <= FEW_STRAYS and share <= MAX_STRAY_SHARE:
        cells.refuse(strays, kind)
    if share < 1 / 2:
        request.notes.append(f"{cells.first(strays)} is not a {kind}, so that column is text.")
    return False


def _worth_trying(cells: Cells, pattern: str) -> bool:
    return bool(fits(cells.values.filter(cells.present)[:HEAD_ROWS], pattern).mean() >= 1 / 2)


def _booleans(cells: Cells, request: Request, wanted: bool) -> Column | None:
    if not wanted and not _worth_trying(cells, "true|false"):
        return None
    true = fits(cells.values, r"true|t|yes|y|1|1\.0" if wanted else "true")
    false = fits(cells.values, r"false|f|no|n|0|0\.0" if wanted else "false")
    if not _accept(cells, true | false, "boolean", request, wanted):
        return None
    column = cells.expand(pd.Series(pd.arrays.BooleanArray(true, ~(true | false))))
    return Column(cells.name, {None: column if column.hasnans else column.astype(bool)})


def _numbers(cells: Cells, request: Request, wanted: bool) -> Column | None:
    if not wanted and not _worth_trying(cells, numbers.NUMBER_LIKE):
        return None
    if not wanted and fits(cells.values, numbers.CODE).any():
        return None
    values = only(cells.values, cells.present).fill_null("")
    amounts = wanted or cells.present.sum() >= MANY_VALUES or fits(values, numbers.MONEY).any()
    values, unit = numbers.undecorate(values, bool(amounts))
    marks = [request.decimal] if request.decimal else [".", ","]
    readings = {mark: numbers.parse_numbers(values, mark) for mark in marks}
    parsed = {m: r.is_valid().to_numpy(zero_copy_only=False) for m, r in readings.items()}
    best = max(marks, key=lambda mark: parsed[mark].sum())
    either = fits(values, f"{numbers.number_pattern('.')}|{numbers.number_pattern(',')}")
    if (either == cells.present).all() and (either != parsed[best]).any():
        cells.refuse(either & ~parsed[best], f"number with the decimal mark {best!r}")
    if not _accept(cells, parsed[best], "number", request, wanted):
        return None
    too_long = pa.types.is_floating(readings[best].type) and fits(values, r"\d*").all()
    if too_long and not wanted:  # Past 64 bits, floats would merge neighbouring identifiers.
        return None
    if unit:
        request.notes.append(f"Read {cells.name!r} as numbers, without the {unit!r}.")
    columns = {
        mark: numbers.from_arrow(readings[mark].take(cells.codes))
        for mark in marks
        if (parsed[mark] == parsed[best]).all()
    }
    marked = fits(values, ".*[.,].*")
    if not marked.any():
        return Column(cells.name, {None: columns[best]})
    return Column(cells.name, columns, "decimal", cells.first(marked))


def _datetimes(cells: Cells, request: Request, wanted: bool) -> Column | None:
    if not wanted and not _worth_trying(cells, times.DATE):
        return None
    ordered = fits(cells.values, rf"(?:{times.YEAR_LAST})(?:\D.*)?").any()
    orders = [False, True] if ordered and request.dayfirst is None else [bool(request.dayfirst)]
    readings = {order: times.parse_dates(cells.values, order) for order in orders}
    best = max(orders, key=lambda order: readings[order].count())
    parsed = readings[best].notna().to_numpy()
    # Dates in two orders, or against the order that was set, must not pass as text.
    real = fits(cells.values, times.DATE)
    if (real == cells.present).all() and (real != parsed).any() and not wanted:
        other = times.parse_dates(cells.values, not best).notna().to_numpy()
        if (parsed | other).sum() >= real.sum() / 2:
            manner = (
                f"dayfirst={best}" if ordered else "a real day, and a UTC offset in all or none"
            )
            cells.refuse(real & ~parsed, f"date ({manner})")
    if not _accept(cells, parsed, "date", request, wanted):
        return None
    columns = {o: cells.expand(r) for o, r in readings.items() if r.count() == parsed.sum()}
    if not ordered or (len(columns) > 1 and columns[False].equals(columns[True])):
        return Column(cells.name, {None: columns[best]})
    differing = (readings[orders[0]] != readings[orders[-1]]).to_numpy() & parsed
    return Column(cells.name, columns, "dayfirst", cells.first(differing))


def _durations(cells: Cells, request: Request, wanted: bool) -> Column | None:
    # A few values such as 1:10 may be ratios, and "30 days" a plan's name.
    many = cells.present.sum() >= MANY_VALUES
    pattern = f"{times.DURATION}|{times.CLOCK}" if many else r".*\d:\d\d:\d\d.*"
    if not wanted and not _worth_trying(cells, pattern):
        return None
    durations = times.parse_durations(cells.values)
    if not _accept(cells, durations.notna().to_numpy(), "duration", request, wanted):
        return None
    return Column(cells.name, {None: cells.expand(durations)})
