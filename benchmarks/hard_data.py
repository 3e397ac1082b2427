"""The default model on padded, capped, uneven and noise-free data, and a forecast."""

import numpy as np
import pandas as pd
from harness import ANY, DATA, Result, at_least, at_most, between
from peers import fit_sklearn
from tables import rmse, splits

from kriglet import GaussianProcess

BOREHOLE_RANGES = np.array(
    [
        (0.05, 0.15),
        (100, 50_000),
        (63_070, 115_600),
        (990, 1110),
        (63.1, 116),
        (700, 820),
        (1120, 1680),
        (9855, 12_045),
    ]
)


def run() -> list[Result]:
    parts = (
        concrete,
        borehole,
        carbon_dioxide,
        simulated_cap,
        capped_prices,
        uneven_noise,
        raw_prices,
    )
    return [result for part in parts for result in part()]


def concrete() -> list[Result]:
    rng, errors = np.random.default_rng(0), []
    for split in splits("concrete", 5):
        padded = [np.c_[X, rng.normal(size=(len(X), 20))] for X in (split.X, split.X_test)]
        cases = ((split.X, split.X_test), padded)
        errors.append(
            [rmse(GaussianProcess().fit(X, split.y).predict(new), split.y_test) for X, new in cases]
        )
    clean, with_padding = np.mean(errors, axis=0)
    name = "concrete with 20 columns of noise: rise in RMSE, %"
    return [Result(name, 100 * (with_padding / clean - 1), at_most(10), at_most(12))]


def borehole() -> list[Result]:
    errors = []
    for seed in range(5):
        X = np.random.default_rng(seed).uniform(*BOREHOLE_RANGES.T, (1080, 8))
        radius, reach, upper_flow, upper_head, lower_flow, lower_head, length, conductivity = X.T
        log = np.log(reach / radius)
        drag = (
            1 + 2 * length * upper_flow / (log * radius**2 * conductivity) + upper_flow / lower_flow
        )
        y = 2 * np.pi * upper_flow * (upper_head - lower_head) / (log * drag)
        models = GaussianProcess().fit(X[:80], y[:80]), fit_sklearn(X[:80], y[:80])
        errors.append([rmse(model.predict(X[80:]), y[80:]) for model in models])
    ours, theirs = np.mean(errors, axis=0)
    return [
        Result(
            "borehole, 80 runs: RMSE",
            ours,
            at_most(theirs),
            at_most(0.24),
            "the target is scikit-learn's",
        )
    ]


def carbon_dioxide() -> list[Result]:
    table = pd.read_csv(DATA / "tables" / "mauna_loa_co2.csv", parse_dates=["month"])
    past, future = table[:-120], table[-120:]
    forecast = GaussianProcess().fit(past[["month"]], past.co2).predict(future)
    return [
        Result(
            "CO₂, ten-year forecast: RMSE, ppm",
            rmse(forecast, future.co2),
            at_most(1.5),
            at_most(1.3),
        )
    ]


def simulated_cap() -> list[Result]:
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (1500, 2))
    truth = np.sin(1.5 * X[:, 0]) + 0.7 * X[:, 1]
    y = truth[:500] + rng.normal(0, 0.2, 500)
    cap, results = np.quantile(y, 0.7), []
    for solver in ("exact", "neighbors"):
        aware, unaware = (
            rmse(
                GaussianProcess(solver=solver, censoring=limits)
                .fit(X[:500], np.minimum(y, cap))
                .predict(X[500:]),
                truth[500:],
            )
            for limits in ((None, cap), None)
        )
        results.append(
            Result(
                f"30% capped, {solver} solver: RMSE over that of ignoring the cap",
                aware / unaware,
                at_most(0.5),
                at_most(0.22),
            )
        )
    return results


def capped_prices() -> list[Result]:
    split, cap, figures = next(splits("california_housing", 1)), np.log(500_001), []
    capped = split.y_test >= cap
    for limits in ((None, cap), None):
        model = GaussianProcess(censoring=limits).fit(split.X, split.y)
        density = model.log_density(split.X_test, split.y_test, censoring=(None, cap))
        figures.append((-density.mean(), np.exp(model.predict(split.X_test[capped]).mean())))
    (nll, price), (plain_nll, plain_price) = figures
    return [
        Result(
            "california_housing, censored: NLL with the cap as a limit",
            nll,
            ANY,
            at_most(-0.41),
            f"ignoring the cap {plain_nll:.3f}",
        ),
        Result(
            "california_housing, censored: price of capped test rows",
            price,
            ANY,
            at_least(560_000),
            f"ignoring the cap {plain_price:,.0f}",
        ),
    ]


def uneven_noise() -> list[Result]:
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(6600, 3))
    y = np.sin(6 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.05 * 10 ** X[:, 0])
    lower, upper = GaussianProcess().fit(X[:600], y[:600]).predict_interval(X[600:])
    inside, third = (y[600:] >= lower) & (y[600:] <= upper), (3 * X[600:, 0]).astype(int)
    return [
        Result(
            f"Noise growing tenfold: coverage in third {each + 1}, %",
            100 * inside[third == each].mean(),
            between(90, 98.5),
            between(93, 97.5),
        )
        for each in range(3)
    ]


def raw_prices() -> list[Result]:
    split = next(splits("ames", 1))
    from_raw = np.log(GaussianProcess().fit(split.X, np.exp(split.y)).predict(split.X_test))
    from_logs = GaussianProcess().fit(split.X, split.y).predict(split.X_test)
    raw, logs = rmse(from_raw, split.y_test), rmse(from_logs, split.y_test)
    return [
        Result("ames: RMSE from raw prices", raw, ANY, at_most(0.105)),
        Result("ames: RMSE from raw prices over that from logs", raw / logs, at_most(1.05), ANY),
    ]
