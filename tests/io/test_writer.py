"""Tables that are written keep their values."""

import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from infotree.io.writer import as_csv, write_table


def through_xlsx(values, folder):
    path = write_table(pd.DataFrame({"remark": pd.Series(values, dtype=object)}), folder / "t.xlsx")
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_name("table", load_merged_cells=False)
    return [cell for (cell,) in sheet.to_python()]


def test_text_comes_back_from_xlsx_as_it_was(tmp_path):
    texts = [
        "_x0020_",
        "_x005F_x0041_",
        "_x0041\x01",
        "a\rb\nc",
        " a ",
        "=1+1",
        "#N/A",
        "é" * 32_767,
    ]
    assert through_xlsx(texts, tmp_path) == ["remark", *texts]
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert {cell.data_type for cell in cells} == {"s"}


def test_what_a_cell_would_alter_is_written_as_text(tmp_path):
    odd = [np.inf, -np.inf, 10**17 + 1, dt.date(1850, 1, 2), pd.Timestamp("2024-01-01", tz="UTC")]
    usual = [1.5, 7, True, dt.date(2024, 1, 2)]
    assert through_xlsx(odd + usual, tmp_path)[1:] == [*map(str, odd), *usual]


@pytest.mark.parametrize(
    ("text", "fault"), [("a\uffff", "U.FFFF"), ("a" * 40_000, "32,767")], ids=len
)
def test_what_xlsx_cannot_hold_is_refused_by_name(text, fault, tmp_path):
    with pytest.raises(ValueError, match=f"'remark'.*{fault}"):
        through_xlsx([text], tmp_path)
    assert not list(tmp_path.iterdir())


def test_csv_holds_no_formula():
    with pytest.warns(UserWarning, match="apostrophe"):
        assert as_csv(pd.DataFrame({"a": ["=1+1", "-2"]})) == "a\n'=1+1\n-2\n"
