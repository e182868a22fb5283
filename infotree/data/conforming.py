"""Reading new rows the way a model's training columns were read."""

import difflib
import warnings
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from infotree.data.schema import Column, Kind
from infotree.data.tables import listed
from infotree.data.values import (
    LEADING_ZERO,
    Numbers,
    distinct,
    numbers_of,
    parsed,
    plain,
    spelled_numbers,
    ticks_of,
)

UNDECLARED = -1  # The code of a category that training never declared.
TRUTH = {"true": True, "false": False}
SPELLINGS_SEARCHED = 5_000
STOPS_AT_NODE = "Such a row takes the class distribution of the node that tests the column."


class UnseenValueWarning(UserWarning):
    """A column holds categories that the model was not trained with."""


def conform(column: Column, values: Any) -> tuple[Numbers, list[Any]]:
    """Return values in the terms of the column's thresholds and codes, and any undeclared ones."""
    try:
        if column.has_categories:
            return _codes(column, *distinct(values))
        values = plain(values)
        if column.kind in (Kind.DATETIME, Kind.DURATION):
            return _ticks(column, values), []
        return _numbers(column, values), []
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"Cannot use column {column.name!r}: {error}.") from None


def warn_of_unseen(unseen: list[tuple[Column, list[Any]]], outcome: str = STOPS_AT_NODE) -> None:
    """Give one warning for all the undeclared categories, with the nearest known spellings."""
    parts = []
    for column, values in unseen:
        known = {str(value).casefold(): value for value in column.values[:SPELLINGS_SEARCHED]}
        shown = []
        for value in values[:3]:
            near = difflib.get_close_matches(str(value).casefold(), known, n=1, cutoff=0.3)
            shown.append(f"{value!r}" + (f" (nearest known: {known[near[0]]!r})" if near else ""))
        more = f" and {len(values) - 3:,} more" if len(values) > 3 else ""
        parts.append(f"column {column.name!r} holds {', '.join(shown)}{more}")
    if parts:
        warnings.warn(
            f"Values not seen in training: {'; '.join(parts)}. {outcome}",
            UnseenValueWarning,
            stacklevel=2,
        )


def _codes(column: Column, codes: NDArray[Any], found: list[Any]) -> tuple[Numbers, list[Any]]:
    lookup = np.array([*(column.codes.get(value, UNDECLARED) for value in found), np.nan])
    unseen = []
    if (strangers := np.flatnonzero(lookup == UNDECLARED)).size:
        # A categorical may declare values that no row has.
        strangers = strangers[np.bincount(codes[codes >= 0], minlength=len(found))[strangers] > 0]
        lookup[strangers] = _retyped(column, [found[code] for code in strangers])
        unseen = [found[code] for code in strangers if lookup[code] == UNDECLARED]
    return Numbers(lookup.take(codes, mode="wrap")), unseen


def meaning_of(value: Any) -> Any:
    """Return the truth value or number that text spells, and otherwise `value`."""
    return TRUTH.get(value.strip().lower(), parsed(value)) if isinstance(value, str) else value


def _retyped(column: Column, strangers: list[Any]) -> list[float]:
    """Return the codes of values that were text in training and are not now, or the reverse."""
    spellings: dict[Any, list[str]] = {}
    if not all(isinstance(value, str) for value in strangers):
        for value in column.values:
            if isinstance(value, str):
                spellings.setdefault(meaning_of(value), []).append(value)
    worded = any(isinstance(value, str) for value in column.values)
    # Levels such as intervals and dates come back from a file as text.
    by_text = {} if worded else {str(value): code for value, code in column.codes.items()}
    codes: list[float] = []
    for value in strangers:
        if isinstance(value, str):
            meaning = meaning_of(value)
            missing = not worded and pd.isna(meaning)
            codes.append(
                np.nan if missing else column.codes.get(meaning, by_text.get(value, UNDECLARED))
            )
            continue
        texts = spellings.get(value, [])
        if len(texts) > 1 or any(map(LEADING_ZERO.match, texts)):
            raise ValueError(
                f"it holds {value!r} where training had the text {listed(texts)}. "
                "Read the column as text"
            )
        codes.append(column.codes.get(texts[0] if texts else str(value), UNDECLARED))
    return codes


def _numbers(column: Column, values: Any) -> Numbers:
    if values.dtype.kind in "iufb":
        numbers = numbers_of(values)
    else:
        codes, found = distinct(values)
        if words := [
            v for v in found if isinstance(v, complex) or not isinstance(parsed(v), Number)
        ]:
            raise ValueError(
                f"it was numeric in training but holds {listed(words, 3)}. "
                "Give numbers, or leave unknown values empty"
            )
        numbers = spelled_numbers(codes, found)
    if column.kind == Kind.INTEGER and numbers.values.dtype.kind == "f":
        if (rounded := np.abs(numbers.values) > 2**53).any():
            raise ValueError(
                f"it held large integers in training, and a float such as "
                f"{numbers.values[rounded][0]:.0f} may have lost digits. Give integers"
            )
        missing = np.isnan(numbers.values)
        return Numbers(np.ceil(np.where(missing, 0, numbers.values)).astype(np.int64), missing)
    return numbers


def _ticks(column: Column, values: Any) -> Numbers:
    missing = np.asarray(pd.isna(values))
    if missing.all():
        return Numbers(np.zeros(len(values), dtype=np.int64), missing)
    dates = column.kind == Kind.DATETIME
    if values.dtype.kind in "iufb" or values.dtype.kind == ("m" if dates else "M"):
        raise ValueError(
            f"it held a {column.kind} in training but is {values.dtype} now. Convert it"
        )
    if values.dtype.kind not in "mM":
        values = np.asarray(values, dtype=object)
        try:
            values = (
                pd.to_datetime(values, format="ISO8601", utc=_has_offset(values[~missing][0]))
                if dates
                else pd.to_timedelta(values)
            )
        except ValueError:
            example = "2024-01-31" if dates else "2 days 03:00:00"
            raise ValueError(
                f"it held a {column.kind} in training, and text is read only in the form "
                f"{example}. Convert it first"
            ) from None
    moments = pd.Index(values)
    if dates and moments.tz is not None:
        if not column.zone:
            raise ValueError("it had no time zone in training. Remove it with dt.tz_localize(None)")
        moments = moments.tz_convert(None)
    elif column.zone:
        moments = moments.tz_localize(column.zone).tz_convert(None)
    # Rounding up keeps "x ≤ threshold" exact when the new unit is finer.
    return ticks_of(moments.ceil(column.unit).as_unit(column.unit))


def _has_offset(moment: Any) -> bool:
    return pd.Timestamp(moment).tzinfo is not None
