"""How values, thresholds and amounts are written wherever people read them."""

import math
import re
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Context
from typing import Any

import numpy as np
import pandas as pd

from infotree.measures.formulas import EPSILON

SHORT_DIGITS, FEWEST_DIGITS = 7, 4
MOST_DECIMALS = 6  # Of a probability that serves as a threshold.
SHARE_DIGITS = 12  # Beyond these, shares differ only by the order in which they were summed.
# What has no glyph, breaks the line, or reverses the words after it. Joiners and spaces are text.
CONTROLS = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def value_text(value: Any) -> str:
    """Return a category, class, number or date as people write it.

    >>> value_text(22.0), value_text(pd.Timestamp("2024-03-01"))
    ('22', '2024-03-01')
    """
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    if isinstance(value, pd.Timestamp) and value.tz and not 1 < value.year < 9999:
        return f"{value.tz_convert(None)}+00:00"  # Python's zones know no other years.
    if isinstance(value, pd.Timestamp) and value.tz is None:
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, pd.Timedelta):
        return str(value).removeprefix("0 days ").removesuffix(" 00:00:00")
    return str(value)


def rounded_threshold(threshold: float, below: float, above: float) -> float:
    """Return a short number near `threshold` that also falls in [below, above).

    >>> rounded_threshold(0.123456789123, 0.123456789123, 0.1235)
    0.12346
    """
    if below <= 0 < threshold < 1e-45:  # The most that single precision rounds to zero.
        return 0.0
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


def threshold_text(shown: str, exact: Any, value: Any) -> str:
    """Return a threshold as it is `shown`, unless its rounding would carry it past `value`.

    >>> threshold_text("51620", 51619.996, 51000.0), threshold_text("51620", 51619.996, 51620.0)
    ('51620', '51619.996')
    """
    if value is None or not isinstance(exact, float | pd.Timestamp | pd.Timedelta):
        return shown
    return shown if (value <= type(exact)(shown)) == (value <= exact) else value_text(exact)


def amount_text(weight: float) -> str:
    """Return a count of rows, with decimals only if it holds fractions of rows.

    >>> amount_text(1000.0), amount_text(3.38), amount_text(0.004)
    ('1,000', '3.4', '0.004')
    """
    if abs(weight - round(weight)) < EPSILON * max(weight, 1) ** 0.5:
        return f"{round(weight):,}"
    return f"{weight:,.1f}" if weight >= 0.95 else f"{weight:.2g}"


def support_text(
    weight: float,
    *,
    of: float | None = None,
    weighted: bool = False,
    rows: float | None = None,
    of_rows: float | None = None,
) -> str:
    """Return "457 rows" or "397 of 457 rows". Weights are called weights, after their `rows`.

    >>> support_text(397, of=457), support_text(2.5, of=4, weighted=True, rows=1, of_rows=3)
    ('397 of 457 rows', '1 of 3 rows; weight 2.5 of 4')
    """
    amounts = " of ".join(amount_text(each) for each in (weight, of) if each is not None)
    if not weighted:
        return amounts + (" row" if amounts.split()[-1] == "1" else " rows")
    return ("" if rows is None else f"{support_text(rows, of=of_rows)}; ") + f"weight {amounts}"


def percent_text(share: float) -> str:
    """Return a percentage: whole, or with a decimal under 10%; 0% or 100% only if the share is.

    Halves go to the even digit, so that 5 and 3 of 8 add up.

    >>> [percent_text(share) for share in (5 / 8, 3 / 8, 0.0472, 0.0001, 0, 0.999, 1)]
    ['62%', '38%', '4.7%', '<0.1%', '0%', '>99%', '100%']
    """
    percent = round(100 * float(share), SHARE_DIGITS - 2) + 0.0
    text = f"{percent:.1f}%" if percent and abs(round(percent, 1)) < 10 else f"{percent:.0f}%"
    return {"0.0%": "<0.1%", "100%": ">99%"}.get(text, text) if percent < 100 else text


def rounded_down(probability: float, decimals: int = 0) -> float:
    """Return a probability as a threshold that it passes: cut to two digits, counted from the
    nearer of 0 and 1, or to `decimals` if that keeps more.

    >>> [rounded_down(each) for each in (0.04567, 0.29, 0.99876, 1.0)], rounded_down(0.2999, 3)
    ([0.045, 0.29, 0.9987, 1.0], 0.299)
    """
    gap = max(min(probability, 1 - probability), 10.0**-MOST_DECIMALS)
    decimals = min(max(1 - math.floor(math.log10(gap)), decimals), MOST_DECIMALS)
    near = round(float(probability), decimals)
    return near if near <= probability else round(near - 10.0**-decimals, decimals)


def leaves_text(count: int) -> str:
    """Return "1 leaf" or "1,200 leaves"."""
    return "1 leaf" if count == 1 else f"{count:,} leaves"


def visible(text: str) -> str:
    r"""Return text as typed, but with line breaks and controls spelled out, to stay on its line.

    >>> visible("a\nb"), visible("1\u202f000") == "1\u202f000"
    ('a\\nb', True)
    """
    return text if text.isprintable() else CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
