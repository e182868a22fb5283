"""Simplifying a grown tree as C4.5 does."""

from infotree.data.encoding import Encoded
from infotree.engine.grow.parallel import BETWEEN_CHECKS
from infotree.engine.prune.pruner import Pruner
from infotree.learners.induction import Draft, finished
from infotree.model.tree import Floats, Tree

DEFAULT_CONFIDENCE = 0.25


def simplify(
    draft: Draft,
    confidence: float | None,
    table: Encoded | None = None,
    weights: Floats | None = None,
) -> Tree:
    """Collapse a tree, then prune it unless `confidence` is None; with `table`, raise subtrees."""
    pruner = Pruner(draft.tree, confidence or DEFAULT_CONFIDENCE, table, weights, draft.cuts)
    pruner.collapse()
    while confidence is not None and pruner.advance(BETWEEN_CHECKS):
        pass
    return finished(pruner.draft())
