"""The benchmark tables and their splits, and the scores of a model on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, Limits, between

TABARENA = ("airfoil", "concrete_ta", "insurance", "wine_quality", "food_delivery")
MORE = (
    *("forest_fires", "moneyball", "auction_verification", "space_ga"),
    *("abalone", "kin8nm", "ailerons", "kings_county"),
)
TALENT = (
    *("cps1988", "garments", "matbench_steels", "socmob", "supreme"),
    *("communities_crime", "bank32nh"),
)

_DROPPED = {"auto_mpg": ["car_name"], "ames": ["Order", "PID"]}
_RESPONSES = {"auto_mpg": "mpg", "california_housing": "median_house_value"}
_LOGGED = ("ames", "california_housing", "house_8L")


@dataclass(frozen=True)
class Split:
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray


def read_file(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=["", "?", "NA"])


def read(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    frame = read_file(DATA / "tables" / f"{name}.csv")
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
        yield _split(X, y, np.array(line.split(), dtype=int))


def tabarena_split(name: str, fold: int = 0) -> Split:
    """Fold 0, 1 or 2 of a table in `TABARENA`. Fold 0 is for scoring: choose on the others."""
    return published_split("tabarena", name, fold)


def talent_split(name: str, fold: int = 0) -> Split:
    return published_split("talent", name, fold)


def more_split(name: str) -> Split:
    """A table in `MORE`, with a random quarter of its rows as the test rows."""
    X, y = _response_last("more", name)
    return _split(X, y, np.random.default_rng(0).permutation(len(y))[: len(y) // 4])


def rmse(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def scores(predictive, y: np.ndarray) -> np.ndarray:
    """RMSE, negative log density, and the percentage inside 95% intervals."""
    nll = -predictive.log_density(y).mean()
    return np.array([rmse(predictive.mean, y), nll, coverage(predictive, y)])


def coverage(predictive, y: np.ndarray) -> float:
    """The percentage of responses whose randomised PIT lies in the central 95%.

    For a continuous response that is the percentage inside 95% intervals. Intervals with whole
    numbers for ends rightly cover more, but the PIT is uniform for any calibrated prediction.
    """
    pit = predictive.pit(y)
    return 100 * float(np.mean((pit >= 0.025) & (pit <= 0.975)))


def coverage_range(low: float, high: float, rows: int) -> Limits:
    """A range of percentages, widened by two standard errors of a coverage on so many rows."""
    below, above = (2 * np.sqrt(end * (100 - end) / rows) for end in (low, high))
    return between(low - below, min(high + above, 100))


def _split(X: pd.DataFrame, y: np.ndarray, test_rows: np.ndarray) -> Split:
    test = np.isin(np.arange(len(y)), test_rows)
    return Split(X[~test], y[~test], X[test], y[test])


def published_split(folder: str, name: str, fold: int) -> Split:
    lines = (DATA / folder / f"{name}.splits.txt").read_text().splitlines()
    return _split(*_response_last(folder, name), np.array(lines[fold].split(), dtype=int))


def _response_last(folder: str, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    frame = read_file(DATA / folder / f"{name}.csv.gz")
    return frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy(float)


def _census(stem: str) -> tuple[pd.DataFrame, np.ndarray]:
    X = np.loadtxt(DATA / "census" / f"{stem}x.txt")
    return pd.DataFrame(X).add_prefix("x"), np.loadtxt(DATA / "census" / f"{stem}y.txt")
