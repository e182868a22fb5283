"""Small made-up tables in which the class depends on the columns as one would expect."""

import random
from typing import NamedTuple

import numpy as np
import pandas as pd

NOISE = 0.35


class Story(NamedTuple):
    """Values are listed from the one that most favours "yes" to the one that least does."""

    opening: str
    target: str
    categories: dict[str, tuple[str, ...]]
    measure: str
    readings: range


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
    ),
)


def invent(
    rng: random.Random, story: Story, n_rows: int, n_nominal: int, *, numeric: bool
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the features and classes of a table, with the story's measure if `numeric`."""
    names = rng.sample(list(story.categories), n_nominal)
    scales: dict[str, tuple[str, ...] | range] = {name: story.categories[name] for name in names}
    scales |= {story.measure: story.readings} if numeric else {}
    columns, odds = {}, np.array([rng.gauss(0, NOISE) for _ in range(n_rows)])
    for name, scale in scales.items():
        places = [rng.randrange(len(scale)) for _ in range(n_rows)]
        odds += rng.uniform(0.5, 1.5) * (0.5 - np.array(places) / (len(scale) - 1))
        values = [scale[place] for place in places]
        columns[name] = values if isinstance(scale, range) else pd.Categorical(values, scale)
    classes = pd.Categorical(np.where(odds > 0, "yes", "no"), ["yes", "no"])
    index = pd.RangeIndex(1, n_rows + 1, name="Row")
    return pd.DataFrame(columns, index), pd.Series(classes, index, name=story.target)
