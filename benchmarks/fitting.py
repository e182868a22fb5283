"""Race C45Classifier against scikit-learn, YDF, LightGBM and, if it is installed, Weka's J48.

    python benchmarks/fitting.py [FILE ...] [--only PATTERN]

It prints a Markdown table for the generated tables and for any files, whose last column is the
class. Every clock starts at the same DataFrame and covers the encoding that the learner needs,
except Weka's, which is the building time that it reports. All may use every core.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import ydf
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier
from timing import best_time

import infotree

PEERS = ["scikit-learn", "YDF", "LightGBM", "J48"]
WEKA = ["weka", "-m", "8g", "-c", "weka.classifiers.trees.J48", "--"]
WEKA_PATIENCE = 20  # seconds
timed = partial(best_time, budget=2, most_runs=9)


def numeric(rows, columns=20, classes=2, missing=0.0, decimals=None, weighted=False):
    X, y = make_classification(
        rows, columns, n_informative=12, n_classes=classes, flip_y=0.02, random_state=7
    )
    rng = np.random.default_rng(7)
    X[rng.random(X.shape) < missing] = np.nan
    X = pd.DataFrame(X if decimals is None else X.round(decimals)).add_prefix("x")
    return X, y, rng.lognormal(size=rows) if weighted else None


def categories(rows, values):
    rng = np.random.default_rng(7)
    codes, numbers = rng.integers(values, size=(4, rows)), rng.normal(size=(4, rows))
    effects = rng.normal(size=(2, values))
    score = effects[0, codes[0]] + effects[1, codes[1]] / 2 + numbers[0] + rng.normal(size=rows) / 2
    X = pd.DataFrame(codes.T).map("v{}".format).add_prefix("c").join(pd.DataFrame(numbers.T))
    return X.rename(columns=str), (score > 0).astype(int), None


def stripes(rows, width):
    """Every split can only peel off one stripe, so the tree is as deep as they are many."""
    x = np.arange(rows)[:, None] + np.random.default_rng(7).random((rows, 5)) / 2
    return pd.DataFrame(x).add_prefix("x"), np.arange(rows) // width % 2, None


GENERATED = {
    "continuous, 200,000 × 20": partial(numeric, 200_000),
    "3,000 columns, 3,000 rows": partial(numeric, 3000, 3000),
    "40 classes, 60,000 × 20": partial(numeric, 60_000, classes=40),
    "5,000 categories, 200,000 × 8": partial(categories, 200_000, 5000),
    "one decimal, 200,000 × 20": partial(numeric, 200_000, decimals=1),
    "real weights, 150,000 × 20": partial(numeric, 150_000, weighted=True),
    "30% missing, 5 classes, 100,000 × 20": partial(numeric, 100_000, classes=5, missing=0.3),
    "30% missing, 2 classes, 100,000 × 20": partial(numeric, 100_000, missing=0.3),
    "1,000 deep, 30,000 × 5": partial(stripes, 30_000, 30),
}


def from_file(path):
    X = infotree.read_table(path)
    return X, pd.factorize(X.pop(X.columns[-1]))[0], None


def weka_seconds(X, y):
    """Return J48's own figure for building the tree, or infinity if it takes too long."""
    table = X.assign(label=y.astype(str)).set_axis(range(X.shape[1] + 1), axis=1)
    header = ["@relation table"]
    for j, column in table.items():
        kind = "numeric"
        if column.dtype.kind not in "iuf":
            codes, values = pd.factorize(column)
            table[j] = pd.Series(codes, table.index, "Int64").mask(codes < 0)
            kind = "{" + ",".join(map(str, range(len(values)))) + "}"
        header.append(f"@attribute a{j} {kind}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.arff")
        rows = table.to_csv(header=False, index=False, na_rep="?")
        path.write_text("\n".join([*header, "@data", rows]))
        command = [*WEKA, "-t", path, "-no-cv"]
        done = subprocess.run(["timeout", str(WEKA_PATIENCE), *command], capture_output=True)
    if found := re.search(rb"Time taken to build model: ([\d.]+)", done.stdout):
        return float(found[1])
    return np.inf if done.returncode == 124 else np.nan


def race(X, y, weights, weka):
    """Return each learner's seconds to fit, and to predict the same rows."""
    text = list(X.select_dtypes(exclude="number"))

    def coded():
        return X.assign(**{name: pd.factorize(X[name])[0] for name in text})

    def for_ydf(**more):
        return X.assign(**{name: X[name].astype(object).fillna("") for name in text}, **more)

    ours = infotree.C45Classifier().fit(X, y, weights)
    ours.predict(X)
    fit = {"C4.5": timed(lambda: ours.fit(X, y, weights))}
    predict = {"C4.5": timed(lambda: ours.predict(X))}
    fit["ID3"] = timed(lambda: infotree.ID3Classifier().fit(X, y, weights))

    cart = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2)
    fit["scikit-learn"] = timed(lambda: cart.fit(coded(), y, weights))
    predict["scikit-learn"] = timed(lambda: cart.predict(coded()))

    extra, trees = {"label_": y} | ({} if weights is None else {"weight_": weights}), []
    learner = ydf.CartLearner(
        label="label_", weights=None if weights is None else "weight_", max_depth=-1, min_examples=2
    )
    fit["YDF"] = timed(lambda: trees.append(learner.train(for_ydf(**extra))))
    predict["YDF"] = timed(lambda: trees[0].predict(for_ydf()))

    if y.max() == 1:  # For more classes it would need a tree for each.
        options = {"objective": "binary", "min_data_in_leaf": 2, "verbose": -1}
        options["num_leaves"] = min(max(ours.get_n_leaves(), 2), 131_072)
        fit["LightGBM"] = timed(
            lambda: lightgbm.train(options, lightgbm.Dataset(coded(), y, weight=weights), 1)
        )
    if weka and weights is None:
        fit["J48"] = weka_seconds(X, y)
    return fit, predict


def times(ratio, least=""):
    decimals = 2 if ratio < 0.1 else 1 if ratio < 10 else 0
    return "–" if np.isnan(ratio) else f"{least}{ratio:.{decimals}f}×"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--only", default="", help="a pattern that the tables' names must match")
    parser.add_argument("--no-weka", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    ydf.verbose(0)
    tables = {path.stem: partial(from_file, path) for path in options.files} | GENERATED

    print(f"| Table | C4.5 fit | {' | '.join(PEERS)} | ID3 | Fastest peer's predict |")
    print("|---" + "|--:" * (len(PEERS) + 3) + "|")
    for name, make in tables.items():
        if not re.search(options.only, name):
            continue
        fit, predict = race(*make(), weka=shutil.which("weka") and not options.no_weka)
        seconds, predicting = fit["C4.5"], predict.pop("C4.5")
        cells = [
            times(WEKA_PATIENCE / seconds, "> ") if peer == np.inf else times(peer / seconds)
            for peer in (fit.get(each, np.nan) for each in [*PEERS, "ID3"])
        ]
        cells.append(times(min(predict.values()) / predicting))
        print(f"| {name} | {seconds:.3f} s | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
