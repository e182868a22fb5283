"""The top of the tree, which the driver grows, and the way that rows go down it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from infotree.data.encoding import UNKNOWN
from infotree.engine.grow.builder import NODE_RECORD, Grown
from infotree.model.tree import CUT, GROUP, Floats, Indices, make_leaves

PLACE = np.dtype(
    [
        ("parent", np.intp),
        ("depth", np.intp),
        ("n_rows", np.intp),  # Counting fractions of rows as whole.
        ("share", np.float64),  # Of the parent's rows whose value is missing.
    ]
)
Visit = tuple[int, Indices, Floats | None]  # A node, its rows and their weights there.


class Split(NamedTuple):
    """A node with its children, and by child its rows and its share of the missing ones."""

    stump: Grown
    n_rows: NDArray[Any]
    shares: Floats


def branches_of(grown: Grown, node: int, ranks: NDArray[Any]) -> NDArray[Any]:
    """Return the branch that each rank takes at a node, from 1; UNKNOWN stays as it is."""
    test = grown.nodes[node]
    known = (ranks != UNKNOWN).view(np.uint8)
    if test["test"] == CUT:
        return known + (ranks > int(test["below"]))
    if test["test"] == GROUP:
        members = grown.members[test["first_member"] :][: test["n_members"]]
        return known * (2 - np.isin(ranks, members + 1).view(np.uint8))
    categories = grown.nodes["category"][test["first_child"] :][: test["n_children"]]
    return categories.searchsorted(ranks).astype(np.min_scalar_type(len(categories)))


@dataclass(frozen=True)
class Trunk:
    """The nodes decided so far, with cuts between ranks. A node keeps its number as it grows."""

    grown: Grown
    places: NDArray[Any]  # PLACE records

    @classmethod
    def root(cls, class_weights: Floats, n_rows: int) -> Self:
        nodes = np.zeros(1, NODE_RECORD)
        make_leaves(nodes, 0)
        grown = Grown(nodes, class_weights[None], np.zeros(0, np.int32))
        return cls(grown, np.array([(-1, 0, n_rows, 1)], PLACE))

    def children(self, node: int) -> range:
        first = self.grown.nodes["first_child"][node]
        return range(first, first + self.grown.nodes["n_children"][node])

    def extended(self, splits: dict[int, Split]) -> Self:
        """Return the trunk with some of its leaves split."""
        places = [self.places]
        for node, split in splits.items():
            added = np.zeros(len(split.stump.nodes), PLACE)
            added["parent"], added["depth"] = node, self.places["depth"][node] + 1
            added["n_rows"][1:], added["share"][1:] = split.n_rows, split.shares
            places.append(added)
        stumps = {node: split.stump for node, split in splits.items()}
        return type(self)(self.grown.grafted(stumps), np.concatenate(places))

    def visits(
        self,
        leaves: list[int],
        n_rows: int,
        weights: Floats | None,
        ranks_of: Callable[[Any, Indices], NDArray[Any]],
    ) -> Iterator[Visit]:
        """Send rows from the root to `leaves`, depth first so that fractions never pile up.

        `ranks_of` gives some rows' ranks in the column that a node record tests.
        """
        on_the_way = {-1}
        for node in leaves:
            while node not in on_the_way:
                on_the_way.add(node)
                node = int(self.places["parent"][node])

        def divide(node: int, rows: Indices, weights: Floats | None) -> Iterator[Visit]:
            branches = branches_of(self.grown, node, ranks_of(self.grown.nodes[node], rows))
            children = self.children(node)
            order = branches.argsort(kind="stable")
            ends = np.bincount(branches, minlength=len(children) + 1).cumsum().tolist()
            n_missing = ends[0]
            for child, start, stop in zip(children, ends, ends[1:], strict=False):
                if child not in on_the_way:
                    continue
                share, own = self.places["share"][child], order[start:stop]
                if n_missing and share:
                    own = np.concatenate([order[:n_missing], own])
                    parts = np.ones(len(own)) if weights is None else weights[own]
                    parts[:n_missing] *= share
                    yield child, rows[own], parts
                else:
                    yield child, rows[own], None if weights is None else weights[own]

        pending: list[Iterator[Visit]] = [iter([(0, np.arange(n_rows), weights)])]
        while pending:
            if (visit := next(pending[-1], None)) is None:
                pending.pop()
            elif len(visit[1]) and self.children(visit[0]):
                pending.append(divide(*visit))
            elif len(visit[1]):
                yield visit
