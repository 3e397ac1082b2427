"""However a table was saved, it reads as the clean file does."""

import gzip
import io
import sys
from datetime import date, timedelta

import openpyxl
import pandas as pd
import pytest
from samples import houses
from shared_data import DATA, needs_shared

from kriglet.app.tables import cells, limits
from kriglet.app.tables.formats.xlsx import xlsx_sheets
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.roles import Roles
from kriglet.app.tables.training import read_training

TABLE = houses(30)
CLEAN = TABLE.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)


def saved(method, **options):
    buffer = io.BytesIO()
    getattr(TABLE, method)(buffer, **options)
    return buffer.getvalue()


def dated(spelling):
    return TABLE.to_csv(index=False, date_format=spelling)


VARIANTS = {
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "bars": TABLE.to_csv(index=False, sep="|"),
    "aligned": TABLE.to_string(index=False),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "thousands": TABLE.assign(price=TABLE.price.map("{:,}".format)).to_csv(index=False),
    "currency": TABLE.assign(price=TABLE.price.map("${:,}".format)).to_csv(index=False),
    "units": TABLE.assign(area=TABLE.area.map("{} m²".format)).to_csv(index=False),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n", 3),
    "title": "Sales of 2021, by town\n\nprice\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "row of units": f"{HEADER}\n,,m2,count,CHF\n{BODY}",
    "row of dashes": f"{HEADER}\n,,-,-,-\n{BODY}",
    "remarks": CLEAN + "Total,,3400,90,31000\n\nSource: land register\n",
    "row numbers": TABLE.to_csv(),
    "row numbers of R": TABLE.set_axis(range(1, 31)).to_csv(
        sep=" ", index_label=False, na_rep="NA"
    ),
    "header of NumPy": "# " + TABLE.to_csv(index=False, sep=" ", na_rep="nan"),
    "totals": CLEAN + "Total,,3400,90,31000\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "NA": TABLE.to_csv(index=False, na_rep="NA"),
    "question marks": TABLE.to_csv(index=False, na_rep="?"),
    "stray spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("Bern", "BERN", 1),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "dotted": dated("%d.%m.%Y"),
    "month name": dated("%d %b %Y"),
    "long date": dated("%B %d, %Y"),
    "with a time": dated("%m/%d/%Y %I:%M %p"),
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": saved("to_excel", index=False, startrow=2),
    "Parquet": saved("to_parquet"),
}


def assert_is_table(data):
    inputs = data.X.reset_index(drop=True).astype({"town": str})
    pd.testing.assert_frame_equal(inputs, TABLE.drop(columns="price"), check_dtype=False)
    assert data.y.tolist() == TABLE.price.tolist()
    assert not any("without a value" in note for note in data.reading.notes)


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_gives_the_clean_result(read, variant):
    assert_is_table(read(VARIANTS[variant], "price"))


def test_standard_input(monkeypatch):
    piped = io.TextIOWrapper(io.BufferedReader(io.BytesIO(VARIANTS["gzip"])))
    monkeypatch.setattr(sys, "stdin", piped)
    assert_is_table(*read_training("-", Roles("price")))


def test_chunks_join_up(read, monkeypatch):
    monkeypatch.setattr(cells, "CHUNK_CELLS", 1)
    data = read("x,y\n" + "".join(f"{i % 7},{i}\n" for i in range(450)))
    assert data.y.tolist() == list(range(450))
    assert data.X.index.tolist() == list(range(2, 452))


def test_columns_without_a_header_are_numbered(read):
    data = read(BODY, "column5")
    assert list(data.X) == ["column1", "column2", "column3", "column4"]
    assert data.y.tolist() == TABLE.price.tolist()


def test_header_may_hold_numbers(read):
    assert list(read("400,402,y\n1,2,3\n4,5,6\n").X) == ["400", "402"]


def test_repeated_names_are_numbered(read):
    assert list(read("x,x,y\n1,2,3\n4,5,6\n").X) == ["x", "x (2)"]


def test_a_category_called_total_is_not_a_row_of_totals(read):
    assert len(read("firm,y\nTotal,1\nShell,2\nTotal,3\n")) == 3


@pytest.mark.parametrize(
    ("label", "encoding"), [("CO₂", "utf-8"), ("Δt", "utf-8"), ("°C", "cp1252"), ("€", "cp1252")]
)
def test_text_need_not_look_like_prose(read, label, encoding):
    content = f"{label},y\n" + f"{label},2\n" * 40
    assert set(read(content.encode(encoding)).X[label]) == {label}


def test_other_encodings_are_read_on_request(read):
    content = "город,y\nОмск,1\nТула,2\n".encode("cp1251")
    data = read(content, options=ReadOptions(encoding="cp1251"))
    assert data.X["город"].tolist() == ["Омск", "Тула"]


def test_sheet_is_chosen_and_the_others_named(read):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["A cover page"])
    for title, last in (("Spring", 1), ("Autumn", 2)):
        sheet = book.create_sheet(title)
        for row in (["x", "y"], [1.234, 0], [None, last]):
            sheet.append(row)
    book.save(buffer)
    first = read(buffer.getvalue())
    assert first.y.tolist() == [0, 1]
    assert "'Autumn'" in first.reading.notes[0]
    second = read(buffer.getvalue(), options=ReadOptions(sheet="autumn", decimal=","))
    assert second.y.tolist() == [0, 2]
    assert second.X["x"].iloc[0] == 1.234


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("x,z,y\n1,2,3\n4,5\n7,8,9\n", "line 3 has 2 cells, but the table has 3"),
        ("x,y\n1,2\n4,5,6\n7,8\n", "line 3 has 3 cells"),
        ('x,y,note\n1,2,"open\n3,4,b\n5,6,c\n', "line 2: a quotation mark is not closed"),
        ('y,note\n2,"open\n4,b\n', "line 2: a quotation mark is not closed"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (VARIANTS["gzip"][:-20], "damaged or cut short"),
        (VARIANTS["xlsx"][:-200], "damaged"),
        (VARIANTS["Parquet"][:-200], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "damaged or protected by a password"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_faulty_file_is_refused_by_name(read, content, message):
    with pytest.raises(ValueError, match=f"table: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("what", "limit"),
    [("bytes", 500), ("rows", 20), ("columns", 4), ("cells", 99), ("categories", 2)],
)
@pytest.mark.parametrize("variant", ["CRLF", "gzip", "xlsx", "Parquet"])
def test_limits(read, monkeypatch, variant, what, limit):
    monkeypatch.setitem(limits.LIMITS, what, limit)
    with pytest.raises(ValueError, match=f"more than {limit} {what}"):
        read(VARIANTS[variant], "price")


@needs_shared
def test_raw_auto_mpg_equals_its_csv():
    raw, clean = (
        read_training(DATA / "tables" / name, Roles("mpg"))[0]
        for name in ("auto-mpg.data", "auto_mpg.csv")
    )
    pd.testing.assert_frame_equal(raw.X, clean.X)
    assert raw.X["horsepower"].isna().sum() == 6
    assert list(raw.reading.left_out) == ["car_name"]


@needs_shared
def test_ames_keeps_its_category_none():
    (data,) = read_training(DATA / "tables" / "ames.csv", Roles("SalePrice"))
    assert (data.X["Mas Vnr Type"] == "None").sum() == 1752
    assert list(data.reading.left_out) == ["Order", "PID"]


def test_openpyxl_keeps_the_private_names_that_the_xlsx_reader_uses():
    """If this fails, mend formats/xlsx.py: users would be told that their workbooks are damaged."""
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["text", 2.5, None, date(2024, 3, 1), timedelta(hours=30)])
    book.active.merge_cells("A1:A2")
    book.save(buffer)
    (sheet,) = xlsx_sheets(buffer).values()
    assert next(sheet.rows()) == (1, {1: "text", 2: "2.5", 4: "2024-03-01", 5: "30:00:00"})
    assert sheet.marks().merges == {(1, 1): 2}


def test_numbers_that_pandas_saved_as_a_category_are_one(read):
    buffer = io.BytesIO()
    pd.DataFrame({"grade": pd.Categorical([1, 2, 7] * 8), "y": range(24)}).to_parquet(buffer)
    assert read(buffer.getvalue()).X.grade.dtype == "category"
