"""`infotree explain`."""

from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

import infotree
from infotree.cli.learners import method_of
from infotree.cli.options import AsJson, ModelPath, Positive, Settings
from infotree.cli.tables import Reading, described_row, new_rows
from infotree.cli.terminal import emit, emit_json


def explain(
    path: ModelPath,
    reading: Reading,
    table: Annotated[
        str | None, Argument(metavar="[TABLE]", help="A file or built-in table that has the row.")
    ] = None,
    row: Annotated[
        int | None,
        Option(metavar="N", min=1, help="The row, from 1 below the header.", show_default="all"),
    ] = None,
    settings: Settings = None,
    positive: Positive = None,
    as_json: AsJson = False,
) -> None:
    """Say in plain words why a row gets its class, and name the leading reasons.

    Take the row from a table, describe it with --set, or change a table's row with --set.
    A column with no value counts as missing.

    Examples:
      infotree explain model.json applicants.csv --row 3
      infotree explain model.json --set Outlook=Sunny --set Humidity=High
    """
    if table is None and not settings:
        raise ValueError("There is no row to explain. Give a table, or --set COLUMN=VALUE.")
    model = infotree.load(path)
    why = method_of(model, "explain", "explain a row")
    if positive is not None:
        method_of(model, "contributions", "give the reasons for one class")
        why = partial(why, positive=positive)
    rows = None if table is None else new_rows(table, reading, model)
    numbers: Any = [row] if row or rows is None else range(1, len(rows) + 1)
    found = ((number, why(described_row(model, rows, number, settings))) for number in numbers)
    if as_json:
        emit_json([_as_data(number, explanation) for number, explanation in found])
        return
    for number, explanation in found:
        emit(f"Row {number:,}\n{explanation}\n\n" if len(numbers) > 1 else str(explanation))


def _as_data(number: int | None, explanation: Any) -> dict[str, Any]:
    from infotree.model.wording import value_text

    data = {
        "row": number,
        "prediction": explanation.prediction,
        "probabilities": {value_text(k): p for k, p in explanation.probabilities.items()},
        "text": str(explanation),
    }
    if hasattr(explanation, "reasons"):
        data |= {"positive": explanation.positive, "reasons": explanation.reasons.to_dict()}
    return data
