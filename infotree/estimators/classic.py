"""ID3 and C4.5."""

import warnings
from dataclasses import replace
from typing import Any, Self

from sklearn.base import clone

from infotree.checking import check_count, check_flag, check_number
from infotree.data.costs import cost_matrix
from infotree.data.encoding import Encoded
from infotree.data.tables import is_dask_frame, listed
from infotree.engine.layout import Rules
from infotree.estimators.keeping import Keeping
from infotree.estimators.seeing import Seeing
from infotree.learn.growing import Draft, Recipe, c45_rules, finished, grow, limited
from infotree.learn.pessimistic import simplify
from infotree.measures.formulas import EPSILON
from infotree.progress import progress_bar
from infotree.threads import Crew
from infotree.tree.structure import Floats, Tree

CRITERIA = ("gain", "gain_ratio")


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


class Classic(Seeing, Keeping):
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
        from infotree.learn.distributed.fitting import Fit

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

    def _rules(self) -> Rules:
        raise NotImplementedError

    def _recipe(self) -> Recipe:
        return Recipe(limited(self._rules(), self.max_depth), max_leaf_nodes=self.max_leaf_nodes)

    def _simplify(self, draft: Draft, table: Encoded | None, weights: Floats | None) -> Tree:
        """Return the final tree. Without `table`, skip what needs the training rows."""
        return finished(draft.tree)

    def _learn(self, table: Encoded, weights: Floats | None, crew: Crew) -> None:
        _warn_of_identifiers([table.schema.names[j] for j in table.identifiers], 5)
        total = len(table.labels) if weights is None else weights.sum()
        with progress_bar("Growing the tree", total, self.verbose) as report:
            draft = grow(table, weights, self._recipe(), crew, report=report)
            self._adopt_tree(self._simplify(draft, table, weights))


class ID3Classifier(Classic):
    """The decision tree of the textbooks: split on the highest information gain until pure.

    A text column gets a branch for each value, and a numeric column is cut at a midpoint. A row
    whose value is missing goes down every branch in part. Nothing is pruned.

    Parameters
    ----------
    criterion : "gain" or "gain_ratio"
        The score that chooses among columns. Ties go to the earlier column.
    min_gain : float
        A node is a leaf if its best score is below this.
    max_depth : int or None
        The most tests that a row may meet.
    max_leaf_nodes : int or None
        The most leaves, empty ones included. The splits that gain the most bits go first.
    categorical_features : names, positions, a mask, "all" or None
        Columns to treat as nominal whatever their type, such as numeric codes.
    max_bins : int
        For a Dask DataFrame only. Nodes too large for one worker cut a column that has more
        values than this at its quantiles.
    n_jobs : int or None
        Threads for large tables; None uses the cores available. The tree is the same.
    verbose : bool
        Whether to show a progress bar.

    Examples
    --------
    >>> from infotree import datasets
    >>> ID3Classifier().fit(*datasets.load("play-tennis")).root_.feature
    'Outlook'
    """

    def __init__(
        self,
        *,
        criterion: str = "gain",
        min_gain: float = 0,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        categorical_features: Any = None,
        max_bins: int = 1024,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.criterion = criterion
        self.min_gain = min_gain
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.categorical_features = categorical_features
        self.max_bins = max_bins
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not isinstance(self.criterion, str) or self.criterion not in CRITERIA:
            raise ValueError(f"criterion must be 'gain' or 'gain_ratio'; got {self.criterion!r}.")
        check_number("min_gain", self.min_gain, 0)

    def _rules(self) -> Rules:
        return Rules(ratio_power=CRITERIA.index(self.criterion), min_score=self.min_gain)


class C45Classifier(Classic):
    """Quinlan's C4.5, giving the same tree as Weka's J48.

    It splits on the highest gain ratio among tests of at least average gain, then prunes whatever
    is not expected to lower the errors on new rows.

    Parameters
    ----------
    confidence : float, above 0 and at most 0.5
        Lower values prune more.
    min_cases : float
        At least two branches of a test must each hold this many rows.
    pruning : bool
        Whether to prune. Subtrees that save no training errors are removed either way.
    subtree_raising : bool
        Whether pruning may put a node's heaviest branch in its place.
    binary_splits : bool
        Whether to test one value against the rest, instead of giving each value a branch.
    min_gap : float
        Numbers this close are never separated. J48 uses 1e-5.
    class_weight : dict, "balanced" or None
        Multiplies the weights of each class's rows.
    costs : {true class: {predicted class: cost}}, DataFrame or None
        If given, `predict` returns the class of least expected cost. Other errors cost 1.
    max_depth, max_leaf_nodes, categorical_features, max_bins, n_jobs, verbose
        As for `ID3Classifier`. The limits apply before pruning.

    Examples
    --------
    >>> from infotree import datasets
    >>> model = C45Classifier().fit(*datasets.load("golf"))
    >>> model.get_n_leaves(), model.get_depth()
    (5, 2)
    """

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_cases: float = 2,
        pruning: bool = True,
        subtree_raising: bool = True,
        binary_splits: bool = False,
        min_gap: float = 0,
        class_weight: Any = None,
        costs: Any = None,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        categorical_features: Any = None,
        max_bins: int = 1024,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.confidence = confidence
        self.min_cases = min_cases
        self.pruning = pruning
        self.subtree_raising = subtree_raising
        self.binary_splits = binary_splits
        self.min_gap = min_gap
        self.class_weight = class_weight
        self.costs = costs
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.categorical_features = categorical_features
        self.max_bins = max_bins
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("confidence", self.confidence, 0, 0.5, low_allowed=False)
        check_number("min_cases", self.min_cases, 0, low_allowed=False)
        check_number("min_gap", self.min_gap, 0)
        for name in ("pruning", "subtree_raising", "binary_splits"):
            check_flag(name, getattr(self, name))

    def _rules(self) -> Rules:
        min_cases = max(self.min_cases, 2 * EPSILON)
        return c45_rules(min_cases, binary_splits=self.binary_splits, min_gap=self.min_gap)

    def _recipe(self) -> Recipe:
        return replace(super()._recipe(), observed_thresholds=True)

    def _raising_confidence(self) -> float | None:
        return self.confidence if self.pruning and self.subtree_raising else None

    def _simplify(self, draft: Draft, table: Encoded | None, weights: Floats | None) -> Tree:
        costs = cost_matrix(self.costs, draft.tree.schema.classes)
        rows = (table, weights) if table and self._raising_confidence() else ()
        tree = simplify(draft, self.confidence if self.pruning else None, *rows)
        return tree if costs is None else replace(tree, costs=costs)
