"""Every public method and command, on a small input, on a usual one, and on ten times that.

Given words, as in `python benchmarks/calls.py total grid`, it times the calls that have one.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Result, at_most, timed
from run import conclude, table

import kriglet
from kriglet import GaussianProcess, GaussianProcessClassifier, lmnn, plots

SMALL, USUAL, LARGE = 100, 1000, 10_000
# A call that takes less is repeated, so that imports and compiling are not counted.
_BRIEF_SECONDS = 3.0
_RANGES = dict.fromkeys("abcd", (0.0, 1.0))
_SEARCH = [word for name in _RANGES for word in ("--range", f"{name}=0..1")]
_KS, _LAMS = [1, 5, 20], [0.1, 1.0, 10.0]


class Inputs:
    """A table, a panel and a survey of so many rows, a tenth as many runs, and their models."""

    def __init__(self, rows: int, folder: Path) -> None:
        rng = np.random.default_rng(0)
        self.rows, self._folder = rows, folder
        self.X, self.y = _table(rows, rng)
        self.new, self.new_y = _table(rows, rng)
        self.numbers, self.labels = self.X.drop(columns="region"), self.y > np.median(self.y)
        self.runs = self.X[[*_RANGES]].assign(y=self.y)[: rows // 10]
        self.side = round(3 * rows**0.5)

        store, week = np.divmod(np.arange(rows), 100)
        dates = pd.Timestamp("2020-01-06") + pd.to_timedelta(7 * week, "D")
        self.weeks = pd.DataFrame({"date": dates, "store": [f"store {at}" for at in store]})
        self.sales = 20 + store % 7 + 3 * np.sin(2 * np.pi * week / 52) + rng.normal(size=rows)

        east, north = rng.uniform(0, 1000, (2, rows))
        self.places = pd.DataFrame({"easting": east, "northing": north})
        self.lead = np.sin(east / 90) * np.cos(north / 140) + rng.normal(0, 0.2, rows)

    model = cached_property(lambda self: GaussianProcess().fit(self.X, self.y))
    classifier = cached_property(lambda self: GaussianProcessClassifier().fit(self.X, self.labels))
    panel = cached_property(lambda self: GaussianProcess().fit(self.weeks, self.sales))
    survey = cached_property(lambda self: GaussianProcess().fit(self.places, self.lead))
    compact = cached_property(lambda self: self.model.compact())

    def csv(self, name: str) -> Path:
        frames = {"table": self.X.assign(y=self.y), "new": self.new.assign(y=self.new_y)}
        frames |= {"runs": self.runs, "few": self.new[: self.rows // 100]}
        if not (path := self.path(f"{name}.csv")).exists():
            frames[name].to_csv(path, index=False)
        return path

    def saved(self, name: str) -> Path:
        if not (path := self.path(f"{name}.kriglet")).exists():
            kriglet.save(getattr(self, name), path)
        return path

    def path(self, name: str) -> Path:
        return self._folder / f"{self.rows}-{name}"


def _table(rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Friedman's function, with two idle inputs and a category."""
    X = pd.DataFrame(rng.random((rows, 7)), columns=[*"abcdefg"])
    X["region"] = rng.choice([*"NESW"], rows)
    y = 10 * np.sin(np.pi * X.a * X.b) + 20 * (X.c - 0.5) ** 2 + 10 * X.d + 5 * X.e
    return X, (y + 2 * (X.region == "N")).to_numpy() + rng.normal(size=rows)


def _command(*words: object) -> None:
    command = [sys.executable, "-m", "kriglet", *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)


def _drawn(plot: Callable, *arguments: object) -> None:
    plot(*arguments).savefig(BytesIO(), format="png")


def _updated(model: GaussianProcess, X: pd.DataFrame, y: np.ndarray) -> None:
    """With the first prediction, which does the factorising."""
    deepcopy(model).update(X, y).predict(X)


# Each gives a function and its arguments, so that making those is not timed.
# fmt: off
CALLS: dict[str, Callable[[Inputs], tuple]] = {
    "fit": lambda i: (GaussianProcess().fit, i.X, i.y),
    "fit, a panel": lambda i: (GaussianProcess().fit, i.weeks, i.sales),
    "fit, a map": lambda i: (GaussianProcess().fit, i.places, i.lead),
    "update, ten rows": lambda i: (_updated, i.model, i.new[:10], i.new_y[:10]),
    "predict": lambda i: (i.model.predict, i.new),
    "predict_interval": lambda i: (i.model.predict_interval, i.new),
    "predict_distribution": lambda i: (i.model.predict_distribution, i.new),
    "predict_total": lambda i: (i.model.predict_total, i.new, i.new.region),
    "sample_y, 100 draws": lambda i: (i.model.sample_y, i.new[: i.rows // 5], 100),
    "log_density": lambda i: (i.model.log_density, i.new, i.new_y),
    "score": lambda i: (i.model.score, i.new, i.new_y),
    "unfamiliar": lambda i: (i.model.unfamiliar, i.new),
    "similar": lambda i: (i.model.similar, i.new),
    "explain": lambda i: (i.model.explain, i.new[: i.rows // 100]),
    "effect": lambda i: (i.model.effect, "a"),
    "sensitivity": lambda i: (i.model.sensitivity,),
    "interactions": lambda i: (i.model.interactions,),
    "summary": lambda i: (i.model.summary,),
    "save": lambda i: (kriglet.save, i.model, i.path("copy.kriglet")),
    "load": lambda i: (kriglet.load, i.saved("model")),
    "evaluate": lambda i: (partial(kriglet.evaluate, by="region"), i.model, i.new, i.new_y),
    "compact": lambda i: (i.model.compact,),
    "compact: predict_interval": lambda i: (i.compact.predict_interval, i.new),
    "classifier: fit": lambda i: (GaussianProcessClassifier().fit, i.X, i.labels),
    "classifier: predict_proba": lambda i: (i.classifier.predict_proba, i.new),
    "future": lambda i: (i.panel.future, 13),
    "predict_interval, a forecast": lambda i: (i.panel.predict_interval, i.panel.future(13)),
    "predict_total, a forecast": lambda i: (i.panel.predict_total, i.panel.future(13)),
    "components": lambda i: (i.panel.components, i.weeks),
    "backtest": lambda i: (kriglet.backtest, GaussianProcess(), i.weeks, i.sales, 8),
    "grid": lambda i: (i.survey.grid, i.side),
    "predict_interval, a grid": lambda i: (i.survey.predict_interval, i.survey.grid(i.side)),
    "predict_total, a grid": lambda i: (i.survey.predict_total, i.survey.grid(i.side)),
    "suggest": lambda i: (partial(kriglet.suggest, maximize="y", ranges=_RANGES), i.runs),
    "suggest, exploring": lambda i: (partial(kriglet.suggest, explore="y", ranges=_RANGES), i.runs),
    "LeastSquares: fit": lambda i: (kriglet.LeastSquares().fit, i.X, i.y),
    "RidgeNeighbors: fit": lambda i: (kriglet.RidgeNeighbors().fit, i.X, i.y),
    "RidgeNeighborsCV: fit": lambda i: (kriglet.RidgeNeighborsCV().fit, i.X, i.y),
    "lm_nn_cross_val": lambda i: (
        partial(lmnn.lm_nn_cross_val, verbose=False), i.numbers, i.y, 5, _KS, _LAMS),
    **{f"plots.{name}": lambda i, name=name: (_drawn, getattr(plots, name), i.model)
       for name in ("predicted_vs_actual", "residuals", "calibration", "effects", "interaction")},
    "plots.explanation": lambda i: (_drawn, plots.explanation, i.model, i.new[:1]),
    "plots.forecast": lambda i: (_drawn, plots.forecast, i.panel, 13),
    "plots.components": lambda i: (_drawn, plots.components, i.panel, 13),
    "plots.map": lambda i: (_drawn, plots.map, i.survey),
    "plots.variogram": lambda i: (_drawn, plots.variogram, i.survey),
    "kriglet fit": lambda i: (
        _command, "fit", i.csv("table"), "-t", "y", "-o", i.path("fitted.kriglet")),
    "kriglet compare --report": lambda i: (
        _command, "compare", i.csv("table"), "-t", "y", "--report", i.path("compare.html")),
    "kriglet predict": lambda i: (_command, "predict", i.saved("model"), i.csv("new")),
    "kriglet predict, compact": lambda i: (_command, "predict", i.saved("compact"), i.csv("new")),
    "kriglet predict --explain": lambda i: (
        _command, "predict", i.saved("model"), i.csv("few"), "--explain"),
    "kriglet predict --total": lambda i: (
        _command, "predict", i.saved("model"), i.csv("new"), "--total", "--by", "region"),
    "kriglet predict --ahead": lambda i: (_command, "predict", i.saved("panel"), "--ahead", 13),
    "kriglet predict --grid": lambda i: (_command, "predict", i.saved("survey"), "--grid", i.side),
    "kriglet evaluate --report": lambda i: (
        _command, "evaluate", i.saved("model"), i.csv("new"), "--target", "y",
        "--report", i.path("check.html")),
    "kriglet suggest": lambda i: (_command, "suggest", i.csv("runs"), "--maximize", "y", *_SEARCH),
}
# fmt: on


def run(words: tuple[str, ...] = ("",)) -> list[Result]:
    chosen = {name: call for name, call in CALLS.items() if any(word in name for word in words)}
    with tempfile.TemporaryDirectory() as folder:
        sizes = [Inputs(rows, Path(folder)) for rows in (SMALL, USUAL, LARGE)]
        return [
            _growth(name, *(_seconds(*call(inputs)) for inputs in sizes))
            for name, call in chosen.items()
        ]


def _seconds(function: Callable, *arguments: object) -> float:
    work = partial(function, *arguments)
    first = timed(work)[0]
    return min(first, timed(work)[0]) if first < _BRIEF_SECONDS else first


def _growth(name: str, small: float, usual: float, large: float) -> Result:
    """The floor catches a cost that grows as the product of training rows and new ones."""
    note = f"{small:.2g} s, {usual:.2g} s and {large:.2g} s"
    name = f"{name}: time for {LARGE:,} rows over that for {USUAL:,}"
    return Result(name, large / usual, at_most(12), at_most(60), note)


if __name__ == "__main__":
    results = run(tuple(sys.argv[1:]) or ("",))
    print(table(results))
    conclude(results)
