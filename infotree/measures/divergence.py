"""How far one distribution is from another."""

from typing import Any

from infotree.measures.distributions import aligned, in_base
from infotree.measures.shannon import self_information


def cross_entropy(p: Any, q: Any, *, base: float = 2) -> float:
    """Return −Σ p·log q: the mean surprise of someone who expects `q` when the truth is `p`.

    >>> cross_entropy([0.5, 0.5], [0.25, 0.75]) > 1
    True
    """
    p, q = aligned(p, q)
    return float(p[p > 0] @ self_information(q[p > 0], base=base))


def kl_divergence(p: Any, q: Any, *, base: float = 2) -> float:
    """Return Σ p·log(p/q): the extra surprise from expecting `q` when the truth is `p`.

    >>> kl_divergence({"heads": 1.0}, {"tails": 0.5, "heads": 0.5})
    1.0
    """
    p, q = aligned(p, q)
    p, q = p[p > 0], q[p > 0]
    bits = p @ (self_information(q) - self_information(p))
    return float(in_base(max(bits, 0.0), base))  # Rounding can fall just below zero.
