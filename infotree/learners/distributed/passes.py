"""Running one pass over the partitions. Dask schedules it, spills and recovers."""

from collections.abc import Callable, Sequence
from typing import Any

import dask
from dask.delayed import Delayed
from distributed import as_completed, futures_of

from infotree.progress import progress_bar

FAN_IN = 4


def shared(value: Any) -> Delayed:
    """Return a value for many tasks to use: it is sent once, and Dask does not look inside."""
    return dask.delayed(_Opaque(value), traverse=False).value


class _Opaque:
    def __init__(self, value: Any) -> None:
        self.value = value


def merged(merge: Callable[..., Any], tasks: Sequence[Delayed], *arguments: Any) -> Delayed:
    """Merge results a few at a time, always in the same order, so that sums round alike."""
    while len(tasks) > 1:
        groups = (tasks[i : i + FAN_IN] for i in range(0, len(tasks), FAN_IN))
        tasks = [dask.delayed(merge)(group, *arguments) for group in groups]
    return tasks[0]


class Passes:
    """The passes of one fit, each with a progress bar if `verbose`."""

    def __init__(self, verbose: bool) -> None:
        self.verbose, self.count = verbose, 0

    def run(
        self,
        title: str,
        steps: Sequence[Delayed],
        wanted: Sequence[Delayed],
        kept: Sequence[Delayed] = (),
    ) -> tuple[list[Any], list[Delayed]]:
        """Return the values of `wanted`, and `kept` as held by the workers. `steps` is the work."""
        self.count += 1
        # Watching the steps themselves would keep all their results in memory.
        ticks = [dask.delayed(_nothing)(step) for step in steps] if self.verbose else []
        with progress_bar(f"Pass {self.count}: {title}", len(steps), self.verbose) as report:
            started = dask.persist(*wanted, *kept, *ticks)
            wanted, others = started[: len(wanted)], started[len(wanted) :]
            if futures := futures_of(others[len(kept) :]):
                for done, _ in enumerate(as_completed(futures), 1):
                    report(done)
            return list(dask.compute(*wanted)), list(others[: len(kept)])


def _nothing(_: Any) -> None:
    return None
