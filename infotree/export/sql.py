"""A tree or a rule set as a SQL query."""

import math
from typing import Any

from infotree.export.branching import Branching, Fork
from infotree.export.sql_query import Query, indented, separated
from infotree.measures.formulas import EPSILON
from infotree.model.rule_set import RuleSet
from infotree.model.tree import Tree

ONE = "CAST(1 AS DOUBLE PRECISION)"


def rules_to_sql(rules: RuleSet, table: Any, dialect: str, output: str) -> str:
    """Return a SELECT of the table's columns and each row's class."""
    query = Query(rules.schema, rules.conditions, table, dialect, output)
    default = query.labels[rules.default.class_index]
    if not rules:
        return query.select([f"SELECT {default}"])
    cases = []
    for rule in rules:
        test = " AND ".join(map(query.holds, rule.conditions))
        cases.append(f"WHEN {test} THEN {query.labels[rule.class_index]}")
    return query.select(["SELECT CASE", *indented([*cases, f"ELSE {default}"]), "END", "FROM x"])


def to_sql(tree: Tree, table: Any, dialect: str, output: str) -> str:
    """Return a SELECT of the table's columns and each row's class."""
    branching = Branching(tree)
    query = Query(tree.schema, branching.conditions, table, dialect, output)
    fits = branching.least_nesting <= query.sql.max_nesting
    untold = f"NULLIF({query.labels[0]}, {query.labels[0]})"  # A NULL of the classes' type.
    # A tree too bushy for plain conditions is walked for every row.
    plain = query.case(branching.cases(query.sql.max_nesting)) if fits else [untold]
    plain = [f"SELECT {plain[0]}", *plain[1:], *(["FROM x"] if branching.forks else [])]
    if fits and not branching.blends:
        return query.select(plain)
    tables = {"plain(label) AS MATERIALIZED": plain, **_blending(branching, query)}
    labels = [f"WHEN {position} THEN {label}" for position, label in enumerate(query.labels)]
    winner = ["CASE (SELECT max(class) FROM leaders)", *indented(labels), "END"]
    blended = [*query.sql.before_blending, *winner]
    return query.select(["SELECT COALESCE(label,", *indented(blended), ") FROM plain"], tables)


def _blending(branching: Branching, query: Query) -> dict[str, list[str]]:
    """Return the tables that take a row down several branches and find its class.

    A row that is at node n goes on to a child, to -1 - n if its value is missing, or to
    `len(tree)` + n if it fits no branch.
    """
    tree, number = branching.tree, query.sql.number
    share = tree.shares.tolist()
    shares = [
        f"({-1 - node}, {child}, {number(share[child])})"
        for node, fork in branching.forks.items()
        for child in fork.branches
        if fork.blends
    ]
    votes = [
        f"({node + len(tree) * (node in branching.forks)}, {position}, {number(score)})"
        for node, position, score in branching.votes()
    ]
    return {
        "shares(node, child, share) AS MATERIALIZED": _values([f"(NULL, 0, {ONE})", *shares]),
        "votes(node, class, score) AS MATERIALIZED": _values(votes),
        "walk(node, weight) AS": [
            "-- A row with a missing value takes every branch, each with its share of the weight.",
            f"SELECT 0, {ONE} FROM plain WHERE label IS NULL",
            "UNION ALL",
            "SELECT COALESCE(shares.child, CASE",
            *indented(_steps(branching, query)),
            "END), walk.weight * COALESCE(shares.share, 1)",
            "FROM walk CROSS JOIN x LEFT JOIN shares ON shares.node = walk.node",
            "WHERE walk.node IS NOT NULL",
        ],
        "totals(class, score) AS MATERIALIZED": [
            "SELECT votes.class, sum(walk.weight * votes.score)",
            "FROM walk CROSS JOIN votes WHERE votes.node = walk.node GROUP BY votes.class",
        ],
        "leaders(class) AS": [
            "-- Taking the classes in order, one takes over only if it is clearly ahead.",
            "SELECT min(class) FROM totals",
            "UNION ALL",
            "SELECT (",
            "  SELECT min(rival.class) FROM totals AS lead JOIN totals AS rival",
            f"  ON rival.class > lead.class AND rival.score > lead.score + {number(EPSILON)}",
            "  WHERE lead.class = leaders.class",
            ") FROM leaders WHERE class IS NOT NULL",
        ],
    }


def _values(rows: list[str], per_line: int = 4) -> list[str]:
    lines = [", ".join(rows[at : at + per_line]) for at in range(0, len(rows), per_line)]
    return ["VALUES", *indented(separated(lines))]


def _steps(branching: Branching, query: Query) -> list[str]:
    """Return the cases that give a row's next node; in blocks, as they are tried one by one."""
    nodes = list(branching.forks)
    size = max(math.isqrt(len(nodes)), 16)
    lines = ["WHEN walk.node < 0 THEN NULL"]
    for at in range(0, len(nodes), size):
        block = nodes[at : at + size]
        lines.append(f"WHEN walk.node <= {block[-1]} THEN CASE walk.node - {block[0]}")
        for node in block:
            step = _step(node, branching.forks[node], len(branching.tree), query)
            lines.append(f"  WHEN {node - block[0]} THEN CASE {step} END")
        lines.append("END")
    return lines


def _step(node: int, fork: Fork, n_nodes: int, query: Query) -> str:
    cases = {-1 - node: fork.missing} if fork.blends else {}
    cases |= fork.branches
    otherwise = n_nodes + node if fork.stops else cases.popitem()[0]
    whens = (f"WHEN {query.holds(condition)} THEN {target}" for target, condition in cases.items())
    return f"{' '.join(whens)} ELSE {otherwise}"
