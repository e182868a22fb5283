"""Turning the paths of trees into rules, and dropping the conditions that do not help."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from infotree.engine.rule_cover import Premises, tally
from infotree.learners.rules.bitsets import Bits, RowSets
from infotree.model.conditions import Condition
from infotree.model.node import Node
from infotree.model.tree import CUT, Floats, Tree
from infotree.threads import ThreadPool

PRIOR_ROWS = 4  # Half of them wrong, so that a rule on few rows cannot look perfect.
TIE = 1e-12
BATCH = 128  # Rules that one thread takes at a time.

Premise = tuple[int, ...]  # Positions in a list of conditions.
Path = tuple[int, Premise]  # With the class that it leads to.


class Candidate(NamedTuple):
    label: int
    premise: Premise
    wrong: float  # The weight of the rows that it covers.
    right: float


def error_rate(wrong: Any, right: Any) -> Any:
    """Return the share of new rows that a rule is expected to get wrong."""
    return (wrong + PRIOR_ROWS / 2) / (wrong + right + PRIOR_ROWS)


def paths_of(trees: Iterable[Tree]) -> tuple[list[Condition], list[Path]]:
    """Return the distinct conditions of binary trees, and a rule for every node but the roots."""
    conditions: list[Condition] = []
    known: dict[Any, int] = {}
    found = []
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
                found.append((labels[child], tuple(paths[child].values())))
    return conditions, found


def generalised(paths: list[Path], holds: Bits, sets: RowSets, pool: ThreadPool) -> list[Candidate]:
    """Drop conditions one at a time, the most useless first, while the error rate does not rise.

    Rules of one length are shortened together, and those that become equal merge.
    """
    waiting: dict[int, dict[Path, None]] = defaultdict(dict)
    for path in paths:
        waiting[len(path[1])][path] = None
    done = []
    for length in range(max(waiting), 0, -1):
        rules = list(waiting[length])
        covered = _covered(rules, length, holds, sets, pool)
        rates = error_rate(covered[..., 0], covered[..., 1])
        if length == 1:
            rates[:, 0] = np.inf
        # Of equals, drop the latest condition, and rather drop one than none.
        order = np.append(np.arange(length)[::-1], length)
        best = order[(rates[:, order] <= rates.min(axis=1, keepdims=True) + TIE).argmax(axis=1)]
        for (label, premise), at, whole in zip(rules, best.tolist(), covered[:, -1], strict=True):
            if at == length:
                done.append(Candidate(label, premise, *whole.tolist()))
            else:
                waiting[length - 1][label, premise[:at] + premise[at + 1 :]] = None
    return done


def _covered(
    rules: list[Path], length: int, holds: Bits, sets: RowSets, pool: ThreadPool
) -> Floats:
    """Return the wrong and right weight under each rule: without each condition, then with all."""
    labels = np.array([label for label, _ in rules], np.int64)
    conditions = np.array([premise for _, premise in rules], np.int64)
    tallies = np.zeros((len(rules), length + 1, 2))

    def count(start: int) -> None:
        part, scratch = slice(start, start + BATCH), np.empty((2, sets.n_words), np.int64)
        flat = holds.ravel(), conditions[part].ravel(), labels[part], tallies[part].ravel()
        tally(sets.words, Premises(*flat, *scratch), sets.n_words, len(labels[part]), length)

    pool.map(count, range(0, len(rules), BATCH))
    tallies[:, :-1] += tallies[:, -1:]
    return tallies
