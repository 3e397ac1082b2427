"""`kriglet compare`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import houses

from kriglet import LeastSquares
from kriglet.app.models.catalog import TITLES, heading

UNTIMED = TITLES.keys() - {"seasonal-naive"}


def test_verdict_and_table_on_stdout_and_the_rest_on_stderr(kriglet):
    outcome = kriglet("compare houses.csv --target price --folds 3 --report report.html")
    assert outcome.out.startswith("The Gaussian process predicts 'price' best")
    assert all(f"\n{heading(model)} " in outcome.out for model in TITLES)
    assert "for guessing the mean" in " ".join(outcome.out.split())
    assert "note: Wrote the report" in outcome.err
    page = Path("report.html").read_text(encoding="utf-8")
    assert "What each input does" in page
    assert "latest season" not in page


def test_json_scores_a_test_table(kriglet):
    outcome = kriglet(
        "compare houses.csv -t price --test new.csv --models mean,least-squares --json"
    )
    record = json.loads(outcome.out)
    training, new = houses(50), houses(20, seed=1)
    errors = new.price - LeastSquares().fit(training.iloc[:, :-1], training.price).predict(new)
    assert (record["best"], record["scored_rows"]) == ("least-squares", 20)
    assert record["models"][0]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))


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


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("", "an earlier 'sold', since a dated table"),
        ("--use sold", "an earlier 'sold', since a dated table"),
        ("--time sold", "an earlier 'sold'."),
        ("--time none", "shuffled."),
        ("--drop sold", "shuffled."),
        ("--group town", "same 'town' together"),
        ("--test new.csv", "of the test table"),
    ],
)
def test_a_dated_table_is_judged_on_its_future_unless_told_otherwise(kriglet, options, phrase):
    outcome = kriglet(f"compare houses.csv -t price --models mean --json {options}")
    assert phrase in json.loads(outcome.out)["validation"]


def test_two_groups_are_enough_for_models_that_hold_groups_out_themselves(kriglet):
    table = pd.read_csv("houses.csv")
    table.assign(agent=np.arange(len(table)) % 2).to_csv("agents.csv", index=False)
    command = "compare agents.csv -t price --models ridge,least-squares --group agent --json"
    assert len(json.loads(kriglet(command).out)["models"]) == 2


def test_a_found_time_scores_as_a_named_one(kriglet):
    line = "compare houses.csv -t price --models seasonal-naive,ridge --json"
    found, named = (json.loads(kriglet(line + end).out)["models"] for end in ("", " --time sold"))
    assert [each["rmse"] for each in found] == [each["rmse"] for each in named]


@pytest.mark.parametrize(
    "change",
    [
        {"listed": lambda table: table.sold - pd.to_timedelta(table.index % 7 * 9, "D")},
        {"sold": lambda table: table.sold.dt.to_period("Y").dt.to_timestamp()},
        {"sold": lambda table: table.sold.mask(table.index == 3)},
    ],
    ids=["two columns", "few dates", "a blank"],
)
def test_dates_that_give_no_order_are_shuffled_with_a_warning(kriglet, change):
    houses(50).assign(**change).to_csv("houses.csv", index=False)
    outcome = kriglet("compare houses.csv -t price --models mean --json")
    assert "shuffled" in json.loads(outcome.out)["validation"]
    assert "warning: The rows are dated" in outcome.err


def test_a_map_with_depth_is_held_out_by_whole_cores(kriglet):
    rng = np.random.default_rng(0)
    cores = pd.DataFrame(rng.uniform(0, 1, (30, 3)), columns=["lon", "lat", "zinc"])
    table = cores.merge(pd.DataFrame({"depth": [0.1, 0.2, 0.3, 0.4]}), how="cross")
    table.assign(zinc=table.zinc + rng.normal(0, 0.01, 120)).to_csv("cores.csv", index=False)
    table.assign(core=np.arange(120) // 4).to_csv("named.csv", index=False)
    found, named = (
        json.loads(kriglet(f"compare {given} -t zinc --models neighbors --json").out)
        for given in ("cores.csv", "named.csv --group core")
    )
    assert "all the depths at a place" in found["validation"]
    assert found["models"][0]["rmse"] == pytest.approx(named["models"][0]["rmse"], rel=0.05)
