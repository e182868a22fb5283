"""The functions that are copied into exported Python modules, each only if it is needed.

They read one value as `data/conforming.py` reads a column, using only the standard library.
"""

import math
import re
from datetime import datetime, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo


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


def _spelled(text: str) -> Any:
    """Return the number that text spells, None for "?" or a blank, and otherwise the text."""
    bare = text.strip()
    if re.fullmatch(r"[-+]?[0-9]{1,24}", bare):
        return int(bare)
    if re.fullmatch(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|inf)", bare):
        return float(bare)
    return None if bare in ("", "?") else text


def _number(value: Any) -> float | None:
    if isinstance(value, str) and isinstance(value := _spelled(value), str):
        raise ValueError("it is not a number")
    return None if value is None else float(value)


def _integer(value: Any) -> int | None:
    if isinstance(value, str) and isinstance(value := _spelled(value), str):
        raise ValueError("it is not a number")
    if isinstance(value, float) and abs(value) > 2**53:
        raise ValueError("so large a float may have lost digits; give an integer")
    return None if value is None else int(value) + bool(value > int(value))


def _meaning(text: str) -> Any:
    return {"true": True, "false": False}.get(text.strip().lower(), _spelled(text))


def _category(value: Any, declared: dict[Any, int], worded: bool) -> Any:
    """Return the declared category that a value stands for, or `...` if there is none."""
    if value in declared:
        return value
    if not isinstance(value, str):
        texts = [t for t in declared if worded and isinstance(t, str) and _meaning(t) == value]
        if len(texts) > 1 or (texts and re.match(r"\s*[-+]?0[0-9]", texts[0])):
            raise ValueError(f"training had the text {texts[0]!r}; give text")
        value = texts[0] if texts else str(value)
    elif (value := _meaning(value)) is None and not worded:
        return None
    return value if value in declared else ...


def _moment(value: Any, zone: str | None) -> int:
    """Return a date, a datetime or its ISO 8601 text as nanoseconds since 1970."""
    parts = re.fullmatch(r"([0-9]{4}-[^.]*)(?:\.([0-9]+))?(.*)", str(value).strip())
    if not parts:
        raise ValueError("it is not a date such as 2024-01-31")
    moment = datetime.fromisoformat(parts[1] + parts[3].replace("Z", "+00:00"))
    if moment.tzinfo and not zone:
        raise ValueError("training had no time zone")
    utc = timezone(timedelta(0))
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=ZoneInfo(zone) if zone else utc)
    seconds = (moment - datetime(1970, 1, 1, tzinfo=utc)) // timedelta(seconds=1)
    return seconds * 10**9 + int((parts[2] or "").ljust(9, "0")[:9])


def _duration(value: Any) -> int:
    """Return a timedelta, or text such as "2 days 03:00:00", as nanoseconds."""
    if type(value).__name__ == "timedelta64":
        seconds, rest = divmod(value, type(value)(1, "s"))
        return int(seconds) * 10**9 + int(rest // type(value)(1, "ns"))
    form = r"(?:(-?\d+) days?,? ?)?(?:\+?(\d+):(\d\d):(\d\d)(?:\.(\d+))?)?"
    if not (parts := re.fullmatch(form, str(value))) or not parts[0]:
        raise ValueError("it is not a duration such as 2 days 03:00:00")
    days, hours, minutes, seconds = (int(part or 0) for part in parts.groups()[:4])
    seconds += 60 * (minutes + 60 * (hours + 24 * days))
    return seconds * 10**9 + int((parts[5] or "").ljust(9, "0")[:9])


def _best(scores: list[float], tolerance: float) -> int:
    """Return the position of the best score; one takes over only if it is clearly ahead."""
    best, record = 0, -math.inf
    for position, score in enumerate(scores):
        if score > record + tolerance:
            best, record = position, score
    return best


def _blend(x: dict[str, Any], tests: dict[int, Any], votes: dict[int, Any], k: int) -> list[float]:
    """Return each class's score for a row that missing values send down several branches."""
    scores, pending = [0.0] * k, [(0, 1.0)]
    while pending:
        node, weight = pending.pop()
        child = None
        if node in tests:
            name, if_missing, threshold, children, otherwise, declared = tests[node]
            if (value := x[name]) is None:
                pending += [(each, weight * share) for each, share in if_missing]
                continue
            if declared and value is not ...:
                value = declared[value]
            if threshold is not None and value is not ...:
                value = value <= threshold
            child = None if value is ... and children else children.get(value, otherwise)
        if child is not None:
            pending.append((child, weight))
            continue
        for position, score in votes[node]:
            scores[position] += weight * score
    return scores
