"""C4.5's average-gain rule, and the fine print in it that can decide a node."""

from collections.abc import Iterator

from infotree.algorithms import c45
from infotree.algorithms.splits import NO_WINNER, Verdict
from infotree.measures.formulas import EPSILON
from infotree.teach.blocks import Block, Formulas, Paragraph
from infotree.teach.candidates import WorkedCandidate
from infotree.teach.prose.formatter import Formatter, abridged, agreeing, terms_of
from infotree.teach.worked_node import WorkedNode


def average_gain(fmt: Formatter, worked: WorkedNode) -> Iterator[Block]:
    """Yield the average, and what it does to the candidates."""
    allowed = [each for each in worked.candidates if each.record.admissible]
    if len(allowed) < 2:
        return
    average, weight = c45.average_gain(worked.scored.candidates), worked.training.weight
    counted = [each for each in allowed if not each.record.many_valued] or allowed
    text = "The average gain is taken over the tests that are allowed, after any penalty: "
    text += f"{_names(counted)}."
    if apart := [each for each in allowed if each not in counted]:
        share = c45.MANY_VALUED_SHARE
        text += (
            f" It leaves out {_names(apart)}, which may still win: a column with at least "
            f"{share}·{fmt.amount(weight)} = {fmt.amount(share * weight)} values, "
            "going by the size of the whole table, would inflate the average."
        )
    yield Paragraph(text)
    gains = terms_of([fmt.number(each.net_gain) for each in counted])
    yield Formulas([("Average gain", f"({gains}) / {len(counted)} = {fmt.number(average)}")])
    if below := _judged(allowed, Verdict.BELOW_AVERAGE):
        verb = agreeing(below, "gains", "gain")
        yield Paragraph(f"Ruled out: {_names(below)}, which {verb} less than the average.")
    for each in _judged(allowed, Verdict.CHOSEN, Verdict.TIED, Verdict.BEATEN):
        if (short := average - each.net_gain) > EPSILON:
            yield Paragraph(
                f"{each.name} gains {short:.6f} less than the average, but stays in: C4.5 forgives "
                f"a shortfall of up to {c45.AVERAGE_SLACK}."
            )
    if zeros := _judged(counted, Verdict.NO_GAIN):
        yield Paragraph(
            "A test on categories counts in the average even if it gains nothing, and so lowers "
            f"it: here, {_names(zeros)}." + _otherwise(fmt, worked, zeros, "Left out")
        )
    spent = _judged(worked.candidates, Verdict.NO_GAIN, Verdict.UNDER_PENALTY)
    if cuts := [each for each in spent if not each.record.admissible]:
        yield Paragraph(
            "A cut that has no gain left after its penalty is not counted in the average, even as "
            f"zero: here, {_names(cuts)}." + _otherwise(fmt, worked, cuts, "Counted as zero")
        )


def _names(candidates: list[WorkedCandidate]) -> str:
    return abridged([each.column.name for each in candidates])


def _judged(candidates: list[WorkedCandidate], *verdicts: Verdict) -> list[WorkedCandidate]:
    return [each for each in candidates if each.record.verdict in verdicts]


def _otherwise(fmt: Formatter, worked: WorkedNode, zeros: list[WorkedCandidate], how: str) -> str:
    """Have C4.5 choose again with some zero gains treated the other way, and say what changes."""
    records = worked.scored.candidates.copy()
    for record in (records[each.split.position] for each in zeros):
        record.admissible, record.gain, record.penalty = not record.admissible, 0.0, 0.0
    winner = c45.choose(records)
    if (None if winner == NO_WINNER else winner) == worked.scored.winner:
        return ""
    name = "no test" if winner == NO_WINNER else worked.candidates[winner].name
    return (
        f" That decides this node. {how}, {agreeing(zeros, 'it', 'they')} would make the average "
        f"{fmt.number(c45.average_gain(records))}, and {name} would win."
    )
