"""The examples on the page of commands run in order, and write what its text says."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

PAGE = Path(__file__).resolve().parents[2] / "docs" / "command-line.md"


def tables(rows=30):
    rng = np.random.default_rng(0)

    def houses():
        choices = {"town": ["Ayr", "Oban"], "street": list("abcdef"), "zone": [1, 2, 3]}
        table = pd.DataFrame({name: rng.choice(own, rows) for name, own in choices.items()})
        table = table.assign(area=rng.uniform(50, 200, rows), rooms=rng.integers(1, 6, rows))
        return table.assign(price=3000 * table.area * rng.lognormal(0, 0.1, rows))

    x, z, noise = *rng.random((2, rows)), rng.normal(size=rows)
    samples, months = rng.integers(1, 9, rows), pd.date_range("2021", periods=36, freq="MS")
    sales = pd.DataFrame({"shop": ["a", "b"]}).merge(pd.DataFrame({"month": months}), how="cross")
    runs = {"heat": 60 + 30 * x, "minutes": 10 + 30 * z, "yield": 50 + 20 * x + noise}
    return {
        "houses": houses(),
        "new": houses(),
        "sales": sales.assign(units=rng.normal(100, 5, 72)),
        "batches": {"mix": x, "samples": samples, "strength": 30 + 20 * x + noise / samples**0.5},
        "policies": {"age": 20 + 50 * x, "years": 1 + z, "claims": rng.poisson(1 + z)},
        "soil": {"east": 900 * x, "north": 900 * z, "zinc": 200 + 200 * x + 9 * noise},
        "runs": runs | {"impurity": 2 + z + rng.normal(0, 0.1, rows)},
    }


def test_every_example_runs(kriglet):
    for name, table in tables().items():
        pd.DataFrame(table).to_csv(f"{name}.csv", index=False, float_format="%.3f")
    page = PAGE.read_text(encoding="utf-8")
    lines = re.findall(r"^kriglet (.+?)(?: +#.*)?$", page, re.MULTILINE)
    fewer = {line: " --folds 2" for line in lines if "compare" in line and "--test" not in line}
    shown = {line: kriglet(line + fewer.get(line, "")).out for line in lines}

    totals = next(out for line, out in shown.items() if "--total --by town" in line)
    assert totals.startswith("town,rows,total,sd,lower,upper,q0.9")
    added = list(pd.read_excel("priced.xlsx", engine="openpyxl"))[-5:]
    assert added == ["prediction", "sd", "lower", "upper", "unfamiliar"]
    assert pd.read_csv("zinc.csv")[["east", "north"]].nunique().max() == 50
    assert pd.read_csv("next.csv")["yield"].isna().sum() == 3
