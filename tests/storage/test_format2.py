"""Files that release 0.2.0 wrote keep giving the answers that it recorded. Never remake them."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_zoo import Cauchy, answers

from kriglet import load
from kriglet.storage.schema import SCHEMA

FOLDER = Path(__file__).with_name("format2")
RECORDED = json.loads((FOLDER / "answers.json").read_text())


@pytest.mark.parametrize("name", RECORDED)
def test_a_file_keeps_its_answers(name):
    model = load(FOLDER / f"{name}.kriglet", kernels=[Cauchy])
    rows, recorded = (
        pd.read_csv(FOLDER / "rows.csv", parse_dates=["sold"]),
        np.array(RECORDED[name]),
    )
    np.testing.assert_allclose(answers(model, rows), recorded, rtol=1e-5, atol=1e-9)


def test_the_files_hold_every_record():
    unseen = set(SCHEMA.records)
    for path in FOLDER.glob("*.kriglet"):
        with zipfile.ZipFile(path) as archive:
            unseen -= {each["record"] for each in json.loads(archive.read("model.json"))["records"]}
    assert not unseen
