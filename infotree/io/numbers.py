"""Numbers as people write them, respelled in the grammar of `data.text`."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from infotree.data import text
from infotree.data.values import EXACT_IN_DOUBLE
from infotree.io.cells import TEXT, Cells, only

PLAIN = re.compile(text.NUMBER, re.IGNORECASE)
GROUP_MARKS = {".": ", '", ",": ". '"}
GROUPED = {  # By decimal mark. The second form with a point is India's.
    ".": re.compile(r"[-+]?[1-9](?:\d?\d?(?:[, ']\d{3})+|\d?(?:,\d\d)+,\d{3})(?:\.\d*)?", re.ASCII),
    ",": re.compile(r"[-+]?[1-9]\d?\d?(?:[. ']\d{3})+(?:,\d*)?", re.ASCII),
}
MONEY = "$€£¥₹₩₽"
SYMBOL, CODE = rf"[A-Z]{{0,2}}[{MONEY}]", "(?:USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD)"
# A spreadsheet's accounting format puts the currency first, and a dash for zero.
ACCOUNTING = re.compile(rf"({SYMBOL}) *(?:(-)|(\(.*\)))")
DECORATED = re.compile(
    rf"(?P<sign>[-+(]?)(?P<before>{SYMBOL} *|{CODE} )?(?P<digits>[-+]?[\d.,' ]*\d)"
    rf"(?P<after> ?[%{MONEY}]| ?°[CF]?| [^\W\d]{{1,8}}(?:/\w{{1,3}})?)?(?P<close>[-)]?)"
)
RAISED_OR_CIRCLED = re.compile("[²³¹⁰-₉½¼¾①-⑳]")


@lru_cache(maxsize=1024)
def decimal_marks(cell: str) -> str:
    """Return the decimal marks with which a cell is a number.

    >>> [decimal_marks(cell) for cell in ("1.5", "1.234,5", "1,234", "7", "1-")]
    ['.', ',', '.,', '.,', '']
    """
    plain = {".": cell, ",": "" if "." in cell else cell.replace(",", ".")}
    return "".join(m for m in ".," if PLAIN.fullmatch(plain[m]) or GROUPED[m].fullmatch(cell))


def to_numbers(cells: Cells, shapes: list[str], decimal: str, percent: bool = False) -> Any:
    """Return the cells of these shapes as numbers, and the others as missing."""
    values, letters = cells.text, set("".join(shapes))
    if len(shapes) < len(cells.all_shapes):
        values = only(values, cells.having(shapes))
    for mark in letters.intersection(GROUP_MARKS[decimal] + "+"):
        values = pc.replace_substring(values, mark, "")
    if decimal == "," and "," in letters:
        values = pc.replace_substring(values, ",", ".")
    if percent:  # Dividing would round twice, so that 12.3% was not quite 0.123.
        values = pc.binary_join_element_wise(values, pa.scalar("e-2", TEXT), pa.scalar("", TEXT))
    elif shapes and letters.issubset("01+-" + GROUP_MARKS[decimal]):
        for dtype in (pa.int64(), pa.uint64()):
            try:
                return with_gaps(values.cast(dtype))
            except pa.ArrowInvalid:
                continue
    return values.cast(pa.float64()).to_numpy(zero_copy_only=False)


def with_gaps(numbers: pa.Array) -> Any:
    """Return a numeric column; integers with gaps become floats only where that is exact."""
    if pa.types.is_integer(numbers.type) and 0 < numbers.null_count < len(numbers):
        low, high = pc.min_max(numbers).as_py().values()
        if max(-low, high) > EXACT_IN_DOUBLE:
            nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
            return numbers.to_pandas(types_mapper=nullable.get).array
    return numbers.to_numpy(zero_copy_only=False)


def altered(cells: Cells, numbers: Any, *, rounding: bool) -> np.ndarray | None:
    """Return which cells, if any, overflow a double or, unless `rounding`, lose whole digits."""
    if numbers.dtype.kind != "f" or not (large := np.abs(numbers) >= EXACT_IN_DOUBLE).any():
        return None
    for row in np.flatnonzero(large).tolist():
        cell = cells.text[row].as_py()
        whole = cell.lstrip("+-").isdigit() and not rounding
        overflows = np.isinf(numbers[row]) and text.number_in(cell) is None
        large[row] = overflows or (whole and (len(cell) > 19 or int(cell) != float(numbers[row])))
    return large if large.any() else None


def parts_of(cell: str) -> re.Match[str] | None:
    """Return the sign, digits and unit of a cell such as "−3 kg" or "($4.50)"."""
    if not cell.isascii() and not RAISED_OR_CIRCLED.search(cell):  # 10² is not 102.
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")
    if found := ACCOUNTING.fullmatch(cell):
        cell = f"{found[1]}0" if found[2] else f"({found[1]}{found[3][1:]}"
    return DECORATED.fullmatch(cell)


def undecorated(
    values: list[str], *, amounts: bool, trailing_minus: bool, percent: bool
) -> tuple[dict[str, str], str]:
    """Return respellings of distinct values as bare numbers, and the unit that was taken off.

    Unless they are known to be `amounts`, only money and percentages lose their unit.
    """
    parts = {value: found for value in values if (found := parts_of(value))}
    units = {v: ((m["before"] or "") + (m["after"] or "")).strip() for v, m in parts.items()}
    marked = list(filter(None, units.values()))
    # A lone "3 or" is no measurement.
    unit = marked[0] if len(set(marked)) == 1 and 2 * len(marked) >= len(values) else ""
    amounts = amounts or not set(unit).isdisjoint(MONEY + "%")
    signs = {"": "", "+": "", "-": "-"}
    if amounts or sum(m["close"] == ")" for m in parts.values()) < len(values):
        signs["()"] = "-"  # But "(1)" in every row is a label, not a debt.
    bare = {
        value: signs[m["sign"] + m["close"]] + m["digits"]
        for value, m in parts.items()
        if units[value] in ("", unit if amounts else "")
        and m["sign"] + m["close"] in signs
        and (trailing_minus or m["close"] != "-")
    }
    if unit == "%" and percent:  # Beside 12%, 13 could be 13% or 1300%.
        bare |= {v: f"{v} of what" for v in values if not units.get(v) and v.strip("0.,")}
    return bare, unit if amounts else ""
