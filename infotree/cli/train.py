"""`infotree train`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import infotree
from infotree.cli.cluster import Scheduler, connected, files_in, partitioned_rows
from infotree.cli.learners import Learner, describe, flag, method_of, summary
from infotree.cli.options import AsJson, Ignore, TableName, Target
from infotree.cli.outputs import PICTURE_SUFFIXES, check_outputs, check_suffix
from infotree.cli.tables import Reading, require_columns, test_rows, training_rows
from infotree.cli.terminal import emit, emit_json, naming_flags, note, shows_progress

FOLDS = 10


def train(
    table: TableName,
    reading: Reading,
    learner: Learner,
    target: Target = None,
    ignore: Ignore = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Write the model, as JSON.")] = None,
    draw: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the tree: .svg, .png, .pdf, .dot or .html.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="TABLE", help="Report on this table, not by cross-validation.")
    ] = None,
    cv: Annotated[
        int | None,
        Option(metavar="N", help="The number of folds; 0 skips the report.", show_default="10"),
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Seeds the folds and any random learner.")
    ] = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Learn a model, print it, and report how well it does on unseen rows.

    Examples:
      infotree train play-tennis --algorithm id3 --draw tree.svg
      infotree train loans.csv --target repaid --ignore name --save model.json
      infotree train 2023.xlsx --test 2024.xlsx --max-leaf-nodes 8
      infotree train "events/*.parquet" --target clicked --max-depth 12
    """
    from sklearn.base import clone

    if cv is not None and test is not None:
        raise ValueError("--test and --cv each choose the rows to report on. Give one of them.")
    if cv and cv < 2:
        raise ValueError(f"--cv must be 2 or more, or 0 for no report, not {cv}.")
    files = files_in(table)
    on_dask = files is not None or scheduler is not None
    if on_dask and cv:
        raise ValueError("--cv needs a table that fits in memory. Hold out a file for --test.")
    check_outputs([save, draw], [table, test, *(files or [])])
    check_suffix("--draw", draw, PICTURE_SUFFIXES)
    with connected(scheduler, reading, learner) if on_dask else nullcontext():
        if on_dask:
            X, y = partitioned_rows(table, target, ignore)
            classes = (
                y.drop_duplicates().compute() if learner.class_weight or learner.costs else None
            )
        else:
            X, y = training_rows(table, reading, target, ignore)
            classes = y
        require_columns("--categorical", learner.categorical_features or [], X.columns)
        model = learner.build(classes, seed)
        if draw:
            method_of(model, "draw", "be drawn whole")
        _fit(model, X, y)

    # The files come first, so that neither Ctrl-C nor a closed pipe can lose a long fit.
    if save:
        model.save(save)
    if draw:
        model.draw(draw)
    if not as_json:
        emit(describe(model))
    report = None
    if test is not None:
        report = infotree.evaluate(model, *test_rows(test, reading, model), cv=None)
    elif cv != 0 and not on_dask and len(X) > 1:
        report = infotree.evaluate(
            clone(model), X, y, cv=cv or FOLDS, random_state=seed or 0, verbose=shows_progress()
        )
    if as_json:
        emit_json(summary(model) | {"report": report and report.to_dict()})
    elif report:
        emit(f"\n{report}")


def _fit(model: Any, X: Any, y: Any) -> None:
    from infotree.data.encoding import IDENTIFIER_NOTE
    from infotree.estimators.textbook import TextbookTree

    with naming_flags({name: flag(name) for name in model.get_params()}):
        model.fit(X, y)
    for name, message in model.column_notes_.items():
        if not (
            message == IDENTIFIER_NOTE and isinstance(model, TextbookTree)
        ):  # Those warn of it.
            note(f"Column {name!r}: {message}.")
    if "verbose" in model.get_params():  # The saved model and the folds need no bar.
        model.set_params(verbose=False)
