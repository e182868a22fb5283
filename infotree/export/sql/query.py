"""The steps and answers of a query, in any dialect.

The query reads each tested column once, and one CASE finds the leaf where the row ends. A row that
a missing value divides ends in several. For those rows alone it works out the weight that reaches
each leaf, as a product of the branches' shares, and sums the leaves' probabilities by weight.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from infotree.data.schema import Column, Kind
from infotree.engine import HEAVIEST_TIE
from infotree.export.comparisons import ValueTest, comparisons, stored_as
from infotree.export.program import Case, Program
from infotree.export.sql.dialect import Dialect
from infotree.export.sql.layout import BREAK, Step, case, folded
from infotree.export.sql.stored_column import StoredColumn
from infotree.measures.formulas import EPSILON
from infotree.model.conditions import Condition

# A flat CASE tries its leaves one by one. Past this many nobody reads it, so it is nested.
FLAT_LEAVES = 256
MANY_ENDS = 2000
# A step has so many values; or more, if there would otherwise be too many steps to join.
STEP_WIDTH, MOST_STEPS = 500, 32
SHORT_PATH = 6  # Conditions. A longer path that several leaves share is multiplied out once.
MERGED = 2  # A stretch of path is merged with this many before it.
WHOLE = -1  # In place of a level: all the stretches above a leaf.
PER_LINE = 6
DIVIDED_REMARK = f"/* The tree. The weights serve only rows that it leaves NULL. */{BREAK}"


class Query:
    """Builds the answers, and the stages that they turn out to need."""

    def __init__(self, program: Program, sql: Dialect) -> None:
        self.program, self.sql, self.join = program, sql, sql.join(sql.name)
        self.labels = [sql.label(label) for label in program.labels]
        self.kinds = {column.name: stored_as(column) for column in program.columns}
        self.x = self._references("x", list(self.kinds))
        self.codes = self._references("code", list(self.kinds))
        self.node = self.join.reference("leaf", "value")
        self.is_divided = f"{self.node} IS NULL"
        self._named: dict[str, set[Any]] = defaultdict(set)
        self._coded: set[str] = set()
        self._stages: list[list[Step]] = []
        self._is_long = len(program.ends) > MANY_ENDS

    def _steps(self, stage: str, names: list[str]) -> dict[str, list[str]]:
        width = max(STEP_WIDTH, -(-len(names) // MOST_STEPS))
        starts = range(0, len(names), width)
        return {f"{stage}{at // width or ''}": names[at : at + width] for at in starts}

    def _references(self, stage: str, names: list[str]) -> dict[str, str]:
        steps = self._steps(stage, names).items()
        return {name: self.join.reference(step, name) for step, part in steps for name in part}

    def _add(self, stage: str, values: dict[str, str]) -> dict[str, str]:
        """Add a stage of numbers that divided rows need, and return their references."""
        if steps := self._steps(stage, list(values)):
            self._stages.append(
                [
                    Step(
                        step, {name: values[name] for name in part}, [Kind.NUMBER] * len(part), True
                    )
                    for step, part in steps.items()
                ]
            )
        return self._references(stage, list(values))

    def stages(self) -> list[list[Step]]:
        """Return all the stages, once the answers have been built."""
        columns = {column.name: column for column in self.program.columns}
        readings, codes = [], []
        for step, names in self._steps("code", list(columns)).items():
            if coded := {name: self._code(columns[name]) for name in names if name in self._coded}:
                codes.append(Step(step, coded, ["node"] * len(coded), False))
        for step, names in self._steps("x", list(columns)).items():
            values = {
                name: StoredColumn(
                    self.sql, columns[name], self.kinds[name], self._named[name]
                ).expression()
                for name in names
            }
            readings.append(Step(step, values, [self.kinds[name] for name in names], False))
        return [stage for stage in (readings, codes, *self._stages) if stage]

    def _code(self, column: Column) -> str:
        x = self.x[column.name]
        whens = [f"{self._value(column, each)} THEN {code}" for each, code in column.codes.items()]
        return case(x, whens, f"CASE WHEN {x} IS NOT NULL THEN -1 END", PER_LINE)

    def _value(self, column: Column, value: Any) -> str:
        literal = self.sql.value(value, self.kinds[column.name])
        self._named[column.name].add(value)
        many = self._is_long and not column.has_categories
        return self.sql.among_many(literal) if many else literal

    def _real(self, number: float) -> str:
        literal = self.sql.number(float(number))
        literal += ".0" * literal.isdigit()
        return self.sql.among_many(literal) if self._is_long else literal

    def _compare(self, column: Column, comparison: ValueTest) -> str:
        operator, operand, by_code = comparison
        x = self.x[column.name]
        if by_code:
            self._coded.add(column.name)
            return f"{self.codes[column.name]} {operator} {operand}"
        if not column.has_categories:
            return f"{x} {operator} {self._value(column, operand)}"
        if len(literals := [self._value(column, each) for each in operand]) == 1:
            return f"{x} {'=' if operator == 'in' else '<>'} {literals[0]}"
        return f"{x} {operator.upper()} ({', '.join(literals)})"

    def _holds(self, condition: Condition, *, known: bool = False) -> str:
        """Return an expression that is true for the values that wholly satisfy a condition."""
        column, x = condition.column, self.x[condition.feature]
        options = [
            " AND ".join(self._compare(column, each) for each in alternative) or f"{x} IS NOT NULL"
            for alternative in comparisons(condition)
        ]
        options += [f"{x} IS NULL"] * bool(condition.missing and not known)
        return f"({' OR '.join(options)})" if len(options) > 1 else "".join(options) or "FALSE"

    def _case(self, cases: list[Case], result: Callable[[int], str]) -> str:
        whens, otherwise = [], "NULL"
        for conditions, outcome in cases:
            if isinstance(outcome, list):
                then = self._case(outcome, result)
            else:
                then = "NULL" if outcome is None else result(outcome)
            if conditions:
                test = folded([self._holds(each) for each in conditions], " AND ".join)
                whens.append(f"{test} THEN {then}")
            else:
                otherwise = then
        return case("", list(dict.fromkeys(whens)), otherwise)  # A repeat could never be reached.

    def answers(self, probabilities: bool, leaf: bool) -> list[tuple[str, str | None]]:
        """Return each answer for a whole row and, if there can be one, for a divided row."""
        program = self.program
        cases = program.cases(flat_leaves=FLAT_LEAVES, max_nesting=self.sql.max_nesting)
        if not (program.divides or probabilities or leaf):
            return [(self._case(cases, lambda end: self.labels[program.prediction(end)]), None)]
        tree = DIVIDED_REMARK * program.divides + self._case(cases, str)
        self._stages.append([Step("leaf", {"value": tree}, ["node"], False)])
        whole = [self._class()]
        whole += [self._leaf(self.node)] if leaf else []
        if probabilities:
            whens: list[list[str]] = [[] for _ in self.labels]
            for end, position, probability in program.votes():
                whens[position].append(f"{end} THEN {self._real(probability)}")
            whole += [case(self.node, each, self.sql.zero, 3) for each in whens]
        if not program.divides:
            return [(each, None) for each in whole]
        label, heaviest, sums = self._divided(leaf)
        return list(zip(whole, [label, *heaviest, *sums], strict=False))

    def _class(self) -> str:
        ends = defaultdict(list)
        for end in sorted(self.program.ends):
            ends[self.labels[self.program.prediction(end)]].append(str(end))
        *others, commonest = sorted(ends, key=lambda label: len(ends[label]))
        whens = [f"{self.node} IN ({', '.join(ends[label])}) THEN {label}" for label in others]
        return case("", whens, commonest, 2)

    def _leaf(self, node: str) -> str:
        """Return the number of a branch that no training row reached, or else `node`."""
        whens = []
        for test, (column, first, met) in self.program.empty_leaves.items():
            self._coded.add(column.name)
            code = self.codes[column.name]
            gaps = [
                f"{code} < {limit} THEN {code} + {first - place}"
                for place, limit in enumerate([*met, len(column.values)])
                if limit > (met[place - 1] + 1 if place else 0)
            ]
            whens.append(f"{test} THEN {case('', [f'{code} < 0 THEN {test}', *gaps], 'NULL', 4)}")
        return case(node, whens, node)

    def _divided(self, leaf: bool) -> tuple[str, list[str], list[str]]:
        """Return a divided row's class, its heaviest leaf if that is wanted, and probabilities."""
        program, weights = self.program, self._weights()
        terms: list[list[str]] = [[] for _ in self.labels]
        for end, position, probability in program.votes():
            factor = "" if probability == 1 else f" * {self._real(probability)}"
            terms[position].append(weights[end] + factor)
        scores = sums = self._sums("p", terms)
        if program.gains is not None:
            terms = [
                [f"{sums[true]} * {self._real(gain)}" for true, gain in enumerate(each) if gain]
                for each in program.gains.T.tolist()
            ]
            scores = self._sums("gain", terms)
        floors = {"score": f"{self._greatest(scores)} - {EPSILON}"}
        if leaf:
            floors["weight"] = f"{self._greatest(list(weights.values()))} - {HEAVIEST_TIE}"
        best = self._add("best", floors)  # Of those that tie, the first wins.
        pairs = zip(scores, self.labels, strict=True)
        label = case("", [f"{s} >= {best['score']} THEN {then}" for s, then in pairs], "NULL", 2)
        if not leaf:
            return label, [], sums
        whens = [f"{weight} >= {best['weight']} THEN {end}" for end, weight in weights.items()]
        heaviest = case("", whens, "NULL", 4)
        if program.empty_leaves:
            self._stages.append([Step("heaviest", {"node": heaviest}, ["node"], True)])
            heaviest = self._leaf(self.join.reference("heaviest", "node"))
        return label, [heaviest], sums

    def _sums(self, stage: str, terms: list[list[str]]) -> list[str]:
        sums = (folded(each or [self.sql.zero], " + ".join) for each in terms)
        return list(self._add(stage, {str(k): each for k, each in enumerate(sums)}).values())

    def _greatest(self, values: list[str]) -> str:
        return folded(values, lambda each: f"{self.sql.greatest}({', '.join(each)})")

    def _weights(self) -> dict[int, str]:
        """Add the weight of a row that reaches each end, and return their references."""
        program, paths, products = self.program, {}, {}
        # By level: stretches of path that are multiplied out once, each from a few of the level
        # below. That keeps a deep tree's query in proportion, without recursion.
        stretches: defaultdict[int, dict[str, list[Any]]] = defaultdict(dict)
        # A node's stretches, and since the last of those a (condition, share) for each column.
        pending: list[tuple[int, bool, list[tuple[int, str]], dict[str, tuple[Condition, float]]]]
        pending = [(0, False, [], {})]
        while pending:
            node, stops, shared, met = pending.pop()
            if stops or node not in program.tests:
                if len(shared) > 1:
                    paths[shared[-1][1]], shared = shared, [(WHOLE, shared[-1][1])]
                products[str(node)] = [*shared, *self._factors(met)]
                continue
            length = sum(1 + len(each.codes or ()) // SHORT_PATH for each, _ in met.values())
            if length >= SHORT_PATH and program.sizes[node] > SHORT_PATH:
                level, stretches[0][str(node)], met = 0, self._factors(met), {}
                while [each for each, _ in shared[-MERGED:]] == [level] * MERGED:
                    stretches[level + 1][str(node)] = [*shared[-MERGED:], (level, str(node))]
                    level, shared = level + 1, shared[:-MERGED]
                shared = [*shared, (level, str(node))]
            for condition, child, share in program.tests[node][::-1]:
                if earlier := met.get(name := condition.feature):
                    condition, share = earlier[0] & condition, earlier[1] * share
                pending.append((child, child == node, shared, met | {name: (condition, share)}))
        named: dict[Any, str] = {}

        def add(stage: str, factors: dict[str, list[Any]]) -> dict[str, str]:
            lists = {key: [named.get(each, each) for each in part] for key, part in factors.items()}
            return self._add(stage, {key: folded(each, " * ".join) for key, each in lists.items()})

        for level, factors in [*sorted(stretches.items()), (WHOLE, paths)]:
            named |= {
                (level, key): name for key, name in add("path" + "s" * (level + 1), factors).items()
            }
        return {int(end): weight for end, weight in add("weight", products).items()}

    def _factors(self, met: dict[str, tuple[Condition, float]]) -> list[str]:
        factors = []
        for name, (condition, share) in met.items():
            whens = [f"{self.x[name]} IS NULL THEN {self._real(share)}"] if share else []
            whens.append(f"{self._holds(condition, known=True)} THEN 1")
            factors.append(case("", whens, self.sql.zero, 2))
        return factors
