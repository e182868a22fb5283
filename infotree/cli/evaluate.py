"""`infotree evaluate`."""

from typing import Annotated

from typer import Option

import infotree
from infotree.cli.options import AsJson, ModelPath, TableName
from infotree.cli.tables import Reading, test_rows
from infotree.cli.terminal import emit, emit_json


def evaluate(
    path: ModelPath,
    table: TableName,
    reading: Reading,
    target: Annotated[
        str | None,
        Option("--target", "-t", metavar="COLUMN", help="The class.", show_default="as trained"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Report how well a saved model does on a table whose classes are known.

    To cross-validate, use train.

    Examples:
      infotree evaluate model.json this-year.csv
      infotree evaluate model.json this-year.csv --json
    """
    model = infotree.load(path)
    report = infotree.evaluate(model, *test_rows(table, reading, model, target), cv=None)
    if as_json:
        emit_json(report.to_dict())
    else:
        emit(report.to_text())
