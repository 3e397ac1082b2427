"""The neighbour solver on tens of thousands of rows, beside CatBoost and GPBoost."""

from dataclasses import replace

import numpy as np
from harness import Result, timed
from peers import predict_catboost, predict_gpboost
from tables import Split, rmse, scores, splits

from kriglet import GaussianProcess, kernels
from kriglet.estimators.process_settings import MOST_EXACT_ROWS, MOST_EXACTLY_CONDITIONED_ROWS

# The most that RMSE and NLL may be, and the range for coverage.
TARGETS = {
    "power_plant": (3.30, None, (92.5, 98)),
    "california_housing": (0.215, None, (93, 97)),
    "house_8L": (0.365, None, (93, 97)),
    "kin40k": (0.10, None, (93, 97)),
    "protein": (3.45, 2.7, (93, 97)),
}


def run() -> list[Result]:
    return [*default_model(), *handover(), *same_kernel()]


def default_model() -> list[Result]:
    results = []
    for name, (most_rmse, most_nll, coverages) in TARGETS.items():
        split = next(splits(name, 1))
        ours, (error, nll, coverage) = timed(lambda s=split: _scores(s, len(s.y)))
        theirs, peer = timed(lambda s=split: predict_catboost(s))
        results += [
            Result(
                f"{name}: RMSE",
                error,
                at_most=most_rmse,
                note=f"CatBoost {rmse(peer, split.y_test):.4g}",
            ),
            Result(f"{name}: NLL", nll, at_most=most_nll),
            Result(f"{name}: coverage, %", coverage, *coverages),
            Result(
                f"{name}: time over CatBoost's",
                ours / theirs,
                at_most=5,
                note=f"{ours:.1f} s against {theirs:.1f} s",
            ),
        ]
    return results


def handover() -> list[Result]:
    """One row either side of where `solver="auto"` stops tuning, and then conditioning, exactly."""
    results = []
    for name, rows in [
        *((name, MOST_EXACT_ROWS) for name in TARGETS),
        ("kin40k", MOST_EXACTLY_CONDITIONED_ROWS),
    ]:
        split = next(splits(name, 1))
        distinct = ~split.X.duplicated().to_numpy()
        split = replace(split, X=split.X[distinct], y=split.y[distinct])
        below, above = _scores(split, rows), _scores(split, rows + 1)
        note = f"NLL {below[1]:.3f} to {above[1]:.3f}, coverage {below[2]:.1f}% to {above[2]:.1f}%"
        label = f"{name}: RMSE at {rows + 1:,} rows over that at {rows:,}"
        results.append(Result(label, above[0] / below[0], at_most=1.02, note=note))
    return results


def same_kernel() -> list[Result]:
    split = next(splits("california_housing", 1))
    rows = np.random.default_rng(0).choice(len(split.y), 5000, replace=False)
    numbers = split.X.iloc[rows].select_dtypes("number")
    X, new = (
        (
            (frame[numbers.columns].fillna(numbers.median()) - numbers.mean()) / numbers.std()
        ).to_numpy()
        for frame in (numbers, split.X_test)
    )
    model = GaussianProcess(kernels.Matern(nu=1.5, ard=True), solver="neighbors")
    ours, (mean, _) = timed(lambda: model.fit(X, split.y[rows]).predict(new, return_std=True), 2)
    theirs, peer = timed(lambda: predict_gpboost(X, split.y[rows], new))
    name, ratio = (
        "Matérn-3/2, 5,000 California rows",
        rmse(mean, split.y_test) / rmse(peer, split.y_test),
    )
    return [
        Result(
            f"{name}: times as fast as GPBoost",
            theirs / ours,
            20,
            note=f"{ours:.1f} s against {theirs:.0f} s",
        ),
        Result(f"{name}: RMSE over GPBoost's", ratio, at_most=1.01),
    ]


def _scores(split: Split, rows: int) -> np.ndarray:
    chosen = np.sort(np.random.default_rng(0).permutation(len(split.y))[:rows])
    model = GaussianProcess().fit(split.X.iloc[chosen], split.y[chosen])
    return scores(model.predict_distribution(split.X_test), split.y_test)
