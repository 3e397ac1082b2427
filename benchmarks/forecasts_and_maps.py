"""Forecasts and maps, beside the tools made for them."""

import json

import numpy as np
import pandas as pd
from harness import ANY, DATA, Result, at_least, at_most, between, timed
from scipy.stats import gmean
from tables import coverage, rmse

from kriglet import GaussianProcess

# The floor of each series' RMSE over its best peer's.
SERIES = {"airline": 1.03, "peyton": 1.0, "bikes": 1.0, "births": 0.7}
SEASON, HORIZON = 12, 18


def run() -> list[Result]:
    # Compile and import before any clock runs.
    few = read("spatial", "sic97")[0]
    GaussianProcess(solver="neighbors").fit(few[["x", "y"]], few.rainfall).predict(few, True)
    return [*series(), *panel(), *heaton(), *stations()]


def read(folder: str, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    dates = ["date"] if folder == "series" else None
    table = pd.read_csv(DATA / folder / f"{name}.csv.gz", parse_dates=dates)
    return table[table.part == "train"], table[table.part == "test"]


def peers(folder: str) -> dict:
    return json.loads((DATA / folder / "peers.json").read_text())


def series() -> list[Result]:
    """From the date alone, as the peers had it."""
    results, ratios, coverages = [], [], []
    for name, floor in SERIES.items():
        train, test = read("series", name)
        model = GaussianProcess().fit(train[["date"]], train.iloc[:, -2])
        belief, y = model.predict_distribution(test[["date"]]), test.iloc[:, -2].to_numpy(float)
        rivals = {k: v["rmse"] for k, v in peers("series")[name].items() if isinstance(v, dict)}
        best, error = min(rivals, key=rivals.get), rmse(belief.mean, y)
        ratios.append(error / rivals[best])
        coverages.append(coverage(belief, y))
        note = f"{error:.4g} against {rivals[best]:.4g} ({best}); stated {model.summary().rmse:.4g}"
        width, fair = np.sqrt(np.mean(belief.sd**2)) / error, between(0.5, 2)
        results += [
            Result(
                f"{name}: RMSE over the best peer's",
                ratios[-1],
                at_most(1.03),
                at_most(floor),
                note,
            ),
            Result(
                f"{name}: sd over the real error", width, fair, fair, f"covers {coverages[-1]:.1f}%"
            ),
        ]
    return [
        *results,
        Result(
            "RMSE over the best peer's, geometric mean", gmean(ratios), at_most(0.85), at_most(0.88)
        ),
        Result(
            "Coverage, mean of the four, %", np.mean(coverages), between(90, 98), between(90, 98)
        ),
    ]


def panel() -> list[Result]:
    from statsforecast.models import AutoETS

    (train, test), inputs = read("series", "m3_a"), ["series", "date"]
    histories = [rows.y.to_numpy() for _, rows in train.groupby("series")]
    AutoETS(SEASON).forecast(histories[0], HORIZON)
    theirs, _ = timed(lambda: [AutoETS(SEASON).forecast(y, HORIZON, level=[95]) for y in histories])
    ours, belief = timed(
        lambda: GaussianProcess().fit(train[inputs], train.y).predict_distribution(test[inputs])
    )
    naive = train.groupby("series").y.apply(lambda y: y.diff(SEASON).abs().mean())
    mase = ((test.y - belief.mean).abs().groupby(test.series).mean() / naive).mean()
    theta, ets = (peers("series")["m3_a"][name]["mase"] for name in ("AutoTheta", "AutoETS"))
    note = f"Theta {theta:.3f}, ETS {ets:.3f}"
    return [
        Result("m3_a: MASE", mase, at_most(min(theta, ets)), at_most(0.95), note),
        Result("m3_a: coverage, %", coverage(belief, test.y), at_least(90), between(90, 98)),
        Result(
            "m3_a: time over AutoETS's",
            ours / theirs,
            at_most(1),
            at_most(1),
            f"{ours:.1f} s against {theirs:.1f} s",
        ),
    ]


def heaton() -> list[Result]:
    (train, test), inputs = read("spatial", "heaton"), ["lon", "lat"]
    seconds, belief = timed(
        lambda: GaussianProcess().fit(train[inputs], train.temp).predict_distribution(test[inputs])
    )
    (lower, upper), y = belief.interval(0.95), test.temp.to_numpy()
    score = np.mean(upper - lower + 40 * np.maximum(np.maximum(lower - y, y - upper), 0))
    return [
        Result(
            "Heaton: RMSE",
            rmse(belief.mean, y),
            at_most(1.6),
            at_most(1.63),
            "SPDE 1.53, NNGP 1.64",
        ),
        Result("Heaton: interval score", score, at_most(7.5), at_most(7.3), "SPDE 8.85, NNGP 7.57"),
        Result("Heaton: coverage, %", coverage(belief, y), ANY, between(90, 98)),
        Result("Heaton: seconds", seconds, at_most(30), at_most(40), "SPDE 7,200, NNGP 120"),
    ]


def stations() -> list[Result]:
    results = []
    for name, response in (("sic97", "rainfall"), ("sic2004", "routine")):
        train, test = read("spatial", name)
        model = GaussianProcess().fit(train[["x", "y"]], train[response])
        kriging = peers("spatial")[name]["computed"]["scores"][response]["rmse"]
        error, label = rmse(model.predict(test), test[response]), f"{name}, {response}: RMSE"
        note = "the target is ordinary kriging's"
        results.append(
            Result(label, error, at_most(kriging), at_most(round(1.03 * kriging, 1)), note)
        )
    return results
