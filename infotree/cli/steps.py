"""`infotree steps`, and the printing of documents."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import infotree
from infotree.cli.learners import Learner
from infotree.cli.options import Ignore, TableName, Target, pairs
from infotree.cli.outputs import check_outputs, check_suffix, write_table
from infotree.cli.tables import Reading, require_columns, training_rows
from infotree.cli.terminal import emit

DOCUMENTS = (".txt", ".md", ".tex", ".html")
FIGURES = (".csv", ".tsv", ".xlsx", ".parquet", ".json")
Format = StrEnum("Format", ["text", "markdown", "latex", "html"])
Printed = Annotated[
    Format | None,
    Option("--format", metavar="NAME", help="Print text, markdown, latex or html."),
]


def steps(
    table: TableName,
    reading: Reading,
    learner: Learner,
    target: Target = None,
    ignore: Ignore = None,
    node: Annotated[int | None, Option(metavar="N", help="Show only this node.")] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="Show only the node that these values lead to."),
    ] = None,
    depth: Annotated[
        int | None, Option(metavar="N", min=0, help="Show this many levels below the first node.")
    ] = None,
    max_nodes: Annotated[int, Option(metavar="N", min=1, help="The most nodes to write out.")] = 25,
    decimals: Annotated[int, Option(metavar="N", help="How far to round.")] = 3,
    printed: Printed = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write .txt, .md, .tex or .html; or just the figures, as .csv, .xlsx or .json.",
        ),
    ] = None,
) -> None:
    """Show all the arithmetic by which ID3 or C4.5 learns a table.

    Examples:
      infotree steps play-tennis --algorithm id3
      infotree steps golf-missing --output golf.html
      infotree steps loans.csv --target repaid --where history=good
    """
    if learner.algorithm not in ("id3", "c45"):
        raise ValueError(f"steps takes --algorithm id3 or c45, not {learner.algorithm}.")
    if node is not None and where:
        raise ValueError("--node and --where each choose the node. Give one of them.")
    _check_output(output, printed, DOCUMENTS + FIGURES, table)
    X, y = training_rows(table, reading, target, ignore)
    path = pairs("--where", where)
    require_columns("--where", path, X.columns)
    require_columns("--categorical", learner.categorical_features or [], X.columns)
    model = learner.build(y)
    working = infotree.steps(
        model, X, y, node=path or node, max_depth=depth, max_nodes=max_nodes, decimals=decimals
    )
    if output and output.suffix.lower() in FIGURES:
        write_table(working.to_frame(), output)
    else:
        _deliver(working, printed, output)


def _check_output(
    output: Path | None, printed: Format | None, suffixes: tuple[str, ...], *inputs: str
) -> None:
    if output and printed:
        raise ValueError("--output takes its format from the file's name. Leave --format out.")
    check_outputs([output], inputs)
    check_suffix("--output", output, suffixes)


def _deliver(document: Any, printed: Format | None, output: Path | None) -> None:
    if output:
        document.save(output)
    else:
        emit(getattr(document, f"to_{printed or 'text'}")())
