"""A fitted scikit-learn tree as an infotree model."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier

from infotree.checking import OptionError, Setting
from infotree.data.schema import Column, Kind, Schema
from infotree.estimators.cart import CARTClassifier
from infotree.model.sklearn_tree import tree_from_sklearn

# Where other estimators keep their trees, and what to know about those.
PARTS = {
    "best_estimator_": "Give its tree, as model.best_estimator_.",
    "estimators_": "Give one of its trees, as model.estimators_[0], with feature_names and "
    "class_names. That tree alone predicts differently.",
    "steps": "Give its tree, as model[-1]. That tree tests the columns as the earlier steps leave "
    "them, so give it rows from model[:-1].transform.",
}


def from_sklearn(
    tree: Any,
    *,
    feature_names: Iterable[str] | None = None,
    class_names: Iterable[Any] | None = None,
    target: str | None = None,
) -> CARTClassifier:
    """Return a fitted `DecisionTreeClassifier` as a model to draw, explain, save and export.

    It gives the same probabilities, for missing values and for values beside a threshold too.
    The names replace the tree's own, in the order of its columns and of its `classes_`.
    `class_names` may also be a dict by class. `target` names what is predicted.

    >>> tree = DecisionTreeClassifier().fit([[1], [2]], [0, 1])
    >>> model = from_sklearn(tree, feature_names=["size"], class_names=["small", "large"])
    >>> str(model.root_.children[0].condition), model.root_.children[0].prediction
    ('size ≤ 1.5', 'small')
    """
    _check(tree)
    if not isinstance(class_names, Iterable | None):
        raise OptionError(Setting("class_names"), " must list the classes' names, or be left out.")
    if feature_names is None:
        feature_names = getattr(tree, "feature_names_in_", None)
    names = [f"x{j}" for j in range(tree.n_features_in_)]
    if feature_names is not None:
        names = _names("feature_names", list(map(str, feature_names)), len(names), "columns")
    classes = tree.classes_.copy()
    if isinstance(class_names, Mapping):
        class_names = [class_names.get(label, label) for label in classes.tolist()]
    if class_names is not None:
        classes = np.array(_names("class_names", list(class_names), len(classes), "classes"))
    columns = tuple(Column(name, Kind.NUMBER) for name in names)
    schema = Schema(columns, classes, named=feature_names is not None, target=target)
    criterion = "gini" if tree.criterion == "gini" else "entropy"
    # They are for show, or for fitting again. A size that is a fraction has no counterpart.
    given, model = tree.get_params() | {"criterion": criterion}, CARTClassifier()
    shared = {
        name: given[name]
        for name, default in model.get_params().items()
        if given.get(name, default) != default
        and not (name.startswith("min_samples") and isinstance(given[name], float))
    }
    if class_names is not None and isinstance(weights := shared.get("class_weight"), dict):
        renamed = zip(tree.classes_.tolist(), classes.tolist(), strict=True)
        shared["class_weight"] = {new: weights.get(old, 1) for old, new in renamed}
    return model.set_params(**shared)._adopt_tree(tree_from_sklearn(tree.tree_, schema, criterion))


def _check(tree: Any) -> None:
    kind = type(tree).__name__
    if hasattr(tree, "__sklearn_tags__") and not isinstance(tree, type) and is_regressor(tree):
        raise TypeError(f"A {kind} predicts numbers, and infotree classes. Give a classifier.")
    if not isinstance(tree, DecisionTreeClassifier):
        parts = [f" {remedy}" for name, remedy in PARTS.items() if hasattr(tree, name)]
        raise TypeError(
            f"tree must be a fitted scikit-learn DecisionTreeClassifier; got {kind}."
            + "".join(parts[:1])
        )
    if not hasattr(tree, "tree_"):
        raise NotFittedError(f"This {kind} is not fitted yet; call fit first.")
    if tree.n_outputs_ > 1:
        raise ValueError(
            f"This tree has {tree.n_outputs_} outputs, and an infotree model has one. "
            "Fit a tree for each column of y."
        )
    if not ((tree.tree_.value >= 0).all() and (tree.tree_.weighted_n_node_samples > 0).all()):
        raise ValueError("This tree was fitted with negative weights. Fit it without them.")


def _names(option: str, names: list[Any], count: int, what: str) -> list[Any]:
    if not len(names) == len(set(names)) == count:
        raise OptionError(
            Setting(option),
            f" must give a different name to each of the tree's {count:,} {what}; "
            f"got {len(names):,}, of which {len(set(names)):,} differ.",
        )
    return names
