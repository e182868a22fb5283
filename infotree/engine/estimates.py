"""C4.5's pessimistic estimate of a leaf's errors on new rows."""

import math

from infotree.measures.formulas import EPSILON


def upper_limit(weight: float, errors: float, z: float) -> float:
    """Return the upper confidence limit on one or more errors, by the normal approximation."""
    h = errors + 0.5
    if h >= weight:
        return max(weight, errors)
    spread = z * math.sqrt(h * (1 - h / weight) + z * z / 4)
    return weight * (h + z * z / 2 + spread) / (weight + z * z)


def estimated_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """Return the errors expected of a leaf, where z is the normal quantile of 1 − confidence.

    >>> round(estimated_errors(6, 0, 0.25, 0.6745), 3)
    1.238
    """
    if weight < EPSILON:
        return 0.0
    if errors >= 1:
        return upper_limit(weight, errors, z)
    # For no errors the binomial limit is exact; up to one error, C4.5 interpolates.
    return (1 - errors) * weight * (1 - confidence ** (1 / weight)) + errors * upper_limit(
        weight, 1.0, z
    )
