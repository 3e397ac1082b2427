"""`kriglet fit`, then `kriglet predict`."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import houses
from shared_data import DATA, needs_shared

from kriglet import GaussianProcess, LeastSquares, RidgeNeighborsCV, load, save
from kriglet.app.tables import cells

QUICK_FIT = "fit houses.csv -t price --model least-squares -o model"
TRAINING, NEW = houses(50), houses(20, seed=1)


def parsed(outcome):
    return pd.read_csv(io.StringIO(outcome.out))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("gp", GaussianProcess), ("lmnn", RidgeNeighborsCV), ("least-squares", LeastSquares)],
)
def test_commands_give_the_librarys_answers(kriglet, name, kind):
    kriglet(f"fit houses.csv --target price --model {name} -o model")
    table = parsed(kriglet("predict model new.csv --level 0.8 --quantile .1,.5 --exceed 1200"))
    added = ["prediction", "sd", "lower", "upper", "q0.1", "q0.5", "p_above_1200"]
    assert list(table) == [*NEW, *added, "unfamiliar"]
    each = kind().fit(TRAINING.drop(columns="price"), TRAINING.price).predict_distribution(NEW)
    expected = [each.mean, each.sd, each.quantile([0.1, 0.9, 0.1, 0.5]), 1 - each.cdf(1200)]
    np.testing.assert_allclose(table[added], np.column_stack(expected), rtol=1e-4, atol=1e-9)


def test_cells_stay_as_typed_and_rows_in_order(kriglet):
    kriglet(QUICK_FIT)
    header = ["Code", "ROOMS ", "area", "town", "sold", "note"]
    rows = [
        ["007", "NA", " 81,50", "bern", "31.01.2022", 'two\nlines; "quoted"'],
        ["1e5", "3", "9000", "Chur", "01.02.2022", "=1+1"],
    ]
    with Path("typed.csv").open("w", newline="", encoding="utf-16") as file:
        csv.writer(file, delimiter=";").writerows([header, *rows])
    outcome = kriglet("predict model typed.csv")
    written = list(csv.reader(io.StringIO(outcome.out)))
    assert [row[:6] for row in written] == [header, rows[0], [*rows[1][:5], "'=1+1"]]
    clean = pd.DataFrame({"sold": ["2022-01-31"], "town": "Bern", "area": 81.5, "rooms": np.nan})
    assert float(written[1][6]) == pytest.approx(load("model").predict(clean)[0], abs=0.01)
    assert written[2][-1] == "yes"
    assert "as unfamiliar" in outcome.err


def test_chunks_make_no_difference(kriglet, monkeypatch):
    kriglet(QUICK_FIT)
    houses(500, seed=2).to_csv("many.csv", index=False)
    whole = parsed(kriglet("predict model many.csv"))
    monkeypatch.setattr(cells, "CHUNK_CELLS", 1)
    pd.testing.assert_frame_equal(parsed(kriglet("predict model many.csv")), whole)


def test_late_error_leaves_no_file(kriglet, monkeypatch):
    kriglet(QUICK_FIT)
    Path("many.csv").write_text(houses(500).to_csv(index=False) + "2022-01-01,Bern,8O,3,1\n")
    monkeypatch.setattr(cells, "CHUNK_CELLS", 1)
    before = set(Path().iterdir())
    for name in ("out.csv", "out.xlsx"):
        assert "line 502, column 'area'" in kriglet(f"predict model many.csv -o {name}", 1).err
    assert set(Path().iterdir()) == before


def test_workbook_holds_what_the_csv_does(kriglet):
    kriglet(QUICK_FIT)
    assert kriglet("predict model new.csv -o out.xlsx").out == ""
    expected = parsed(kriglet("predict model new.csv")).astype({"sold": "datetime64[us]"})
    written = pd.read_excel("out.xlsx", engine="openpyxl")
    pd.testing.assert_frame_equal(written, expected, check_dtype=False)


def test_results_never_take_the_name_of_a_column(kriglet):
    kriglet(QUICK_FIT)
    kriglet("predict model new.csv -o once.csv")
    twice = parsed(kriglet("predict model once.csv"))
    assert twice["kriglet_prediction"].tolist() == twice["prediction"].tolist()


def test_one_column_of_dates_with_spaces(kriglet):
    kriglet(f"{QUICK_FIT} --use sold")
    Path("days.txt").write_text("sold\n31 Jan 2022\n1 Feb 2022\n")
    assert parsed(kriglet("predict model days.txt"))["sold"][1] == "1 Feb 2022"


def test_model_fitted_on_an_array_takes_columns_by_position(kriglet):
    X = np.column_stack([TRAINING.area, TRAINING.area**2])
    model = LeastSquares().fit(X, TRAINING.price)
    save(model, "model")
    np.savetxt("plain.txt", X)
    np.testing.assert_allclose(
        parsed(kriglet("predict model plain.txt")).prediction, model.predict(X), atol=0.01
    )


def test_typed_bounds_are_fitted_as_censored(kriglet):
    typed = TRAINING.price.astype(str).mask(TRAINING.price > 1500, ">1500")
    TRAINING.assign(price=typed).to_csv("capped.csv", index=False)
    assert "as censored" in kriglet("fit capped.csv -t price -o typed").err
    kriglet("fit houses.csv -t price --censor-high 1500 -o limited")
    predictions = load("typed").predict(NEW)
    np.testing.assert_allclose(predictions, load("limited").predict(NEW))
    assert predictions.max() > 1700


def test_known_errors_and_the_log_scale_reach_the_model(kriglet):
    TRAINING.assign(error=5.0).to_csv("measured.csv", index=False)
    kriglet("fit measured.csv -t price --noise-column error --log-target --keep-outliers -o model")
    assert load("model").get_params()["target_transform"] == "log"
    assert load("model").get_params()["outliers"] == "keep"
    NEW.iloc[[0, 0]].assign(error=[0, 200]).to_csv("two.csv", index=False)
    exact, rough = parsed(kriglet("predict model two.csv --noise-column error")).sd
    assert rough > max(exact, 190)


@needs_shared
@pytest.mark.parametrize(
    ("name", "target"),
    [("auto-mpg.data", "mpg"), ("ames.csv", "SalePrice"), ("mauna_loa_co2.csv", "co2")],
)
def test_real_tables_go_through_as_they_are(kriglet, name, target):
    kriglet(f"fit {DATA}/tables/{name} -t {target} --model lmnn -o model")
    table = parsed(kriglet(f"predict model {DATA}/tables/{name}"))
    assert table[target].corr(table.prediction) > 0.9
