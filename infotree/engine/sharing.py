"""Growing one tree on several threads: by column near the root, and by subtree below.

Every node sees the same numbers in the same order whoever handles it, so the tree is the same.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from infotree.engine.grower import Grower, Grown
from infotree.engine.growing import ALL_STEPS, ENTER, OFFER, PARTITION, SPLIT
from infotree.threads import Crew

# Sizes, in list entries.
BETWEEN_CHECKS = 2_000_000  # For Ctrl-C and progress.
WORTH_HANDING_OVER = 12_000
WORTH_SHARING = 150_000
SUBTREES_PER_THREAD, PIECES_PER_THREAD = 6, 3


def grow_all(root: Grower, crew: Crew, report: Callable[[float], None]) -> Grown:
    """Finish a tree, calling `report` now and then with the weight that has reached leaves."""
    setting = root.setting
    root.take_up(setting.marks())
    if crew.size == 1:
        while root.n_tasks and not crew.stopping:
            root.advance(ALL_STEPS, budget=BETWEEN_CHECKS)
            report(root.state["finished_weight"])
        return root.result()
    local = threading.local()

    def finish(subtree: Grower) -> Grown:
        if not hasattr(local, "marks"):
            local.marks = setting.marks()
        subtree.take_up(local.marks)
        while subtree.n_tasks and not crew.stopping:
            subtree.advance(ALL_STEPS, budget=BETWEEN_CHECKS)
        finished.append(subtree.state["finished_weight"])
        return subtree.result()

    def help_out(most_waiting: int) -> None:
        while len(waiting) > most_waiting:
            node, subtree, future = waiting.pop()
            done[node] = finish(subtree) if future.cancel() else future
            report(root.state["finished_weight"] + sum(finished))

    large = max(WORTH_SHARING, root.size // (SUBTREES_PER_THREAD * crew.size))
    finished: list[float] = []
    waiting: list[tuple[int, Grower, Future[Grown]]] = []
    done: dict[int, Grown | Future[Grown]] = {}
    while root.n_tasks:
        root.advance(ENTER)
        if root.state["n_entries"] <= WORTH_HANDING_OVER:
            root.advance(ALL_STEPS, budget=BETWEEN_CHECKS, largest=WORTH_HANDING_OVER)
        elif root.state["n_entries"] > large:
            _split_together(root, crew)
        else:
            node, subtree = root.detach()
            done |= {each: future for each, _, future in waiting if future.done()}
            waiting[:] = [each for each in waiting if each[0] not in done]
            waiting.append((node, subtree, crew.start(finish, subtree)))
            help_out(2 * crew.size)
        report(root.state["finished_weight"] + sum(finished))
    help_out(0)
    parts = {
        node: part.result() if isinstance(part, Future) else part for node, part in done.items()
    }
    return root.result().grafted(parts)


def _split_together(grower: Grower, crew: Crew) -> None:
    offers = grower.offers[: grower.state["n_offers"]]
    sizes = (offers["stop"] - offers["start"]).cumsum()
    count = 1 if grower.setting.rules.max_features else PIECES_PER_THREAD * crew.size
    ends = np.unique(sizes.searchsorted(np.arange(1, count + 1) * sizes[-1] // count) + 1).tolist()
    pieces = list(zip([0, *ends], ends, strict=False))
    crew.map(lambda piece: grower.advance(OFFER, *piece), pieces)
    grower.advance(SPLIT)
    crew.map(lambda piece: grower.advance(PARTITION, *piece), pieces)
