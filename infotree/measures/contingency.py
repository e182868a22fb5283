"""Turning columns of observations into codes, and codes into counts."""

from array import array
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Codes = NDArray[Any]  # Integers from 0, with -1 for a missing value.
# Left alone, pandas sizes its hash table for every row, which falls out of the cache.
HASH_SIZE = 8192
# Fractions are measurements if they fill under two rows each, and are not a few stray values.
ROWS_PER_CATEGORY, STRAY_SHARE = 2, 0.05
NOT_CATEGORIES = (
    "For the best cut of a measurement, use rank_features(X, y). Give a table of counts or a "
    "joint distribution as counts=. If these are categories, make them text or categorical."
)


def as_column(values: Any, name: str) -> Any:
    """Return one column as a numpy or pandas array, without changing any value's type."""
    if isinstance(values, np.ma.MaskedArray):
        values = pd.Series(np.ma.filled(values.astype(object), np.nan))
    if type(values).__module__.partition(".")[0] == "polars":
        if type(getattr(values, "dtype", None)).__name__ == "Enum":
            # Most releases of polars do not tell Arrow that an Enum has an order.
            return as_column(values.to_arrow(), name).as_ordered()
        values = values.to_arrow()
    if type(values).__module__.partition(".")[0] == "pyarrow":
        import pyarrow as pa

        if pa.types.is_dictionary(kind := getattr(values, "type", pa.null())):
            # pyarrow 18 converts only signed codes.
            values = values.cast(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))
        values = values.to_pandas(integer_object_nulls=True)
    if isinstance(values, pd.Series | pd.Index):
        return values.array if not isinstance(values.dtype, np.dtype) else np.asarray(values)
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return values
    if hasattr(values, "__array__"):
        column = np.asarray(values)
        if column.ndim != 1:
            raise ValueError(f"{name} must be one column, but has shape {column.shape}.")
        return column
    if isinstance(values, Mapping | Set) or not pd.api.types.is_list_like(values):
        raise TypeError(f"{name} must be a column of values; got {type(values).__name__}.")
    objects = _objects(values)
    plain = pd.api.types.infer_dtype(objects, skipna=False) in ("integer", "floating", "boolean")
    return np.asarray(pd.Series(objects).infer_objects()) if plain else objects


def _objects(values: Any) -> NDArray[Any]:
    return np.fromiter(values, dtype=object)  # numpy alone would turn 1 into '1' beside text.


def narrow_range(column: Any) -> tuple[int, int] | None:
    """Return the least value and the span of integers close enough to be counted, not sorted."""
    if not isinstance(column, np.ndarray) or column.dtype.kind not in "iu" or not len(column):
        return None
    least = int(column.min())
    span = int(column.max()) - least + 1
    return (least, span) if span <= max(len(column), 256) else None


def coded(values: Any, name: str) -> tuple[Codes, int]:
    """Return a code for each observation, and a bound on the codes."""
    column = _listed_labels(values) if isinstance(values, list) else as_column(values, name)
    if isinstance(column, pd.Categorical):
        return column.codes, len(column.categories)
    if isinstance(column, np.ndarray) and len(column):
        if column.dtype.kind in "US":
            return jointly(*(_coded_values(word, name) for word in _words(column)))
        if column.dtype.kind in "bf":
            column = _whole(column)
    try:
        return _coded_values(column, name)
    except TypeError as error:
        raise TypeError(
            f"{name} must be one column of labels, such as text ({error}). "
            "Give a table of counts as counts=."
        ) from None


def _listed_labels(values: list[Any]) -> NDArray[Any]:
    try:  # The quickest reader of small whole numbers, and it refuses anything else.
        return np.asarray(array("I", values))
    except (TypeError, OverflowError):
        return _objects(values)


def _coded_values(column: Any, name: str) -> tuple[Codes, int]:
    if narrow := narrow_range(column):
        least, span = narrow
        if least >= 0 and least + span <= 2 * span and np.can_cast(column.dtype, np.intp):
            return column, least + span
        return np.subtract(column, column.min(), dtype=np.intp, casting="unsafe"), span
    codes, distinct = pd.factorize(column, size_hint=HASH_SIZE)
    if pd.api.types.infer_dtype(distinct) in ("floating", "mixed-integer-float", "decimal"):
        _refuse_measurements(codes, np.asarray(distinct, dtype=np.float64), name)
    return codes, len(distinct)


def _refuse_measurements(codes: Codes, distinct: NDArray[np.float64], name: str) -> None:
    """As categories, values that hardly repeat would gain the whole entropy, even if noise."""
    fractions = distinct != distinct.round()
    if (count := np.count_nonzero(fractions)) > max(2, STRAY_SHARE * len(codes)):
        rows = np.count_nonzero(fractions[codes[codes >= 0]])
        if rows < ROWS_PER_CATEGORY * count:
            raise ValueError(
                f"{name} has {count:,} different fractions in {len(codes):,} rows, and a measure "
                f"takes each value as a category. {NOT_CATEGORIES}"
            )


def _whole(column: NDArray[Any]) -> NDArray[Any]:
    """Return booleans and whole floats as small integers, which need no hashing."""
    with np.errstate(invalid="ignore"):
        integers = column.astype(np.int16)
    return integers if column.dtype == bool or (integers == column).all() else column


def _words(text: NDArray[Any]) -> list[NDArray[np.uint64]]:
    """Return fixed-width text as columns of integers, sparing a Python string for each row."""
    letters = np.ascontiguousarray(text).view(np.uint32 if text.dtype.kind == "U" else np.uint8)
    letter = np.min_scalar_type(letters.max())
    width = len(letters) // len(text) * letter.itemsize
    packed = np.zeros(len(letters) + 8, dtype=letter)  # The last row's last word may overhang.
    packed[:-8] = letters
    words = []
    for start in range(0, width, 8):
        word = np.ndarray(len(text), "<u8", packed, start, (width,))
        words.append(word & np.uint64(256 ** min(width - start, 8) - 1))
    return [word for word in words if (word != word[0]).any()] or words[:1]


def several(given: Any) -> list[Any]:
    """Return the columns in `given`, which is one column, a list of them, or a table."""
    if isinstance(given, pd.DataFrame):
        return [column for _, column in given.items()]
    if hasattr(given, "columns"):
        return [
            given[:, j] if hasattr(given, "to_arrow") else given[j] for j in range(given.shape[1])
        ]
    if isinstance(given, np.ndarray) and given.ndim == 2:
        return list(given.T)
    first = given[0] if isinstance(given, list | tuple) and given else None
    nested = pd.api.types.is_list_like(first) and not isinstance(first, tuple)
    return list(given) if nested else [given]


def jointly(*columns: tuple[Codes, int]) -> tuple[Codes, int]:
    """Return one code for each combination of values; any missing part makes it missing."""
    codes, span = columns[0]
    for more, more_span in columns[1:]:
        combined = np.multiply(codes, more_span, dtype=np.int64)
        combined += more
        span *= more_span
        if span > 4 * len(combined):  # Most combinations cannot occur; keep the counts small.
            combined, seen = pd.factorize(combined, size_hint=HASH_SIZE)
            span = len(seen)
        if min(codes.min(), more.min()) < 0:
            combined[(codes < 0) | (more < 0)] = -1
        codes = combined
    return codes, span
