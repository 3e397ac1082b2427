"""`kriglet compare --horizon`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, backtest


@pytest.fixture
def sales(kriglet):
    months = pd.date_range("2021-01-01", periods=30, freq="MS")
    index = pd.MultiIndex.from_product([[7, 12], ["<b>tea", "milk"], months])
    table = index.to_frame(index=False, name=["store", "item", "month"])
    usual = np.repeat([50, 300, 120, 80], 30) * np.exp(0.2 * np.sin(table.month.dt.month / 2))
    table["sales"] = (usual * np.random.default_rng(0).lognormal(0, 0.03, 120)).round(2)
    table.to_csv("sales.csv", index=False)
    return table


def test_its_scores_are_the_librarys(kriglet, sales):
    line = "compare sales.csv -t sales --horizon 3 --folds 2 --models gp,seasonal-naive --json"
    record = json.loads(kriglet(line).out)["backtest"]
    rows = backtest(GaussianProcess(), sales.drop(columns="sales"), sales.sales, 3, origins=2)
    for name, keys in {"step": "step", "origin": "origin", "series": ["store", "item"]}.items():
        scores = pd.DataFrame(record[f"by_{name}"])[["mae", "naive_mae", "coverage"]]
        expected = rows.groupby(keys)[["abs_error", "naive_abs_error", "covered"]].mean()
        np.testing.assert_allclose(np.sort(scores, axis=0), np.sort(expected, axis=0), rtol=1e-3)
    assert {"store": "7", "item": "milk"} in [each["series"] for each in record["by_series"]]


def test_the_terminal_and_the_report_show_each_table(kriglet, sales):
    line = "compare sales.csv -t sales --series store,item --horizon 4 --folds 1 --report r.html"
    shown, page = kriglet(f"{line} --models ridge,seasonal-naive").out, Path("r.html").read_text()
    for text in ("By periods ahead", "By origin", "2023-02-01", "12 / milk", "Naive MAE"):
        assert text in shown and text in page
    assert "<b>tea" not in page


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("sales.csv -t sales --horizon 10", 1, "--horizon is too long"),
        ("sales.csv -t sales --horizon 10", 1, "or for fewer with --folds"),
        ("sales.csv -t sales --horizon 2 --time none", 2, "cannot be combined"),
        ("sales.csv -t sales --folds 1", 2, "give 2 or more"),
        ("houses.csv -t price --use town --horizon 2", 1, "needs a time"),
    ],
)
def test_refusals(kriglet, sales, options, status, message):
    assert message in kriglet(f"compare {options}", status).err
