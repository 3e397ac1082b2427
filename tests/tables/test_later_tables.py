"""A model reads a later table as it read its training table, and writes it back as it was."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from kriglet import LeastSquares, load, save
from kriglet.app.predicting.new_rows import open_rows
from kriglet.app.predicting.predictions import write_predictions
from kriglet.app.predicting.request import Request
from kriglet.app.tables.options import ReadOptions


def column(cells, delimiter=",", y=None):
    table = pd.DataFrame({"x": cells} | ({} if y is None else {"y": y}))
    return table.assign(one=1).to_csv(index=False, sep=delimiter).encode()


def workbook(rows, formats=(), merged=()):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in book.active.iter_rows(min_row=2):
        for cell, number_format in zip(cells, formats, strict=False):
            cell.number_format = number_format
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(buffer)
    return buffer.getvalue()


def parquet(x, y=None):
    return pd.DataFrame({"x": x, "one": 1} | ({} if y is None else {"y": y})).to_parquet()


@pytest.fixture
def predict(read, tmp_path):
    def predict(training, later, options=None, output="out.csv", **request):
        data = read(training, options=options)
        save(LeastSquares().fit(data.X, data.y), tmp_path / "model")
        (tmp_path / "later").write_bytes(later)
        model, path = load(tmp_path / "model"), tmp_path / output
        with open_rows(tmp_path / "later", ReadOptions(), model, Request(**request)) as rows:
            write_predictions(model, Request(**request), rows, path)
        return pd.read_csv(path) if output.endswith("csv") else openpyxl.load_workbook(path).active

    return predict


Y = [1, 2, 4]
PERCENTS = column(["10%", "20%", "40%"], y=Y)
FORMATTED = workbook([["x", "one"], [0.3, 1]], ["0%"])
HOURS = pd.to_timedelta(Y, "h")
LATER_THREE = {
    "percent, then a format": (PERCENTS, FORMATTED),
    "percent, then a sheet's fraction": (PERCENTS, workbook([["x", "one"], [0.3, 1]])),
    "percent, then no sign": (PERCENTS, column([30])),
    "a format, then percent": (
        workbook([["x", "y"], [0.1, 1], [0.2, 2], [0.4, 4]], ["0.0%"]),
        column(["30%"]),
    ),
    "fractions, then percent": (column([0.1, 0.2, 0.4], y=Y), column(["30%"])),
    "no sign, then a format": (column([10, 20, 40], y=Y), FORMATTED),
    "decimal comma": (column(["1,0", "2,0", "4,0"], ";", Y), column(["3,000"])),
    "decimal comma, then a point": (column(["1,0", "2,0", "4,0"], ";", Y), column(["3.000"])),
    "month first": (
        column(["1/1/2024", "1/2/2024", "1/14/2024"], y=[1, 2, 14]),
        column(["1/3/2024"]),
    ),
    "zone": (
        column([f"2024-01-01T0{hour}:00+09:00" for hour in Y], y=Y),
        column(["2024-01-01 03:00"]),
    ),
    "durations": (parquet(HOURS.as_unit("ns"), Y), parquet((3 * HOURS[:1]).as_unit("s"))),
    "durations, then a clock": (parquet(HOURS, Y), column(["3:00:00"])),
}


@pytest.mark.parametrize("case", LATER_THREE)
def test_later_table_is_read_on_the_same_scale(predict, case):
    assert predict(*LATER_THREE[case])["prediction"].tolist() == pytest.approx([3], abs=1e-6)


def test_fractions_in_text_after_percentages_are_refused(predict):
    with pytest.raises(ValueError, match=r"'0\.3', which may be a fraction or a percentage"):
        predict(PERCENTS, column([0.3]))


def test_codes_for_missing_are_remembered(predict):
    training = column([1, 2, 6, -200], y=[1, 2, 6, 3])
    found = predict(training, column([-200.0, np.nan]), ReadOptions(missing=("-200",)))
    assert found["prediction"].tolist() == pytest.approx([3, 3])


def test_results_have_the_digits_that_their_sd_warrants(predict):
    x, y = np.array([1, 2, 3, 5, 6, 7]), np.array([0.1, 0.4, 0.5, 0.6, 1.3, 0.9])
    (row,) = predict(column(x, y=1000 + y), column([4.1])).itertuples()
    exact, sd = LeastSquares().fit(x[:, None], y).predict([[4.1]], return_std=True)
    assert 0.1 < sd[0] < 1
    assert (row.prediction, row.sd) == (round(1000 + exact[0], 5), round(sd[0], 5))


def test_reasons_are_added_on_request(predict):
    found = predict(PERCENTS, column(["20%", "900%"]), reasons=True)
    assert found["unfamiliar"].tolist() == ["no", "yes"]
    assert "x' is far outside" in found["unfamiliar_reason"][1]


def test_cells_pass_from_sheet_to_sheet(predict):
    row = [0.3, 1, "4100", True, datetime.datetime(2023, 5, 1, 8, 30), datetime.time(6, 15)]
    row += [datetime.timedelta(hours=26), "#N/A"]
    formats = ["0%", '"$"0.00', "@", "General", "dd/mm/yy hh:mm", "hh:mm", "[h]:mm", "General"]
    later = workbook([["x", "one", *"abcdef"], row], formats)
    cells = predict(PERCENTS, later, output="out.xlsx")[2][:8]
    assert [(c.value, type(c.value)) for c in cells] == [(value, type(value)) for value in row]
    assert [cell.number_format for cell in cells] == formats


def test_merged_cells_are_filled_down(read):
    rows = [["plot", "y"], ["a", 1], [None, 2], ["b", 3], [None, 4], [None, 5]]
    plots = read(workbook(rows, merged=["A2:A3", "A4:A5"])).X["plot"]
    assert plots.tolist() == ["a", "a", "b", "b", np.nan]


def test_formula_without_a_value_is_named_where_it_is_needed(read):
    content = workbook([["x", "z", "y"], [1, "=A2*2", 1], [2, "=A3*2", 2], ["Total", 0, "=C2+C3"]])
    with pytest.raises(ValueError, match="line 2, column 'z', holds a formula with no saved value"):
        read(content)
    assert read(content, drop=("z",)).y.tolist() == [1, 2]


@pytest.mark.parametrize("index", [pd.date_range, pd.period_range])
def test_index_of_dates_is_an_input(read, index):
    table = pd.DataFrame({"y": Y}, index=index("2024-01-01", periods=3, freq="D"))
    assert read(table.to_parquet()).X["unnamed index"].dt.day.tolist() == [1, 2, 3]


@pytest.mark.parametrize("length", [3_000_000, 20_000_000])
def test_an_endless_line_is_refused(read, predict, length):
    content = b"x,one,y\n" + b"1," * (length // 2)
    for attempt in (read, lambda later: predict(PERCENTS, later)):
        with pytest.raises(ValueError, match="more than 2,000,000 characters"):
            attempt(content)


def test_na_among_labels_is_a_label_and_meets_the_blank_that_pandas_makes_of_it(read):
    data = read("region,y\n" + "NA,9\nEU,5\n" * 3)
    assert data.reading.columns[0].levels == ("EU", "NA")
    model = LeastSquares().fit(data.X, data.y)
    assert model.predict(pd.DataFrame({"region": ["NA", None, "EU"]})) == pytest.approx([9, 9, 5])
    assert read("region,y\n" + "NA,9\n,7\nEU,5\n" * 3).reading.columns[0].levels == ("", "EU", "NA")
