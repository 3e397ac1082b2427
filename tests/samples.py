"""Small made-up tables, shared by the tests of files, models and commands."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from kriglet.app.tables.labeled import LabeledTable
from kriglet.app.tables.roles import Roles
from kriglet.app.tables.training import read_training


def houses(rows: int = 80, seed: int = 0) -> pd.DataFrame:
    """Dates, categories, numbers and blanks. The price depends on `area`, then on `town`."""
    rng = np.random.default_rng(seed)
    town = rng.choice(["Bern", "Genève", "Zürich"], rows)
    area = rng.uniform(30, 200, rows).round(1)
    price = 9 * area + 250 * np.sin(area / 25) + 300 * (town == "Zürich") + rng.normal(0, 40, rows)
    return pd.DataFrame(
        {
            "sold": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "town": town,
            "area": area,
            "rooms": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(1, 7, rows)),
            "price": price.round(2),
        }
    )


def policies(rows: int = 80, seed: int = 0) -> pd.DataFrame:
    """The young claim more often for each of their `years`, and are likelier to have `lapsed`."""
    rng = np.random.default_rng(seed)
    age, years = rng.uniform(20, 80, rows).round(2), rng.uniform(0.1, 3, rows).round(3)
    claims = rng.poisson(np.exp((50 - age) / 30) * years)
    lapsed = np.where(rng.random(rows) < (90 - age) / 80, "Yes", "No")
    return pd.DataFrame({"age": age, "years": years, "claims": claims, "lapsed": lapsed})


def as_dataset(table: pd.DataFrame, target: str = "price", **roles) -> LabeledTable:
    """The table as a command would have it, after reading it from a file."""
    with TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "houses.csv"), index=False)
        return read_training(Path(folder, "houses.csv"), Roles(target, **roles))[0]
