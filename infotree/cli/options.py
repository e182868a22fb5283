"""Arguments that several subcommands share."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

TableName = Annotated[
    str,
    Argument(
        metavar="TABLE",
        help="A CSV, TSV, text, xlsx, Parquet, ARFF, C4.5, KEEL or Orange file, which may be in "
        "gzip, bzip2 or zip; or a built-in table: play-tennis, ...",
    ),
]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model written by train --save.")]
Target = Annotated[
    str | None,
    Option(
        "--target",
        "-t",
        metavar="COLUMN",
        help="The class: a name, or a position (1 is the first, -1 the last).",
        show_default="the last column",
    ),
]
TrainedTarget = Annotated[
    str | None,
    Option("--target", "-t", metavar="COLUMN", help="The class.", show_default="as trained"),
]
Weight = Annotated[
    str | None, Option(metavar="COLUMN", help="A column that says how much each row counts.")
]
TableOutput = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .xlsx, .parquet or .json."),
]
Ignore = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Leave a column out. Repeat for more.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="COLUMN=VALUE", help="A value of the row. Repeat for more."),
]
Positive = Annotated[
    str | None,
    Option(metavar="CLASS", help="The class of interest.", show_default="the rarer of two"),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Return `command` with each dataclass parameter spread into one option per field."""
    parameters = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(parameter.annotation).parameters
        for name, parameter in parameters.items()
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)
    }
    spread = [parameter for name, parameter in parameters.items() if name not in groups]
    spread += [field for fields in groups.values() for field in fields.values()]

    def run(**given: Any) -> None:
        for name, fields in groups.items():
            given[name] = parameters[name].annotation(**{key: given.pop(key) for key in fields})
        command(**given)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in spread])
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in spread}
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    return run


def chosen(group: Any) -> dict[str, Any]:
    """Return the options of a group that were given."""
    return {name: value for name, value in vars(group).items() if value is not None}


def pairs(flag: str, items: list[str] | None, *, last: bool = False) -> dict[str, str]:
    """Return NAME=VALUE items as a dict, split at the first equals sign or the `last`."""
    found = {}
    for item in items or []:
        name, sign, value = item.rpartition("=") if last else item.partition("=")
        if not sign:
            raise ValueError(f"{flag} takes NAME=VALUE, not {item!r}.")
        found[name] = value
    return found
