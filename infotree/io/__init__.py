"""Reading a table from a file as people save it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from infotree.checking import OptionError
from infotree.io.contents import FORMATS, ZIP_START, decoded, unpacked
from infotree.io.delimited import split_text
from infotree.io.layout import build_table
from infotree.io.options import ReadOptions
from infotree.io.orange import read_orange

__all__ = ["read_table"]

WORKBOOK_STARTS = (ZIP_START, b"\xd0\xcf\x11\xe0")
C45_SUFFIXES = (".names", ".data", ".test")
ARFF_START = re.compile(r"(?:\s++|%.*+)*+@relation\s", re.IGNORECASE)
MARKUP_START = re.compile(r'\s*+(?:\[\s*+[{\[]|\{\s*+"|<[!?]|<html|<table)', re.IGNORECASE)


def read_table(
    path: str | os.PathLike[str],
    *,
    header: bool | None = None,
    index: bool | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    types: Mapping[str, str] | Literal["text"] | None = None,
    model: Any = None,
) -> pd.DataFrame:
    """Return the table in a text, workbook, Parquet, ARFF, C4.5, KEEL or Orange file.

    An option left at None is worked out from the file. Where the file could mean two things,
    a ValueError names the option to set. What was decided is in ``table.attrs["notes"]``.

    Parameters
    ----------
    header : whether the first row holds the names. If not, they are "column 1", "column 2", ...
    index : whether the first column names the rows.
    dayfirst : whether 01/02/2024 is the first of February.
    decimal : "." or ",".
    separator : the character between cells; " " also stands for runs of blanks.
    encoding : the name of a Python codec.
    sheet : a sheet's name, or its place counting from 0.
    types : column name to "text", "number", "datetime", "duration" or "boolean". These columns
        never become the index, and names that the file lacks are ignored. Or just "text",
        for every column of a text file or workbook.
    model : a fitted model. Its columns get the types that they had in training, so that 007
        means what it meant then; other columns of a text file or workbook stay text.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "shops.csv"
    >>> _ = path.write_text("id;zip;rent\\n1;01067;8,5\\n2;01069;?\\n")
    >>> read_table(path).to_dict("list")
    {'zip': ['01067', '01069'], 'rent': [8.5, nan]}
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be the name of a file, not a {type(path).__name__}.")
    given = {} if types is None or types == "text" else types
    options = ReadOptions(header, index, dayfirst, decimal, separator, encoding, sheet, given)
    options.all_text = types == "text"
    options.check()
    if model is not None:
        options.follow(model)
    path = Path(path).expanduser()
    try:
        table = _read(path, options)
    except ValueError as error:
        raise OptionError(f"{path.name}: ", getattr(error, "message", str(error))) from None
    table.attrs["notes"] = options.notes
    return table


def _read(path: Path, options: ReadOptions) -> pd.DataFrame:
    data, path = unpacked(path)
    suffix = path.suffix.lower()
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or suffix == ".parquet"):
        from infotree.io.parquet import read_parquet

        return read_parquet(data, options)
    if data.startswith(WORKBOOK_STARTS):
        from infotree.io.workbook import split_workbook

        grid = split_workbook(data, options)
    else:
        text = decoded(data, options)
        del data
        if suffix == ".arff" or ARFF_START.match(text):
            from infotree.io.arff import read_arff

            return read_arff(text, options)
        if suffix in C45_SUFFIXES:
            from infotree.io.c45_files import read_c45

            if (table := read_c45(text, path, options)) is not None:
                return table
        if MARKUP_START.match(text):
            raise ValueError(f"This looks like JSON, XML or a web page. {FORMATS}.")
        grid = split_text(text, options)
    table = read_orange(grid, suffix, options)
    return build_table(grid, options) if table is None else table
