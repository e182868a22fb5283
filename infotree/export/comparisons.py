"""A condition as the comparisons that a program makes, and the values that it compares."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from infotree.data.categories import identity_of
from infotree.data.schema import Column, Kind
from infotree.data.values import EXACT_IN_DOUBLE
from infotree.model.conditions import Condition

# Conditions name the categories of a column that has no more than this. For a larger one they
# use codes, since naming most of them at every node would not be linear in the tree.
LISTED_CATEGORIES = 12
TEXT, BOOLEAN = "text", "boolean"


class ValueTest(NamedTuple):
    operator: str  # ">", "<=", "in" or "not in"
    operand: Any  # A value of the column or, for the last two, a list of them.
    by_code: bool = False  # Whether it compares the category's code, which is -1 for a new one.


def comparisons(condition: Condition) -> list[list[ValueTest]]:
    """Return alternatives: a known value satisfies the condition if it passes all of any one."""
    column, ends = condition.column, {">": condition.above, "<=": condition.up_to}
    bounds = {sign: end.exact for sign, end in ends.items() if end}
    if not column.has_categories:
        ranged = [ValueTest(sign, column.decode(exact)) for sign, exact in bounds.items()]
        return [] if condition.only_missing else [ranged]
    others = condition.negated or condition.codes is None
    if len(column.values) <= LISTED_CATEGORIES and condition.unseen:
        return [_excluding([each for each in column.values if each not in condition.values])]
    if len(column.values) <= LISTED_CATEGORIES or not others:
        declared = [[ValueTest("in", values)]] if (values := condition.values) else []
    else:
        excluded = _excluding([column.values[code] for code in sorted(condition.codes or ())])
        if condition.unseen and not bounds:
            return [excluded]
        ranged = [ValueTest(sign, int(code), True) for sign, code in ({">": -1} | bounds).items()]
        declared = [ranged + excluded]
    return declared + [[ValueTest("<=", -1, True)]] * condition.unseen


def _excluding(values: list[Any]) -> list[ValueTest]:
    return [ValueTest("not in", values)] if values else []


def stored_as(column: Column) -> str:
    """Return the `Kind`, or TEXT or BOOLEAN, as which a program reads a column's values."""
    if not column.has_categories:
        return column.kind
    if column.texts:
        return TEXT
    types = set(map(type, identities := list(map(identity_of, column.values))))
    if types == {bool}:
        return BOOLEAN
    if types == {int} and max(map(abs, identities)) > EXACT_IN_DOUBLE:
        return Kind.INTEGER
    if types and types <= {int, float}:
        return Kind.NUMBER
    if types == {pd.Timestamp}:
        return Kind.DATETIME
    return Kind.DURATION if types == {pd.Timedelta} else TEXT


def zone_of(column: Column) -> str | None:
    """Return the time zone of a column of moments, or of categories that are moments."""
    zone = getattr(column.values[0], "tzinfo", None) if column.values else None
    return getattr(zone, "key", None) or getattr(zone, "zone", "UTC") if zone else column.zone


def nanoseconds(value: Any) -> int:
    """Return a duration, or a moment's distance from 1970, however many nanoseconds that is."""
    value = identity_of(value)
    return int(value.asm8.view("i8")) * pd.Timedelta(1, value.unit).value


def twins(column: Column) -> dict[float, Any]:
    """Return the categories by the other numbers that stand for them: 0.1 in single precision."""
    found = {}
    for identity, values in column.values_by_identity.items():
        if isinstance(identity, float) and abs(identity) < EXACT_IN_DOUBLE:
            for twin in identity, float(np.float32(identity)):
                if identity_of(twin) == identity and twin not in column.codes:
                    found[twin] = values[0]
    return found
