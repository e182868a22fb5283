"""The conditional maximum-entropy model: p(class | x) = softmax(x·weights + bias).

With two classes the first one's score is held at 0, which makes the softmax a sigmoid.
"""

import warnings
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse.linalg import LinearOperator, cg

from infotree.measures.distributions import Floats

MAX_STEPS = 200
# Up to this many coefficients it pays to form a Hessian, from this many rows for each.
DIRECT_SIZE, ROWS_PER_COEFFICIENT = 500, 20
FEWEST_SAMPLED = 2000
MAX_INNER_STEPS = 1000
# A Newton step that promises a fall of less than this share of the loss is the last.
TOLERANCE = 1e-11
DAMPING = 1e-13
# Classes that a plane separates have no unpenalised optimum; stop at this many nats per row.
SEPARATED = 1e-12
SMALLEST_STEP = 2.0**-40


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
    terms without moving the optimum, and is why this does not use scikit-learn's solvers.
    """
    n_scores = 1 if n_classes == 2 else n_classes
    cells = (labels, np.arange(len(labels)))
    squares = design * design

    def loss_at(coefficients: Floats) -> tuple[float, Floats]:
        log_p = log_probabilities(coefficients @ design)
        return (penalties * coefficients**2).sum() / 2 - weights @ log_p[cells], log_p

    coefficients = np.zeros((n_scores, len(penalties)))
    loss, log_p = loss_at(coefficients)
    promise = loss
    for steps in range(1, MAX_STEPS + 1):
        errors = np.exp(log_p)
        p = errors[-n_scores:].copy()
        errors[cells] -= 1
        gradient = (errors[-n_scores:] * weights) @ design.T + penalties * coefficients
        diagonal = (p * (1 - p) * weights) @ squares.T + penalties
        # Far from the optimum a rough direction does as well as an exact one.
        roughness = float(np.clip((promise / loss) ** 0.5, 1e-4, 0.1))
        step = _newton_step(design, p, weights, penalties, gradient, diagonal, roughness)
        promise = -float((gradient * step).sum())
        if promise <= TOLERANCE * loss:
            return coefficients + step, steps
        size = 1.0
        while not (tried := loss_at(coefficients + size * step))[0] <= loss - size * promise / 10:
            size /= 2
            if size < SMALLEST_STEP:  # Rounding hides whatever fall is left.
                return coefficients, steps
        coefficients, (loss, log_p) = coefficients + size * step, tried
        if loss <= SEPARATED * weights.sum():
            return coefficients, steps
    from sklearn.exceptions import ConvergenceWarning

    message = f"The weights were still moving after {MAX_STEPS} steps; lower C to restrain them."
    warnings.warn(message, ConvergenceWarning, stacklevel=4)
    return coefficients, MAX_STEPS


def _newton_step(
    design: Any,
    p: Floats,
    weights: Floats,
    penalties: Floats,
    gradient: Floats,
    diagonal: Floats,
    roughness: float,
) -> Floats:
    """Solve Hessian·step = −gradient: directly if it is small, else by conjugate gradients.

    These need only a few passes over a long table when a sample's Hessian guides them.
    """
    weighted, by_row = p * weights, design.T
    # A trace of damping stops rounding from driving the step along directions that change nothing.
    damping = DAMPING * ((weighted * (1 - p)).sum() + diagonal) + 1e-300
    scale = (diagonal + damping) ** -0.5

    def curvature(flat: Floats) -> Floats:
        direction = flat.reshape(scale.shape) * scale
        change = direction @ design
        change -= (p * change).sum(axis=0)
        return (((weighted * change) @ by_row + (penalties + damping) * direction) * scale).ravel()

    size, target = scale.size, -(gradient * scale).ravel()
    operator, guide = LinearOperator((size, size), curvature, dtype=np.float64), None
    if size <= DIRECT_SIZE:
        stride = max(len(weights) // max(ROWS_PER_COEFFICIENT * size, FEWEST_SAMPLED), 1)
        hessian = _hessian(design[:, ::stride], p[:, ::stride], weights[::stride] * stride)
        hessian += np.diag((penalties + damping).ravel())
        hessian *= scale.ravel() * scale.reshape(-1, 1)
        # The whole Hessian's diagonal is now 1; the sample's is far less for a term that it missed.
        hessian += np.diag((1 / 2 - hessian.diagonal()).clip(min=0))
        factors = lu_factor(hessian, check_finite=False)
        guide = LinearOperator((size, size), partial(lu_solve, factors), dtype=np.float64)
    if guide and stride == 1:
        flat = guide @ target
    else:
        flat, _ = cg(operator, target, rtol=roughness, maxiter=MAX_INNER_STEPS, M=guide)
    step = flat.reshape(scale.shape) * scale
    # Adding to every class's score changes no probability, and only adds to the penalty.
    return step - step.mean(axis=0) if len(step) > 1 else step


def _hessian(design: Any, p: Floats, weights: Floats) -> Floats:
    """Return Σ weight·(diag(p) − p·pᵀ) ⊗ x·xᵀ over the rows x."""
    terms = design if isinstance(design, np.ndarray) else design.toarray()
    blocks = [(terms * (row * (1 - row) * weights)) @ terms.T for row in p]
    if len(p) == 1:
        return blocks[0]
    roots = ((p * weights**0.5)[:, None] * terms).reshape(-1, len(weights))
    hessian, width = -(roots @ roots.T), len(terms)
    for k, block in enumerate(blocks):
        hessian[k * width : (k + 1) * width, k * width : (k + 1) * width] = block
    return hessian
