"""The options that describe a response, through `fit`, `predict` and `compare`."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import policies

from kriglet import GaussianProcess, load, save

POLICIES = policies(80)
CLAIMS = POLICIES[["age", "years", "claims"]]


def written(outcome):
    return pd.read_csv(io.StringIO(outcome.out))


def table(y):
    Path("table.csv").write_text("x,y\n" + "".join(f"{x / 7},{y}\n" for x, y in enumerate(y)))


@pytest.fixture
def claims_model(kriglet):
    CLAIMS.to_csv("claims.csv", index=False)
    assert "a count" in kriglet("fit claims.csv -t claims --exposure Years -o model").out
    return load("model")


def test_predict_finds_the_exposure_by_itself(kriglet, claims_model):
    assert list(claims_model.feature_names_in_) == ["age"]
    Path("next.csv").write_text("years,age,months\n1,40,2\n3,40,2\n")
    rate = claims_model.predict(pd.DataFrame({"age": [40]}), exposure=1)[0]
    found = written(kriglet("predict model next.csv"))
    np.testing.assert_allclose(found.prediction, [rate, 3 * rate], rtol=1e-3)
    named = written(kriglet("predict model next.csv --exposure months"))
    np.testing.assert_allclose(named.prediction, 2 * rate, rtol=1e-3)


def test_absent_or_bad_exposure_stops_predict(kriglet, claims_model):
    Path("next.csv").write_text("age\n40\n")
    assert "no column 'years' (the exposure" in kriglet("predict model next.csv", 1).err
    for cell in ("0", "-1", ""):
        Path("next.csv").write_text(f"age,years\n40,1\n41,{cell}\n")
        assert "line 3, column 'years'" in kriglet("predict model next.csv", 1).err


def test_unnamed_exposure_is_asked_for(kriglet):
    CLAIMS.to_csv("claims.csv", index=False)
    gp = GaussianProcess().fit(CLAIMS[["age"]], CLAIMS.claims, exposure=CLAIMS.years.to_numpy())
    save(gp, "model")
    assert "give its column" in kriglet("predict model claims.csv", 2).err
    assert len(written(kriglet("predict model claims.csv --exposure years"))) == 80


def test_chances_and_quantiles_of_a_count_add_up_its_masses(kriglet, claims_model):
    line = "predict model claims.csv --exceed 2 --exceed 2.5 --exceed -1 --quantile 0.7"
    found = written(kriglet(line))
    predictive = claims_model.predict_distribution(CLAIMS[["age"]], exposure=CLAIMS.years)
    up_to = np.cumsum([np.exp(predictive.log_density(count)) for count in range(60)], axis=0)
    np.testing.assert_allclose(found["p_above_2"], 1 - up_to[2], atol=1e-4)
    assert found["p_above_2.5"].equals(found["p_above_2"])
    assert (found["p_above_-1"] == 1).all()
    assert found["q0.7"].tolist() == np.argmax(up_to >= 0.7, axis=0).tolist()


def test_yes_or_no_is_a_chance_with_no_talk_of_intervals(kriglet):
    POLICIES[["age", "lapsed"]].to_csv("lapses.csv", index=False)
    assert "intervals" not in kriglet("fit lapses.csv -t lapsed -o model").out
    found = written(kriglet("predict model lapses.csv --exceed 0"))
    np.testing.assert_allclose(found.p_above_0, found.prediction, atol=1e-4)
    line = "compare lapses.csv -t lapsed --models mean,ridge,gp --folds 2 --report page.html"
    said = kriglet(line).out + Path("page.html").read_text(encoding="utf-8").split("</style>")[1]
    assert "the chance of 'lapsed'" in said
    assert "interval" not in said
    record = json.loads(kriglet("compare lapses.csv -t lapsed --models mean --json").out)
    assert (record["response"], record["models"][0]["coverage"]) == ("binary", None)


@pytest.mark.parametrize(
    ("bounds", "low", "high"), [("-5 none", -5, np.inf), ("none 3", -np.inf, 3), ("-5 3", -5, 3)]
)
def test_bounds_hold_predictions(kriglet, bounds, low, high):
    table(np.clip(np.linspace(-7, 5, 30) + np.random.default_rng(0).normal(size=30), -5, 3))
    kriglet(f"fit table.csv -t y --bounds {bounds} -o model")
    found = written(kriglet("predict model table.csv --level 0.999"))
    assert (found.lower.min() == -5, found.upper.max() == 3) == (low == -5, high == 3)


def test_noise_free_passes_through_the_rows(kriglet):
    table(y := np.random.default_rng(0).normal(size=15))
    kriglet("fit table.csv -t y --noise-free -o model")
    np.testing.assert_allclose(written(kriglet("predict model table.csv")).prediction, y, atol=1e-2)


def test_only_drop_outliers_takes_extremes_out_of_the_mean(kriglet):
    y = np.random.default_rng(0).normal(10, 1, 50)
    y[[20, 40]] = 300, 210
    table(y)
    for option, mean in (("", 19.8), ("--drop-outliers", 10)):
        said = " ".join(kriglet(f"fit table.csv -t y -o model {option}").out.split())
        assert "lines 22, 42" in said
        assert "outliers=" not in said
        found = written(kriglet("predict model table.csv"))
        assert found.prediction.mean() == pytest.approx(mean, abs=1)


@pytest.mark.parametrize("command", ["fit -o model", "compare --models mean"])
@pytest.mark.parametrize(
    ("cell", "options", "rule"),
    [
        (2.5, "--response count", "--response count needs whole numbers"),
        (-1, "--response amount", "--response amount allows nothing below 0"),
        (2, "--response binary", "--response binary needs 0 and 1"),
        (120, "--response proportion", "--response proportion allows nothing above 100"),
        (7, "--bounds 0 5", "--bounds allows nothing above 5"),
    ],
)
def test_impossible_response_is_named_by_line_and_option(kriglet, command, cell, options, rule):
    table([0, "", 1, cell, 1, 0, 1, 0])
    error = kriglet(f"{command} table.csv -t y {options}", 1).err
    assert rule in error
    assert f"is {cell} on line 5 of table.csv" in error


def test_the_librarys_refusals_are_put_in_the_commands_terms(kriglet):
    Path("table.csv").write_text("x,y\n1,2\n2,0\n3,5\n1,3\n")
    error = kriglet("fit table.csv -t y --noise-free -o model", 1).err
    assert "with --noise-free," in error
    assert "is 3 on line 5" in error
    error = kriglet("fit table.csv -t y --log-target -o model", 1).err
    assert "--log-target needs a positive response, but it is 0 on line 3" in error


@pytest.mark.parametrize(
    "options",
    [
        "--keep-outliers --drop-outliers",
        "--noise-free --drop-outliers",
        "--response binary --bounds 0 1",
        "--response count --noise-free",
        "--response amount --bounds -1 5",
        "--exposure area --bounds 0 5",
        "--exposure area --response proportion",
        "--bounds 0 5 --censor-high 9",
        "--bounds 5 0",
        "--bounds none none",
        "--bounds low 5",
        "--model ridge --exposure area",
        "--model ridge --response count",
    ],
)
def test_conflicting_or_idle_options_are_refused(kriglet, options):
    error = kriglet(f"fit houses.csv -t price -o model {options}", 2).err
    assert [word for word in options.split() if word.startswith("--")][-1] in error


def test_exposure_plays_no_other_part(kriglet):
    line = "compare houses.csv -t price --exposure area --use area,town"
    assert "'area' is the exposure" in kriglet(line, 1).err
