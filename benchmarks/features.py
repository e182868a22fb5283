"""Time every public feature beside its peer, on generated tables, and print a Markdown table.

    python benchmarks/features.py [--only PATTERN] [--cpu] [--growth]

A ratio is our time over the baseline's, so below 1 is faster. Growth is our time at ten times the
large size over our time at the large size. A first call includes whatever it is the first to import
or load; with --only and one feature, that is all that a new process does.
The features and their baselines are in cases/.
"""

import argparse
import contextlib
import importlib
import pkgutil
import re
import tempfile
import time
import warnings

import cases
from timing import best_time, cpu_time

BUDGET = 0.2  # Seconds that repeats of one job may take.
MOST_RUNS = 5
HEADER = ["Feature", "Baseline", "Sizes", "First call", "Small", "Large", "10×", "Growth"]


def measure(case, clock, growth):
    """Return the case's row of the table."""
    cells, times = [], []
    for size in (case.small, case.large, 10 * case.large)[: 2 + growth]:
        jobs = case.jobs(size)
        if size == case.small:
            first, its_first = (best_time(job, most_runs=1, clock=clock) for job in jobs)
            cells.append(f"{figure(first / its_first)} ({duration(first)})")
        ours, theirs = (
            best_time(job, budget=BUDGET, most_runs=MOST_RUNS, clock=clock) for job in jobs
        )
        cells.append(f"{figure(ours / theirs)} ({duration(ours)})")
        times.append(ours)
    sizes = f"{case.small:,}; {case.large:,} {case.unit}"
    cells += [f"{figure(times[2] / times[1])}×"] if growth else []
    return [case.feature, case.baseline, sizes, *cells]


def figure(number):
    return f"{number:.2g}" if number < 10 else f"{number:.0f}"


def duration(seconds):
    return f"{figure(seconds * 1000)} ms" if seconds < 1 else f"{figure(seconds)} s"


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", metavar="PATTERN", default="", help="a regex for the features")
    parser.add_argument("--cpu", action="store_true", help="processor time, not wall-clock time")
    parser.add_argument("--growth", action="store_true", help="also try ten times the large size")
    options = parser.parse_args()
    names = [each.name for each in pkgutil.iter_modules(cases.__path__) if each.name != "tables"]
    groups = [importlib.import_module(f"cases.{name}") for name in names]
    chosen = [c for g in groups for c in g.cases() if re.search(options.only, c.feature, re.I)]
    if not chosen:
        parser.error(f"no feature matches {options.only!r}")
    warnings.simplefilter("ignore")
    header = HEADER if options.growth else HEADER[:-2]
    print_row(header)
    print_row(["---"] * len(header))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for case in chosen:
            print_row(measure(case, cpu_time if options.cpu else time.perf_counter, options.growth))


if __name__ == "__main__":
    main()
