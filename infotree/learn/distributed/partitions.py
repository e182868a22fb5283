"""Matching each partition of X with its classes and weights."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed

from infotree.data.labels import label_column
from infotree.data.tables import source_of
from infotree.data.values import plain
from infotree.measures.counting import as_column
from infotree.measures.distributions import non_negative
from infotree.tree.structure import Floats


class Part(NamedTuple):
    """The rows of one partition that have any weight."""

    columns: list[Any]
    y: Any
    weights: Floats | None  # The sample weights.
    # The classes and weights of the same rows, with those that `class_weight` leaves out.
    all_y: Any
    all_weights: Floats | None


def check_aligned(X: Any, name: str, column: Any) -> None:
    """Require a Dask Series that is partitioned as X is."""
    if not isinstance(column, dd.Series):
        raise TypeError(
            f"X is a Dask DataFrame, so {name} must be a Dask Series, not a "
            f"{type(column).__name__}. Take both from one frame, as in table['class']."
        )
    if column.npartitions != X.npartitions:
        raise ValueError(
            f"X has {X.npartitions:,} partitions but {name} has {column.npartitions:,}. "
            "Take both from one frame."
        )


def release_memory() -> None:
    """Return what Arrow freed to the system. Dask counts it as used, and would pause the worker."""
    pa.default_memory_pool().release_unused()


def parts_of(X: Any, y: Any, sample_weight: Any, class_weight: Any) -> list[Delayed]:
    """Return a task for each `Part`."""
    check_aligned(X, "y", y)
    if sample_weight is not None:
        check_aligned(X, "sample_weight", sample_weight)
    factors = class_weight if isinstance(class_weight, Mapping) else {}
    left_out = [label for label, factor in factors.items() if factor == 0]
    # In one expression, the three come from the same reading or shuffle of the table.
    parts = dd.map_partitions(
        _part,
        X,
        y,
        sample_weight,
        left_out,
        list(X.columns),
        meta=(None, object),
        enforce_metadata=False,
    )
    return parts.to_delayed()


def _part(
    X: pd.DataFrame, y: pd.Series, sample_weight: Any, left_out: list[Any], names: list[Any]
) -> Part:
    release_memory()
    for name, column in (("y", y), ("sample_weight", sample_weight)):
        if column is not None and len(column) != len(X):
            raise ValueError(
                f"A partition of X has {len(X):,} rows but that of {name} has {len(column):,}. "
                "Take both from one frame."
            )
    keep, weights = np.ones(len(X), dtype=bool), None
    if sample_weight is not None and len(X):
        weights = non_negative(as_column(sample_weight, "sample_weight"), "sample_weight")
        keep = weights > 0
    labels = label_column(y, len(X))[0]
    weighed = labels[keep], None if weights is None else weights[keep]
    if left_out:
        keep &= ~y.isin(left_out).to_numpy(dtype=bool)
    rows = slice(None) if keep.all() else keep
    source = source_of(X if list(X.columns) == names else X[names])
    columns = []
    for j, name in enumerate(source.names):
        try:
            columns.append(plain(source.column(j)[rows]))
        except ValueError as error:
            raise ValueError(f"Cannot use column {name!r}: {error}.") from None
    return Part(columns, labels[rows], None if weights is None else weights[rows], *weighed)
