"""What a command writes means the same when it is read again."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kriglet import suggest

suffixes = pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])


@suffixes
def test_a_batch_with_guarded_levels_is_under_way(kriglet, suffix):
    ask = "--maximize=-dG --range salt=+Mg,-Mg,@home --range temp=10,20 -n 3"
    kriglet(f"suggest {ask} -o runs{suffix}")
    outcome = kriglet(f"suggest runs{suffix} {ask}")
    assert "3 under way" in outcome.err
    assert "outside the ranges" not in outcome.err


def test_the_library_knows_a_guarded_level():
    runs = pd.read_csv(io.StringIO("salt,y\n'+Mg,3\n"))
    assert suggest(runs, maximize="y", ranges={"salt": ["+Mg", "-Mg"]}, n=1).salt.item() == "-Mg"


@suffixes
def test_predictions_from_decimal_commas_can_be_predicted_again(kriglet, suffix):
    rng = np.random.default_rng(0)
    dose, mass, salt = rng.uniform(1, 9, 20), rng.uniform(1, 9, 20), rng.choice(["+Mg", "-Mg"], 20)
    rows = zip(dose, mass, salt, dose + mass + (salt == "+Mg"), strict=True)
    lines = [f"{d:.3f};{m:.3f};{s};{y:.2f}".replace(".", ",") for d, m, s, y in rows]
    lines = [line.replace(",", ".", 1) for line in lines]  # so the dose is in thousands
    Path("runs.csv").write_text("\n".join(["dose;mass;salt;y", *lines]))
    kriglet("fit runs.csv --target y --model least-squares -o m.kriglet")
    kriglet(f"predict m.kriglet runs.csv -o once{suffix}")
    first = pd.read_csv(io.StringIO(kriglet("predict m.kriglet runs.csv").out))
    again = pd.read_csv(io.StringIO(kriglet(f"predict m.kriglet once{suffix}").out))
    np.testing.assert_allclose(again.kriglet_prediction, first.prediction)
