"""The methods that show and explain a fitted tree."""

from infotree.estimators.base import TreeModel
from infotree.export.text import to_text


class Seeing(TreeModel):
    def to_text(self, *, max_depth: int | None = None) -> str:
        """Return the tree as indented text, down to `max_depth` tests if given."""
        return to_text(self._fitted_tree(), max_depth=max_depth)
