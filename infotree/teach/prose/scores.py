"""How one candidate gets its scores."""

from collections.abc import Iterator

import numpy as np

from infotree.algorithms.c45 import MAX_SIDE_MINIMUM, SIDE_SHARE
from infotree.algorithms.criteria import at_least
from infotree.data.schema import Kind
from infotree.measures.formulas import EPSILON
from infotree.model.tree import CUT, GROUP, Floats
from infotree.model.wording import value_text
from infotree.teach.blocks import Block, Formulas, Math, Paragraph, Table
from infotree.teach.candidates import Candidate, Verdict, entropies
from infotree.teach.prose.formatter import (
    MOST_ROWS,
    MOST_TERMS,
    Formatter,
    abridged,
    agreeing,
    terms_of,
)

COUNTED_CLASSES = 8  # With more, a table gives no column to each.
WORKED_CLASSES = 4  # With more, a table gives entropies without their formulas.


def scoring(fmt: Formatter, candidate: Candidate, *, ratio: bool = True) -> Iterator[Block]:
    """Yield all the working for one column; without `ratio`, stop at the gain."""
    if candidate.test == CUT:
        yield from _thresholds(fmt, candidate)
    elif candidate.test == GROUP:
        yield from _values_against_the_rest(fmt, candidate)
    if not candidate.exists:
        return
    if candidate.missing:
        yield Paragraph(
            f"{candidate.column.name} is missing for {fmt.rows(candidate.missing)}. Entropies are "
            f"taken over the known part, {fmt.rows(candidate.known.sum())}, and the gain is then "
            "scaled by that part's share."
            + " In the split information, the missing part counts as one more branch."
            * ratio
        )
    yield _branch_table(fmt, candidate)
    yield Formulas(list(_formulas(fmt, candidate, ratio)))


def _branch_table(fmt: Formatter, candidate: Candidate) -> Table:
    present = fmt.present(candidate.known + candidate.table.missing)
    counted = present if len(present) <= COUNTED_CLASSES else []

    def row(name: str, counts: Floats, entropy: str) -> list[str]:
        return [name, *(fmt.amount(counts[k]) for k in counted), fmt.amount(counts.sum()), entropy]

    def entropy(counts: Floats) -> str:
        worked = len(present) <= WORKED_CLASSES
        return fmt.entropy(counts) if worked else fmt.number(entropies(counts))

    branches = candidate.branches
    rows = [
        row(candidate.branch_name(b), n, entropy(n)) for b, n in enumerate(branches[:MOST_ROWS])
    ]
    if len(rest := branches[MOST_ROWS:]):
        rows.append(row(f"({len(rest):,} more)", rest.sum(axis=0), ""))
    if candidate.missing:
        rows.append(row("(all known)", candidate.known, entropy(candidate.known)))
        rows.append(row("(missing)", candidate.table.missing, ""))
    head = [candidate.column.name, *map(fmt.class_name, counted), fmt.size_name, "Entropy"]
    return Table(head, rows, "l" + "r" * (len(counted) + 1) + "l")


def _formulas(fmt: Formatter, candidate: Candidate, ratio: bool) -> Iterator[tuple[str, str]]:
    number, known = fmt.number, candidate.known.sum()
    after, gain = number(candidate.conditional_entropy), number(candidate.gain)
    shown = zip(candidate.sizes, entropies(candidate.branches[: MOST_TERMS + 1]), strict=False)
    terms = [f"{fmt.fraction(size, known)}·{number(entropy)}" for size, entropy in shown]
    yield "Conditional entropy", f"{terms_of(terms)} = {after}"
    drop = f"{number(entropies(candidate.known))} − {after}"
    if candidate.missing:
        drop = f"{fmt.fraction(known, candidate.weight)}·({drop})"
    yield "Gain", f"{drop} = {gain}"
    if candidate.test == CUT and candidate.training.is_c45:
        count, charge = np.isfinite(candidate.table.gains).sum(), number(candidate.charge)
        yield (
            f"Charge for {count:,} allowed cut{'s' * int(count != 1)}",
            f"log₂({count}) / {fmt.amount(candidate.weight)} = {charge}",
        )
        yield "Gain after the charge", f"{gain} − {charge} = {number(candidate.net_gain)}"
    if ratio:
        parts = np.append(candidate.sizes, [candidate.missing] if candidate.missing else [])
        yield "Split information", fmt.entropy_of_parts(parts)
        quotient = f"{number(candidate.net_gain)} / {number(candidate.split_information)}"
        yield "Gain ratio", f"{quotient} = {number(candidate.gain_ratio)}"


def _best_places(gains: Floats, best: int | None) -> list[int]:
    """Return the places that a table has room for: all, or those that gain most."""
    leading = np.argsort(-gains, kind="stable")[: MOST_ROWS if len(gains) <= MOST_ROWS else 10]
    return sorted({*leading.tolist(), *([] if best is None else [best])})


def _thresholds(fmt: Formatter, candidate: Candidate) -> Iterator[Block]:
    gains, name = candidate.table.gains[:-1], candidate.column.name
    where = "after each level but the last"
    if candidate.column.kind != Kind.ORDINAL:
        where = "halfway between each two neighbours"
    yield Paragraph(
        f"{name} has {len(gains) + 1:,} different values here. In order, they leave "
        f"{len(gains):,} place{'s' * (len(gains) > 1)} to cut, {where}."
        + _side_rule(fmt, candidate)
    )
    places = _best_places(gains, candidate.place)
    if len(places) < len(gains):
        yield Paragraph(f"These are the {len(places)} cuts that gain most.")
    present = fmt.present(candidate.known)
    counted = len(present) <= COUNTED_CLASSES
    what = ", ".join(map(fmt.class_name, present)) if counted else fmt.size_name.lower()

    def side(counts: Floats) -> str:
        return ", ".join(map(fmt.amount, counts[present] if counted else [counts.sum()]))

    rows = []
    for place in places:
        cut = candidate.at(place)
        scores = ["", "", "", "not allowed"]
        if np.isfinite(gains[place]):
            figures = [*entropies(cut.branches), cut.conditional_entropy, gains[place]]
            scores = list(map(fmt.number, figures))
        rows.append([value_text(candidate.midpoints[place]), *map(side, cut.branches), *scores])
    head = ["Cut", f"≤ ({what})", f"> ({what})", "Entropy ≤", "Entropy >", "Conditional", "Gain"]
    best = candidate.place
    yield Table(head, rows, "r" * len(head), None if best is None else places.index(best))
    if best is not None:
        yield Paragraph(_best_cut(candidate, best))


def _side_rule(fmt: Formatter, candidate: Candidate) -> str:
    rules, least = candidate.training.params, candidate.side_minimum
    if not candidate.training.is_c45:
        return ""
    text = f" A cut is allowed if it leaves at least {fmt.rows(least)} on each side"
    if least == MAX_SIDE_MINIMUM > rules.min_cases:
        text += ", which is the most that C4.5 asks of a large node"
    elif least > rules.min_cases:
        known, k = fmt.amount(candidate.known.sum()), candidate.training.table.n_declared_classes
        text += f" (a tenth of the known rows per class: {SIDE_SHARE}·{known}/{k})"
    apart = f" and parts values more than {rules.min_gap:g} apart" if rules.min_gap else ""
    return f"{text}{apart}."


def _best_cut(candidate: Candidate, best: int) -> str:
    gains, cuts = candidate.table.gains, candidate.midpoints
    tied = [value_text(cuts[place]) for place in np.flatnonzero(gains >= gains[best] - EPSILON)]
    text = f"The cut at {value_text(cuts[best])} gains most."
    if len(tied) > 1:
        text = f"The cuts at {abridged(tied)} tie for the highest gain; a tie goes to the lowest."
    if candidate.threshold != cuts[best]:
        text += (
            " C4.5 states a threshold as the largest value in the whole table that is not above "
            f"the cut, so the test is {candidate.name}."
        )
    return text


def _values_against_the_rest(fmt: Formatter, candidate: Candidate) -> Iterator[Block]:
    gains = candidate.table.gains
    yield Paragraph(
        "Each value is tried against all the others, if that leaves at least "
        f"{fmt.rows(candidate.side_minimum)} on each side. The highest gain ratio stands for the "
        "column, and a tie goes to the first."
    )
    places, rows = _best_places(gains, candidate.place), []
    for place in places:
        test, scores = candidate.at(place), ["", "", "not allowed"]
        if np.isfinite(gains[place]):
            scores = list(map(fmt.number, [gains[place], test.split_information, test.gain_ratio]))
        rows.append([test.name, *map(fmt.counts, test.branches), *scores])
    head = ["Test", "This value", "The others", "Gain", "Split information", "Gain ratio"]
    best = candidate.place
    yield Table(head, rows, "lllrrr", None if best is None else places.index(best))


def objection(fmt: Formatter, candidate: Candidate) -> Iterator[Block]:
    """Yield the reason why C4.5 will not consider a test, if there is one."""
    least = fmt.rows(candidate.side_minimum)
    if candidate.verdict == Verdict.TOO_FEW and candidate.exists:
        large = [size for size in candidate.sizes if at_least(size, candidate.side_minimum)]
        count = agreeing(large, "only one does", "none does")
        yield Paragraph(f"Ruled out: two branches must each hold at least {least}, and {count}.")
    elif candidate.verdict == Verdict.TOO_FEW:
        yield Paragraph("Ruled out: no test on this column is allowed.")
    elif candidate.verdict == Verdict.UNDER_PENALTY:
        yield Paragraph("Ruled out: the charge uses up all the gain.")
    elif candidate.verdict == Verdict.NO_GAIN:
        yield Paragraph("Ruled out: it gains nothing.")


def sharing(fmt: Formatter, candidate: Candidate) -> Iterator[Block]:
    """Yield how a test shares out the rows whose value is missing."""
    known, missing = candidate.sizes.sum(), fmt.amount(candidate.missing)
    yield Paragraph(
        f"A row whose {candidate.column.name} is missing goes down every branch, as a fraction of "
        "itself. Each branch takes the share that it has of the known rows."
    )
    rows = []
    for b, size in enumerate(candidate.sizes[:MOST_ROWS]):
        share = fmt.number(size / known)
        counts = candidate.branches[b] + candidate.table.missing * size / known
        total = f"{fmt.amount(size)} + {share}·{missing} = {fmt.amount(counts.sum())}"
        worked = [Math(f"{fmt.fraction(size, known)} = {share}"), Math(total)]
        rows.append([candidate.branch_name(b), *worked, fmt.counts(counts)])
    yield Table(
        [candidate.column.name, "Share", f"{fmt.size_name} after sharing", fmt.target], rows, "llll"
    )
