"""Quick logarithms. In a loop, a call to the C library costs more than its arithmetic."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from infotree.engine.jit.types import Pointer, inlined
from infotree.measures.formulas import EPSILON, xlog2x

N_TERMS = 2**18
# The mantissas are divided into 256 ranges, each with the reciprocal and logarithm of its middle.
RECIPROCALS = 1 / (1 + (np.arange(256) + 0.5) / 256)
LOGARITHMS = -np.log2(RECIPROCALS)
PER_NAT = 1 / math.log(2)


@cache
def whole_terms() -> NDArray[np.float64]:
    """Return xlog2x of the first whole numbers."""
    return xlog2x(np.arange(N_TERMS, dtype=np.float64))


@inlined
def log2(x: float) -> float:
    """Return the logarithm of a positive number, to within rounding error.

    >>> max(abs(log2(x) - math.log2(x)) for x in np.geomspace(1e-6, 1e9, 999)) < 1e-14
    np.True_
    """
    bits = np.float64(x).view(np.int64)
    place, mantissa = bits >> 44 & 255, np.int64(bits & (2**52 - 1) | 1023 << 52).view(np.float64)
    r = mantissa * RECIPROCALS[place] - 1  # So small that five terms of ln(1 + r) are exact.
    nats = r * (1 + r * (-1 / 2 + r * (1 / 3 + r * (-1 / 4 + r * (1 / 5)))))
    return (bits >> 52) - 1023 + LOGARITHMS[place] + nats * PER_NAT


def term(terms: Pointer, x: float) -> float:
    """Return xlog2x(x), or 0 for a weight that is only rounding error."""
    whole = int(x)
    if whole == x and 0 <= whole < N_TERMS:
        return terms[whole]
    return x * log2(x) if x >= EPSILON else 0.0
