"""The loops that weigh the rows which rules cover. A set of rows is an array of 64-bit words."""

from typing import NamedTuple

from infotree.algorithms.mdl import loss
from infotree.engine.jit.kernel import kernel
from infotree.engine.jit.types import Float64s, Int32s, Int64s, UInt8s
from infotree.measures.formulas import EPSILON

WORD = 64
END = -1  # It follows the last condition of a premise.


class Coverage(NamedTuple):
    """Rows, and which rule of a list decides each. The last rule is the default."""

    holds: Int64s  # conditions × words
    labels: Int32s
    weights: Float64s
    deciders: Int32s
    counts: Float64s  # rules × classes: the weight that each decides.
    n_rows: int
    n_words: int
    n_rules: int
    n_classes: int


class InsertionBuffers(NamedTuple):
    taken: Float64s  # rules × classes; all zero between candidates.
    touched: UInt8s
    slots: Int64s  # By class: its place in `own`, or -1.
    # Weights of the classes that are present, which may be few of many: a rule's before and after
    # the candidate takes rows from it, and the candidate's.
    before: Float64s
    after: Float64s
    own: Float64s


def _count_bits(bits: int) -> int:
    """Count by adding ever wider fields, a pattern that the compiler knows."""
    bits = bits - (bits >> 1 & 0x5555555555555555)
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333)
    bits = bits + (bits >> 4) & 0x0F0F0F0F0F0F0F0F
    return bits * 0x0101010101010101 >> 56 & 0xFF


def _covered(state: Coverage, premises: Int64s, start: int, word: int) -> int:
    """Return the rows of one word that satisfy the premise which begins at `start`."""
    bits = -1
    while bits and premises[start] != END:
        bits &= state.holds[premises[start] * state.n_words + word]
        start += 1
    return bits


def _lowest(bits: int) -> int:
    return _count_bits(~bits & (bits - 1))


@kernel
def best_places(
    state: Coverage,
    work: InsertionBuffers,
    premises: Int64s,
    width: int,
    count: int,
    gains: Float64s,
    places: Int64s,
) -> None:
    """Find where in the list each premise would lower the loss most, and by how much."""
    k, taken, slots, own = state.n_classes, work.taken, work.slots, work.own
    for candidate in range(count):
        for word in range(state.n_words):
            bits = _covered(state, premises, candidate * width, word)
            if bits:
                for _ in range(_count_bits(bits)):
                    row = word * WORD + _lowest(bits)
                    taken[state.deciders[row] * k + state.labels[row]] += state.weights[row]
                    work.touched[state.deciders[row]] = 1
                    bits &= bits - 1
        for label in range(k):
            own[label], slots[label] = 0.0, -1
        gains[candidate], places[candidate] = 0.0, state.n_rules - 1
        saved, n_own = 0.0, 0
        # Each step up the list takes the covered rows of one more rule.
        for rule in range(state.n_rules - 1, -1, -1):
            if work.touched[rule]:
                work.touched[rule] = n_present = 0
                for label in range(k):
                    weight, lost = state.counts[rule * k + label], taken[rule * k + label]
                    if weight > EPSILON or lost:
                        if slots[label] < 0:
                            slots[label], n_own = n_own, n_own + 1
                        own[slots[label]] += lost
                        work.before[n_present], work.after[n_present] = weight, weight - lost
                        taken[rule * k + label], n_present = 0.0, n_present + 1
                saved += loss(work.before[0:n_present]) - loss(work.after[0:n_present])
                gained = saved - loss(own[0:n_own])
                if gained > gains[candidate] + EPSILON:
                    gains[candidate], places[candidate] = gained, rule


def _hand_over(state: Coverage, row: int, old: int, new: int) -> None:
    state.counts[old * state.n_classes + state.labels[row]] -= state.weights[row]
    state.counts[new * state.n_classes + state.labels[row]] += state.weights[row]
    state.deciders[row] = new


@kernel
def take_rows(state: Coverage, premise: Int64s, place: int) -> None:
    """Give a new rule, which has an empty row of `counts`, the rows that now reach it."""
    deciders = state.deciders
    for row in range(state.n_rows):
        deciders[row] += deciders[row] >= place
    for word in range(state.n_words):
        bits = _covered(state, premise, 0, word)
        for _ in range(_count_bits(bits)):
            row = word * WORD + _lowest(bits)
            if deciders[row] > place:
                _hand_over(state, row, deciders[row], place)
            bits &= bits - 1


@kernel
def release_rows(state: Coverage, premises: Int64s, width: int, place: int) -> None:
    """Pass a rule's rows on to the later rules, and close the gap in `deciders`."""
    deciders = state.deciders
    for word in range(state.n_words):
        bits, left, later = _covered(state, premises, place * width, word), 0, place
        for _ in range(_count_bits(bits)):
            if deciders[word * WORD + _lowest(bits)] == place:
                left |= bits & -bits
            bits &= bits - 1
        while left:
            later += 1
            bits = left & _covered(state, premises, later * width, word)
            left &= ~bits
            for _ in range(_count_bits(bits)):
                _hand_over(state, word * WORD + _lowest(bits), place, later)
                bits &= bits - 1
    for row in range(state.n_rows):
        deciders[row] -= deciders[row] > place
