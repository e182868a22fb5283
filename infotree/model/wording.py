"""How values, thresholds and amounts are written wherever people read them."""

import math
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Context
from typing import Any

import numpy as np
import pandas as pd

from infotree.measures.formulas import EPSILON

SHORT_DIGITS, FEWEST_DIGITS = 7, 4
ROUNDING_ERROR = 1e-12


def value_text(value: Any) -> str:
    """Return a category, class, number or date as people write it.

    >>> value_text(22.0), value_text(pd.Timestamp("2024-03-01"))
    ('22', '2024-03-01')
    """
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    if isinstance(value, pd.Timestamp) and value.tz is None:
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, pd.Timedelta):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def rounded_threshold(threshold: float, below: float, above: float) -> float:
    """Return a short number near `threshold` that also falls in [below, above).

    >>> rounded_threshold(0.123456789123, 0.123456789123, 0.1235)
    0.12346
    """
    if not math.isfinite(threshold) or threshold % 1 == 0:
        return threshold
    if float(f"{threshold:.{SHORT_DIGITS}g}") == threshold:
        return threshold
    for digits in range(FEWEST_DIGITS, 17):
        for rounding in (ROUND_HALF_EVEN, ROUND_CEILING):
            short = float(Context(digits, rounding).create_decimal_from_float(threshold))
            if below <= short < above:
                return short
    return threshold


def rounded_time(threshold: Any, ticks: int, below: float) -> Any:
    """Return a date or duration cut back to the day, minute or second, if not past `below` ticks.

    >>> rounded_time(pd.Timedelta(hours=36).as_unit("s"), 36 * 3600, below=86400)
    Timedelta('1 days 00:00:00')
    """
    wall = threshold.tz_localize(None) if isinstance(threshold, pd.Timestamp) else threshold
    count = int(wall.to_numpy().astype(np.int64))
    second = int(np.timedelta64(1, "s") // np.timedelta64(1, threshold.unit))
    for length in (86_400 * second, 60 * second, second):
        lower = ticks - count % length
        # `below` is a double, so a tie in nanoseconds counts only among whole seconds.
        sure = abs(lower) < 2**53 or ticks % second == 0
        if float(lower) > below or (float(lower) == below and sure):
            return threshold - np.timedelta64(count % length, threshold.unit)
    return threshold


def amount_text(weight: float) -> str:
    """Return a count of rows, with decimals only if it holds fractions of rows.

    >>> amount_text(1000.0), amount_text(3.38), amount_text(0.004)
    ('1,000', '3.4', '0.004')
    """
    if abs(weight - round(weight)) < EPSILON * max(weight, 1) ** 0.5:
        return f"{round(weight):,}"
    return f"{weight:,.1f}" if weight >= 0.95 else f"{weight:.2g}"


def support_text(weight: float, *, of: float | None = None, weighted: bool = False) -> str:
    """Return "457 rows" or "397 of 457 rows"; weights are called weights.

    >>> support_text(397, of=457), support_text(2.5, of=4, weighted=True)
    ('397 of 457 rows', 'weight 2.5 of 4')
    """
    amounts = [amount_text(each) for each in (weight, of) if each is not None]
    if weighted:
        return "weight " + " of ".join(amounts)
    return " of ".join(amounts) + (" row" if amounts[-1] == "1" else " rows")


def percent_text(share: float) -> str:
    """Return a whole percentage, which is 0% or 100% only if the share is.

    >>> percent_text(0.869), percent_text(0.999), percent_text(0.001), percent_text(1)
    ('87%', '>99%', '<1%', '100%')
    """
    text = f"{share:.0%}"
    if ROUNDING_ERROR < share < 1 - ROUNDING_ERROR:
        return {"0%": "<1%", "100%": ">99%"}.get(text, text)
    return text


def leaves_text(count: int) -> str:
    """Return "1 leaf" or "1,200 leaves"."""
    return "1 leaf" if count == 1 else f"{count:,} leaves"


def visible(text: str) -> str:
    r"""Return text with line breaks and control characters spelled out, so it stays on its line.

    >>> visible("a\nb")
    'a\\nb'
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\u00a0\u3000" else repr(c)[1:-1] for c in text)
