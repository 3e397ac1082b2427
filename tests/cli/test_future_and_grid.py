"""Series and maps: the options that name their columns, and predictions without a table."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kriglet import load


def table_of(outcome):
    return pd.read_csv(io.StringIO(outcome.out))


@pytest.fixture
def shops(kriglet):
    rng, step = np.random.default_rng(0), np.tile(np.arange(30), 2)
    table = pd.DataFrame({"shop": np.repeat([7, 12], 30), "price": rng.uniform(size=60)})
    table["month"] = pd.date_range("2021-01-01", periods=30, freq="MS")[step]
    table["sales"] = table.shop * (10 + 3 * np.sin(step * np.pi / 6)) + rng.normal(size=60)
    table.to_csv("shops.csv", index=False)


def test_forecast_of_a_panel(kriglet, shops):
    fitted = kriglet("fit shops.csv -t sales --time month --series shop -o model")
    assert "between the data" in fitted.out
    assert "in forecasts up to" in fitted.out
    outcome = kriglet("predict model --ahead 2 --plot fan.png")
    rows, model = table_of(outcome), load("model")
    assert rows.shop.tolist() == [12, 12, 7, 7]
    assert rows.month.tolist() == ["2023-07-01", "2023-08-01"] * 2
    np.testing.assert_allclose(rows.prediction, model.predict(model.future(2)), rtol=1e-4)
    assert "The future of 'price' is not known" in outcome.err
    assert Path("fan.png").read_bytes().startswith(b"\x89PNG")
    totals = table_of(kriglet("predict model --ahead 2 --total --by shop")).set_index("shop")
    assert totals.total[7] == pytest.approx(rows.prediction[2:].sum(), rel=1e-3)
    assert "fit it with --coordinates" in kriglet("predict model --grid 5", 1).err


@pytest.mark.parametrize("option", ["", "--components", "--total --by shop"])
def test_a_plan_is_drawn_as_it_is_written(kriglet, shops, monkeypatch, option):
    table = pd.read_csv("shops.csv").assign(days=lambda rows: rows.shop + rows.index % 3)
    table.assign(sales=table.sales * table.days).to_csv("shops.csv", index=False)
    kriglet("fit shops.csv -t sales --series shop --exposure days -o model")
    plan = load("model").future(3).assign(price=0.5, days=[5, 10, 20, 1, 2, 4])
    plan.rename(columns={"days": "open"})[::-1].to_csv("plan.csv", index=False)
    figures = []
    monkeypatch.setattr("kriglet.app.cli.predict.write_plot", lambda each, _: figures.append(each))
    kriglet(f"predict model plan.csv --exposure open --plot fan.png {option}")
    expected = load("model").predict(plan, exposure=plan.days)
    if option == "--components":
        drawn = [axes.lines[-1].get_ydata()[-3:] for axes in figures[0].axes]
        np.testing.assert_allclose(np.sum(drawn, axis=0), expected[:3])
        return
    small, large = figures[0].axes
    np.testing.assert_allclose(
        np.r_[large.lines[0].get_ydata(), small.lines[0].get_ydata()], expected
    )
    np.testing.assert_allclose(small.lines[1].get_ydata(), (table.sales * table.days)[:30])


def test_components_of_a_forecast(kriglet, shops):
    kriglet("fit shops.csv -t sales --time month --series shop -o model")
    rows = table_of(kriglet("predict model --ahead 3 --components --plot parts.png"))
    total = rows.trend + rows.yearly + rows.other_inputs
    np.testing.assert_allclose(total, rows.prediction, rtol=1e-3)
    assert Path("parts.png").read_bytes().startswith(b"\x89PNG")
    assert "cannot be combined" in kriglet("predict model --ahead 3 --components --total", 2).err
    kriglet("fit shops.csv -t sales --drop month -o timeless")
    assert "has no time" in kriglet("predict timeless shops.csv --components", 2).err


def test_rows_without_their_date_get_advice(kriglet, shops):
    kriglet("fit shops.csv -t sales -o model --model least-squares")
    pd.read_csv("shops.csv").drop(columns="month").to_csv("new.csv", index=False)
    assert "or fit again with --drop 'month'" in kriglet("predict model new.csv", 1).err


def test_naive_forecast_finds_the_series_that_is_plain_to_see(kriglet, shops):
    line = "compare shops.csv -t sales --time month --models seasonal-naive --json"
    named, found, ignored = (
        json.loads(kriglet(f"{line} --folds 2 {option}").out)["models"]
        for option in ("--series shop", "--categorical shop", "--series none")
    )
    assert named[0]["rmse"] == found[0]["rmse"] < 2 < ignored[0]["rmse"]


def test_blank_series_is_refused(kriglet, shops):
    pd.read_csv("shops.csv").assign(shop="").to_csv("shops.csv", index=False)
    assert "blank in every row" in kriglet("fit shops.csv -t sales --series shop -o model", 1).err


def test_time_may_only_order_the_rows_of_a_comparison(kriglet, shops):
    line = "compare shops.csv -t sales --time month --drop month --models gp --folds 2 --json"
    assert list(json.loads(kriglet(line).out)["inputs"]) == ["shop", "price"]


def test_grid_across_the_date_line_keeps_the_datas_longitudes(kriglet):
    rng = np.random.default_rng(0)
    east, north = rng.uniform(170, 190, 50), rng.uniform(-5, 5, 50)
    table = pd.DataFrame({"lon": (east + 180) % 360 - 180, "lat": north, "hours": 2.0})
    table.assign(y=2 * east + rng.normal(0, 0.1, 50)).to_csv("sea.csv", index=False)
    kriglet("fit sea.csv -t y --coordinates lat,lon --exposure hours -o model")
    drawn = kriglet("predict model --grid 8 --plot map.svg")
    assert not drawn.out and "add -o FILE" in drawn.err
    rows = table_of(kriglet("predict model --grid 8 --plot map.svg -o -"))
    assert rows.lon.abs().between(170, 180).all()
    np.testing.assert_allclose(rows.prediction, rows.hours * (rows.lon % 360), atol=3)
    assert "<svg" in Path("map.svg").read_text()
    assert "fit it with --time" in kriglet("predict model --ahead 5", 1).err


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("predict model", 2, "one of TABLE, --ahead and --grid"),
        ("predict model new.csv --ahead 3", 2, "one of TABLE, --ahead and --grid"),
        ("predict model --grid 9 --plot a.csv", 2, "the formats are"),
        ("predict model --grid 9 --plot a.png -o ./a.png", 2, "another file"),
        ("predict model --ahead 9 --sheet one", 2, "needs TABLE"),
        ("fit houses.csv -t price -o m --model ridge --time sold", 2, "needs --model gp"),
        ("compare houses.csv -t price --drop sold --models seasonal-naive", 2, "needs --time"),
        ("fit houses.csv -t price -o m --time sold --drop sold", 1, "--drop cannot have it"),
        ("fit houses.csv -t price -o m --coordinates area", 1, "needs two columns"),
        ("fit houses.csv -t price -o m --coordinates area,town", 1, "line 2, column 'town'"),
        ("fit houses.csv -t price -o m --series town --drop sold", 1, "--series needs a time"),
        ("fit houses.csv -t price -o m --time area --holidays US", 1, "--holidays needs a --time"),
        ("compare houses.csv -t price --holidays Narnia", 1, "--holidays must be the code"),
    ],
)
def test_misuse_is_explained(kriglet, line, status, message):
    assert message in kriglet(line, status).err
