"""Writing numbers, counts and the entropy formula."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from infotree.checking import check_count, check_number
from infotree.data.schema import Schema
from infotree.measures.formulas import EPSILON
from infotree.model.node import class_label
from infotree.model.tree import Floats
from infotree.model.wording import value_text
from infotree.teach.blocks import Math
from infotree.teach.candidates import entropies

MOST_TERMS = 12  # A longer sum is shown by its first terms.
MOST_NAMED = 12
MOST_ROWS = 30  # Of any one table.
MOST_DECIMALS = 12


class Formatter:
    """Writes the figures of one document: to so many decimals, and the commonest class first."""

    def __init__(
        self, schema: Schema, class_weights: Floats, decimals: int, weighted: bool
    ) -> None:
        check_count("decimals", decimals, 1)
        check_number("decimals", decimals, 1, MOST_DECIMALS)
        self.schema, self.decimals, self.weighted = schema, decimals, weighted
        self.order = np.argsort(-class_weights, kind="stable")
        self.target = schema.target or "class"
        self.size_name = "Weight" if weighted else "Rows"

    def number(self, value: Any) -> str:
        return f"{value:z.{self.decimals}f}".replace("-", "−")

    def amount(self, weight: Any) -> str:
        """Return a count of rows, with decimals only if it holds fractions."""
        text = self.number(weight).rstrip("0").removesuffix(".")
        return f"{weight:.{self.decimals + 3}f}" if text == "0" and weight > EPSILON else text

    def rows(self, weight: Any) -> str:
        amount = self.amount(weight)
        return f"a weight of {amount}" if self.weighted else f"{amount} row{'s' * (amount != '1')}"

    def fraction(self, part: Any, whole: Any) -> str:
        return f"{self.amount(part)}/{self.amount(whole)}"

    def class_name(self, k: Any) -> str:
        return value_text(class_label(self.schema.classes, int(k)))

    def present(self, class_weights: Floats) -> list[int]:
        return self.order[class_weights[self.order] > 0].tolist()

    def counts(self, class_weights: Floats) -> str:
        """Return "Yes: 9, No: 5"."""
        present = self.present(class_weights)
        named = [f"{self.class_name(k)}: {self.amount(class_weights[k])}" for k in present]
        return abridged(named, ", ")

    def entropy(self, class_weights: Floats) -> Math:
        """Return the entropy of some class weights, with its formula filled in."""
        return self.entropy_of_parts(class_weights[self.present(class_weights)])

    def entropy_of_parts(self, parts: Floats) -> Math:
        total = parts.sum()
        shares = [self.fraction(part, total) for part in parts[: MOST_TERMS + 1]]
        terms = terms_of([f"{share}·log₂({share})" for share in shares], "−")
        return Math(f"−{terms} = {self.number(entropies(parts))}")


def terms_of(terms: Sequence[str], sign: str = "+") -> str:
    return f" {sign} ".join([*terms[:MOST_TERMS], *["…"] * (len(terms) > MOST_TERMS)])


def abridged(items: Sequence[str], last: str = " and ", most: int = MOST_NAMED) -> str:
    """Return "a, b and c", or the first few and a count of the rest."""
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    return last.join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def agreeing(items: Iterable[Any], one: str, several: str) -> str:
    """Return the words that suit the number of items."""
    return one if len(list(items)) == 1 else several
