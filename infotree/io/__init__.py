"""Reading a table from a file as people save it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from infotree.io.arff import parse_arff
from infotree.io.delimited import split_text
from infotree.io.layout import build_table
from infotree.io.request import Request
from infotree.io.trained import follow_model
from infotree.io.typed import apply_types, parse_parquet
from infotree.io.workbook import split_workbook

__all__ = ["read_table"]

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ARFF_START = re.compile(rb"(?:\s++|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
MARKUP_START = re.compile(rb'\s*+(?:\[\s*+[{\[]|\{\s*+"|<[!?]|<html|<table)', re.IGNORECASE)
NOT_PLAIN = (b"\0", b"\x1b")  # UTF-16 and ISO 2022 have these among bytes that look like ASCII.
FORMATS = "Save the table as CSV, xlsx, Parquet or ARFF"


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
    types: Mapping[str, str] | None = None,
    model: Any = None,
) -> pd.DataFrame:
    """Return the table in a CSV, TSV, space-separated, xlsx, Parquet or ARFF file.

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
        never become the index, and names that the file lacks are ignored.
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
    request = Request(
        header=header,
        index=index,
        dayfirst=dayfirst,
        decimal=decimal,
        separator=separator,
        encoding=encoding,
        sheet=sheet,
        types={} if types is None else types,
    )
    if model is not None:
        follow_model(request, model)
    path = Path(path).expanduser()
    try:
        table = _read(path, request)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None
    table.attrs["notes"] = request.notes
    return table


def _read(path: Path, request: Request) -> pd.DataFrame:
    data = path.read_bytes()
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or path.suffix.lower() == ".parquet"):
        return apply_types(parse_parquet(data), request)
    if data.startswith(WORKBOOK_STARTS):
        return build_table(split_workbook(data, request), request)
    data = _as_utf8(data, request)
    if path.suffix.lower() == ".arff" or ARFF_START.match(data):
        as_text = {name for name, kind in request.types.items() if kind == "text"}
        return apply_types(parse_arff(data.decode(), as_text), request)
    if MARKUP_START.match(data):
        raise ValueError(f"This looks like JSON, XML or a web page. {FORMATS}.")
    return build_table(split_text(data, request), request)


def _as_utf8(data: bytes, request: Request) -> bytes:
    # Most files are plain ASCII, and need neither the detector nor the time to import it.
    if not request.encoding and data.isascii() and not any(mark in data for mark in NOT_PLAIN):
        return data
    import chardet

    encoding = request.encoding or chardet.detect(data, max_bytes=len(data) + 1)["encoding"]
    if encoding is None:
        raise ValueError(f"This is not text. {FORMATS}, or set encoding= if it is text after all.")
    if request.encoding or encoding != "ascii":  # ASCII is UTF-8 already.
        try:
            data = data.decode(encoding).removeprefix("\ufeff").encode()
        except (UnicodeError, LookupError) as error:
            raise ValueError(
                f"Cannot read it as {encoding} ({error}). Set encoding=, or save it as UTF-8."
            ) from None
        if not (request.encoding or encoding.lower().startswith("utf")):
            request.notes.append(f"Read as {encoding}. If letters look wrong, set encoding=.")
    return data.replace(b"\0", b"") if b"\0" in data else data  # Fixed-width exports pad with NUL.
