"""A tree or a rule set as a Python module."""

from infotree.export.branching import Branching, Fork
from infotree.export.python_module import Module, literal, remark, table, threshold_literal
from infotree.measures.formulas import EPSILON
from infotree.model.rule_set import RuleSet
from infotree.model.tree import Tree

MAX_NESTING = 40  # Python allows 100 levels of indentation, and no tree needs more than 31.

TESTS_KEY = """\
# node: (column, [(child, share)] for a missing value, threshold,
#        {outcome: child}, the child for any other outcome, the column's categories)
"""
VOTES_KEY = "# node: [(class, its probability, or minus its expected cost)]\n"


def rules_to_python(rules: RuleSet) -> str:
    """Return the source of a module whose `predict(row)` gives a row's class."""
    module, body = Module(rules.schema, rules.conditions), []
    for rule in rules:
        test = " and ".join(map(module.holds, rule.conditions))
        body.append(f"if {test}:{remark(*rule.conditions)}")
        body.append(f"    return {module.labels[rule.class_index]}")
    return module.source([*body, f"return {module.labels[rules.default.class_index]}"])


def to_python(tree: Tree) -> str:
    """Return the source of a module whose `predict(row)` gives a row's class."""
    branching = Branching(tree)
    module = Module(tree.schema, branching.conditions)
    body = module.statements(branching.cases(MAX_NESTING), blend="_blended(x)")
    if not branching.blends:
        return module.source(body)
    votes: dict[int, list[str]] = {}
    for node, position, score in branching.votes():
        votes.setdefault(node, []).append(f"({position}, {score!r})")
    tests = {node: _test(fork, tree) for node, fork in branching.forks.items()}
    tables = [
        f"CLASSES = [{', '.join(module.labels)}]",
        TESTS_KEY + table("TESTS", tests),
        VOTES_KEY + table("VOTES", {node: f"[{', '.join(each)}]" for node, each in votes.items()}),
    ]
    blended = f"CLASSES[_best(_blend(x, TESTS, VOTES, len(CLASSES)), {EPSILON})]"
    return module.source(body, tables, f"def _blended(x: dict) -> Any:\n    return {blended}")


def _test(fork: Fork, tree: Tree) -> str:
    column, branches = fork.column, fork.branches
    if_missing = [(child, 1.0) for child, condition in branches.items() if condition.missing]
    if fork.blends:
        if_missing = [(child, float(tree.shares[child])) for child in branches]
    threshold, children, otherwise = "None", {}, None
    for child, condition in branches.items():
        if condition.up_to:
            threshold, children[True] = threshold_literal(column, condition.up_to.exact), child
        elif condition.codes is None or condition.negated:
            otherwise = child
        else:
            children |= dict.fromkeys(sorted(condition.codes), child)  # type: ignore[arg-type]
    declared = Module.declared(column) if column.has_categories else None
    return (
        f"({literal(column.name)}, {if_missing}, {threshold}, {children}, {otherwise}, {declared})"
    )
