"""The arrays of one growing tree or subtree, and the calls that advance it."""

import threading
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from infotree.data.encoding import Encoded
from infotree.data.schema import Kind
from infotree.engine.grow import kernel
from infotree.engine.grow.apply_split import is_settled
from infotree.engine.grow.histogram import whole_terms
from infotree.engine.grow.records import (
    COLUMN,
    LIST,
    OFFER,
    RULES,
    STATE,
    TASK,
    Growth,
    Histogram,
    PartitionBuffer,
    SplitContext,
    SplitParams,
)
from infotree.engine.grow.select_split import SMALLEST_BLOCK
from infotree.engine.grow.sorted_lists import Lists, with_room
from infotree.engine.jit.types import record_of
from infotree.measures.formulas import EPSILON
from infotree.model.grafting import grafted_arrays
from infotree.model.node_record import NODE_RECORD
from infotree.model.tree import Floats, make_leaves

MANY_VALUED_SHARE = 0.3
MAX_TABLE_CELLS = 500_000_000
NODES_PER_ROW, SPARE_NODES = 4, 1_000_000  # Without missing values, there are under two per row.
NO_LIMIT = 2**62
ELASTIC = ("entries", "lists", "tasks", "nodes", "members")  # Arrays that grow on demand.

_LEAF = np.zeros(1, NODE_RECORD)
make_leaves(_LEAF, 0)


class Grown(NamedTuple):
    """A tree as the engine leaves it: children come after parents, and cuts are between ranks."""

    nodes: NDArray[Any]
    class_weights: Floats
    members: NDArray[np.int32]

    def grafted(self, subtrees: "dict[int, Grown]") -> "Grown":
        """Return the tree with some of its leaves replaced by subtrees."""
        return Grown(*grafted_arrays(self, subtrees))


def enlarged(array: NDArray[Any], length: int) -> NDArray[Any]:
    """Return `array`, or a copy with room to spare if it is shorter than `length`."""
    if length <= len(array):
        return array
    longer = np.empty(2 * length, array.dtype)  # Untouched space costs nothing.
    longer.view(np.uint8)[: array.nbytes] = array.view(np.uint8)  # Records copy slowly by field.
    return longer


class Setting:
    """What all the subtrees of one tree share."""

    def __init__(
        self, table: Encoded, lists: Lists, rules: SplitParams, total_weight: float
    ) -> None:
        self.rules, self.rules_array = rules, record_of(RULES, rules)
        self.n_rows, self.n_classes = len(table.labels), len(table.schema.classes)
        self.table_state = (
            self.n_classes,
            table.n_declared_classes,
            lists.class_shift,
            lists.rank_shift,
        )
        self.columns = np.zeros(len(table.columns), COLUMN)
        self.columns["common"], self.columns["first_level"] = lists.commons, -1
        nominal = np.array([each.column.kind == Kind.NOMINAL for each in table.columns])
        n_ranks = np.array([each.n_ranks for each in table.columns])
        many = nominal & (MANY_VALUED_SHARE * total_weight - (n_ranks - 1) < EPSILON)
        self.columns["nominal"], self.columns["many_valued"] = nominal, many
        self.levels = self._close_levels(table, rules.min_gap)
        by_value = nominal | (self.columns["first_level"] >= 0) | rules.every_cut
        in_blocks = min(self.n_rows // SMALLEST_BLOCK, 2 * int(self.n_rows**0.5))
        self.n_blocks = 5 + max(in_blocks, min(int((n_ranks * by_value).max()), self.n_rows))
        if self.n_blocks * self.n_classes > MAX_TABLE_CELLS:
            name = table.schema.names[(n_ranks * by_value).argmax()]
            raise ValueError(
                f"Column {name!r} has too many values for {self.n_classes:,} classes: the limit is "
                f"{MAX_TABLE_CELLS:,} pairs. Leave the column out, or check the class column."
            )
        self.n_nodes = 0  # In all the subtrees.
        self._local = threading.local()

    def _close_levels(self, table: Encoded, min_gap: float) -> Floats:
        """Return, end to end and by rank, the values of columns where `min_gap` forbids a cut."""
        parts, start = [np.zeros(0)], 0
        for j, each in enumerate(table.columns if min_gap else ()):
            if each.column.kind in (Kind.NUMBER, Kind.INTEGER):
                values = np.append(-np.inf, each.levels())
                if not (values[1:-1] + min_gap < values[2:]).all():
                    self.columns["first_level"][j] = start
                    parts.append(values)
                    start += len(values)
        return np.concatenate(parts)

    def scratch(self) -> tuple[Histogram, PartitionBuffer]:
        """Return the calling thread's own working space."""
        if not hasattr(self._local, "scratch"):
            blocks, k = self.n_blocks, self.n_classes
            by_block = [*np.empty((5, blocks)), *np.empty((5, blocks), np.int64)]
            self._local.scratch = (
                Histogram(*np.empty((3, blocks * k)), *by_block, *np.empty((3, k + 8))),
                PartitionBuffer(np.empty(self.n_rows + 1, np.int64), np.empty(blocks, np.int64)),
            )
        return self._local.scratch

    def marks(self) -> tuple[NDArray[Any], ...]:
        """Return a set of weights, sides and branches, by row."""
        return tuple(np.empty(self.n_rows, dtype) for dtype in (np.float64, np.uint8, np.int32))


class Grower:
    """A tree or subtree in the making."""

    def __init__(
        self,
        setting: Setting,
        entries: NDArray[np.int64],
        lists: NDArray[Any],
        class_weights: Floats,
        weights: Floats | None,
        *,
        depth: int = 0,
        seed: int = 0,
    ) -> None:
        """Start at a node with these lists. `weights` follows the roster, the first of them."""
        self.setting, self._state = setting, record_of(STATE, setting.table_state)
        self.state = self._state[()]
        k, n_rows, self.size = setting.n_classes, int(lists["stop"][0]), int(lists["stop"][-1])
        room = 16 + min(n_rows, 2**15 // k)
        self.entries, self.lists = entries, enlarged(lists, 32 * len(lists))
        self.nodes, self.class_weights = enlarged(_LEAF, room), np.empty(2 * room * k)
        self.class_weights[:k] = class_weights
        self.members = np.empty(room, np.int32)
        self.fraction_weights = np.empty(n_rows) if weights is None else weights.copy()
        self.fraction_rows, n_weighted = (
            np.empty(n_rows, np.int32),
            0 if weights is None else n_rows,
        )
        self.fraction_rows[:n_weighted] = entries[:n_weighted] & (
            (1 << int(self.state["class_shift"])) - 1
        )
        self.tasks, self.offers = np.zeros(64, TASK), np.zeros(len(lists) + 1, OFFER)
        self.tasks[0] = (
            0, depth, seed, 0, len(lists), 0, n_weighted, 1.0, weights is None, self.size, 0, 0
        )  # fmt: skip
        weight, majority = class_weights.sum(), class_weights.max()
        self.state["n_nodes"] = self._counted = 1
        self.state["n_tasks"] = not is_settled(setting.rules, weight, majority, depth)

    def take_up(self, marks: tuple[NDArray[Any], ...]) -> Self:
        """Get ready to advance, using `marks`, which nothing else may use meanwhile."""
        self.weights, self.sides, self.branches = marks
        k, blocks = self.setting.n_classes, self.setting.n_blocks
        self._by_class = np.empty(k, np.int64), np.empty(k, np.int64), np.empty(k)
        self._by_branch = np.empty(blocks, np.int64), np.empty(blocks), np.empty(blocks, np.int64)
        self._gather_arguments()
        return self

    def _gather_arguments(self) -> None:
        setting = self.setting
        self.node = SplitContext(
            self._state,
            setting.rules_array,
            self.entries,
            self.weights,
            *self._by_class,
            whole_terms(),
            setting.levels,
        )
        self.growth = Growth(
            setting.columns,
            self.offers,
            self.tasks,
            self.lists,
            self.nodes,
            self.class_weights,
            self.members,
            self.fraction_rows,
            self.fraction_weights,
            self.sides,
            self.branches,
            *self._by_branch,
            *(len(getattr(self, name)) for name in (*ELASTIC, "fraction_rows")),
        )

    @property
    def n_tasks(self) -> int:
        return int(self.state["n_tasks"])

    def advance(
        self,
        steps: int,
        first: int = 0,
        last: int = NO_LIMIT,
        *,
        budget: int = NO_LIMIT,
        largest: int = NO_LIMIT,
    ) -> int:
        """Call `kernel.advance`, making room as often as it asks."""
        histogram, spill = self.setting.scratch()
        while True:
            result = kernel.advance(
                self.node, self.growth, histogram, spill, steps, first, last, budget, largest
            )
            if steps & kernel.SPLIT:
                self._count_nodes()
            if result != kernel.OUT_OF_ROOM:
                return result
            for name in ELASTIC:
                setattr(self, name, enlarged(getattr(self, name), self.state[f"{name}_needed"]))
            self.class_weights = enlarged(
                self.class_weights, len(self.nodes) * self.setting.n_classes
            )
            self.fraction_rows = enlarged(self.fraction_rows, self.state["fractions_needed"])
            self.fraction_weights = enlarged(self.fraction_weights, self.state["fractions_needed"])
            self._gather_arguments()

    def _count_nodes(self) -> None:
        """Refuse to go on once the whole tree has grown out of proportion to its table."""
        setting, count = self.setting, int(self.state["n_nodes"])
        setting.n_nodes += count - self._counted
        self._counted = count
        if setting.n_nodes > (limit := NODES_PER_ROW * setting.n_rows + SPARE_NODES):
            raise ValueError(
                f"The tree passed its limit of {limit:,} nodes: rows with missing values are being "
                "divided into ever smaller fractions. Set max_depth, or use C45Classifier with "
                "min_cases of 1 or more."
            )

    def detach(self) -> tuple[int, "Grower"]:
        """Give up the task just entered; return its node, and a grower for its subtree."""
        state, k = self.state, self.setting.n_classes
        state["n_tasks"] -= 1
        task, offers = self.tasks[self.n_tasks], self.offers[: state["n_offers"]]
        lengths = offers["stop"] - offers["start"]
        lists = np.empty(len(offers), LIST)
        lists["column"], lists["stop"] = offers["column"], lengths.cumsum()
        lists["start"] = lists["stop"] - lengths
        entries = with_room(size := int(state["n_entries"]))
        ranges = zip(offers["start"].tolist(), offers["stop"].tolist(), strict=True)
        np.concatenate([self.entries[start:stop] for start, stop in ranges], out=entries[:size])
        rows = (1 << int(state["class_shift"])) - 1
        weights = None if task["unit"] else self.weights[entries[: lengths[0]] & rows]
        node = int(task["node"])
        totals = self.class_weights[node * k : (node + 1) * k]
        depth, seed = int(task["depth"]), int(task["seed"])
        return node, Grower(self.setting, entries, lists, totals, weights, depth=depth, seed=seed)

    def result(self) -> Grown:
        """Return the tree grown so far."""
        count, k = self.state["n_nodes"], self.setting.n_classes
        class_weights = self.class_weights[: count * k].reshape(count, k)
        return Grown(self.nodes[:count], class_weights, self.members[: self.state["n_members"]])
