"""What is written reads back the same, and a spreadsheet runs none of it."""

import csv
import datetime

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kriglet.app.tables.cells import open_cells
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.roles import Roles
from kriglet.app.tables.training import read_training
from kriglet.app.tables.writers import open_writer
from kriglet.encoding.days import NEVER_YEAR

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)
suffixes = pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet"])
finite = st.floats(allow_nan=False, allow_infinity=False, width=32)
# pandas 2 reads no date beyond the reach of its nanoseconds.
last_year = 2261 if pd.__version__.startswith("2.") else NEVER_YEAR - 1
days = st.dates(datetime.date(1901, 1, 1), datetime.date(last_year, 12, 31))
letters = st.characters(codec="utf-8") | st.sampled_from(list(',;"\t\r\n 0+=-'))


def write(path, columns):
    with open_writer(path, list(columns)) as writer:
        writer(pd.DataFrame(columns))
    return path


def text(*cells):
    return pd.array(list(cells), dtype="string[pyarrow]")


@suffixes
@quick
@given(cells=st.lists(st.text(letters, max_size=8), min_size=1, max_size=6))
def test_text_survives(tmp_path_factory, suffix, cells):
    path = tmp_path_factory.mktemp("trip") / f"table{suffix}"
    write(path, {"note": text(*cells), "y": [1.5] * len(cells)})
    with open_cells(path, ReadOptions(), ["note", "y"]) as table:
        back = table.whole()["note"].tolist()
    assert back == cells


@suffixes
def test_a_guard_is_no_part_of_a_name_or_a_label(tmp_path, suffix):
    cells = text("+Mg", "'+Mg", "-Mg", "=1+1", "'90s", "-5")
    path = write(tmp_path / f"table{suffix}", {"+salt": cells, "y": [1.5] * 6})
    with open_cells(path, ReadOptions(), ["+salt", "y"]) as table:
        assert table.whole()["+salt"].tolist() == ["+Mg", "+Mg", "-Mg", "=1+1", "'90s", "-5"]


@suffixes
@quick
@given(rows=st.lists(st.tuples(finite, days), min_size=1))
def test_numbers_and_dates_survive(tmp_path_factory, suffix, rows):
    numbers, days = map(list, zip(*rows, strict=True))
    path = tmp_path_factory.mktemp("trip") / f"table{suffix}"
    write(path, {"day": text(*map(str, days)), "y": numbers})
    real = ReadOptions(not_missing=tuple(f"{number:.15g}" for number in numbers))
    (data,) = read_training(path, Roles("y"), real)
    assert data.y.tolist() == pytest.approx(numbers, rel=1e-15, abs=0)
    assert data.X["day"].dt.date.tolist() == days


def test_csv_guards_formulas_and_leaves_numbers(tmp_path):
    risky, safe = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =x"], ["-5", "+1,5", "-", "-3%", "007"]
    path = write(tmp_path / "out.csv", {"=name": text(*risky, *safe)})
    with path.open(newline="") as file:
        written = [row[0] for row in csv.reader(file)]
    assert written == [f"'{cell}" for cell in ["=name", *risky]] + safe


def test_xlsx_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    cells = text("=1+1", "#N/A", "007", "12345678901234567890", "12", "1.50")
    sheet = openpyxl.load_workbook(write(tmp_path / "out.xlsx", {"=name": cells})).active
    assert [cell.value for cell in sheet["A"]] == ["=name", *cells[:4], 12, 1.5]
    assert [cell.data_type for cell in sheet["A"]] == ["s"] * 5 + ["n"] * 2
    assert sheet["A7"].number_format == "0.00"


def test_parquet_gives_each_column_the_type_that_fits_its_last_rows_too(tmp_path):
    columns = {
        "whole": (["1", ""], ["3"], "int64", [1, None, 3]),
        "real": (["1", "NA"], ["2.5"], "double", [1, None, 2.5]),
        "code": (["1", "NA"], ["007"], "string", ["1", "NA", "007"]),
        "day": (["", ""], ["2024-02-29"], "date32[day]", [None, None, datetime.date(2024, 2, 29)]),
        "no day": (
            ["2023-02-28", ""],
            ["2023-02-29"],
            "string",
            ["2023-02-28", None, "2023-02-29"],
        ),
    }
    with open_writer(tmp_path / "out.parquet", list(columns)) as writer:
        for part in (0, 1):
            writer(pd.DataFrame({name: text(*each[part]) for name, each in columns.items()}))
    table = pq.read_table(tmp_path / "out.parquet")
    for name, (*_, kind, values) in columns.items():
        assert (str(table[name].type), table[name].to_pylist()) == (kind, values)
