"""The loops that weigh the rows which rules cover. A set of rows is an array of 64-bit words."""

import math
from typing import NamedTuple

from infotree.engine.jit.kernel import kernel
from infotree.engine.jit.types import (
    Float64s,
    Int64s,
)

WORD = 64
MIXED = 0.0


class Words(NamedTuple):
    """What the bits of a set stand for. Each word holds rows of one class."""

    everything: Int64s  # The set of all rows.
    labels: Int64s
    weights: Float64s  # That of each row in the word, or MIXED.
    row_weights: Float64s


class Premises(NamedTuple):
    """Rules that have the same number of conditions."""

    holds: Int64s  # conditions × words
    conditions: Int64s  # rules × length
    labels: Int64s
    # rules × (length + 1) × 2: the weight of the wrong and the right rows that fail only the
    # condition in that place and, last, of those that fail none.
    tallies: Float64s
    failed_once: Int64s
    failed_twice: Int64s


class Listing(NamedTuple):
    """Rules in order, of which some are chosen."""

    covers: Int64s  # rules × words
    labels: Int64s
    prices: Float64s
    chosen: Int64s
    right: Int64s  # The rows that get their own class from the later rules and the default.
    reaching: Int64s  # (chosen + 1) × words: the rows that get past so many chosen rules.


def _count_bits(bits: int) -> int:
    """Count by adding ever wider fields, a pattern that compiles to one instruction."""
    bits = bits - (bits >> 1 & 0x5555555555555555)
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333)
    bits = bits + (bits >> 4) & 0x0F0F0F0F0F0F0F0F
    return bits * 0x0101010101010101 >> 56 & 0xFF


def _weight(words: Words, word: int, bits: int) -> float:
    if words.weights[word] != MIXED:
        return words.weights[word] * _count_bits(bits)
    total = 0.0
    for _ in range(_count_bits(bits)):
        below_lowest = ~bits & (bits - 1)
        total += words.row_weights[word * WORD + _count_bits(below_lowest)]
        bits &= bits - 1
    return total


@kernel
def tally(words: Words, rules: Premises, n_words: int, n_rules: int, length: int) -> None:
    """Add to `tallies` what each rule covers, and what each of its conditions alone keeps out."""
    everything, holds, conditions = words.everything, rules.holds, rules.conditions
    once, twice, tallies = rules.failed_once, rules.failed_twice, rules.tallies
    for rule in range(n_rules):
        for word in range(n_words):
            once[word] = twice[word] = ~everything[word]
        for place in range(length):
            start = conditions[rule * length + place] * n_words
            for word in range(n_words):
                fails = ~holds[start + word]
                twice[word] |= once[word] & fails
                once[word] |= fails
        for word in range(n_words):
            near = ~twice[word]
            if near:
                at = 2 * rule * (length + 1) + (words.labels[word] == rules.labels[rule])
                for place in range(length):
                    fails = ~holds[conditions[rule * length + place] * n_words + word]
                    tallies[at + 2 * place] += _weight(words, word, near & fails)
                tallies[at + 2 * length] += _weight(words, word, ~once[word])


@kernel
def sweep(words: Words, rules: Listing, n_words: int, n_rules: int) -> float:
    """From last to first, choose each rule if it saves more errors than its price.

    Return the sum of the chosen rules' savings.
    """
    covers, reaching, right = rules.covers, rules.reaching, rules.right
    for word in range(n_words):
        reaching[word] = words.everything[word]
    top, total = 0, 0.0
    for rule in range(n_rules):
        if rules.chosen[rule]:
            for word in range(n_words):
                reaching[top + n_words + word] = (
                    reaching[top + word] & ~covers[rule * n_words + word]
                )
            top += n_words
    for rule in range(n_rules - 1, -1, -1):
        top -= n_words * rules.chosen[rule]
        rules.chosen[rule] = 0
        if rules.prices[rule] == math.inf:
            continue
        start, label, saved = rule * n_words, rules.labels[rule], 0.0
        for word in range(n_words):
            decided = covers[start + word] & reaching[top + word]
            if decided:
                if words.labels[word] == label:
                    saved += _weight(words, word, decided & ~right[word])
                else:
                    saved -= _weight(words, word, decided & right[word])
        if saved > rules.prices[rule]:
            rules.chosen[rule], total = 1, total + saved
            for word in range(n_words):
                if words.labels[word] == label:
                    right[word] |= covers[start + word]
                else:
                    right[word] &= ~covers[start + word]
    return total
