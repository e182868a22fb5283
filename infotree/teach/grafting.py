"""Putting subtrees in the place of a tree's nodes."""

from dataclasses import replace

import numpy as np

from infotree.tree.structure import Tree


def grafted(tree: Tree, subtrees: dict[int, Tree]) -> Tree:
    """Return `tree` with each given node, and whatever was below it, replaced by a subtree."""
    parts = [tree, *subtrees.values()]
    sizes, n_members = [len(part) for part in parts], [len(part.members) for part in parts]
    starts = np.cumsum(sizes) - sizes
    nodes = np.concatenate([part.nodes for part in parts])
    nodes["first_child"] += starts.repeat(sizes)
    nodes["first_member"] += (np.cumsum(n_members) - n_members).repeat(sizes)
    thresholds = np.concatenate([part.thresholds for part in parts])
    places, roots = list(subtrees), starts[1:]
    nodes["category"][roots] = nodes["category"][places]
    nodes[places], thresholds[places] = nodes[roots], thresholds[roots]
    smoothed = tree.estimates is not None
    return replace(
        tree,
        nodes=nodes,
        thresholds=thresholds,
        class_weights=np.concatenate([part.class_weights for part in parts]),
        members=np.concatenate([part.members for part in parts]),
        estimates=np.concatenate([part.probabilities for part in parts]) if smoothed else None,
    ).pruned()
