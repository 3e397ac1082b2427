"""Files that release 0.1.0 wrote keep giving the answers that it recorded. Never remake them.

Between them they hold every class of format 1.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_zoo import Cauchy

from kriglet import load, save

FOLDER = Path(__file__).with_name("format1")
RECORDED = json.loads((FOLDER / "answers.json").read_text())
ROWS = pd.read_csv(FOLDER / "rows.csv", parse_dates=["sold"])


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
        np.testing.assert_array_less(abs(actual - expected), allowed + 1e-9 + 0 * expected)

    check("observation")
    assert model.unfamiliar(rows).tolist() == recorded["unfamiliar"]
    if "function" in recorded:
        check("function", include_noise=False)
        summary = model.summary()
        assert summary.wild_rows == recorded["wild_rows"]
        assert summary.rmse == pytest.approx(recorded["rmse"], rel=0.02)
        assert (model.noise_, model.log_likelihood_) == (
            recorded["noise"],
            recorded["log_likelihood"],
        )
