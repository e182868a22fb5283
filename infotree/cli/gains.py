"""`infotree gains`."""

from typing import Annotated, Any

from typer import Option

import infotree
from infotree.cli.options import AsJson, Ignore, TableName, Target, Weight
from infotree.cli.tables import Reading, weighted_rows
from infotree.cli.terminal import emit, emit_json

HEADINGS = {
    "conditional_entropy": "Entropy after",
    "impurity_after": "Impurity after",
    "gain": "Gain",
    "split_information": "Split information",
    "gain_ratio": "Gain ratio",
}
MEASURES = {
    "entropy": ("entropy", "Entropy of {}: {:.4f} bits"),
    "gini": ("gini", "Gini impurity of {}: {:.4f}"),
    "error": ("misclassification_error", "Misclassification error of {}: {:.4f}"),
}


def gains(
    table: TableName,
    reading: Reading,
    target: Target = None,
    ignore: Ignore = None,
    weight: Weight = None,
    criterion: Annotated[str, Option(metavar="NAME", help="entropy, gini or error.")] = "entropy",
    as_json: AsJson = False,
) -> None:
    """Rank a table's columns by what each tells about the class.

    Examples:
      infotree gains play-tennis
      infotree gains loans.csv --target repaid --json
      infotree gains survey.csv --weight count --criterion gini
    """
    X, y, weights = weighted_rows(table, reading, target, ignore, weight)
    ranking = infotree.rank_features(X, y, criterion=criterion, sample_weight=weights)
    measure, heading = MEASURES[criterion]
    before = getattr(infotree, measure)(labels=y, weights=weights)
    if as_json:
        features = ranking.rename_axis("feature").reset_index()
        emit_json({"target": y.name, criterion: before, "features": features})
    else:
        emit(_as_text(ranking, heading.format(y.name, before)))


def _as_text(ranking: Any, heading: str) -> str:
    import pandas as pd

    from infotree.model.text_table import aligned
    from infotree.model.wording import value_text, visible

    keys = ranking.columns[1:]
    rows = [["Column", *(HEADINGS[key] for key in keys)]]
    for name, row in ranking.iterrows():
        cut = row["threshold"]
        test = name if pd.isna(cut) else f"{name} ≤ {value_text(cut)}"
        rows.append([test, *("-" if pd.isna(row[k]) else f"{row[k]:z.4f}" for k in keys)])
    return f"{visible(heading)}\n\n{aligned(rows)}"
