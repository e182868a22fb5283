"""Mark schemes. They are plain data, so that Python, a web page and Moodle all mark alike."""

import re
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

# What rounding each step to three decimals can add up to, and what rounding the result to two adds.
ROUNDED_STEPS, TWO_DECIMALS = 0.0025, 0.005
LAST_DIGIT = 0.0005
NEAR = 0.02  # A slip that lands closer than this to the answer cannot be told from rounding.
# Also the page's pattern: a decimal, perhaps after "H =", over another, or with a unit.
DECIMAL = r"([0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)"
LEAD_IN = r"(?:[^<>≤≥!]*[=≈~]\s*)?"
NUMBER = rf"^{LEAD_IN}([-−+]?)\s*{DECIMAL}(e[-+]?[0-9]+)?(?:\s*/\s*{DECIMAL})?\s*(%|bits?)?$"
UNIT = re.compile(r" \([^()]*\)")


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


UNANSWERED = Feedback(False, "No answer was given.", "blank")


class Slip(NamedTuple):
    name: str
    value: float  # Where it leads.
    advice: str


class Window(NamedTuple):
    value: float
    tolerance: float
    feedback: Feedback


@dataclass(frozen=True)
class NumberScheme:
    """The first window that holds the answer gives the verdict."""

    windows: list[Window]
    otherwise: Feedback

    def mark(self, answer: Any) -> Feedback:
        given = read_number(answer)
        found = (each for each in self.windows if abs(given - each.value) <= each.tolerance)
        return next((each.feedback for each in found), self.otherwise)


@dataclass(frozen=True)
class WordScheme:
    """A verdict for each word that could be the answer."""

    words: list[tuple[str, Feedback]]

    def find(self, answer: Any) -> Feedback | None:
        return named(answer, dict(self.words))

    def mark(self, answer: Any) -> Feedback:
        if (feedback := self.find(answer)) is None:
            words = ", ".join(repr(word) for word, _ in self.words)
            raise ValueError(f"The answer to this exercise is one of {words}; got {answer!r}.")
        return feedback


def named(word: Any, things: dict[str, Any]) -> Any:
    """Return the thing of that name. Case, outer spaces and a unit in brackets may differ."""
    if str(word) in things:
        return things[str(word)]
    typed = str(word).strip().casefold()
    found = [name for name in things if name.strip().casefold() == typed]
    found = found or [name for name in things if UNIT.sub("", name).casefold() == typed]
    return things[found[0]] if len(found) == 1 else None


def is_blank(answer: Any) -> bool:
    return not answer.strip() if isinstance(answer, str) else pd.isna(answer) is True


def read_number(answer: Any) -> float:
    """Return a number that may be written as text: "0,25", "1/4", "25%", "H ≈ 0.25 bits"."""
    if isinstance(answer, str) and (parts := re.match(NUMBER, answer.strip().lower())):
        sign, digits, power, below, unit = (part.replace(",", ".") for part in parts.groups(""))
        with suppress(ZeroDivisionError):
            number = float(sign.replace("−", "-") + digits + power) / float(below or 1)
            return number / 100 if unit == "%" else number
    elif isinstance(answer, Real) and not isinstance(answer, bool):
        return float(answer)
    raise ValueError(f"The answer to this exercise is a number, such as 0.247; got {answer!r}.")


def figure_scheme(right: float, slips: list[Slip]) -> NumberScheme:
    """Return the scheme that allows for rounding, and knows where each slip leads."""
    correct, wide = Feedback(True, f"Correct: {right:.3f}."), ROUNDED_STEPS + TWO_DECIMALS
    windows = [Window(right, ROUNDED_STEPS, correct)]
    for short in np.round(round(right, 2) + np.array([-0.01, 0, 0.01]), 2).tolist():
        if ROUNDED_STEPS < abs(short - right) <= wide:
            windows.append(Window(short, 1e-9, correct))
    slips = [*slips, Slip("sign", -right, "Check the signs: this figure is never negative.")]
    apart = {round(slip.value, 9): slip for slip in slips[::-1] if abs(slip.value - right) > NEAR}
    for value, slip in apart.items():
        room = min([wide, *(abs(value - other) / 2 for other in apart if other != value)])
        feedback = Feedback(False, f"Not quite. {slip.advice}", slip.name)
        windows.append(Window(float(value), max(float(room), LAST_DIGIT), feedback))
    close = Feedback(False, "Close. Keep three decimals at every step.", "rounding")
    windows += [Window(right, NEAR, close), Window(round(right, 1), 1e-9, close)]
    otherwise = Feedback(False, "Not right. Check your counts and your arithmetic.")
    return NumberScheme(windows, otherwise)


def cut_windows(low: float, high: float, feedback: Feedback) -> list[Window]:
    """Return windows for the thresholds that part two neighbours: from `low` to below `high`."""
    half = high / 2 - low / 2
    return [Window(low + half, half * (1 - 1e-4), feedback), Window(low, 0, feedback)]
