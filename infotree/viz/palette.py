"""The colours of classes, and of rates."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

# Okabe and Ito's colour-blind-safe set, then dark tones from Paul Tol's muted set.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
    *("#332288", "#882255", "#999933"),
)
OTHER = "#B4B9C0"  # Classes beyond the palette.
INK, QUIET_INK, LINE = "#1A1D21", "#555B63", "#A9B0B8"
# From Cynthia Brewer's YlOrBr. It darkens steadily, so it reads in grey and to the colour-blind.
RATE_COLOURS = ("#FFFFE5", "#FEE391", "#FE9929", "#CC4C02", "#662506")
SCALE_ENDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)
RATE_STEPS = 50


def class_colours(n_classes: int, by_prominence: Iterable[int]) -> dict[int, str]:
    """Return each class's colour or, if there are too many classes, the most prominent ones'."""
    chosen = range(n_classes) if n_classes <= len(COLOURS) else dict.fromkeys(by_prominence)
    return dict(zip(chosen, COLOURS, strict=False))


def scale_end(highest: float) -> float:
    """Return the round rate that gets the darkest colour.

    >>> scale_end(0.18), scale_end(0.2), scale_end(0.81)
    (0.2, 0.2, 1.0)
    """
    return next(end for end in SCALE_ENDS if end >= min(highest, 1))


def rate_colour(rate: float, end: float) -> str:
    """Return a rate's colour on the scale from 0 to `end`."""
    return _step_colour(round(RATE_STEPS * rate / end))


@lru_cache
def _step_colour(step: int) -> str:
    stops = np.linspace(0, RATE_STEPS, len(RATE_COLOURS))
    channels = zip(*(bytes.fromhex(colour[1:]) for colour in RATE_COLOURS), strict=True)
    return "#" + bytes(round(np.interp(step, stops, each)) for each in channels).hex().upper()


@lru_cache
def ink_on(colour: str) -> str:
    """Return black or white, whichever contrasts more with a colour by WCAG's measure.

    >>> ink_on("#FEE391"), ink_on("#662506")
    ('#000000', '#FFFFFF')
    """
    linear = ((np.array(list(bytes.fromhex(colour[1:]))) / 255 + 0.055) / 1.055) ** 2.4
    luminance = linear @ (0.2126, 0.7152, 0.0722) + 0.05
    return "#000000" if luminance / 0.05 > 1.05 / luminance else "#FFFFFF"


@lru_cache
def tint(colour: str, strength: float) -> str:
    """Return a colour mixed with white.

    >>> tint("#0072B2", 0.2)
    '#CCE3F0'
    """
    mixed = (round(255 - strength * (255 - part)) for part in bytes.fromhex(colour[1:]))
    return "#" + bytes(mixed).hex().upper()
