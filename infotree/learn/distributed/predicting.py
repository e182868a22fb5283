"""Asking a fitted model about each partition."""

from copy import copy
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from infotree.data.tables import positions_in, source_of
from infotree.learn.distributed.partitions import check_aligned
from infotree.learn.distributed.passes import shared


def lazily(model: Any, method: str, X: Any) -> Any:
    """Return a method's answers as a Dask Series or, by class, DataFrame with X's index."""
    X = _features(model, X)
    meta = _answers(X._meta, model, method)
    # The copy keeps the answers from changing if the model is fitted again.
    return X.map_partitions(_answers, shared(copy(model)), method, meta=meta)


def accuracy(model: Any, X: Any, y: Any, sample_weight: Any) -> float:
    """Return the share of the weight that the model classifies correctly."""
    check_aligned(X, "y", y)
    if sample_weight is not None:
        check_aligned(X, "sample_weight", sample_weight)
    meta = {"right": float, "all": float}
    arguments = _features(model, X), y, sample_weight, shared(model)
    totals = dd.map_partitions(_tally, *arguments, meta=meta).compute().sum()
    if not totals["all"]:
        raise ValueError("X has no rows with any weight. Give at least one.")
    return float(totals["right"] / totals["all"])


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


def _tally(X: pd.DataFrame, y: pd.Series, weights: Any, model: Any) -> pd.DataFrame:
    total = len(X) if weights is None else np.sum(weights.to_numpy())
    right = total * model.score(X, y, weights) if total else 0
    return pd.DataFrame({"right": [right], "all": [total]}, dtype=float)
