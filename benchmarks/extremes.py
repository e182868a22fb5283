"""Measure the smallest and the largest jobs: starting, tiny tables, scaling and memory.

    python benchmarks/extremes.py [--rows 10000000]

The largest table takes 160 bytes a row, and fitting it up to twice that again. Memory is read from
/proc, so that line needs Linux.
"""

import argparse
import re
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris, make_classification
from sklearn.tree import DecisionTreeClassifier
from timing import best_time

from infotree import C45Classifier

IRIS = """
from sklearn.datasets import load_iris
from {module} import {learner}
X, y = load_iris(return_X_y=True)
{learner}().fit(X, y).predict(X)
"""


def row(job, ours, baseline, theirs, unit="s"):
    own, other = (f"{x:,.{0 if unit == 'µs' else 2}f} {unit}" for x in (ours, theirs))
    print(f"| {job} | {own} | {baseline}: {other} | {ours / theirs:.2f} |", flush=True)


def new_process(code):
    subprocess.run([sys.executable, "-c", code], check=True)


def continuous(rows):
    X, y = make_classification(rows, 20, n_informative=10, flip_y=0.02, random_state=0)
    return pd.DataFrame(X).add_prefix("x"), y


def starting():
    ours = IRIS.format(module="infotree", learner="C45Classifier")
    theirs = IRIS.format(module="sklearn.tree", learner="DecisionTreeClassifier")
    new_process(ours)  # An editable checkout compiles now; a wheel has nothing to do.
    seconds = [best_time(partial(new_process, code), budget=6) for code in (ours, theirs)]
    row("New process: import, fit and predict iris", seconds[0], "scikit-learn", seconds[1])


def tiny():
    for kind in ("array", "DataFrame"):
        X, y = load_iris(return_X_y=True, as_frame=kind == "DataFrame")
        models = C45Classifier(), DecisionTreeClassifier(criterion="entropy")
        for job, method, arguments in (
            ("Fit iris", "fit", (X, y)),
            ("Predict one row", "predict", (X[:1],)),
        ):
            calls = [partial(getattr(model, method), *arguments) for model in models]
            ours, theirs = (1e6 * best_time(call, most_runs=500) for call in calls)
            row(f"{job}, {kind}", ours, "scikit-learn", theirs, "µs")


def scaling():
    X, y = continuous(1_000_000)
    tenth = X.iloc[:100_000].copy(), y[:100_000]
    large, small = (best_time(partial(C45Classifier().fit, *t), budget=5) for t in ((X, y), tenth))
    row("Fit 1,000,000 × 20", large, "a tenth of the rows", small)


def resident(field):
    return int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024


def memory(rows):
    X, y = continuous(rows)
    Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
    before, start = resident("VmRSS"), time.perf_counter()
    C45Classifier().fit(X, y)
    job = f"Peak extra memory, {rows:,} × 20 (fitted in {time.perf_counter() - start:.0f} s)"
    row(job, (resident("VmHWM") - before) / 1e9, "the table", np.prod(X.shape) * 8 / 1e9, "GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows
    print("| Job | infotree | Baseline | Ratio |\n|---|--:|---|--:|")
    starting()
    tiny()
    scaling()
    if sys.platform == "linux":
        memory(rows)
