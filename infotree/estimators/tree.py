"""The tree that needs no tuning."""

from dataclasses import replace
from typing import Any

from infotree.checking import check_count, random_generator
from infotree.data.costs import cost_matrix
from infotree.data.encoding import Encoded
from infotree.estimators.display import DisplayMixin
from infotree.estimators.export import ExportMixin
from infotree.estimators.saving import SavedTree
from infotree.learners.compact import compact_tree
from infotree.model.tree import Floats
from infotree.progress import progress_bar
from infotree.threads import ThreadPool


class TreeClassifier(DisplayMixin, ExportMixin, SavedTree):
    """One small, accurate tree that chooses its own size.

    Every test has two branches: categories are grouped, and missing values take one side where
    being missing tells something about the class. Identifier columns are never tested.

    Parameters
    ----------
    max_depth : int or None
        The most tests that a row may meet.
    max_leaf_nodes : int or None
        Gives the best tree found with at most this many leaves.
    class_weight, costs, categorical_features, n_jobs, verbose
        As for `C45Classifier`.
    random_state : int, RandomState or None
        Seeds the search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> TreeClassifier(max_leaf_nodes=3).fit(*load_iris(return_X_y=True)).get_n_leaves()
    3
    """

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        class_weight: Any = None,
        costs: Any = None,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.class_weight = class_weight
        self.costs = costs
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        check_count("max_depth", self.max_depth, 0, optional=True)
        check_count("max_leaf_nodes", self.max_leaf_nodes, 1, optional=True)

    def _learn(self, table: Encoded, weights: Floats | None, pool: ThreadPool) -> None:
        costs = cost_matrix(self.costs, table.schema.classes)
        rng = random_generator(self.random_state)
        with progress_bar("Growing the tree", 1, self.verbose) as report:
            tree = compact_tree(
                table,
                weights,
                rng,
                pool,
                max_depth=self.max_depth,
                max_leaves=self.max_leaf_nodes,
                report=report,
            )
        self._adopt_tree(replace(tree, costs=costs))
