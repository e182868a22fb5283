"""The methods that put a fitted tree into words and tables."""

from typing import Any

from infotree.checking import check_count
from infotree.engine.predict.predictor import Predictor
from infotree.estimators.base import TreeModel
from infotree.explain.explanation import Explanation
from infotree.explain.leaf_rules import LeafRules
from infotree.explain.text import to_text
from infotree.explain.trace import Trace, values_of
from infotree.threads import ThreadPool


class ExplainMixin(TreeModel):
    def to_text(self, *, max_depth: int | None = None) -> str:
        """Return the tree as indented text, down to `max_depth` tests if given."""
        check_count("max_depth", max_depth, 0, optional=True)
        return to_text(self._fitted_tree(), max_depth=max_depth)

    def explain(self, row: Any) -> Explanation:
        """Return why a row (a dict, a Series, a list or a one-row table) gets its class."""
        return Explanation(self._trace(row))

    def rules(self, *, empty: bool = True) -> LeafRules:
        """Return one rule for each leaf; `empty=False` skips those that no training row reached."""
        return LeafRules(self._fitted_tree(), empty=empty)

    def _trace(self, row: Any) -> Trace:
        rows, predictor, pool = self._row(row), Predictor.of(self.tree_), ThreadPool()
        path = predictor.paths(rows, pool)
        rows.warn_of_unseen()
        visits = dict(zip(path.indices.tolist(), path.data.tolist(), strict=True))
        probabilities = predictor.probabilities(rows, pool)[0]
        return Trace(self.tree_, values_of(rows, predictor.features), visits, probabilities)
