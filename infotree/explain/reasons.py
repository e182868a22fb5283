"""How a row's value meets a condition, in words."""

from typing import Any

from infotree.data.schema import Kind
from infotree.model.conditions import Condition
from infotree.model.wording import threshold_text, value_text

LISTED_VALUES = 6
FLAG_CUTS = ["0"], ["0.5"]  # Where 0s are parted from 1s, in a flag or in a count.


def stated(feature: str, value: Any) -> str:
    """Return "age is 30" or "age is missing"."""
    return f"{feature} is " + ("missing" if value is None else value_text(value) or '""')


def reason(condition: Condition, value: Any) -> str:
    """Return a sentence that gives a value and, where that adds anything, the test it met."""
    fact, column = stated(condition.feature, value), condition.column
    bounds = [bound.text for bound in (condition.above, condition.up_to) if bound]
    if value is None:
        verb = "which goes with" if condition.missing else "taken as"
        return fact if condition.only_missing else f"{fact}, {verb} {_allowed(condition)}"
    if condition.codes is None and not bounds:
        return f"{fact}, not missing"
    if column.has_categories:
        if value not in column.codes:
            return f"{fact}, a new value, which goes with {_allowed(condition)}"
        if not (others := [each for each in condition.values if each != value]):
            return fact
        if condition.codes is not None:
            return f"{fact} (grouped with {_categories(condition, others, 'and')})"
    elif column.kind == Kind.NUMBER and value in (0, 1) and bounds in FLAG_CUTS:
        return fact
    return f"{fact}, which is {_allowed(condition, value)}"


def _allowed(condition: Condition, value: Any = None) -> str:
    """Return the known values that meet a condition."""
    column, bounds = condition.column, (condition.above, condition.up_to)
    if condition.codes is not None:
        return _categories(condition, condition.values, "or")
    if value is None and condition.digit:
        return condition.digit
    words = {
        Kind.DATETIME: ("after", "no later than"),
        Kind.ORDINAL: ("above", "at most"),
    }.get(column.kind, ("more than", "at most"))
    parts = [
        f"{word} {threshold_text(bound.text, column.decode(bound.exact), value)}"
        for word, bound in zip(words, bounds, strict=True)
        if bound
    ]
    return " and ".join(parts) or "any known value"


def _categories(condition: Condition, named: Any, conjunction: str) -> str:
    """Return some categories of a condition or, if that is shorter, those that it leaves out."""
    allowed = set(condition.values)
    barred = [each for each in condition.column.values if each not in allowed]
    if not barred:
        return "any known value"
    if len(named) > max(len(barred), 3):
        return f"every value but {joined(barred, 'and')}"
    return joined(named, conjunction) if len(named) else "missing values"


def joined(values: Any, conjunction: str) -> str:
    """Return the first few values as a phrase.

    >>> joined(["a", "b", "c"], "or")
    'a, b or c'
    """
    texts = [value_text(value) or '""' for value in values[:LISTED_VALUES]]
    if len(values) > LISTED_VALUES:
        texts.append(f"{len(values) - LISTED_VALUES:,} more")
    return f" {conjunction} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))
