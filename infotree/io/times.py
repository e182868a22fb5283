"""Dates and durations as people write them."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from infotree.io.grid import TEXT, fits, only

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
DAY = r"\d\d?(?:st|nd|rd|th)?"
YEAR_FIRST = r"\d{4}(?:-\d\d?-\d\d?|/\d\d?/\d\d?|\.\d\d?\.\d\d?|年\d\d?月\d\d?日)"
# A short year is taken only where it cannot be a version such as 1.2.10.
YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
NAMED = rf"(?:{DAY}\.?[- /]?{MONTH},?[- /]?|{MONTH}[- ]{DAY},?[- ])(?:\d{{4}}|\d\d)"
ZONE = r"(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)"
TIME = rf"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?{ZONE})?"
DATE = rf"(?P<date>{YEAR_FIRST}|{YEAR_LAST}|{NAMED})(?:(?:T|,? +)(?P<time>{TIME}))?"
ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[-+\d:.Z]+)?"
CLOCK = r"\d+:[0-5]\d"
DURATION = rf"(?:-?\d+ days?,? \+?|-)?{CLOCK}:[0-5]\d(?:\.\d+)?|-?\d+ days"


def parse_dates(values: pa.Array, dayfirst: bool) -> pd.Series:
    """Return `values` as datetimes, missing where they are none; those with offsets in UTC."""
    shaped = fits(values, DATE)
    zoned = fits(values, rf".*:\d\d(?:[.,]\d+)?(?: ?[ap]m)? ?{ZONE}") & shaped
    # Times without an offset cannot be put in order with those that have one.
    utc = bool(zoned.sum() > shaped.sum() / 2)
    values = only(values, shaped & (zoned == utc))
    if not fits(values.drop_null(), ISO).all():
        parts = pc.extract_regex(values, f"(?i)^(?:{DATE})$").flatten()
        dates, times = (part.dictionary_encode() for part in parts)
        days = _iso_dates(dates.dictionary, dayfirst).take(dates.indices)
        hours = pa.array(map(_iso_time, times.dictionary.to_pylist()), TEXT).take(times.indices)
        values = _joined(days, hours, "")
    return pd.to_datetime(values.to_pandas(), format="ISO8601", errors="coerce", utc=utc)


def plain_dates(cells: pa.ChunkedArray) -> pd.Series | None:
    """Return the column if it is all ISO 8601 without offsets, which Arrow reads the fast way."""
    try:
        return cells.cast(pa.timestamp("us")).to_pandas()
    except pa.ArrowInvalid:
        return None


def _iso_dates(dates: pa.Array, dayfirst: bool) -> pa.Array:
    """Respell dates as year-month-day, whether or not there is such a day."""
    short = pc.replace_substring_regex(
        pc.ascii_lower(dates), r"(\d)(?:st|nd|rd|th)|([a-z]{3})[a-z]*", r"\1\2"
    )
    three = r"(?P<a>\d+|[a-z]+)\W*(?P<b>\d+|[a-z]+)\W*(?P<c>\d+)"
    first, second, third = pc.extract_regex(short, three).flatten()
    year_first = fits(first, r"\d{4}")
    month_first = fits(first, "[a-z]+") | (fits(second, r"\d+") & ~year_first & (not dayfirst))
    year = pc.if_else(year_first, first, third)
    month = pc.if_else(month_first, first, second)
    day = pc.if_else(year_first, third, pc.if_else(month_first, second, first))
    month = pc.coalesce(pc.add(pc.index_in(month, pa.array(MONTHS, TEXT)), 1).cast(TEXT), month)
    # Short years run from 1969 to 2068, as in POSIX.
    year = pc.replace_substring_regex(year, r"^(69|[7-9]\d)$", r"19\1")
    year = pc.replace_substring_regex(year, r"^(\d\d)$", r"20\1")
    return _joined(
        _joined(year, pc.ascii_lpad(month, 2, "0"), "-"), pc.ascii_lpad(day, 2, "0"), "-"
    )


def _joined(left: pa.Array, right: pa.Array, mark: str) -> pa.Array:
    return pc.binary_join_element_wise(left, right, pa.scalar(mark, TEXT))


def _iso_time(time: str) -> str:
    if not time:
        return ""
    hours, _, rest = time.upper().replace(" ", "").replace(",", ".").partition(":")
    hour = int(hours)
    for half, start in (("AM", 0), ("PM", 12)):
        if half in rest:
            hour, rest = hour % 12 + start, rest.replace(half, "")
    return f"T{hour:02}:{rest.replace('UTC', 'Z').replace('GMT', 'Z')}"


def parse_durations(values: pa.Array) -> pd.Series:
    """Return `values` as durations, missing where they are none. 1:30 is an hour and a half."""
    values = pc.replace_substring_regex(values, f"^({CLOCK})$", r"\1:00")
    return pd.to_timedelta(only(values, fits(values, DURATION)).to_pandas(), errors="coerce")
