"""The benchmark tables and their splits, and the scores of a model on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from harness import DATA

_DROPPED = {"auto_mpg": ["car_name"], "ames": ["Order", "PID"]}
_RESPONSES = {"auto_mpg": "mpg", "california_housing": "median_house_value"}
_LOGGED = ("ames", "california_housing", "house_8L")


@dataclass(frozen=True)
class Split:
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray


def read(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    path = DATA / "tables" / f"{name}.csv"
    frame = pd.read_csv(path, keep_default_na=False, na_values=["", "?", "NA"])
    frame = frame.drop(columns=_DROPPED.get(name, []))
    y = frame.pop(_RESPONSES.get(name, frame.columns[-1])).to_numpy(float)
    if name == "house_8L":
        y = np.maximum(y, 14_999)
    return frame, np.log(y) if name in _LOGGED else y


def splits(name: str, count: int, first: int = 0) -> Iterator[Split]:
    """A table's published splits; for the census, its two training sets."""
    if name == "census":
        for stem in ("train1", "train2")[:count]:
            yield Split(*_census(stem), *_census("test"))
        return
    X, y = read(name)
    for line in (DATA / "splits" / f"{name}.txt").read_text().splitlines()[first : first + count]:
        test = np.isin(np.arange(len(y)), np.array(line.split(), dtype=int))
        yield Split(X[~test], y[~test], X[test], y[test])


def rmse(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def scores(predictive, y: np.ndarray) -> np.ndarray:
    """RMSE, negative log density, and the percentage inside 95% intervals."""
    lower, upper = predictive.interval(0.95)
    inside = np.mean((y >= lower) & (y <= upper))
    return np.array([rmse(predictive.mean, y), -predictive.log_density(y).mean(), 100 * inside])


def _census(stem: str) -> tuple[pd.DataFrame, np.ndarray]:
    X = np.loadtxt(DATA / "census" / f"{stem}x.txt")
    return pd.DataFrame(X).add_prefix("x"), np.loadtxt(DATA / "census" / f"{stem}y.txt")
