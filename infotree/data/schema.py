"""What a model knows about the table it was trained on."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Kind(StrEnum):
    """How a column's values are compared."""

    NOMINAL = "nominal"  # One of `Column.values`, in no order.
    ORDINAL = "ordinal"  # One of `Column.values`, in that order; a threshold is a position.
    NUMBER = "number"  # A double.
    INTEGER = "integer"  # Whole numbers, some too large for a double.
    DATETIME = "datetime"  # Ticks of `Column.unit` since 1970, in UTC if there is a zone.
    DURATION = "duration"  # Ticks of `Column.unit`.


@dataclass(frozen=True)
class Column:
    """One feature."""

    name: str
    kind: Kind
    values: tuple[Any, ...] = ()  # The declared categories; a value's code is its position.
    unit: str | None = None  # "s", "ms", "us" or "ns"
    zone: str | None = None

    @property
    def has_categories(self) -> bool:
        return self.kind in (Kind.NOMINAL, Kind.ORDINAL)

    @property
    def is_wide(self) -> bool:
        """Whether values are 64-bit integers, which a double may not hold."""
        return self.kind in (Kind.INTEGER, Kind.DATETIME, Kind.DURATION)

    @cached_property
    def codes(self) -> dict[Any, int]:
        return {value: code for code, value in enumerate(self.values)}

    def decode(self, threshold: Any) -> Any:
        """Return a stored threshold as a value of the column: a level, date, duration or number."""
        if self.kind == Kind.ORDINAL:
            return self.values[int(threshold)]
        if self.kind == Kind.DATETIME:
            moment = pd.Timestamp(np.datetime64(threshold, self.unit))  # type: ignore[call-overload]
            return moment.tz_localize("UTC").tz_convert(self.zone) if self.zone else moment
        if self.kind == Kind.DURATION:
            return pd.Timedelta(np.timedelta64(threshold, self.unit))  # type: ignore[call-overload]
        return threshold


@dataclass(frozen=True, eq=False)
class Schema:
    """The features and classes of a training table."""

    columns: tuple[Column, ...]
    classes: NDArray[Any]  # Those observed, sorted, in the labels' own type.
    named: bool = True  # False for arrays, whose columns x0, x1, ... match by position.
    target: str | None = None

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def all_numbers(self) -> bool:
        return all(column.kind == Kind.NUMBER for column in self.columns)
