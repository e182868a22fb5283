"""The functions that are copied into exported Python modules, each only if it is needed.

They read one value as `data/conversion.py` reads a column, using only the standard library.
"""

import math
import re
from bisect import bisect
from datetime import datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from infotree.data.text import MISSING_MARKERS, category_key, marks_missing, meaning_of
from infotree.engine import HEAVIEST_TIE
from infotree.measures.formulas import EPSILON


def _read(row: Any, readers: dict[str, Any]) -> dict[str, Any]:
    """Return the values that the model tests, with None for those that are missing."""
    values = {}
    for name, (reader, *details) in readers.items():
        try:
            value = row[name]
        except KeyError:
            raise ValueError(f"The row lacks {name!r}. Give None if it is unknown.") from None
        # NaN and NaT differ from themselves, and pandas' NA will not say.
        missing = value is None or type(value).__name__ == "NAType" or value != value
        try:
            values[name] = None if missing else reader(value, *details)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Cannot use {value!r} as {name!r}: {error}.") from None
    return values


def _number(value: Any) -> float | None:
    if isinstance(value := meaning_of(value), str):
        raise ValueError("it is not a number")
    return float(value) if value == value else None


def _integer(value: Any) -> int | None:
    if isinstance(value := meaning_of(value), str):
        raise ValueError("it is not a number")
    if isinstance(value, float) and abs(value) > 2**53:
        raise ValueError("so large a float may have lost digits; give an integer")
    return int(value) + bool(value > int(value)) if value == value else None


def _category(
    value: Any, aliases: dict[Any, Any], matching: str, worded: bool, literal: bool
) -> Any:
    """Return the category that a value stands for, as training spelled it, or else the value."""
    if isinstance(value, str):
        if (key := category_key(value, matching)) in aliases:
            return aliases[key]
        if marks_missing(value) and not literal:
            return None
        if worded or isinstance(value := meaning_of(value), str):
            return value
    if isinstance(value, Decimal) or type(value).__name__ == "float32":
        value = int(value) if value % 1 == 0 else float(value)
    if isinstance(found := aliases.get(value, value), list):
        raise ValueError(f"training had the text {found[0]!r}; give text")
    return found if value in aliases else aliases.get(category_key(str(value), matching), value)


def _moment(value: Any, zone: str | None) -> int | None:
    """Return a date, a datetime or its ISO 8601 text as nanoseconds since 1970."""
    if (text := str(getattr(value, "start_time", value)).strip()) in MISSING_MARKERS:
        return None
    if not (parts := re.fullmatch(r"([0-9]{4}-[^.]*)(?:\.([0-9]+))?(.*)", text)):
        raise ValueError("it is not a date such as 2024-01-31")
    moment = datetime.fromisoformat(parts[1] + parts[3].replace("Z", "+00:00"))
    if moment.tzinfo and not zone:
        raise ValueError("training had no time zone")
    utc = timezone(timedelta(0))
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=ZoneInfo(zone) if zone else utc)
    seconds = (moment - datetime(1970, 1, 1, tzinfo=utc)) // timedelta(seconds=1)
    return seconds * 10**9 + int((parts[2] or "").ljust(9, "0")[:9])


def _duration(value: Any) -> int | None:
    """Return a timedelta, a time of day, or text such as "2 days 03:00:00", as nanoseconds."""
    if type(value).__name__ == "timedelta64":
        seconds, rest = divmod(value, type(value)(1, "s"))
        return int(seconds) * 10**9 + int(rest // type(value)(1, "ns"))
    if isinstance(value, time):
        value = datetime.combine(datetime(2000, 1, 1), value, value.tzinfo or timezone(timedelta()))
        value -= datetime(2000, 1, 1, tzinfo=timezone(timedelta()))
    if (text := str(value).strip()) in MISSING_MARKERS:
        return None
    form = r"(?:(-?\d+) days?,? ?)?(?:\+?(\d+):(\d\d)(?::(\d\d)(?:\.(\d+))?)?)?"
    if not (parts := re.fullmatch(form, text)):
        raise ValueError("it is not a duration such as 17:30 or 2 days 03:00:00")
    days, hours, minutes, seconds = (int(part or 0) for part in parts.groups()[:4])
    seconds += 60 * (minutes + 60 * (hours + 24 * days))
    return seconds * 10**9 + int((parts[5] or "").ljust(9, "0")[:9])


def _leaf(x: dict[str, Any], node: int, empty: dict[int, Any], codes: dict[str, Any]) -> int:
    """Return the number of a branch that no training row reached, or else `node`."""
    if node not in empty:
        return node
    name, first, met = empty[node]
    return node if (code := codes[name].get(x[name])) is None else first + code - bisect(met, code)


def _divide(x: dict[str, Any], tests: dict[int, Any]) -> dict[int, float]:
    """Return how much of a row ends at each node, when missing values take several branches."""
    ends, pending = {}, [(0, 1.0)]
    while pending:
        node, weight = pending.pop()
        name, branches = tests.get(node, (None, ()))
        onward = [
            (child, weight * (share if x[name] is None else 1))
            for child, share, holds in branches
            if (share if x[name] is None else holds(x))
        ]
        pending += reversed(onward)
        if not onward:
            ends[node] = weight
    return ends


def _heaviest(ends: dict[int, float]) -> int:
    most = max(ends.values())
    return next(node for node, weight in ends.items() if weight >= most - HEAVIEST_TIE)


def _probabilities(ends: dict[int, float], leaves: dict[int, Any], n_classes: int) -> list[float]:
    sums = [0.0] * n_classes
    for node, weight in ends.items():
        for position, probability in leaves[node][1].items():
            sums[position] += weight * probability
    return sums


def _decide(scores: list[float], gains: list[dict[int, float]] | None) -> int:
    """Return the position of the likeliest class or, given gains, that of the least cost."""
    if gains:
        scores = [math.fsum(scores[true] * gain for true, gain in each.items()) for each in gains]
    best = max(scores)
    return next(position for position, score in enumerate(scores) if score >= best - EPSILON)
