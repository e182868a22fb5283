"""The parts of a Python module that every kind of model needs: reading a row and testing it."""

import inspect
import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import pandas as pd

from infotree.data.schema import Column, Kind, Schema
from infotree.export import python_runtime
from infotree.export.branching import BLEND, NESTED, Case, needs_positions
from infotree.model.conditions import Condition
from infotree.model.wording import value_text

HEAD = '''"""A classifier written by infotree. It needs only Python's standard library."""

from __future__ import annotations
'''
IMPORTS = {
    "math.": "import math",
    "re.": "import re",
    "timedelta(": "from datetime import datetime, timedelta, timezone",
    "Any": "from typing import Any",
    "ZoneInfo": "from zoneinfo import ZoneInfo",
}
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
PLAIN_TYPES: tuple[Any, ...] = (str, bool, int, float, bytes)

_source_of = cache(inspect.getsource)


def literal(value: Any) -> str:
    """Return source for text, a number or a truth value; anything else becomes its text."""
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
    if type(value) is str:
        return repr(value)
    for kind in PLAIN_TYPES:  # The repr of a subclass, such as an enum, would need an import.
        if isinstance(value, kind):
            return repr(str.__str__(value) if kind is str else kind(value))
    return repr(str(value))


def threshold_literal(column: Column, threshold: Any) -> str:
    """Return a threshold in the terms in which the module reads the column."""
    if column.kind == Kind.NUMBER:
        return literal(float(threshold))
    return str(int(threshold) * NANOSECONDS.get(column.unit or "", 1))


class Module:
    """A module with `predict(row)`, which sees the row's values as `x`."""

    def __init__(self, schema: Schema, conditions: list[Condition]) -> None:
        self.labels = [literal(label) for label in pd.Series(schema.classes).tolist()]
        tested = {condition.feature for condition in conditions}
        self.columns = [column for column in schema.columns if column.name in tested]

    @staticmethod
    def declared(column: Column) -> str:
        """Return an expression for the column's categories and their positions."""
        return f"CATEGORIES[{literal(column.name)}]"

    def holds(self, condition: Condition, *, known: bool = False) -> str:
        """Return an expression that is true for the values that wholly satisfy a condition."""
        column, x = condition.column, f"x[{literal(condition.feature)}]"
        if condition.only_missing:
            return f"{x} is None" if condition.missing else "False"
        if needs_positions(condition):
            position = f"{self.declared(column)}.get({x}, -1)"
            low = int(condition.above.exact) if condition.above else -1
            high = f" <= {int(condition.up_to.exact)}" if condition.up_to else ""
            test = f"{low} < {position}{high}"
            if condition.codes:
                named = [column.values[code] for code in sorted(condition.codes)]
                test += f" and {'not ' * condition.negated}{_among(x, named)}"
        elif column.has_categories and (
            condition.above or condition.up_to or condition.codes is not None
        ):
            test = _among(x, condition.values)
        elif condition.above or condition.up_to:
            ends = {">": condition.above, "<=": condition.up_to}
            tests = [
                f"{x} {sign} {threshold_literal(column, end.exact)}"
                for sign, end in ends.items()
                if end
            ]
            test = " and ".join(
                tests if known or condition.missing else [f"{x} is not None", *tests]
            )
        else:
            test = f"{x} is not None"
        return f"({x} is None or {test})" if condition.missing else test

    def statements(self, cases: Iterable[Case], blend: str) -> list[str]:
        """Return `if` statements that all return; long `elif` chains would not compile."""
        lines: list[str] = []
        guarded = None  # The column that the previous case has found not to be missing.
        for case in cases:
            margin = "    " * case.depth
            if condition := case.condition:
                known = condition.column is guarded
                test = self.holds(condition, known=known)
                test = f"not ({test})" if case.unless else test
                lines.append(f"{margin}if {test}:{remark(condition)}")
                margin += "    "
            elif case.outcome == NESTED:
                lines.append(f"{margin}else:")
            if case.outcome != NESTED:
                answer = blend if case.outcome == BLEND else self.labels[case.outcome]
                lines.append(f"{margin}return {answer}")
            guarded = condition.column if condition and case.outcome == BLEND else None
        return lines

    def source(self, body: list[str], tables: Iterable[str] = (), helper: str = "") -> str:
        """Return the whole module, given the body of `predict` and what else it uses."""
        head = [
            "def predict(row: dict) -> Any:",
            '    """Return the class of a row, given by column name. None and NaN are missing."""',
            "    x = _read(row, READERS)",
        ]
        predict = "\n".join(head + ["    " + line for line in body])
        predict += f"\n\n\n{helper}" if helper else ""
        categories = {
            literal(column.name): _positions(column)
            for column in self.columns
            if column.has_categories
        }
        readers = {literal(column.name): self._reader(column) for column in self.columns}
        functions = _functions_for(predict + "".join(readers.values()))
        data = [
            *([table("CATEGORIES", categories)] if categories else []),
            table("READERS", readers),
        ]
        used = "".join(functions)
        imports = "\n".join(line for sign, line in IMPORTS.items() if sign in used)
        return "\n\n\n".join([f"{HEAD}\n{imports}", predict, *functions, *data, *tables]) + "\n"

    def _reader(self, column: Column) -> str:
        if column.has_categories:
            worded = any(isinstance(value, str) for value in column.values)
            return f"(_category, {self.declared(column)}, {worded})"
        if column.kind == Kind.DATETIME:
            return f"(_moment, {column.zone!r})"
        return f"(_{column.kind},)"


def remark(*conditions: Condition) -> str:
    """Return a comment that spells out any dates and durations, which are held as nanoseconds."""
    texts = [
        value_text(each.column.decode(end.exact))
        for each in conditions
        for end in (each.above, each.up_to)
        if end and each.column.unit
    ]
    return "  # " + ", ".join(texts) if texts else ""


def table(name: str, entries: dict[Any, str]) -> str:
    """Return an assignment of a dict, from the source of its keys and values."""
    return "\n".join([f"{name} = {{", *(f"    {k}: {v}," for k, v in entries.items()), "}"])


def _positions(column: Column) -> str:
    return "{" + ", ".join(f"{literal(v)}: {code}" for code, v in enumerate(column.values)) + "}"


def _among(x: str, values: Any) -> str:
    if len(values) > 1:
        return f"{x} in {{{', '.join(map(literal, values))}}}"
    return f"{x} == {literal(values[0])}" if values else "False"


def _functions_for(source: str) -> list[str]:
    """Return the runtime's functions that `source` mentions, and those that they call."""
    found = []
    # Each function calls only earlier ones.
    for name, function in reversed(vars(python_runtime).items()):
        if inspect.isfunction(function) and (f"{name}(" in source or f"({name}," in source):
            found.append(_source_of(function).rstrip())
            source += found[-1]
    return found[::-1]
