"""A series' report shows its forecast, and a map's its maps."""

import numpy as np
import pandas as pd
from samples import as_dataset

from kriglet.app.compare.comparison import compare
from kriglet.app.compare.folds import cross_validation
from kriglet.app.models.catalog import Settings
from kriglet.app.report.comparison import comparison_page

RNG = np.random.default_rng(0)


def page_for(table, models, **roles):
    plan = cross_validation(as_dataset(table, "y", **roles), folds=2)
    return comparison_page(compare(plan, models, Settings()))


def test_series():
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=50), "rain": RNG.random(50)})
    table["y"] = np.arange(50) + 9 * (table.day.dt.day_of_week > 4) + RNG.normal(size=50)
    page = page_for(table, ["seasonal-naive", "gp"], time="day")
    assert "forecast of the next 10 periods" in page
    assert "The future of rain is taken as unknown" in page
    assert "Simply repeating the latest season missed by 1" in page
    assert 'id="map"' not in page


def test_map():
    table = pd.DataFrame(RNG.uniform(0, 9, (60, 2)).round(), columns=["lon", "lat"])
    table["y"] = table.lon + table.lat / 10 + RNG.normal(0, 0.01, 60)
    page, top = page_for(table, ["gp"]), table.loc[table.y.idxmax()]
    assert f"<strong>lon and lat</strong>: y is highest near ({top.lon:g}; {top.lat:g})" in page
    assert all(f'id="{part}"' in page for part in ("map", "variogram"))
    assert "km from the data" in page
    assert 'id="effects"' not in page
