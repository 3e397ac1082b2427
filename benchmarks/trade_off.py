"""Accuracy against time on the nine TabArena tables, as figures and as the manual's chart."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ANY, DATA, Result, timed
from matplotlib.figure import Figure
from peers import fit_sklearn, predict_catboost
from scipy.stats import gmean
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from tabarena import FOLDERS
from tables import Split, published_split, rmse

from kriglet import GaussianProcess, RidgeNeighbors

CHART = Path(__file__).resolve().parents[1] / "docs" / "images" / "trade-off.png"
PUBLISHED = {
    "TabPFN-3 default": "TabPFN-3",
    "AutoGluon 1.4 (best, 4h)": "AutoGluon 1.4, in four hours",
}
# Its time grows as the cube of the rows.
SKLEARN_ROWS = 1000


def _as_given(model: Callable) -> Callable[[Split], np.ndarray]:
    return lambda split: model().fit(split.X, split.y).predict(split.X_test)


def _as_numbers(fit: Callable) -> Callable[[Split], np.ndarray]:
    """With each category as its code."""

    def predict(split: Split) -> np.ndarray:
        X = pd.concat([split.X, split.X_test])
        X = X.apply(lambda each: each if each.dtype.kind in "biuf" else pd.factorize(each)[0])
        X, X_test = np.split(X.to_numpy(float), [len(split.y)])
        return fit(X, split.y).predict(X_test)

    return predict


def _sklearn_on_a_sample(X: np.ndarray, y: np.ndarray):
    rows = np.random.default_rng(0).permutation(len(y))[:SKLEARN_ROWS]
    return fit_sklearn(X[rows], y[rows])


METHODS = {
    "kriglet's Gaussian process": _as_given(GaussianProcess),
    "kriglet's lm.nn": _as_given(RidgeNeighbors),
    "CatBoost": predict_catboost,
    "HistGradientBoosting": _as_numbers(HistGradientBoostingRegressor(random_state=0).fit),
    "Random forest": _as_numbers(RandomForestRegressor(random_state=0, n_jobs=-1).fit),
    "scikit-learn's Gaussian process": _as_numbers(_sklearn_on_a_sample),
}


def run() -> list[Result]:
    splits, recorded = [], []
    for folder, names in FOLDERS.items():
        tables = json.loads((DATA / folder / "peers.json").read_text())["tables"]
        splits += [published_split(folder, name, 0) for name in names]
        recorded += [tables[name]["fold_0"] for name in names]
    published = pd.DataFrame(recorded).apply(gmean)
    unit = published["CatBoost default"]
    measured = {name: _measure(predict, splits) / [1, unit] for name, predict in METHODS.items()}
    _draw(measured, {name: published[key] / unit for key, name in PUBLISHED.items()})
    return [
        Result(f"{name}: RMSE over TabArena's CatBoost", error, ANY, ANY, f"{seconds:.2g} s")
        for name, (seconds, error) in measured.items()
    ]


def _measure(predict: Callable[[Split], np.ndarray], splits: list[Split]) -> np.ndarray:
    """The geometric means of the seconds to fit and predict, and of the RMSE."""
    predict(splits[0])  # compile and import before any clock runs
    runs = [timed(lambda split=split: rmse(predict(split), split.y_test)) for split in splits]
    return gmean(runs)


def _draw(measured: dict[str, np.ndarray], published: dict[str, float]) -> None:
    figure = Figure(figsize=(7.2, 4), layout="constrained")
    axes = figure.subplots()
    for name, point in measured.items():
        is_ours = name.startswith("kriglet")
        color = "tab:blue" if is_ours else "dimgray"
        axes.scatter(*point, color=color, s=45, zorder=3)
        # Above its point, our label would lie on a dotted line.
        offset, align = ((7, 0), "left") if is_ours else ((0, 10), "center")
        axes.annotate(name, point, offset, textcoords="offset points", ha=align, va="center",
                      color=color)  # fmt: skip
    for name, error in published.items():
        axes.axhline(error, color="gray", linestyle=":", linewidth=1)
        axes.text(0.01, error, f"{name} (published)", transform=axes.get_yaxis_transform(),
                  va="bottom", color="gray", fontsize=9)  # fmt: skip
    seconds = [point[0] for point in measured.values()]
    axes.set(xscale="log", xlim=(min(seconds) / 2.5, max(seconds) * 5), ylim=(0.87, None))
    axes.set(xlabel="Seconds to fit and predict", ylabel="RMSE over TabArena's CatBoost")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(CHART, dpi=110)
