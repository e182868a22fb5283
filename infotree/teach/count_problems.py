"""Problems that give counts, or a joint distribution, in place of a table."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from infotree.algorithms.criteria import Criterion
from infotree.checking import OptionError, Setting
from infotree.estimators.id3 import ID3Classifier
from infotree.estimators.textbook import TextbookTree
from infotree.measures.distributions import SUM_TOLERANCE, non_negative
from infotree.model.wording import value_text
from infotree.teach.blocks import Block, Formulas, Heading
from infotree.teach.candidates import impurity
from infotree.teach.document import Document
from infotree.teach.prose import preface
from infotree.teach.prose.formatter import TERMS, Formatter, NumberFormat
from infotree.teach.prose.joint import joint_figures, joint_working
from infotree.teach.prose.nodes import NodeProse
from infotree.teach.prose.scores import split_of_counts
from infotree.teach.training_table import TrainingTable
from infotree.teach.worked_node import WorkedNode, frame_of

MOST_CELLS = 10_000
CELL = re.compile(r"(\d+/\d*[1-9]\d*|\d*\.?\d+)([+-]?)")
INTO = re.compile(r"(?:(?:is\s+)?splits?\s+)?into|->|→")
FORMS = (
    " such as [9, 5] for a node, or [6, 2] [3, 3] for a split: a branch at a time, with a count "
    "for each class"
)


class WorkedCounts(Document):
    """The working for a problem in counts."""

    def __init__(self, blocks: list[Block], frame: pd.DataFrame) -> None:
        super().__init__(lambda: blocks)
        self._frame = frame

    def to_frame(self) -> pd.DataFrame:
        """Return the figures unrounded: a row for each split, or one in all."""
        return self._frame.copy()


def worked_counts(counts: Any, model: TextbookTree | None, decimals: int) -> WorkedCounts:
    """Return the working for a node, for some splits of it, or for a joint distribution."""
    tables, fmt = _tables(counts), NumberFormat(decimals)
    first = next(iter(tables.values()))
    if len(first) == 1:
        return _one_node(fmt, first.iloc[0].to_numpy())
    if len(tables) == 1 and model is None and first.max(axis=None) < 1:
        figures = pd.DataFrame([joint_figures(first.to_numpy())])
        return WorkedCounts(list(joint_working(fmt, first)), figures)
    return _splits(tables, ID3Classifier() if model is None else clone(model), decimals)


def _one_node(fmt: NumberFormat, counts: Any) -> WorkedCounts:
    lines = [(TERMS[each].impurity, fmt.formula(each, counts)) for each in Criterion]
    figures = {each.name.lower(): impurity(each, *counts.tolist()) for each in Criterion}
    title = Heading(1, f"The impurity of [{', '.join(map(fmt.amount, counts))}]")
    return WorkedCounts([title, Formulas(lines)], pd.DataFrame([figures]))


def _splits(tables: dict[str, pd.DataFrame], model: TextbookTree, decimals: int) -> WorkedCounts:
    model._scales_small_weights = False
    X, y, weights = _rows_with(tables)
    training = TrainingTable(model, model, X, y, weights)
    worked = WorkedNode(training, training.root)
    given = pd.Index(y.array.categories).get_indexer(training.schema.classes)
    fmt = Formatter(training.schema, -given, decimals, weights.sum() < 2, training.criterion)
    prose = NodeProse(fmt, worked)
    blocks = [Heading(1, f"{training.name} on counts"), *preface.method(fmt, training)]
    blocks += [preface.rounding(fmt), Heading(2, "The node"), *prose.blocks()]
    blocks += _other_measures(fmt, worked)
    return WorkedCounts(blocks, frame_of(training, worked.rows()))


def _other_measures(fmt: Formatter, worked: WorkedNode) -> Iterator[Block]:
    tests = [each for each in worked.candidates if each.exists]
    for criterion in (each for each in Criterion if each != fmt.criterion and tests):
        name = TERMS[criterion].impurity
        yield Heading(2, f"The same by {name.replace('Mis', 'mis').replace('En', 'en')}")
        yield Formulas([(name, fmt.formula(criterion, worked.class_weights[fmt.order]))])
        for test in tests:
            head = [test.column.name, *(fmt.classes[k] for k in fmt.order)]
            names = list(map(test.branch_name, range(len(test.sizes))))
            yield from split_of_counts(
                fmt, criterion, head, names, test.split.branches[:, fmt.order]
            )


def _rows_with(tables: dict[str, pd.DataFrame]) -> tuple[pd.DataFrame, pd.Series, Any]:
    """Return weighted rows whose columns have these counts, so that the engine can score them.

    Lay the node's weight along a line, class by class. Each table divides that line among its
    branches, and every piece between two divisions is one row.
    """
    first = next(iter(tables.values()))
    ends = {name: table.to_numpy().T.cumsum() for name, table in tables.items()}
    edges = np.unique(np.concatenate([[0], *ends.values()]).round(12))
    middles = edges[:-1] / 2 + edges[1:] / 2
    columns = {}
    for name, table in tables.items():
        cells = ends[name].searchsorted(middles).clip(max=table.size - 1)
        labels, branches = np.divmod(cells, len(table))
        columns[name] = pd.Categorical.from_codes(branches, table.index)
    y = pd.Series(pd.Categorical.from_codes(labels, first.columns), name=first.columns.name)
    return pd.DataFrame(columns), y, np.diff(edges)


def _refusal(text: str) -> OptionError:
    return OptionError(Setting("counts"), f" {text}.")


def _tables(counts: Any) -> dict[str, pd.DataFrame]:
    """Return each split's branches × classes table, by name."""
    if isinstance(counts, str):
        counts = [counts]
    if isinstance(counts, list | tuple) and counts and all(isinstance(c, str) for c in counts):
        given = [text.rpartition("=" if "=" in text else ":")[::2] for text in counts]
    elif isinstance(counts, Mapping) and not all(isinstance(c, Real) for c in counts.values()):
        given = list(counts.items())
    else:
        given = [("", counts)]
    tables: dict[str, pd.DataFrame] = {}
    for place, (name, cells) in enumerate(given, 1):
        table = _table(cells)
        name = str(name).strip() or str(table.index.name or f"Split {place}")
        if name in tables:
            raise _refusal(f"has two splits named {name!r}. Give each its own name")
        if len(table) == 1 and len(given) > 1:
            raise _refusal(f"gives {name!r} one branch. Give each split two or more,{FORMS}")
        first = next(iter(tables.values()), table)
        if set(table.columns) == set(first.columns):
            table = table[first.columns]
        if table.shape[1] != first.shape[1] or not np.allclose(
            table.sum(), first.sum(), rtol=1e-12
        ):
            raise _refusal(
                f"must divide the same rows in every split, but the classes total {_totals(first)} "
                f"in the first and {_totals(table)} in {name!r}"
            )
        tables[name] = table
    return tables


def _totals(table: pd.DataFrame) -> str:
    return f"[{', '.join(map(value_text, table.sum().tolist()))}]"


def _table(cells: Any) -> pd.DataFrame:
    if isinstance(cells, str):
        cells = _read(cells)
    elif isinstance(cells, Mapping) and not all(isinstance(c, Real) for c in cells.values()):
        cells = pd.DataFrame(cells).T.fillna(0)
    values = np.atleast_2d(non_negative(cells, "counts"))
    if values.ndim != 2 or not values.any() or values.size > MOST_CELLS:
        raise _refusal(f"must hold up to {MOST_CELLS:,} counts, not all zero,{FORMS}")
    if values.max() < 1 and abs(values.sum() - 1) > SUM_TOLERANCE:
        raise _refusal(f"holds probabilities, so they must sum to 1, not {values.sum():.9g}")
    table = pd.DataFrame(cells if isinstance(cells, pd.DataFrame) else values, dtype=np.float64)
    joint = values.max() < 1
    for axis, word in enumerate(["x", "y"] if joint else ["branch ", "class "]):
        labels = table.axes[axis]
        unnamed = isinstance(labels, pd.RangeIndex)
        names = [f"{word}{each + 1}" if unnamed else value_text(each) for each in labels]
        if len(set(names)) < len(names):
            raise _refusal("repeats a label. Give each branch and each class once")
        table = table.set_axis(pd.Index(names, name=labels.name), axis=axis)
    return table


def _read(text: str) -> pd.DataFrame:
    """Return the table in text such as "[9+, 5−] splits into [6+, 2−] and [3+, 3−]"."""
    *whole, parts = INTO.split(text.replace("−", "-").replace("\N{EN DASH}", "-"), maxsplit=1)
    rows = []
    for branch in re.split(r"[\[\]();\n]", parts):
        if words := [word for word in re.split(r"[,\s]+", branch) if word not in ("", "and")]:
            if not all(found := [CELL.fullmatch(word) for word in words]):
                raise _refusal(f"cannot be read at {branch.strip()!r}. Give numbers,{FORMS}")
            row = {m[2] or place: float(Fraction(m[1])) for place, m in enumerate(found) if m}
            rows.append(row if len(row) == len(words) else {})
    signed = all(row and row.keys() <= {"+", "-"} for row in rows)
    if not rows or not (
        signed or all(row and list(row) == list(range(len(rows[0]))) for row in rows)
    ):
        raise _refusal(f"needs the same classes in every branch,{FORMS}; got {text!r}")
    table = pd.DataFrame([list(row.values()) for row in rows])
    if signed:
        table = pd.DataFrame(rows, columns=["+", "-"]).fillna(0).rename(columns={"-": "−"})
    if whole and (node := _totals(_read(whole[0]))) != _totals(table):
        raise _refusal(f"splits {node} into branches that total {_totals(table)}. Check them")
    return table
