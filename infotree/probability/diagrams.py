"""A network as a Graphviz graph."""

from collections.abc import Mapping, Sequence
from typing import Any

import graphviz

from infotree.rendering import literal

FONT = "Arial,Liberation Sans,Helvetica,sans-serif"
INK, FAINT, FILL, BORDER = "#1f2933", "#52606d", "#eaf2fb", "#4a7fb5"
MAX_STATES_TEXT = 28  # Characters; longer lists of states are counted instead.
MAX_ROUTED = 150  # Beyond this, edges are straight: curving them round the boxes takes minutes.
MAX_DRAWN = 5_000  # Variables and edges together; the time to lay out more grows steeply.


def network_graph(
    states: Mapping[Any, Sequence[Any]],
    edges: list[tuple[Any, Any]],
    caption: str,
    *,
    directed: bool,
) -> graphviz.Graph | graphviz.Digraph:
    """Return a box for each variable, listing its states, and a line or arrow for each edge."""
    if len(states) + len(edges) > MAX_DRAWN:
        raise ValueError(
            f"{len(states):,} variables and {len(edges):,} edges are too many to draw (the limit "
            f"is {MAX_DRAWN:,} together). Read `edges`, or draw a network of fewer variables."
        )
    graph = graphviz.Digraph() if directed else graphviz.Graph()
    graph.attr(label=f"<<BR/>{literal(caption)}>", fontname=FONT, fontsize="11", fontcolor=FAINT)
    graph.attr(pad="0.2", ranksep="0.4")
    graph.attr(splines="true" if len(states) + len(edges) <= MAX_ROUTED else "line")
    if not directed:  # Ranks would suggest a direction.
        graph.attr(layout="neato", mode="sgd", overlap="scale", sep="+12")
    graph.attr("node", shape="box", style="rounded,filled", fillcolor=FILL, color=BORDER)
    graph.attr("node", fontname=FONT, fontsize="13", fontcolor=INK, margin="0.14,0.07")
    graph.attr("edge", color=FAINT, arrowsize="0.8")
    ids = {variable: f"v{position}" for position, variable in enumerate(states)}
    for variable, values in states.items():
        text = " · ".join(map(str, values))
        text = text if len(text) <= MAX_STATES_TEXT else f"{len(values):,} states"
        below = f'<BR/><FONT POINT-SIZE="10" COLOR="{FAINT}">{literal(text)}</FONT>'
        graph.node(ids[variable], f"<<B>{literal(variable)}</B>{below if values else ''}>")
    graph.edges((ids[start], ids[end]) for start, end in edges)
    return graph
