"""Checking and aligning the probabilities, counts and weights that users give."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Wide enough for single-precision probabilities, narrow enough to catch a forgotten outcome.
SUM_TOLERANCE = 1e-6


def in_base(bits: Any, base: float) -> Any:
    """Convert bits to the unit of another logarithm base."""
    if not 1 < base < math.inf:
        raise ValueError(f"base must be above 1, such as 2 (bits) or math.e (nats); got {base!r}.")
    return bits / math.log2(base) + 0.0  # Adding zero turns -0.0 into 0.0.


def non_negative(values: Any, name: str) -> Floats:
    """Return `values` as floats, refusing any that is negative, missing or infinite."""
    if isinstance(values, Mapping):
        values = list(values.values())
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only ({error}).") from None
    if array.size == 0:
        raise ValueError(f"{name} is empty; give at least one value.")
    if not (array.min() >= 0 and array.max() < math.inf):
        bad = array[~((array >= 0) & np.isfinite(array))].flat[0]
        raise ValueError(f"{name} holds {bad}; every value must be finite and not negative.")
    return array


def normalised(counts: Floats, name: str) -> Floats:
    """Return non-negative counts as shares of their total."""
    largest = counts.max()
    if largest == 0:
        raise ValueError(f"{name} is all zero; at least one value must be positive.")
    scaled = counts / largest  # The plain total could overflow.
    return scaled / scaled.sum()


def probabilities(values: Any, name: str) -> Floats:
    """Return `values` as a distribution, refusing them unless they sum to 1."""
    array = non_negative(values, name)
    total = array.sum() if array.max() <= 1 + SUM_TOLERANCE else math.inf
    if abs(total - 1) > SUM_TOLERANCE:
        raise ValueError(
            f"{name} must be probabilities that sum to 1, but the sum is "
            f"{sum(array.ravel().tolist()):.9g}. Divide by the sum if these are counts."
        )
    return array / total


def row_weights(weights: Any, n_rows: int, name: str) -> Floats:
    """Return one weight per row, not all zero."""
    array = non_negative(weights, name)
    if array.ndim == 0:
        array = np.full(n_rows, array)
    if array.shape != (n_rows,):
        raise ValueError(
            f"{name} has shape {array.shape}; give one weight for each of {n_rows} rows."
        )
    if not array.any():
        raise ValueError(f"{name} is all zero; at least one weight must be above zero.")
    return array


def aligned(p: Any, q: Any) -> tuple[Floats, Floats]:
    """Return two distributions outcome by outcome; a label absent from one has probability 0."""
    labelled = [isinstance(each, Mapping | pd.Series) for each in (p, q)]
    if all(labelled):
        by_label = dict(p.items()), dict(q.items())
        if (len(p), len(q)) != tuple(map(len, by_label)):
            raise ValueError("p or q repeats a label; give each outcome once.")
        if len(p) and len(q) and by_label[0].keys().isdisjoint(by_label[1]):
            raise ValueError("p and q share no label; spell their outcomes the same way.")
        outcomes = by_label[0] | by_label[1]
        p, q = ([each.get(outcome, 0.0) for outcome in outcomes] for each in by_label)
    elif any(labelled):
        side = p if labelled[0] else q
        if list(side.keys()) != list(range(len(side))):
            raise ValueError("Only one of p and q has labels; label both or neither.")
    p, q = probabilities(p, "p"), probabilities(q, "q")
    if p.shape != q.shape:
        raise ValueError(f"p has shape {p.shape} and q {q.shape}; give both the same outcomes.")
    return p, q
