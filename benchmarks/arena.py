"""The default model's accuracy and coverage beside CatBoost, on thirteen more tables."""

from dataclasses import dataclass

import numpy as np
from harness import Result, at_most
from peers import predict_catboost
from tables import MORE, TABARENA, Split, coverage, coverage_range, more_split, rmse, tabarena_split

from kriglet import GaussianProcess


@dataclass(frozen=True)
class Attempt:
    """The default model on one split."""

    rmse: float
    coverage: float
    test_rows: int


def run() -> list[Result]:
    tables = {name: tabarena_split(name) for name in TABARENA}
    tables |= {name: more_split(name) for name in MORE}
    attempts, peer_rmses = {}, {}
    for name, split in tables.items():
        attempts[name] = attempt(split)
        peer_rmses[name] = rmse(predict_catboost(split), split.y_test)
    return [
        *on_more({name: attempts[name] for name in MORE}, peer_rmses),
        *coverages(attempts),
    ]


def attempt(split: Split) -> Attempt:
    predictive = GaussianProcess().fit(split.X, split.y).predict_distribution(split.X_test)
    y = split.y_test
    return Attempt(rmse(predictive.mean, y), coverage(predictive, y), len(y))


def on_more(attempts: dict[str, Attempt], peer_rmses: dict[str, float]) -> list[Result]:
    ratios = {name: each.rmse / peer_rmses[name] for name, each in attempts.items()}
    median = np.median(list(ratios.values()))
    return [
        *(
            Result(
                f"{name}: RMSE over CatBoost's",
                ratio,
                at_most(1),
                at_most(1),
                f"RMSE {attempts[name].rmse:.4g}",
            )
            for name, ratio in ratios.items()
        ),
        Result("Median of these", median, at_most(0.84), at_most(0.885)),
    ]


def coverages(attempts: dict[str, Attempt]) -> list[Result]:
    return [
        Result(
            f"{name}: coverage, %",
            each.coverage,
            coverage_range(93, 97, each.test_rows),
            coverage_range(90, 98, each.test_rows),
            f"{each.test_rows:,} test rows",
        )
        for name, each in attempts.items()
    ]
