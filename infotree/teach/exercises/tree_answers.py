"""A tree as an answer: nested dicts, one line of text, and its mark scheme."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infotree.model.node import Node
from infotree.model.wording import value_text
from infotree.teach.builder import TreeBuilder
from infotree.teach.exercises.schemes import Feedback, NumberScheme, WordScheme, named

SIDES = ("≤", ">")
UNKNOWN_COLUMN = "unknown column"
EXAMPLE = "Sky(clear: yes, rainy: Road(dry: yes, icy: no))"
TOKEN = re.compile(r'\s*("(?:[^"\\]|\\.)*"|[():,;]|[^():,;"]+)')
CUT = re.compile(r"\s*(≤|<=|>)(.*)")


def nested(node: Node) -> Any:
    """Return a tree as {column: {value: subtree or class}}."""
    top: dict[str, Any] = {}
    pending = [(node, top, "")]
    while pending:
        node, holder, key = pending.pop()
        branches: dict[str, Any] = {}
        holder[key] = value_text(node.prediction) if node.is_leaf else {node.feature: branches}
        for child in reversed(node.children):
            if condition := child.condition:
                pending.append((child, branches, condition.predicate.removeprefix("= ")))
    return top[""]


def one_line(tree: Any) -> str:
    """Return nested dicts as text that fits a spreadsheet's cell.

    >>> one_line({"Sky": {"clear": "yes", "wet, cold": {"Road": {"dry": "yes", "icy": "no"}}}})
    'Sky(clear: yes, "wet, cold": Road(dry: yes, icy: no))'
    """
    if isinstance(tree, str):
        plain = tree.isprintable() and re.fullmatch(r'[^():,;"{\s]([^():,;"]*[^():,;"\s])?', tree)
        return tree if plain else json.dumps(tree, ensure_ascii=False)
    ((column, branches),) = tree.items()
    parts = [f"{one_line(value)}: {one_line(below)}" for value, below in branches.items()]
    return f"{one_line(column)}({', '.join(parts)})"


def read_tree(answer: Any) -> Any:
    """Return as nested dicts a tree in any of the forms that an answer may take."""
    if isinstance(answer, TreeBuilder) or hasattr(answer, "root_"):
        return nested(answer.root if isinstance(answer, TreeBuilder) else answer.root_)
    if isinstance(answer, Mapping):
        return answer
    try:
        return json.loads(answer if answer.lstrip().startswith("{") else _as_json(answer))
    except (AttributeError, ValueError, RecursionError):
        raise ValueError(
            f"The answer to this exercise is a tree, written as {EXAMPLE} or as nested dicts or "
            f"JSON, or a TreeBuilder or a fitted model; got {answer!r}."
        ) from None


def _as_json(line: str) -> str:
    parts: list[str] = []
    for token in map(str.strip, TOKEN.findall(line.strip())):
        if token == "(" and parts:
            parts[-1] = f"{{{parts[-1]}: {{"
        elif token in ("(", ")", ":", ",", ";") or token.startswith('"'):
            parts.append({")": "}}", ";": ","}.get(token, token))
        else:
            parts.append(json.dumps(token))
    return "".join(parts)


def asking(column: Any) -> str:
    """Return the word for a test, which tells it from a class of the same name."""
    return f"{str(column).strip()}?"


@dataclass(frozen=True)
class TreeScheme:
    """One node of the right tree. An answer is compared level by level, to its first mistake."""

    where: str
    choice: WordScheme  # Of every test and every class.
    cut: NumberScheme | None
    branches: list[tuple[str, "TreeScheme"]]  # By value, or by the `SIDES` of a cut.

    def mark(self, answer: Any) -> Feedback:
        pending = [(self, read_tree(answer))]
        for node, mine in pending:
            word, branches = mine, {}
            if isinstance(mine, Mapping):
                if len(mine) != 1 or not isinstance(branches := next(iter(mine.values())), Mapping):
                    raise ValueError(f"Write a test as {{column: {{value: ...}}}}; got {mine!r}.")
                word = asking(next(iter(mine)))
            if mine is None:
                return fault(node.where, "missing branch", "a branch is missing.")
            if (verdict := node.choice.find(word)) is None:
                return node._unknown(mine)
            if not verdict:
                return verdict
            if len(branches) > len(node.branches):
                return fault(
                    node.where, "extra branch", "the test has more branches than it should."
                )
            below = {value_text(value): subtree for value, subtree in branches.items()}
            if node.cut:
                if below.keys() == {"0", "1"}:  # As a fitted tree prints a flag.
                    below = {"≤ 0.5": below["0"], "> 0.5": below["1"]}
                sides = [side for side in map(CUT.fullmatch, below) if side]
                for side in sides:
                    if not (at := node.cut.mark(side[2])):
                        return at
                below = {SIDES[side[1] == ">"]: below[side[0]] for side in sides}
            pending += [(child, named(value, below)) for value, child in node.branches]
        return next(verdict for _, verdict in self.choice.words if verdict)

    def _unknown(self, mine: Any) -> Feedback:
        if isinstance(mine, Mapping):
            return fault(self.where, UNKNOWN_COLUMN, "the table has no column of that name.")
        if self.choice.find(asking(mine)) is not None:
            return fault(self.where, "missing branch", f"a test needs branches, as in {EXAMPLE}.")
        return fault(self.where, "wrong class", "the table has no class of that name.")


def fault(where: str, slip: str, advice: str) -> Feedback:
    return Feedback(False, f"Not quite. {where}, {advice}", slip)
