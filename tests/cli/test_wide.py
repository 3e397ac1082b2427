"""A sheet with a column for each month gives what its long form does, in every command."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd


def test_a_wide_table_is_its_long_one(kriglet):
    months = pd.period_range("2022-01", periods=10, freq="M").astype(str)
    sales = np.random.default_rng(0).normal([[100], [200]], 5, (2, 10)).round(1)
    wide = pd.DataFrame(sales, pd.Index(["A", "B"], name="shop"), months.rename("month"))
    wide.to_csv("wide.csv")
    wide.stack().rename("sales").to_csv("long.csv")
    assert "--wide" in kriglet("fit wide.csv -t sales -o model", status=1).err
    found = []
    for table in ("wide.csv --wide", "long.csv"):
        kriglet(f"fit {table} -t sales --model least-squares -o model")
        scores = kriglet(f"evaluate model {table}").out
        compared = kriglet(f"compare {table} -t sales --time month --models mean --json").out
        found.append(
            (
                kriglet("predict model long.csv").out,
                scores,
                json.loads(compared)["models"][0]["rmse"],
            )
        )
    assert found[0] == found[1]


def test_the_rows_of_a_short_wide_table_are_series(kriglet):
    Path("wide.csv").write_text(
        "region,shop,2024-01,2024-02,2024-03\nEast,A,101,99,103\nEast,B,211,202,203\nWest,C,52,50,49\n"
    )
    kriglet("fit wide.csv --wide -t sales -o model")
    forecast = pd.read_csv(io.StringIO(kriglet("predict model --ahead 1").out), index_col="shop")
    assert forecast.region.to_dict() == {"A": "East", "B": "East", "C": "West"}
    np.testing.assert_allclose(forecast.prediction, [101, 205, 50], rtol=0.1)
