"""Files that release 0.2.0 wrote keep giving the answers that it recorded. Never remake them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_zoo import Cauchy, answers

from kriglet import load, save
from kriglet.encoding.left_out import LeftOut
from kriglet.storage import format2

FOLDER = Path(__file__).with_name("format2")
RECORDED = json.loads((FOLDER / "answers.json").read_text())
# These set the fields that the others leave empty, and are asked about rows beyond their data.
OPTIONS = FOLDER / "options"
RECORDED_WITH_OPTIONS = json.loads((OPTIONS / "answers.json").read_text())


@pytest.mark.parametrize("name", RECORDED)
def test_a_file_keeps_its_answers(name):
    model = load(FOLDER / f"{name}.kriglet", kernels=[Cauchy])
    rows, recorded = (
        pd.read_csv(FOLDER / "rows.csv", parse_dates=["sold"]),
        np.array(RECORDED[name]),
    )
    np.testing.assert_allclose(answers(model, rows), recorded, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("is_saved_again", [False, True])
@pytest.mark.parametrize("name", RECORDED_WITH_OPTIONS)
def test_a_file_with_options_keeps_its_answers(name, is_saved_again, tmp_path):
    model, recorded = load(OPTIONS / f"{name}.kriglet"), RECORDED_WITH_OPTIONS[name]
    if is_saved_again:
        save(model, tmp_path / "again.kriglet")
        model = load(tmp_path / "again.kriglet")
    rows = pd.read_csv(OPTIONS / "rows.csv", parse_dates=["month"])
    given = {"exposure": 1.5} if model.exposure_ else {}

    for part in ("observation", "function"):
        options = given | {"include_noise": part == "observation"}
        moments = model.predict(rows, return_std=True, **options)
        actual = np.column_stack([*moments, *model.predict_interval(rows, **options)])
        np.testing.assert_allclose(actual, recorded[part], rtol=1e-5, atol=1e-9)
    np.testing.assert_allclose(model.predict(rows, **given), recorded["mean"], rtol=1e-5)
    assert model.unfamiliar(rows).tolist() == recorded["unfamiliar"]

    first = next(iter(model.responses_.values()), model)
    summary = first.summary()
    errors = [summary.rmse_between, *(rmse for _, rmse in summary.beyond)]
    np.testing.assert_allclose(errors, recorded["rmse"], rtol=0.02)
    assert summary.wild_rows == recorded["wild_rows"]
    assert (first.noise_, first.log_likelihood_) == (recorded["noise"], recorded["log_likelihood"])


@pytest.mark.parametrize(
    "sentence",
    [
        "blank in every row",
        "a numbering of the rows, for which held-out rows show no use",
        "an identifier: named like one, with a different whole number in every row",
        "an identifier or free text: most of its values appear only once",
        "numbers or dates in an unknown form, or an identifier: it has cells such as '1:2'",
    ],
)
def test_a_left_out_column_keeps_its_reason(sentence):
    assert sentence.startswith(str(LeftOut(**format2._left_out(sentence).fields)))
