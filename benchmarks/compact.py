"""The compact model's accuracy, coverage and speed, beside the full model and CatBoost."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ANY, DATA, Result, at_most, between, timed
from peers import fit_catboost, for_catboost
from scipy.stats import gmean
from tables import MORE, TABARENA, Split, coverage, coverage_range, more_split, rmse, tabarena_split

from kriglet import GaussianProcess, save

OURS = """
import kriglet, pandas
kriglet.load("model.kriglet").predict_interval(pandas.read_csv("row.csv"))
"""
CATBOOSTS = """
import catboost, pandas
catboost.CatBoostRegressor().load_model("model.cbm").predict(pandas.read_csv("row.csv"))
"""
RISING = ["bathrooms", "sqft_living", "grade", "condition", "view"]


@dataclass(frozen=True)
class Attempt:
    """One table's figures. Errors are over the full model's, and times over CatBoost's."""

    error: float
    stated: float
    catboost: float
    coverage: float
    test_rows: int
    seconds: float
    one_row: float


def run() -> list[Result]:
    tables = {name: tabarena_split(name) for name in TABARENA}
    tables |= {name: more_split(name) for name in MORE}
    attempts = {name: attempt(split) for name, split in tables.items()}
    return [*accuracy(attempts), *speed(attempts), *houses()]


def attempt(split: Split) -> Attempt:
    full, peer = GaussianProcess().fit(split.X, split.y), fit_catboost(split)
    seconds, small = timed(full.compact)
    predictive, full_rmse = small.predict_distribution(split.X_test), _rmse(full, split)
    row = split.X_test.iloc[[0]]
    peers_row = for_catboost(row)

    def answer():
        one = small.predict_distribution(row)
        return one.mean, one.interval()

    return Attempt(
        rmse(predictive.mean, split.y_test) / full_rmse,
        1 + small.summary().loss,
        rmse(peer.predict(for_catboost(split.X_test)), split.y_test) / full_rmse,
        coverage(predictive, split.y_test),
        len(split.y_test),
        seconds,
        timed(answer, 200)[0] / timed(lambda: peer.predict(peers_row), 200)[0],
    )


def accuracy(attempts: dict[str, Attempt]) -> list[Result]:
    errors, stated, catboost = np.transpose(
        [(a.error, a.stated, a.catboost) for a in attempts.values()]
    )
    return [
        *(
            Result(
                f"{name}: RMSE over the full model's",
                each.error,
                ANY,
                ANY,
                f"it stated {each.stated:.3f}; CatBoost {each.catboost:.3f}",
            )
            for name, each in attempts.items()
        ),
        Result(
            "Mean of these",
            errors.mean(),
            at_most(1.04),
            at_most(1.05),
            f"stated {stated.mean():.3f}",
        ),
        Result(
            "RMSE over CatBoost's, geometric mean",
            gmean(errors / catboost),
            at_most(1),
            at_most(0.95),
            f"ahead on {np.sum(errors < catboost)} of {len(errors)}",
        ),
        *(
            Result(
                f"{name}: coverage, %",
                each.coverage,
                between(93, 98),
                coverage_range(92, 98, each.test_rows),
                f"{each.test_rows:,} test rows",
            )
            for name, each in attempts.items()
        ),
    ]


def speed(attempts: dict[str, Attempt]) -> list[Result]:
    slowest = max(attempts, key=lambda name: attempts[name].seconds)
    ratios = {name: each.one_row for name, each in attempts.items()}
    one_row = "one row's mean and interval, over CatBoost's mean"
    return [
        Result(
            "Seconds to make, at most", attempts[slowest].seconds, at_most(60), at_most(60), slowest
        ),
        *(Result(f"{name}: {one_row}", ratio, at_most(1), ANY) for name, ratio in ratios.items()),
        Result("Geometric mean of these", gmean(list(ratios.values())), at_most(1), at_most(1.2)),
    ]


def houses() -> list[Result]:
    """20,000 sales in King County, with five inputs that may only lift the price."""
    table = pd.read_csv(DATA / "more" / "kings_county.csv.gz").sample(frac=1, random_state=0)
    X, y = table.iloc[:, :-1], table.iloc[:, -1].to_numpy(float)
    split = Split(X[:20_000], y[:20_000], X[20_000:], y[20_000:])
    full, peer = GaussianProcess().fit(split.X, split.y), fit_catboost(split)
    seconds, small = timed(lambda: full.compact(increasing=RISING))
    before = small.predict(X)
    falls = sum(np.sum(small.predict(X.assign(**{n: X[n] + 0.5})) < before) for n in RISING)
    with tempfile.TemporaryDirectory() as folder:
        save(small, Path(folder, "model.kriglet"))
        peer.save_model(str(Path(folder, "model.cbm")))
        X[:1].to_csv(Path(folder, "row.csv"), index=False)
        ours, theirs = (
            timed(
                lambda s=script: subprocess.run([sys.executable, "-c", s], cwd=folder, check=True),
                5,
            )[0]
            for script in (OURS, CATBOOSTS)
        )
    error, name = _rmse(small, split), "20,000 houses, five inputs increasing"
    catboost = rmse(peer.predict(for_catboost(split.X_test)), split.y_test)
    return [
        Result(f"{name}: seconds to make", seconds, at_most(60), at_most(60)),
        Result(f"{name}: prices that fall", falls, at_most(0), at_most(0)),
        Result(
            f"{name}: RMSE over the full model's",
            error / _rmse(full, split),
            ANY,
            ANY,
            f"{error / catboost:.3f} of unconstrained CatBoost's",
        ),
        Result(
            "A process that loads it and answers, over CatBoost's",
            ours / theirs,
            at_most(1.5),
            at_most(1.5),
            f"{ours:.2f} s against {theirs:.2f} s",
        ),
    ]


def _rmse(model, split: Split) -> float:
    return rmse(model.predict(split.X_test), split.y_test)
