"""A seeded, lopsided and noisy table, on which a good model still predicts one class."""

import numpy as np
import pandas as pd


def loans(n_rows=2000, seed=0, gaps=0.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "rate": rng.integers(5, 25, n_rows).astype(float),
            "purpose": rng.choice(["car", "card", "home"], n_rows),
            "late": rng.integers(2, size=n_rows),
        }
    )
    odds = np.exp(-5.5 + 0.17 * X["rate"] + 0.7 * (X["purpose"] == "card") + 0.6 * X["late"])
    y = pd.Series(np.where(rng.random(n_rows) < odds / (1 + odds), "bad", "good"), name="status")
    return X.mask(rng.random(X.shape) < gaps) if gaps else X, y
