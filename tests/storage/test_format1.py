"""Files that release 0.1.0 wrote keep giving the answers that it recorded. Never remake them.

Between them they hold every class of format 1.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_zoo import Cauchy, answers
from samples import houses
from sklearn.base import clone

from kriglet import load, save

FOLDER = Path(__file__).with_name("format1")
RECORDED = json.loads((FOLDER / "answers.json").read_text())
ROWS = pd.read_csv(FOLDER / "rows.csv", parse_dates=["sold"])


def widened(model):
    """Release 0.1.0 widened held-out rows too for the tuning's optimism.

    That shows in its RMSE only where heavy tails on a log scale let the width move the mean.
    """
    old = model.model_.calibration
    calibration = replace(old, level=old.level + np.log(old.optimism))
    output = replace(model.outputs_.first, model=replace(model.model_, calibration=calibration))
    model.outputs_ = replace(model.outputs_, by_name={None: output})
    return model


@pytest.mark.parametrize("is_saved_again", [False, True])
@pytest.mark.parametrize("name", RECORDED)
def test_a_file_keeps_its_answers(name, is_saved_again, tmp_path):
    model, recorded = load(FOLDER / f"{name}.kriglet", kernels=[Cauchy]), RECORDED[name]
    if is_saved_again:
        save(model, tmp_path / "again.kriglet")
        model = load(tmp_path / "again.kriglet", kernels=[Cauchy])
    rows = ROWS[["area", "rooms"]].to_numpy() if name == "array" else ROWS

    def check(part, **options):
        moments = model.predict(rows, return_std=True, **options)
        actual = np.column_stack([*moments, *model.predict_interval(rows, **options)])
        expected = np.array(recorded[part])
        allowed = 0.05 * expected[:, [1]] if "neighbors" in name else 1e-5 * abs(expected)
        errors = abs(actual - expected) - allowed
        is_exempt = (name, part) == ("copies", "observation")  # see the next test
        np.testing.assert_array_less(errors[:-1] if is_exempt else errors, 1e-9)

    check("observation")
    assert model.unfamiliar(rows).tolist() == recorded["unfamiliar"]
    if "function" in recorded:
        check("function", include_noise=False)
        summary = model.summary()
        assert summary.wild_rows == recorded["wild_rows"]
        if name == "default":
            summary = widened(model).summary()
        assert summary.rmse == pytest.approx(recorded["rmse"], rel=0.02)
        assert (model.noise_, model.log_likelihood_) == (
            recorded["noise"],
            recorded["log_likelihood"],
        )


def test_an_exact_copy_of_a_training_row_is_predicted_as_the_rows_beside_it_are():
    """Release 0.1.0 moved it towards that row's response."""
    model, copy = load(FOLDER / "copies.kriglet"), ROWS.tail(1)
    beside = copy.assign(area=copy.area + 1e-7)
    np.testing.assert_allclose(answers(model, copy), answers(model, beside), rtol=1e-7)
    assert model.predict(copy)[0] == pytest.approx(RECORDED["copies"]["function"][-1][0], rel=1e-5)


def test_units_become_the_columns_notation():
    columns = load(FOLDER / "command_with_units.kriglet").encoder_.columns
    assert {each.name: each.notation.unit for each in columns if each.notation.unit} == {
        "area": "m2"
    }


def test_wild_rows_stay_dropped_and_the_summary_says_so():
    summary = load(FOLDER / "wild.kriglet").summary()
    assert summary.concerns[0].rows == (3, 40)
    assert summary.warnings[0].endswith("The model has dropped them.")


def test_no_noise_and_no_kernel_refit_as_the_plain_model(path, rewrite):
    def as_if_fitted_so(text):
        manifest = json.loads(text)
        manifest["model"]["state"] |= {"kernel": None, "noise": 0}
        return json.dumps(manifest)

    path.write_bytes((FOLDER / "plain_logged.kriglet").read_bytes())
    rewrite("model.json", as_if_fitted_so)
    table = houses(15)
    model = clone(load(path)).fit(table[["area"]], table.price)
    assert (repr(model.kernel), model.noise) == ("Matern(ard=True)", 0)
    assert model.model_.stack.members[0].name == "your kernel"
