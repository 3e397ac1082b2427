"""The default model's accuracy and coverage beside CatBoost, on thirteen more tables."""

import json
from dataclasses import dataclass

import numpy as np
from harness import DATA, Result, at_most
from peers import predict_catboost
from scipy.stats import gmean
from tables import MORE, TABARENA, Split, coverage, coverage_range, more_split, rmse, tabarena_split

from kriglet import GaussianProcess

PUBLISHED_PEERS = ("AutoGluon 1.4 (best, 4h)", "RealMLP tuned+ensembled", "TabPFN-3 default")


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
        *on_tabarena({name: attempts[name] for name in TABARENA}),
        *on_more({name: attempts[name] for name in MORE}, peer_rmses),
        *coverages(attempts),
    ]


def attempt(split: Split) -> Attempt:
    predictive = GaussianProcess().fit(split.X, split.y).predict_distribution(split.X_test)
    y = split.y_test
    return Attempt(rmse(predictive.mean, y), coverage(predictive, y), len(y))


def on_tabarena(attempts: dict[str, Attempt]) -> list[Result]:
    """Against the published figures, which are for the first fold only."""
    published = json.loads((DATA / "tabarena" / "peers.json").read_text())["tables"]

    def figures(method: str) -> np.ndarray:
        return np.array([published[name]["fold_0"][method] for name in attempts])

    catboost = figures("CatBoost default")
    ratios = np.array([each.rmse for each in attempts.values()]) / catboost
    others = [f"{peer} {gmean(figures(peer) / catboost):.3f}" for peer in PUBLISHED_PEERS]
    return [
        *(
            Result(
                f"{name}: RMSE over TabArena's CatBoost's",
                ratio,
                at_most(1.01),
                at_most(1.05 if name == "insurance" else 1.0),
                f"RMSE {each.rmse:.4g}",
            )
            for (name, each), ratio in zip(attempts.items(), ratios, strict=True)
        ),
        Result(
            "TabArena: geometric mean of these",
            gmean(ratios),
            at_most(0.885),
            at_most(0.9),
            "; ".join(others),
        ),
    ]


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
