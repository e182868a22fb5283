"""Running a query on a DataFrame in each database."""

import os
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

DIALECTS = ["sqlite", "duckdb", "postgresql"]
POSTGRES_TYPES = {"f": "float8", "i": "bigint", "u": "numeric", "b": "boolean", "m": "interval"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def connect(dialect):
    """Return a connection that leaves nothing behind, to be used in a `with`."""
    if dialect == "sqlite":
        return closing(sqlite3.connect(":memory:"))
    if dialect == "duckdb":
        return closing(pytest.importorskip("duckdb").connect())
    if not (dsn := os.environ.get("INFOTREE_TEST_POSTGRES")):
        pytest.skip("INFOTREE_TEST_POSTGRES does not name a server")
    return closing(pytest.importorskip("psycopg").connect(dsn))


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def store(connection, dialect, frame, table="rows"):
    if dialect == "duckdb":
        connection.register("frame", frame)
        connection.execute(f"CREATE TABLE {quoted(table)} AS SELECT * FROM frame")
    elif dialect == "sqlite":
        frame = frame.copy()
        for name, column in frame.select_dtypes("timedelta").items():
            frame[name] = pd.arrays.IntegerArray(column.array.asi8, column.isna().to_numpy())
        frame.to_sql(table, connection, index=False)
    else:
        columns = []
        for name, dtype in frame.dtypes.items():
            moment = "timestamptz" if getattr(dtype, "tz", None) else "timestamp"
            kind = moment if dtype.kind == "M" else POSTGRES_TYPES.get(dtype.kind, "text")
            columns.append(f"{quoted(name)} {kind}")
        connection.execute(f"CREATE TEMPORARY TABLE {quoted(table)} ({', '.join(columns)})")
        with connection.cursor().copy(f"COPY {quoted(table)} FROM STDIN") as copy:
            for row in cells(frame):
                copy.write_row(row)


def predictions(connection, query):
    """Return the query's last column, in the order that the database gives."""
    return [row[0] for row in connection.execute(f"SELECT prediction FROM ({query}) q").fetchall()]


def sql_classes(model, X, dialect):
    with connect(dialect) as connection:
        store(connection, dialect, X)
        return predictions(connection, model.to_sql("rows", dialect=dialect))


def python_classes(model, X):
    module = {}
    exec(model.to_python(), module)
    return [module["predict"](row) for row in X.to_dict("records")]
