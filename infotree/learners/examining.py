"""One node's offers and the choice among them, as the engine sees them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from infotree.data.encoding import Encoded
from infotree.engine.grow.kernel import ENTER, OFFER, SPLIT
from infotree.engine.grow.records import OFFER as OFFER_RECORD
from infotree.engine.grow.records import SplitParams
from infotree.engine.grow.sorted_lists import Lists
from infotree.learners.induction import root_grower
from infotree.model.tree import Floats
from infotree.threads import ThreadPool

# The left-out value's counts come from a subtraction, which leaves this share of absent classes.
TRACE = 1e-12


class CountTable(NamedTuple):
    """A column's known values at a node, in order, and its missing ones."""

    ranks: NDArray[np.int64]
    counts: Floats  # values × classes
    missing: Floats  # By class.
    # Of the cut after each value, or of each value against the rest; −∞ where that is not allowed.
    gains: Floats


class Examination:
    """The root of some rows, opened up. It consumes `lists`."""

    def __init__(
        self,
        table: Encoded,
        lists: Lists,
        weights: Floats | None,
        rules: SplitParams,
        table_weight: float | None = None,
    ) -> None:
        self._table = table
        self._grower = grower = root_grower(table, lists, weights, rules, 0, table_weight)
        self.class_weights = grower.result().class_weights[0].copy()
        self.many_valued = grower.setting.columns["many_valued"]
        grower.state["n_tasks"] = 1
        grower.take_up(grower.setting.marks()).advance(ENTER)
        self._live = grower.offers[: grower.state["n_offers"]]
        self._places = {column: i for i, column in enumerate(self._live["column"].tolist())}

    def offers(self, pool: ThreadPool | None = None) -> NDArray[Any]:
        """Return an OFFER record for each column of the table; a constant column's is blank."""
        pool = pool or ThreadPool()
        ends = np.linspace(1, len(self._live), 4 * pool.size + 1).astype(int).tolist()
        pool.map(lambda span: self._grower.advance(OFFER, *span), pairwise(ends))
        offers = np.zeros(len(self._table.columns), OFFER_RECORD)
        offers[self._live["column"][1:]] = self._live[1:]
        offers["column"] = np.arange(len(offers))
        return offers

    def count_table(self, column: int) -> CountTable:
        """Return a column's table. Numbers need `SplitParams.every_cut`."""
        setting, totals = self._grower.setting, self.class_weights
        if (place := self._places.get(column)) is None:  # Every row has the left-out value.
            rank = setting.columns["common"][[column]]
            return CountTable(rank, totals[None], 0 * totals, np.array([-np.inf]))
        node, tally = self._grower.node, setting.scratch()[0]
        tally.gains[: node.state["n_rows"] + 1] = -np.inf
        blocks, k = self._grower.advance(OFFER, place, place + 1), node.state["n_present"]
        counts = np.zeros((blocks, len(totals)))
        counts[:, node.present[:k]] = tally.counts[: blocks * k].reshape(blocks, k)
        counts[counts < TRACE * totals] = 0
        gains = tally.gains[1:blocks].copy()
        return CountTable(tally.lows[1:blocks].copy(), counts[1:], counts[0], gains)

    def choice(self) -> tuple[int | None, float]:
        """Return the winning column, if any, and the mean gain. Call it last, after `offers`."""
        self._grower.advance(SPLIT)
        winner, average = self._grower.state["winner"], float(self._grower.state["average_gain"])
        return int(self._live["column"][winner]) if winner else None, average
