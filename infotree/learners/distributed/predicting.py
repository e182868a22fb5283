"""Asking a fitted model about each partition."""

from copy import copy
from typing import Any

import dask
import numpy as np
import pandas as pd

from infotree.data.tables import positions_in, source_of
from infotree.learners.distributed.partitions import Partition, by_partition
from infotree.learners.distributed.passes import shared


def lazily(model: Any, method: str, X: Any) -> Any:
    """Return a method's answers as a Dask Series or, by class, DataFrame with X's index."""
    X = _features(model, X)
    meta = _answers(X._meta, model, method)
    # The copy keeps the answers from changing if the model is fitted again.
    return X.map_partitions(_answers, shared(copy(model)), method, meta=meta)


def accuracy(model: Any, X: Any, y: Any, sample_weight: Any) -> float:
    """Return the share of the weight that the model classifies correctly."""
    tasks = by_partition(_tally, _features(model, X), y, sample_weight, shared(model))
    right, total = np.sum(dask.compute(*tasks), axis=0)
    if not total:
        raise ValueError("X has no rows with any weight. Give at least one.")
    return float(right / total)


def _features(model: Any, X: Any) -> Any:
    """Return only the model's columns, so that Dask reads no others."""
    source, schema = source_of(X._meta), model._fitted_schema()
    positions = positions_in(source, schema, type(model).__name__)
    return X[list(X.columns[positions])] if source.named and schema.named else X


def _answers(X: pd.DataFrame, model: Any, method: str) -> pd.Series | pd.DataFrame:
    answers = getattr(model, method)(X)
    if answers.ndim == 2:
        return pd.DataFrame(answers, X.index, model.classes_)
    name = model.schema_.target if method == "predict" else None
    return pd.Series(answers, X.index, answers.dtype, name)


def _tally(partition: Partition, model: Any) -> tuple[float, float]:
    X, _, weights = partition
    total = len(X) if weights is None else weights.to_numpy(dtype=float).sum()
    return total * model.score(*partition) if total else 0, total
