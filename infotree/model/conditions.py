"""What a row must satisfy to take a branch, or several branches on one column."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from infotree.data.schema import Column, Kind
from infotree.model.wording import value_text


class Bound(NamedTuple):
    """One end of a range."""

    exact: Any  # As stored in `Tree.thresholds`.
    text: str  # Rounded as far as the training rows allow.


@dataclass(frozen=True)
class Condition:
    """A set of one column's values: the range (above, up_to], or some of its categories.

    `a & b` is the condition that both hold.
    """

    column: Column
    above: Bound | None = None
    up_to: Bound | None = None
    codes: frozenset[int] | None = None  # With no codes or bounds, any known value will do.
    negated: bool = False  # Whether it means every declared category except `codes`.
    # Whether a missing value takes this branch whole (True), never (False) or in part (None).
    missing: bool | None = None
    unseen: bool = False  # Whether a category that training never declared satisfies it.
    tacit: bool = False  # Whether its text leaves out "or missing", since training met none.

    @property
    def feature(self) -> str:
        return self.column.name

    @property
    def values(self) -> tuple[Any, ...]:
        """The categories that satisfy a condition on categories, in declared order."""
        declared = self.column.values
        if self.codes is None:
            start = int(self.above.exact) + 1 if self.above and declared else 0
            return declared[start : int(self.up_to.exact) + 1 if self.up_to and declared else None]
        if self.negated:
            return tuple(value for code, value in enumerate(declared) if code not in self.codes)
        return tuple(declared[code] for code in sorted(self.codes))

    @property
    def only_missing(self) -> bool:
        """Whether no known value satisfies it."""
        return self.codes == frozenset() and not self.negated

    @property
    def is_possible(self) -> bool:
        """Whether any value can satisfy it."""
        if self.missing is not False or self.unseen:
            return True
        if self.codes is not None:
            return len(self.codes) < len(self.column.values) if self.negated else bool(self.codes)
        return not (self.above and self.up_to) or self.above.exact < self.up_to.exact

    @property
    def digit(self) -> str | None:
        """The "0" or "1" of a flag that satisfies it, if it is a cut between the two."""
        bounds = [bound for bound in (self.above, self.up_to) if bound]
        if self.column.flag and len(bounds) == 1 and 0 <= bounds[0].exact < 1:
            return "1" if self.above else "0"
        return None

    @property
    def says_missing(self) -> bool:
        """Whether its text ends in "or missing"."""
        return bool(self.missing) and not self.tacit and not self.only_missing

    def __and__(self, other: "Condition") -> "Condition":
        aboves = [each.above for each in (self, other) if each.above]
        up_tos = [each.up_to for each in (self, other) if each.up_to]
        codes, negated = self.codes, self.negated
        if codes is None:
            codes, negated = other.codes, other.negated
        elif other.codes is not None:
            if negated:
                codes = codes | other.codes if other.negated else other.codes - codes
            else:
                codes = codes - other.codes if other.negated else codes & other.codes
            negated = negated and other.negated
        rules = (self.missing, other.missing)
        missing = False if False in rules else None if None in rules else True
        above, up_to = max(aboves, default=None), min(up_tos, default=None)
        unseen, tacit = self.unseen and other.unseen, bool(missing) and self.tacit and other.tacit
        both = Condition(self.column, above, up_to, codes, negated, missing, unseen, tacit)
        if codes is None or not (aboves or up_tos):
            return both
        # Levels that were both cut and picked by name.
        kept = set(both.values) & set(replace(both, codes=None).values)
        codes = frozenset(self.column.codes[value] for value in kept)
        return replace(both, above=None, up_to=None, codes=codes, negated=False)

    def relation(self) -> tuple[str, str]:
        """Return the operator and what it compares with, for a condition on known values."""
        if (digit := self.digit) is not None:
            return "=", digit
        if self.codes is None:
            if self.above and self.up_to:
                if self.column.kind == Kind.ORDINAL:
                    return self._listing(self.values, "=", "in")
                return ">", f"{self.above.text} and ≤ {self.up_to.text}"
            if self.up_to:
                return "≤", self.up_to.text
            return (">", self.above.text) if self.above else ("is", "known")
        if self.negated and 2 * len(self.codes) < len(self.column.values):
            return self._listing([self.column.values[c] for c in sorted(self.codes)], "≠", "not in")
        return self._listing(self.values, "=", "in")

    @staticmethod
    def _listing(values: Any, one: str, several: str) -> tuple[str, str]:
        texts = [value_text(value) or '""' for value in values]
        return (one, texts[0]) if len(texts) == 1 else (several, "{" + ", ".join(texts) + "}")

    @property
    def predicate(self) -> str:
        """The condition without the column's name, such as "≤ 22" or "= sunny or missing"."""
        if self.only_missing:
            return "is missing"
        operator, operand = self.relation()
        if not self.says_missing:
            return f"{operator} {operand}"
        # Without a comma, "≠ a or missing" reads as "neither a nor missing".
        comma = "," if operator in ("≠", "not in") else ""
        return f"{operator} {operand}{comma} or missing"

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:  # The rules of a tree share most of their conditions.
        plain = self.column.kind != Kind.ORDINAL and not self.says_missing
        if self.above and self.up_to and plain:
            return f"{self.above.text} < {self.feature} ≤ {self.up_to.text}"
        return f"{self.feature} {self.predicate}"

    def __repr__(self) -> str:
        return f"Condition({str(self)!r})"


def narrowed(met: dict[str, Condition], condition: Condition | None) -> dict[str, Condition]:
    """Return the conditions met so far, one for each column, once another is met too."""
    if condition is None:
        return met
    earlier = met.get(condition.feature)
    return met | {condition.feature: earlier & condition if earlier else condition}


def unnamed_values(weighted: bool) -> str:
    """Return what completes the branches' own words, in a tree that `keeps_rows_whole`."""
    amount = "weight" if weighted else "rows"
    return f"A missing or new value that no branch names takes the branch with more {amount}."


def premise(conditions: tuple[Condition, ...]) -> str:
    """Return conditions that must all hold, as text."""
    texts = (f"({c})" if c.says_missing else str(c) for c in conditions)
    return " and ".join(texts) or "always"
