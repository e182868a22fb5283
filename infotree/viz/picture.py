"""A tree as a Graphviz graph."""

from typing import Any

import graphviz

from infotree.checking import OptionError, Setting
from infotree.model.tree import Tree
from infotree.model.wording import leaves_text, percent_text, support_text, value_text
from infotree.rendering import render, report_missing_font
from infotree.viz.boxes import BODY, FADED, SMALL, Painter, RiskPainter
from infotree.viz.captions import caveats, rows_lines
from infotree.viz.histograms import chart
from infotree.viz.labels import LINE_CELLS, flowed, is_wide, shortened, wrapped
from infotree.viz.layout import Box
from infotree.viz.markup import stack, text
from infotree.viz.palette import INK, LINE, QUIET_INK, tint
from infotree.viz.view import View

# Fonts of the same widths, one of which every system has, so that an SVG travels well.
FONT = "Arial,Liberation Sans,Helvetica"
CJK_FONTS = "Noto Sans CJK SC,PingFang SC,Microsoft YaHei"

LARGEST_INCHES = 41.6  # Just under 3,000 points.
MOST_LEAVES = 2_000  # Graphviz's time grows with the square of the size.
MOST_REFINED_BOXES = 300  # Past this, curves and centring cost Graphviz far more than the rest.
THINNEST_EDGE, THICKEST_EDGE = 1.2, 11
FAN_RANKS = 4  # The gap from a question to its labels, in gaps from a label to its box.


class Picture(graphviz.Digraph):
    """A `graphviz.Digraph` that needs no `dot` to show in a notebook or to `pipe`."""

    def pipe(self, format: str | None = None, *, encoding: str | None = None) -> Any:
        """Return the picture as "svg", "png" or "pdf": bytes, or text if `encoding` is given."""
        drawn = render(self.source, format or self.format)
        return drawn.decode(encoding) if encoding else drawn


def to_graphviz(tree: Tree, **options: Any) -> Picture:
    """Return the picture of a tree; the options are the fields of `View`."""
    view = View(**options)
    if min(view.max_leaves or 0, Box(tree, [[view.top(tree).id]]).n_leaves) > MOST_LEAVES:
        raise OptionError(
            f"A picture holds at most {MOST_LEAVES:,} leaves. Lower ",
            Setting("max_leaves"),
            ", or draw to an .html file, which holds the whole tree.",
        )
    boxes = view.boxes(tree)
    basics = (tree, boxes, view.style == "textbook", view.sample is not None)
    painter = (
        Painter(*basics) if view.positive is None else RiskPainter(*basics, positive=view.positive)
    )
    graph = Picture("tree")
    refined = len(boxes) <= MOST_REFINED_BOXES
    for box in boxes:
        _add_box(graph, box, painter, view)
        if box.parent:
            if refined:
                _balance(graph, box, box.parent)
            _add_branch(graph, box, box.parent, boxes[0].weight, view, refined)
    heading = stack([*_heading(painter, view), text(" ", 4)], cellspacing=3)
    if view.font:
        report_missing_font(view.font)
    fonts = [view.font or FONT]
    fonts += [CJK_FONTS] * any(map(is_wide, set(heading).union(*graph.body)))
    fontname = ",".join([*fonts, "sans-serif"])
    graph.graph_attr.update(
        label=f"<{heading}>",
        labelloc="t",
        fontname=fontname,
        rankdir="LR" if view.left_to_right else "TB",
        ordering="out",
        nodesep="0.15",
        ranksep="0.09" if refined else "0.6",
        splines="true" if refined else "line",
        pad="0.15",
        outputorder="edgesfirst",
    )
    if view.max_leaves is None:
        graph.graph_attr["size"] = str(LARGEST_INCHES)
    graph.node_attr.update(
        shape="box", style="rounded,filled", fontname=fontname, width="0", height="0"
    )
    graph.edge_attr.update(arrowhead="none")
    return graph


def _share(box: Box, view: View) -> float:
    """Return the fraction of the highlighted row that enters a box."""
    return sum(view.trace.visits.get(each, 0) for each in box.ids) if view.trace else 0


def _add_box(graph: Picture, box: Box, painter: Painter, view: View) -> None:
    lit = _share(box, view) > 0
    strength = FADED if view.trace and not lit else 1
    drawn = (
        chart(box.node, view.sample, painter, strength) if view.sample and box.children else None
    )
    parts = painter.contents(box, strength, drawn)
    fill, border = painter.looks(box, strength)
    if lit and box.children and view.trace:
        value, border = view.trace.values[box.node.feature or ""], INK
        shown = "missing" if value is None else value_text(value)
        if value is not None and (column := box.node.column) and column.has_categories:
            shown += " (new)" * (value not in column.codes)
        ink, _ = painter.inks(box, strength)
        lines = wrapped(f"this row: {shown}", 2 * LINE_CELLS - 4)
        parts += [text(line, SMALL, ink, bold=True) for line in lines]
    graph.node(
        str(box.node.id),
        f"<{stack(parts, cellspacing=2)}>",
        color=border,
        fillcolor=fill,
        penwidth="3" if lit else "1.2" if box.children else "1.8",
        margin="0.1,0.04",
        tooltip=f"node {parent.node.id if (parent := box.parent) and box.is_rest else box.node.id}",
        style="rounded,filled,dashed" if box.is_folded or not box.weight else None,
    )


def _balance(graph: Picture, box: Box, parent: Box) -> None:
    """Hang a question over the middle of its branches, which Graphviz would not see to."""
    half, odd = divmod(len(parent.children), 2)
    if not odd and parent.children[half] is box:
        middle = f"under {parent.node.id}"
        graph.node(middle, "", shape="point", style="invis")
        graph.edge(
            str(parent.node.id), middle, style="invis", minlen=str(FAN_RANKS + 1), weight="10"
        )


def _add_branch(
    graph: Picture, box: Box, parent: Box, total: float, view: View, refined: bool
) -> None:
    """Add an edge that runs through its own label, so that the label can belong to no other."""
    share = _share(box, view)
    faded = view.trace and not share
    colour = INK if share else tint(LINE, FADED if faded else 1)
    ink = "#FFFFFF" if share else tint(INK, 0.6 if faded else 1)
    value = view.trace.values.get(parent.node.feature or "") if view.trace else None
    lines = [text(line, BODY, ink) for line in box.label(value)]
    if 0 < share < 1 and percent_text(share) != "100%":
        lines.append(text(f"{percent_text(share)} of the row", SMALL, ink, bold=True))
    label = f"to {box.node.id}"
    fill = INK if share else "#F6F7F8" if faded else "#ECEEF1"
    graph.node(label, f"<{stack(lines)}>", color=fill, fillcolor=fill, margin="0.09,0.035")
    width = THINNEST_EDGE + (THICKEST_EDGE - THINNEST_EDGE) * box.weight / total
    line = {"color": colour, "penwidth": f"{width:.1f}", "style": None if box.weight else "dashed"}
    out, into = ("e", "w") if view.left_to_right else ("s", "n")
    graph.edge(
        str(parent.node.id),
        label,
        minlen=str(FAN_RANKS if refined else 1),
        tailport=out,
        headport=into,
        **line,
    )
    graph.edge(label, str(box.node.id), weight="100", tailport=out, headport=into, **line)


def _heading(painter: Painter, view: View) -> list[str]:
    tree, top = painter.tree, painter.boxes[0]
    n_ends = sum(not box.children for box in painter.boxes)
    line_cells = 80 if view.left_to_right else min(max(60, 14 * n_ends), 140)
    facts = [*rows_lines(tree, top.stored), leaves_text(top.n_leaves)]
    if any(box.is_folded for box in painter.boxes):
        facts.append("dashed boxes hide more of the tree")
    sentences = caveats(tree, view.positive, [each for box in painter.boxes for each in box.stored])
    if top.children and not painter.textbook:
        side = "left" if view.left_to_right else "top"
        sentences.insert(0, f"Start at the {side}, and follow the branch that fits your case.")
    if view.sample:
        given = support_text(len(view.sample.rows))
        key = "" if view.positive is None else f", with {painter.name(view.positive)} in blue"
        sentences.append(f"Charts show the {given} given as data{key}.")
        sentences.append("All other figures are from training.")
    notes = [
        " · ".join(facts),
        *filter(None, flowed([f"{each} " for each in sentences], line_cells + 20)),
    ]
    if conditions := top.node.conditions:
        pieces = [shortened(str(each), line_cells - 10) + " and " for each in conditions]
        where = flowed(["Only where ", *pieces[:-1], pieces[-1].removesuffix(" and ")], line_cells)
        notes += where if len(where) <= 4 else [*where[:3], "…"]
    lines = painter.legend(line_cells) + [text(note, SMALL, QUIET_INK) for note in notes]
    if trace := view.trace:
        named = (
            f"{shortened(painter.name(k), line_cells)} ({percent_text(trace.probabilities[k])})"
            for k in dict.fromkeys([trace.class_index, view.positive])
            if k is not None
        )
        verdict = ", not ".join(named)
        lines.append(text(f"This row is predicted {verdict}", BODY + 1, bold=True))
    return lines
