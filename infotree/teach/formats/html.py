"""A document as HTML, with pictures of its trees."""

import base64
from collections.abc import Sequence

import jinja2

from infotree.model.wording import visible
from infotree.teach.blocks import LONG_CELL, AnswerBox, Block, Drawing, Heading, Math, Version
from infotree.viz.boxes import SMALL, TITLE, Painter
from infotree.viz.markup import stack, text
from infotree.viz.palette import INK, LINE
from infotree.viz.picture import to_graphviz
from infotree.viz.view import View

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "page_parts"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["visible"] = visible
_TEMPLATES.filters["kind"] = lambda block: type(block).__name__
_TEMPLATES.tests["math"] = lambda cell: isinstance(cell, Math)
_TEMPLATES.tests["long"] = lambda cell: len(cell) > LONG_CELL


def write(blocks: Sequence[Block], *, whole_page: bool, title: str | None = None) -> str:
    title = title or next((block.text for block in blocks if isinstance(block, Heading)), "")
    template = _TEMPLATES.get_template("page.html" if whole_page else "body.html")
    grows = any(isinstance(block, Drawing) and block.is_stage for block in blocks)
    inner = (each for b in blocks for each in (b.blocks if isinstance(b, Version) else [b]))
    marks = any(isinstance(block, AnswerBox) for block in inner)
    return template.render(title=title, blocks=blocks, grows=grows, marks=marks, picture=_picture)


def _picture(drawing: Drawing) -> str:
    """Return the address of the textbook picture, with node numbers and open questions added."""
    graph = to_graphviz(drawing.tree, style="textbook")
    del graph.graph_attr["label"]  # Each box names its own classes.
    boxes = View(style="textbook").boxes(drawing.tree)
    painter = Painter(drawing.tree, boxes, True)
    for box in boxes:
        if box.is_folded or (number := drawing.number(box.node)) is None:
            continue
        parts, looks = painter.contents(box, 1, None), {}
        if drawing.is_open(box.node):
            bar = parts.index(painter.bar(box.class_weights, 1))
            parts[:bar] = [text("?", TITLE, bold=True)]
            looks = {"fillcolor": "white", "color": LINE, "style": "rounded,filled,dashed"}
        elif number == drawing.decided:
            looks = {"color": INK, "penwidth": "3"}
        label = stack([text(f"node {number}", SMALL), *parts], cellspacing=2)
        graph.node(str(box.node.id), f"<{label}>", **looks)
    return "data:image/svg+xml;base64," + base64.b64encode(graph.pipe("svg")).decode()
