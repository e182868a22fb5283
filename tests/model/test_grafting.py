import pytest
from random_trees import random_tree

from infotree.model.grafting import grafted
from infotree.model.node import Node


def outline(top, subtrees):
    """Return the branches and tests in reading order, stepping into any subtree given."""
    lines, pending = [], [top]
    while pending:
        node = pending.pop()
        lines.append((str(node.condition), node.class_weights.tolist()))
        if node.tree is top.tree and node.id in subtrees:
            node = Node(subtrees[node.id])
        lines.append((node.feature, node.threshold))
        pending += node.branches[::-1]
    return lines


@pytest.mark.parametrize("seed", range(0, 36, 3))  # These have the same classes.
def test_grafting_puts_each_subtree_in_its_place(seed):
    tree = random_tree(seed)
    before = tree.nodes.tobytes()
    subtrees = {1: random_tree(seed + 3), len(tree) - 1: random_tree(seed + 6, 4)}
    assert outline(Node(grafted(tree, subtrees)), {}) == outline(Node(tree), subtrees)
    assert tree.nodes.tobytes() == before
