"""Small made-up tables in which the class depends on the columns as one would expect."""

import random
from typing import NamedTuple

import numpy as np
import pandas as pd

from infotree.teach.exercises.question import Shape

NOISE = 0.35


class Story(NamedTuple):
    """Values are listed from the one that most favours "yes" to the one that least does."""

    opening: str
    target: str
    categories: dict[str, tuple[str, ...]]
    measure: str
    readings: range
    graded: tuple[str, str, tuple[str, ...]]  # The opening, target and classes, if over two.


STORIES = (
    Story(
        "A commuter notes each morning whether they cycled to work",
        "Cycles",
        {
            "Sky": ("clear", "cloudy", "rainy"),
            "Wind": ("calm", "breezy", "gusty"),
            "Road": ("dry", "icy"),
            "Luggage": ("light", "heavy"),
        },
        "Temperature",
        range(24, 1, -1),
        (
            "A commuter notes each morning how they went to work",
            "Travel",
            ("cycle", "walk", "bus", "car"),
        ),
    ),
    Story(
        "A tutor records which students passed an exam",
        "Passes",
        {
            "Attendance": ("regular", "patchy", "rare"),
            "Homework": ("all", "some", "little"),
            "Sleep": ("enough", "short"),
            "Revision": ("early", "late"),
        },
        "Study hours",
        range(40, 2, -2),
        ("A tutor records each student's grade in an exam", "Grade", ("A", "B", "C", "D")),
    ),
    Story(
        "A bank records which loans were repaid",
        "Repays",
        {
            "History": ("good", "fair", "poor"),
            "Savings": ("large", "modest", "small"),
            "Job": ("steady", "casual"),
            "Home": ("owned", "rented"),
        },
        "Loan (thousands)",
        range(2, 42, 2),
        ("A bank records how loans were repaid", "Repaid", ("early", "on time", "late", "never")),
    ),
    Story(
        "A gardener records which seedlings survived",
        "Survives",
        {
            "Light": ("sun", "dappled", "shade"),
            "Soil": ("loam", "sand", "clay"),
            "Watering": ("daily", "weekly"),
            "Shelter": ("covered", "open"),
        },
        "Height (cm)",
        range(22, 2, -1),
        ("A gardener records how seedlings fared", "Health", ("thriving", "fair", "weak", "dead")),
    ),
    Story(
        "An airline records which flights left on time",
        "Punctual",
        {
            "Weather": ("fine", "fog", "storm"),
            "Departure": ("morning", "midday", "evening"),
            "Airport": ("quiet", "busy"),
            "Season": ("off-peak", "holiday"),
        },
        "Passengers",
        range(60, 260, 10),
        (
            "An airline records how long flights were delayed",
            "Delay",
            ("nil", "short", "long", "overnight"),
        ),
    ),
    Story(
        "An agent records which flats were taken within a week",
        "Taken",
        {
            "Area": ("centre", "suburb", "outskirts"),
            "Condition": ("new", "fair", "worn"),
            "Station": ("near", "far"),
            "Street": ("quiet", "noisy"),
        },
        "Rent",
        range(500, 1500, 50),
        (
            "An agent records how soon flats were taken",
            "Taken in",
            ("days", "weeks", "months", "a year"),
        ),
    ),
)


def invent(rng: random.Random, shape: Shape) -> tuple[str, pd.DataFrame, pd.Series]:
    """Return a sentence about a table, its features and its classes."""
    story, n_rows = rng.choice(STORIES), rng.randint(shape.fewest_rows, shape.most_rows)
    names = rng.sample(list(story.categories), shape.nominal)
    scales: dict[str, tuple[str, ...] | range] = {name: story.categories[name] for name in names}
    scales |= {story.measure: story.readings} if shape.numeric else {}
    columns, odds = {}, np.array([rng.gauss(0, NOISE) for _ in range(n_rows)])
    for name, scale in scales.items():
        if isinstance(scale, range):
            places = rng.choices(range(len(scale)), k=n_rows)
            columns[name] = np.array(scale, dtype=np.float64)[places]
        else:  # Each value twice, and the rest unevenly.
            places = [*range(len(scale))] * 2
            weights = [rng.uniform(0.1, 1) for _ in scale]
            places += rng.choices(range(len(scale)), weights, k=n_rows - len(places))
            rng.shuffle(places)
            columns[name] = pd.Categorical.from_codes(places, scale)
        odds += rng.uniform(0.5, 1.5) * (0.5 - np.array(places) / (len(scale) - 1))
    n_classes = rng.choice(shape.classes)
    opening, target, classes = story.opening, story.target, ("yes", "no")
    if n_classes > 2:
        opening, target, classes = story.graded  # type: ignore[assignment]
    # The rows, ranked by their odds, are parted at random; at least two fall at each end.
    bounds = sorted(rng.sample(range(2, n_rows - 1), n_classes - 1))
    codes = np.searchsorted(bounds, (-odds).argsort().argsort(), side="right")
    index = pd.RangeIndex(1, n_rows + 1, name="Row")
    y = pd.Series(pd.Categorical.from_codes(codes, classes[:n_classes]), index, name=target)
    return f"{opening}. ", pd.DataFrame(columns, index), y
