"""Charts of fitted models, drawn with matplotlib. Each takes `ax=` and returns the axes."""

from infotree.plots.regions import decision_regions
from infotree.plots.scores import accuracy_by_size, confusion_matrix, feature_importances
from infotree.plots.teaching import entropy_curve, gain_and_ratio, gain_by_threshold

__all__ = [
    "accuracy_by_size",
    "confusion_matrix",
    "decision_regions",
    "entropy_curve",
    "feature_importances",
    "gain_and_ratio",
    "gain_by_threshold",
]
