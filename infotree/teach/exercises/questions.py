"""The kinds of question. Each is set on a table, and says whether that table suits it."""

import random
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from infotree.data.tables import listed
from infotree.estimators.id3 import ID3Classifier
from infotree.model.wording import value_text
from infotree.teach.blocks import Block, Heading, Paragraph
from infotree.teach.candidates import Candidate, Choice, choose, entropies
from infotree.teach.exercises import marking
from infotree.teach.exercises.marking import NEAR, Feedback, Slip, mark_number
from infotree.teach.solution import steps
from infotree.teach.training import Reach, Training
from infotree.teach.working import choosing
from infotree.teach.working.figures import Formatter
from infotree.teach.working.scoring import scoring, sharing

SMALLEST_ANSWER = 0.1


class Question:
    """`level` is 0, 1 or 2: easy, medium or hard."""

    sizes: ClassVar = ((8, 2), (12, 3), (16, 4))  # Rows and nominal columns, by level.
    numeric = False
    space = 1  # Centimetres to answer in, besides the room next to the table.
    text: str
    answer: Any

    def __init__(self, rng: random.Random, X: pd.DataFrame, y: pd.Series, level: int) -> None:
        self.X, self.y, self.level = X, y, level
        self.column = rng.choice(list(X.columns))  # The one asked about, if only one is.
        self._alter(rng)
        model = ID3Classifier()
        self.training = Training(model, model, X, y)
        self.choice = choose(self.training, self.training.root)
        self.test = self.choice.candidates[list(X.columns).index(self.column)]
        self.pen = Formatter(self.training.schema, self.choice.class_weights, 3, weighted=False)

    def _alter(self, rng: random.Random) -> None:
        """Change the table before it is read."""

    def pose(self) -> bool:
        """Set `text` and `answer`, and return whether the answer is clear of ties and slips."""
        raise NotImplementedError

    def check(self, answer: Any) -> Feedback:
        raise NotImplementedError

    def working(self) -> Iterator[Block]:
        yield from choosing.arrivals(self.pen, self.training, self.training.root)

    @property
    def answer_text(self) -> str:
        return str(self.answer)


class Figure(Question):
    """A question whose answer is one number."""

    slips: list[Slip]

    def _is_clear(self) -> bool:
        apart = all(abs(slip.value - self.answer) > NEAR for slip in self.slips)
        return apart and self.answer >= SMALLEST_ANSWER

    def check(self, answer: Any) -> Feedback:
        return mark_number(answer, self.answer, self.slips)

    @property
    def answer_text(self) -> str:
        return self.pen.number(self.answer)


class Entropy(Figure):
    sizes = ((8, 1), (12, 2), (16, 2))

    def pose(self) -> bool:
        self.reach, among = self.training.root, ""
        if self.level:
            place = int(self.test.sizes.argmax())
            rows = np.flatnonzero(self.X[self.column] == self.test.value(place))
            self.reach = Reach(rows, self.reach.weights[rows], self.reach.lists)
            among = f" among the rows where {self.column} = {self.test.branch_name(place)}"
        counts = self.training.class_weights(self.reach)
        self.answer, self.slips = float(entropies(counts)), marking.entropy_slips(counts)
        self.text = f"What is the entropy of {self.y.name}{among}, in bits?"
        return self._is_clear()

    def working(self) -> Iterator[Block]:
        yield from choosing.arrivals(self.pen, self.training, self.reach)


class Gain(Figure):
    sizes = ((8, 2), (12, 2), (16, 3))

    def pose(self) -> bool:
        self.answer, self.slips = self.test.gain, marking.gain_slips(self.test)
        self.text = f"What is the information gain of {self.column} about {self.y.name}, in bits?"
        return self._is_clear() and self._suits_level()

    def _suits_level(self) -> bool:
        return self.level == 1 or len(self.test.sizes) == 2 + self.level // 2

    def working(self) -> Iterator[Block]:
        yield from super().working()
        yield from scoring(self.pen, self.test, ratio=False)


class GainRatio(Gain):
    def pose(self) -> bool:
        if self.test.gain < SMALLEST_ANSWER:
            return False
        self.answer, self.slips = self.test.gain_ratio, marking.ratio_slips(self.test)
        self.text = f"What is the gain ratio of {self.column} for predicting {self.y.name}?"
        return self._is_clear() and self._suits_level()

    def working(self) -> Iterator[Block]:
        yield from Question.working(self)
        yield from scoring(self.pen, self.test)


class Missing(Gain):
    sizes = ((10, 2), (12, 2), (16, 3))

    def _alter(self, rng: random.Random) -> None:
        self.X.loc[rng.sample(list(self.X.index), 1 + self.level), self.column] = np.nan

    def pose(self) -> bool:
        clear = super().pose()
        self.text = f"Treat the missing values as C4.5 does. {self.text}"
        return clear

    def working(self) -> Iterator[Block]:
        yield from super().working()
        yield Paragraph(f"If the tree then splits on {self.column}, the rows go on as follows.")
        yield from sharing(self.pen, self.test)


def _clear_winner(gains: Any, count: int = 2) -> bool:
    """Return whether the leading `count` gains are all well apart."""
    return all(a - b > NEAR for a, b in pairwise(sorted(gains, reverse=True)[:count]))


def _gains(choice: Choice) -> list[float]:
    return [each.gain for each in choice.candidates if each.exists]


class BestSplit(Question):
    def pose(self) -> bool:
        self.best: Candidate = max(self.choice.candidates, key=lambda each: each.gain)
        self.answer = self.best.column.name
        self.text = (
            f"Work out each column's information gain about {self.y.name}. "
            "Which column does ID3 test at the root?"
        )
        gains = _gains(self.choice)
        return _clear_winner(gains, len(gains)) and self.best.gain >= SMALLEST_ANSWER

    def check(self, answer: Any) -> Feedback:
        if _is_pair(answer):
            return self.check(answer[0]) and _mark_gain(answer[1], self.best)
        tests = self.choice.candidates
        named = [each for each in tests if marking.same_word(each.column.name, answer)]
        if not named:
            raise ValueError(
                f"The answer to this exercise is one of {listed(self.X.columns)}, or a pair of "
                f"that and its gain; got {answer!r}."
            )
        if named[0] is self.best:
            return Feedback(True, f"Correct: {self.answer} gains {self.best.gain:.3f} bits.")
        rivals = {
            "unweighted mean": (
                marking.unweighted_gain,
                "wins if the branches are not weighted by size",
            ),
            "gain ratio": (
                lambda each: each.gain_ratio,
                "has the best gain ratio, but ID3 goes by gain",
            ),
            "lowest gain": (lambda each: -each.gain, "gains least: it leaves the most entropy"),
        }
        for slip, (score, advice) in rivals.items():
            if named[0] is max(tests, key=score):
                return Feedback(False, f"Not quite. {named[0].name} {advice}.", slip)
        return Feedback(False, f"Not right. Another column gains more than {named[0].name}.")

    def working(self) -> Iterator[Block]:
        yield from super().working()
        yield from choosing.contest(self.pen, self.training, self.choice, ratio=False)

    @property
    def answer_text(self) -> str:
        return f"{self.answer} (gain {self.pen.number(self.best.gain)})"


class Threshold(Question):
    sizes = ((6, 0), (8, 0), (12, 0))
    numeric = True

    def pose(self) -> bool:
        self.answer, gains = self.test.threshold, self.test.table.gains
        self.text = (
            f"Try a threshold halfway between each two neighbouring values of {self.column}. "
            f"Which has the highest information gain about {self.y.name}?"
        )
        # A cut that parts the classes perfectly can be seen without any arithmetic.
        return len(gains) > 3 and _clear_winner(gains) and self.test.conditional_entropy > NEAR

    def check(self, answer: Any) -> Feedback:
        if _is_pair(answer):
            return self.check(answer[0]) and _mark_gain(answer[1], self.test)
        test, given = self.test, marking.read_number(answer)
        cuts = [test.at(place) for place in range(len(test.midpoints))]
        place = sum(test.value(each) <= given for each in range(len(cuts) + 1)) - 1
        if place == test.place:
            aside = "" if given == self.answer else f" {value_text(given)} divides the rows alike."
            return Feedback(True, f"Correct: {test.name} gains {test.gain:.3f} bits.{aside}")
        if not 0 <= place < len(cuts):
            return Feedback(False, "Not right. That leaves all the rows on one side.")
        if cuts[place] is max(cuts, key=marking.unweighted_gain):
            advice = "That cut wins only if the two sides are not weighted by their sizes."
            return Feedback(False, f"Not quite. {advice}", "unweighted mean")
        return Feedback(False, f"Not right. That gains {cuts[place].gain:.3f}; another gains more.")

    def working(self) -> Iterator[Block]:
        yield from super().working()
        yield from scoring(self.pen, self.test, ratio=False)

    @property
    def answer_text(self) -> str:
        return f"{self.test.name} (gain {self.pen.number(self.test.gain)})"


class WholeTree(Question):
    sizes = ((8, 2), (10, 3), (14, 4))
    space = 5

    def pose(self) -> bool:
        self.text = f"Grow the whole ID3 tree for {self.y.name}, choosing each test by its gain."
        if not _clear_winner(_gains(self.choice)):
            return False
        self.steps = steps(ID3Classifier(), self.X, self.y)
        root = self.steps._top
        nodes = list(root.walk(empty=True))
        tests = [node for node in nodes if not node.is_leaf]
        self.answer = marking.nested(root)
        return (
            2 + self.level // 2 <= len(tests) <= 2 + self.level
            and all(node.weight and not node.entropy for node in nodes if node.is_leaf)
            and all(_clear_winner(_gains(each)) for *_, each in self.steps._visits() if each)
        )

    def check(self, answer: Any) -> Feedback:
        return marking.mark_tree(answer, self.answer)

    def working(self) -> Iterator[Block]:
        for block in self.steps._working(ratio=False):
            yield block._replace(level=block.level + 1) if isinstance(block, Heading) else block

    @property
    def answer_text(self) -> str:
        root = self.steps._top
        return f"{root.feature} at the root, {root.tree.n_leaves[0]} leaves"


def _is_pair(answer: Any) -> bool:
    return isinstance(answer, tuple | list) and len(answer) == 2


def _mark_gain(answer: Any, test: Candidate) -> Feedback:
    return mark_number(answer, test.gain, marking.gain_slips(test))


TOPICS: dict[str, type[Question]] = {
    "entropy": Entropy,
    "gain": Gain,
    "best-split": BestSplit,
    "gain-ratio": GainRatio,
    "threshold": Threshold,
    "missing": Missing,
    "tree": WholeTree,
}
