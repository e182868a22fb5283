"""What all the plots share: their axes, and text that stays as it was written."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from infotree.data.schema import Schema
from infotree.estimators.base import Model
from infotree.model.wording import value_text
from infotree.rendering import MissingFontWarning
from infotree.viz.labels import is_wide, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LONGEST_NAME = 32
SLANTED: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
# matplotlib looks for a missing glyph only in the fonts that it is given.
CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "Malgun Gothic",
)


def schema_of(model: Any) -> Schema:
    """Return the columns and classes of a fitted model."""
    if not isinstance(model, Model):
        raise TypeError(f"model must be one of infotree's classifiers, not {type(model).__name__}.")
    return model._fitted_schema()


def axes_for(ax: "Axes | None", width: float = 6.4, height: float = 4.2) -> "Axes":
    """Return `ax`, or the axes of a new figure of this size in inches."""
    if ax is not None:
        return ax
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("Plots need matplotlib: pip install 'infotree[plot]'.") from error
    new = plt.subplots(figsize=(width, height), layout="constrained")[1]
    new.spines[["top", "right"]].set_visible(False)
    return new


def name_text(value: Any) -> str:
    """Return a column's, category's or class's name, short enough for an axis."""
    return shortened(value_text(value), LONGEST_NAME)


def as_written(names: Iterable[str]) -> dict[str, Any]:
    """Return the text properties that draw these names literally, dollar signs and CJK included."""
    from matplotlib import font_manager, rcParams

    families = list(rcParams["font.family"])
    if any(map(is_wide, "".join(names))):
        installed = font_manager.get_font_names()
        found = [font for font in CJK_FONTS if font in installed]
        if not found:
            warnings.warn(
                "matplotlib has no font for Chinese, Japanese or Korean. Install Noto Sans CJK "
                "(Debian, Ubuntu: apt install fonts-noto-cjk) and delete matplotlib's font cache.",
                MissingFontWarning,
                stacklevel=3,
            )
        families += found
    return {"parse_math": False, "usetex": False, "fontfamily": families}
