"""The one way in which the benchmarks take a time: the best of a few runs within a budget."""

from __future__ import annotations

import gc
import resource
import time
from collections.abc import Callable

Clock = Callable[[], float]


def cpu_time() -> float:
    """Return the processor seconds used by this process and by the children it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_time(
    job: Callable[[], object],
    *,
    budget: float = 1.0,
    most_runs: int = 5,
    clock: Clock = time.perf_counter,
) -> float:
    """Return the seconds of the quickest run of `job`.

    It runs once, and again until `most_runs` are done or `budget` seconds are spent. A slow job
    thus runs only once: warm it up first (imports, compiled code) on a small input.
    """
    times: list[float] = []
    while not times or (len(times) < most_runs and sum(times) < budget):
        gc.disable()  # As timeit does: a collection pays for the garbage of other jobs.
        try:
            start = clock()
            job()
            times.append(clock() - start)
        finally:
            gc.enable()
    return min(times)
