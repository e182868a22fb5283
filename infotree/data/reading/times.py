"""Dates and durations as people write them."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from infotree.data.reading.grid import fits, only

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY = r"\d\d?(?:st|nd|rd|th)?"
YEAR_FIRST = r"\d{4}(?:-\d\d?-\d\d?|/\d\d?/\d\d?|\.\d\d?\.\d\d?|年\d\d?月\d\d?日)"
# A short year is taken only where it cannot be a version such as 1.2.10.
YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
NAMED = rf"(?:{DAY}\.?[- /]?{MONTH},?[- /]?|{MONTH}[- ]{DAY},?[- ])(?:\d{{4}}|\d\d)"
ZONE = r"(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)"
TIME = rf"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?{ZONE})?"
DATE = rf"(?P<date>{YEAR_FIRST}|{YEAR_LAST}|{NAMED})(?:(?:T|,? +)(?P<time>{TIME}))?"
CLOCK = r"\d+:[0-5]\d"
DURATION = rf"(?:-?\d+ days?,? \+?|-)?{CLOCK}:[0-5]\d(?:\.\d+)?|-?\d+ days"


def parse_dates(values: pa.Array, dayfirst: bool) -> pd.Series:
    """Return `values` as datetimes, missing where they are none; those with offsets in UTC."""
    shaped = fits(values, DATE)
    zoned = fits(values, rf".*:\d\d(?:[.,]\d+)?(?: ?[ap]m)? ?{ZONE}") & shaped
    # Times without an offset cannot be put in order with those that have one.
    utc = bool(zoned.sum() > shaped.sum() / 2)
    values = only(values, shaped & (zoned == utc))
    if not fits(values.drop_null(), r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[-+\d:.Z]+)?").all():
        parts = pc.extract_regex(values, f"(?i)^(?:{DATE})$")
        dates, times = (part.to_pandas().astype(object) for part in parts.flatten())
        dates = dates.map(_iso_dates(pd.Series(dates.dropna().unique(), dtype=object), dayfirst))
        times = times.map({time: _iso_time(time) for time in times.dropna().unique()})
        spelled = dates.astype("string") + times.astype("string")
    else:
        spelled = values.to_pandas()
    return pd.to_datetime(spelled, format="ISO8601", errors="coerce", utc=utc)


def _iso_dates(dates: pd.Series, dayfirst: bool) -> dict[str, str]:
    words = dates.str.lower().str.replace(r"(?<=\d)(st|nd|rd|th)", "", regex=True)
    words = words.str.findall(r"\d+|[a-z]+").map(lambda w: " ".join(map(_short_month, w)))
    order = "%d %m" if dayfirst else "%m %d"
    formats = [f"{start} {year}" for start in (order, "%d %b", "%b %d") for year in ("%Y", "%y")]
    found: dict[str, str] = {}
    for form in [*formats, "%Y %m %d"]:
        parsed = pd.to_datetime(words, format=form, errors="coerce").dropna()
        found |= zip(dates[parsed.index], parsed.dt.strftime("%Y-%m-%d"), strict=True)
    return found


def _short_month(word: str) -> str:
    return word[:3] if word.isalpha() else word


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
