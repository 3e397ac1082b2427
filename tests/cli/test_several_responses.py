"""More than one `--target`."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from kriglet import load


@pytest.fixture
def runs(kriglet):
    """`dear` follows the wiggles of `cheap`, and was measured in a third of the runs."""
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 60)
    truth = np.sin(3 * x) + 2
    cheap, dear = truth + rng.normal(0, 0.02, 60), 10 * truth + rng.normal(0, 0.2, 60)
    table = pd.DataFrame(
        {"x": x, "dear": np.where(np.arange(60) % 3, np.nan, dear), "cheap": cheap}
    )
    table.loc[[0, 1], "cheap"] = np.nan
    table.to_csv("runs.csv", index=False)
    return table


def test_each_response_gets_its_columns(kriglet, runs):
    fitted = kriglet("fit runs.csv -t dear -t cheap -o model")
    assert "Response 'dear': Gaussian process on 20 rows" in fitted.out
    assert "Response 'cheap': Gaussian process on 58 rows" in fitted.out
    assert load("model").responses_["dear"].guides_
    runs[["x"]].to_csv("new.csv", index=False)
    rows = pd.read_csv(io.StringIO(kriglet("predict model new.csv --explain").out))
    expected = load("model").predict(runs[["x"]])
    np.testing.assert_allclose(rows[["dear_prediction", "cheap_prediction"]], expected, rtol=1e-4)
    parts = rows.filter(regex="^dear_(baseline|from_)").sum(axis=1)
    np.testing.assert_allclose(parts, rows.dear_prediction, rtol=1e-3)
    totals = pd.read_csv(io.StringIO(kriglet("predict model new.csv --total").out))
    np.testing.assert_allclose(totals[["dear_total", "cheap_total"]], [expected.sum(0)], rtol=1e-3)


def test_a_limit_in_one_response_leaves_the_other_alone(kriglet, runs):
    typed = runs.dear.astype(object).mask(runs.dear < 14, "<14")
    runs.assign(dear=typed).head(30).to_csv("runs.csv", index=False)
    kriglet("fit runs.csv -t dear,cheap -o model")
    dear, cheap = (each.summary().residuals for each in load("model").responses_.values())
    assert np.count_nonzero(dear.censored) == (runs.dear[:30] < 14).sum() > 0
    assert not cheap.censored.any()
    np.testing.assert_allclose(cheap.actual, runs.cheap[:30].dropna())


def test_compare_takes_them_in_turn_and_neither_is_an_input(kriglet, runs):
    line = "compare runs.csv -t dear -t cheap --models mean --json"
    for option in ("", "--test runs.csv"):
        found = json.loads(kriglet(f"{line} {option}").out)
        assert [(each["target"], each["scored_rows"], list(each["inputs"])) for each in found] == [
            ("dear", 20, ["x"]),
            ("cheap", 58, ["x"]),
        ]
    assert "once for each --target" in kriglet(f"{line} --report a.html", 2).err


def test_faults_name_their_response(kriglet, runs):
    runs.assign(cheap=runs.cheap.mask(runs.index == 7, -1)).to_csv("runs.csv", index=False)
    complaint = kriglet("fit runs.csv -t dear,cheap --log-target -o model", 1).err.splitlines()[-1]
    assert "'cheap'" in complaint
    assert "on line 9" in complaint
    assert "--model gp" in kriglet("fit runs.csv -t dear,cheap --model ridge -o model", 2).err
