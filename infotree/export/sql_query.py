"""The parts of a SQL query that every kind of model needs: reading columns and testing them."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from infotree.data.schema import Column, Schema
from infotree.data.tables import listed
from infotree.export.branching import BLEND, NESTED, Case, needs_positions
from infotree.export.sql_dialects import dialect_named, stored_as
from infotree.model.conditions import Condition

MANY_CONDITIONS = 4000


def indented(lines: Iterable[str]) -> list[str]:
    return ["  " + line for line in lines]


def separated(lines: Sequence[str]) -> list[str]:
    return [*(line + "," for line in lines[:-1]), *lines[-1:]]


class Query:
    """A SELECT of a table's columns and a prediction, which sees the row's values as `x`."""

    def __init__(
        self, schema: Schema, conditions: list[Condition], table: Any, dialect: str, output: str
    ) -> None:
        self.sql = sql = dialect_named(dialect)
        parts = [table] if isinstance(table, str) else table
        if not isinstance(parts, tuple | list) or not all(isinstance(p, str) for p in parts):
            raise TypeError(
                "table must be a table's name, or a tuple such as ('schema', 'table'); "
                f"got {type(table).__name__}."
            )
        self.table, self.output = ".".join(map(sql.name, parts)), sql.name(output)
        self._check_names([*schema.names, output])
        self.labels = [sql.label(label) for label in pd.Series(schema.classes).tolist()]
        self._is_long = len(conditions) > MANY_CONDITIONS
        tested = {condition.feature for condition in conditions}
        self.columns = [column for column in schema.columns if column.name in tested]
        self._kinds = {column.name: stored_as(column) for column in self.columns}
        self._names = {column.name: sql.name(column.name) for column in self.columns}
        taken = set(map(sql.identity, tested))
        spare = (f"position {i}" for i in range(1, 2 * len(tested) + 1))
        free = (sql.name(name) for name in spare if sql.identity(name) not in taken)
        large = dict.fromkeys(each.feature for each in conditions if needs_positions(each))
        self._positions = dict(zip(large, free, strict=False))
        if (width := max(len(schema.names) + 1, len(tested) + len(large))) > sql.max_columns:
            raise ValueError(
                f"The query needs {width:,} columns, and {sql.title} allows {sql.max_columns:,}. "
                "Fit on fewer columns, or use dialect='duckdb'."
            )

    def _check_names(self, names: list[str]) -> None:
        first: dict[bytes, int] = {}
        for place, name in enumerate(names):
            if (earlier := first.setdefault(self.sql.identity(name), place)) != place:
                is_output = place == len(names) - 1
                raise ValueError(
                    f"{self.sql.title} cannot tell the columns {listed([names[earlier], name])} "
                    f"apart. {'Give another output=' if is_output else 'Rename one and fit again'}."
                )

    def holds(self, condition: Condition) -> str:
        """Return an expression that is true for the values that wholly satisfy a condition."""
        x = f"x.{self._names[condition.feature]}"
        if condition.only_missing:
            return f"{x} IS NULL" if condition.missing else "FALSE"
        known = " AND ".join(self._known(condition, x)) or f"{x} IS NOT NULL"
        return f"({known} OR {x} IS NULL)" if condition.missing else known

    def _known(self, condition: Condition, x: str) -> list[str]:
        column, ends = condition.column, {">": condition.above, "<=": condition.up_to}
        bounds = {sign: end.exact for sign, end in ends.items() if end}
        if needs_positions(condition):
            position = f"x.{self._positions[column.name]}"
            tests = [f"{position} {sign} {int(exact)}" for sign, exact in bounds.items()]
            if condition.codes:
                named = [column.values[code] for code in sorted(condition.codes)]
                among = self._among(x, column, named)
                tests.append(f"NOT {among}" if condition.negated else among)
            return tests if bounds else [f"{position} >= 0", *tests]
        if column.has_categories and (bounds or condition.codes is not None):
            return [self._among(x, column, condition.values)]
        limits = {sign: self._literal(column, column.decode(at)) for sign, at in bounds.items()}
        return [
            f"{x} {sign} {self.sql.among_many(limit) if self._is_long else limit}"
            for sign, limit in limits.items()
        ]

    def _literal(self, column: Column, value: Any) -> str:
        return self.sql.value(value, self._kinds[column.name])

    def _among(self, x: str, column: Column, values: Sequence[Any]) -> str:
        literals = [self._literal(column, value) for value in values]
        if len(literals) > 1:
            return f"{x} IN ({', '.join(literals)})"
        return f"{x} = {literals[0]}" if literals else "FALSE"

    def case(self, cases: Iterable[Case]) -> list[str]:
        """Return the lines of an expression for the class, which is NULL if it must be blended."""
        lines, depth = ["CASE"], 0
        for case in cases:
            lines += ["  " * level + "END" for level in range(depth, case.depth, -1)]
            depth = case.depth
            start = "ELSE"
            if case.condition:
                test = self.holds(case.condition)
                start = f"WHEN ({test}) IS NOT TRUE THEN" if case.unless else f"WHEN {test} THEN"
            elif len(lines) == 1:
                return [self.labels[case.outcome]]
            outcome = {NESTED: "CASE", BLEND: "NULL"}.get(case.outcome) or self.labels[case.outcome]
            lines.append(f"{'  ' * (depth + 1)}{start} {outcome}")
        return lines + ["  " * level + "END" for level in range(depth, -1, -1)]

    def _readings(self) -> list[str]:
        lines = []
        for column in self.columns:
            value = self.sql.read(column, f"t.{self._names[column.name]}")
            lines.append(f"{value} AS {self._names[column.name]}")
            if position := self._positions.get(column.name):
                literals = (self._literal(column, each) for each in column.values)
                codes = " ".join(f"WHEN {each} THEN {code}" for code, each in enumerate(literals))
                lines.append(f"CASE {value} {codes} END AS {position}")
        return lines

    def select(self, answer: list[str], tables: dict[str, list[str]] | None = None) -> str:
        """Return the whole query, given the SELECT for one row and the named tables it reads."""
        lines = []
        if self.columns:
            reading = ["SELECT", *indented(separated(self._readings()))]
            for head, body in ({"x AS MATERIALIZED": reading} | (tables or {})).items():
                lines += [f"{head} (", *indented(body), "),"]
            lines[0] = f"WITH {'RECURSIVE ' if tables else ''}{lines[0]}"
            lines[-1] = ")"
        columns, source = self.sql.rows_of(self.table)
        body = indented(self.sql.subquery(lines + answer))
        lines = [f"SELECT {columns}, (", *body, f") AS {self.output}", source]
        return "\n".join(lines) + "\n"
