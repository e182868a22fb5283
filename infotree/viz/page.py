"""A tree as one HTML file to explore, which works offline."""

from dataclasses import replace
from typing import Any

import jinja2
import numpy as np

from infotree.data.schema import Column
from infotree.explain.trace import Trace
from infotree.measures.formulas import EPSILON
from infotree.model.conditions import Condition, narrowed
from infotree.model.node import Node, class_label
from infotree.model.tree import GROUP, Floats, Tree
from infotree.model.wording import leaves_text, support_text, value_text, visible
from infotree.viz.lettering import branch_lines, shortened
from infotree.viz.palette import OTHER, class_colours
from infotree.viz.picture import FONT
from infotree.viz.view import View

LONGEST_CONDITION = 300
OPEN_LEAVES, OPEN_DEPTH = 10, 3  # What a laptop's screen holds.
FIELDS = ("test", "feature", "first_child", "n_children", "category", "missing_branch")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "page_parts"), autoescape=True
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def to_page(tree: Tree, **options: Any) -> str:
    """Return the page. The options are the fields of `View`, and say how it first looks."""
    view = View(**options)
    if view.style != "default" or view.sample:
        raise ValueError("style and data apply to pictures, not pages. Draw to .svg, .png or .pdf.")
    top = view.top(tree)
    if view.max_leaves is None and view.max_depth is None and tree.n_leaves[0] > OPEN_LEAVES:
        view = replace(view, max_leaves=OPEN_LEAVES, max_depth=OPEN_DEPTH)
    boxes = view.boxes(tree)
    opened = [node.id for node in top.path[:-1]] + [box.node.id for box in boxes if box.children]
    classes, tested = tree.schema.classes, np.unique(tree.nodes["feature"])
    colours = class_colours(
        len(classes), np.argsort(-tree.class_weights[0], kind="stable").tolist()
    )
    model = {
        "classes": [visible(value_text(class_label(classes, k))) for k in range(len(classes))],
        "colours": [colours.get(k, OTHER) for k in range(len(classes))],
        "otherColour": OTHER,
        "columns": {j: _column(tree.schema.columns[j]) for j in tested[tested >= 0].tolist()},
        "costs": None if tree.costs is None else tree.costs.tolist(),
        "epsilon": EPSILON,
        "weighted": bool(tree.weighted),
        "nodes": _nodes(tree),
        "opened": opened,
        "start": top.path[-2].id if top.is_empty else top.id,
        "row": _typed(view.trace) if view.trace else None,
    }
    return _TEMPLATES.get_template("page.html").render(
        target=visible(tree.schema.target or "class"),
        size=f"{support_text(tree.weights[0], weighted=tree.weighted)} · "
        + leaves_text(tree.n_leaves[0]),
        font=view.font or FONT,
        model=model,
    )


def _column(column: Column) -> dict[str, Any]:
    return {
        "name": visible(column.name),
        "kind": column.kind,
        "values": [visible(value_text(value)) for value in column.values],
        "unit": column.unit,
        "zone": column.zone,
    }


def _nodes(tree: Tree) -> dict[str, Any]:
    """Return the tree a field at a time, which is far shorter than a node at a time."""
    labels, conditions = [""] * len(tree), [""] * len(tree)
    pending: list[tuple[Node, dict[str, Condition]]] = [(Node(tree), {})]
    while pending:
        node, met = pending.pop()
        if condition := node.condition:
            labels[node.id] = " ".join(branch_lines([condition], met))
            met = narrowed(met, condition)
            conditions[node.id] = shortened(str(met[condition.feature]), LONGEST_CONDITION)
        pending += [(child, met) for child in node.branches]
    groups = np.flatnonzero(tree.nodes["test"] == GROUP).tolist()
    return {field: tree.nodes[field].tolist() for field in FIELDS} | {
        # As text, because JSON has neither infinities nor 64-bit integers.
        "threshold": [
            t if t is None else str(t).replace("inf", "Infinity") for t in tree.thresholds
        ],
        "members": {node: tree.members_of(node).tolist() for node in groups},
        "counts": _sparse(tree.class_weights),
        "estimates": None if tree.estimates is None else _sparse(tree.estimates),
        "gain": tree.nodes["gain"].round(4).tolist(),
        "prediction": tree.predictions.tolist(),
        "leaves": tree.n_leaves.tolist(),
        "label": labels,
        "condition": conditions,  # Merged with the earlier ones on its column.
    }


def _sparse(matrix: Floats) -> list[list[tuple[int, float]]]:
    """Return the columns and values that are not zero, row by row."""
    pairs: list[list[tuple[int, float]]] = [[] for _ in matrix]
    rows, columns = matrix.nonzero()
    for row, k, value in zip(
        rows.tolist(), columns.tolist(), matrix[rows, columns].tolist(), strict=True
    ):
        pairs[row].append((k, value))
    return pairs


def _typed(trace: Trace) -> dict[int, str]:
    """Return what the form holds for a row: a category's code, or the text of another value."""
    return {
        j: str(column.codes.get(value, -1)) if column.has_categories else value_text(value)
        for j, column in enumerate(trace.tree.schema.columns)
        if (value := trace.values.get(column.name)) is not None
    }
