"""Dates and durations as people write them. pandas reads them, once their format is known."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from infotree.io.cells import Cells, fits, only

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY = r"\d\d?(?:st|nd|rd|th)?"
YEAR_FIRST = r"\d{4}(?:-\d\d?-\d\d?|/\d\d?/\d\d?|\.\d\d?\.\d\d?|年\d\d?月\d\d?日)"
# A short year is taken only where it cannot be a version such as 1.2.10.
YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
NAMED = rf"(?:{DAY}\.?[- /]?{MONTH},?[- /]?|{MONTH}[- ]{DAY},?[- ])(?:\d{{4}}|\d\d)"
DATE = re.compile(
    rf"(?P<date>{YEAR_FIRST}|(?P<either_order>{YEAR_LAST})|{NAMED})"
    r"(?:(?P<time>(?:T|,? +)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)(?P<half> ?[ap]m)?"
    r"(?P<zone> ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)?",
    re.IGNORECASE | re.ASCII,
)
ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[-+][\d:]+)?)?")
FIELD = re.compile(r"\d+|[a-z]{3}", re.IGNORECASE)
CLOCK = re.compile(r"\d+:[0-5]\d")
DURATION = re.compile(
    rf"(?:-?\d+ days?,? \+?|-)?{CLOCK.pattern}:[0-5]\d(?:\.\d+)?|-?\d+ days", re.ASCII
)


def to_datetimes(cells: Cells, dates: list[re.Match[str]], dayfirst: bool) -> np.ndarray:
    """Return the cells whose shapes matched DATE, in UTC if they have an offset; others as NaT."""
    shapes_by_format = defaultdict(list)
    for date in dates:
        shapes_by_format[_format(date, dayfirst), bool(date["zone"])].append(date[0])
    unit: Any = "ns" if any(re.search(r"[.,]\d{7}", date[0]) for date in dates) else "us"
    moments = np.full(len(cells.text), "NaT", f"datetime64[{unit}]")
    for (layout, zoned), shapes in shapes_by_format.items():
        rows = cells.having(shapes)
        encoded = cells.text.filter(rows).dictionary_encode()
        text = encoded.dictionary
        if "%b" in layout:  # Only the month's first letters count, and a day's "th" does not.
            words = r"(?i)(\d)(?:st|nd|rd|th)|(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*"
            text = pc.replace_substring_regex(text, words, r"\1\2")
        if "%z" in layout:  # It needs the minutes.
            text = pc.replace_substring_regex(text, r"([-+]\d\d)$", r"\100")
        kind = pa.timestamp(unit, "UTC" if zoned else None)
        moments[rows] = _parsed(text, layout, kind)[encoded.indices]
    return moments


def _parsed(text: pa.Array, layout: str, kind: pa.TimestampType) -> np.ndarray:
    if layout == "ISO8601":
        # Arrow reaches the year 9999, as pandas 2 does not, but cannot say which date is bad.
        with suppress(pa.ArrowInvalid):
            return text.cast(kind).to_numpy()
    moments = pd.to_datetime(text.to_numpy(False), format=layout, errors="coerce", utc=True)
    return moments.tz_localize(None).as_unit(kind.unit).to_numpy()


def _format(date: re.Match[str], dayfirst: bool) -> str:
    """Return the strptime format of a date's shape.

    >>> _format(DATE.fullmatch("January 11st, 1111 1:11 pm"), dayfirst=False)
    '%b %d, %Y %I:%M %p'
    """
    if ISO.fullmatch(date[0]):
        return "ISO8601"
    day = re.sub(r"(?i)(?<=\d)(?:st|nd|rd|th)|(?<=[a-z]{3})[a-z]+", "", date["date"])
    first, second, last = FIELD.findall(day)
    if len(first) == 4:
        order = "Ymd"
    else:
        order = (
            "bd" if first.isalpha() else "db" if second.isalpha() else "dm" if dayfirst else "md"
        )
        order += "Y" if len(last) == 4 else "y"
    letters = iter(order + ("IMSf" if date["half"] else "HMSf"))
    layout = FIELD.sub(lambda _: f"%{next(letters)}", day + (date["time"] or ""))
    half = re.sub(r"\w+", "%p", date["half"] or "")
    return layout + half + re.sub("[-+].*", "%z", date["zone"] or "")


def to_durations(cells: Cells) -> np.ndarray:
    """Return the cells as durations, NaT where they are none. 1:30 is an hour and a half."""
    encoded = cells.text.dictionary_encode()
    values = pc.replace_substring_regex(encoded.dictionary, f"^({CLOCK.pattern})$", r"\1:00")
    values = only(values, fits(values, DURATION.pattern))
    return pd.to_timedelta(values.to_numpy(False), errors="coerce").to_numpy()[encoded.indices]
