"""How many rows of each class reach each node of a tree."""

from typing import Any

import numpy as np

from infotree.data.rows import Rows
from infotree.engine import Predictor
from infotree.model.tree import Floats, Tree
from infotree.threads import ThreadPool


def row_counts(tree: Tree, rows: Rows, labels: Any, pool: ThreadPool) -> Floats:
    """Return nodes × classes, counting each row once whatever its weight."""
    predictor, k = Predictor(tree), len(tree.schema.classes)
    holed = (np.isnan(rows.column(j).doubles()).any() for j in predictor.features)
    if tree.keeps_rows_whole or not any(holed):
        ends = np.bincount(predictor.ends(rows, pool) * k + labels, minlength=len(tree) * k)
        return tree.sum_below(ends[: len(tree) * k].reshape(-1, k).astype(np.float64))
    paths = predictor.paths(rows, pool)[:, : len(tree)].tocoo()
    cells = paths.col.astype(np.intp) * k + labels[paths.row]
    return np.bincount(cells, paths.data, len(tree) * k).reshape(-1, k).astype(np.float64)
