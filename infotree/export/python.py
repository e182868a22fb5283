"""A tree or a rule set as a Python module."""

import inspect
import math
from collections.abc import Iterator
from functools import cache
from types import CodeType
from typing import Any

from infotree.data.categories import identity_of
from infotree.data.schema import Column, Kind
from infotree.data.text import is_padded
from infotree.export import python_runtime
from infotree.export.comparisons import (
    ValueTest,
    comparisons,
    nanoseconds,
    stored_as,
    twins,
    zone_of,
)
from infotree.export.program import Case, Program
from infotree.model.conditions import Condition
from infotree.model.rule_set import RuleSet
from infotree.model.tree import Tree
from infotree.model.wording import value_text

PLAIN_TYPES: tuple[Any, ...] = (str, bool, int, float, bytes)
TIMES = (Kind.DATETIME, Kind.DURATION)

HEAD = '''"""A classifier written by infotree. It needs only Python's standard library.

A row is a dict by column name, in which None and NaN are missing values.
"""

from __future__ import annotations
'''
ANSWERS = '''\
def predict(row: dict) -> Any:
    """Return the class of a row."""
    x = _read(row, READERS)
    {predict}


def predict_proba(row: dict) -> dict:
    """Return the probability of each class."""
    x = _read(row, READERS)
    return dict(zip(CLASSES, _probabilities({ends}, LEAVES, len(CLASSES))))


def leaf(row: dict) -> int:
    """Return the number of the leaf or rule where a row, or the most of it, ends."""
    x = _read(row, READERS)
    return {leaf}'''
PREDICT_WHOLE = "return CLASSES[LEAVES[_node(x)][0]]"
PREDICT_DIVIDED = """\
if (node := _node(x)) is not None:
        return CLASSES[LEAVES[node][0]]
    return CLASSES[_decide(_probabilities(_ends(x), LEAVES, len(CLASSES)), GAINS)]"""
ENDS = """\
def _ends(x: dict) -> dict:
    return _divide(x, TESTS) if (node := _node(x)) is None else {node: 1.0}"""


def to_python(model: Tree | RuleSet) -> str:
    """Return the source of a module with `predict`, `predict_proba` and `leaf` of a row."""
    return _Module(Program(model)).source()


class _Module:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.labels = [literal(label) for label in program.labels]
        self.kinds = {column.name: stored_as(column) for column in program.columns}
        self.coded = {each.column.name for each in program.empty_leaves.values()}

    def source(self) -> str:
        program = self.program
        leaf = "_heaviest(_ends(x))" if program.divides else "_node(x)"
        answers = ANSWERS.format(
            predict=PREDICT_DIVIDED if program.divides else PREDICT_WHOLE,
            ends="_ends(x)" if program.divides else "{_node(x): 1.0}",
            leaf=f"_leaf(x, {leaf}, EMPTY_LEAVES, CODES)" if program.empty_leaves else leaf,
        )
        own = [answers, *[ENDS] * program.divides]
        head = "def _node(x: dict) -> int | None:"
        model = "\n".join([head, *self._statements(program.cases(), "    ")])
        readers = {literal(column.name): self._reader(column) for column in program.columns}
        needed = {"Any", *(reader for reader, *_ in readers.values())}
        imports, runtime = _runtime(needed | _names(compile("\n".join(own), "", "exec")))
        readings = {name: f"({', '.join(parts)},)" for name, parts in readers.items()}
        parts = [f"{HEAD}\n{imports}", model, *own, *runtime, _table("READERS", readings)]
        return "\n\n\n".join([*parts, *self._tables()]) + "\n"

    def _statements(self, cases: list[Case], margin: str) -> Iterator[str]:
        """Yield `if` statements that all return; long `elif` chains would not compile."""
        known = None  # The column that the previous case has found not to be missing.
        for conditions, outcome in cases:
            inner = margin + "    " * bool(conditions)
            if conditions:
                test = " and ".join(self._holds(each, each.column is known) for each in conditions)
                yield f"{margin}if {test}:{_remark(conditions)}"
            known = conditions[0].column if outcome is None else None
            if isinstance(outcome, list):
                yield from self._statements(outcome, inner)
            elif outcome is None:
                yield f"{inner}return None  # The row takes several branches."
            else:
                yield f"{inner}return {outcome}  # {self.labels[self.program.prediction(outcome)]}"

    def _holds(self, condition: Condition, known: bool) -> str:
        """Return an expression that is true for the values that wholly satisfy a condition."""
        x, options = f"x[{literal(condition.feature)}]", []
        for alternative in comparisons(condition):
            tests = [self._compare(condition.column, x, each) for each in alternative]
            safe = tests and (known or condition.missing or alternative[0].operator == "in")
            options.append(" and ".join(tests if safe else [f"{x} is not None", *tests]))
        options = [f"{x} is None"] * bool(condition.missing) + options
        return f"({' or '.join(options)})" if len(options) > 1 else "".join(options) or "False"

    def _compare(self, column: Column, x: str, comparison: ValueTest) -> str:
        operator, operand, by_code = comparison
        if by_code:
            self.coded.add(column.name)
            return f"CODES[{literal(column.name)}].get({x}, -1) {operator} {operand}"
        if not column.has_categories:
            return f"{x} {operator} {self._value(column, operand)}"
        if len(operand) == 1:
            return f"{x} {'==' if operator == 'in' else '!='} {self._value(column, operand[0])}"
        return f"{x} {operator} {{{', '.join(self._value(column, each) for each in operand)}}}"

    def _value(self, column: Column, value: Any) -> str:
        """Return a threshold or category as the column's reader gives it."""
        if (kind := self.kinds[column.name]) in TIMES:
            return str(nanoseconds(value))
        is_decimal = kind in (Kind.NUMBER, Kind.INTEGER) and not isinstance(value, int | float)
        return literal(identity_of(value) if is_decimal else value)

    def _reader(self, column: Column) -> list[str]:
        """Return the name of the function that reads a column, and its other arguments."""
        if (kind := self.kinds[column.name]) == Kind.DATETIME:
            return ["_moment", repr(zone_of(column))]
        if kind == Kind.DURATION or not column.has_categories:
            return [f"_{kind}"]
        texts = {key: column.values[code] for key, code in column.codes_by_key.items()}
        numbers = {each: each for each in column.values if isinstance(each, int | float)}
        refused = {}
        for identity, same in column.values_by_identity.items():
            if isinstance(identity, int | float) and identity == identity:
                others = [each for each in same if not isinstance(each, str)]
                numbers.setdefault(identity, (others or same)[0])
                if not others and (len(same) > 1 or is_padded(same[0])):
                    refused[literal(identity)] = f"[{literal(same[0])}]"
        aliases = twins(column) | numbers | texts
        written = {literal(alias): self._value(column, value) for alias, value in aliases.items()}
        worded = len(column.texts) == len(column.values)
        details = column.matching, worded, bool(column.literal and column.texts)
        return ["_category", _dict(written | refused), *map(repr, details)]

    def _tables(self) -> Iterator[str]:
        program = self.program
        yield f"CLASSES = [{', '.join(self.labels)}]"
        votes: dict[int, dict[int, float]] = {}
        for end, position, probability in program.votes():
            votes.setdefault(end, {})[position] = probability
        leaves = {end: repr((program.prediction(end), each)) for end, each in votes.items()}
        yield "# leaf: (its class, {class: probability})\n" + _table("LEAVES", leaves)
        if program.divides:
            key = "# node: (column, [(child, its share of a missing value, its condition)])\n"
            yield key + _table("TESTS", {node: self._test(node) for node in program.tests})
            columns = [] if program.gains is None else program.gains.T.tolist()
            gains = [{true: gain for true, gain in enumerate(each) if gain} for each in columns]
            yield f"# For each prediction, {{true class: 1 - cost}}\nGAINS = {gains}"
        if program.empty_leaves:
            empty = {
                node: repr((str(column.name), first, met))
                for node, (column, first, met) in program.empty_leaves.items()
            }
            key = "# node: (column, its first empty leaf, the codes that have other branches)\n"
            yield key + _table("EMPTY_LEAVES", empty)
        if coded := [column for column in program.columns if column.name in self.coded]:
            codes = {
                literal(each.name): _dict({self._value(each, v): c for v, c in each.codes.items()})
                for each in coded
            }
            yield _table("CODES", codes)

    def _test(self, node: int) -> str:
        branches = self.program.tests[node]
        ways = [
            f"({child}, {float(share)}, lambda x: {self._holds(condition, True)})"
            for condition, child, share in branches
            if child != node
        ]
        return f"({literal(branches[0].condition.feature)}, [{', '.join(ways)}])"


def literal(value: Any) -> str:
    """Return source for text, a number or a truth value; anything else becomes its text."""
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
    for kind in PLAIN_TYPES:  # The repr of a subclass, such as an enum, would need an import.
        if isinstance(value, kind):
            return repr(str.__str__(value) if kind is str else kind(value))
    return repr(str(value))


def _remark(conditions: tuple[Condition, ...]) -> str:
    """Return a comment that spells out any dates and durations, which are held as nanoseconds."""
    texts = [
        value_text(each.column.decode(end.exact))
        for each in conditions
        for end in (each.above, each.up_to)
        if end and each.column.unit
    ]
    return "  # " + ", ".join(texts) if texts else ""


def _dict(entries: dict[str, Any]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in entries.items()) + "}"


def _table(name: str, entries: dict[Any, str]) -> str:
    """Return an assignment of a dict, from the source of its keys and values."""
    return "\n".join([f"{name} = {{", *(f"    {k}: {v}," for k, v in entries.items()), "}"])


def _names(code: CodeType) -> set[str]:
    nested = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*nested)


_source_of = cache(inspect.getsource)


def _runtime(names: set[str]) -> tuple[str, list[str]]:
    """Return the imports and constants, and the functions, that these runtime names need."""
    found: dict[str, Any] = {}
    pending = [(names, vars(python_runtime))]
    while pending:
        names, scope = pending.pop()
        for name in names & scope.keys() - found.keys():
            found[name] = each = scope[name]
            if inspect.isfunction(each):
                pending.append((_names(each.__code__) - {"__name__"}, each.__globals__))
    imports, constants, functions = [], [], []
    for name, each in sorted(found.items()):
        if inspect.isfunction(each):
            functions.append(_source_of(each).rstrip())
        elif inspect.ismodule(each):
            imports.append(f"import {name}")
        elif callable(each):
            imports.append(f"from {each.__module__.lstrip('_')} import {name}")
        else:
            constants.append(f"{name} = {each!r}")
    return "\n".join([*sorted(imports, reverse=True), "", *constants]).rstrip(), functions
