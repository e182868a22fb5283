"""Letting the engine split a node of which only the count tables are here.

The engine scores each column's own list of weighted entries, so each cell can pose as a row.
"""

from copy import deepcopy

import numpy as np

from infotree.engine.grow.builder import Grower, Setting
from infotree.engine.grow.kernel import ENTER, OFFER, SPLIT
from infotree.engine.grow.records import LIST, NO_RANK, ROSTER, SplitParams
from infotree.engine.grow.select_split import choose
from infotree.engine.grow.sorted_lists import Lists
from infotree.learners.distributed.coding import Coding
from infotree.learners.distributed.counts import Counts
from infotree.learners.distributed.trunk import Split, branches_of
from infotree.model.tree import Floats


def split_of(
    counts: Counts, class_weights: Floats, coding: Coding, rules: SplitParams
) -> Split | None:
    """Return the engine's split of a node that is not settled, or None if it is a leaf."""
    k, width, size = len(class_weights), len(coding.scales), len(counts.cells)
    ends = counts.cells.searchsorted(coding.first_cells)
    ranks, labels = np.divmod(counts.cells - coding.first_cells[:-1].repeat(np.diff(ends)), k)
    class_shift = size.bit_length()
    rank_shift = class_shift + (k - 1).bit_length()
    # The roster is one weightless row. No list is shorter, so none seems to leave out a value.
    entries = np.append(0, ranks << rank_shift | labels << class_shift | np.arange(1, size + 1))
    spans = np.empty(1 + width, LIST)
    spans["column"], spans["stop"] = [ROSTER, *range(width)], ends + 1
    spans["start"] = np.append(0, ends[:-1] + 1)
    lists = Lists(entries, spans, np.full(width, NO_RANK), class_shift, rank_shift)
    columns = [each.ranked() for each in coding.scales]
    table = coding.table(columns, np.empty((width, 0), np.int32), np.append(0, labels))
    setting = Setting(table, lists, rules._replace(max_depth=1), coding.class_weights.sum())
    marks = setting.marks()
    marks[0][1:] = counts.rows if counts.weights is None else counts.weights
    grower = Grower(setting, entries, spans, class_weights, np.zeros(1)).take_up(marks)
    grower.advance(ENTER | OFFER)
    if not (winner := choose(grower.state, setting.rules, setting.columns, grower.offers)):
        return None
    cells = slice(*ends[winner - 1 : winner + 1])
    grower.state["n_rows"] = cells.stop - cells.start  # The rows to divide are this list's.
    grower.advance(SPLIT)
    stump = deepcopy(grower.result())  # Without the room that the grower had to spare.
    shares = grower.growth.branch_shares[: len(stump.nodes) - 1].copy()
    rows = np.bincount(branches_of(stump, 0, ranks[cells]), counts.rows[cells])
    return Split(stump, rows[1:] + rows[0] * (shares > 0), shares)
