"""Making probabilities honest, on rows that a model did not learn from."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from infotree.model.ensemble import softmax
from infotree.model.tree import Floats

CAUTION = 2.0  # Nats charged for the square of each change, so that a few rows change little.
SHARPNESS = (0.5, 3.0)  # Its limits. The order of the scores must survive.


class Calibration(NamedTuple):
    """Scores are better as sharpness × score + the class's offset."""

    loss: float
    sharpness: float
    offsets: Floats


def calibration(scores: Floats, labels: NDArray[Any], weights: Floats) -> Calibration:
    """Return the calibration of rows × classes log-probabilities with the least cross-entropy."""
    truth, total = (np.arange(len(labels)), labels), weights.sum()
    plain = np.append(1.0, np.zeros(scores.shape[1]))

    def loss_and_slope(trial: Floats) -> tuple[float, Floats]:
        errors, change = softmax(trial[0] * scores + trial[1:]), trial - plain
        loss = CAUTION * change @ change - weights @ np.log(errors[truth] + np.finfo(float).tiny)
        errors[truth] -= 1
        slope = np.append((weights @ (errors * scores)).sum(), weights @ errors)
        return loss / total, (slope + 2 * CAUTION * change) / total

    bounds = [SHARPNESS, *[(None, None)] * scores.shape[1]]
    found = minimize(loss_and_slope, plain, jac=True, bounds=bounds, tol=1e-7)
    return Calibration(found.fun, float(found.x[0]), found.x[1:])
