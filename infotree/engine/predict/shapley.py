"""Exact Shapley values of a sum of trees, by column."""

import math

import numpy as np

from infotree.data.rows import Rows
from infotree.engine.predict.predictor import Predictor
from infotree.engine.predict.shapley_kernel import Game, OpenPath, add_shapley_values
from infotree.model.tree import Floats
from infotree.threads import ThreadPool

TILE, MOST_SCRATCH = 64, 2**22  # Rows that walk together, and doubles for each of their tables.
STEPS_PER_CALL = 2**26  # A fraction of a second, so that Ctrl-C is prompt.


def shapley_values(
    predictor: Predictor, depth: int, values: Floats, rows: Rows, pool: ThreadPool
) -> tuple[Floats, float]:
    """Return each column's Shapley value in each row, and the trees' value with nothing known.

    `values` has what a row gets by ending at each node of the trees, which are no deeper than
    `depth`. The result is columns × rows.
    """
    from scipy.special import roots_sh_legendre

    features, n_rows = predictor.features, len(rows)
    n_points = max(math.ceil(min(depth, len(features)) / 2), 1)
    columns = np.array([predictor.column(rows, j) for j in features], float)
    shapley = np.zeros((len(features), n_rows))
    points, point_weights = roots_sh_legendre(n_points)
    game = Game(columns, shapley, n_rows, values, points, point_weights, n_points)
    levels, steps = depth + 1, len(values) * n_points
    tile = max(min(TILE, MOST_SCRATCH // (levels * n_points), n_rows), 1)
    size = tile * max(min(STEPS_PER_CALL // steps, n_rows // (4 * pool.size)) // tile, 1)
    roots = np.array(predictor.roots, np.int64)
    batches = np.array_split(roots, min(math.ceil(steps * tile / STEPS_PER_CALL), len(roots)))

    def add(start: int) -> float:
        fields = (
            tile,
            np.zeros(len(features), np.int64),
            *np.empty((3, levels), np.int64),
            *np.empty((2, levels)),
            np.empty(levels * tile),
            np.empty(levels * tile, np.int64),
            *np.empty((3, levels * n_points * tile)),
        )
        path, stop = OpenPath._make(fields), min(start + size, n_rows)
        return sum(
            add_shapley_values(predictor.routes, game, path, batch, len(batch), start, stop)
            for batch in batches
            if not pool.stopping
        )

    expected = pool.map(add, range(0, n_rows, size))
    result = np.zeros((len(rows.schema.columns), n_rows))
    result[features] = shapley
    return result, expected[0] if expected else math.nan
