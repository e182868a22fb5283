"""What every kind of question has."""

import random
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from infotree.estimators.id3 import ID3Classifier
from infotree.model.wording import value_text
from infotree.teach.blocks import Block, Paragraph, Table
from infotree.teach.exercises.schemes import Feedback
from infotree.teach.exercises.splits import AskedSplit, best_splits
from infotree.teach.prose import preface
from infotree.teach.prose.formatter import Formatter, NumberFormat
from infotree.teach.prose.nodes import NodeProse
from infotree.teach.training_table import TrainingTable
from infotree.teach.worked_node import WorkedNode

DECIMALS = 3
FORMAT = NumberFormat(DECIMALS)
ROUNDING = preface.rounding(FORMAT)


class Shape(NamedTuple):
    """The table that a question wants."""

    fewest_rows: int
    most_rows: int
    nominal: int
    numeric: bool = False
    classes: tuple[int, ...] = (2,)  # Their number is drawn from these.


class Unsuitable(ValueError):
    """A question cannot be set on a table."""


class Question:
    """`level` is 0, 1 or 2: easy, medium or hard. Columns are categorical text, or floats."""

    shapes: ClassVar[tuple[Shape, Shape, Shape]]  # By level.
    space = 1  # Centimetres to answer in, besides the room next to the table.
    text: str
    answer: Any

    def __init__(
        self, rng: random.Random, X: pd.DataFrame, y: pd.Series, level: int, column: str | None
    ) -> None:
        self.rng, self.X, self.y, self.level, self.column = rng, X, y, level, column

    def pose(self) -> bool:
        """Set `text` and `answer`, and return whether the answer is clear of ties and slips."""
        raise NotImplementedError

    @property
    def scheme(self) -> Any:
        """How an answer is marked."""
        raise NotImplementedError

    def working(self) -> Iterator[Block]:
        raise NotImplementedError

    @property
    def answer_text(self) -> str:
        """The answer as the key words it, which `check` accepts."""
        return str(self.answer)

    def check(self, answer: Any) -> Feedback:
        return self.scheme.mark(answer)

    def exhibits(self) -> Iterator[Block]:
        """Yield what the question is about."""
        yield from table_of(self.X.join(self.y))

    def draw_split(self) -> AskedSplit:
        """Return the test to ask about."""
        name = self.column or self.rng.choice(list(self.X.columns))
        if not (splits := best_splits(self.X[[name]], self.y)):
            raise Unsuitable(f"{name} does not have two different values")
        return splits[0]

    @cached_property
    def root_prose(self) -> NodeProse:
        """The root as `steps` sees it. Only the working needs this, and it is slow to make."""
        model = ID3Classifier()
        training = TrainingTable(model, model, self.X, self.y)
        worked = WorkedNode(training, training.root)
        fmt = Formatter(training.schema, worked.class_weights, DECIMALS, weighted=False)
        return NodeProse(fmt, worked, ratio=False)


def table_of(rows: pd.DataFrame) -> Iterator[Block]:
    cells = [
        [str(label), *("?" if pd.isna(value) else value_text(value) for value in values)]
        for label, *values in rows.itertuples()
    ]
    align = "".join("l" if kind == "category" else "r" for kind in rows.dtypes)
    yield Table(["Row", *rows.columns], cells, f"r{align}")
    if rows.isna().any(axis=None):
        yield Paragraph("A question mark is a missing value.")
