"""The tables that the subcommands read."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import infotree
from infotree.cli.options import chosen, pairs
from infotree.cli.terminal import note

if TYPE_CHECKING:
    import pandas as pd

FileOption = partial(Option, rich_help_panel="Reading the file (worked out where not given)")


@dataclass
class Reading:
    """The options of `read_table`."""

    header: Annotated[
        bool | None, FileOption(metavar="", help="Whether the first row holds names.")
    ] = None
    index: Annotated[
        bool | None, FileOption(metavar="", help="Whether the first column names the rows.")
    ] = None
    dayfirst: Annotated[
        bool | None,
        FileOption("--dayfirst/--monthfirst", metavar="", help="How to read 01/02/2024."),
    ] = None
    decimal: Annotated[str | None, FileOption(metavar="MARK", help="'.' or ','.")] = None
    separator: Annotated[str | None, FileOption(metavar="MARK", help="Such as ';' or tab.")] = None
    encoding: Annotated[str | None, FileOption(metavar="NAME", help="Such as cp1252.")] = None
    sheet: Annotated[str | None, FileOption(metavar="NAME", help="A workbook's sheet.")] = None
    text: Annotated[
        list[str] | None, FileOption(metavar="COLUMN", help="Read a column as text.")
    ] = None
    drop_unlabelled: Annotated[
        bool | None,
        FileOption("--drop-unlabelled", metavar="", help="Leave out the rows that have no class."),
    ] = None

    def read(self, name: str, types: dict[str, str], model: Any = None) -> "pd.DataFrame":
        """Return a file's table or a built-in one."""
        options, path = chosen(self), Path(name).expanduser()
        options.pop("drop_unlabelled", None)
        if name in infotree.datasets.names() and not path.is_file():
            if options and model is None:
                raise ValueError(f"--{min(options)} is for files, and {name!r} is built in.")
            return infotree.datasets.table(name)
        if not path.exists():
            raise ValueError(
                f"There is no file {name!r}, and the built-in tables are: "
                f"{', '.join(infotree.datasets.names())}."
            )
        types = types | dict.fromkeys(options.pop("text", []), "text")
        table = infotree.read_table(path, **options, types=types, model=model)
        for message in table.attrs.pop("notes"):
            note(f"{path.name}: {message}")
        if model is None:
            require_columns("--text", self.text or [], table.columns)
        return table


def require_columns(flag: str, wanted: Iterable[str], columns: Iterable[str]) -> None:
    """Refuse names that are not among `columns`, and suggest the nearest."""
    from infotree.data.tables import listed

    names = list(columns)
    for name in wanted:
        if name not in names:
            folded = {str(each).casefold(): each for each in names}
            if "," in name:
                remedy = f"Give {flag} once for each column."
            elif near := difflib.get_close_matches(name.casefold(), folded, n=1):
                remedy = f"Did you mean {folded[near[0]]!r}?"
            else:
                remedy = f"The columns are {listed(names, 20)}."
            raise ValueError(f"{flag} names {name!r}, but there is no such column. {remedy}")


def training_rows(
    name: str, reading: Reading, target: str | None, ignore: list[str] | None
) -> tuple["pd.DataFrame", "pd.Series"]:
    """Return a table's features and its class, which is the last column unless one is named."""
    ignore = ignore or []
    table = reading.read(name, dict.fromkeys(ignore, "text"))  # So that they may hold anything.
    if table.index.name is not None and table.index.name in [target, *ignore]:
        table = table.reset_index()
    kept = [column for column in table if column not in ignore]
    if min(len(table), len(kept) - 1) < 1:
        raise ValueError(
            f"{name} gives {len(table):,} rows and the columns {kept[:5]}, but learning "
            "needs rows, a class and another column. Check --separator, --ignore and --no-index."
        )
    return _with_a_class(name, reading, *split_off_class(table, target, ignore))


def split_off_class(table: Any, target: str | None, ignore: list[str]) -> tuple[Any, Any]:
    """Return the features and the class of a pandas or Dask table."""
    if target in ignore:
        raise ValueError(f"{target!r} cannot be both the --target and ignored.")
    require_columns("--ignore", ignore, table.columns)
    table = table.drop(columns=ignore)
    if target is None:
        target = table.columns[-1]
    require_columns("--target", [target], table.columns)
    return table.drop(columns=[target]), table[target]


def test_rows(
    name: str, reading: Reading, model: Any, target: str | None = None
) -> tuple["pd.DataFrame", "pd.Series"]:
    """Return the features and true classes of a table, read with the model's column types."""
    from infotree.io.trained import type_of

    schema = model.schema_
    target = target or schema.target or reading.read(name, {}, model).columns[-1]
    table = reading.read(name, {target: type_of(schema.classes.tolist())}, model)
    if target not in table or target in schema.names:
        raise ValueError(
            f"{name} has no class column {target!r}. Add it, or name it with --target."
        )
    return _with_a_class(name, reading, table, table.pop(target))


def _with_a_class(
    name: str, reading: Reading, X: "pd.DataFrame", y: "pd.Series"
) -> tuple[Any, Any]:
    """Refuse the rows whose class is blank or, if asked, leave them out."""
    known = y.notna().to_numpy()
    if known.all():
        return X, y
    if not known.any():
        raise ValueError(f"The class column {y.name!r} is empty. Name another with --target.")
    blank = f"{(~known).sum():,} of {len(y):,} rows with no {y.name!r}"
    if not reading.drop_unlabelled:
        raise ValueError(f"{name} has {blank}. Fill them in, or give --drop-unlabelled.")
    note(f"{Path(name).name}: Left out {blank}.")
    return X[known], y[known]


def new_rows(name: str, reading: Reading, model: Any, keep: Iterable[str] = ()) -> "pd.DataFrame":
    """Return rows to classify, whose class column may be absent or hold anything."""
    schema = model.schema_
    unused = {schema.target, *keep} - {None, *schema.names}
    return reading.read(name, dict.fromkeys(unused, "text"), model)


def described_row(
    model: Any, table: "pd.DataFrame | None", number: int | None, settings: list[str] | None
) -> dict[str, Any]:
    """Return row `number` of a table, counting from 1, with the values of --set in place."""
    from infotree.data.tables import positions_in, source_of
    from infotree.data.values import MISSING_MARKERS

    names = model.schema_.names
    row = dict.fromkeys(names)
    if number is not None:
        if table is None:
            raise ValueError("--row needs a table to take the row from.")
        if number > len(table):
            raise ValueError(f"--row is {number:,}, but the table has {len(table):,} rows.")
        places = positions_in(source_of(table), model.schema_)
        row = {name: table.iat[number - 1, k] for name, k in zip(names, places, strict=True)}
    given = pairs("--set", settings)
    require_columns("--set", given, names)
    return row | {name: None if v in MISSING_MARKERS else v for name, v in given.items()}
