"""Deciding what each column of text holds, and converting it."""

import re
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from infotree.checking import OptionError, Setting
from infotree.data.text import MISSING_MARKERS, PADDED, TRUTH_WORDS, is_padded, truth_in
from infotree.io import numbers, times
from infotree.io.cells import Cells, as_list, replaced, shapes_of
from infotree.io.grid import HEAD_ROWS, Grid
from infotree.io.options import ReadOptions, advice
from infotree.io.spellings import note_near_twins, tidied_name, trained_spellings, usual_spellings
from infotree.threads import ThreadPool, thread_count

WORTH_THREADS = 5_000  # Rows. Arrow frees the GIL, but on short columns only to wait for it again.
MANY_VALUES = 6  # Fewer distinct numbers than this may be levels, such as 2, 3, 4, 5more.
FEW_STRAYS = 3  # More distinct words than this among numbers make a column of codes.
MAX_STRAY_SHARE = 0.2
MAX_COMPARED_SPELLINGS = 1000
TRUE, FALSE = (*TRUTH_WORDS[True], "1", "1.0"), (*TRUTH_WORDS[False], "0", "0.0")
GRADE = re.compile(r"[\d.,]+[-+]")  # Or an accountant's negative.
PADDED_LINE = re.compile(f"(?m)^{PADDED}$")
SERIALS = (10_000, 70_000)  # The years 1927 to 2091, as a spreadsheet counts days.
DATE_IN_NAME = re.compile(r"(?i)(?<![a-z])date(?![a-z])")
PANDAS_TEXT = pd.Series([""]).dtype  # Python objects before pandas 3.
QUESTIONS = {
    "decimal": ("has a mark that could be a decimal mark or group thousands", ",", "."),
    "dayfirst": ("could have the day or the month first", True, False),
}


@dataclass
class Readings:
    """A column's possible values, by the value of the option that would choose between them."""

    arrays: dict[Any, Any]
    option: str | None = None
    example: str = ""
    default: Any = None  # The choice when nothing in the file speaks for another.


def convert(grid: Grid, places: dict[str, int], options: ReadOptions) -> dict[str, Any]:
    """Return each column in its own type. One column can settle another's marks or date order."""
    shapes, height = shapes_of(grid.cells), len(grid)

    def read(name: str) -> tuple[Readings, list[str]]:
        k = places[name]
        cells = Cells(name, grid.column(k), grid.lines, shapes.slice(k * height, height))
        return _read(cells, options), cells.notes

    with ThreadPool(thread_count(None, len(shapes) * (height > WORTH_THREADS))) as pool:
        results = pool.map(read, places)
    shown: dict[str | None, set[Any]] = {option: set() for option in (None, *QUESTIONS)}
    for column, notes in results:
        options.notes.extend(notes)
        if len(column.arrays) == 1:
            shown[column.option].update(column.arrays)
    table = {}
    for name, (column, _) in zip(places, results, strict=True):
        choice = _choice(name, column, shown[column.option], grid.separator, options)
        table[name] = column.arrays[choice]
        _note_day_counts(name, table[name], options)
    return table


def _choice(
    name: str, column: Readings, shown: set[Any], separator: str | None, options: ReadOptions
) -> Any:
    """Return which reading of a column holds, given those that other columns have `shown`."""
    if column.option is None or len(column.arrays) == 1:
        return next(iter(column.arrays))
    default = None if separator == ";" else column.default
    if len(shown) == 1 and default not in shown:
        (choice,) = shown
        options.note(
            f"As other columns are written, {name!r} was read with ", **{column.option: choice}
        )
        return choice
    if default is None:
        doubt, *answers = QUESTIONS[column.option]
        one, other = (Setting(column.option, answer) for answer in answers)
        raise OptionError(f"{column.example} {doubt}. Set ", one, " or ", other, ".")
    if separator != "," and not shown:
        assumed = f"{column.example} was read with a decimal point."
        options.note(f"{assumed} If the point groups thousands, set ", decimal=",")
    return default


def _note_day_counts(name: str, values: Any, options: ReadOptions) -> None:
    """Point out dates that lost their format. As numbers they keep their order, so they stay."""
    if values.dtype.kind in "if" and name not in options.types and DATE_IN_NAME.search(name):
        known = values[~pd.isna(values)]
        if len(known) and SERIALS[0] < known.min() <= known.max() < SERIALS[1]:
            options.note(
                f"{name!r} seems to hold a spreadsheet's day counts, which were read as numbers. "
                "To see dates, format the column as dates and save it again."
            )


def _read(cells: Cells, options: ReadOptions) -> Readings:
    wanted = options.type_for(cells.name)
    if wanted is None and not cells.shapes:
        wanted = "number" if set(cells.all_shapes).issubset(MISSING_MARKERS) else "text"
    for kind, reader in READERS.items():
        if wanted in (None, kind) and (column := reader(cells, options, wanted == kind)):
            return column
    text = _text(cells, options, wanted == "text")
    if isinstance(PANDAS_TEXT, np.dtype):
        return Readings({None: text.to_numpy(zero_copy_only=False)})
    return Readings({None: PANDAS_TEXT.__from_arrow__(text)})


def _text(cells: Cells, options: ReadOptions, wanted: bool) -> pa.Array:
    if (column := options.trained.get(cells.name)) and column.texts:
        return replaced(cells.raw, trained_spellings(as_list(cells.raw.unique()), column))
    if cells.text is cells.raw:
        text = replaced(cells.raw, {m: None for m in MISSING_MARKERS if m in cells.all_shapes})
    else:
        text = replaced(cells.raw, {v: tidied_name(v) for v in as_list(cells.raw.unique())})
    few = len(cells.all_shapes) <= MAX_COMPARED_SPELLINGS and not options.for_model
    if not few or len(distinct := text.unique().drop_null()) > MAX_COMPARED_SPELLINGS:
        return text
    values = as_list(distinct)
    changes = {} if wanted else usual_spellings(cells, text, values)
    note_near_twins(cells, [value for value in values if value not in changes])
    return replaced(text, changes)


def _refuse(cells: Cells, strays: np.ndarray, kind: str) -> NoReturn:
    fault = f"{cells.first(strays)} is not a {kind} like the rest of that column."
    remedy = "Correct it, write ? if it is missing, or set "
    raise OptionError(advice(f"{fault} {remedy}", types={cells.name: "text"}))


def _accept(cells: Cells, parsed: np.ndarray, kind: str, wanted: bool) -> bool:
    """Return whether the column is of this kind; refuse one that is, but for a few strays."""
    strays = cells.present & ~parsed
    if not strays.any():
        return True
    if wanted:
        raise ValueError(
            f"{cells.first(strays)} is not a {kind}, as that column must be. "
            "Correct it, or write ? for a missing value."
        )
    share = strays.sum() / cells.present.sum()
    if share <= MAX_STRAY_SHARE:
        words = [word for word in cells.values(strays) if not GRADE.fullmatch(word)]
        if 0 < len(words) <= FEW_STRAYS and len(cells.values(parsed)) >= MANY_VALUES:
            _refuse(cells, strays, kind)
    if share < 1 / 2:
        cells.note(f"{cells.first(strays)} is not a {kind}, so that column is text.")
    return False


def _numbers(cells: Cells, options: ReadOptions, wanted: bool) -> Readings | None:
    name, unit, head = cells.name, "", cells.shapes[:HEAD_ROWS]
    if not (wanted or any(map(numbers.decimal_marks, head)) or any(map(numbers.parts_of, head))):
        return None
    if wanted and (truths := [s for s in cells.shapes if isinstance(truth_in(s), bool)]):
        cells = cells.respelled({word: str(int(truth_in(word))) for word in truths})
    if "" in (kinds := set(map(numbers.decimal_marks, cells.shapes))):
        values = cells.values(cells.present)
        bare, unit = numbers.undecorated(
            values,
            amounts=wanted or len(values) >= MANY_VALUES,
            trailing_minus=name in options.stated or (wanted and options.literal),
            percent=not options.literal,
        )
        cells = cells.respelled(bare)
        kinds = set(map(numbers.decimal_marks, cells.shapes))
    allowed = options.decimal or ".,"
    if not (marks := [m for m in allowed if all(m in each for each in kinds)]):
        found = {shape: numbers.decimal_marks(shape) for shape in cells.shapes}
        rows = {m: cells.having([shape for shape in found if m in found[shape]]) for m in allowed}
        best = max(rows, key=lambda mark: rows[mark].sum())
        if all(found.values()):
            _refuse(cells, cells.present & ~rows[best], f"number with the decimal mark {best!r}")
        if wanted or not any(map(is_padded, found)):
            _accept(cells, rows[best], "percentage" if unit == "%" else "number", wanted)
        if any(GRADE.fullmatch(shape) and shape[-1] == "-" for shape in found):
            cells.note(f"If a final minus in {name!r} is a sign, set ", types={name: "number"})
        return None
    letters = "\n".join(cells.shapes)
    if not wanted and (padded := PADDED_LINE.findall(letters)):
        where = f"{cells.first(cells.having(padded))} has a leading zero, so that column is text."
        cells.note(f"{where} For numbers, set ", types={name: "number"})
        return None
    percent = unit == "%" and not options.literal
    marked = "." in letters or "," in letters
    arrays = {m: numbers.to_numbers(cells, cells.shapes, m, percent) for m in marks[: 1 + marked]}
    if (altered := numbers.altered(cells, arrays[marks[0]], rounding=wanted)) is not None:
        if wanted:
            _accept(cells, ~altered, "number that a double can hold", wanted)
        cells.note(f"{cells.first(altered)} is too large to keep, so that column is text.")
        return None
    if percent:
        cells.note(f"Read {name!r} as fractions, so that 12% is 0.12.")
    elif unit:
        cells.note(f"Read {name!r} as numbers, without the {unit!r}.")
    if len(arrays) == 1:
        return Readings(arrays, "decimal" if marked else None)
    example = cells.first(cells.having([s for s in cells.shapes if "." in s or "," in s]))
    return Readings(arrays, "decimal", example, None if "," in letters else ".")


def _booleans(cells: Cells, options: ReadOptions, wanted: bool) -> Readings | None:
    if not wanted and {"true", "false"}.isdisjoint(map(str.lower, cells.shapes[:HEAD_ROWS])):
        return None
    encoded = cells.text.dictionary_encode()
    words = np.array([word.lower() for word in as_list(encoded.dictionary)], dtype=object)
    true = np.isin(words, TRUE if wanted else "true")[encoded.indices]
    false = np.isin(words, FALSE if wanted else "false")[encoded.indices]
    if not _accept(cells, known := true | false, "boolean", wanted):
        return None
    return Readings({None: true if known.all() else pd.arrays.BooleanArray(true, ~known)})


def _datetimes(cells: Cells, options: ReadOptions, wanted: bool) -> Readings | None:
    if not wanted and not any(map(times.DATE.fullmatch, cells.shapes[:HEAD_ROWS])):
        return None
    dates = list(filter(None, map(times.DATE.fullmatch, cells.shapes)))
    ordered = any(date["either_order"] for date in dates)
    orders = [False, True] if ordered and options.dayfirst is None else [bool(options.dayfirst)]
    arrays: dict[bool, Any] = {order: times.to_datetimes(cells, dates, order) for order in orders}
    rows = {order: ~np.isnat(moments) for order, moments in arrays.items()}
    best = max(orders, key=lambda order: rows[order].sum())
    # Dates in two orders, or against the order that was set, must not pass as text.
    if len(dates) == len(cells.shapes) and (strays := cells.present & ~rows[best]).any():
        either = rows[best] | ~np.isnat(times.to_datetimes(cells, dates, not best))
        if not wanted and either.sum() >= cells.present.sum() / 2:
            first = "day" if best else "month"
            _refuse(cells, strays, f"date with the {first} first" if ordered else "date")
    if not _accept(cells, rows[best], "date", wanted):
        return None
    arrays = {order: arrays[order] for order in orders if rows[order].sum() == rows[best].sum()}
    differing = (arrays[best] != arrays.get(not best, arrays[best])) & rows[best]
    if zoned := [date[0] for date in dates if date["zone"]]:
        arrays = {o: _in_utc(cells, each, zoned, options) for o, each in arrays.items()}
    if not ordered or (len(arrays) > 1 and not differing.any()):
        return Readings({None: arrays[best]})
    return Readings(arrays, "dayfirst", cells.first(differing))


def _in_utc(cells: Cells, moments: np.ndarray, shapes: list[str], options: ReadOptions) -> Any:
    """Return times of which some had an offset. Only a model can say where the others are."""
    utc, zoned = pd.DatetimeIndex(moments).tz_localize("UTC"), cells.having(shapes)
    if not (local := cells.present & ~zoned).any():
        return utc.array
    if cells.name not in options.trained:
        rarer = local if local.sum() <= zoned.sum() else zoned
        _refuse(cells, rarer, f"date {'with' if rarer is local else 'without'} a UTC offset")
    return np.where(zoned, utc.astype(object), pd.DatetimeIndex(moments).astype(object))


def _durations(cells: Cells, options: ReadOptions, wanted: bool) -> Readings | None:
    if not wanted:
        head = cells.shapes[:HEAD_ROWS]
        if not any(times.DURATION.fullmatch(s) or times.CLOCK.fullmatch(s) for s in head):
            return None
        # A few values such as 1:10 may be ratios, and "30 days" a plan's name.
        if len(cells.values(cells.present)) < MANY_VALUES and all(s.count(":") < 2 for s in head):
            return None
    durations = times.to_durations(cells)
    if not _accept(cells, ~np.isnat(durations), "duration", wanted):
        return None
    return Readings({None: durations})


READERS = {"number": _numbers, "boolean": _booleans, "datetime": _datetimes, "duration": _durations}
