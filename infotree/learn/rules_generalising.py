"""Turning the paths of trees into rules, and dropping the conditions that do not help."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from infotree.learn.rules_bitsets import CHUNK_WORDS, Bits, RowSets
from infotree.tree.conditions import Condition
from infotree.tree.node import Node
from infotree.tree.structure import CUT, Floats, Tree

PRIOR_ROWS = 4  # Half of them wrong, so that a rule on few rows cannot look perfect.
TIE = 1e-12

Premise = tuple[int, ...]  # Positions in a list of conditions.


class Candidate(NamedTuple):
    label: int
    premise: Premise


def error_rate(weight: Any, right: Any) -> Any:
    """Return the share of new rows that a rule is expected to get wrong."""
    return (weight - right + PRIOR_ROWS / 2) / (weight + PRIOR_ROWS)


def paths_of(trees: Iterable[Tree]) -> tuple[list[Condition], list[Candidate]]:
    """Return the distinct conditions of binary trees, and a rule for every node but the roots."""
    conditions: list[Condition] = []
    known: dict[Any, int] = {}
    candidates = []
    for tree in trees:
        labels = tree.predictions.tolist()
        paths: list[dict[Any, int]] = [{}] * len(tree)
        records = tree.nodes[["test", "feature", "first_child", "n_children", "missing_branch"]]
        for node, (test, feature, first, count, whole) in enumerate(records.tolist()):
            for branch, child in enumerate(range(first, first + count)):
                detail = tree.thresholds[node] if test == CUT else tree.members_of(node).tobytes()
                key = feature, detail, branch, whole == branch
                if key not in known and (condition := Node(tree, child).condition):
                    known[key] = len(conditions)
                    conditions.append(condition)
                # A cut replaces an earlier one on the same side of the same column.
                role = (feature, branch) if test == CUT else key
                paths[child] = paths[node] | {role: known[key]}
                candidates.append(Candidate(labels[child], tuple(paths[child].values())))
    return conditions, candidates


def generalised(candidates: list[Candidate], holds: Bits, sets: RowSets) -> list[Candidate]:
    """Drop conditions one at a time, the most useless first, while the error rate does not rise.

    Rules of one length and class are shortened together, and those that become equal merge.
    """
    waiting: dict[int, dict[int, dict[Premise, None]]] = defaultdict(lambda: defaultdict(dict))
    for label, premise in candidates:
        waiting[len(premise)][label][premise] = None
    done = []
    for length in range(max(waiting, default=0), 1, -1):
        size = max(CHUNK_WORDS // (length * sets.n_words), 1)
        for label, unique in waiting[length].items():
            premises = list(unique)
            for start in range(0, len(premises), size):
                chunk = premises[start : start + size]
                rates = _error_rates(holds[np.transpose(chunk)], label, sets)
                best = (rates <= rates.min(axis=0) + TIE).argmax(axis=0)
                for premise, choice in zip(chunk, best.tolist(), strict=True):
                    if choice == length:
                        done.append(Candidate(label, premise))
                    else:
                        dropped = length - 1 - choice
                        waiting[length - 1][label][premise[:dropped] + premise[dropped + 1 :]] = (
                            None
                        )
    return done + [Candidate(k, premise) for k, each in waiting[1].items() for premise in each]


def _error_rates(holds: Bits, label: int, sets: RowSets) -> Floats:
    """Return each rule's error rate without each condition, the last first, and then with all."""
    length = len(holds)
    covers = np.empty((length + 1, *holds.shape[1:]), np.uint64)
    covers[0] = sets.everything
    for place in range(length):  # First, the rows that satisfy all the earlier conditions.
        np.bitwise_and(covers[place], holds[place], out=covers[place + 1])
    for place in range(length - 2, -1, -1):  # Then all the later ones too.
        covers[place] &= holds[place + 1]
        holds[place] &= holds[place + 1]
    weights = sets.by_word(covers)
    rates = error_rate(weights.sum(axis=-1), weights[..., sets.words_of(label)].sum(axis=-1))
    return rates[[*range(length - 1, -1, -1), length]]
