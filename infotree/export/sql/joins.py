"""The ways in which databases can name values for each row, and leave them out of the result.

Each keeps the table's rows in their order, needs no key, and knows only the model's columns.
"""

from collections.abc import Callable
from typing import ClassVar

from infotree.data.schema import Kind
from infotree.export.comparisons import BOOLEAN, TEXT
from infotree.export.sql.layout import BREAK, Plan, Step, block, folded


class Join:
    def __init__(self, quoted: Callable[[str], str]) -> None:
        self.quoted = quoted

    def reference(self, step: str, name: str) -> str:
        """Return how later stages name one of a step's values."""
        return f"{step}.{self.quoted(name)}"

    def query(self, plan: Plan) -> str:
        raise NotImplementedError

    def _named(self, step: Step) -> list[str]:
        return [f"{value} AS {self.quoted(name)}" for name, value in step.values.items()]

    @staticmethod
    def _select(plan: Plan, joins: list[str]) -> str:
        select = block("SELECT t.*,", plan.selected(), f"FROM {plan.table} AS t", ",")
        return BREAK.join([select, *joins])


class AddedColumns(Join):
    """Each stage adds columns to the rows, and the last drops them."""

    dropping = "EXCLUDE"

    def reference(self, step: str, name: str) -> str:
        return self.quoted(f"{step}:{name}")

    def query(self, plan: Plan) -> str:
        source, tables, added = plan.table, [], []
        for stage in plan.stages:
            columns = []
            for step in stage:
                for name, value in step.values.items():
                    added.append(self.reference(step.name, name))
                    lazy = f"CASE WHEN {plan.is_divided} THEN {value} END"
                    columns.append(f"{lazy if step.divided else value} AS {added[-1]}")
            select = block("SELECT t.*,", columns, f"FROM {source} AS t", ",")
            source = f"infotree_{stage[0].name}"
            tables.append(block(f"{source} AS (", [select], ")"))
        if not tables:
            return self._select(plan, [])
        kept = f"SELECT t.* {self.dropping} ({', '.join(added)}),"
        select = block(kept, plan.selected(), f"FROM {source} AS t", ",")
        return f"WITH {', '.join(tables)}{BREAK}{select}"


class ExceptedColumns(AddedColumns):
    dropping = "EXCEPT"


class Lateral(Join):
    """PostgreSQL's: each step is a subquery of one row."""

    SHORT = 10_000  # characters

    def query(self, plan: Plan) -> str:
        joins = [
            self._join(step.name, self._named(step), plan.is_divided * step.divided)
            for stage in plan.stages
            for step in stage
        ]
        if sum(map(len, answers := plan.selected())) <= self.SHORT:
            return self._select(plan, joins)
        select = f"SELECT t.*, answers.* FROM {plan.table} AS t"
        return BREAK.join([select, *joins, self._join("answers", answers, "")])

    def _join(self, name: str, values: list[str], only_if: str) -> str:
        # OFFSET 0 keeps the planner from copying the expressions to wherever they are used.
        lines = [block("SELECT", values, f"WHERE {only_if} " * bool(only_if) + "OFFSET 0", ",")]
        if len(lines[0]) <= self.SHORT:
            return block("LEFT JOIN LATERAL (", lines, f") AS {name} ON TRUE")
        # The planner expects a million rows from the two series, and to stop at the first.
        lines = [
            block("(", lines, ") UNION ALL"),
            "-- This empty SELECT lowers the estimated cost, sparing a slow JIT compilation.",
            f"SELECT {', '.join(['NULL'] * len(values))}",
            "FROM generate_series(1, (SELECT 0)) AS a, generate_series(1, (SELECT 0)) AS b",
            "LIMIT 1",
        ]
        # Always true, but random() rules out a cache of results, whose key would be too wide.
        always = f"random() < 2 OR ({name}.*) IS NULL"
        return block("LEFT JOIN LATERAL (", lines, f") AS {name} ON {always}")


class JsonTables(Join):
    """MySQL's: JSON_TABLE is the only lateral join that MariaDB has."""

    TYPES: ClassVar = {
        TEXT: "LONGBLOB",  # Bytes, since most collations ignore case or trailing spaces.
        BOOLEAN: "DOUBLE",
        "node": "INT",
        Kind.NUMBER: "DOUBLE",
        Kind.INTEGER: "DECIMAL(65, 10)",
        Kind.DATETIME: "DATETIME(6)",
        Kind.DURATION: "DECIMAL(65, 0)",
    }

    def query(self, plan: Plan) -> str:
        joins = []
        for step in (step for stage in plan.stages for step in stage):
            array = block("JSON_ARRAY(", step.values.values(), ")", ",")
            array = f"IF({plan.is_divided}, {array}, '[]')" if step.divided else array
            columns = (
                f"{self.quoted(name)} {self.TYPES[kind]} PATH '$[{place}]'"
                for place, (name, kind) in enumerate(zip(step.values, step.kinds, strict=True))
            )
            table = f"JSON_TABLE({array}, '$' COLUMNS ({', '.join(columns)}))"
            joins.append(f"CROSS JOIN {table} AS {step.name}")
        return self._select(plan, joins)


class Subqueries(Join):
    """SQLite's: a subquery sees the steps around it, and json_each is the only lateral join."""

    def query(self, plan: Plan) -> str:
        if plan.by_leaf:  # Given one number, json_each makes a row with that `value`.
            *stages, (last,) = plan.stages
            leaf = self._within(last.values["value"], plan._replace(stages=stages), divided=False)
            return self._select(plan, [f"CROSS JOIN json_each({leaf}) AS {last.name}"])
        whole = self._packed([each.whole for each in plan.answers])
        if any(each.divided for each in plan.answers):
            divided = self._packed([each.divided or each.whole for each in plan.answers])
            whole = plan.either(whole, self._within(divided, plan, divided=True))
        answer = self._within(whole, plan, divided=False)
        if len(plan.answers) == 1:
            return f"SELECT t.*, {answer} AS {plan.answers[0].name}{BREAK}FROM {plan.table} AS t"
        unpacked = (
            f"json_extract(answers.value, '$[{place}]') AS {each.name}"
            for place, each in enumerate(plan.answers)
        )
        source = f"FROM {plan.table} AS t, json_each({answer}) AS answers"
        return block("SELECT t.*,", unpacked, source, ",")

    @staticmethod
    def _packed(answers: list[str]) -> str:
        if len(answers) == 1:
            return answers[0]
        # json_quote would round a number to 15 digits.
        parts = [f"json_quote({answers[0]})", *(f"quote({each})" for each in answers[1:])]
        joined = folded(parts, f" || ',' ||{BREAK}".join)
        return block("'[[' ||", [joined], "|| ']]'")

    def _within(self, answer: str, plan: Plan, *, divided: bool) -> str:
        for stage in reversed(plan.stages):
            if stage[0].divided == divided:
                steps = (block("(SELECT", self._named(s), f") AS {s.name}", ",") for s in stage)
                answer = block("(", [f"SELECT {answer}", f"FROM {', '.join(steps)}"], ")")
        return answer
