"""The neighbour solver on tens of thousands of rows, beside CatBoost and GPBoost."""

from dataclasses import replace

import numpy as np
from harness import ANY, Result, at_least, at_most, between, timed
from peers import predict_catboost, predict_gpboost
from tables import Split, more_split, rmse, scores, splits

from kriglet import GaussianProcess, kernels
from kriglet.default.effort import (
    MOST_EXACT_ROWS,
    MOST_EXACTLY_CONDITIONED_ROWS,
    MOST_EXACTLY_TUNED_ROWS,
)

SAMPLES = 3
# Each table's target, then its floor.
RMSE = {
    "power_plant": (at_most(3.30), at_most(2.87)),
    "california_housing": (at_most(0.215), at_most(0.186)),
    "house_8L": (at_most(0.365), at_most(0.366)),
    "kin40k": (at_most(0.10), at_most(0.038)),
    "protein": (at_most(3.45), at_most(3.2)),
}
NLL = {
    "power_plant": (ANY, at_most(2.18)),
    "california_housing": (ANY, at_most(-0.51)),
    "house_8L": (ANY, at_most(0.35)),
    "kin40k": (ANY, at_most(-2.3)),
    "protein": (at_most(2.7), at_most(2.03)),
}
TIME = {
    "power_plant": (at_most(5), at_most(6.3)),
    "california_housing": (at_most(5), at_most(2.2)),
    "house_8L": (at_most(5), at_most(4.1)),
    "kin40k": (at_most(5), at_most(4.5)),
    "protein": (at_most(5), at_most(4.8)),
}


def run() -> list[Result]:
    return [*default_model(), *handover(), *same_kernel(), *predicting()]


def default_model() -> list[Result]:
    results = []
    for name in RMSE:
        coverages = between(92.5, 98) if name == "power_plant" else between(93, 97)
        split = next(splits(name, 1))
        ours, (error, nll, coverage) = timed(lambda s=split: _scores(s, len(s.y), 0))
        theirs, peer = timed(lambda s=split: predict_catboost(s))
        results += [
            Result(
                f"{name}: RMSE",
                error,
                *RMSE[name],
                f"CatBoost {rmse(peer, split.y_test):.4g}",
            ),
            Result(f"{name}: NLL", nll, *NLL[name]),
            Result(f"{name}: coverage, %", coverage, coverages, between(93, 97)),
            Result(
                f"{name}: time over CatBoost's",
                ours / theirs,
                *TIME[name],
                f"{ours:.1f} s against {theirs:.1f} s",
            ),
        ]
    return results


def handover() -> list[Result]:
    """One row either side of where `solver="auto"` stops tuning, and then conditioning, exactly.

    That row can change which candidate passes screening, so several samples are averaged.
    """
    results = []
    for name, rows, samples, floor in [
        *((name, MOST_EXACTLY_TUNED_ROWS, SAMPLES, 1.04) for name in RMSE),
        *((name, MOST_EXACT_ROWS, SAMPLES, 1.04) for name in RMSE),
        ("kin40k", MOST_EXACTLY_CONDITIONED_ROWS, 1, 1.08),
    ]:
        split = next(splits(name, 1))
        distinct = ~split.X.duplicated().to_numpy()
        split = replace(split, X=split.X[distinct], y=split.y[distinct])
        below, above = (
            np.mean([_scores(split, count, seed) for seed in range(samples)], axis=0)
            for count in (rows, rows + 1)
        )
        note = f"NLL {below[1]:.3f} to {above[1]:.3f}, coverage {below[2]:.1f}% to {above[2]:.1f}%"
        label = f"{name}: RMSE at {rows + 1:,} rows over that at {rows:,}"
        results.append(Result(label, above[0] / below[0], at_most(1.02), at_most(floor), note))
    return results


def same_kernel() -> list[Result]:
    split = next(splits("california_housing", 1))
    runs = np.array([_beside_gpboost(split, seed) for seed in range(SAMPLES)])
    ours, theirs, ratio = runs.mean(axis=0)
    name, each = "Matérn-3/2, 5,000 California rows", ", ".join(f"{r:.3f}" for r in runs[:, 2])
    return [
        Result(
            f"{name}: times as fast as GPBoost",
            theirs / ours,
            at_least(20),
            at_least(33),
            f"{ours:.1f} s against {theirs:.0f} s",
        ),
        Result(f"{name}: RMSE over GPBoost's", ratio, at_most(1.01), at_most(1.01), each),
    ]


def _beside_gpboost(split: Split, seed: int) -> tuple[float, float, float]:
    """On one sample: our seconds, theirs, and our RMSE over theirs."""
    rows = np.random.default_rng(seed).permutation(len(split.y))[:5000]
    numbers = split.X.iloc[rows].select_dtypes("number")
    X, new = (
        ((frame[numbers.columns].fillna(numbers.median()) - numbers.mean()) / numbers.std()).values
        for frame in (numbers, split.X_test)
    )
    model = GaussianProcess(kernels.Matern(nu=1.5, ard=True), solver="neighbors")
    ours, (mean, _) = timed(lambda: model.fit(X, split.y[rows]).predict(new, return_std=True), 2)
    theirs, peer = timed(lambda: predict_gpboost(X, split.y[rows], new))
    return ours, theirs, rmse(mean, split.y_test) / rmse(peer, split.y_test)


def predicting() -> list[Result]:
    split = more_split("kings_county")
    model, new = GaussianProcess().fit(split.X, split.y), split.X_test
    results = []
    for label, with_sd, target, floor in (
        ("means", False, 50_000, 30_000),
        ("means with sds", True, 10_000, 7000),
    ):
        seconds, _ = timed(lambda with_sd=with_sd: model.predict(new, return_std=with_sd), 2)
        name = f"kings_county, from {len(split.y):,} rows: {label} a second"
        results.append(Result(name, len(new) / seconds, at_least(target), at_least(floor)))
    return results


def _scores(split: Split, rows: int, seed: int) -> np.ndarray:
    chosen = np.sort(np.random.default_rng(seed).permutation(len(split.y))[:rows])
    model = GaussianProcess().fit(split.X.iloc[chosen], split.y[chosen])
    return scores(model.predict_distribution(split.X_test), split.y_test)
