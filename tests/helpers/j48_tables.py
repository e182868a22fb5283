"""Generated tables, and the trees that Weka's J48 gives for them.

To make `tests/fixtures/j48/` again, install Debian's `weka` and run this file.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[1] / "fixtures" / "j48"
# Rows, classes, and the share of values that is missing.
TABLES = {
    "small": (43, 2, 0.1),
    "holed": (400, 3, 0.15),
    "many-classes": (900, 7, 0),
    "large": (3000, 2, 0),
    "large-holed": (2000, 2, 0.05),
}
SETTINGS = {
    "": {},
    "-U": {"pruning": False},
    "-B": {"binary_splits": True},
    "-C 0.1 -M 5": {"confidence": 0.1, "min_cases": 5},
    "-S": {"subtree_raising": False},
}


def table(name):
    """Return X and y. RandomState's stream is frozen across numpy's releases."""
    n_rows, n_classes, missing = TABLES[name]
    rng = np.random.RandomState(n_rows)
    columns, signal = {}, rng.normal(0, 0.7, n_rows)
    # Halves are exact. Weka 3.6 and 3.8 differ where rounding error moves a midpoint.
    for j, steps in enumerate([1, 8, 64]):
        columns[f"x{j}"] = values = (rng.normal(0, 3, n_rows) * steps).round() / steps + 0.0
        signal += np.sin(values) if j else values / 4
    for j, count in enumerate([2, 4, 13]):
        codes = rng.choice(count, n_rows, p=rng.dirichlet(np.full(count, 2)))
        columns[f"c{j}"] = pd.Categorical.from_codes(codes, [f"v{i}" for i in range(count)])
        signal += rng.normal(0, 0.7, count)[codes]
    signal += 9 * (columns["x2"] > np.sort(columns["x2"])[-40 if n_rows > 1000 else -1])
    X = pd.DataFrame(columns).mask(rng.rand(n_rows, len(columns)) < missing)
    codes = signal.argsort().argsort() * n_classes // n_rows
    return X, pd.Categorical.from_codes(codes, [f"k{i}" for i in range(n_classes)])


def stored(name, flags):
    return FOLDER / f"{name}{flags.replace(' ', '')}.txt"


def arff(X, y):
    frame = X.assign(y=y)
    lines = ["@relation generated"]
    for name, column in frame.items():
        kind = "{" + ",".join(column.cat.categories) + "}" if name[0] != "x" else "numeric"
        lines.append(f"@attribute {name} {kind}")
    return "\n".join([*lines, "@data", frame.to_csv(header=False, index=False, na_rep="?")])


if __name__ == "__main__":
    for name in TABLES:
        with tempfile.NamedTemporaryFile("w", suffix=".arff") as file:
            print(arff(*table(name)), file=file, flush=True)
            for flags in SETTINGS:
                java = ["java", "-cp", "/usr/share/java/weka.jar", "weka.classifiers.trees.J48"]
                command = [*java, *flags.split(), "-no-cv", "-t", file.name]
                report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
                tree = report.split("------------------\n")[1].split("Number of Leaves")[0]
                stored(name, flags).write_text(tree.strip().replace("|   ", "|") + "\n")
