"""From a hundred thousand rows to a million, and a real table of a third of a million."""

import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ANY, DATA, Result, at_least, at_most, timed
from tables import rmse

from kriglet import GaussianProcess

NEW_ROWS = 20_000


def run() -> list[Result]:
    return [*scaling(), *flights()]


def scaling() -> list[Result]:
    # A fresh process for each size, so that its peak memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        small, middle, large = pool.map(_measure, (100_000, 300_000, 1_000_000))
    return [
        Result(
            "Fit time, 1,000,000 rows over 100,000",
            large[0] / small[0],
            at_most(15),
            at_most(7.5),
            f"{large[0]:.0f} s against {small[0]:.0f} s",
        ),
        Result("Seconds to fit 1,000,000 rows", large[0], at_most(27), at_most(90)),
        Result("Peak memory at 1,000,000 rows, GB", large[3], at_most(1.8), at_most(1.9)),
        Result(
            "Error on a rough function, 300,000 rows",
            middle[2],
            at_most(small[2]),
            at_most(0.054),
            "the target is that at 100,000",
        ),
        Result(
            "Error on a rough function, 1,000,000 rows",
            large[2],
            at_most(middle[2]),
            at_most(0.052),
            "the target is that at 300,000",
        ),
        Result(
            "Rows predicted a second, from 1,000,000",
            large[1],
            at_least(20_000),
            at_least(12_000),
            f"from 100,000: {small[1]:,.0f}",
        ),
    ]


def flights() -> list[Result]:
    table, command = DATA / "tables" / "nyc_flights.csv.gz", [sys.executable, "-m", "kriglet"]
    with tempfile.TemporaryDirectory() as folder:
        model, output = Path(folder, "flights.kriglet"), Path(folder, "flights.csv")
        fit = [
            "fit",
            table,
            "--target",
            "arr_delay",
            "--drop",
            "arr_time",
            "--drop",
            "air_time",
            "-o",
            model,
        ]
        fitting, _ = timed(
            lambda: subprocess.run([*command, *fit], check=True, capture_output=True)
        )
        predicting, _ = timed(
            lambda: subprocess.run(
                [*command, "predict", model, table, "-o", output], check=True, capture_output=True
            )
        )
        predicted = pd.read_csv(output).prediction.notna().sum()
    return [
        Result("nyc_flights: kriglet fit, seconds", fitting, ANY, at_most(100)),
        Result(
            "nyc_flights: kriglet predict, seconds",
            predicting,
            ANY,
            at_most(75),
            f"{predicted:,} rows",
        ),
    ]


def _measure(rows: int) -> tuple[float, float, float, float]:
    """Seconds to fit, rows predicted a second, error against the true function, and peak GB."""
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(NEW_ROWS + rows, 8))
    ridges = np.abs(np.sin(9 * X[:, 0] + 7 * X[:, 1] * X[:, 2])) ** 0.5
    truth = ridges + np.abs(X[:, 3] - X[:, 4]) + 0.5 * X[:, 5] * X[:, 6] + 0.2 * X[:, 7]
    y = truth + rng.normal(0, 0.05, len(truth))
    fitting, model = timed(lambda: GaussianProcess().fit(X[NEW_ROWS:], y[NEW_ROWS:]))
    predicting, (mean, _) = timed(lambda: model.predict(X[:NEW_ROWS], return_std=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    return fitting, NEW_ROWS / predicting, rmse(mean, truth[:NEW_ROWS]), peak
