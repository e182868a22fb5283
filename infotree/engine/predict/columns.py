"""The columns of new rows, as the kernels read them: where they lie, in their own types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from infotree.data.rows import Rows
from infotree.data.values import Numbers
from infotree.engine.predict.kernel import COLUMN, COLUMN_TYPES

KINDS = {np.dtype(each): kind for kind, each in enumerate(COLUMN_TYPES)}
KINDS[np.dtype(bool)] = KINDS[np.dtype(np.uint8)]
WORTH_READING_IN_PLACE = 1_000  # Fewer rows of an array are copied, which is one call for all.


def comparable(rows: Rows, feature: int, wide_thresholds: list[int] | None) -> NDArray[Any]:
    """Return a column to compare with the steps' thresholds.

    A double may not hold a wide column's values, so they become places among its thresholds.
    """
    numbers = rows.column(feature)
    if wide_thresholds is not None:
        values = numbers.values.astype(np.int64) if numbers.values.dtype == bool else numbers.values
        limits = np.iinfo(values.dtype)
        held = [min(t, limits.max) for t in wide_thresholds if t >= limits.min]
        places = np.array(held, values.dtype).searchsorted(values)
        numbers = Numbers(places + len(wide_thresholds) - len(held), numbers.missing)
    values = numbers.doubles()
    return values if values.dtype in KINDS else values.astype(np.float64)


class ColumnsInPlace:
    """COLUMN records, and the arrays that they point into."""

    def __init__(self, rows: Rows, features: list[int], wide: dict[int, list[int]]) -> None:
        few = len(rows) < WORTH_READING_IN_PLACE and not wide
        if few and (matrix := rows.numeric_matrix(features)):
            self._arrays = block = matrix(slice(None))
            self.records = np.zeros(len(features), COLUMN)
            self.records["address"] = block.ctypes.data + block.strides[0] * np.arange(len(block))
            self.records["stride"] = block.strides[1]
        else:
            self._arrays = [comparable(rows, j, wide.get(j)) for j in features]
            found = [(a.ctypes.data, a.strides[0], KINDS[a.dtype]) for a in self._arrays]
            self.records = np.array(found, COLUMN)
