"""The tutorials on forecasts and maps run, and show what their text says."""

import re
from pathlib import Path

import numpy as np
import pytest

TUTORIALS = Path(__file__).resolve().parents[2] / "docs" / "tutorials"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_page(name):
        page, names = (TUTORIALS / name).read_text(encoding="utf-8"), {}
        for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
            exec(block, names)
        return names

    return run_page


def test_forecast(run):
    names = run("forecast.md")
    rows = names["forecast"].merge(names["later"], on=["shop", "month", "promotion"])
    assert len(rows) == 24
    assert np.mean(abs(rows.sales_x / rows.sales_y - 1)) < 0.07
    assert rows.sales_y.between(rows.lower, rows.upper).mean() > 0.8
    np.testing.assert_allclose(names["half_year"].total, rows.groupby("shop").sales_y.sum(), 0.1)
    lower, upper = names["model"].predict_interval(names["model"].future(6))
    assert np.mean(upper - lower) > np.mean(rows.upper - rows.lower)


def test_map(run):
    names = run("map.md")
    grid = names["grid"]
    truth = names["true_lead"](grid)
    assert np.median(abs(grid.lead / truth - 1)) < 0.1
    assert (grid.chance[truth > 200] > 0.05).all()
    assert (grid.chance[truth < 60] < 0.05).mean() > 0.95
