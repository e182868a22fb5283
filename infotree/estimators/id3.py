"""Quinlan's ID3."""

from typing import Any

from infotree.checking import check_number
from infotree.engine.grow.records import SplitParams
from infotree.estimators.textbook import TextbookTree

CRITERIA = ("gain", "gain_ratio")


class ID3Classifier(TextbookTree):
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

    def _rules(self) -> SplitParams:
        return SplitParams(ratio_power=CRITERIA.index(self.criterion), min_score=self.min_gain)
