"""Numbers as people write them."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from infotree.data.values import EXACT_IN_DOUBLE
from infotree.io.grid import TEXT, fits, only

CODE = r"0\d.*"
MONEY = r".*[$€£¥₹₩₽].*"
# A quick test that spares names, codes and telephone numbers a closer look.
NUMBER_LIKE = (
    r"[-+(−－＋]?(?:[a-z]{0,2}[$€£¥₹₩₽￥＄] ?)?[-+−]?[.,]?[\d０-９](?:[^-:/]|e-)*-?(?:/\w+)?"
    r"|[-+]?inf\w*"
)
UNIT = re.compile(
    r"(?P<sign>[-+(]?)(?P<before>[A-Z]{0,2}[$€£¥₹₩₽] ?)?(?P<digits>[-+]?[\d.,' ]*\d)"
    r"(?P<after> ?[%$€£¥₹₩₽]| ?°[CF]?| [^\W\d]{1,8}(?:/\w{1,3})?)?(?P<close>[-)]?)"
)


def number_pattern(decimal: str) -> str:
    """Return the pattern of a number with this decimal mark, and perhaps grouped digits."""
    point, group = (r"\.", "[, ']") if decimal == "." else (",", "[. ']")
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
    if decimal == ",":  # The last form is India's, which has a decimal point.
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    return rf"[-+]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?|inf|infinity)"


def plain_numbers(cells: pa.ChunkedArray) -> pd.Series | None:
    """Return the column if Arrow can read all of it as it stands, which is the fast way."""
    for dtype in (pa.int64(), pa.float64()):
        try:
            for count in (5, 100):  # Failing is slow, in proportion to the cells.
                cells[:count].cast(dtype)
            numbers = cells.cast(dtype)
        except pa.ArrowInvalid:
            continue
        if numbers.null_count == len(numbers) or any(map(_has_leading_zero, cells.chunks)):
            return None
        column = from_arrow(numbers)
        # Integers this large may have been rounded; a column of "nan" is not yet numbers.
        exact = dtype == pa.int64() or np.fmax.reduce(abs(column.to_numpy())) < EXACT_IN_DOUBLE
        return column if exact else None
    return None


def _has_leading_zero(cells: pa.Array) -> bool:
    """Return whether a cell starts like 007 or 0x7. Looking at the bytes beats a regex tenfold."""
    if not len(cells):
        return False
    _, offsets, data = cells.buffers()
    ends = np.frombuffer(offsets, np.int64, len(cells) + 1, cells.offset * 8)
    starts = ends[:-1][np.diff(ends) > 1]
    letters = np.frombuffer(data or b"", np.uint8)
    second = letters[starts[letters[starts] == ord("0")] + 1]
    return bool(((second != ord(".")) & (second != ord("e")) & (second != ord("E"))).any())


def from_arrow(numbers: pa.Array) -> pd.Series:
    """Return a numeric column; integers with gaps become floats only where that is exact."""
    if pa.types.is_integer(numbers.type) and 0 < numbers.null_count < len(numbers):
        low, high = pc.min_max(numbers).as_py().values()
        if max(-low, high) > EXACT_IN_DOUBLE:
            nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
            return numbers.to_pandas(types_mapper=nullable.get)
    return numbers.to_pandas()


def undecorate(values: pa.Array, units: bool) -> tuple[pa.Array, str]:
    """Respell typographic digits and accountants' negatives; with `units`, take off a shared one.

    Returns the values and the unit that was taken off.
    """
    odd = ~fits(values, r"[-+]?[\d.,]*(?:e[-+]?\d+)?")
    cells = [
        unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")
        if not re.search("[²³¹⁰-₉½¼¾①-⑳]", cell)  # 10² is not 102.
        else cell
        for cell in values.filter(odd).to_pylist()
    ]
    parts = [UNIT.fullmatch(cell) for cell in cells]
    found = {((m["before"] or "") + (m["after"] or "")).strip() for m in parts if m} - {""}
    # Units are taken off only if most values have one: a lone "3 or" is no measurement.
    marked = sum(bool(m and (m["before"] or m["after"])) for m in parts)
    unit = found.pop() if units and len(found) == 1 and marked > len(values) / 2 else ""
    closed = sum(bool(m and m["close"]) for m in parts) + int(fits(values, "").sum())
    for k, m in enumerate(parts):
        if m and (unit or not (m["before"] or m["after"])):
            sign = {"": "", "+": "", "-": "-", "()": "-"}.get(m["sign"] + m["close"])
            # "(1)" or "1-" in every row is a label, not a debt.
            if sign is not None and (not m["close"] or units or closed < len(values)):
                cells[k] = sign + m["digits"]
    return pc.replace_with_mask(values, pa.array(odd), pa.array(cells, TEXT)), unit


def parse_numbers(values: pa.Array, decimal: str) -> pa.Array:
    """Return `values` as numbers, missing where they are none."""
    values = only(values, fits(values, number_pattern(decimal)))
    values = pc.replace_substring_regex(
        values, r"^\+|[ ',]" if decimal == "." else r"^\+|[ '.]", ""
    )
    values = pc.replace_substring(values, ",", ".")
    if fits(values.drop_null(), r"-?\d+").all():
        for dtype in (pa.int64(), pa.uint64()):
            try:
                return values.cast(dtype)
            except pa.ArrowInvalid:
                continue
    return values.cast(pa.float64())
