"""Dates, times of day and durations, from objects or text to counts of a unit."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from infotree.data.text import number_in

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
HAS_OFFSET = re.compile(r"[T ]\d[\d:.,]* ?(?:Z|[-+]\d\d(?::?\d\d)?)\s*$")
HOURS_AND_MINUTES = re.compile(r"\s*\d+:\d\d\s*")
HOUR = timedelta(hours=1)


def has_zone(moment: Any) -> bool:
    if isinstance(moment, str):
        return bool(HAS_OFFSET.search(moment))
    return getattr(moment, "tzinfo", None) is not None


def datetimes_of(objects: NDArray[Any], *, utc: bool) -> pd.DatetimeIndex:
    """Return dates, datetimes and ISO 8601 text, of which all have a zone or none has."""
    try:
        return pd.to_datetime(objects, format="ISO8601", utc=utc)
    except pd.errors.OutOfBoundsDatetime:  # pandas 2 tries nanoseconds, which end in 2262.
        return pd.DatetimeIndex(objects, dtype="datetime64[us, UTC]" if utc else "datetime64[us]")


def durations_of(objects: Any) -> pd.TimedeltaIndex:
    """Return durations, times of day (since midnight), and text such as "2 days 03:00:00"."""
    return pd.to_timedelta([_duration(each) for each in objects])


def _duration(value: Any) -> Any:
    if isinstance(value, time):
        since_midnight = datetime.combine(date.min, value, tzinfo=None) - datetime.min
        return since_midnight - (value.utcoffset() or timedelta())
    if isinstance(value, int | float) or (isinstance(value, str) and number_in(value) is not None):
        raise ValueError(f"{value!r} has no unit")  # pandas would take it as nanoseconds.
    hurried = isinstance(value, str) and HOURS_AND_MINUTES.fullmatch(value)
    return f"{value.strip()}:00" if hurried else value


def zone_name(moments: Any) -> str | None:
    """Return a name for the time zone that pandas reads back, or UTC if it has none."""
    if (zone := getattr(moments, "tz", None)) is None:
        return None
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return name
    hours, rest = divmod(zone.utcoffset(None) or timedelta(), HOUR)
    # The zone database names fixed offsets with their signs reversed.
    return f"Etc/GMT{-hours:+}" if hours and not rest and -12 <= hours <= 14 else str(UTC)


def in_zone(moments: Any, zone: Any) -> Any:
    """Return local times in their zone. One that it repeats or skips has the earlier offset."""
    summer = True if isinstance(moments, pd.Timestamp) else np.ones(len(moments), dtype=bool)
    return moments.tz_localize(zone, ambiguous=summer, nonexistent=HOUR)


def ticks_in(moments: Any, unit: str) -> NDArray[np.int64]:
    """Return counts of `unit`, rounded up or held in range, so that "x ≤ threshold" is exact."""
    have, want = PER_SECOND[moments.unit], PER_SECOND[unit]
    if have == want:
        return moments.asi8
    if have > want:
        return -(-moments.asi8 // (have // want))
    limit = np.iinfo(np.int64).max // (want // have)
    return moments.asi8.clip(-limit, limit) * (want // have)
