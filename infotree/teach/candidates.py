"""Every test that a node could make, with the engine's scores and its verdict on each."""

from copy import deepcopy
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from infotree.algorithms import c45, decisions, splits
from infotree.algorithms.criteria import gain_of_branches
from infotree.algorithms.splits import Algorithm, SplitParams, Stop
from infotree.data.precision import as_decimals
from infotree.data.schema import Kind
from infotree.learners.count_tables import Split
from infotree.learners.thresholds import place_thresholds, tidy_midpoints
from infotree.measures import formulas
from infotree.measures.formulas import total_bits, xlog2x
from infotree.model.node import Node
from infotree.model.node_record import CUT, GROUP, MULTIWAY
from infotree.model.tree import Floats, Tree
from infotree.model.wording import rounded_threshold, value_text
from infotree.teach.training_table import Reach, TrainingTable
from infotree.threads import ThreadPool

FIGURES = ("conditional_entropy", "gain", "charge", "split_information", "gain_ratio")


class Verdict(StrEnum):
    """The words for each of `splits.Verdict`, and for a winner that the node does not make."""

    CHOSEN = "chosen"
    TIED = "tied"
    BEATEN = "lower score"
    BELOW_AVERAGE = "below average gain"
    NO_GAIN = "no gain"
    UNDER_PENALTY = "gain under the charge"
    BELOW_MINIMUM = "below min_gain"
    NOT_SIGNIFICANT = "not significant"
    TOO_FEW = "too few rows"
    CONSTANT = "one value"
    STOPPED = "best, but not made"


def entropies(counts: Floats) -> Any:
    """Return the entropy of class weights, or of each row of them."""
    sizes = counts.sum(axis=-1)
    bits = total_bits(xlog2x(sizes), xlog2x(counts).sum(axis=-1))
    return np.maximum(bits, 0) / (sizes + (sizes == 0))


class Candidate:
    """One column's test at one node.

    `place` is where in the `table` a two-way test falls: the last value of a cut's first branch,
    or the value that is set against the rest.
    """

    def __init__(self, training: TrainingTable, split: Split, place: int | None) -> None:
        self.training, self.split, self.place = training, split, place
        self.position, self.table, self.test = position, table, _ = (
            split.position,
            split.table,
            split.test,
        )
        self.column = training.schema.columns[position]
        self.known, self.missing = table.counts.sum(axis=0), float(table.missing.sum())
        self.weight = float(self.known.sum()) + self.missing
        self.offered, self.many_valued, self.charge, self.side_minimum = False, False, 0.0, 0.0
        self.verdict = Verdict.CONSTANT if len(table.ranks) < 2 else Verdict.TOO_FEW

    @property
    def exists(self) -> bool:
        """Whether there is a way to divide the rows, allowed or not."""
        return len(self.table.ranks) > 1 and (self.test == MULTIWAY or self.place is not None)

    @cached_property
    def branches(self) -> Floats:
        """The class weights of the rows whose value is known, in each branch that has any."""
        return self.table.counts if self.place is None else self.split.branches

    @cached_property
    def sizes(self) -> Floats:
        return self.branches.sum(axis=1)

    @cached_property
    def conditional_entropy(self) -> float:
        return float(entropies(self.branches) @ self.sizes / self.sizes.sum())

    # The next two stand in only for tests that the engine refuses to score.
    @cached_property
    def gain(self) -> float:
        criterion, branches = self.training.params.criterion, self.branches
        gained = gain_of_branches(criterion, branches.ravel(), branches.sum(axis=0), self.weight)
        return max(float(gained), 0.0)

    @cached_property
    def split_information(self) -> float:
        return float(entropies(np.append(self.sizes, self.missing)))

    @property
    def net_gain(self) -> float:
        return self.gain - self.charge

    @property
    def gain_ratio(self) -> float:
        return formulas.gain_ratio(self.net_gain, self.split_information)

    @property
    def score(self) -> float:
        return self.gain_ratio if self.training.by_ratio else self.gain

    def at(self, place: int) -> "Candidate":
        """Return another two-way test of the same column."""
        places = np.arange(len(self.table.ranks))
        sides = 1 * (places > place if self.test == CUT else places != place)
        return Candidate(self.training, replace(self.split, sides=sides), place)

    def every_cut(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Return each cut's conditional entropy, gain, split information and gain ratio."""
        left = self.table.counts.cumsum(axis=0)[:-1]
        sides = np.stack([left, (self.known - left).clip(min=0)])
        sizes, known = sides.sum(axis=2), self.known.sum()
        bits = (sizes * entropies(sides)).sum(axis=0)
        gains = formulas.gain(known * entropies(self.known), bits, self.weight).clip(min=0)
        splits = entropies(np.column_stack([*sizes, np.full(len(left), self.missing)]))
        return bits / known, gains, splits, gains / splits

    def value(self, place: int) -> Any:
        """Return one of the values in the table."""
        code = self.table.ranks[place] - 1
        if self.column.has_categories:
            return self.column.values[code]
        return self.column.decode(self.training.table.columns[self.position].levels().item(code))

    @cached_property
    def midpoints(self) -> list[Any]:
        """The value halfway across each gap between the table's values."""
        levels = as_decimals(self.training.table.columns[self.position].levels())
        values = levels[self.table.ranks - 1]
        middles = tidy_midpoints(self.column, values[:-1], values[1:])
        return [self.column.decode(each) for each in middles.tolist()]

    @cached_property
    def _stump(self) -> Tree:
        training, grown = self.training, self.split.stump(self.gain)
        observed = training.params.algorithm == Algorithm.C45
        thresholds, _ = place_thresholds(
            training.table, grown.nodes, observed=observed, pool=ThreadPool()
        )
        return Tree(training.schema, grown.nodes, grown.class_weights, thresholds, grown.members)

    @property
    def threshold(self) -> Any:
        return Node(self._stump).threshold if self.test == CUT and self.exists else None

    def branch_name(self, branch: int) -> str:
        """Return what leads to a branch, such as "Sunny" or "≤ 75"."""
        if self.place is None:
            return value_text(self.value(branch))
        if self.test == GROUP:
            return f"{'=≠'[branch]} {value_text(self.value(self.place))}"
        shown, record = self.threshold, self._stump.nodes[0]
        if self.column.kind == Kind.NUMBER:
            shown = rounded_threshold(shown, record["below"], record["above"])
        return f"{'≤>'[branch]} {value_text(shown)}"

    @property
    def name(self) -> str:
        """The test, such as "Outlook" or "humidity ≤ 75"."""
        return self.column.name + ("" if self.place is None else f" {self.branch_name(0)}")

    def stump(self) -> Tree:
        """Return the tree that makes this test and no other."""
        return deepcopy(self._stump)

    def row(self) -> dict[str, Any]:
        """Return a row of a DataFrame."""
        figures = {name: getattr(self, name) if self.exists else np.nan for name in FIGURES}
        head = {"feature": self.column.name, "test": self.name, "threshold": self.threshold}
        return (
            head
            | figures
            | {"chosen": self.verdict == Verdict.CHOSEN, "verdict": self.verdict.value}
        )


@dataclass(frozen=True)
class Choice:
    """What the algorithm makes of one node."""

    reach: Reach
    class_weights: Floats
    candidates: list[Candidate]
    winner: Candidate | None  # The best test, even if something stops the node from making it.
    average_gain: float

    @property
    def chosen(self) -> Candidate | None:
        return self.winner if self.winner and self.winner.verdict == Verdict.CHOSEN else None


def frame_of(rows: list[dict[str, Any]], *leading: str) -> pd.DataFrame:
    """Return the table of some `Candidate.row`s, which have the `leading` keys too."""
    names = [*leading, "feature", "test", "threshold", *FIGURES, "chosen", "verdict"]
    # As objects first, so that a threshold that is a large integer stays exact.
    frame = pd.DataFrame(rows, columns=names, dtype=object)
    exact = any(isinstance(each, int) for each in frame["threshold"])
    thresholds = frame["threshold"].where(frame["threshold"].notna(), np.nan)
    return frame.infer_objects().assign(
        threshold=thresholds if exact else thresholds.infer_objects()
    )


def settled(rules: SplitParams, class_weights: Floats, depth: int) -> bool:
    """Return whether a node is a leaf whatever its columns offer."""
    return decisions.stop(rules, class_weights.tolist(), depth) != Stop.GO_ON


def choose(training: TrainingTable, reach: Reach, *, leaf: bool = False) -> Choice:
    """Score every column for some rows. `leaf` says that the node makes no test, whichever wins."""
    scored = training.score(reach)
    candidates = [_candidate(training, *each) for each in zip(*scored, strict=True)]
    winner = None if scored.winner is None else candidates[scored.winner]
    if winner and leaf:
        winner.verdict = Verdict.STOPPED
    average = c45.average_gain(scored.candidates)
    return Choice(reach, training.class_weights(reach), candidates, winner, float(average))


def _candidate(training: TrainingTable, split: Split, record: Any) -> Candidate:
    table, place = split.table, None
    if split.test != MULTIWAY and len(allowed := np.flatnonzero(table.gains > -np.inf)):
        # If nothing gains anything, the engine names no test; the first then speaks for all.
        place = int(table.ranks.searchsorted(record["below"]) if record["below"] else allowed[0])
    candidate = Candidate(training, split, None)
    candidate = candidate if place is None else candidate.at(place)
    candidate.many_valued, candidate.charge = bool(record["many_valued"]), float(record["penalty"])
    candidate.side_minimum = float(record["side_minimum"]) or training.params.min_cases
    candidate.offered = bool(record["admissible"])
    candidate.verdict = Verdict[splits.Verdict(record["verdict"]).name]
    if candidate.offered or place is not None:
        candidate.gain = max(float(record["gain"]), 0.0)
    if record["split_information"]:
        candidate.split_information = float(record["split_information"])
    return candidate
