"""The tutorials on forecasts and maps run, and show what their text says."""

import numpy as np
import pytest


def test_forecast(run_page):
    with pytest.warns(UserWarning, match="leaves out 1 series.*12 / coffee"):
        names = run_page("tutorials/forecast.md")
    earlier, order = names["earlier"], names["order"]
    assert earlier.abs_error.mean() < 0.7 * earlier.naive_abs_error.mean()
    assert earlier.covered.mean() > 0.88
    rows = names["forecast"].merge(names["later"], on=["store", "item", "week", "price"])
    assert len(rows) == 5 * 13
    easter = rows[(rows.item == "eggs") & (rows.week == "2024-03-25")]
    np.testing.assert_allclose(easter.units_x, easter.units_y, rtol=0.25)
    eggs = names["parts"].query("store == 7 and item == 'eggs'").set_index("week")
    assert list(eggs[["other inputs", "holidays"]].idxmax().dt.day) == [18, 25]
    by_item = rows.groupby("item")[["units_y", "upper"]].sum()
    np.testing.assert_allclose(order.total, by_item.units_y, rtol=0.12)
    assert (order.total < order["q0.95"]).all() and (order["q0.95"] < by_item.upper).all()


def test_map(run_page):
    names = run_page("tutorials/map.md")
    grid, averages = names["cells"], names["averages"]
    truth = names["true_lead"](grid)
    assert np.median(abs(grid.lead / truth - 1)) < 0.1
    assert (grid.chance_above[truth > 220] > 0.05).all()
    assert (grid.chance_above[truth < 60] < 0.05).mean() > 0.95
    assert truth.groupby(grid.area).mean().between(averages.lower, averages.upper).all()
    assert averages.lower["village"] > 200 > averages.upper["woods"]
