"""C4.5's pruning when mistakes differ in cost: it weighs costs where it would count errors.

`costs` is the matrix [true class, predicted class] as `in_errors` returns it. It is empty if every
mistake costs 1, and then these functions give C4.5's own figures.
"""

import math
from typing import Any

import numpy as np

from infotree.algorithms.c45 import estimated_errors
from infotree.algorithms.criteria import Counts, errors, total


def in_errors(matrix: Any) -> Any:
    """Return what each answer costs beyond the best, in units of the cheapest mistake; flat."""
    if matrix is None:
        return np.zeros(0)
    regrets = (matrix - matrix.min(axis=1, keepdims=True)).ravel()
    return regrets / regrets.min(where=regrets > 0, initial=max(regrets.max(), 1))


def cheapest_class(counts: Counts, costs: Any) -> tuple[int, float]:
    """Return the class that a leaf should predict, and what its training rows then cost."""
    k, cheapest, least = len(counts), 0, math.inf
    for predicted in range(k):
        cost = 0.0
        for true in range(k):
            cost += counts[true] * costs[true * k + predicted]
        if cost < least:
            cheapest, least = predicted, cost
    return cheapest, least


def training_cost(counts: Counts, costs: Any) -> float:
    return cheapest_class(counts, costs)[1] if len(costs) else errors(counts)


def mistakes(counts: Counts, costs: Any) -> tuple[float, float]:
    """Return a leaf's errors, and the price of one more.

    That is the mean cost of those that it makes and of one typical mistake, as it may make none.
    """
    if not len(costs):
        return errors(counts), 1.0
    k, typical = len(counts), 0.0
    predicted, cost = cheapest_class(counts, costs)
    for true in range(k):
        typical += costs[true * k + predicted] / max(k - 1, 1)
    wrong = total(counts) - counts[predicted]
    return wrong, (cost + typical) / (wrong + 1)


def estimated_cost(counts: Counts, costs: Any, confidence: float, z: float) -> float:
    """Return a leaf's training cost, plus the price of the further errors that C4.5 expects."""
    wrong, price = mistakes(counts, costs)
    further = estimated_errors(total(counts), wrong, confidence, z) - wrong
    return training_cost(counts, costs) + price * further
