"""Refusing parameters that make no sense."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_count(name: str, value: Any, least: int, *, optional: bool = False) -> None:
    """Require a whole number of at least `least` or, if optional, None."""
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        alternative = ", or None" if optional else ""
        raise ValueError(
            f"{name} must be a whole number of at least {least}{alternative}; got {value!r}."
        )


def check_number(
    name: str, value: Any, low: float, high: float = math.inf, *, low_allowed: bool = True
) -> None:
    """Require a finite number from `low` to `high`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high and (low_allowed or number > low)):
        limits = f"{'at least' if low_allowed else 'above'} {low:g}"
        limits += f" and at most {high:g}" if high < math.inf else ""
        raise ValueError(f"{name} must be a number, {limits}; got {value!r}.")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")


def random_generator(random_state: Any) -> np.random.Generator:
    """Return a generator for a seed, a RandomState, or None for numpy's global state."""
    from sklearn.utils import check_random_state

    try:
        return np.random.default_rng(check_random_state(random_state).randint(2**31))
    except ValueError:
        raise ValueError(
            f"random_state must be a whole number from 0 to 2**32 - 1, a RandomState or None; "
            f"got {random_state!r}."
        ) from None
