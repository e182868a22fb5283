"""What the trees of the textbooks have in common."""

import warnings
from typing import Any, Self

from sklearn.base import clone

from infotree.checking import check_count
from infotree.data.encoding import Encoded
from infotree.data.tables import is_dask_frame, listed
from infotree.engine.grow.records import SplitParams
from infotree.estimators.display import DisplayMixin
from infotree.estimators.export import ExportMixin
from infotree.estimators.saving import SavedTree
from infotree.learners.induction import Draft, GrowthParams, finished, grow, limited
from infotree.model.tree import Floats, Tree
from infotree.progress import progress_bar
from infotree.threads import ThreadPool


class IdentifierWarning(UserWarning):
    """A column names the rows instead of describing them."""


def _warn_of_identifiers(names: list[str], stacklevel: int) -> None:
    if names:
        warnings.warn(
            f"The column {listed(names)} looks like an identifier: almost every row has its "
            "own value, so a test on it tells nothing about new rows. Leave it out.",
            IdentifierWarning,
            stacklevel=stacklevel,
        )


class TextbookTree(DisplayMixin, ExportMixin, SavedTree):
    """A tree grown exactly by a published algorithm."""

    max_depth: int | None
    max_leaf_nodes: int | None
    max_bins: int
    categorical_features: Any
    verbose: bool

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the classes `y` from the table `X`; a weight of 3 counts a row three times.

        `X` may be a Dask DataFrame, with Dask Series for the others.
        """
        if not is_dask_frame(X):
            return super().fit(X, y, sample_weight)
        from infotree.learners.distributed.fitting import Fit

        self._check_parameters()
        fit = Fit(
            X,
            y,
            sample_weight,
            class_weight=getattr(self, "class_weight", None),
            categorical_features=self.categorical_features,
            max_bins=self.max_bins,
            recipe=self._recipe(),
            verbose=self.verbose,
        )
        _warn_of_identifiers([each.column.name for each in fit.coding.scales if each.identifier], 3)
        tree = fit.tree(clone(self)._simplify, self._raising_confidence())
        return self._adopt_tree(tree, fit.coding.notes)

    def _check_parameters(self) -> None:
        check_count("max_depth", self.max_depth, 0, optional=True)
        check_count("max_leaf_nodes", self.max_leaf_nodes, 1, optional=True)
        check_count("max_bins", self.max_bins, 2)

    def _raising_confidence(self) -> float | None:
        """Return the confidence at which subtrees are raised, if they are."""
        return None

    def _rules(self) -> SplitParams:
        raise NotImplementedError

    def _recipe(self) -> GrowthParams:
        return GrowthParams(
            limited(self._rules(), self.max_depth), max_leaf_nodes=self.max_leaf_nodes
        )

    def _simplify(self, draft: Draft, table: Encoded | None, weights: Floats | None) -> Tree:
        """Return the final tree. Without `table`, skip what needs the training rows."""
        return finished(draft.tree)

    def _learn(self, table: Encoded, weights: Floats | None, pool: ThreadPool) -> None:
        _warn_of_identifiers([table.schema.names[j] for j in table.identifiers], 5)
        total = len(table.labels) if weights is None else weights.sum()
        with progress_bar("Growing the tree", total, self.verbose) as report:
            draft = grow(table, weights, self._recipe(), pool, report=report)
            self._adopt_tree(self._simplify(draft, table, weights))
