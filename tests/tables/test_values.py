"""Cells become the values that their writer meant, or the reader says why it cannot tell."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.formats.source import Source
from kriglet.app.tables.options import ReadOptions
from kriglet.encoding.columns import Column


def table(*cells, delimiter=";"):
    return f"x{delimiter}y\n" + "".join(f'"{x}"{delimiter}{i}\n' for i, x in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1e3", "+.5", "7.", "−2"], [1000, 0.5, 7, -2]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1\u00a0234,5", "12"], [1234.5, 12]),
        (["1'234.50", "12,34,567.5"], [1234.5, 1234567.5]),
        (["12%", "3,5 %"], [12, 3.5]),
        (["-$5", "$1,200.5"], [-5, 1200.5]),
        (["3", "None", "-", "#DIV/0!", "4"], [3, np.nan, np.nan, np.nan, 4]),
    ],
)
def test_numbers(read, cells, expected):
    np.testing.assert_array_equal(read(table(*cells)).X["x"], expected)


@pytest.mark.parametrize(("mark", "expected"), [(",", [1.234, 5.678]), (".", [1234, 5678])])
def test_unclear_decimal_mark_is_asked_for(read, mark, expected):
    content = table("1,234", "5,678")
    with pytest.raises(ValueError, match=r"line 2, column 'x', holds '1,234'.*--decimal"):
        read(content)
    assert read(content, options=ReadOptions(decimal=mark)).X["x"].tolist() == expected


def test_one_column_settles_the_decimal_mark_of_another(read):
    assert read("x;y\n1.234;0,5\n5.678;2\n").X["x"].tolist() == [1234, 5678]


@pytest.mark.parametrize("slip", ["1O", "about 5", "inf", "1e999", "1,5", "<3"])
def test_one_slip_does_not_make_categories(read, slip):
    content = table("1.5", "2.5", slip, "4.5", "5.5")
    with pytest.raises(ValueError, match=f"line 4, column 'x', holds '{slip}'") as error:
        read(content)
    assert "--missing" not in str(error.value)  # each of these holds a result
    blanked = read(content, options=ReadOptions(missing=(slip,))).X["x"]
    assert blanked.isna().tolist() == [False, False, True, False, False]
    assert slip in read(content, categorical=("x",)).X["x"].tolist()


def test_another_unit_is_not_dropped_in_silence(read):
    with pytest.raises(ValueError, match="'5 mm'"):
        read(table(*[f"{i} m" for i in range(10)], "5 mm"))


def test_labels_that_start_with_digits_are_categories(read):
    assert read(table(*["1Fam"] * 40, "Duplex")).X["x"].iloc[0] == "1Fam"


def test_dates_in_mixed_spellings(read):
    spellings = ["2024-01-31", "31/01/2024", "31 Jan 2024", "January 31st, 2024", "2024/1/31"]
    spellings += ["31-Jan-24", "2024-01-31T00:00:00", "31.01.2024 00:00"]
    assert set(read(table(*spellings)).X["x"]) == {pd.Timestamp("2024-01-31")}


@pytest.mark.parametrize(("order", "month"), [("dmy", 2), ("mdy", 1)])
def test_unclear_order_of_day_and_month_is_asked_for(read, order, month):
    content = table("01/02/2024", "03/04/2024")
    with pytest.raises(ValueError, match=r"line 2.*'01/02/2024'.*--dates"):
        read(content)
    assert read(content, options=ReadOptions(dates=order)).X["x"].iloc[0].month == month


def test_impossible_date_is_named(read):
    with pytest.raises(ValueError, match=r"line 3.*'2024-02-30', which is not a date"):
        read(table("2024-01-30", "2024-02-30", "2024-03-30", "2024-04-30"))


def test_spellings_merge_unless_the_column_is_marked(read):
    content = table("AA", "AA", "Aa", "aa")
    merged = read(content)
    assert set(merged.X["x"]) == {"AA"}
    assert "'Aa', 'aa'" in merged.reading.notes[0]
    assert set(read(content, categorical=("x",)).X["x"]) == {"AA", "Aa", "aa"}


def trained(*columns, delimiter=";"):
    cells = SimpleNamespace(source=Source(iter(()), "", delimiter), names=["x"], notes=[])
    return ColumnReader(cells, ReadOptions(), columns)


def convert(reader, kind, *cells):
    chunk = pd.DataFrame({"x": cells}, dtype="string[pyarrow]")
    return reader.convert(chunk, {"x": kind})["x"].tolist()


def test_known_categories_are_recognised_however_a_spreadsheet_changed_them():
    reader = trained(Column("x", "category", ("020", "Pave")))
    labels = convert(reader, "category", "20", "20.0", " PAVE", "new")
    assert labels == ["020", "020", "Pave", "new"]


def test_a_later_chunk_is_read_as_an_earlier_one_was():
    numbers, dates = trained(Column("x", "number")), trained(Column("x", "date"))
    assert convert(numbers, "number", "0,5") == [0.5]
    assert convert(numbers, "number", "1.234") == [1234]
    with pytest.raises(ValueError, match=r"'0\.5'"):
        convert(numbers, "number", "0.5")
    convert(dates, "date", "1/31/2024")
    assert convert(dates, "date", "1/2/2024") == [pd.Timestamp("2024-01-02")]


@pytest.mark.skipif(pd.__version__.startswith("2."), reason="pandas 2 has no such date")
def test_a_date_that_stands_for_none_needs_the_users_word(read):
    content = table("2024-01-30", "2024-02-27", "9999-12-31", "2024-04-30")
    with pytest.raises(ValueError, match=r"line 4, column 'x', .* use --missing 9999-12-31;"):
        read(content)
    blank, real = (
        read(content, options=ReadOptions(**{option: ("9999-12-31",)})).X["x"]
        for option in ("missing", "not_missing")
    )
    assert blank.isna().tolist() == [False, False, True, False]
    assert real.max().year == 9999


def test_a_colon_is_a_blank_and_an_agencys_flags_are_dropped(read):
    values = read(table("1.5 b", ": ", "2.5 bp", ": c", "3.5 d", "4.5 ", "5.5 u", "6.5")).X["x"]
    assert values.fillna(0).tolist() == [1.5, 0, 2.5, 0, 3.5, 4.5, 5.5, 6.5]
    assert not read("x,y\n1,2 u\n2,3\n3,5\n").is_censored
    with pytest.raises(ValueError, match="'9 s', which is not a number"):
        read(table(*(f"{n} d" for n in range(12)), "9 s"))


def test_thousands_millions_and_billions_may_be_letters(read):
    assert read(table("168.31K", "1.2M", "950", "2B")).X["x"].tolist() == [168310, 1.2e6, 950, 2e9]
    assert read("x,y\n1,$50k\n2,$1.5M\n3,($20k)\n").y.tolist() == [5e4, 1.5e6, -2e4]
    assert read(table("290 K", "300 K", "310 K")).X["x"].tolist() == [290, 300, 310]
    with pytest.raises(ValueError, match="'12B', which is not a number"):
        read(table(*map(str, range(20)), "12B"))


def test_an_enormous_number_among_ordinary_ones_may_be_a_code(read):
    with pytest.raises(ValueError, match=r"--missing 1e\+31"):
        read(table("1", "2", "5", "1E31", "7"))
    assert len(read(table("1e15", "1e17", "1e19", "1e21"))) == 4
