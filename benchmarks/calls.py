"""Every public method and command, on a small input, on a usual one, and on ten times that.

Given words, as in `python benchmarks/calls.py total grid`, it times the calls that have one.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from copy import copy
from fnmatch import fnmatchcase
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
# A call is repeated for about so long, and its best time counts.
_PATIENCE_SECONDS, _MOST_REPEATS = 1.0, 5
_RANGES = dict.fromkeys("abcd", (0.0, 1.0))
_SEARCH = [word for name in _RANGES for word in ("--range", f"{name}=0..1")]
_KS, _LAMS = [1, 5, 20], [0.1, 1.0, 10.0]


class Inputs:
    """Tables of so many rows, a tenth as many runs, and their models."""

    def __init__(self, rows: int, folder: Path) -> None:
        rng = np.random.default_rng(0)
        self.rows, self._folder = rows, folder
        self.X, self.y = _table(rows, rng)
        self.new, self.new_y = _table(rows, rng)
        self.numbers, self.labels = self.X.drop(columns="region"), self.y > np.median(self.y)
        self.runs = self.X[[*_RANGES]].assign(y=self.y)[: rows // 10]
        self.side = round(3 * rows**0.5)

        self.two = pd.DataFrame({"y": self.y, "faults": rng.poisson(np.exp(self.y / 10))})
        (self.policies, self.costs), self.quotes = _messy(rows, rng), _messy(rows, rng)[0]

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
    sites = cached_property(
        lambda self: GaussianProcess().fit(self.places.join(self.X[[*"abc"]]), self.lead + self.X.a)
    )
    messy = cached_property(lambda self: GaussianProcess().fit(self.policies, self.costs))
    several = cached_property(lambda self: GaussianProcess().fit(self.X, self.two))
    compact = cached_property(lambda self: self.model.compact())
    backtest = cached_property(
        lambda self: kriglet.backtest(GaussianProcess(), self.weeks, self.sales, 8)
    )
    squares = cached_property(lambda self: kriglet.LeastSquares().fit(self.X, self.y))
    ridge = cached_property(lambda self: kriglet.RidgeNeighbors().fit(self.X, self.y))
    ridge_cv = cached_property(lambda self: kriglet.RidgeNeighborsCV().fit(self.X, self.y))

    def make(self, name: str) -> None:
        """One of those afresh, which later calls then use."""
        vars(self).pop(name, None)
        getattr(self, name)

    def file(self, name: str) -> Path:
        if not (path := self.path(name)).exists():
            frames = {"table": self.X.assign(y=self.y), "new": self.new.assign(y=self.new_y)}
            frames |= {"runs": self.runs, "few": self.new[: self.rows // 100]}
            frames |= {"weeks": self.weeks.assign(sales=self.sales)}
            stem, suffix = name.split(".")
            write = {"csv": "to_csv", "xlsx": "to_excel", "parquet": "to_parquet"}[suffix]
            getattr(frames[stem], write)(path, index=False)
        return path

    def saved(self, name: str) -> Path:
        if not (path := self.path(f"{name}.kriglet")).exists():
            kriglet.save(getattr(self, name), path)
        return path

    def path(self, name: str) -> Path:
        return self._folder / f"{self.rows}-{name}"


# Gives a function and its arguments, so that making those is not timed.
Call = Callable[[Inputs], tuple]


def _table(rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Friedman's function, with two idle inputs and a category."""
    X = pd.DataFrame(rng.random((rows, 7)), columns=[*"abcdefg"])
    X["region"] = rng.choice([*"NESW"], rows)
    y = 10 * np.sin(np.pi * X.a * X.b) + 20 * (X.c - 0.5) ** 2 + 10 * X.d + 5 * X.e
    return X, (y + 2 * (X.region == "N")).to_numpy() + rng.normal(size=rows)


def _messy(rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Blanks, a level for every ten rows, and a skewed amount with zeros and outliers."""
    X, y = _table(rows, rng)
    X[["d", "e"]] = X[["d", "e"]].mask(rng.random((rows, 2)) < 0.1)
    X["town"] = [f"town {at}" for at in rng.integers(rows // 10, size=rows)]
    return X, np.exp(y / 8) * rng.choice([0, 1, 30], rows, p=[0.2, 0.79, 0.01])


def _command(*words: object) -> None:
    command = [sys.executable, "-m", "kriglet", *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)


def _drawn(plot: Callable, *arguments: object) -> None:
    plot(*arguments).savefig(BytesIO(), format="png")


def _updated(model: GaussianProcess, X: pd.DataFrame, y: np.ndarray) -> None:
    """With the first prediction, which does the factorising."""
    copy(model).update(X, y).predict(X)


def _methods(owner: str, model: str, *names: str) -> dict[str, Call]:
    """Methods that take new rows, and for a score their responses too."""

    def call(name: str, i: Inputs) -> tuple:
        responses = [i.new_y] if name in ("log_density", "score") else []
        return getattr(getattr(i, model), name), i.new, *responses

    return {f"{owner}.{name}": partial(call, name) for name in names}


def _predict(model: str, *words: object) -> Call:
    """`kriglet predict`. A word that names a file becomes one of the inputs, or an output."""

    def call(i: Inputs) -> tuple:
        def given(word: object) -> object:
            if word == "SIDE":
                return i.side
            if "." not in (name := str(word)):
                return word
            return i.path(name) if name.startswith("out.") else i.file(name)

        return _command, "predict", i.saved(model), *map(given, words)

    return call


_PREDICTING = "predict", "predict_interval", "predict_distribution", "unfamiliar"
_SCORING = "log_density", "score"
# fmt: off
CALLS: dict[str, Call] = {
    "GaussianProcess.fit": lambda i: (i.make, "model"),
    "GaussianProcess.fit, messy": lambda i: (i.make, "messy"),
    "GaussianProcess.fit, two responses": lambda i: (i.make, "several"),
    "GaussianProcess.fit, a panel": lambda i: (i.make, "panel"),
    "GaussianProcess.fit, a map": lambda i: (i.make, "survey"),
    "GaussianProcess.update, ten rows": lambda i: (_updated, i.model, i.new[:10], i.new_y[:10]),
    **_methods("GaussianProcess", "model", *_PREDICTING, *_SCORING, "similar"),
    "GaussianProcess.predict, covariance": lambda i: (
        partial(i.model.predict, return_cov=True), i.new[: i.rows // 5]),
    "GaussianProcess.predict_interval, messy": lambda i: (i.messy.predict_interval, i.quotes),
    "GaussianProcess.predict_interval, two responses": lambda i: (
        i.several.predict_interval, i.new),
    "GaussianProcess.predict_interval, a forecast": lambda i: (
        i.panel.predict_interval, i.panel.future(13)),
    "GaussianProcess.predict_interval, a grid": lambda i: (
        i.survey.predict_interval, i.survey.grid(i.side)),
    "GaussianProcess.predict_total": lambda i: (i.model.predict_total, i.new, i.new.region),
    "GaussianProcess.predict_total, messy": lambda i: (i.messy.predict_total, i.quotes),
    "GaussianProcess.predict_total, a forecast": lambda i: (
        i.panel.predict_total, i.panel.future(13)),
    "GaussianProcess.predict_total, a grid": lambda i: (
        i.survey.predict_total, i.survey.grid(i.side)),
    "GaussianProcess.sample_y": lambda i: (i.model.sample_y, i.new[: i.rows // 5], 100),
    "GaussianProcess.sample_y, messy": lambda i: (i.messy.sample_y, i.quotes[: i.rows // 5], 100),
    "GaussianProcess.explain": lambda i: (i.model.explain, i.new[: i.rows // 100]),
    "GaussianProcess.explain, messy": lambda i: (i.messy.explain, i.quotes[: i.rows // 100]),
    "GaussianProcess.effect": lambda i: (i.model.effect, "a"),
    "GaussianProcess.sensitivity": lambda i: (i.model.sensitivity,),
    "GaussianProcess.interactions": lambda i: (i.model.interactions,),
    "GaussianProcess.summary": lambda i: (i.model.summary,),
    "GaussianProcess.summary, messy": lambda i: (i.messy.summary,),
    "GaussianProcess.future": lambda i: (i.panel.future, 13),
    "GaussianProcess.usual_exposures": lambda i: (i.panel.usual_exposures, i.panel.future(13)),
    "GaussianProcess.components": lambda i: (i.panel.components, i.weeks),
    "GaussianProcess.grid": lambda i: (i.survey.grid, i.side),
    "GaussianProcess.compact": lambda i: (i.make, "compact"),
    **_methods("CompactModel", "compact", *_PREDICTING),
    "CompactModel.summary": lambda i: (i.compact.summary,),
    "GaussianProcessClassifier.fit": lambda i: (i.make, "classifier"),
    **_methods(
        "GaussianProcessClassifier", "classifier", "predict", "predict_proba", "predict_log_proba"),
    "GaussianProcessClassifier.summary": lambda i: (i.classifier.summary,),
    "LeastSquares.fit": lambda i: (i.make, "squares"),
    **_methods("LeastSquares", "squares", *_PREDICTING, *_SCORING),
    "RidgeNeighbors.fit": lambda i: (i.make, "ridge"),
    **_methods("RidgeNeighbors", "ridge", *_PREDICTING, *_SCORING),
    "RidgeNeighborsCV.fit": lambda i: (i.make, "ridge_cv"),
    **_methods("RidgeNeighborsCV", "ridge_cv", *_PREDICTING, *_SCORING),
    "save": lambda i: (kriglet.save, i.model, i.path("copy.kriglet")),
    "load": lambda i: (kriglet.load, i.saved("model")),
    "evaluate": lambda i: (partial(kriglet.evaluate, by="region"), i.model, i.new, i.new_y),
    "backtest": lambda i: (i.make, "backtest"),
    "suggest": lambda i: (partial(kriglet.suggest, maximize="y", ranges=_RANGES), i.runs),
    "suggest, exploring": lambda i: (partial(kriglet.suggest, explore="y", ranges=_RANGES), i.runs),
    "lmnn.lm_nn": lambda i: (lmnn.lm_nn, i.numbers, i.y, i.numbers, 5, 1.0),
    "lmnn.lm_nn_val": lambda i: (
        lmnn.lm_nn_val, i.numbers, i.y, np.arange(0, i.rows, 5), _KS, _LAMS),
    "lmnn.lm_nn_cross_val": lambda i: (
        partial(lmnn.lm_nn_cross_val, verbose=False), i.numbers, i.y, 5, _KS, _LAMS),
    "lmnn.lm_nn_test_err": lambda i: (
        partial(lmnn.lm_nn_test_err, verbose=False), i.numbers, i.y, i.numbers, i.y, _KS, _LAMS),
    **{f"plots.{name}": lambda i, name=name: (_drawn, getattr(plots, name), i.model)
       for name in ("predicted_vs_actual", "residuals", "calibration", "effects", "interaction")},
    "plots.explanation": lambda i: (_drawn, plots.explanation, i.model, i.new[:1]),
    "plots.forecast": lambda i: (_drawn, plots.forecast, i.panel, 13),
    "plots.components": lambda i: (_drawn, plots.components, i.panel, 13),
    "plots.backtest": lambda i: (_drawn, plots.backtest, i.backtest),
    "plots.map": lambda i: (_drawn, plots.map, i.survey),
    "plots.variogram": lambda i: (_drawn, plots.variogram, i.survey),
    "kriglet fit": lambda i: (
        _command, "fit", i.file("table.csv"), "-t", "y", "-o", i.path("fitted.kriglet")),
    "kriglet compare, with a report": lambda i: (
        _command, "compare", i.file("table.csv"), "-t", "y", "--report", i.path("compare.html")),
    "kriglet compare, forecasts": lambda i: (
        _command, "compare", i.file("weeks.csv"), "-t", "sales", "--horizon", 8),
    "kriglet predict": _predict("model", "new.csv"),
    "kriglet predict, workbooks": _predict("model", "new.xlsx", "-o", "out.xlsx"),
    "kriglet predict, compact, Parquet": _predict("compact", "new.parquet", "-o", "out.parquet"),
    "kriglet predict, explained": _predict("model", "few.csv", "--explain"),
    "kriglet predict, totals": _predict("model", "new.csv", "--total", "--by", "region"),
    "kriglet predict, a forecast and its plot": _predict(
        "panel", "--ahead", 13, "--components", "--plot", "out.png"),
    "kriglet predict, a grid": _predict("survey", "--grid", "SIDE"),
    "kriglet predict, a grid with inputs to interpolate": _predict("sites", "--grid", 30),
    "kriglet evaluate, with a report": lambda i: (
        _command, "evaluate", i.saved("model"), i.file("new.csv"), "--target", "y",
        "--report", i.path("check.html")),
    "kriglet suggest": lambda i: (
        _command, "suggest", i.file("runs.csv"), "--maximize", "y", *_SEARCH),
}
# The floor on the growth in time, for the calls that match: about twice the most that one showed.
_FLOORS = {
    5: ("plots.*", "kriglet fit", "kriglet predict*", "kriglet evaluate*", "kriglet suggest",
        "*.summary*", "*.effect", "*.sensitivity", "*.interactions", "*.future", "*.compact",
        "*, a grid", "save", "load", "evaluate", "backtest"),
    30: ("Ridge*", "lmnn.*", "suggest*", "CompactModel.predict*", "*.update*", "*.sample_y*",
         "*, covariance", "*.unfamiliar"),
    12: ("*",),
}
# fmt: on


def run(words: tuple[str, ...] = ("",)) -> list[Result]:
    chosen = {name: call for name, call in CALLS.items() if any(word in name for word in words)}
    with tempfile.TemporaryDirectory() as folder:
        sizes = [Inputs(rows, Path(folder)) for rows in (SMALL, USUAL, LARGE)]
        seconds, results = timed(
            lambda: [
                _growth(name, *(_seconds(*call(inputs)) for inputs in sizes))
                for name, call in chosen.items()
            ]
        )
    return [*results, Result("Seconds for all of these", seconds, at_most(480), at_most(720))]


def _seconds(function: Callable, *arguments: object) -> float:
    times: list[float] = []
    while sum(times) < _PATIENCE_SECONDS and len(times) < _MOST_REPEATS:
        times.append(timed(partial(function, *arguments))[0])
    return min(times)


def _growth(name: str, small: float, usual: float, large: float) -> Result:
    floor = next(
        floor for floor, patterns in _FLOORS.items() if any(fnmatchcase(name, p) for p in patterns)
    )
    note = f"{small:.2g} s, {usual:.2g} s and {large:.2g} s"
    name = f"{name}: time for {LARGE:,} rows over that for {USUAL:,}"
    return Result(name, large / usual, at_most(12), at_most(floor), note)


if __name__ == "__main__":
    results = run(tuple(sys.argv[1:]) or ("",))
    print(table(results))
    conclude(results)
