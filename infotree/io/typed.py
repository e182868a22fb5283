"""Files that state their own column types."""

import numpy as np
import pandas as pd
import pyarrow as pa

from infotree.io.columns import convert
from infotree.io.grid import TEXT
from infotree.io.numbers import from_arrow
from infotree.io.request import Request
from infotree.io.trained import trained_names

DTYPE_KINDS = {"text": "O", "number": "iuf", "datetime": "M", "duration": "m", "boolean": "b"}


def parse_parquet(data: bytes) -> pd.DataFrame:
    """Return every column of a Parquet file, a named index included."""
    from pyarrow import parquet

    try:
        stored = parquet.ParquetFile(pa.BufferReader(data)).read()
        table = stored.to_pandas(date_as_object=False)
    # The last three come from damage to the description that pandas stores in the file.
    except (pa.ArrowException, OSError, ValueError, TypeError, KeyError) as error:
        raise ValueError(f"This is not a readable Parquet file ({error}). Save it again.") from None
    table = table.rename(columns=str)  # As they are stored; pandas turns some back into numbers.
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"Several columns are named {name!r}. Rename them.")
    named = [name for name in table.index.names if name is not None and name not in table]
    if named:
        table = table.reset_index(named)
    for name, column in zip(stored.column_names, stored.columns, strict=True):
        if name not in table:
            continue
        if pa.types.is_decimal(column.type):
            column = column.cast(TEXT)  # Arrow's direct cast does not round correctly.
            whole = stored[name].type.scale == 0 and stored[name].type.precision <= 18
            table[name] = from_arrow(column.cast(pa.int64() if whole else pa.float64())).array
        elif pa.types.is_integer(column.type) and column.null_count:
            table[name] = from_arrow(column).array
        elif pa.types.is_boolean(column.type) and column.null_count:
            table[name] = table[name].astype("boolean")
    return table


def apply_types(table: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Convert the columns whose stated type is not the one asked for, by way of their text."""
    table.columns = trained_names(list(table.columns), request)
    spelled = {
        name: pa.chunked_array([_spell(table[name])], TEXT)
        for name, kind in request.types.items()
        if name in table and table[name].dtype.kind not in DTYPE_KINDS[kind]
    }
    for name, column in convert(spelled, np.arange(1, len(table) + 1), request, None).items():
        table[name] = column.array
    return table.set_index(table.columns[0]) if request.index else table


def _spell(column: pd.Series) -> list[str]:
    suffix = ".0" if column.dtype.kind == "f" else ""
    return [
        "" if missing else str(value).removesuffix(suffix)
        for value, missing in zip(column, column.isna(), strict=True)
    ]
