"""A tree as indented text."""

from infotree.tree.conditions import Condition
from infotree.tree.node import Node
from infotree.tree.structure import Tree
from infotree.tree.wording import leaves_text, support_text, value_text, visible

# Deeper lines state their depth, so that the text grows linearly with the tree.
MAX_INDENT = 40
LISTED_EMPTY = 6


def to_text(tree: Tree, *, max_depth: int | None = None) -> str:
    """Return one line for each branch; a node's empty branches share a line."""
    root = Node(tree)
    lines = [_head(root, max_depth)]
    pending = _lines_below(root, "") if max_depth != 0 else []
    while pending:
        indent, last, item = pending.pop()
        start = indent + ("└─ " if last else "├─ ")
        if isinstance(item, str):
            lines.append(start + item)
            continue
        if item.depth > MAX_INDENT:
            start += f"[depth {item.depth}] "
        lines.append(f"{start}{item.condition}{_outcome(item, max_depth)}")
        if item.depth != max_depth:
            deeper = "" if item.depth >= MAX_INDENT else "   " if last else "│  "
            pending += _lines_below(item, indent + deeper)
    return "\n".join(map(visible, lines))


def _head(root: Node, max_depth: int | None) -> str:
    tree = root.tree
    rows = support_text(root.weight, weighted=tree.weighted)
    leaves = leaves_text(tree.n_leaves[0])
    return f"{tree.schema.target or 'class'} ({rows}, {leaves}){_outcome(root, max_depth)}"


def _outcome(node: Node, max_depth: int | None) -> str:
    if not node.is_leaf and node.depth != max_depth:
        return ""
    tree = node.tree
    right = tree.class_weights[node.id, node.class_index]
    support = support_text(right, of=node.weight, weighted=tree.weighted)
    hidden = "" if node.is_leaf else f" … +{tree.n_leaves[node.id]:,} leaves"
    return f" → {value_text(node.prediction)} ({support}){hidden}"


def _lines_below(node: Node, indent: str) -> list[tuple[str, bool, Node | str]]:
    """Return what is written under a node, last line first."""
    items: list[Node | str] = list(node.branches)
    if (column := node.column) and (count := node.tree.n_empty[node.id]):
        values: object = f"{column.name} = any of {count:,} other values"
        if count <= LISTED_EMPTY:
            values = Condition(column, codes=frozenset(node.unmet))
        items.append(f"{values} → {value_text(node.prediction)} (no rows)")
    return [(indent, place == 0, item) for place, item in enumerate(reversed(items))]
