"""`infotree steps` and `infotree exercise`."""

import json
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import infotree
from infotree.cli.learners import Learner, flag
from infotree.cli.options import Ignore, TableName, Target, pairs
from infotree.cli.outputs import check_outputs, check_suffix, write_table
from infotree.cli.tables import Reading, require_columns, training_rows
from infotree.cli.terminal import emit, naming_flags

DOCUMENTS = (".txt", ".md", ".tex", ".html")
FIGURES = (".csv", ".tsv", ".xlsx", ".parquet", ".json")
Format = StrEnum("Format", ["text", "markdown", "latex", "html"])
Printed = Annotated[
    Format | None,
    Option("--format", metavar="NAME", help="Print text, markdown, latex or html."),
]
SheetOption = partial(Option, rich_help_panel="For a class")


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
    flags = {name: flag(name) for name in model.get_params()}
    with naming_flags(flags | {"node": "--node", "decimals": "--decimals"}):
        working = infotree.steps(
            model, X, y, node=path or node, max_depth=depth, max_nodes=max_nodes, decimals=decimals
        )
    if output and output.suffix.lower() in FIGURES:
        write_table(working.to_frame(), output)
    else:
        _deliver(working, printed, output)


def exercise(
    topic: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="entropy, gain, best-split, gain-ratio, threshold, missing or tree.",
            show_default="any",
        ),
    ] = None,
    difficulty: Annotated[str, Option(metavar="NAME", help="easy, medium or hard.")] = "medium",
    seed: Annotated[
        int | None,
        Option(metavar="N", min=0, help="The same seed gives the same.", show_default="fresh"),
    ] = None,
    solution: Annotated[
        bool, Option("--solution", metavar="", help="Add the worked solution.")
    ] = False,
    check: Annotated[
        str | None, Option(metavar="ANSWER", help="Mark a number, a column, or a tree as JSON.")
    ] = None,
    printed: Printed = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write .txt, .md, .tex or .html."),
    ] = None,
    sheet: Annotated[
        Path | None, SheetOption(metavar="FILE", help="Write a question for each --topic, or all.")
    ] = None,
    key: Annotated[Path | None, SheetOption(metavar="FILE", help="Write its answer key.")] = None,
    versions: Annotated[
        int | None, SheetOption(metavar="N", min=1, help="Versions, each with its own tables.")
    ] = None,
) -> None:
    """Set a fresh exercise, mark an answer, or write a sheet and its key for a class.

    Examples:
      infotree exercise --topic gain --seed 7
      infotree exercise --topic gain --seed 7 --check 0.25
      infotree exercise --sheet sheet.tex --key key.tex --versions 30
    """
    with naming_flags({"topic": "--topic", "difficulty": "--difficulty"}):
        if sheet or key:
            if solution or check is not None or printed or output:
                raise ValueError(
                    "--sheet and --key do not go with --solution, --check, --format or --output."
                )
            _write_sheet(sheet, key, topic, difficulty, seed, versions or 1)
            return
        if versions or len(topic or []) > 1:
            raise ValueError("Several topics or --versions make a sheet. Add --sheet FILE.")
        if check is not None and seed is None:
            raise ValueError("--check needs the --seed that the exercise printed in its title.")
        if check is not None and (solution or printed or output):
            raise ValueError("--check takes just the exercise's --seed, --topic and --difficulty.")
        _check_output(output, printed, DOCUMENTS)
        task = infotree.exercise(topic[0] if topic else None, difficulty=difficulty, seed=seed)
    if check is None:
        _deliver(task.solution() if solution else task, printed, output)
    else:
        emit(task.check(_tree_in(check) if task.topic == "tree" else check).message)


def _tree_in(answer: str) -> Any:
    try:
        return json.loads(answer)
    except ValueError:
        example = '{"Sky": {"clear": "yes", "rainy": "no"}}'
        raise ValueError(f"--check takes this tree as JSON, such as {example}.") from None


def _write_sheet(
    sheet: Path | None,
    key: Path | None,
    topics: list[str] | None,
    difficulty: str,
    seed: int | None,
    versions: int,
) -> None:
    if seed is None and not (sheet and key):
        raise ValueError("Give --sheet and --key together, or a --seed to make them match later.")
    check_outputs([sheet, key], [])
    check_suffix("--sheet", sheet, DOCUMENTS)
    check_suffix("--key", key, DOCUMENTS)
    made = infotree.exercise_sheet(topics, difficulty=difficulty, seed=seed, versions=versions)
    if key:  # First, so that there is never a sheet whose answers are lost.
        made.answer_key().save(key)
    if sheet:
        made.save(sheet)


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
