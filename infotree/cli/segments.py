"""`infotree segments`."""

import shutil
import sys
from typing import Annotated, Any

from typer import Argument, Option

import infotree
from infotree.cli.learners import method_of
from infotree.cli.options import AsJson, ModelPath, Positive, TableOutput, TrainedTarget, Weight
from infotree.cli.outputs import TABLE_SUFFIXES, check_outputs, check_suffix, write_table
from infotree.cli.tables import Reading, new_rows, weighted_test_rows
from infotree.cli.terminal import emit, emit_json


def segments(
    path: ModelPath,
    reading: Reading,
    table: Annotated[
        str | None,
        Argument(
            metavar="[TABLE]", help="New rows to set beside training. Rates need their class."
        ),
    ] = None,
    target: TrainedTarget = None,
    weight: Weight = None,
    positive: Positive = None,
    empty: Annotated[bool, Option(help="Whether to list the leaves that no row reached.")] = True,
    output: TableOutput = None,
    as_json: AsJson = False,
) -> None:
    """List a tree's leaves with their rules, rates and lift, riskiest first; and show drift.

    Examples:
      infotree segments model.json
      infotree segments model.json this-month.csv --positive late --output segments.xlsx
    """
    if table is None and (target or weight):
        raise ValueError("--target and --weight name columns of a table. Give the table.")
    check_outputs([output], [path, table])
    check_suffix("--output", output, (".json",) if as_json else TABLE_SUFFIXES)
    model = infotree.load(path)
    segments_of = method_of(model, "segments", "be shown as segments")
    X, y, weights = _rows(table, reading, model, target, weight) if table else (None, None, None)
    found = segments_of(X, y, positive=positive, sample_weight=weights, empty=empty)
    if output:
        write_table(found.reset_index(), output, "segments")
    elif as_json:
        emit_json(found.reset_index())
    else:
        emit(found.to_text(width=shutil.get_terminal_size().columns * sys.stdout.isatty()))


def _rows(
    table: str, reading: Reading, model: Any, target: str | None, weight: str | None
) -> tuple[Any, Any, Any]:
    """Return the features of new rows, their classes if they have any yet, and their weights."""
    rows, name = new_rows(table, reading, model), model.schema_.target
    if name:
        labelled = name in rows and rows[name].notna().any()
    else:  # The class would be the last column.
        labelled = rows.shape[1] > model.n_features_in_
    if labelled or target or weight:
        return weighted_test_rows(table, reading, model, target, weight, unlabelled=True)
    return rows.dropna(how="all"), None, None
