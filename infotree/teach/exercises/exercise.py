"""One exercise: a table, a question, its solution and its marking."""

import copy
import random
import secrets
from collections.abc import Iterator
from typing import Any

import pandas as pd

from infotree.checking import check_count
from infotree.data.tables import listed
from infotree.teach.blocks import Block, Heading, Paragraph
from infotree.teach.document import Document
from infotree.teach.exercises.marking import Feedback
from infotree.teach.exercises.questions import TOPICS, Figure, Question
from infotree.teach.exercises.stories import STORIES, invent
from infotree.teach.working import opening

DIFFICULTIES = ("easy", "medium", "hard")
FRESH_SEEDS = 1_000_000


def exercise(
    topic: str | None = None, *, difficulty: str = "medium", seed: int | None = None
) -> "Exercise":
    """Return a question on a small new table, in which no tie decides the answer.

    `topic` is "entropy", "gain", "best-split", "gain-ratio", "threshold", "missing" or "tree";
    by default the seed chooses. `difficulty` is "easy", "medium" or "hard". The same `seed` gives
    the same exercise; without one it is fresh, and keeps the seed that it drew.

    >>> task = exercise("entropy", seed=1)
    >>> task.check(round(task.answer, 2)).correct, task.check(task.answer * 0.693).slip
    (True, 'nats')
    """
    seed = seed_or_fresh(seed)
    if topic is None:
        topic = random.Random(seed).choice(list(TOPICS))
    return Exercise(topic, difficulty, seed)


def seed_or_fresh(seed: int | None) -> int:
    check_count("seed", seed, 0, optional=True)
    return secrets.randbelow(FRESH_SEEDS) if seed is None else int(seed)


class Exercise(Document):
    """Shows the question. It has `X`, `y`, `table`, `question` and `answer`."""

    def __init__(self, topic: str, difficulty: str, seed: int) -> None:
        for name, value, known in (
            ("topic", topic, TOPICS),
            ("difficulty", difficulty, DIFFICULTIES),
        ):
            if value not in list(known):
                raise ValueError(f"{name} must be one of {listed(known, 10)}; got {value!r}.")
        super().__init__(lambda: [Heading(1, self._title), *self._statement()])
        self.topic, self.difficulty, self.seed = topic, difficulty, seed
        self._title = f"Exercise: {topic}, {difficulty}, seed {seed}"
        rng = random.Random(f"{topic} {difficulty} {seed}")
        self._story = rng.choice(STORIES)
        self._question = self._pose(rng)
        self.X, self.y = self._question.X.copy(), self._question.y.copy()
        self.answer = copy.deepcopy(self._question.answer)
        figure = isinstance(self._question, Figure)
        self.question = self._question.text + " Give three decimals." * figure

    def _pose(self, rng: random.Random) -> Question:
        kind, level = TOPICS[self.topic], DIFFICULTIES.index(self.difficulty)
        while True:
            n_rows, n_nominal = kind.sizes[level]
            n_rows += rng.randrange(2)
            X, y = invent(rng, self._story, n_rows, n_nominal, numeric=kind.numeric)
            unused = any(X[name].value_counts().min() < 2 for name in X.select_dtypes("category"))
            if y.value_counts().min() >= 2 and not unused:
                question = kind(rng, X, y, level)
                if len(question.test.sizes) > 1 and question.pose():
                    return question

    @property
    def table(self) -> pd.DataFrame:
        """The features, and the class as the last column."""
        return self.X.join(self.y)

    def check(self, answer: Any) -> Feedback:
        """Return whether an answer is right, allowing for rounding, and what slip it suggests.

        Give a number, a column's name, or for a whole tree a `TreeBuilder`, a fitted model or
        nested dicts. A column or a threshold may come in a pair with its gain.
        """
        return self._question.check(answer)

    def solution(self) -> Document:
        """Return the question with its worked solution."""
        rounding = opening.rounding(self._question.pen)
        return Document(
            lambda: [*self._blocks, Heading(2, "Solution"), rounding, *self._solution()]
        )

    def _statement(self) -> Iterator[Block]:
        yield Paragraph(f"{self._story.opening}. {self.question}")
        yield from opening.data_table(self._question.pen, self._question.training)

    def _solution(self) -> Iterator[Block]:
        yield from self._question.working()
        yield Paragraph(f"Answer: {self._question.answer_text}.", strong=True)
