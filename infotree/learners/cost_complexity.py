"""CART's cost-complexity pruning of a fitted tree."""

from collections.abc import Iterator
from itertools import takewhile

from infotree.algorithms import cart
from infotree.algorithms.criteria import Criterion, impurity
from infotree.model.tree import Tree


def leaf_costs(tree: Tree) -> list[float]:
    """Return each node's R(t): its impurity, weighted by its share of the rows."""
    criterion, whole = Criterion[tree.criterion.upper()], float(tree.weights[0])
    return [float(impurity(criterion, counts)) / whole for counts in tree.class_weights.tolist()]


def pruning_path(tree: Tree) -> Iterator[cart.WeakestLink]:
    """Yield the weakest link of the tree, then that of what is left, down to the root."""
    return cart.weakest_links(tree.parents.tolist(), leaf_costs(tree))


def pruned_at(tree: Tree, alpha: float) -> Tree:
    """Return the smallest subtree that minimises its cost plus α for each leaf."""
    if not alpha:
        return tree
    links = takewhile(lambda link: link.alpha <= alpha + cart.TOLERANCE, pruning_path(tree))
    return tree.pruned([link.node for link in links])
