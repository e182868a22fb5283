"""Choosing the rules that are worth the bits it takes to state them."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from infotree.engine.covering import Listing, sweep
from infotree.learn.rules_bitsets import Bits, RowSets
from infotree.learn.rules_generalising import TIE, Candidate, error_rate
from infotree.measures.formulas import EPSILON
from infotree.tree.structure import Floats

# Many rules say nearly the same, so a plain code overstates their cost, as C4.5 also assumes.
THEORY_SHARE = 0.1
RULE_ERRORS = 1  # What any rule must save besides: one row can always be fitted by luck.
COOLING = 1.5
MOST_ERROR_RATE = 0.45
MOST_SWEEPS = 10


def selected(
    candidates: list[Candidate], holds: Bits, condition_bits: Sequence[float], sets: RowSets
) -> list[Candidate]:
    """Return a list, the most accurate first, that no one rule can profitably join or leave.

    Prices start high and fall, so that broad rules get in before narrow ones can displace them.
    Until the end, a row that no rule covers counts as an error, so that every class gets rules.
    """
    ranked = _ranked(candidates, holds, condition_bits, sets)
    if not ranked:
        return []
    rules = [rule for rule, _ in ranked]
    covers = np.concatenate([_cover(rule, holds) for rule in rules])
    labels, most = np.array([r.label for r in rules], np.int64), np.array([r.right for r in rules])
    chosen = np.zeros(len(rules), np.int64)

    def choose(prices: Floats, right: Bits) -> float:
        prices = np.where(most > prices, prices + EPSILON, np.inf)
        reaching = np.empty((chosen.sum() + 1) * sets.n_words, np.int64)
        listing = Listing(covers, labels, prices, chosen, right.copy(), reaching)
        return sweep.runner(covers.size)(sets.words, listing, sets.n_words, len(rules))

    by_default = sets.of_class(int(sets.totals.argmax()))
    # What an error costs in bits depends on how common errors are: take the rate of all the rules.
    total = sets.totals.sum()
    errors = total - sets.totals.max() - choose(np.full(len(rules), -np.inf), by_default)
    rate = min((max(errors, 0) + 1) / (total + 2), MOST_ERROR_RATE)
    error_bits = math.log2((1 - rate) / rate * (len(sets.totals) - 1))
    prices = RULE_ERRORS + THEORY_SHARE * np.array([bits for _, bits in ranked]) / error_bits

    chosen[:] = 0
    for power in range(int(math.log(max((most / prices).max(), 1), COOLING)), 0, -1):
        choose(prices * COOLING**power, np.zeros_like(by_default))
    for _ in range(MOST_SWEEPS):
        before = chosen.copy()
        choose(prices, by_default)
        if (chosen == before).all():
            break
    return [rules[place] for place in np.flatnonzero(chosen)]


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
