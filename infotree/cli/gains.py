"""`infotree gains`."""

from typing import Any

import infotree
from infotree.cli.options import AsJson, Ignore, TableName, Target
from infotree.cli.tables import Reading, training_rows
from infotree.cli.terminal import emit, emit_json

HEADINGS = {
    "conditional_entropy": "Entropy after",
    "gain": "Gain",
    "split_information": "Split information",
    "gain_ratio": "Gain ratio",
}


def gains(
    table: TableName,
    reading: Reading,
    target: Target = None,
    ignore: Ignore = None,
    as_json: AsJson = False,
) -> None:
    """Rank a table's columns by what each tells about the class, in bits.

    Examples:
      infotree gains play-tennis
      infotree gains loans.csv --target repaid --json
    """
    X, y = training_rows(table, reading, target, ignore)
    ranking = infotree.rank_features(X, y)
    entropy = infotree.entropy(labels=y)
    if as_json:
        features = ranking.rename_axis("feature").reset_index()
        emit_json({"target": y.name, "entropy": entropy, "features": features})
    else:
        emit(_as_text(ranking, str(y.name), entropy))


def _as_text(ranking: Any, target: str, entropy: float) -> str:
    import pandas as pd

    from infotree.model.text_table import aligned
    from infotree.model.wording import value_text, visible

    rows = [["Column", *HEADINGS.values()]]
    for name, row in ranking.iterrows():
        cut = row["threshold"]
        test = name if pd.isna(cut) else f"{name} ≤ {value_text(cut)}"
        rows.append([test, *("-" if pd.isna(row[k]) else f"{row[k]:z.4f}" for k in HEADINGS)])
    return f"Entropy of {visible(target)}: {entropy:.4f} bits\n\n{aligned(rows)}"
