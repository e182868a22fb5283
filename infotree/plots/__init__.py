"""Charts of fitted models, drawn with matplotlib. Each takes `ax=` and returns the axes."""

from infotree.plots.regions import decision_regions
from infotree.plots.scores import accuracy_by_size, confusion_matrix, feature_importances

__all__ = ["accuracy_by_size", "confusion_matrix", "decision_regions", "feature_importances"]
