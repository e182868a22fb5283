"""A tree as indented text."""

from collections.abc import Callable
from functools import cache
from heapq import heappop, heappush
from typing import Any

import numpy as np
from numpy.typing import NDArray

from infotree.model.conditions import Condition, unnamed_values
from infotree.model.node import Node, class_label
from infotree.model.tree import Tree
from infotree.model.wording import leaves_text, percent_text, support_text, value_text, visible

# Deeper lines state their depth, so that the text grows linearly with the tree.
MAX_INDENT = 40
LISTED_EMPTY = 6


def to_text(tree: Tree, *, max_depth: int | None = None, max_lines: int | None = None) -> str:
    """Return one line for each branch; a node's empty branches share a line."""
    first, count = tree.nodes["first_child"].tolist(), tree.nodes["n_children"].tolist()
    shown = np.ones(len(tree), bool) if max_depth is None else tree.depths <= max_depth
    if max_lines is not None:
        shown = _fitting(tree, shown, max_lines)
    is_shown, outcome = shown.tolist(), _outcomes(tree)
    real = None if tree.row_counts is None else tree.row_counts[0].sum()
    rows = support_text(tree.weights[0], weighted=tree.weighted, rows=real)
    head = f"{tree.schema.target or 'class'} ({rows}, {leaves_text(tree.n_leaves[0])})"
    lines, unnamed = [], False
    # The start of a line, the node that it is about, if any, its depth, and the indent under it.
    pending: list[tuple[str, int | None, int, str]] = [(head, 0, 0, "")]
    while pending:
        line, at, depth, indent = pending.pop()
        if at is None or not any(is_shown[first[at] : first[at] + count[at]]):
            lines.append(line if at is None else line + outcome(at))
            continue
        lines.append(line)
        node, depth = Node(tree, at), depth + 1
        ways = node.branch_conditions
        unnamed |= any(way.tacit for way in ways)
        below: list[tuple[int | None, object]] = [
            (child, way) for child, way in enumerate(ways, first[at]) if is_shown[child]
        ]
        if len(below) < len(ways):
            below.append((None, f"… +{len(ways) - len(below) + tree.n_empty[at]:,} branches"))
        elif tree.n_empty[at]:
            below.append((None, _empty_line(node)))
        note = f"[depth {depth}] " if depth > MAX_INDENT else ""
        twig, trunk = "└─ ", "   "
        for child, words in reversed(below):
            deeper = indent + trunk if depth < MAX_INDENT else indent
            pending.append((f"{indent}{twig}{note}{words}", child, depth, deeper))
            twig, trunk = "├─ ", "│  "
    if unnamed and tree.keeps_rows_whole:
        lines.append(unnamed_values(tree.weighted))
    return "\n".join(map(visible, lines))


def _fitting(tree: Tree, allowed: NDArray[np.bool_], max_lines: int) -> NDArray[np.bool_]:
    """Return which nodes to show in `max_lines`, opening the subtrees that gain the most first."""
    room = max_lines - 1 - bool(tree.complete_columns)  # Less the heading and the closing line.
    first, count = tree.nodes["first_child"], tree.nodes["n_children"]
    if np.count_nonzero(allowed) - 1 + np.count_nonzero(tree.n_empty[allowed]) <= room:
        return allowed
    bits = tree.sum_below(tree.nodes["gain"] * tree.weights)
    shown, closed = np.arange(len(tree)) == 0, [(0.0, 0)]
    while closed:
        at = heappop(closed)[1]
        children = first[at] + np.arange(count[at])
        if not count[at] or not allowed[first[at]]:
            continue
        if count[at] > (most := max(max_lines // 2, 2)) + 1:
            children = children[np.argsort(-tree.weights[children], kind="stable")[:most]]
        needed = len(children) + int(len(children) < count[at] + tree.n_empty[at])
        if needed <= room:
            room -= needed
            shown[children] = True
            for child in children.tolist():
                heappush(closed, (-bits[child], child))
    return shown


def _outcomes(tree: Tree) -> Callable[[int], str]:
    """Return a function that writes the end of the line at which a branch stops."""
    own = np.arange(len(tree)), tree.predictions
    absent = [None] * len(tree)
    real = tree.row_counts
    figures = (
        tree.predictions.tolist(),
        absent if tree.estimates is None else tree.estimates[own].tolist(),
        tree.class_weights[own].tolist(),
        tree.weights.tolist(),
        absent if real is None else real[own].tolist(),
        absent if real is None else real.sum(axis=1).tolist(),
        np.where(tree.nodes["n_children"], tree.n_leaves, 0).tolist(),
    )

    @cache  # Most leaves of a large tree are small, and so alike.
    def written(
        k: int, chance: Any, right: float, weight: float, rows: Any, of_rows: Any, hidden: int
    ) -> str:
        label = value_text(class_label(tree.schema.classes, k))
        label += "" if chance is None else f" {percent_text(chance)}"
        support = support_text(right, of=weight, weighted=tree.weighted, rows=rows, of_rows=of_rows)
        return f" → {label} ({support})" + (f" … +{leaves_text(hidden)}" if hidden else "")

    return lambda at: written(*[each[at] for each in figures])


def _empty_line(node: Node) -> str:
    count = node.tree.n_empty[node.id]
    values: object = f"{node.feature} = any of {count:,} other values"
    if count <= LISTED_EMPTY and node.column:
        values = Condition(node.column, codes=frozenset(node.unmet))
    return f"{values} → {value_text(node.prediction)} (no rows)"
