"""ARFF, workbooks and Parquet."""

import datetime
import re
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from scipy.io.arff import loadarff

from infotree.io import read_table
from infotree.io.arff import parse_arff

ARFF = r"""% A comment
@RELATION demo
@attribute id integer [0,9]
@attribute 'the sky' {sun, '?',
    "it's wet", unused}
@attribute note string
@attribute day date "dd/MM/yyyy 'at' HH:mm"
@data
001, '?', 'a,\'b\'\n%', '01/02/2024 at 10:30' % Another
2	?	NA	?
{1 "it's wet", 2 x}
{}
"""


def lists(table):
    return {name: [None if pd.isna(v) else v for v in table[name]] for name in table}


def test_arff(tmp_path):
    path = tmp_path / "demo.txt"
    path.write_text(ARFF)
    table = read_table(path)
    assert lists(table) == {
        "id": [1, 2, 0, 0],
        "the sky": ["?", None, "it's wet", "sun"],
        "note": ["a,'b'\n%", "NA", "x", None],
        "day": [pd.Timestamp(2024, 2, 1, 10, 30), None, None, None],
    }
    assert list(table["the sky"].cat.categories) == ["sun", "?", "it's wet", "unused"]
    assert table["id"].dtype == np.float64
    assert list(read_table(path, types={"id": "text"})["id"]) == ["001", "2", "0", "0"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2\t?", "2\thail", "Line 10: 'hail' in 'the sky' is not among"),
        ("2\t?", "two\t?", "Line 10: 'two' in 'id' is not a number"),
        ("2\t?", "2", "Line 10 has 3 values for 4"),
        ("\tNA", "\t'NA", "Line 10 opens a quote"),
        ("01/02", "31/02", "Line 9.*date format"),
        ("dd/MM", "dd/mm", "Line 7 repeats a field"),
        ("2 x", "4 x", "Line 11 names attribute 4"),
        ("{}", "{}, {2}", "row weight"),
        ("note string", "id string", "declares 'id' again"),
        ("note string", "note relational", "type 'relational'"),
        ("@data", "", "Line 9 should start with"),
    ],
)
def test_arff_refusals(old, new, message):
    with pytest.raises(ValueError, match=message):
        parse_arff(ARFF.replace(old, new))


def quote(text):
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text).replace("\n", r"\n").replace("\r", r"\r") + "'"


@given(st.data(), st.lists(st.text(), min_size=1, max_size=4, unique=True), st.booleans())
def test_arff_round_trip(data, levels, sparse):
    row = st.tuples(st.none() | st.floats(allow_nan=False), st.none() | st.sampled_from(levels))
    rows = data.draw(st.lists(row, max_size=5))
    text = (
        f"@relation r\n@attribute x real\n@attribute y {{{','.join(map(quote, levels))}}}\n@data\n"
    )
    for x, y in rows:
        cells = "?" if x is None else repr(x), "?" if y is None else quote(y)
        text += ("{{0 {}, 1 {}}}\n" if sparse else "{},{}\n").format(*cells)
    table = parse_arff(text)
    assert list(zip(*lists(table).values(), strict=True)) == rows
    assert list(table["y"].cat.categories) == levels


@given(st.lists(st.tuples(st.integers(0, len(ARFF)), st.text("{}'\",%? \n\\@d1", max_size=2))))
def test_damaged_arff_gives_a_table_or_a_refusal(edits):
    text = ARFF
    for place, piece in edits[:3]:
        text = text[:place] + piece + text[place + 1 :]
    try:
        assert len(parse_arff(text).columns) <= 4
    except ValueError as error:
        assert re.match(r"Line \d+|There is no @data", str(error))


@pytest.mark.parametrize("name", ["iris", "credit-g", "sonar", "diabetes"])
def test_arff_agrees_with_scipy(shared, name):
    path = shared / "data" / "uci" / f"{name}.arff"
    expected = pd.DataFrame(loadarff(path)[0]).map(lambda v: v.decode() if type(v) is bytes else v)
    assert lists(read_table(path)) == lists(expected)


def test_every_uci_table_has_its_published_shape(shared):
    listed = re.findall(
        r"\| (\S+\.arff) \| ([\d,]+) \| (\d+)", (shared / "data" / "SOURCES.md").read_text("utf-8")
    )
    assert len(listed) == 35
    for name, rows, columns in listed:
        shape = read_table(shared / "data" / "uci" / name).shape
        assert shape == (int(rows.replace(",", "")), int(columns))


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active.append(["Made by hand"])
    sheet = book.create_sheet("Data")
    for row in [
        [None, "A title"],
        [],
        [None, "id", "zip", "x", "typed", "day", "took", "ok", "group"],
        [None, 1, "007", 1.234, "1,5", datetime.date(2024, 2, 1), datetime.timedelta(2), True, "a"],
        [None, 2, 12, "#DIV/0!", "2,5", datetime.datetime(2024, 2, 1, 9), None, False, None],
    ]:
        sheet.append(row)
    sheet.merge_cells("I4:I5")
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_workbook(workbook):
    table = read_table(workbook)
    assert lists(table) == {
        "zip": ["007", "12"],
        "x": [1.234, None],
        "typed": [1.5, 2.5],
        "day": [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 2, 1, 9)],
        "took": [pd.Timedelta(days=2), None],
        "ok": [True, False],
        "group": ["a", "a"],
    }
    assert table.index.name == "id"
    assert "'Data'" in table.attrs["notes"][0]
    assert read_table(workbook, decimal=",")["x"].iloc[0] == 1.234


def test_choosing_a_sheet(workbook):
    assert list(read_table(workbook, sheet="About")) == list(read_table(workbook, sheet=0))
    with pytest.raises(ValueError, match=r"no sheet 'Other'.*'About', 'Data'"):
        read_table(workbook, sheet="Other")


def test_parquet_keeps_every_column_and_value(tmp_path):
    stored = {
        "id": [0, 1],
        "big": [2**53 + 1, None],
        "text": ["?", "NA"],
        "ok": [True, None],
        "price": [Decimal("0.30"), None],
        "day": [datetime.date(2024, 2, 1), None],
    }
    path = tmp_path / "t.parquet"
    parquet.write_table(pa.table(stored), path)
    expected = stored | {"price": [0.3, None], "day": [pd.Timestamp(2024, 2, 1), None]}
    assert lists(read_table(path)) == expected
    assert lists(read_table(path, types={"big": "text"}))["big"] == [str(2**53 + 1), None]


def test_a_named_index_in_parquet_is_a_column(tmp_path):
    pd.DataFrame({"k": ["x", "y"], "a": [5, 6]}).set_index("k").to_parquet(tmp_path / "t.parquet")
    assert lists(read_table(tmp_path / "t.parquet")) == {"k": ["x", "y"], "a": [5, 6]}


def test_truncated_files_are_refused(workbook, tmp_path):
    pd.DataFrame({"a": [5]}).to_parquet(tmp_path / "t.parquet")
    for path in (workbook, tmp_path / "t.parquet"):
        path.write_bytes(path.read_bytes()[:-40])
        with pytest.raises(ValueError, match="not a readable"):
            read_table(path)


@given(st.integers(0, 10_000), st.integers(0, 255))
def test_damaged_parquet_gives_a_table_or_a_refusal(tmp_path_factory, place, byte):
    data = bytearray(pd.DataFrame({"a": [5, 6], "b": ["x", None]}).to_parquet())
    data[place % len(data)] = byte
    path = tmp_path_factory.getbasetemp() / "damaged.parquet"
    path.write_bytes(data)
    try:
        assert read_table(path).shape[1] <= 2
    except ValueError as error:
        assert str(error).startswith("damaged.parquet: ") and str(error).endswith(".")


def test_arff_keeps_large_integers_apart():
    table = parse_arff(f"@attribute n integer\n@data\n{2**53}\n{2**53 + 1}\n?\n")
    assert lists(table) == {"n": [2**53, 2**53 + 1, None]}


def test_index_applies_to_typed_files(tmp_path):
    stored = {"k": [7, 8], "n": [-999, 2**53 + 1], "t": ["-", "a"], "c": pd.Categorical(["a", "-"])}
    pd.DataFrame(stored).to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", index=True)
    assert lists(table) == {"n": [-999, 2**53 + 1], "t": ["-", "a"], "c": ["a", "-"]}
