"""Forests and boosted trees."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from infotree.checking import check_count, check_number, random_generator
from infotree.data.costs import cost_matrix
from infotree.data.encoding import Encoded
from infotree.estimators.saving import Saved
from infotree.estimators.tree import TreeClassifier
from infotree.learners.ensembles import RandomTreeBuilder, TreeEnsemble, bag, boost
from infotree.model.saved.tree_data import Data, costs_in, require, tree_data, tree_from
from infotree.model.tree import Floats, Tree, decide
from infotree.progress import progress_bar
from infotree.threads import ThreadPool


class Ensemble(Saved):
    """Trees that vote."""

    committee_: TreeEnsemble
    _grow: Callable[..., list[Tree]]

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_features: int | None = None,
        max_samples: float | None = None,
        max_depth: int | None = None,
        class_weight: Any = None,
        costs: Any = None,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_samples = max_samples
        self.max_depth = max_depth
        self.class_weight = class_weight
        self.costs = costs
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        check_count("n_estimators", self.n_estimators, 1)
        check_count("max_features", self.max_features, 1, optional=True)
        check_count("max_depth", self.max_depth, 0, optional=True)
        if self.max_samples is not None:
            check_number("max_samples", self.max_samples, 0, 1, low_allowed=False)

    def _learn(self, table: Encoded, weights: Floats | None, pool: ThreadPool) -> None:
        costs = cost_matrix(self.costs, table.schema.classes)
        rng = random_generator(self.random_state)
        with progress_bar("Growing the trees", self.n_estimators, self.verbose) as report:
            nursery = RandomTreeBuilder(table, pool, self.max_features, self.max_depth)
            trees = self._grow(
                nursery, weights, self.n_estimators, self.max_samples, rng, pool, report
            )
        self.committee_ = TreeEnsemble(trees, costs)

    def _fitted_committee(self) -> TreeEnsemble:
        self._fitted_schema()
        return self.committee_

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's class probabilities, in the order of `classes_`."""
        rows = self._rows(X)
        with self._pool(len(rows) * len(self.committee_.trees)) as pool:
            probabilities = self.committee_.predictor.probabilities(rows, pool)
        rows.warn_of_unseen()
        return np.minimum(probabilities, 1, out=probabilities)  # A sum of votes may round up.

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's likeliest class or, with `costs`, its cheapest."""
        positions = decide(self.predict_proba(X), self.committee_.costs)
        return self.classes_.take(positions)

    @property
    def estimators_(self) -> list[TreeClassifier]:
        """The trees, each of which can be drawn, explained and exported."""
        return [TreeClassifier()._adopt_tree(tree) for tree in self._fitted_committee().trees]

    @property
    def feature_importances_(self) -> Floats:
        """Each column's mean share of the information that a tree's tests gain."""
        return self._fitted_committee().importances()

    def _fitted_data(self) -> Data:
        committee = self.committee_
        trees = [tree_data(tree) for tree in committee.trees]
        return {"committee": {"trees": trees, "costs": committee.costs}}

    def _restore(self, data: Data) -> None:
        saved = data["committee"]
        trees = [tree_from(tree, self.schema_) for tree in saved["trees"]]
        require(trees, "'trees'")
        self.committee_ = TreeEnsemble(trees, costs_in(saved, self.schema_))


class ForestClassifier(Ensemble):
    """A random forest of entropy trees that takes text columns and missing values as they are.

    Each tree grows, unpruned, on a random part of the rows. Identifier columns are never tested.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    max_features : int or None
        How many random columns each node tries; None means the square root of their number.
    max_samples : float or None
        The share of the rows that each tree sees. None means 0.63 or, past 25,000 rows, 0.4 and
        slightly smaller trees.
    random_state : int, RandomState or None
        Seeds the samples. The trees do not depend on `n_jobs`.
    max_depth, class_weight, costs, categorical_features, n_jobs, verbose
        As for `C45Classifier`.

    Examples
    --------
    >>> from infotree import datasets
    >>> len(ForestClassifier(n_estimators=5).fit(*datasets.load("golf")).estimators_)
    5
    """

    _grow = staticmethod(bag)

    def _pool(self, cells: int) -> ThreadPool:
        return super()._pool(cells * self.n_estimators)  # The trees can all grow at once.


class BoostedClassifier(Ensemble):
    """Boosted entropy trees: each attends most to the rows that earlier ones got wrong.

    The parameters are those of `ForestClassifier`, except that rows are drawn with replacement,
    and as many as the table has if `max_samples` is None.

    Examples
    --------
    >>> from infotree import datasets
    >>> X, y = datasets.load("golf")
    >>> BoostedClassifier(n_estimators=20).fit(X, y).score(X, y)
    1.0
    """

    _grow = staticmethod(boost)
