"""95% confidence intervals."""

from statistics import NormalDist
from typing import Any

import numpy as np

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


def wilson(share: Any, n: Any) -> tuple[Any, Any]:
    """Return Wilson's (1927) interval for a share of `n` rows, which need not be whole.

    >>> [round(float(end), 3) for end in wilson(0.6, 5)]
    [0.231, 0.882]
    """
    pull = Z**2 / n
    middle, spread = share + pull / 2, np.sqrt(share * (1 - share) * pull + pull**2 / 4)
    low, high = (middle - spread) / (1 + pull), (middle + spread) / (1 + pull)
    return np.clip(low, 0, share), np.clip(high, share, 1)
