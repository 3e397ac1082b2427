"""Whole sets of series beside Chronos-2, and daily readings at stations."""

import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from harness import ANY, DATA, Result, at_least, at_most
from scipy.stats import gmean
from tables import coverage, rmse
from threadpoolctl import threadpool_limits

from kriglet import GaussianProcess

LEVELS = np.arange(1, 10) / 10
# The floors of each set's weighted quantile loss and MASE, over Chronos-2's.
FLOORS = {
    "m1_yearly": (0.85, 0.93),
    "m3_quarterly": (1.0, 0.97),
    "tourism_quarterly": (1.05, 0.97),
    "hospital": (0.98, 0.98),
    "car_parts": (0.96, 1.0),
    "nn5_daily": (0.96, 0.95),
    "m4_hourly": (1.2, 1.06),
    "juice": (0.95, 0.94),
}
# The response, the coordinates, and the floor of the RMSE at stations that were left out.
STATIONS = {
    "pm10_germany": ("pm10", ("easting", "northing"), 4.87),
    "croatia_temperature": ("temperature", ("longitude", "latitude"), 1.0),
}


@dataclass(frozen=True)
class Panel:
    """`labels` name a series. Rows without a response are kept in `history`, for the peer."""

    history: pd.DataFrame
    future: pd.DataFrame
    labels: list[str]
    lag: int

    @classmethod
    def read(cls, path: str, lag: int) -> "Panel":
        table = pd.read_csv(DATA / f"{path}.csv.gz", parse_dates=["date"])
        table = table.rename(columns={"y": "value"})
        labels = [each for each in ("series", "store", "brand") if each in table]
        past, later = (table[table.part == part].drop(columns="part") for part in ("train", "test"))
        return cls(past, later, labels, lag)

    @property
    def train(self) -> pd.DataFrame:
        return self.history.dropna(subset="value")

    @property
    def test(self) -> pd.DataFrame:
        return self.future.dropna(subset="value")

    def mase(self, forecasts: np.ndarray) -> float:
        by_series = self.history.groupby(self.labels).value
        naive = by_series.apply(lambda y: y.diff(self.lag).abs().mean())
        errors = self.test.assign(value=abs(self.test.value - forecasts))
        return float((errors.groupby(self.labels).value.mean() / naive[naive > 0]).mean())

    def wql(self, quantiles: np.ndarray) -> float:
        errors = self.test.value.to_numpy()[:, None] - quantiles
        pinball = np.maximum(LEVELS * errors, (LEVELS - 1) * errors)
        return float(2 * pinball.mean(axis=1).sum() / self.test.value.abs().sum())


def run() -> list[Result]:
    warm_up()
    with threadpool_limits(1):
        return [*against_chronos(list(FLOORS)), tourism(), long_series(), *stations()]


def warm_up() -> None:
    """Compile and import before any clock runs."""
    panel = Panel.read("panels/juice", 1)
    few = panel.history[panel.history.store == panel.history.store.iloc[0]].iloc[:400]
    forecast(Panel(few, few, ["brand"], 1))


def cpu_timed(work: Callable[[], object]) -> tuple[float, object]:
    began = time.process_time()
    value = work()
    return time.process_time() - began, value


def forecast(panel: Panel) -> tuple[object, np.ndarray]:
    model = GaussianProcess(series=panel.labels)
    model.fit(panel.train.drop(columns="value"), panel.train.value)
    belief = model.predict_distribution(panel.test.drop(columns="value"))
    return belief, np.column_stack([belief.quantile(level) for level in LEVELS])


@cache
def chronos() -> object | None:
    """None if it cannot be had, or if `KRIGLET_CHRONOS=record` asks for its record instead."""
    if os.environ.get("KRIGLET_CHRONOS") == "record":
        return None
    try:
        import torch
        from chronos import Chronos2Pipeline

        torch.set_num_threads(1)
        return Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    except (ImportError, OSError) as error:
        print(f"Chronos-2 cannot be loaded, so its record is used: {error}", file=sys.stderr)
        return None


def chronos_quantiles(panel: Panel) -> np.ndarray:
    """Each series by itself, with any other inputs as covariates whose future is known."""
    others = panel.history.columns.difference([*panel.labels, "date", "value"])
    later, inputs, rows = dict(list(panel.future.groupby(panel.labels))), [], []
    steps = max(map(len, later.values()))
    for key, past in panel.history.groupby(panel.labels):
        inputs.append({"target": past.value.to_numpy(np.float32)})
        if len(others):
            ahead = later[key].reset_index(drop=True).reindex(range(steps))
            inputs[-1]["past_covariates"] = {c: past[c].to_numpy(np.float32) for c in others}
            inputs[-1]["future_covariates"] = {c: ahead[c].to_numpy(np.float32) for c in others}
        rows.append(later[key].index)
    found = chronos().predict_quantiles(inputs, steps, LEVELS.tolist())[0]
    tables = [
        pd.DataFrame(each[0, : len(at)].numpy(), at) for each, at in zip(found, rows, strict=True)
    ]
    return pd.concat(tables).loc[panel.test.index].to_numpy()


def against_chronos(names: list[str]) -> list[Result]:
    records = json.loads((DATA / "panels" / "peers.json").read_text())["sets"]
    whose = "Chronos-2" if chronos() else "Chronos-2's record"
    results, ratios = [], []
    for name in names:
        panel = Panel.read(f"panels/{name}", records[name]["mase_lag"])
        seconds, (belief, quantiles) = cpu_timed(lambda panel=panel: forecast(panel))
        ours = panel.wql(quantiles), panel.mase(quantiles[:, 4]), seconds
        theirs = [records[name]["chronos_2"][key] for key in ("wql", "mase", "cpu_seconds")]
        if chronos():
            their_seconds, peer = cpu_timed(lambda panel=panel: chronos_quantiles(panel))
            theirs = panel.wql(peer), panel.mase(peer[:, 4]), their_seconds
        ratios.append(np.divide(ours, theirs))
        notes = [f"{our:.4g} against {their:.4g}" for our, their in zip(ours, theirs, strict=True)]
        (wql, mase, cpu), y = ratios[-1], panel.test.value.to_numpy(float)
        covered, floors = coverage(belief, y), [at_most(each) for each in FLOORS[name]]
        results += [
            Result(f"{name}: WQL over {whose}", wql, at_most(1.05), floors[0], notes[0]),
            Result(f"{name}: MASE over {whose}", mase, ANY, floors[1], notes[1]),
            Result(f"{name}: CPU time over {whose}", cpu, at_most(1), at_most(1.8), notes[2]),
            Result(f"{name}: coverage, %", covered, at_least(89), at_least(86)),
        ]
        if name == "car_parts":
            total = belief.mean.sum() / y.sum()
            results.append(
                Result(f"{name}: total over the true one", total, at_most(1.2), at_most(1.2))
            )
        if name == "juice":
            error, note = abs(y - quantiles[:, 4]).sum() / y.sum(), "CatBoost on logs 0.416"
            results.append(
                Result(
                    f"{name}: absolute error over sales", error, at_most(0.41), at_most(0.44), note
                )
            )
    (wql, mase, _), cpu = gmean(ratios), np.mean(ratios, axis=0)[2]
    return [
        *results,
        Result(f"WQL over {whose}, geometric mean", wql, at_most(0.95), at_most(0.97)),
        Result(f"MASE over {whose}, geometric mean", mase, at_most(0.95), at_most(0.97)),
        Result(f"CPU time over {whose}, mean", cpu, at_most(0.5), at_most(0.7)),
    ]


def tourism() -> Result:
    panel = Panel.read("further/series/tourism", 12)
    mase = panel.mase(forecast(panel)[0].mean)
    return Result(
        "tourism, monthly: MASE of the mean", mase, at_most(1.43), at_most(1.4), "ETS 1.49"
    )


def long_series(count: int = 4, hours: int = 17_000, horizon: int = 48) -> Result:
    """Made-up loads: a daily shape that is lower at weekends, a year's cycle, and weather."""
    rng, dates = np.random.default_rng(0), pd.date_range("2021", periods=hours + horizon, freq="h")
    daily = np.exp(-((dates.hour - 13) ** 2) / 30) * np.where(dates.day_of_week < 5, 1.0, 0.6)
    usual = 1 + daily + 0.3 * np.cos(2 * np.pi * dates.day_of_year / 365)
    tables = []
    for series in range(count):
        weather = pd.Series(rng.normal(0, 0.6, len(dates))).ewm(halflife=30).mean().to_numpy()
        value = 100 * (series + 1) * usual * np.exp(weather + rng.normal(0, 0.03, len(dates)))
        tables.append(pd.DataFrame({"series": f"meter {series}", "date": dates, "value": value}))
    table = pd.concat(tables, ignore_index=True)
    is_past = table.date < dates[hours]
    panel = Panel(table[is_past], table[~is_past], ["series"], 24)
    ours, (_, quantiles) = cpu_timed(lambda: forecast(panel))
    name, note = f"{hours:,} hours a series", f"{ours:.1f} s, WQL {panel.wql(quantiles):.4f}"
    if not chronos():
        return Result(f"{name}: CPU seconds for each", ours / count, ANY, ANY, note)
    theirs, peer = cpu_timed(lambda: chronos_quantiles(panel))
    note += f"; against {theirs:.1f} s, {panel.wql(peer):.4f}"
    return Result(f"{name}: CPU time over Chronos-2", ours / theirs, at_most(1), at_most(4), note)


def stations() -> list[Result]:
    results = []
    for name, (response, coordinates, floor) in STATIONS.items():
        table = pd.read_csv(DATA / "spacetime" / f"{name}.csv.gz", parse_dates=["date"])
        X, is_train = (
            table.drop(columns=["station", "fold", "part", response]),
            table.part == "train",
        )
        model = GaussianProcess(coordinates=coordinates).fit(X[is_train], table[response][is_train])
        error = rmse(model.predict(X[~is_train]), table[response][~is_train])
        label = f"{name}: RMSE at new stations"
        results.append(Result(label, error, at_most(floor), at_most(round(1.03 * floor, 2))))
    return results
