"""Seeded tables with ties, skewed columns, missing values and weights."""

import numpy as np
import pandas as pd

# Each holds four values, in order, that a careless conversion would merge or reorder.
CLOSE_VALUES = [
    np.arange(4) + 2**60,
    np.arange(4) * 1e-9,
    [-np.inf, 1.0, np.nextafter(1.0, 2), np.inf],
    pd.date_range("2024-01-01", periods=4, freq="s", tz="Europe/Paris"),
    pd.Categorical(list("zyxw"), list("zyxw"), ordered=True),
]


def random_table(seed, n_rows=None):
    """Return X, y and weights (or None) in which the class depends on several columns."""
    rng = np.random.default_rng(seed)
    n = n_rows or rng.integers(15, 140)
    columns, signal = {}, rng.normal(size=n) * rng.uniform(0.2, 1.5)
    for j in range(rng.integers(2, 7)):
        kind = rng.choice(["real", "rounded", "sparse", "whole", "nominal", "nominal"])
        values = rng.normal(size=n)
        if kind == "nominal":
            count = rng.choice([2, 3, 5, 9])
            codes = rng.choice(count, n, p=rng.dirichlet(np.ones(count)))
            values = rng.normal(size=count)[codes]
            column = pd.Series(pd.Categorical.from_codes(codes, list("qwertyuio"[:count])))
        else:
            column = pd.Series(
                {
                    "real": values,
                    "rounded": np.round(values * 2) / 2,
                    "sparse": values * (rng.random(n) < 0.4),
                    "whole": np.round(values * 4) * 3,
                }[kind]
            )
        signal += values * rng.uniform(0, 1.5)
        columns[f"{kind}{j}"] = column.mask(rng.random(n) < rng.choice([0, 0, 0.05, 0.3]))
    k = rng.choice([2, 2, 3, 5, 14])
    y = (signal.argsort().argsort() * k // n).tolist()
    weights = [None, None, rng.integers(0, 4, n), rng.uniform(0.1, 3, n), rng.random(n) / n]
    return pd.DataFrame(columns), y, weights[rng.integers(len(weights))]
