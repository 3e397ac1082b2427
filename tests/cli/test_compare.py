"""`kriglet compare`."""

import json
from pathlib import Path

import numpy as np
import pytest
from samples import houses

from kriglet import LeastSquares
from kriglet.app.models.catalog import TITLES, heading

UNTIMED = TITLES.keys() - {"seasonal-naive"}


def test_verdict_and_table_on_stdout_and_the_rest_on_stderr(kriglet):
    outcome = kriglet("compare houses.csv --target price --folds 3 --report report.html")
    assert outcome.out.startswith("The Gaussian process predicts 'price' best")
    assert all(f"\n{heading(model)} " in outcome.out for model in UNTIMED)
    assert "warning: The rows are dated" in outcome.err
    assert "What each input does" in Path("report.html").read_text(encoding="utf-8")


def test_json_scores_a_test_table(kriglet):
    outcome = kriglet(
        "compare houses.csv -t price --test new.csv --models mean,least-squares --json"
    )
    record = json.loads(outcome.out)
    training, new = houses(50), houses(20, seed=1)
    errors = new.price - LeastSquares().fit(training.iloc[:, :-1], training.price).predict(new)
    assert (record["best"], record["scored_rows"]) == ("least-squares", 20)
    assert record["models"][0]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))


@pytest.mark.parametrize(
    ("option", "phrase"),
    [("--group town", "same 'town' together"), ("--time sold", "an earlier 'sold'")],
)
def test_way_of_holding_out_is_stated(kriglet, option, phrase):
    outcome = kriglet(f"compare houses.csv -t price --models ridge,boosting --json {option}")
    assert phrase in json.loads(outcome.out)["validation"]


@pytest.mark.parametrize("prices", [[5] * 6, [1, 2, 3, 4, 5, 6]], ids=["constant", "exact"])
def test_smallest_and_dullest_tables_get_an_answer(kriglet, prices):
    Path("tiny.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in enumerate(prices)))
    record = json.loads(kriglet("compare tiny.csv -t y --json --report report.html").out)
    assert len(record["models"]) == len(UNTIMED)
    assert record["models"][0]["rmse"] < 1e-6


def test_escape_codes_in_a_file_never_reach_the_terminal(kriglet):
    name = "\x1b[2J[bold]size"
    houses(30).rename(columns={"area": name}).to_csv("odd.csv", index=False)
    outcome = kriglet("compare odd.csv -t price --models gp --folds 2")
    assert "\x1b" not in outcome.out + outcome.err
    assert "[bold]size" in outcome.out


def test_a_bare_series_is_judged_on_its_future(kriglet):
    table = houses(40).assign(sold=np.arange("2020-01", "2023-05", dtype="datetime64[M]"))
    table[["sold", "price"]].to_csv("series.csv", index=False)
    line = "compare series.csv -t price --models mean --json"
    assert "with an earlier 'sold'" in json.loads(kriglet(line).out)["validation"]
    assert "shuffled" in json.loads(kriglet(f"{line} --time none").out)["validation"]
