"""Reading a column's values as numbers, moments or categories, losing nothing."""

import re
from datetime import UTC
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from infotree.measures.counting import narrow_range

EXACT_IN_DOUBLE = 2**53
MISSING_MARKERS = ("?", "")
NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|inf)", re.ASCII)
LEADING_ZERO = re.compile(r"\s*[-+]?0\d")
NUMERIC_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


class Numbers(NamedTuple):
    """A numeric column. Floats mark missing values with NaN, integers with `missing`."""

    values: NDArray[Any]
    missing: NDArray[np.bool_] | None = None

    def doubles(self) -> NDArray[Any]:
        """Return an array that casts to doubles, with NaN where a value is missing."""
        return self.values if self.missing is None else np.where(self.missing, np.nan, self.values)


def plain(values: Any) -> Any:
    """Return Arrow-backed, sparse or object values as the pandas type that suits them."""
    if isinstance(values.dtype, pd.ArrowDtype):
        values = values.__arrow_array__().to_pandas(integer_object_nulls=True)
        values = np.asarray(values) if isinstance(values.dtype, np.dtype) else values.array
    elif isinstance(values.dtype, pd.SparseDtype):
        values = np.asarray(values)
    elif isinstance(values.dtype, pd.PeriodDtype):
        values = values.to_timestamp()
    if values.dtype == object:
        known = values[~pd.isna(values)]
        kind = pd.api.types.infer_dtype(known)
        if kind in NUMERIC_OBJECTS:
            return from_python_numbers(values)
        if kind in ("datetime", "datetime64", "date"):
            zoned = all(getattr(moment, "tzinfo", None) for moment in known)
            return pd.to_datetime(values, utc=zoned).array
        if kind in ("timedelta", "timedelta64"):
            return pd.to_timedelta(values).array
    return values


def from_python_numbers(objects: NDArray[Any]) -> Any:
    """Return Python numbers and missing values as doubles or, if those would round, integers."""
    missing = pd.isna(objects)
    doubles = np.where(missing, np.nan, objects).astype(np.float64)
    known = objects[~missing]
    if not (np.abs(doubles) >= EXACT_IN_DOUBLE).any():
        return doubles
    exact = (doubles[~missing] == known).all()
    # Large integers stay integers even if doubles hold them: as floats they would look rounded.
    if all(isinstance(value, int | np.integer) if exact else value % 1 == 0 for value in known):
        integers = [0 if gap else int(value) for value, gap in zip(objects, missing, strict=True)]
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(integers) and max(integers) <= np.iinfo(dtype).max:
                return pd.arrays.IntegerArray(np.array(integers, dtype=dtype), missing)
    if exact:
        return doubles
    raise ValueError(
        "it holds numbers that are neither doubles nor 64-bit integers. "
        "Convert them to floats or to text"
    )


def numbers_of(values: Any) -> Numbers:
    """Return a column of a numeric or boolean type, nullable or not, as a plain array."""
    if isinstance(values, np.ndarray):
        return Numbers(values)
    if values.dtype.kind == "f":
        return Numbers(values.to_numpy(dtype=np.float64, na_value=np.nan))
    missing = values.isna()
    filled = values.to_numpy(dtype=values.dtype.numpy_dtype, na_value=0)
    return Numbers(filled, missing if missing.any() else None)


def ticks_of(moments: Any) -> Numbers:
    """Return pandas datetimes or durations as counts of their own unit."""
    missing = np.asarray(moments.isna())
    return Numbers(moments.asi8, missing if missing.any() else None)


def zone_name(moments: Any) -> str | None:
    """Return a name for the time zone that pandas reads back, or UTC if it has none."""
    zone = getattr(moments, "tz", None)
    return zone and (getattr(zone, "key", None) or getattr(zone, "zone", None) or str(UTC))


def distinct(values: Any) -> tuple[NDArray[Any], list[Any]]:
    """Return each row's code (-1 if missing) and the Python value that each code stands for."""
    if isinstance(values, pd.Categorical):
        return values.codes, values.categories.tolist()
    if narrow := narrow_range(values):
        offsets = np.subtract(values, values.min(), dtype=np.intp, casting="unsafe")
        seen = np.bincount(offsets) > 0
        codes = offsets if seen.all() else (np.cumsum(seen) - 1)[offsets]
        return codes, [narrow[0] + offset for offset in np.flatnonzero(seen).tolist()]
    if isinstance(values, pd.arrays.ArrowStringArray):  # As pandas would, with fewer copies.
        coded = values.__arrow_array__().dictionary_encode().combine_chunks()
        indices = coded.indices.fill_null(-1) if coded.null_count else coded.indices
        return indices.to_numpy(), coded.dictionary.to_pylist()
    if values.dtype == object and pd.__version__.startswith("2."):
        # Given nothing but text, pandas 2 compares it only as far as a NUL.
        codes, found = pd.factorize(np.append(values, np.array([None])))
        codes = codes[:-1]
    else:
        codes, found = pd.factorize(values)
    if found.dtype == object:
        return codes, [each.item() if isinstance(each, np.generic) else each for each in found]
    return codes, (pd.Index(found) if found.dtype.kind in "mM" else found).tolist()


def parsed(value: Any) -> Any:
    """Return the number that text spells, NaN for a missing marker, and otherwise `value`."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text in MISSING_MARKERS:
        return np.nan
    if not NUMBER.fullmatch(text):
        return value
    return int(text) if len(text) < 25 and text.lstrip("+-").isdigit() else float(text)


def spelled_numbers(codes: NDArray[Any], found: list[Any]) -> Numbers:
    """Return the numbers that a column's distinct values spell, row by row."""
    numbers = np.array([*map(parsed, found), None], dtype=object)
    return numbers_of(from_python_numbers(numbers)[codes])
