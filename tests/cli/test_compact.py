import io

import pandas as pd
import pytest

from kriglet import load


def test_a_compact_file_serves_predict_and_evaluate(kriglet, monkeypatch):
    monkeypatch.setattr("kriglet.compact.distillation.ROUNDS", [(1000, 100)])
    fitted = kriglet("fit houses.csv -t price -o m --compact --increasing AREA --decreasing sold")
    assert "which it was not fitted to" in fitted.out
    assert "holds every training row" not in fitted.err
    assert (load("m").summary().increasing, load("m").summary().decreasing) == (
        ("area",),
        ("sold",),
    )
    rows = pd.read_csv(io.StringIO(kriglet("predict m new.csv").out))
    assert rows.price.between(rows.lower, rows.upper).mean() > 0.7
    assert "CRPS" in kriglet("evaluate m new.csv").out
    for flag in ("new.csv --explain", "new.csv --total", "--ahead 3"):
        assert "without --compact" in kriglet(f"predict m {flag}", status=2).err


@pytest.mark.parametrize(("model", "holds"), [("gp", True), ("neighbors", True), ("ridge", False)])
def test_fit_says_when_its_file_holds_the_rows(kriglet, model, holds):
    said = kriglet(f"fit new.csv -t price -o m --model {model}").err
    assert ("holds every training row" in said, "--compact" in said) == (holds, holds)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--increasing area", 2, "needs --compact"),
        ("--compact --increasing area,sold --decreasing sold", 1, "'sold' cannot be both"),
        ("--compact --model ridge", 2, "needs --model gp"),
        ("--compact --series town", 2, "cannot forecast"),
        ("--compact --decreasing aera", 1, "did you mean 'area'"),
    ],
)
def test_options_that_cannot_take_effect_are_refused(kriglet, options, status, message):
    assert message in kriglet(f"fit houses.csv -t price -o m {options}", status).err
