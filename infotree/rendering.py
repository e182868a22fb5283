"""Turning DOT into pictures with the Graphviz that pygraphviz bundles, and keeping text literal."""

import html
import os
import re
import threading
from pathlib import Path

from infotree.files import write_atomically

FORMATS = ("svg", "png", "pdf", "dot")

# Graphviz keeps its parser and its layout in global variables.
_ONE_AT_A_TIME = threading.Lock()
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")
# Controls and lone surrogates, which have no glyph, and most of which XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def literal(text: object) -> str:
    r"""Return `text` as part of an HTML-like label that Graphviz draws exactly as written.

    Line breaks stay line breaks; other control characters are spelled out, as Python does.

    >>> print(literal("a < b\n\\N"))
    a &lt; b<BR/>\\N
    """
    # Graphviz refuses an element with nothing in it, such as <B></B>.
    return "<BR/>".join(_literal_line(line) or " " for line in _LINE_BREAK.split(str(text)))


def _literal_line(line: str) -> str:
    line = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], line)
    # Graphviz would read \N and \G as names, and takes a closing bracket for the end of CDATA.
    return html.escape(line).replace("\\", "\\\\").replace("]", "&#93;")


def render(dot_source: str, format: str) -> bytes:
    """Lay out a graph and return it as "svg", "png" or "pdf"; "dot" returns the source itself.

    >>> render("digraph { a -> b }", "pdf")[:4]
    b'%PDF'
    """
    if format not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}; got {format!r}.")
    if format == "dot":
        return dot_source.encode()
    import pygraphviz

    with _ONE_AT_A_TIME:
        graph = pygraphviz.AGraph(string=dot_source)
        try:
            # Naming the layout in `args` spares large graphs a warning printed for `prog`.
            graph.has_layout = True
            return graph.draw(format=format, args=f"-K{graph.graph_attr.get('layout') or 'dot'}")
        finally:
            graph.close()


def write_picture(dot_source: str, path: str | os.PathLike[str]) -> Path:
    """Write a graph in the format that the suffix of `path` names, and return the path."""
    format = Path(path).suffix.lower()[1:]
    if format not in FORMATS:
        raise ValueError(f"Cannot draw {path}: end its name with .svg, .png, .pdf or .dot.")
    return write_atomically(path, render(dot_source, format))
