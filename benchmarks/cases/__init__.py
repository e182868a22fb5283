"""What features.py times. Each module's `cases()` yields its `Case`s."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Case:
    feature: str
    baseline: str
    # Prepares an input of some size, untimed, and returns our job and the baseline's.
    jobs: Callable
    small: int
    large: int
    unit: str = "rows"
