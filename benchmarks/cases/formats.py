"""Reading compressed, declared and very wide files."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import infotree
from cases import Case
from cases.tables import NUMBERS, whole


def compressed(suffix, rows):
    whole(rows).to_csv(name := f"table.csv.{suffix}", index=False)
    return lambda: infotree.read_table(name), lambda: pd.read_csv(name)


def c45_files(rows):
    table = whole(rows).astype(str)
    *features, target = table
    kinds = {n: "continuous" if n in NUMBERS else ", ".join(table[n].unique()) for n in table}
    entries = [kinds[target], *(f"{name}: {kinds[name]}" for name in features)]
    Path("table.names").write_text("".join(f"{entry}.\n" for entry in entries))
    table.to_csv("table.data", index=False, header=False)
    return lambda: infotree.read_table("table.data"), lambda: pd.read_csv("table.data", header=None)


def orange(rows):
    table = whole(rows)
    kinds = ["c" if name in NUMBERS else "d" for name in table]
    head = [list(table), kinds, [""] * (len(kinds) - 1) + ["class"]]
    text = "".join("\t".join(row) + "\n" for row in head)
    Path("table.tab").write_text(text + table.to_csv(sep="\t", index=False, header=False))
    theirs = partial(pd.read_csv, "table.tab", sep="\t", skiprows=[1, 2])
    return lambda: infotree.read_table("table.tab"), theirs


def very_wide(columns):
    numbers = np.random.default_rng(0).integers(2, 99, (10, columns))
    names = ",".join(f"x{k}" for k in range(columns))
    np.savetxt("table.csv", numbers, "%d", ",", header=names, comments="")
    return lambda: infotree.read_table("table.csv"), lambda: pd.read_csv("table.csv")


def cases():
    for suffix in ("gz", "zip"):
        jobs = partial(compressed, suffix)
        yield Case(f"read CSV, {suffix}", "`pandas.read_csv`", jobs, 100, 30_000)
    yield Case("read C4.5's files", "`pandas.read_csv`", c45_files, 100, 30_000)
    yield Case("read Orange", "`pandas.read_csv`", orange, 100, 30_000)
    yield Case("read CSV, very wide", "`pandas.read_csv`", very_wide, 1_000, 100_000, "columns")
