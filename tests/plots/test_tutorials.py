"""The tutorials on forecasts and maps run, and show what their text says."""

import numpy as np


def test_forecast(run_page):
    names = run_page("tutorials/forecast.md")
    rows = names["forecast"].merge(names["later"], on=["shop", "month", "promotion"])
    assert len(rows) == 24
    assert np.mean(abs(rows.sales_x / rows.sales_y - 1)) < 0.07
    assert rows.sales_y.between(rows.lower, rows.upper).mean() > 0.8
    np.testing.assert_allclose(names["half_year"].total, rows.groupby("shop").sales_y.sum(), 0.1)
    lower, upper = names["model"].predict_interval(names["model"].future(6))
    assert np.mean(upper - lower) > np.mean(rows.upper - rows.lower)


def test_map(run_page):
    names = run_page("tutorials/map.md")
    grid, averages = names["cells"], names["averages"]
    truth = names["true_lead"](grid)
    assert np.median(abs(grid.lead / truth - 1)) < 0.1
    assert (grid.chance_above[truth > 220] > 0.05).all()
    assert (grid.chance_above[truth < 60] < 0.05).mean() > 0.95
    assert truth.groupby(grid.area).mean().between(averages.lower, averages.upper).all()
    assert averages.lower["village"] > 200 > averages.upper["woods"]
