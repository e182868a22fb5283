"""`infotree export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

import infotree
from infotree.cli.learners import method_of
from infotree.cli.options import ModelPath
from infotree.cli.outputs import check_outputs
from infotree.cli.terminal import emit, naming_flags
from infotree.files import write_atomically


class Language(StrEnum):
    SQL = "sql"
    PYTHON = "python"


SUFFIXES = {".sql": Language.SQL, ".py": Language.PYTHON}


def export(
    path: ModelPath,
    language: Annotated[
        Language | None, Option("--to", help="The language.", show_default="by --output's suffix")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write to a file.")
    ] = None,
    table: Annotated[
        str | None, Option(metavar="NAME", help="SQL: the table to read.", show_default="data")
    ] = None,
    dialect: Annotated[
        str | None,
        Option(metavar="NAME", help="SQL: sqlite, duckdb or postgresql.", show_default="sqlite"),
    ] = None,
) -> None:
    """Write a saved model as a SQL query or a Python module that gives the same classes.

    Examples:
      infotree export model.json --to sql --table applicants --dialect postgresql
      infotree export model.json --output classify.py
    """
    language = language or SUFFIXES.get(output.suffix.lower() if output else "")
    if language is None:
        raise ValueError("Choose --to sql or --to python, or an --output ending in .sql or .py.")
    if language == Language.PYTHON and (table or dialect):
        raise ValueError("--table and --dialect are for SQL. Leave them out.")
    check_outputs([output], [path])
    model = infotree.load(path)
    if language == Language.PYTHON:
        program = method_of(model, "to_python", "be written as Python")()
    else:
        to_sql = method_of(model, "to_sql", "be written as SQL")
        with naming_flags({"table": "--table", "dialect": "--dialect"}):
            program = to_sql(table or "data", dialect=dialect or "sqlite")
    if output:
        write_atomically(output, program)
    else:
        emit(program)
