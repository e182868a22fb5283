"""Many Parquet files as one Dask table, with every column that any of them has."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from dask.dataframe.utils import clear_known_categories
from pyarrow import parquet

from infotree.io.columns import convert
from infotree.io.grid import Grid
from infotree.io.options import ReadOptions
from infotree.io.parquet import as_frame

PARTITION_BYTES = 256 << 20  # Unpacked, as in Dask's own reader.
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Piece(NamedTuple):
    """The rows of one partition."""

    path: Path
    row_groups: list[int]
    keys: pd.DataFrame  # One row: the values that the file's folders give.


def read_folder(files: list[Path], root: Path, notes: list[str]) -> tuple[Any, str | None]:
    """Return the table, and the files' last column if they agree on it.

    Folders below `root` that are named like year=2024 give the first columns.
    """
    files = _tables_among(files, root, notes)
    footers = [_footer(path) for path in files]
    schemas = [footer.schema.to_arrow_schema() for footer in footers]
    try:  # The widest comes first, to give the order.
        schema = pa.unify_schemas(
            sorted(schemas, key=len, reverse=True), promote_options="permissive"
        )
    except pa.ArrowException as error:
        raise ValueError(
            f"The files differ in a column's type ({error}). Save them alike."
        ) from None
    keys = _folder_keys(files, root, schema.names)
    pieces = [
        Piece(path, row_groups, keys.iloc[[k]])
        for k, (path, footer) in enumerate(zip(files, footers, strict=True))
        for row_groups in _runs(footer)
    ]
    meta = clear_known_categories(_rows(Piece(files[0], [], keys[:1]), schema))
    table = dd.from_map(_rows, pieces, schema=schema, meta=meta, enforce_metadata=False)
    last = {_own_columns(each)[-1] for each in schemas if _own_columns(each)}
    return table, last.pop() if len(last) == 1 else None


def _own_columns(schema: pa.Schema) -> list[str]:
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    return [name for name in schema.names if name not in index]


def _tables_among(files: list[Path], root: Path, notes: list[str]) -> list[Path]:
    """Leave out what is not Parquet, and what Spark and others hide, such as _SUCCESS."""
    tables: list[Path] = []
    others: list[Path] = []
    for path in files:
        parts = path.relative_to(root).parts
        if not any(part.startswith((".", "_")) and "=" not in part for part in parts):
            with path.open("rb") as file:
                is_table = file.read(4) == b"PAR1" or path.suffix in (".parquet", ".parq", ".pq")
            (tables if is_table else others).append(path)
    if not tables:
        raise ValueError(f"There are no Parquet files in {root}. Name one file, or convert them.")
    if others:
        more = f", and {len(others) - 1:,} more like it" if others[1:] else ""
        notes.append(f"Skipped {others[0].name}, which is not Parquet{more}.")
    return tables


def _footer(path: Path) -> Any:
    try:
        return parquet.read_metadata(path)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"Cannot read {path} as Parquet ({error}). Save it again.") from None


def _folder_keys(files: list[Path], root: Path, stored: list[str]) -> pd.DataFrame:
    folders = (path.relative_to(root).parts[:-1] for path in files)
    pairs = ([part.split("=", 1) for part in parts if "=" in part] for parts in folders)
    given = [{unquote(key): unquote(value) for key, value in each} for each in pairs]
    names = [
        name for name in dict.fromkeys(key for keys in given for key in keys) if name not in stored
    ]
    columns = [[keys.get(name, "").replace(HIVE_NULL, "") for keys in given] for name in names]
    grid = Grid.from_columns(columns, range(1, len(files) + 1))
    table = convert(grid, {name: k for k, name in enumerate(names)}, ReadOptions(decimal="."))
    return pd.DataFrame(table, index=range(len(files)))


def _runs(footer: Any) -> Iterator[list[int]]:
    """Yield a file's row groups, as many at a time as make a partition."""
    run: list[int] = []
    size = 0
    for k in range(footer.num_row_groups):
        size += (own := footer.row_group(k).total_byte_size)
        if run and size > PARTITION_BYTES:
            yield run
            run, size = [], own
        run.append(k)
    yield run


def _rows(piece: Piece, schema: pa.Schema, columns: list[str] | None = None) -> pd.DataFrame:
    """Return a partition. Dask gives `columns` when it needs only some."""
    with parquet.ParquetFile(piece.path) as file:
        names = [n for n in file.schema_arrow.names if columns is None or n in columns]
        height = sum(file.metadata.row_group(k).num_rows for k in piece.row_groups)
        names = names if height else []  # Arrow 18 cannot read no row groups.
        stored = file.read_row_groups(piece.row_groups, names, use_threads=False) if names else {}
    wanted = [field for field in schema if columns is None or field.name in columns]
    arrays = [
        stored[f.name].cast(f.type) if f.name in names else pa.nulls(height, f.type) for f in wanted
    ]
    table = as_frame(pa.Table.from_arrays(arrays, schema=pa.schema(wanted, schema.metadata)))
    keys = piece.keys.take([0] * height).reset_index(drop=True)
    table = pd.concat([keys, table.reset_index(drop=True)], axis=1)
    known = [name for name in table if name in schema.names or name in keys]
    return table[known if columns is None else columns]
