"""Choosing the rules that are worth the bits it takes to state them."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from infotree.engine.rule_cover import Listing, sweep
from infotree.learners.rules.bitsets import Bits, RowSets
from infotree.learners.rules.generalising import TIE, Candidate, error_rate
from infotree.measures.formulas import EPSILON
from infotree.model.tree import Floats, Indices

# Many rules say nearly the same, so a plain code overstates their cost, as C4.5 also assumes.
THEORY_SHARE = 0.1
RULE_ERRORS = 1  # What any rule must save besides: one row can always be fitted by luck.
COOLING = 1.5
EXCEPTION_PRICE = 2  # A rule that jumps the queue has had a second chance to look good.
MOST_ERROR_RATE = 0.45
MOST_SWEEPS = 10


class Choice:
    """Rules in a fixed order, of which some are chosen."""

    def __init__(self, rules: list[Candidate], holds: Bits, sets: RowSets) -> None:
        self.sets = sets
        self.covers = np.array([_cover(rule, holds) for rule in rules], np.int64)
        self.labels = np.array([rule.label for rule in rules], np.int64)
        self.most_saved = np.array([rule.right for rule in rules])
        self.chosen = np.zeros(len(rules), np.int64)

    def sweep(self, prices: Floats, right: Bits) -> float:
        """Choose again, from last to first, and return the errors saved.

        `right` holds the rows that get their own class without these rules, and then with them.
        """
        n_words = self.sets.n_words
        prices = np.where(self.most_saved > prices, prices + EPSILON, np.inf)
        reaching = np.empty((self.chosen.sum() + 1) * n_words, np.int64)
        listing = Listing(self.covers.ravel(), self.labels, prices, self.chosen, right, reaching)
        return sweep(self.sets.words, listing, n_words, len(prices))

    def settle(self, prices: Floats, by_default: Bits) -> Bits:
        """Sweep until nothing changes, and return the rows that then get their own class."""
        for _ in range(MOST_SWEEPS):
            before, right = self.chosen.copy(), by_default.copy()
            self.sweep(prices, right)
            if (self.chosen == before).all():
                break
        return right

    def take(self) -> Indices:
        """Return the positions of the chosen rules, and start afresh."""
        places = np.flatnonzero(self.chosen)
        self.chosen[:] = 0
        return places


def selected(
    candidates: list[Candidate], holds: Bits, condition_bits: Sequence[float], sets: RowSets
) -> list[Candidate]:
    """Return a list in which every rule saves more errors than its length is worth."""
    ranked = _ranked(candidates, holds, condition_bits, sets)
    rules = [rule for rule, _ in ranked]
    choice, by_default = Choice(rules, holds, sets), sets.of_class(int(sets.totals.argmax()))

    # What an error costs in bits depends on how common errors are: take the rate of all the rules.
    total, saved = sets.totals.sum(), choice.sweep(np.full(len(rules), -np.inf), by_default.copy())
    choice.take()
    rate = min((max(total - sets.totals.max() - saved, 0) + 1) / (total + 2), MOST_ERROR_RATE)
    error_bits = math.log2((1 - rate) / rate * (len(sets.totals) - 1))
    prices = RULE_ERRORS + THEORY_SHARE * np.array([bits for _, bits in ranked]) / error_bits

    # Prices start high and fall, so that broad rules get in before narrow ones can displace them.
    # Meanwhile a row that no rule covers counts as an error, so that every class gets rules.
    for power in range(int(math.log((choice.most_saved / prices).max(initial=1), COOLING)), 0, -1):
        choice.sweep(prices * COOLING**power, np.zeros_like(by_default))
    right = choice.settle(prices, by_default)
    main = choice.take()

    # A broad rule can be more accurate than its own exceptions, which must still come before it.
    choice.settle(EXCEPTION_PRICE * prices, right)
    places = np.append(choice.take(), main)
    final = Choice([rules[place] for place in places], holds, sets)
    final.chosen[:] = 1
    final.settle(prices[places], by_default)
    return [rules[place] for place in places[final.take()]]


def _cover(rule: Candidate, holds: Bits) -> Bits:
    return np.bitwise_and.reduce(holds[list(rule.premise)])


def _ranked(
    candidates: list[Candidate], holds: Bits, condition_bits: Sequence[float], sets: RowSets
) -> list[tuple[Candidate, float]]:
    """Return the rules that beat guessing and their bits; of those that agree, the shortest."""
    shares = (sets.totals / sets.totals.sum()).tolist()
    found: dict[tuple[int, bytes], tuple[Candidate, float]] = {}
    for rule in candidates:
        if rule.right > (rule.wrong + rule.right) * shares[rule.label] + EPSILON:
            # The order of a rule's conditions carries no information.
            orders = math.log2(math.factorial(len(rule.premise)))
            bits = max(sum(condition_bits[each] for each in rule.premise) - orders, 0)
            key = rule.label, hashlib.sha1(_cover(rule, holds).data, usedforsecurity=False).digest()
            if key not in found or bits < found[key][1] - EPSILON:
                found[key] = rule, bits

    def rank(item: tuple[Candidate, float]) -> tuple[int, int]:
        rule, bits = item
        return round(error_rate(rule.wrong, rule.right) / TIE), round(bits / EPSILON)

    return sorted(found.values(), key=rank)
