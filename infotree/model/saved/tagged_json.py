"""Python values as strict JSON that keeps their types.

What JSON lacks is an object with one key that starts with "$", such as {"$date": "2024-01-31"}.
Only the types listed here are ever built, so reading a file runs none of its content.
"""

import datetime as dt
import json
import math
import zlib
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import orjson
import pandas as pd
from numpy.typing import NDArray

from infotree.data.values import EXACT_IN_DOUBLE

UNITS = ("s", "ms", "us", "ns")
NUMBER_TYPES = {np.dtype(code).name for code in "?bhiqBHIQefd"}
TIME_TYPES = [f"{kind}64[{unit}]" for kind in ("datetime", "timedelta") for unit in UNITS]
OTHER_TYPES = {"str": "U", "bytes": "S"} | {name: name for name in TIME_TYPES}
TWISTER_WORDS = 624


def _moment_data(moment: Any) -> list[Any]:
    zone = getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)
    return [moment.isoformat(), zone]


def _in_zone(moment: Any, zone: str | None) -> Any:
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


def _random_state(words: list[int], position: int, has_gauss: int, gauss: float) -> Any:
    if not 0 <= position <= TWISTER_WORDS:  # numpy would read past the end of its state.
        raise ValueError("the random state is out of range")
    state = np.random.RandomState(0)
    state.set_state(("MT19937", np.array(words, np.uint32), position, has_gauss, gauss))
    return state


def _generator(state: dict[str, Any]) -> np.random.Generator:
    bits = np.random.PCG64(0)
    bits.state = state  # type: ignore[assignment]
    return np.random.Generator(bits)


# Tag: (type, value → data, data → value). Subclasses come before their parents.
TAGS: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, repr, float),
    "int": (int, str, int),
    "tuple": (tuple, list, tuple),
    "set": (set | frozenset, lambda items: sorted(items, key=repr), frozenset),
    "dict": (Mapping, lambda items: list(map(list, items.items())), dict),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "timestamp": (
        pd.Timestamp,
        lambda moment: [*_moment_data(moment), moment.unit],
        lambda data: _in_zone(pd.Timestamp(data[0]), data[1]).as_unit(data[2]),
    ),
    "datetime": (
        dt.datetime,
        _moment_data,
        lambda data: _in_zone(dt.datetime.fromisoformat(data[0]), data[1]),
    ),
    "date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "duration": (
        pd.Timedelta,
        lambda span: [int(span.asm8.view(np.int64)), span.unit],
        lambda data: pd.Timedelta(np.timedelta64(*data)),
    ),
    "timedelta": (
        dt.timedelta,
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda data: dt.timedelta(*data),
    ),
    "period": (
        pd.Period,
        lambda p: [p.ordinal, p.freqstr],
        lambda d: pd.Period(ordinal=d[0], freq=d[1]),
    ),
    "interval": (pd.Interval, lambda i: [i.left, i.right, i.closed], lambda d: pd.Interval(*d)),
    "series": (
        pd.Series,
        lambda series: [series.tolist(), series.index.tolist()],
        lambda data: pd.Series(list(data[0]), list(data[1])),
    ),
    "frame": (
        pd.DataFrame,
        lambda frame: [frame.to_numpy().tolist(), frame.index.tolist(), frame.columns.tolist()],
        lambda data: pd.DataFrame(list(data[0]), list(data[1]), list(data[2])),
    ),
    "random_state": (
        np.random.RandomState,
        lambda state: list(state.get_state()[1:]),
        lambda data: _random_state(*data),
    ),
    "generator": (np.random.Generator, lambda generator: _pcg_state(generator), _generator),
}


def _pcg_state(generator: np.random.Generator) -> Any:
    if type(generator.bit_generator) is not np.random.PCG64:
        raise TypeError("Cannot save this random generator. Give an integer as random_state.")
    return generator.bit_generator.state


def tagged(value: Any) -> Any:
    """Return `value` in JSON's own types, except that arrays of finite numbers stay arrays.

    >>> tagged({1: (float("inf"), "a")})
    {'$dict': [[1, {'$tuple': [{'$float': 'inf'}, 'a']}]]}
    """
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Index([value])[0]
    elif isinstance(value, np.generic):
        value = value.item()
    if (
        value is None
        or isinstance(value, str)
        or (isinstance(value, int) and abs(value) <= EXACT_IN_DOUBLE)
        or (isinstance(value, float) and math.isfinite(value))
    ):
        return value
    if isinstance(value, list | range | pd.Index):
        return [item if type(item) is str else tagged(item) for item in value]
    if isinstance(value, dict) and all(isinstance(k, str) and k[:1] != "$" for k in value):
        return {str(key): tagged(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return _tagged_array(value)
    for tag, (kind, data_of, _) in TAGS.items():
        if isinstance(value, kind):
            return {f"${tag}": tagged(data_of(value))}
    raise TypeError(
        f"Cannot save {value!r}: a model file cannot hold a {type(value).__name__}. "
        "Convert such values to text or numbers before fitting, or pickle the model."
    )


def _tagged_array(array: NDArray[Any]) -> dict[str, Any]:
    if (name := array.dtype.name) in TIME_TYPES:
        array = array.astype(np.int64)
    elif name not in NUMBER_TYPES:
        name = {"U": "str", "S": "bytes"}.get(array.dtype.kind, "object")
    elif array.size and np.isfinite(array).all():
        # orjson writes narrow floats with too few digits to be read back through a double.
        dtype = np.float64 if array.dtype.kind == "f" else name
        return {f"${name}[]": np.ascontiguousarray(array, dtype)}
    return {f"${name}[]": tagged(array.tolist())}


def untagged(data: Any) -> Any:
    """Return the value that `tagged` was given."""
    if isinstance(data, list):
        return [untagged(item) if isinstance(item, list | dict) else item for item in data]
    if not isinstance(data, dict):
        return data
    if len(data) != 1 or not (tag := next(iter(data))).startswith("$"):
        return {key: untagged(item) for key, item in data.items()}
    if tag.endswith("[]"):
        return _array(tag[1:-2], data[tag])
    return TAGS[tag[1:]][2](untagged(data[tag]))


def _array(name: str, items: list[Any]) -> NDArray[Any]:
    if name == "object":
        return np.fromiter(untagged(items), dtype=object)
    if name in OTHER_TYPES:
        return np.array(untagged(items), OTHER_TYPES[name])
    try:
        return np.array(items, name)
    except TypeError:  # Some items are tagged: they are infinite.
        return np.array(untagged(items), name)


def checksum(data: Any) -> int:
    """Return a CRC-32 of tagged data that does not depend on how its JSON is laid out."""

    def of_array(array: NDArray[Any]) -> list[int]:
        return [
            *array.shape,
            zlib.crc32(array.astype(array.dtype.newbyteorder("<"), copy=False).data),
        ]

    return zlib.crc32(json.dumps(data, sort_keys=True, default=of_array).encode())


def json_of(data: Any) -> bytes:
    """Return tagged data as indented JSON, with each array of numbers on one line."""

    def on_one_line(array: NDArray[Any]) -> orjson.Fragment:
        # orjson's bytes hold on to kilobytes of spare room; text does not.
        return orjson.Fragment(orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY).decode())

    return orjson.dumps(data, on_one_line, orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
