"""Undirected models: p(x) = Π φ(clique) / Z."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from infotree.measures.distributions import in_base
from infotree.probability.factor import Factor, merged_states
from infotree.probability.structured import Structured


class MarkovNetwork(Structured):
    """The distribution proportional to a product of factors, one for each clique.

    >>> agree = [[2, 1], [1, 2]]
    >>> chain = MarkovNetwork([Factor(["A", "B"], agree), Factor(["B", "C"], agree)])
    >>> round(chain.partition_function(), 9), chain.n_parameters, chain.n_parameters_full
    (18.0, 5, 7)
    """

    def __init__(self, factors: Iterable[Factor]) -> None:
        factors = list(factors)
        self.states = merged_states(factors)
        self.factors = tuple(factor.reordered(self.states) for factor in factors)
        self._tables = [table for factor in self.factors for table in factor._tables]

    def partition_function(self) -> float:
        """Return Z: the product of the factors, summed over every combination of states."""
        bits = self.log_partition_function()
        if math.isfinite(bits) and not -1022 <= bits < 1024:
            raise ValueError(f"Z is 2**{bits:.0f}, beyond a float; use log_partition_function().")
        return 2.0**bits

    def log_partition_function(self, *, base: float = 2) -> float:
        """Return log Z."""
        return float(in_base(self._weights([], {}).logs / math.log(2), base))

    @property
    def n_parameters(self) -> int:
        """How many numbers it takes to pick one of the distributions with these cliques.

        That is fewer than the factors' cells, since weight can move between factors that overlap.
        With each variable's first state as the baseline, a cell stands for an interaction among
        the variables that are in another state, and each interaction counts once.
        """
        count = sum(len(states) - 1 for states in self.states.values())
        earlier: dict[frozenset[Any], list[Factor]] = defaultdict(list)
        for factor in self.factors:
            pairs = [frozenset(pair) for pair in combinations(factor.variables, 2)]
            overlapping = {other for pair in pairs for other in earlier[pair]}
            new = np.ones(factor.values.shape, dtype=bool)
            for counted in [*([v] for v in factor.variables), *(f.variables for f in overlapping)]:
                new[tuple(slice(None) if v in counted else 0 for v in factor.variables)] = False
            if pairs and new.any():
                count += int(new.sum())
                for pair in pairs:
                    earlier[pair].append(factor)
        return count
