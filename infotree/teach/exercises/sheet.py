"""Exercises for a class: the students' pages, the answer key, a Moodle bank and the marks."""

import os
import random
import secrets
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

import pandas as pd

from infotree.checking import check_count, check_flag
from infotree.teach.blocks import (
    Block,
    Drawing,
    Heading,
    Paragraph,
    Space,
    Table,
    Together,
    Version,
)
from infotree.teach.document import Document
from infotree.teach.exercises import moodle
from infotree.teach.exercises.class_marks import mark_class
from infotree.teach.exercises.exercise import Exercise, own_table, topics_for
from infotree.teach.exercises.own_table import OwnTable
from infotree.teach.exercises.question import ROUNDING
from infotree.teach.exercises.tree_answers import EXAMPLE
from infotree.teach.exercises.tree_questions import TreeAnswer
from infotree.teach.formats import html

MOST_EXERCISES = 10_000
SECRET_SEEDS = 10**15  # Too many for a student to try in turn.
PATIENCE = 5  # Tries for a new answer, and one more for each answer that is used.


def exercise_sheet(
    topics: str | Sequence[str] | None = None,
    *,
    difficulty: str = "medium",
    seed: int | None = None,
    versions: int = 1,
    title: str = "Decision trees",
    practice: bool = False,
    X: Any = None,
    y: Any = None,
    column: str | None = None,
) -> "Sheet":
    """Return a sheet with an exercise for each of `topics` (all by default), and room to answer.

    Each of the `versions` has its own tables and answers, and starts a page. The sheet holds no
    answer and no seed, which only `answer_key()` prints; but one for `practice` marks itself when
    saved as HTML. `X`, `y` and `column` are as in `exercise`, and each version draws its own rows.

    >>> sheet = exercise_sheet(["entropy", "gain"], seed=1, versions=2)
    >>> [[each.topic for each in version] for version in sheet.versions]
    [['entropy', 'gain'], ['entropy', 'gain']]
    """
    check_count("versions", versions, 1)
    check_count("seed", seed, 0, optional=True)
    check_flag("practice", practice)
    own = own_table(X, y, column, varied=versions > 1)
    topics = topics_for(own) if topics is None else topics
    topics = [topics] if isinstance(topics, str) else list(topics)
    if not 0 < versions * len(topics) <= MOST_EXERCISES:
        raise ValueError(
            f"A sheet holds from 1 to {MOST_EXERCISES:,} exercises, but topics × versions is "
            f"{versions * len(topics):,}. Change one of them."
        )
    seed = secrets.randbelow(SECRET_SEEDS) if seed is None else int(seed)
    return Sheet(topics, difficulty, seed, versions, str(title), practice, own)


class Sheet(Document):
    """The students' pages. `versions` holds each version's exercises."""

    FORMATS: ClassVar = Document.FORMATS | {".xml": "to_moodle"}

    def __init__(
        self,
        topics: list[str],
        difficulty: str,
        seed: int,
        versions: int,
        title: str,
        practice: bool,
        own: OwnTable | None,
    ) -> None:
        super().__init__(partial(self._each_version, self._page), title)
        self.seed, self._practice, self._own, self._count = seed, practice, own, versions
        self._table_options = ["--table", "TABLE"] * bool(own)  # The command gives its own.
        self.versions: list[list[Exercise]] = [[] for _ in range(versions)]
        rng = random.Random(seed)
        used: list[set[str]] = [set() for _ in topics]
        for version, exercises in enumerate(self.versions, 1):
            for number, (topic, answers) in enumerate(zip(topics, used, strict=True), 1):
                name = f"{title}{self._named(version)}: question {number}"
                for _ in range(PATIENCE + len(answers)):
                    own_seed = rng.randrange(SECRET_SEEDS)
                    task = Exercise(topic, difficulty, own_seed, own, name, for_credit=not practice)
                    if task._question.answer_text not in answers:
                        break
                else:
                    answers.clear()  # They have run out, so go round them again.
                answers.add(task._question.answer_text)
                exercises.append(task)

    def _named(self, version: int) -> str:
        return f", version {version}" * (self._count > 1)

    def _each_version(self, write: Callable[[int], Iterator[Block]]) -> list[Block]:
        if self._count == 1:
            return list(write(1))
        return [Version(number, list(write(number))) for number in range(1, self._count + 1)]

    def _questions(self, version: int) -> Iterator[tuple[Exercise, list[Block]]]:
        for number, task in enumerate(self.versions[version - 1], 1):
            yield task, [Heading(2, f"Question {number}{self._named(version)}"), *task._statement()]

    def _page(self, version: int, *, marks_itself: bool = False) -> Iterator[Block]:
        yield Heading(1, f"{self._title}{self._named(version)}")
        if not marks_itself:
            yield Space(0, "Name")
        for task, blocks in self._questions(version):
            if marks_itself:
                yield from [*blocks, task._answer_box()]
                continue
            if isinstance(task._question, TreeAnswer):
                blocks.append(Paragraph(f"Draw the tree, or write it in the form {EXAMPLE}."))
            yield Together([*blocks, Space(task._question.space, "Answer")])

    def to_html(self) -> str:
        """Return a page that needs no other file. It marks answers if it is for practice."""
        blocks = self._each_version(partial(self._page, marks_itself=self._practice))
        return html.write(blocks, whole_page=True, title=self._title)

    def to_moodle(self) -> str:
        """Return a question bank in Moodle's XML, with the versions of a question in a category."""
        return moodle.write(str(self._title), self.versions)

    def mark(self, answers: pd.DataFrame | str | os.PathLike[str]) -> pd.DataFrame:
        """Return the marks for a table or file of answers, which has a row for each student.

        Its columns are `version`, the answers as Q1, Q2, ... and any others, which are kept. An
        answer that is blank or unreadable is wrong.
        """
        return mark_class(answers, self.versions)

    def answer_key(self, *, worked: bool = True) -> Document:
        """Return each version's answers and, if `worked`, the solutions in full."""
        write = partial(self._each_version, partial(self._key, worked))
        return Document(write, f"{self._title}: answer key")

    def _key(self, worked: bool, version: int) -> Iterator[Block]:
        exercises = self.versions[version - 1]
        yield Heading(1, f"{self._title}: answer key{self._named(version)}")
        yield Paragraph(f"Difficulty {exercises[0].difficulty}; the sheet's seed is {self.seed}.")
        if version == 1:
            own = ", adding any options that the table was read with" * bool(self._own)
            yield Paragraph(f"To mark a class, run this{own}:")
            yield Paragraph(self._marking_command(), wraps=False)
        rows = [
            [str(number), each.topic, str(each.seed), each._question.answer_text]
            for number, each in enumerate(exercises, 1)
        ]
        yield Table(["Question", "Topic", "Seed", "Answer"], rows, "rlrl")
        if worked:
            yield ROUNDING
        for task, blocks in self._questions(version):
            if worked:
                yield Together(blocks)
                yield from task._solution()
            elif isinstance(task._question, TreeAnswer):
                yield Together([blocks[0], Drawing(task._question.root.tree, numbered=False)])

    def _marking_command(self) -> str:
        first = self.versions[0]
        words = f"infotree mark answers.csv --seed {self.seed} --difficulty {first[0].difficulty}"
        words += f" --versions {self._count}" * (self._count > 1)
        if (topics := [each.topic for each in first]) != topics_for(self._own):
            words += "".join(f" --topic {topic}" for topic in topics)
        column = ["--column", self._own.column] if self._own and self._own.column else []
        return f"{words} {shlex.join(self._table_options + column)}".rstrip()
