"""`--weight`, in each command that takes it."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, LeastSquares, RidgeNeighborsCV, load, save


def batches(rows=60, seed=0):
    """Each response is the mean of `n` measurements."""
    rng = np.random.default_rng(seed)
    x, n = rng.uniform(-2, 2, rows).round(3), rng.choice([1.0, 25.0], rows)
    return pd.DataFrame({"x": x, "n": n, "y": (x + rng.normal(size=rows) / np.sqrt(n)).round(4)})


TABLE = batches()


@pytest.fixture(autouse=True)
def _file(kriglet):
    TABLE.to_csv("batches.csv", index=False)


def written(outcome):
    return pd.read_csv(io.StringIO(outcome.out))


def scores(outcome):
    return pd.json_normalize(json.loads(outcome.out)["models"]).set_index("model")


@pytest.mark.parametrize(
    ("name", "model"),
    [("gp", GaussianProcess()), ("least-squares", LeastSquares()), ("lmnn", RidgeNeighborsCV())],
)
def test_fit_and_predict_weigh_rows_as_the_library_does(kriglet, name, model):
    assert "weights" in kriglet(f"fit batches.csv -t y --weight N --model {name} -o model").out
    assert load("model").encoder_.in_use == ["x"]
    model.fit(TABLE[["x"]], TABLE.y, sample_weight=TABLE.n)
    for option, weights in (("", None), ("--weight n", TABLE.n)):
        found = written(kriglet(f"predict model batches.csv {option}"))
        expected = model.predict(TABLE[["x"]], return_std=True, sample_weight=weights)
        np.testing.assert_allclose([found.prediction, found.sd], expected, rtol=1e-3, atol=1e-4)


def test_a_row_of_weight_zero_is_not_even_read(kriglet):
    spoiled = pd.DataFrame({"x": ["broken", -9999], "n": 0, "y": [1e6, "void"]})
    pd.concat([TABLE, spoiled]).to_csv("more.csv", index=False)
    for line in ("fit {} -t y --model ridge -o model", "evaluate model {}"):
        clean, more = (kriglet(f"{line.format(f)} --weight n") for f in ("batches.csv", "more.csv"))
        assert more.out == clean.out
        assert "Left out 2 rows whose 'n' is 0 (the first on line 62)" in more.err


def test_compare_weighs_the_fit_and_every_score(kriglet):
    test = batches(400, seed=1)
    test.to_csv("test.csv", index=False)
    found = scores(kriglet("compare batches.csv -t y --weight n --test test.csv --json"))
    model = LeastSquares().fit(TABLE[["x"]], TABLE.y, sample_weight=TABLE.n)
    said = model.predict_distribution(test[["x"]], test.n)
    mean = np.average(TABLE.y, weights=TABLE.n)
    for name, predicted in (("least-squares", said.mean), ("mean", mean)):
        squares = np.average((test.y - predicted) ** 2, weights=test.n)
        assert found.rmse[name] == pytest.approx(np.sqrt(squares))
    own = found.loc["least-squares"]
    assert own.nll == pytest.approx(-np.average(said.log_density(test.y), weights=test.n))
    assert own.coverage == pytest.approx(np.average(test.y.between(*said.interval()), None, test.n))
    assert found.nll["gp"] < own.nll + 0.15
    np.testing.assert_allclose(found["rmse_gap.difference"], found.rmse - found.rmse.min())


def test_only_the_ratios_matter_to_compare(kriglet):
    TABLE.assign(n=TABLE.n * 1e-6, y=np.exp(TABLE.y)).to_csv("small.csv", index=False)
    TABLE.assign(y=np.exp(TABLE.y)).to_csv("large.csv", index=False)
    line = "-t y --weight n --models mean,ridge,boosting --folds 2 --json"
    small, large = (scores(kriglet(f"compare {f}.csv {line}")) for f in ("small", "large"))
    pd.testing.assert_frame_equal(*(f.drop(columns="seconds") for f in (small, large)), rtol=1e-3)


def test_a_backtest_and_its_report_are_weighted(kriglet):
    TABLE.assign(week=np.arange(60)).to_csv("weeks.csv", index=False)
    line = "compare weeks.csv -t y --weight n --time week --horizon 6 --folds 1"
    line += " --models mean,seasonal-naive"
    record = json.loads(kriglet(f"{line} --json --report page.html").out)
    past, future = TABLE[:54], TABLE[54:]
    misses = abs(future.y - np.average(past.y, weights=past.n))
    mae = np.average(misses, weights=future.n)
    assert record["backtest"]["model"] == "mean"
    assert record["backtest"]["by_origin"][0]["mae"] == pytest.approx(mae)
    assert f"missed by {mae:#.3g} on average, where" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("weight", "message"),
    [(-1, "line 5.*0 or more"), (None, "line 5.*0 or more"), ("many", "line 5.*'many'")],
)
def test_a_bad_weight_is_refused_by_its_line(kriglet, weight, message):
    TABLE.assign(n=TABLE.n.astype(object).mask(TABLE.index == 3, weight)).to_csv("bad.csv")
    error = kriglet("fit bad.csv -t y --weight n -o model", 1).err
    assert pd.Series([error]).str.contains(message).all(), error


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--weight y", 1, "is the response"),
        ("--weight n --use x,n", 1, "is the weight"),
        ("--weight n --exposure n", 1, "another part"),
        ("--weight n --noise-free", 2, "divides the noise"),
    ],
)
def test_a_weight_plays_no_other_part(kriglet, options, status, message):
    assert message in kriglet(f"fit batches.csv -t y {options} -o model", status).err


def test_predict_refuses_a_weight_that_could_have_no_effect(kriglet):
    kriglet("fit batches.csv -t y --model ridge -o model")
    assert "fitted with --weight" in kriglet("predict model batches.csv --weight n", 2).err
    assert "needs TABLE" in kriglet("predict model --ahead 2 --weight n", 2).err


def test_a_model_of_an_array_finds_its_exposure_by_position_and_the_weight_by_name(kriglet):
    table = TABLE.assign(years=np.linspace(1, 2, 60))[["x", "n", "years"]]
    array = table[["x", "years"]].to_numpy()
    model = GaussianProcess(exposure=1).fit(array, TABLE.y, sample_weight=TABLE.n)
    save(model, "model")
    table.to_csv("rows.csv", index=False)
    expected = model.predict(array, return_std=True, sample_weight=TABLE.n)[1]
    found = written(kriglet("predict model rows.csv --weight n"))
    np.testing.assert_allclose(found.sd, expected, rtol=1e-3)
