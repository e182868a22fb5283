"""What a small model learns from: rows that carry a boosted model's probabilities.

A label says little about a row's risk, and a tree's lower tests rest on a handful of labels. A
teacher has pooled the evidence of the whole table, so its probabilities, on the real rows and on
invented ones like them, are far less noisy (Breiman and Shang's "born again trees"; Hinton's
"distillation"). A large table has evidence enough, and is its own transfer set.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from infotree.algorithms.splits import SplitParams
from infotree.data.encoding import Encoded
from infotree.data.ranks import UNKNOWN
from infotree.engine import sort_columns
from infotree.learners.boosting import QUICK, boost
from infotree.learners.ensembles import predict_probabilities
from infotree.learners.induction import finished, grow
from infotree.learners.training_rows import TrainingRows
from infotree.model.tree import Floats, Tree
from infotree.threads import ThreadPool

FEWEST_TAUGHT_ROWS, MOST_TAUGHT_ROWS = 20, 25_000
MOST_TAUGHT_CELLS = 2_000_000  # rows × (columns + classes)
WANTED_ROWS, MOST_INVENTED_PER_ROW = 8_000, 20  # Real and invented together; for each real one.
BORROWED_SHARE = 0.25  # Of an invented row's values.
LABEL_SHARE = 0.15  # Of the weight goes to the true labels, which correct the teacher.
FAINT = 0.03  # Smaller probabilities are drawn by lot, so that a row needs few entries.
TAUGHT_LEAF_BITS = 2.0
TAUGHT = SplitParams(ratio_power=0.25, min_cases=1, min_errors=0.5, charge=0.2, group_charge=0.7)
UNTAUGHT = SplitParams(ratio_power=0.5, min_cases=1, min_errors=1, charge=1)
REAL_SHARE = 0.4  # Of the counts that give the final probabilities.
TAUGHT_PRIOR_ROWS, UNTAUGHT_PRIOR_ROWS = 0.3, 2


@dataclass(frozen=True)
class TransferSet:
    """Weighted rows, each of one class, whose weights add up to those of the real rows."""

    table: Encoded
    weights: Floats | None
    is_taught: bool

    @property
    def total(self) -> float:
        return len(self.table.labels) if self.weights is None else float(self.weights.sum())

    @property
    def params(self) -> SplitParams:
        """How to grow a tree on it. A teacher leaves less noise to guard against."""
        return (TAUGHT if self.is_taught else UNTAUGHT)._replace(min_bits=self.leaf_bits)

    @property
    def leaf_bits(self) -> float:
        """What a leaf must gain to be more than luck, of which more rows offer more chances."""
        return TAUGHT_LEAF_BITS if self.is_taught else math.log2(self.total + 1) ** 2 / 13

    @property
    def prior_rows(self) -> float:
        """How many rows' worth of a broader estimate goes into each final probability."""
        return TAUGHT_PRIOR_ROWS if self.is_taught else UNTAUGHT_PRIOR_ROWS

    def grow(self, params: SplitParams, pool: ThreadPool, **options: Any) -> Tree:
        """Return an unpruned tree that never tests an identifier."""
        lists = sort_columns(self.table, pool, self.table.usable_columns)
        return finished(grow(self.table, self.weights, params, pool, lists=lists, **options).tree)


def evidence(taught: Floats, real: Floats) -> Floats:
    """Return the counts that give probabilities, from a transfer set's and the real rows'."""
    return (1 - REAL_SHARE) * taught + REAL_SHARE * real


def transfer_set(
    table: Encoded, weights: Floats | None, rng: Generator, pool: ThreadPool, *, invent: bool = True
) -> TransferSet:
    """Return the rows to learn from."""
    plain, k = TransferSet(table, weights, is_taught=False), len(table.schema.classes)
    most = min(MOST_TAUGHT_ROWS, MOST_TAUGHT_CELLS // (len(table.columns) + k))
    if not FEWEST_TAUGHT_ROWS <= plain.total <= most or k == 1 or not table.usable_columns:
        return plain
    table, weights = _in_order(table, weights)
    n_rows = len(table.labels)
    amounts = np.ones(n_rows) if weights is None else weights
    wanted = min(WANTED_ROWS, most, (1 + MOST_INVENTED_PER_ROW) * n_rows)
    invented = _invented(table, amounts, invent * max(wanted - n_rows, 0), rng)
    rows = replace(table, ranks=np.hstack([table.ranks, invented]))
    shares = _thinned(_taught(table, weights, TrainingRows(rows), rng, pool), rng)
    sizes = np.append(amounts, np.full(invented.shape[1], amounts.mean()))
    cells = shares * (sizes * (1 - LABEL_SHARE) * n_rows / len(sizes))[:, None]
    cells[np.arange(n_rows), table.labels] += LABEL_SHARE * amounts
    places, labels = cells.nonzero()
    entries = replace(table, ranks=rows.ranks.take(places, axis=1), labels=labels.astype(np.int32))
    return TransferSet(entries, cells[places, labels], is_taught=True)


def _taught(
    table: Encoded, weights: Floats | None, rows: TrainingRows, rng: Generator, pool: ThreadPool
) -> Floats:
    """Return a teacher's probabilities for `rows`."""
    return predict_probabilities(boost(table, weights, rng, pool, QUICK), rows, pool)


def _in_order(table: Encoded, weights: Floats | None) -> tuple[Encoded, Floats | None]:
    """Return the rows sorted, with whole weights as copies, so that neither sways random draws."""
    ranks = table.ranks.copy()
    ranks[table.identifiers] = UNKNOWN
    cells = np.ascontiguousarray(np.vstack([table.labels, ranks]).T, dtype=">i4")
    keys = cells.view(f"V{cells[0].nbytes}")[:, 0]
    order = np.arange(len(keys)) if weights is None else weights.argsort()
    order = order[keys[order].argsort(kind="stable")]
    if weights is not None and (weights % 1 == 0).all():
        order, weights = order.repeat(weights[order].astype(np.intp)), None
    table = replace(table, ranks=ranks.take(order, axis=1), labels=table.labels[order])
    return table, None if weights is None else weights[order]


def _invented(table: Encoded, weights: Floats, count: int, rng: Generator) -> NDArray[np.int32]:
    """Return the ranks of copies of real rows, each with some values borrowed from another row."""
    ends = weights.cumsum()
    sources = ends.searchsorted((np.arange(count) + 0.5) * ends[-1] / max(count, 1))
    own, other = (table.ranks.take(each, axis=1) for each in (sources, rng.permutation(sources)))
    return np.where(rng.random(own.shape, np.float32) < BORROWED_SHARE, other, own)


def _thinned(probabilities: Floats, rng: Generator) -> Floats:
    """Return probabilities with each faint one made zero or raised, which keeps their means."""
    floors = FAINT * np.minimum(probabilities.mean(axis=0) * probabilities.shape[1], 1)
    kept = probabilities > floors * rng.random(probabilities.shape)
    kept[np.arange(len(kept)), probabilities.argmax(axis=1)] = True
    shares = np.maximum(probabilities, floors) * kept
    return shares / shares.sum(axis=1, keepdims=True)
