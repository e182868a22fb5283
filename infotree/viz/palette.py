"""The colours of classes."""

from collections.abc import Iterable
from functools import lru_cache

# Okabe and Ito's colour-blind-safe set, then dark tones from Paul Tol's muted set.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
    *("#332288", "#882255", "#999933"),
)
OTHER = "#B4B9C0"  # Classes beyond the palette.
INK, QUIET_INK, LINE = "#1A1D21", "#555B63", "#A9B0B8"


def class_colours(n_classes: int, by_prominence: Iterable[int]) -> dict[int, str]:
    """Return each class's colour or, if there are too many classes, the most prominent ones'."""
    chosen = range(n_classes) if n_classes <= len(COLOURS) else dict.fromkeys(by_prominence)
    return dict(zip(chosen, COLOURS, strict=False))


@lru_cache
def tint(colour: str, strength: float) -> str:
    """Return a colour mixed with white.

    >>> tint("#0072B2", 0.2)
    '#CCE3F0'
    """
    mixed = (round(255 - strength * (255 - part)) for part in bytes.fromhex(colour[1:]))
    return "#" + bytes(mixed).hex().upper()
