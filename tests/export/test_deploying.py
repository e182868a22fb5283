import datetime as dt
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from databases import DIALECTS, connect, predictions, python_classes, sql_classes, store
from hypothesis import given
from hypothesis import strategies as st
from random_trees import (
    A_LEAF,
    AWKWARD,
    build,
    chain,
    model_of,
    naive_classes,
    random_rows,
    random_tree,
)

from infotree import C45Classifier, ID3Classifier, datasets, read_table
from infotree.data.schema import Column, Kind, Schema
from infotree.export import python_runtime, sql_dialects
from infotree.model.tree import CUT, FRACTIONAL, GROUP

pytestmark = pytest.mark.filterwarnings("ignore:Values not seen", "ignore:The column")
everywhere = pytest.mark.parametrize("target", [*DIALECTS, "python"])
NO_YES = np.array(["no", "yes"], dtype=object)


def exported(model, X, target):
    return python_classes(model, X) if target == "python" else sql_classes(model, X, target)


def assert_agrees(model, X, target):
    assert exported(model, X, target) == model.predict(X).tolist()


@everywhere
@pytest.mark.parametrize("seed", range(10))
def test_random_trees_agree_with_the_routing_rule(seed, target):
    tree, X = random_tree(seed), random_rows(seed)
    expected = naive_classes(tree, X)
    assert model_of(tree).predict(X).tolist() == expected
    assert exported(model_of(tree), X, target) == expected


@everywhere
@pytest.mark.parametrize("nesting", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_flattened_trees_agree(seed, nesting, target, monkeypatch):
    monkeypatch.setattr("infotree.export.python.MAX_NESTING", nesting)
    for dialect in sql_dialects.DIALECTS.values():
        monkeypatch.setattr(dialect, "max_nesting", nesting)
    assert_agrees(model_of(random_tree(seed, 40)), random_rows(seed), target)


@everywhere
@pytest.mark.parametrize("name", ["soybean", "labor", "hypothyroid"])
def test_real_tables_agree(name, target, shared):
    X = read_table(shared / "data" / "uci" / f"{name}.arff")[:500]
    y = X.pop(X.columns[-1])
    model = C45Classifier(pruning=False).fit(X, y)
    assert_agrees(model, X.mask(np.random.default_rng(0).random(X.shape) < 0.1), target)


@everywhere
def test_a_very_deep_tree_agrees(target):
    X = pd.DataFrame({"size": [0, 1, 2500, 4998, 4999, 5000]})
    assert_agrees(model_of(chain(5000)), X, target)
    assert_agrees(model_of(chain(300)), pd.DataFrame({"size": [np.nan, 7]}), target)


def test_a_bushy_tree_fits_in_sqlite_even_inside_a_larger_query():
    for depth in (9, 10):
        cuts = [(2 * i + 1) / 2 ** (level + 1) for level in range(depth) for i in range(2**level)]
        tests = [(CUT, 0, cut, FRACTIONAL) for cut in cuts] + [A_LEAF] * 2**depth
        weights = np.eye(2)[np.random.default_rng(0).integers(2, size=len(tests))]
        model = model_of(build(Schema((Column("a", Kind.NUMBER),), NO_YES), tests, weights))
        X = pd.DataFrame({"a": [*np.linspace(0, 1, 50), np.nan]})
        with connect("sqlite") as connection:
            store(connection, "sqlite", X)
            query = f"SELECT * FROM ({model.to_sql('rows')})"
            assert predictions(connection, query) == model.predict(X).tolist()


@everywhere
def test_a_single_leaf_agrees(target):
    X = pd.DataFrame({"a": [1, 2]})
    assert exported(ID3Classifier().fit(X, ["it's"] * 2), X, target) == ["it's"] * 2


@everywhere
def test_near_ties_are_scanned_in_order(target):
    schema = Schema((Column("a", Kind.NUMBER),), np.arange(4))
    for steps in [(0, 1, 2, 3), (0, 2, 3, 1), (3, 2, 1, 0), (1, 0, 2, 2)]:
        weights = [0.25 + 7e-7 * np.array(steps)] * 3
        model = model_of(build(schema, [(CUT, 0, 0.0, FRACTIONAL), A_LEAF, A_LEAF], weights))
        assert_agrees(model, pd.DataFrame({"a": [np.nan]}), target)


@everywhere
@pytest.mark.parametrize("name", [*filter(None, AWKWARD), "x", "t", "label", "a\rb", "--"])
def test_names_and_values_stay_text(name, target):
    values = [name, name + "\r\n", name.upper() + " "]
    X = pd.DataFrame({name: [*values, None]})
    assert_agrees(ID3Classifier().fit(X[:3], values), X, target)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("table", ['my "table"; --', "x", "walk"])
def test_the_result_is_the_table_and_one_more_column(table, dialect):
    X, y = datasets.load("golf")
    X = X.assign(other=1)
    with connect(dialect) as connection:
        store(connection, dialect, X, table)
        query = C45Classifier().fit(X, y).to_sql(table, dialect, output="my class")
        cursor = connection.execute(query)
        assert [each[0] for each in cursor.description] == [*X, "my class"]
        assert [row[-1] for row in cursor.fetchall()] == y.tolist()


def test_duckdb_keeps_the_order_of_many_rows():
    assert_agrees(model_of(random_tree(0, 6)), random_rows(0, 6000), "duckdb")


def alternating(column, **options):
    """Return a table and a model that must tell each of its values from the next."""
    X = pd.DataFrame({"a": column})
    model = ID3Classifier(**options).fit(X, np.arange(len(X)) % 2)
    assert model.get_n_leaves() == len(X)
    return model, X


@everywhere
@pytest.mark.parametrize(
    "column",
    [
        np.float32([0.1, np.nextafter(np.float32(0.1), np.float32(1)), 0.3]),
        np.array(["1500-01-01", "2024-01-01T00:00:00", "2024-01-01T00:00:01"], "M8[us]"),
        pd.date_range("2024-10-27", periods=5, freq="h", tz="Europe/Paris"),
        pd.to_timedelta([-1, 0, 1, 2], "D"),
        [True, False],
    ],
    ids=["float32", "dates", "summer time", "durations", "truth"],
)
@pytest.mark.parametrize("nominal", [None, "all"])
def test_neighbours_are_told_apart(column, nominal, target):
    assert_agrees(*alternating(column, categorical_features=nominal), target)


@pytest.mark.parametrize("target", ["duckdb", "python"])
@pytest.mark.parametrize(
    "column",
    [
        np.uint64([2**64 - 3, 2**64 - 2, 2**64 - 1]),
        pd.date_range("2024-01-01", periods=4, freq="ns"),
        ["a", "a\0", "a\0b"],
    ],
    ids=["uint64", "nanoseconds", "NUL"],
)
def test_values_that_few_can_hold(column, target):
    assert_agrees(*alternating(column), target)


def test_duckdb_1_stops_at_a_row_that_it_could_get_wrong():
    X = pd.DataFrame({"a": [1.0, 2.0, 3.0, None]})
    query = ID3Classifier().fit(X[:3], [0, 1, 1]).to_sql("rows", dialect="duckdb")
    query = query.replace("version()", "'v1.5.6'")
    with connect("duckdb") as connection:
        store(connection, "duckdb", X)
        with pytest.raises(Exception, match="need DuckDB 2"):
            predictions(connection, query)
        connection.execute("DELETE FROM rows WHERE a IS NULL")
        assert predictions(connection, query) == [0, 1, 1]


@everywhere
def test_levels_that_are_intervals_match_their_text(target):
    model, X = alternating(pd.cut([1, 3, 5], [0, 2, 4, 6]))
    assert exported(model, X if target == "python" else X.astype(str), target) == [0, 1, 0]


@everywhere
@pytest.mark.parametrize(
    ("trained", "stored"),
    [
        ([1.5, 10.0, 20.0], ["20", " 1.5", "1e1", "?", "", None]),
        (["1", "2", "3"], [3, 2, 1, 4]),
        ([False, True], ["True", "false", None]),
        ([False, True], [1, 0]),
        (["FALSE", "TRUE"], [True, False]),
        (["1", "2", "2.5", "x"], [2.0, 2.5, 1.0, 7.0, None]),
        (["1", "2", "2.5", "x"], ["2", "x", "2.0"]),
        (
            pd.date_range("2024-01-01", periods=4, freq="h", tz="UTC"),
            pd.date_range("2024-01-01 09:00", periods=4, freq="h", tz="Asia/Tokyo"),
        ),
    ],
)
def test_columns_whose_type_changed_agree(trained, stored, target):
    assert_agrees(alternating(trained)[0], pd.DataFrame({"a": stored}), target)


@pytest.mark.parametrize("target", ["duckdb", "postgresql", "python"])
@pytest.mark.parametrize("unit", ["us", "ns"])
def test_moments_without_a_zone_are_in_the_zone_of_training(target, unit):
    hours = pd.date_range("2024-01-01", periods=4, freq="h", tz="Asia/Tokyo", unit=unit)
    model, X = alternating(hours)
    assert_agrees(model, X.assign(a=X.a.dt.tz_localize(None)), target)


def test_sqlite_reads_moments_in_any_iso_form():
    model, _ = alternating(pd.date_range("2024-01-01", periods=4, freq="ns"))
    texts = ["2024-01-01", "2024-01-01T00:00:00.000000001", "2024-01-01 00:00:00.000000002"]
    texts += ["2024-01-01 00:00", "2023-12-31 23:59:59.9999", "2024-01-01T00:00:00.000"]
    assert_agrees(model, pd.DataFrame({"a": texts}), "sqlite")


@pytest.mark.parametrize("trained", [[1.5, 2.5], pd.to_datetime(["2024-01-01", "2024-02-01"])])
def test_a_value_that_cannot_be_read_is_an_error(trained):
    model, X = alternating(trained)[0], pd.DataFrame({"a": ["soon"]})
    with pytest.raises(sqlite3.OperationalError, match="for a: soon"):
        sql_classes(model, X, "sqlite")
    with pytest.raises(ValueError, match="Cannot use 'soon' as 'a'"):
        python_classes(model, X)


@pytest.mark.parametrize("dialect", ["duckdb", "postgresql"])
def test_nan_is_missing_not_large(dialect):
    model = ID3Classifier().fit(pd.DataFrame({"a": [1, 1, 2]}), ["low", "low", "high"])
    with connect(dialect) as connection:
        connection.execute("CREATE TEMPORARY TABLE n AS SELECT CAST('NaN' AS REAL) AS a")
        assert predictions(connection, model.to_sql("n", dialect)) == ["low"]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_column_that_ignores_case_is_still_read_exactly(dialect):
    model = ID3Classifier().fit(pd.DataFrame({"a": ["k", "K"]}), ["small", "large"])
    with connect(dialect) as connection:
        connection.execute("CREATE TABLE n (a TEXT COLLATE NOCASE)")
        connection.execute("INSERT INTO n VALUES ('k'), ('K')")
        assert predictions(connection, model.to_sql("n", dialect)) == ["small", "large"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_number_literals_are_exact(dialect):
    rng = np.random.default_rng(0)
    anywhere = rng.integers(0, 2047 << 52, 2000).view(float)
    numbers = [*anywhere, *rng.normal(size=3000), *rng.normal(size=6000).round(6), 2.0**62, 1e22]
    literals = map(sql_dialects.dialect_named(dialect).number, map(float, numbers))
    rows = ", ".join(f"(CAST({each} AS DOUBLE PRECISION))" for each in literals)
    with connect(dialect) as connection:
        assert [row[0] for row in connection.execute(f"VALUES {rows}").fetchall()] == numbers


def test_output_grows_linearly_however_many_categories_are_declared():
    def sizes(n):
        column = Column("town", Kind.NOMINAL, tuple(f"t{i:05}" for i in range(n)))
        tests = [each for i in range(n // 2) for each in (A_LEAF, (GROUP, 0, [i], FRACTIONAL))]
        tests = [*tests[1:], A_LEAF, A_LEAF]
        model = model_of(build(Schema((column,), NO_YES), tests, np.ones((len(tests), 2))))
        return np.array([len(model.to_sql("rows")), len(model.to_python())])

    assert (sizes(2000) < 4.5 * sizes(500)).all()


def test_a_small_tree_reads_as_nested_conditions():
    model = C45Classifier().fit(*datasets.load("golf"))
    sql, python = model.to_sql("days").lower(), model.to_python().lower()
    assert """when x."outlook" = 'sunny' then case""" in sql
    assert 'when x."humidity" <= 75 then' in sql
    assert "        if x['humidity'] <= 75.0:" in python


@pytest.mark.parametrize(
    ("X", "dialect", "message"),
    [
        ({"a": [1, 2], "A": [1, 2]}, "sqlite", "'a', 'A' apart"),
        ({"a" * 63: [1, 2], "a" * 64: [1, 2]}, "postgresql", "apart"),
        ({"Prediction": [1, 2]}, "duckdb", "another output="),
        ({"": [1, 2]}, "postgresql", "cannot have the name"),
        ({"a": ["a\0b", "b"]}, "postgresql", "NUL"),
        ({"a": np.uint64([2**64 - 2, 2**64 - 1])}, "sqlite", "cannot hold the integer"),
        ({f"c{i}": [1, 2] for i in range(2000)}, "sqlite", "2,001 columns"),
        ({"a": [1, 2]}, "oracle", "dialect must be"),
    ],
)
def test_what_a_database_cannot_do_is_refused(X, dialect, message):
    with pytest.raises(ValueError, match=message):
        ID3Classifier().fit(pd.DataFrame(X), [0, 1]).to_sql("rows", dialect)


def test_a_table_can_be_named_with_its_schema():
    model, X = alternating([1, 2])
    with connect("sqlite") as connection:
        store(connection, "sqlite", X)
        assert predictions(connection, model.to_sql(("main", "rows"))) == [0, 1]
    with pytest.raises(TypeError, match="table's name"):
        model.to_sql(X)


def test_the_module_runs_without_any_package(tmp_path):
    tree = random_tree(0, 60)
    call = f"print(ascii(predict(dict.fromkeys({tree.schema.names!a}))))"
    (tmp_path / "model.py").write_text(model_of(tree).to_python() + call, encoding="utf-8")
    run = subprocess.run([sys.executable, "-IS", tmp_path / "model.py"], capture_output=True)
    expected = naive_classes(tree, dict.fromkeys(tree.schema.names))[0]
    assert run.stdout.decode().strip() == ascii(expected), run.stderr


def test_the_module_takes_every_missing_marker_and_names_an_absent_column():
    module = {}
    exec(ID3Classifier().fit(pd.DataFrame({"a": [1, 2, 2]}), [0, 1, 1]).to_python(), module)
    for gap in None, np.nan, pd.NA, pd.NaT, np.float32("nan"):
        assert module["predict"]({"a": gap}) == 1
    with pytest.raises(ValueError, match="lacks 'a'"):
        module["predict"]({"b": 1})


@given(st.integers(-(2**62), 2**62))
def test_the_module_reads_moments_and_durations_as_pandas_does(ticks):
    moment, span = pd.Timestamp(ticks), pd.Timedelta(ticks)
    for form in moment, moment.isoformat(), moment.asm8:
        assert python_runtime._moment(form, None) == ticks
    for form in span, str(span), span.asm8:
        assert python_runtime._duration(form) == ticks
    assert (
        python_runtime._duration(dt.timedelta(microseconds=ticks // 1000)) == ticks // 1000 * 1000
    )
