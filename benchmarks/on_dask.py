"""Fit a Parquet table three times the size of the workers' memory, and race Spark MLlib.

    python benchmarks/on_dask.py [--folder DIR] [--scale 0.1]

It writes about 5 GB to a temporary folder and prints the tables of docs/dask.md. Spark takes part
if pyspark can be imported. Everything listens on loopback only.
"""

import argparse
import importlib.util
import math
import os
import pickle
import platform
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster

from infotree import C45Classifier, ID3Classifier
from infotree.learners.distributed.passes import Passes

WORKERS, WORKER_BYTES = 2, 800_000_000
COLUMNS = [f"x{j}" for j in range(20)]
FILE_ROWS, GROUPS_PER_FILE, TEST_ROWS = 100_000, 4, 500_000
LARGE_FILES = math.ceil(3 * WORKERS * WORKER_BYTES / (8 * len(COLUMNS) * FILE_ROWS))
SMALL_FILES, RACE_FILES = 10, 30
DEPTH, BINS = 10, 1024
BILLION = 10**9


def table(seed, n_rows):
    """Return normal columns, and a class that depends noisily on eight of them."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((len(COLUMNS), n_rows))
    signal = x[0] + 0.8 * x[1] * x[2] + np.sin(2 * x[3]) + 0.5 * (x[4] + x[5]) - 0.6 * abs(x[6])
    signal += (x[7] > 0.3) + 0.5 * rng.standard_normal(n_rows)
    return pd.DataFrame(x.T, columns=COLUMNS).assign(y=(signal > 0).astype(np.int8))


def write(path, seed, n_rows=FILE_ROWS):
    options = {"use_dictionary": False, "row_group_size": n_rows // GROUPS_PER_FILE}
    table(seed, n_rows).to_parquet(path, index=False, **options)
    return str(path)


@contextmanager
def measured(processes):
    """Yield a dict that gains the seconds, CPU seconds, peak memory and loopback traffic."""
    figures, stop = {"peak": 0, "driver peak": 0}, threading.Event()

    def watch():
        while not stop.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                held = sum(each.memory_info().rss for each in processes)
                figures["peak"] = max(figures["peak"], held)
            own = psutil.Process().memory_info().rss
            figures["driver peak"] = max(figures["driver peak"], own)

    def clocks():
        cards = psutil.net_io_counters(pernic=True)
        sent = sum(card.bytes_sent for name, card in cards.items() if name in ("lo", "lo0"))
        cpu = sum(sum(each.cpu_times()[:2]) for each in [psutil.Process(), *processes])
        return np.array([time.perf_counter(), cpu, sent])

    watcher, before = threading.Thread(target=watch), clocks()
    watcher.start()
    try:
        yield figures
    finally:
        stop.set()
        watcher.join()
    figures.update(zip(("seconds", "cpu", "sent"), clocks() - before, strict=True))


def fit_on_dask(client, model, files, test, *, split=False):
    """Return the figures of one fit, reading included."""
    received, run = [], Passes.run

    def counted(*arguments):
        values, kept = run(*arguments)
        received.append(len(pickle.dumps(values)))
        return values, kept

    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    with measured(workers) as figures, patch.object(Passes, "run", counted):
        frame = dd.read_parquet(files, split_row_groups=split)
        model.fit(frame[COLUMNS], frame["y"])
    return figures | {
        "rows": len(files) * FILE_ROWS,
        "bytes": sum(map(os.path.getsize, files)),
        "partitions": frame.npartitions,
        "passes": len(received),
        "received": sum(received),
        "accuracy": model.score(test[COLUMNS], test["y"]),
        "leaves": model.get_n_leaves(),
    }


def fit_on_spark(files, test_file, folder):
    """Return the figures of MLlib's tree, after a small fit that warms up the JVM."""
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": f"local[{WORKERS}]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.local.dir": str(folder / "spark"),
    }
    others = set(psutil.Process().children(recursive=True))
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        java = list(set(psutil.Process().children(recursive=True)) - others)
        assemble = VectorAssembler(inputCols=COLUMNS, outputCol="features").transform
        tree = DecisionTreeClassifier(
            labelCol="y", impurity="entropy", maxDepth=DEPTH, maxBins=BINS
        )
        tree.fit(assemble(spark.read.parquet(files[0])))
        with measured(java) as figures:
            model = tree.fit(assemble(spark.read.parquet(*files)))
        answers = model.transform(assemble(spark.read.parquet(test_file)))
        accuracy = answers.where("prediction = y").count() / TEST_ROWS
        return figures | {"accuracy": accuracy, "version": spark.version}


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(title, *names):
    print(f"\n{title}\n")
    print_row(*names)
    print("|" + "--:|" * len(names))


def megabytes(count):
    return f"{count / 1e6:,.0f} MB"


def scaling(client, files, counts, test):
    """Print how C4.5 scales; return the figures by number of files."""
    print_head(
        f"C45Classifier(max_depth={DEPTH}) on {WORKERS} workers of {megabytes(WORKER_BYTES)}",
        *("Rows", "Parquet", "× memory", "Partitions", "Time", "Workers' peak", "Driver's peak"),
        *("Passes", "Sent in all", "Sent to the driver"),
    )
    results = {}
    for count, split in zip(counts, (False, False, True, False), strict=True):
        got = fit_on_dask(client, C45Classifier(max_depth=DEPTH), files[:count], test, split=split)
        results.setdefault(count, got)
        print_row(
            f"{got['rows']:,}",
            megabytes(got["bytes"]),
            f"{got['bytes'] / (WORKERS * WORKER_BYTES):.1f}",
            got["partitions"],
            f"{got['seconds']:.1f} s",
            *(megabytes(got[name]) for name in ("peak", "driver peak")),
            got["passes"],
            *(megabytes(got[name]) for name in ("sent", "received")),
        )
    return results


def main(folder, scale):
    small, race, large = (math.ceil(scale * n) for n in (SMALL_FILES, RACE_FILES, LARGE_FILES))
    test_file = write(folder / "test.parquet", LARGE_FILES, TEST_ROWS)
    test = pd.read_parquet(test_file)
    print(f"{platform.platform()}, {psutil.cpu_count()} cores, Python {platform.python_version()}")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": folder}
    options |= {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}, "silence_logs": 40}
    size = {"n_workers": WORKERS, "threads_per_worker": 1, "memory_limit": WORKER_BYTES}
    with LocalCluster(**size, **options) as cluster, Client(cluster) as client:
        paths = [folder / f"part-{i:03}.parquet" for i in range(large)]
        files = client.gather(client.map(write, paths, range(large)))
        fit_on_dask(client, C45Classifier(), files[:2], test)  # Loads or compiles the engine.
        scaled = scaling(client, files, (small, race, race, large), test)
        racers = {
            "ID3Classifier": fit_on_dask(
                client, ID3Classifier(max_depth=DEPTH), files[:race], test
            ),
            "C45Classifier": scaled[race],
        }
        unlimited = fit_on_dask(client, C45Classifier(), files[:small], test)

    title = f"{race * FILE_ROWS:,} rows, depth {DEPTH}, {BINS:,} bins, {WORKERS} cores"
    spark = importlib.util.find_spec("pyspark") and fit_on_spark(files[:race], test_file, folder)
    if spark:
        racers[f"Spark MLlib {spark['version']}"] = spark
    else:
        title += " (pyspark is not installed)"
    print_head(title, "Learner", "Time", "CPU time", "Peak", "Test accuracy", "Spark's time ÷ this")
    for name, got in racers.items():
        ratio = f"{spark['seconds'] / got['seconds']:.1f}" if spark else ""
        times = (f"{got[clock]:.1f} s" for clock in ("seconds", "cpu"))
        print_row(name, *times, megabytes(got["peak"]), f"{got['accuracy']:.2%}", ratio)

    rows = pd.read_parquet(files[:small])
    print_head(f"Test accuracy after training on {len(rows):,} rows", "Model", "Dask", "In memory")
    for got, depth in ((scaled[small], DEPTH), (unlimited, None)):
        model = C45Classifier(max_depth=depth).fit(rows[COLUMNS], rows["y"])
        exact = model.score(test[COLUMNS], test["y"])
        print_row(f"`{model}`", f"{got['accuracy']:.2%}", f"{exact:.2%}")

    got = scaled[large]
    times = BILLION / got["rows"]
    print_head(
        f"Estimate: the largest fit × {times:.1f}",
        *("Rows", "Parquet", "Core-hours", "Time on 64 cores", "Sent in all"),
    )
    hours = times * got["seconds"] * WORKERS / 3600
    stored, sent = (f"{times * got[name] / 1e9:,.0f} GB" for name in ("bytes", "sent"))
    print_row(f"{BILLION:,}", stored, f"{hours:.1f}", f"{60 * hours / 64:.1f} min", sent)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folder", help="where to make the temporary folder")
    parser.add_argument("--scale", type=float, default=1, help="a factor for the numbers of rows")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=given.folder) as temporary:
        main(Path(temporary), given.scale)
