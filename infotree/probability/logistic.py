"""The conditional maximum-entropy model: p(class | x) = softmax(x·weights + bias).

With two classes the first one's score is held at 0, which makes the softmax a sigmoid.
"""

import warnings
from typing import Any

import numpy as np
from scipy import sparse

from infotree.measures.distributions import Floats

MAX_ROUNDS, STEPS_PER_ROUND = 25, 40
# Whitened, a coefficient's unit is about its standard error. The search ends at this slope.
TOLERANCE = 1e-9
SETTLED = 1e-10  # nats; a round that gains less is the last.
# Terms in under this share of the rows, or past so many, hardly overlap and are only scaled.
RARE, MOST_WHITENED = 0.001, 1000
DAMPING = 1e-10  # Keeps terms that repeat others from making the whitening singular.


def log_probabilities(scores: Floats) -> Floats:
    """Return each class's natural log probability, from one row of scores per class (or one)."""
    if len(scores) == 1:
        scores = np.concatenate([np.zeros_like(scores), scores])
    scores = scores - scores.max(axis=0)
    return scores - np.log(np.exp(scores).sum(axis=0))


def minimise_cross_entropy(
    design: Any, labels: Any, n_classes: int, weights: Floats, penalties: Floats
) -> tuple[Floats, int]:
    """Return the coefficients (scores × terms) of least penalised loss, and the steps taken.

    The loss is Σ weight·(−log p(label | row)) + ½ Σ penalty·coefficient². `design` is a dense or
    sparse terms × rows matrix. A penalty for each term is what lets the caller standardise the
    terms without moving the optimum, and is why this uses scipy's L-BFGS and not scikit-learn's.
    """
    from scipy.optimize import minimize

    n_scores = 1 if n_classes == 2 else n_classes
    cells, by_row = (labels, np.arange(len(labels))), design.T
    coefficients, steps = np.zeros((n_scores, len(penalties))), 0

    def change_in_loss(flat: Floats) -> tuple[float, Floats]:
        """Measured from the round's start, the loss keeps the digits that tell the last steps."""
        move = flat.reshape(n_scores, -1) @ whitening
        log_p = log_probabilities(scores + move @ design)
        change = (
            weights @ (start - log_p[cells]) + (penalties * move * (coefficients + move / 2)).sum()
        )
        errors = np.exp(log_p)
        errors[cells] -= 1
        gradient = (errors[-n_scores:] * weights) @ by_row + penalties * (coefficients + move)
        return change, (gradient @ whitening.T).ravel()

    # The curvature changes as the fit improves, so the terms are whitened anew for each round.
    for _ in range(MAX_ROUNDS):
        log_p = log_probabilities(scores := coefficients @ design)
        start, p = log_p[cells], np.exp(log_p)
        whitening = _whitening(design, weights * (p * (1 - p)).mean(axis=0), penalties)
        options = {"maxiter": STEPS_PER_ROUND, "maxcor": 20, "ftol": 0, "gtol": TOLERANCE}
        found = minimize(
            change_in_loss,
            np.zeros(coefficients.size),
            jac=True,
            method="L-BFGS-B",
            options=options,
        )
        coefficients = coefficients + found.x.reshape(n_scores, -1) @ whitening
        steps += found.nit
        if -found.fun <= SETTLED:
            return coefficients, max(steps, 1)
    from sklearn.exceptions import ConvergenceWarning

    message = f"The weights were still moving after {steps} steps; lower C to restrain them."
    warnings.warn(message, ConvergenceWarning, stacklevel=4)
    return coefficients, steps


def _whitening(design: Any, curvatures: Floats, penalties: Floats) -> Any:
    """Return the map to coefficients from coordinates in which the loss is nearly round."""
    scales = ((design * design) @ curvatures + penalties + DAMPING) ** -0.5
    filled = (design != 0).sum(axis=1)
    order = np.argsort(-filled, kind="stable")
    common = order[: min(np.count_nonzero(filled > RARE * len(curvatures)), MOST_WHITENED)]
    terms = design[common]
    hessian = (terms * curvatures) @ terms.T + np.diag(penalties[common])
    values, axes = np.linalg.eigh(hessian * scales[common] * scales[common, None])
    mixed = (axes * (values.clip(min=0) + DAMPING) ** -0.5).T
    blocks = sparse.block_diag([mixed, sparse.eye_array(len(order) - len(common))], format="csc")
    whitening = blocks[:, order.argsort()] * scales
    return whitening.toarray() if isinstance(design, np.ndarray) else whitening.tocsr()
