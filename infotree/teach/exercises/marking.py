"""Reading an answer, and recognising the usual slips."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from infotree.model.node import Node
from infotree.model.tree import Floats
from infotree.model.wording import value_text
from infotree.teach.builder import TreeBuilder
from infotree.teach.candidates import Candidate, entropies

# What rounding each step to three decimals can add up to, and what rounding the result to two adds.
ROUNDED_STEPS, TWO_DECIMALS = 0.0025, 0.005
NEAR = 0.02  # An exercise's slips all land further than this from its answer.
NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)")


@dataclass(frozen=True)
class Feedback:
    """The verdict on an answer. It is true if the answer is right."""

    correct: bool
    message: str
    slip: str | None = None  # The name of the mistake, if it is a known one.

    def __bool__(self) -> bool:
        return self.correct

    def __repr__(self) -> str:
        return self.message


class Slip(NamedTuple):
    name: str
    value: float  # Where it leads.
    advice: str


def read_number(answer: Any) -> float:
    """Return a number that may be written as text, with a decimal comma or in "bits"."""
    if isinstance(answer, str):
        text = answer.strip().replace("−", "-").removesuffix("bits").removesuffix("bit").strip()
        if NUMBER.fullmatch(text):
            return float(text.replace(",", "."))
    elif isinstance(answer, Real) and not isinstance(answer, bool) and math.isfinite(answer):
        return float(answer)
    raise ValueError(f"The answer to this exercise is a number, such as 0.247; got {answer!r}.")


def mark_number(answer: Any, right: float, slips: list[Slip]) -> Feedback:
    given = read_number(answer)
    tolerance = ROUNDED_STEPS + TWO_DECIMALS * (round(given, 2) == given)
    if abs(given - right) <= tolerance:
        return Feedback(True, f"Correct: {right:.3f}.")
    slips = [*slips, Slip("sign", -right, "Check the signs: this figure is never negative.")]
    slip = min(slips, key=lambda slip: abs(given - slip.value))
    if abs(given - slip.value) <= tolerance:
        return Feedback(False, f"Not quite. {slip.advice}", slip.name)
    if abs(given - right) <= NEAR or given == round(right, 1):
        return Feedback(False, "Close. Keep three decimals at every step.", "rounding")
    return Feedback(False, "Not right. Check your counts, then see the solution.")


def _other_bases(bits: float) -> list[Slip]:
    remedy = "Use log₂, for bits: log₂(x) = log(x) / log(2)."
    return [
        Slip("nats", bits * math.log(2), f"That is in nats, from natural logarithms. {remedy}"),
        Slip("base 10", bits * math.log10(2), f"That comes from logarithms to base 10. {remedy}"),
    ]


def entropy_slips(counts: Floats) -> list[Slip]:
    shares = counts[counts > 0] / counts.sum()
    one_term = "That is the term of only one class. Add −p·log₂(p) for every class."
    unweighted = "Weight each surprise −log₂(p) by its share p before adding."
    return [
        *_other_bases(float(entropies(counts))),
        *(Slip("one term", -p * math.log2(p), one_term) for p in shares),
        Slip("unweighted", -np.log2(shares).sum(), unweighted),
        Slip("unweighted", -np.log2(shares).mean(), unweighted),
        Slip("gini", 1 - shares @ shares, "That is the Gini impurity. Entropy is −Σ p·log₂(p)."),
    ]


def unweighted_gain(test: Candidate) -> float:
    drop = entropies(test.known) - entropies(test.branches).mean()
    return float(drop * test.known.sum() / test.weight)


def gain_slips(test: Candidate) -> list[Slip]:
    weigh = "Weight each branch's entropy by its share of the rows."
    before, share = float(entropies(test.known)), test.known.sum() / test.weight
    slips = [
        *_other_bases(test.gain),
        Slip("unweighted mean", unweighted_gain(test), f"That takes a plain mean. {weigh}"),
        Slip(
            "unweighted sum",
            share * (before - entropies(test.branches).sum()),
            f"That adds the entropies as they are. {weigh}",
        ),
        Slip(
            "conditional entropy",
            test.conditional_entropy,
            "That is the entropy left after the split. Subtract it from the entropy before.",
        ),
    ]
    if test.missing:
        scale = "That is the gain among the known rows. Multiply it by their share of all the rows."
        mixed = share * (entropies(test.known + test.table.missing) - test.conditional_entropy)
        slips.append(Slip("not scaled", test.gain / share, scale))
        advice = "Take the entropy before the split over the known rows only."
        slips.append(Slip("entropy of all rows", mixed, advice))
    return slips


def ratio_slips(test: Candidate) -> list[Slip]:
    gain, split = test.gain, test.split_information
    divide = "Divide the gain by the split information, the entropy of the branches' sizes."
    weigh = "In the gain, weight each branch's entropy by its share of the rows."
    slips = [
        Slip("gain", gain, f"That is the gain. {divide}"),
        Slip("split information", split, f"That is the split information. {divide}"),
        Slip("upside down", split / gain, f"That is upside down. {divide}"),
        Slip(
            "class entropy",
            gain / entropies(test.known),
            f"That divides by the class's entropy. {divide}",
        ),
        Slip("unweighted mean", unweighted_gain(test) / split, weigh),
    ]
    mixed = "One figure is in nats and the other in bits. Use log₂ for both."
    return slips + [Slip("nats", gain / split * math.log(2) ** power, mixed) for power in (1, -1)]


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


def same_word(one: Any, other: Any) -> bool:
    return str(one).strip().casefold() == str(other).strip().casefold()


def mark_tree(answer: Any, right: Any) -> Feedback:
    """Compare level by level, and name the first place where an answer goes wrong."""
    if isinstance(answer, TreeBuilder) or hasattr(answer, "root_"):
        answer = nested(answer.root if isinstance(answer, TreeBuilder) else answer.root_)
    elif not isinstance(answer, Mapping):
        raise ValueError(
            "The answer to this exercise is a TreeBuilder, a fitted tree, or nested dicts such as "
            f"{{'Sky': {{'clear': 'yes', 'rainy': {{'Road': ...}}}}}}; got {answer!r}."
        )
    pending = [((), answer, right)]
    for path, mine, theirs in pending:
        where = f"Where {' and '.join(path)}" if path else "At the root"
        if fault := _fault(mine, theirs):
            return Feedback(False, f"Not quite. {where}, {fault[1]}", fault[0])
        if isinstance(theirs, dict):
            ((column, branches),), (given,) = theirs.items(), mine.values()
            for value, subtree in branches.items():
                below = next((given[key] for key in given if same_word(key, value)), None)
                pending.append(((*path, f"{column} = {value}"), below, subtree))  # type: ignore[arg-type]
    return Feedback(True, "Correct: that is ID3's tree.")


def _fault(mine: Any, theirs: Any) -> tuple[str, str] | None:
    if mine is None:
        return "missing branch", "a branch is missing. A test has one for each value."
    if not isinstance(mine, Mapping):
        if isinstance(theirs, dict):
            return "stopped early", "the classes are still mixed, so ID3 splits again."
        return None if same_word(mine, theirs) else ("wrong class", "the leaf has the wrong class.")
    if len(mine) != 1 or not isinstance(branches := next(iter(mine.values())), Mapping):
        raise ValueError(f"Write a test as {{column: {{value: ...}}}}; got {mine!r}.")
    if not isinstance(theirs, dict):
        return "split a pure node", "every row has the same class, so ID3 stops."
    if not same_word(column := next(iter(mine)), next(iter(theirs))):
        return "wrong column", f"another column gains more than {column} among those rows."
    if len(branches) > len(next(iter(theirs.values()))):
        return "extra branch", f"there are more branches than {column} has values."
    return None
