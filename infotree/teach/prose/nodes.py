"""What happens at one node: its rows, its candidates, and the test or leaf that it becomes."""

from collections.abc import Iterator

import numpy as np

from infotree.algorithms import decisions
from infotree.algorithms.c45 import AVERAGE_SLACK, MANY_VALUED_SHARE
from infotree.algorithms.splits import Stop
from infotree.measures.formulas import EPSILON
from infotree.model.node import Node
from infotree.model.tree import Floats, winners
from infotree.model.wording import value_text
from infotree.teach.blocks import Block, Formulas, Heading, Paragraph, Table
from infotree.teach.candidates import Candidate, Choice, Verdict
from infotree.teach.prose.formatter import MOST_ROWS, Formatter, abridged, agreeing, terms_of
from infotree.teach.prose.scores import objection, scoring, sharing
from infotree.teach.training_table import Reach, TrainingTable

WORKED_CANDIDATES = 12  # Of a wider table, only the best are worked in full.


def arrivals(fmt: Formatter, training: TrainingTable, reach: Reach) -> Iterator[Block]:
    """Yield which rows are at a node, their classes and their entropy."""
    counts, which = training.class_weights(reach), ""
    if len(reach.rows) <= MOST_ROWS and len(reach.rows) < len(training.root.rows):
        rows = sorted(zip(training.row_numbers[reach.rows], reach.weights, strict=True))
        whole = [str(row) for row, weight in rows if weight == 1]
        parts = [f"{agreeing(whole, 'row', 'rows')} {abridged(whole, most=MOST_ROWS)}"] * bool(
            whole
        )
        parts += [f"row {row} with weight {fmt.amount(w)}" for row, w in rows if w != 1]
        which = f"{'; '.join(parts).capitalize()}. "
    total = fmt.rows(counts.sum())
    yield Paragraph(f"{which}In all, {total} ({fmt.counts(counts)}).")
    yield Formulas([("Entropy", fmt.entropy(counts))])


def contest(
    fmt: Formatter, training: TrainingTable, choice: Choice, *, ratio: bool = True
) -> Iterator[Block]:
    """Yield every candidate's working, and then their comparison."""
    constant = [each for each in choice.candidates if each.verdict == Verdict.CONSTANT]
    others = [each for each in choice.candidates if each.verdict != Verdict.CONSTANT]
    if constant:
        names = abridged([each.column.name for each in constant])
        verb = agreeing(constant, "has", "each have")
        known = "only one" if all(len(each.table.ranks) for each in constant) else "at most one"
        known += " known" * any(each.missing for each in constant)
        yield Paragraph(
            f"{names} {verb} {known} value among these rows, and so cannot divide them."
        )
    if len(others) > WORKED_CANDIDATES:
        yield Paragraph(
            f"Of the {len(others):,} candidates, the best {WORKED_CANDIDATES} are worked in full. "
            "The DataFrame has the figures of all."
        )
    for each in _best(others, WORKED_CANDIDATES):
        yield Heading(3, f"Try {each.column.name}")
        yield from scoring(fmt, each, ratio=ratio)
        yield from objection(fmt, each)
    if others:
        yield Heading(3, "Compare the candidates")
        yield _comparison(fmt, _best(others, MOST_ROWS), ratio)
        if training.is_c45:
            yield from _average(fmt, training, choice)


def _best(candidates: list[Candidate], count: int) -> list[Candidate]:
    """Return the leading candidates, in the columns' order."""
    ranked = sorted(
        candidates,
        key=lambda each: (each.verdict != Verdict.CHOSEN, -each.score if each.offered else np.inf),
    )
    return sorted(ranked[:count], key=lambda each: each.position)


def _comparison(fmt: Formatter, candidates: list[Candidate], ratio: bool) -> Table:
    columns = {"Conditional entropy": "conditional_entropy", "Gain": "gain"}
    if any(each.charge for each in candidates):
        columns["After charge"] = "net_gain"
    if ratio:
        columns |= {"Split information": "split_information", "Gain ratio": "gain_ratio"}
    rows = []
    for each in candidates:
        figures = [
            fmt.number(getattr(each, key)) if each.exists else "" for key in columns.values()
        ]
        score = "gain ratio" if each.training.by_ratio else "gain"
        rows.append([each.name, *figures, each.verdict.replace("score", score)])
    chosen = (i for i, each in enumerate(candidates) if each.verdict == Verdict.CHOSEN)
    return Table(["Test", *columns, "Verdict"], rows, f"l{'r' * len(columns)}l", next(chosen, None))


def _average(fmt: Formatter, training: TrainingTable, choice: Choice) -> Iterator[Block]:
    offered = [each for each in choice.candidates if each.offered]
    if len(offered) < 2:
        return
    counted = [each for each in offered if not each.many_valued] or offered
    names = abridged([each.column.name for each in counted])
    text = f"The average gain is taken over the tests that are allowed, after any charge: {names}."
    if apart := [each.column.name for each in offered if each not in counted]:
        limit = fmt.amount(MANY_VALUED_SHARE * training.weight)
        text += (
            f" It leaves out {abridged(apart)}, which may still win: a column with at least "
            f"{MANY_VALUED_SHARE}·{fmt.amount(training.weight)} = {limit} values, "
            "going by the size of the whole table, would inflate the average."
        )
    yield Paragraph(text)
    gains = terms_of([fmt.number(each.net_gain) for each in counted])
    average = fmt.number(choice.average_gain)
    yield Formulas([("Average gain", f"({gains}) / {len(counted)} = {average}")])
    if below := [each.column.name for each in offered if each.verdict == Verdict.BELOW_AVERAGE]:
        verb = agreeing(below, "gains", "gain")
        yield Paragraph(f"Ruled out: {abridged(below)}, which {verb} less than the average.")
    if (winner := choice.winner) and winner.net_gain < choice.average_gain - EPSILON:
        yield Paragraph(f"{winner.name} falls short by under {AVERAGE_SLACK}, which C4.5 forgives.")


def decision(
    fmt: Formatter, training: TrainingTable, choice: Choice, winner: Candidate
) -> Iterator[Block]:
    """Yield why a test wins, and what it does with rows whose value is missing."""
    score = "gain ratio" if training.by_ratio else "gain"
    field = " of the tests that remain" * training.is_c45
    text = f"It has the highest {score}{field}, {fmt.number(winner.score)}."
    if tied := [each.name for each in choice.candidates if each.verdict == Verdict.TIED]:
        text = (
            f"{abridged([winner.name, *tied])} tie for the highest {score}{field}, "
            f"{fmt.number(winner.score)}. A tie goes to the column that comes first in the table."
        )
    elif sum(each.offered for each in choice.candidates) == 1:
        text = "It is the only test that remains."
    if winner.gain <= EPSILON:
        text += " It gains nothing by itself, but ID3 goes on: tests below it may."
    yield Paragraph(f"Split on {winner.name}. {text}", strong=True)
    if winner.missing:
        yield from sharing(fmt, winner)


def offspring(fmt: Formatter, node: Node) -> Iterator[Block]:
    """Yield the numbers of a node's children, and what becomes of its empty branches."""
    named = [f"node {child.id} ({child.condition})" for child in node.branches[:MOST_ROWS]]
    named += [""] * (len(node.branches) - len(named))
    text = f"The branches lead to {abridged(named)}."
    if (column := node.column) and node.unmet:
        values = abridged([value_text(column.values[code]) for code in node.unmet], " or ")
        text += (
            f" No row here has {column.name} = {values}. Such a branch is a leaf that predicts as "
            f"this node would: {_majority(fmt, node.class_weights)}."
        )
    yield Paragraph(text)


def _majority(fmt: Formatter, counts: Floats) -> str:
    best = winners(counts[None] / counts.sum())[0]
    tied = np.flatnonzero(counts >= counts[best] - EPSILON * counts.sum())
    if len(tied) == 1:
        return fmt.class_name(best)
    names = abridged([fmt.class_name(k) for k in tied])
    return f"{fmt.class_name(best)} ({names} tie, and a tie goes to the class that sorts first)"


def stop(
    fmt: Formatter, training: TrainingTable, counts: Floats, depth: int, choice: Choice | None
) -> Block:
    """Return why a node is a leaf. One that is `settled` has no `choice`."""
    rules = training.params
    reason = decisions.stop(rules, counts.tolist(), depth)
    if reason == Stop.PURE:
        return Paragraph(f"Leaf: {_majority(fmt, counts)}. Every row here has this class.", True)
    if reason == Stop.FRACTION:
        why = "Only a small fraction of a row is at stake, which is no reason to split."
    elif reason == Stop.TOO_FEW:
        why = (
            f"A test needs two branches of at least {fmt.rows(rules.min_cases)} each, and this "
            f"node has only {fmt.rows(counts.sum())}."
        )
    elif choice is None:
        why = f"The node is at depth {depth}, and max_depth allows no test there."
    elif choice.winner:
        why = (
            f"The best test is {choice.winner.name}, but max_leaf_nodes allows only "
            f"{training.algorithm.max_leaf_nodes} leaves. Splits take them in order of gain × "
            "rows, and too few are left for this one."
        )
    elif all(each.verdict == Verdict.CONSTANT for each in choice.candidates):
        why = "The classes differ, but no column tells these rows apart."
    elif any(each.verdict == Verdict.BELOW_MINIMUM for each in choice.candidates):
        why = f"No test scores as much as min_gain, {rules.min_gain:g}."
    else:
        why = "Every test is ruled out."
    return Paragraph(f"Leaf with the commonest class: {_majority(fmt, counts)}. {why}", strong=True)
