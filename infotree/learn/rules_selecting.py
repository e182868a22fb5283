"""Choosing the rules that are worth the bits it takes to state them."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from infotree.learn.rules_bitsets import Bits, RowSets
from infotree.learn.rules_generalising import Candidate, error_rate
from infotree.measures.formulas import EPSILON
from infotree.tree.structure import Floats

# Many rules say nearly the same, so a plain code overstates their cost (Quinlan, 1993).
THEORY_SHARE = 0.15
RULE_ERRORS = 1  # What any rule must save besides: one row can always be fitted by luck.
COOLING = 1.5
MOST_ERROR_RATE = 0.45
MOST_SWEEPS = 10


class Selection:
    """A list of candidates, the most accurate first, of which some are switched on."""

    def __init__(
        self, candidates: list[Candidate], holds: Bits, costs: Sequence[float], sets: RowSets
    ) -> None:
        """`holds` and `costs` give each condition's rows, and the bits needed to state it."""
        self.sets = sets
        found: dict[tuple[int, bytes], tuple[float, float, float, Candidate]] = {}
        shares = sets.totals / sets.totals.sum()
        for each in candidates:
            cover = np.bitwise_and.reduce(holds[list(each.premise)])
            weights = sets.by_word(cover)
            weight, right = weights.sum(), weights[sets.words_of(each.label)].sum()
            if right <= weight * shares[each.label] + EPSILON:  # It is no better than guessing.
                continue
            # The order of a rule's conditions carries no information.
            bits = sum(costs[c] for c in each.premise) - math.log2(
                math.factorial(len(each.premise))
            )
            key = each.label, hashlib.sha1(cover, usedforsecurity=False).digest()
            if key not in found or bits < found[key][1] - EPSILON:
                found[key] = error_rate(weight, right), max(bits, 0), right, each
        ranked = sorted(found.values(), key=lambda each: (round(each[0], 12), round(each[1], 6)))
        self.candidates = [each[3] for each in ranked]
        self._bits = np.array([each[1] for each in ranked])
        self._right = np.array([each[2] for each in ranked])
        self._covers = [np.bitwise_and.reduce(holds[list(c.premise)]) for c in self.candidates]
        self._on = np.zeros(len(ranked), dtype=bool)

    def chosen(self) -> list[Candidate]:
        """Return a list that no single rule can join or leave without a longer description.

        Prices start high and fall, so that broad rules get in before narrow ones can displace
        them. Until the end a row that no rule covers counts as an error, so every class gets rules.
        """
        if not self.candidates:
            return []
        prices = RULE_ERRORS + THEORY_SHARE * self._bits / self._bits_per_error()
        right = np.zeros(self.sets.n_words, np.uint64)
        for power in range(int(math.log(max((self._right / prices).max(), 1), COOLING)), 0, -1):
            self._sweep(prices * COOLING**power, right)
        default = self.sets.words_of(int(self.sets.totals.argmax()))
        right[default] = self.sets.everything[default]
        for _ in range(MOST_SWEEPS):
            if not self._sweep(prices, right):
                break
        return [self.candidates[place] for place in np.flatnonzero(self._on)]

    def _bits_per_error(self) -> float:
        """Return what it costs to correct one row, at the error rate of all the candidates."""
        right = np.zeros(self.sets.n_words, np.uint64)
        default = self.sets.words_of(int(self.sets.totals.argmax()))
        right[default] = self.sets.everything[default]
        for place in reversed(range(len(self.candidates))):
            self._put_first(place, right)
        total = self.sets.totals.sum()
        rate = min((total - self.sets.by_word(right).sum() + 1) / (total + 2), MOST_ERROR_RATE)
        return math.log2((1 - rate) / rate * (len(self.sets.totals) - 1))

    def _put_first(self, place: int, right: Bits) -> None:
        """Update the rows that a list gets right, for one more rule at its head."""
        cover, words = self._covers[place], self.sets.words_of(self.candidates[place].label)
        right &= ~cover
        right[words] |= cover[words]

    def _sweep(self, prices: Floats, right_by_default: Bits) -> bool:
        """From last to first, keep each rule if it saves more errors than its price."""
        before, sets = self._on.copy(), self.sets
        reaching = [sets.everything]  # The rows that get past each chosen rule.
        for place in np.flatnonzero(before):
            reaching.append(reaching[-1] & ~self._covers[place])
        n_earlier = (before.cumsum() - before).tolist()
        right = right_by_default.copy()
        self._on[:] = False
        for place in np.flatnonzero(self._right > prices)[::-1].tolist():
            decided = self._covers[place] & reaching[n_earlier[place]]
            words = sets.words_of(self.candidates[place].label)
            # The rows of its class that are now wrong, and those of other classes that are right.
            changed = decided & right
            changed[words] ^= decided[words]
            weights = sets.by_word(changed)
            if 2 * weights[words].sum() - weights.sum() > prices[place] + EPSILON:
                self._on[place] = True
                self._put_first(place, right)
        return bool((self._on != before).any())
