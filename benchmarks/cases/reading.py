"""Reading each type of file."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io.arff import loadarff

import infotree
from cases import Case
from cases.tables import NUMBERS, mixed, whole


def with_gaps(rows):
    table = whole(rows)
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.05)


def with_dates(rows):
    seconds = np.random.default_rng(0).integers(10**9, 2 * 10**9, rows)
    return whole(rows).assign(joined=pd.to_datetime(seconds, unit="s"))


def with_names(rows):
    return whole(rows).assign(name=[f"Smith, customer {k}" for k in range(rows)])


def with_accents(rows):
    return whole(rows).replace({"north": "Zürich", "south": "São Paulo"})


def numbers(rows):
    return mixed(rows)[0][NUMBERS]


def wide(columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(300, columns))).add_prefix("x")


def text_file(make, written, read, size):
    make(size).to_csv("table.csv", index=False, **written)
    return lambda: infotree.read_table("table.csv"), lambda: pd.read_csv("table.csv", **read)


def for_model(rows):
    model = infotree.C45Classifier().fit(*mixed(1000))
    _, theirs = text_file(whole, {}, {}, rows)
    return lambda: infotree.read_table("table.csv", model=model), theirs


def workbook(rows):
    whole(rows).to_excel("table.xlsx", index=False)
    return lambda: infotree.read_table("table.xlsx"), lambda: pd.read_excel("table.xlsx")


def parquet(rows):
    whole(rows).to_parquet("table.parquet")
    return lambda: infotree.read_table("table.parquet"), lambda: pd.read_parquet("table.parquet")


def arff(rows):
    table = whole(rows).replace(" ", "_", regex=True)
    head = "@relation customers\n"
    for name, column in table.items():
        kind = "numeric" if name in NUMBERS else f"{{{','.join(column.unique())}}}"
        head += f"@attribute {name} {kind}\n"
    Path("table.arff").write_text(f"{head}@data\n{table.to_csv(index=False, header=False)}")
    return lambda: infotree.read_table("table.arff"), lambda: loadarff("table.arff")


def cases():
    german = {"sep": ";", "decimal": ","}
    dates = {"parse_dates": ["joined"]}
    day_first = {"date_format": "%d/%m/%Y"}
    for name, make, written, read in [
        ("CSV", whole, {}, {}),
        ("CSV, numbers only", numbers, {}, {}),
        ("CSV, missing values", with_gaps, {"na_rep": "?"}, {"na_values": "?"}),
        ("CSV, accents", with_accents, {}, {}),
        ("CSV, quoted names", with_names, {}, {}),
        ("CSV, ISO times", with_dates, {}, dates),
        ("CSV, day-first dates", with_dates, day_first, dates | day_first),
        ("CSV, decimal commas", whole, german, german),
        ("TSV", whole, {"sep": "\t"}, {"sep": "\t"}),
        ("space-separated", numbers, {"sep": " "}, {"sep": " "}),
    ]:
        jobs = partial(text_file, make, written, read)
        yield Case(f"read {name}", "`pandas.read_csv`", jobs, 100, 30_000)
    jobs = partial(text_file, wide, {}, {})
    yield Case("read CSV, wide", "`pandas.read_csv`", jobs, 10, 100, "columns")
    yield Case("read CSV for a model", "`pandas.read_csv`", for_model, 100, 30_000)
    yield Case("read xlsx", "`pandas.read_excel`", workbook, 100, 1_000)
    yield Case("read Parquet", "`pandas.read_parquet`", parquet, 100, 100_000)
    yield Case("read ARFF", "scipy's `loadarff`", arff, 100, 10_000)
