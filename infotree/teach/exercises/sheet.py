"""Printable exercises for a class, and their answer key."""

import random
from collections.abc import Iterator, Sequence

from infotree.checking import check_count
from infotree.teach.blocks import Block, Heading, NewPage, Paragraph, Space, Table, Together
from infotree.teach.document import Document
from infotree.teach.exercises.exercise import FRESH_SEEDS, Exercise, seed_or_fresh
from infotree.teach.exercises.questions import TOPICS
from infotree.teach.working import opening

MOST_EXERCISES = 10_000


def exercise_sheet(
    topics: str | Sequence[str] | None = None,
    *,
    difficulty: str = "medium",
    seed: int | None = None,
    versions: int = 1,
    title: str = "Decision trees",
) -> "Sheet":
    """Return a sheet with an exercise for each of `topics` (all by default), and room to answer.

    Each of the `versions` has its own tables and starts a page. The seed is printed only in
    `answer_key()`, since it would give the answers away.

    >>> sheet = exercise_sheet(["entropy", "gain"], seed=1, versions=2)
    >>> [[each.topic for each in version] for version in sheet.versions]
    [['entropy', 'gain'], ['entropy', 'gain']]
    """
    check_count("versions", versions, 1)
    topics = list(TOPICS if topics is None else [topics] if isinstance(topics, str) else topics)
    if not 0 < versions * len(topics) <= MOST_EXERCISES:
        raise ValueError(
            f"A sheet holds from 1 to {MOST_EXERCISES:,} exercises, but topics × versions is "
            f"{versions * len(topics):,}. Change one of them."
        )
    return Sheet(topics, difficulty, seed_or_fresh(seed), versions, str(title))


class Sheet(Document):
    """The students' pages. `versions` holds each version's exercises, for marking."""

    def __init__(
        self, topics: list[str], difficulty: str, seed: int, versions: int, title: str
    ) -> None:
        super().__init__(self._pages)
        self.seed, self._title, rng = seed, title, random.Random(seed)
        self.versions = [
            [Exercise(topic, difficulty, rng.randrange(FRESH_SEEDS)) for topic in topics]
            for _ in range(versions)
        ]

    def _heading(self, version: int, kind: str = "") -> Iterator[Block]:
        if version:
            yield NewPage()
        which = f", version {version + 1}" * (len(self.versions) > 1)
        yield Heading(1, f"{self._title}{kind}{which}")

    def _pages(self) -> Iterator[Block]:
        for version, exercises in enumerate(self.versions):
            yield from self._heading(version)
            yield Space(0, "Name")
            for number, each in enumerate(exercises, 1):
                yield Together(
                    [
                        Heading(2, f"Question {number}"),
                        *each._statement(),
                        Space(each._question.space, "Answer"),
                    ]
                )

    def answer_key(self, *, worked: bool = True) -> Document:
        """Return each version's answers and, if `worked`, the solutions in full."""
        return Document(lambda: self._key(worked))

    def _key(self, worked: bool) -> Iterator[Block]:
        for version, exercises in enumerate(self.versions):
            yield from self._heading(version, ": answer key")
            first = exercises[0]
            yield Paragraph(f"Difficulty {first.difficulty}; the sheet's seed is {self.seed}.")
            rows = [
                [str(number), each.topic, str(each.seed), each._question.answer_text]
                for number, each in enumerate(exercises, 1)
            ]
            yield Table(["Question", "Topic", "Seed", "Answer"], rows, "rlrl")
            if worked:
                yield opening.rounding(first._question.pen)
                for number, each in enumerate(exercises, 1):
                    yield Together([Heading(2, f"Question {number}"), *each._statement()])
                    yield from each._solution()
