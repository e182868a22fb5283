"""`infotree predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import infotree
from infotree.cli.options import AsJson, ModelPath, TableName
from infotree.cli.outputs import TABLE_SUFFIXES, as_csv, check_outputs, check_suffix, write_table
from infotree.cli.tables import Reading, new_rows, require_columns
from infotree.cli.terminal import emit, emit_json

if TYPE_CHECKING:
    import pandas as pd


def predict(
    path: ModelPath,
    table: TableName,
    reading: Reading,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Write .csv, .tsv, .xlsx, .parquet or .json."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Copy a column beside the answers. Repeat for more."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give each row of a table its class and the probability of every class.

    Examples:
      infotree predict model.json applicants.csv
      infotree predict model.json applicants.xlsx --keep name --output answers.xlsx
    """
    check_outputs([output], [path, table])
    check_suffix("--output", output, (".json",) if as_json else TABLE_SUFFIXES)
    model = infotree.load(path)
    answers = _answers(model, new_rows(table, reading, model, keep or []), keep or [])
    if output:
        write_table(answers, output)
    elif as_json:
        emit_json(answers)
    else:
        emit(_for_reading(answers, len(model.classes_)) if sys.stdout.isatty() else as_csv(answers))


def _answers(model: Any, rows: "pd.DataFrame", keep: list[str]) -> "pd.DataFrame":
    import pandas as pd

    from infotree.model.wording import value_text

    names = [f"p({value_text(label)})" for label in model.classes_.tolist()]
    answers = pd.DataFrame(model.predict_proba(rows), columns=names)
    answers.insert(0, "prediction", model.predict(rows))
    if rows.index.name is not None:
        keep = [rows.index.name, *keep]
    rows = rows.reset_index(drop=rows.index.name is None)
    require_columns("--keep", keep, rows.columns)
    renamed = {name: f"{name} (given)" for name in answers}
    return pd.concat([rows[list(dict.fromkeys(keep))].rename(columns=renamed), answers], axis=1)


def _for_reading(answers: "pd.DataFrame", n_classes: int) -> str:
    from infotree.model.aligning import aligned
    from infotree.model.wording import value_text

    body = [
        [*map(value_text, row[:-n_classes]), *(f"{p:.3f}" for p in row[-n_classes:])]
        for row in answers.astype(object).fillna("?").itertuples(index=False)
    ]
    return aligned([list(answers), *body])
