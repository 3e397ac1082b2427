"""Files that release 0.3.0 wrote keep giving the answers that it recorded. Never remake them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_zoo import Cauchy, answers

from kriglet import load

FOLDER = Path(__file__).with_name("format3")
RECORDED = json.loads((FOLDER / "answers.json").read_text())


@pytest.mark.parametrize("name", RECORDED)
def test_a_file_keeps_its_answers(name):
    model = load(FOLDER / f"{name}.kriglet", kernels=[Cauchy])
    rows = pd.read_csv(FOLDER / "rows.csv", parse_dates=["sold"])
    np.testing.assert_allclose(answers(model, rows), RECORDED[name], rtol=1e-5, atol=1e-9)
