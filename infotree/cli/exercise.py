"""`infotree exercise` and `infotree mark`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import infotree
from infotree.cli.options import Ignore, Target
from infotree.cli.outputs import TABLE_SUFFIXES, as_csv, check_outputs, check_suffix, write_table
from infotree.cli.steps import DOCUMENTS, Printed, check_output, deliver
from infotree.cli.tables import FileOption, Reading, training_rows
from infotree.cli.terminal import emit, note

SheetOption = partial(Option, rich_help_panel="For a class")
Versions = Annotated[
    int | None, SheetOption(metavar="N", min=1, help="Versions, each with its own answers.")
]


@dataclass
class TableReading(Reading):
    """As for other commands, but that --sheet is taken."""

    sheet: Annotated[
        str | None, FileOption("--worksheet", metavar="NAME", help="A workbook's sheet.")
    ] = None


@dataclass
class Questions:
    """The options that decide the questions, and so must be the same when they are marked."""

    topic: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="entropy, gini, error, gain, best-split, gain-ratio, threshold, missing, tree, "
            "classify or pruning.",
        ),
    ] = None
    difficulty: Annotated[str, Option(metavar="NAME", help="easy, medium or hard.")] = "medium"
    seed: Annotated[
        int | None, Option(metavar="N", min=0, help="The same seed gives the same questions.")
    ] = None
    table: Annotated[
        str | None, Option(metavar="FILE", help="Ask about this file or built-in table.")
    ] = None
    target: Target = None
    ignore: Ignore = None
    column: Annotated[
        str | None, Option(metavar="NAME", help="The table's column to ask about.")
    ] = None

    def options(self, reading: Reading) -> dict[str, Any]:
        options = {"difficulty": self.difficulty, "seed": self.seed, "column": self.column}
        if self.table is None:
            if self.target or self.ignore:
                raise ValueError("--target and --ignore describe a --table. Give one.")
            return options
        X, y = training_rows(self.table, reading, self.target, self.ignore)
        return options | {"X": X, "y": y}

    def table_options(self) -> list[str]:
        """Return the words that name the table again."""
        given = [("--table", self.table), ("--target", self.target)]
        given += [("--ignore", name) for name in self.ignore or []]
        return [word for option, value in given if value for word in (option, value)]


def exercise(
    questions: Questions,
    reading: TableReading,
    solution: Annotated[
        bool, Option("--solution", metavar="", help="Add the worked solution.")
    ] = False,
    check: Annotated[
        str | None, Option(metavar="ANSWER", help="Mark a number, a name or a tree.")
    ] = None,
    printed: Printed = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write .txt, .md, .tex, or .html that marks itself.",
        ),
    ] = None,
    pages: Annotated[
        Path | None,
        SheetOption(
            "--sheet", metavar="FILE", help="Write each --topic, or all; .xml is a Moodle bank."
        ),
    ] = None,
    key: Annotated[Path | None, SheetOption(metavar="FILE", help="Write its answer key.")] = None,
    versions: Versions = None,
    practice: Annotated[
        bool, SheetOption("--practice", metavar="", help="Let an .html sheet mark itself.")
    ] = False,
) -> None:
    """Set a fresh exercise, mark an answer, or write a sheet and its key for a class.

    Examples:
      infotree exercise --topic gain --seed 7 --check 0.25
      infotree exercise --topic tree --table play-tennis --output tree.html
      infotree exercise --sheet sheet.tex --key key.tex --versions 30
      infotree exercise --sheet quiz.xml --topic gain --versions 50
    """
    if pages or key:
        if solution or check is not None or printed or output:
            raise ValueError(
                "--sheet and --key do not go with --solution, --check, --format or --output."
            )
        _write_sheet(questions, reading, pages, key, versions or 1, practice)
        return
    topics = questions.topic or []
    if versions or len(topics) > 1 or practice:
        raise ValueError("Several topics, --versions or --practice make a sheet. Add --sheet FILE.")
    if check is not None and questions.seed is None:
        raise ValueError("--check needs the --seed that the exercise printed in its title.")
    if check is not None and (solution or printed or output):
        raise ValueError("--check does not go with --solution, --format or --output.")
    check_output(output, printed, DOCUMENTS, questions.table)
    task = infotree.exercise(topics[0] if topics else None, **questions.options(reading))
    if check is None:
        deliver(task.solution() if solution else task, printed, output)
    else:
        emit(task.check(check).message)


def _write_sheet(
    questions: Questions,
    reading: Reading,
    pages: Path | None,
    key: Path | None,
    versions: int,
    practice: bool,
) -> None:
    check_outputs([pages, key], [questions.table])
    check_suffix("--sheet", pages, (".html",) if practice else (*DOCUMENTS, ".xml"))
    check_suffix("--key", key, DOCUMENTS)
    own_key = pages and (practice or pages.suffix.lower() == ".xml")
    if questions.seed is None and not (pages and key) and not own_key:
        raise ValueError("Give --sheet and --key together, or a --seed to make them match later.")
    options = questions.options(reading)
    made = infotree.exercise_sheet(questions.topic, versions=versions, practice=practice, **options)
    made._table_options = questions.table_options()
    if key:  # First, so that there is never a sheet whose answers are lost.
        made.answer_key().save(key)
    if pages:
        made.save(pages)


def mark(
    answers: Annotated[
        Path,
        Argument(
            metavar="ANSWERS", help="A CSV or xlsx file with columns such as name, version, Q1, Q2."
        ),
    ],
    questions: Questions,
    reading: TableReading,
    versions: Versions = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write .csv, .xlsx or .json.")
    ] = None,
) -> None:
    """Mark a class's answers to a sheet. Its answer key prints the options to give.

    Examples:
      infotree mark answers.csv --seed 2024 --versions 30 --output marks.csv
    """
    if questions.seed is None:
        raise ValueError(
            "Give the sheet's --seed and other options, as its answer key prints them."
        )
    check_outputs([output], [answers, questions.table])
    check_suffix("--output", output, TABLE_SUFFIXES)
    options = questions.options(reading)
    sheet = infotree.exercise_sheet(questions.topic, versions=versions or 1, **options)
    marks = sheet.mark(answers)
    if output:
        write_table(marks, output)
    else:
        emit(as_csv(marks))
    totals = marks["total"].dropna()
    if len(totals):
        most = len(sheet.versions[0])
        note(
            f"Marked {len(totals):,} of {len(marks):,}; the mean is {totals.mean():.1f} of {most}."
        )
    if left := len(marks) - len(totals):
        note(f"Not marked: {left:,}, whose version is blank or not one of 1 to {versions or 1}.")
    if unreadable := marks["unreadable"].sum():
        note(f"{unreadable:,} of the answers could not be read, and got 0; check them.")
        if (marks["unreadable"] > 0).sum() > max(len(totals) / 2, 1):
            note("Most students have one, as if they sat another sheet. Check --seed.")
