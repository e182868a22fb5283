"""A tree as indented text."""

from collections.abc import Callable
from functools import cache

import numpy as np

from infotree.model.conditions import Condition
from infotree.model.node import Node, class_label
from infotree.model.tree import Tree
from infotree.model.wording import leaves_text, support_text, value_text, visible

# Deeper lines state their depth, so that the text grows linearly with the tree.
MAX_INDENT = 40
LISTED_EMPTY = 6


def to_text(tree: Tree, *, max_depth: int | None = None) -> str:
    """Return one line for each branch; a node's empty branches share a line."""
    first, count = tree.nodes["first_child"].tolist(), tree.nodes["n_children"].tolist()
    outcome = _outcomes(tree)
    rows = support_text(tree.weights[0], weighted=tree.weighted)
    head = f"{tree.schema.target or 'class'} ({rows}, {leaves_text(tree.n_leaves[0])})"
    lines = []
    # The start of a line, the node that it is about, if any, its depth, and the indent under it.
    pending: list[tuple[str, int | None, int, str]] = [(head, 0, 0, "")]
    while pending:
        line, at, depth, indent = pending.pop()
        if at is None or not count[at] or depth == max_depth:
            lines.append(line if at is None else line + outcome(at))
            continue
        lines.append(line)
        node, depth = Node(tree, at), depth + 1
        below: list[tuple[int | None, object]] = list(enumerate(node.branch_conditions, first[at]))
        if tree.n_empty[at]:
            below.append((None, _empty_line(node)))
        note = f"[depth {depth}] " if depth > MAX_INDENT else ""
        twig, trunk = "└─ ", "   "
        for child, words in reversed(below):
            deeper = indent + trunk if depth < MAX_INDENT else indent
            pending.append((f"{indent}{twig}{note}{words}", child, depth, deeper))
            twig, trunk = "├─ ", "│  "
    return "\n".join(map(visible, lines))


def _outcomes(tree: Tree) -> Callable[[int], str]:
    """Return a function that writes the end of the line at which a branch stops."""
    classes, weights = tree.predictions.tolist(), tree.weights.tolist()
    right = tree.class_weights[np.arange(len(tree)), tree.predictions].tolist()
    hidden = np.where(tree.nodes["n_children"], tree.n_leaves, 0).tolist()

    @cache  # Most leaves of a large tree are small, and so alike.
    def written(k: int, right: float, weight: float, hidden: int) -> str:
        support = support_text(right, of=weight, weighted=tree.weighted)
        more = f" … +{leaves_text(hidden)}" if hidden else ""
        return f" → {value_text(class_label(tree.schema.classes, k))} ({support}){more}"

    return lambda at: written(classes[at], right[at], weights[at], hidden[at])


def _empty_line(node: Node) -> str:
    count = node.tree.n_empty[node.id]
    values: object = f"{node.feature} = any of {count:,} other values"
    if count <= LISTED_EMPTY and node.column:
        values = Condition(node.column, codes=frozenset(node.unmet))
    return f"{values} → {value_text(node.prediction)} (no rows)"
