"""Choosing how much of a two-way tree to keep, and the probabilities at its nodes."""

import numpy as np
from numpy.typing import NDArray

from infotree.measures.formulas import EPSILON
from infotree.model.tree import Floats, Tree

Mask = NDArray[np.bool_]

LOWEST_PRICE, PRICE_STEP = 0.05, 1.2  # The price of a leaf is in errors.
LEAF_ERRORS = 0.2  # What each leaf adds to the training loss, to make up for its optimism.
THRIFT = 0.55
# A table that can be learned with less loss per row than this counts as a smaller one, so that
# exact rules and rare classes keep their leaves.
CLEAN_SHARE = 0.05
SPARE_LEAVES = 4  # A limit on leaves is met from a tree this many times larger.


def losses(counts: Floats) -> Floats:
    """Return each node's loss as a leaf: the mean of its errors and its Brier score.

    Errors alone would see no use in a test that tells a 1% risk from a 40% one.
    """
    weights = counts.sum(axis=1)
    squares = (counts * counts).sum(axis=1) / np.maximum(weights, EPSILON)
    return weights - (counts.max(axis=1) + squares) / 2


def smoothed(tree: Tree, counts: Floats, strength: float) -> Floats:
    """Return each node's class shares, after adding `strength` rows shared as in its parent."""
    totals = counts.sum(axis=1, keepdims=True)
    estimates, pull = counts / (totals + strength), strength / (totals + strength)
    estimates[0] = counts[0] / totals[0]
    for level in tree.levels[1:]:
        estimates[level] += pull[level] * estimates[tree.parents[level]]
    return estimates


def cheapest_leaves(tree: Tree, loss: Floats, prices: Floats) -> Mask:
    """Mark, in a column for each price of a leaf, the leaves of the pruning that costs least."""
    best = loss[:, None] + prices
    stops = np.ones(best.shape, dtype=bool)
    for level in tree.levels[:0:-1]:
        parents, divided = tree.parents[level][::2], best[level][::2] + best[level][1::2]
        whole = best[parents]
        stops[parents], best[parents] = whole <= divided + EPSILON, np.minimum(whole, divided)
    passed = ~stops
    for level in tree.levels[1:]:
        reached = passed[tree.parents[level]]
        passed[level] &= reached
        stops[level] &= reached
    return stops


class Prunings:
    """The best subtrees of a tree, from the largest to the root alone."""

    def __init__(self, tree: Tree, loss: Floats, n_rows: float) -> None:
        self.tree, self.loss, self.n_rows = tree, loss, n_rows
        steps = np.ceil(np.log(max(loss[0], 1) / LOWEST_PRICE) / np.log(PRICE_STEP))
        self.prices = LOWEST_PRICE * PRICE_STEP ** np.arange(steps + 1)
        self.leaves = cheapest_leaves(tree, loss, self.prices)
        self.sizes = self.leaves.sum(axis=0)

    def choice(self, loss: Floats, max_leaves: int | None) -> int:
        """Return the subtree that best balances `loss` and size, whether or not it is too large.

        The balance has the form of a bound on the errors on new rows, loss + √(leaves × rows).
        A limit replaces the second term.
        """
        risks = np.maximum(loss @ self.leaves, 0) + LEAF_ERRORS * self.sizes
        if max_leaves is None:
            rows = min(self.n_rows, risks.min() / CLEAN_SHARE)
            risks += THRIFT * np.sqrt(self.sizes * rows)
        return int(risks.argmin())

    def price(self, loss: Floats, max_leaves: int | None) -> float:
        """Return a price of a leaf that gives about the size which will be chosen."""
        size = self.sizes[self.choice(loss, max_leaves)]
        size = self.sizes[self.sizes >= min(size, max_leaves or size)][-1]
        return float(np.median(self.prices[self.sizes == size]))

    def best(self, loss: Floats, max_leaves: int | None) -> Mask:
        """Mark the leaves of the chosen subtree."""
        chosen = self.choice(loss, max_leaves)
        if max_leaves is None or self.sizes[chosen] <= max_leaves:
            return self.leaves[:, chosen]
        roomy = max(chosen, int((self.sizes >= SPARE_LEAVES * max_leaves).sum()) - 1)
        return _best_few(self.tree, self.loss, self.leaves[:, roomy], max_leaves)


def _best_few(tree: Tree, loss: Floats, floor: Mask, limit: int) -> Mask:
    """Mark the leaves, none below `floor`, of the subtree of least loss within the limit.

    Prices alone would skip some sizes.
    """
    firsts = tree.nodes["first_child"]
    inner = (tree.sum_below(floor.astype(np.intp)) > 0) & ~floor
    # By node, for 1, 2, ... leaves: the least loss, and how many of them its first child has.
    least = {node: loss[node : node + 1] for node in np.flatnonzero(floor).tolist()}
    shares = {}
    for node in np.flatnonzero(inner)[::-1].tolist():
        left, right = least.pop(firsts[node]), least.pop(firsts[node] + 1)
        best = np.append(loss[node], np.full(len(left) + len(right) - 1, np.inf))
        share = np.zeros(len(best), np.intp)
        for count, part in enumerate(left, 1):
            span = slice(count, count + len(right))
            share[span][part + right < best[span]] = count
            best[span] = np.minimum(best[span], part + right)
        least[node], shares[node] = best[:limit], share
    leaves = np.zeros(len(tree), dtype=bool)
    pending = [(0, int((least[0] <= least[0].min() + EPSILON).argmax()) + 1)]
    while pending:
        node, count = pending.pop()
        leaves[node] = count == 1
        if count > 1:
            first = shares[node][count - 1]
            pending += [(firsts[node], first), (firsts[node] + 1, count - first)]
    return leaves
