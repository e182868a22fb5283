"""Every test that a node could make, with the engine's scores and its verdict on each."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from infotree.data.schema import Kind
from infotree.engine.grow.apply_split import is_settled
from infotree.engine.grow.records import ONE_VALUE, SplitParams
from infotree.engine.grow.select_split import AVERAGE_SLACK
from infotree.learners.examining import CountTable
from infotree.learners.thresholds import place_thresholds, tidy_midpoints
from infotree.measures import formulas
from infotree.measures.formulas import EPSILON, total_bits, xlog2x
from infotree.model.tree import CUT, FRACTIONAL, GROUP, MULTIWAY, NODE, Floats, Tree
from infotree.model.wording import rounded_threshold, value_text
from infotree.teach.training import Reach, Training
from infotree.threads import ThreadPool

FIGURES = ("conditional_entropy", "gain", "charge", "split_information", "gain_ratio")


class Verdict(StrEnum):
    CHOSEN = "chosen"
    TIED = "tied"
    BEATEN = "lower score"
    BELOW_AVERAGE = "below average gain"
    NO_GAIN = "no gain"
    UNDER_CHARGE = "gain under the charge"
    BELOW_MINIMUM = "below min_gain"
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

    def __init__(
        self, training: Training, position: int, table: CountTable, test: int, place: int | None
    ) -> None:
        self.training, self.position, self.table = training, position, table
        self.test, self.place = test, place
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
        counts, place = self.table.counts, self.place
        if place is None:
            return counts
        first = np.arange(len(counts)) <= place
        first[:place] = self.test == CUT
        return np.array([counts[first].sum(axis=0), counts[~first].sum(axis=0)])

    @cached_property
    def sizes(self) -> Floats:
        return self.branches.sum(axis=1)

    @cached_property
    def conditional_entropy(self) -> float:
        return float(entropies(self.branches) @ self.sizes / self.sizes.sum())

    # The next two stand in only for tests that the engine refuses to score.
    @cached_property
    def gain(self) -> float:
        known = self.sizes.sum()
        before, after = known * entropies(self.known), known * self.conditional_entropy
        return max(float(formulas.gain(before, after, self.weight)), 0.0)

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
        return self.gain_ratio if self.training.recipe.rules.ratio_power else self.gain

    def at(self, place: int) -> "Candidate":
        """Return another two-way test of the same column."""
        return Candidate(self.training, self.position, self.table, self.test, place)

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
        values = self.training.table.columns[self.position].levels()[self.table.ranks - 1]
        middles = tidy_midpoints(self.column, values[:-1], values[1:])
        return [self.column.decode(each) for each in middles.tolist()]

    @cached_property
    def _record(self) -> tuple[NDArray[Any], Any]:
        """The test as one node of a tree, and its threshold."""
        record, threshold = np.zeros(1, NODE), None
        record["test"], record["feature"], record["gain"] = self.test, self.position, self.gain
        if self.test == CUT and self.place is not None:
            record["below"], record["above"] = self.table.ranks[self.place : self.place + 2]
            table, observed = self.training.table, self.training.recipe.observed_thresholds
            threshold = place_thresholds(table, record, observed=observed, pool=ThreadPool())[0][0]
        return record, threshold

    @property
    def threshold(self) -> Any:
        return self.column.decode(self._record[1]) if self.test == CUT and self.exists else None

    def branch_name(self, branch: int) -> str:
        """Return what leads to a branch, such as "Sunny" or "≤ 75"."""
        if self.place is None:
            return value_text(self.value(branch))
        if self.test == GROUP:
            return f"{'=≠'[branch]} {value_text(self.value(self.place))}"
        shown, (record,) = self.threshold, self._record[0]
        if self.column.kind == Kind.NUMBER:
            shown = rounded_threshold(shown, record["below"], record["above"])
        return f"{'≤>'[branch]} {value_text(shown)}"

    @property
    def name(self) -> str:
        """The test, such as "Outlook" or "humidity ≤ 75"."""
        return self.column.name + ("" if self.place is None else f" {self.branch_name(0)}")

    def stump(self) -> Tree:
        """Return the tree that makes this test and no other."""
        count = len(self.branches)
        nodes, thresholds = np.zeros(1 + count, NODE), np.full(1 + count, None)
        nodes["feature"] = -1
        nodes[:1], thresholds[0] = self._record
        nodes["missing_branch"], nodes["first_child"][0], nodes["n_children"][0] = (
            FRACTIONAL,
            1,
            count,
        )
        codes = (self.table.ranks - 1).astype(np.int32)
        members = codes[self.place :][: int(self.test == GROUP)]
        nodes["n_members"][0] = len(members)
        nodes["category"][1:] = codes if self.test == MULTIWAY else 0
        children = self.branches + np.outer(self.sizes / self.sizes.sum(), self.table.missing)
        weights = np.vstack([self.known + self.table.missing, children])
        return Tree(self.training.schema, nodes, weights, thresholds, members)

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
    return bool(is_settled(rules, class_weights.sum(), class_weights.max(), depth))


def choose(training: Training, reach: Reach, *, leaf: bool = False) -> Choice:
    """Score every column for some rows. `leaf` says that the node makes no test, whichever wins."""
    rules = training.recipe.rules
    examination = training.examine(reach, rules)
    candidates = [
        _candidate(training, examination.count_table(j), offer, examination.many_valued[j])
        for j, offer in enumerate(examination.offers())
    ]
    position, average = examination.choice()
    winner = None if position is None else candidates[position]
    for each in candidates:
        if each.offered:
            each.verdict = _verdict(each, winner, average, rules)
    if winner and leaf:
        winner.verdict = Verdict.STOPPED
    return Choice(reach, examination.class_weights, candidates, winner, average)


def _candidate(training: Training, table: CountTable, offer: Any, many_valued: bool) -> Candidate:
    position = int(offer["column"])
    test = CUT
    if training.schema.columns[position].kind == Kind.NOMINAL:
        test = GROUP if training.recipe.rules.nominal == ONE_VALUE else MULTIWAY
    allowed, place = np.flatnonzero(table.gains > -np.inf), None
    if test != MULTIWAY and len(allowed):
        # If nothing gains anything, the engine names no test; the first then speaks for all.
        place = int(table.ranks.searchsorted(offer["below"]) if offer["below"] else allowed[0])
    candidate = Candidate(training, position, table, test, place)
    candidate.many_valued, candidate.charge = bool(many_valued), float(offer["charge"])
    candidate.side_minimum = float(offer["side_minimum"]) or training.recipe.rules.min_cases
    if offer["made"]:
        candidate.offered, candidate.gain = True, max(float(offer["gain"]), 0.0)
        if offer["split_information"]:
            candidate.split_information = float(offer["split_information"])
    elif place is not None:
        candidate.gain = float(offer["gain"])
        candidate.verdict = Verdict.UNDER_CHARGE if candidate.gain else Verdict.NO_GAIN
    return candidate


def _verdict(
    each: Candidate, winner: Candidate | None, average: float, rules: SplitParams
) -> Verdict:
    if each is winner:
        return Verdict.CHOSEN
    if rules.must_gain and each.score <= EPSILON:
        return Verdict.NO_GAIN
    if rules.above_average and each.net_gain < average - AVERAGE_SLACK:
        return Verdict.BELOW_AVERAGE
    if winner is None:
        return Verdict.BELOW_MINIMUM
    return Verdict.TIED if each.score >= winner.score - EPSILON else Verdict.BEATEN
