"""Why, what matters and how much in total: times, known indices, and coverage in simulation."""

import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from harness import Result, at_most, between, timed
from tables import more_split

from kriglet import ExtremeWarning, GaussianProcess

FITS = 50
DESIGNS = 10
# First-order and total indices of sin a + 7 sin² b + 0.1 c⁴ sin a.
ISHIGAMI = np.array([[0.3139, 0.5576], [0.4424, 0.4424], [0.0, 0.2437]])

# Responses, given a signal, an exposure and a generator.
RESPONSES: dict[str, Callable] = {
    "real": lambda f, e, rng: f + rng.normal(0, 0.5, len(f)),
    "skewed": lambda f, e, rng: np.exp(f + rng.normal(0, 0.6, len(f))),
    "count": lambda f, e, rng: rng.poisson(e * np.exp(f) * rng.gamma(4, 1 / 4, len(f))),
    "binary": lambda f, e, rng: rng.random(len(f)) < 1 / (1 + np.exp(1 - 2 * f)),
    "two-part": lambda f, e, rng: rng.gamma(2 * rng.poisson(0.5 * e * np.exp(f)), 100),
    "outliers": lambda f, e, rng: (
        f + rng.normal(0, 0.3, len(f)) + (rng.random(len(f)) < 0.03) * rng.uniform(4, 12, len(f))
    ),
}
WITH_EXPOSURE = "count", "two-part"


def run() -> list[Result]:
    return [*explaining(), widening(), *ishigami(), *coverages(), *many_rows(), *joint_times()]


def explaining() -> list[Result]:
    rng = np.random.default_rng(0)
    X = rng.random((1100, 20))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + X[:, 3:5] @ [10, 5]
    model = GaussianProcess().fit(X[:1000], y[:1000] + rng.normal(size=1000))
    seconds, parts = timed(lambda: model.explain(X[1000:]))
    gap = abs(parts.sum(axis=1) - model.predict(X[1000:])).max()
    return [
        Result("explain 100 rows of 20 inputs, seconds", seconds, at_most(10), at_most(10)),
        Result("explain, largest gap to the prediction", gap, at_most(1e-9), at_most(1e-9)),
    ]


def widening() -> Result:
    seconds = []
    for width in (20, 200):
        rng = np.random.default_rng(0)
        X = rng.random((340, width))
        y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + X[:, 2:5] @ [20, 10, 5]
        model = GaussianProcess().fit(X[:300], y[:300] + rng.normal(size=300))
        seconds.append(timed(partial(model.explain, X[300:]), repeats=2)[0])
    name, note = "explain, time for 200 inputs over that for 20", f"{seconds[1]:.1f} s for 40 rows"
    return Result(name, seconds[1] / seconds[0], at_most(12), at_most(14), note)


def ishigami() -> list[Result]:
    errors = []
    for seed in range(DESIGNS):
        X = np.random.default_rng(seed).uniform(-np.pi, np.pi, (400, 3))
        y = np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2
        shares = GaussianProcess().fit(X, y).sensitivity()[["first_order", "total"]]
        errors.append(abs(shares.to_numpy() - ISHIGAMI).max())
    name = f"Ishigami from 400 random runs, worst index of {DESIGNS} designs"
    return [Result(name, max(errors), at_most(0.05), at_most(0.05))]


def simulate(
    kind: str, rows: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray, dict]:
    """Inputs, responses, and the exposure as an option if that kind has one."""
    X = pd.DataFrame(rng.uniform(-1, 1, (rows, 3)), columns=["a", "b", "c"])
    X["region"] = rng.choice(list("NESW"), rows)
    signal = (0.6 * np.sin(3 * X.a) + 0.5 * X.a * X.b + 0.4 * (X.region == "N")).to_numpy()
    exposure = rng.uniform(0.2, 2, rows)
    y = RESPONSES[kind](signal, exposure, rng).astype(float)
    return X, y, {"exposure": exposure} if kind in WITH_EXPOSURE else {}


def fitted(kind: str, rows: int, seed: int, solver: str = "auto") -> GaussianProcess:
    X, y, options = simulate(kind, rows, np.random.default_rng([seed, 0]))
    with warnings.catch_warnings(action="ignore", category=ExtremeWarning):
        return GaussianProcess(solver=solver).fit(X, y, **options)


def covered(model: GaussianProcess, kind: str, seed: int, rows: int = 1000) -> list[float]:
    """How many 95% intervals hold a new table's sums: of all, by region, and by twenties."""
    X, y, options = simulate(kind, rows, np.random.default_rng([seed, 1]))
    shares = []
    for labels in (np.zeros(rows), X.region.to_numpy(), np.arange(rows) // 20):
        said, sums = model.predict_total(X, labels, **options), pd.Series(y).groupby(labels).sum()
        shares.append(sums.between(said.lower, said.upper).mean())
    return shares


def coverages() -> list[Result]:
    results = []
    for kind, solver in [*((kind, "exact") for kind in RESPONSES), ("real", "neighbors")]:
        shares = [covered(fitted(kind, 300, seed, solver), kind, seed) for seed in range(FITS)]
        whole, regions, twenties = np.mean(shares, axis=0)
        name = f"totals covered, {kind}, {solver} solver"
        note = f"1,000 rows {whole:.0%}, by region {regions:.1%}, by twenties {twenties:.1%}"
        results.append(Result(name, np.mean(shares), between(0.92, 0.98), between(0.9, 0.99), note))
    return results


def many_rows() -> list[Result]:
    results, X = [], simulate("real", 100_000, np.random.default_rng(1))[0]
    for rows in (1000, 20_000):
        model, name = fitted("real", rows, 0), f"total of 100,000 rows, learned from {rows:,}"
        seconds, said = timed(lambda model=model: model.predict_total(X))
        tracemalloc.start()  # which slows what it traces
        model.predict_total(X)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        # The error of the training rows' mean, and the new rows' own noise.
        ratio = said.sd[0] / (0.5 * np.sqrt(len(X) ** 2 / rows + len(X)))
        results += [
            Result(f"{name}, sd over the true one", ratio, between(0.9, 1.15), between(0.9, 1.25)),
            Result(f"{name}, seconds", seconds, at_most(60), at_most(60)),
            Result(f"{name}, MB", megabytes, at_most(1000), at_most(1000), "the matrix is 80,000"),
        ]
    return results


def joint_times() -> list[Result]:
    """On the 5,403 test rows of kings_county, after a first call of each."""
    split = more_split("kings_county")
    model, X = GaussianProcess().fit(split.X, split.y), split.X_test
    intervals = timed(lambda: model.predict_interval(X), repeats=3)[0]
    calls = {
        f"total of {len(X):,} rows": lambda: model.predict_total(X),
        "100 draws at 2,000 rows": lambda: model.sample_y(X[:2000], 100),
    }
    name, note = f"over the time of {len(X):,} intervals", f"intervals take {intervals:.2f} s"
    return [
        Result(f"{what}, {name}", timed(call, 3)[0] / intervals, at_most(3), at_most(4), note)
        for what, call in calls.items()
    ]
