"""Pairs of simulators, a dear one and a cheap one that resembles it, on the unit cube."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import qmc

Function = Callable[[np.ndarray], np.ndarray]

_TEST_ROWS = 500


class Pair(NamedTuple):
    dear: Function
    cheap: Function
    inputs: int
    dear_runs: int
    cheap_runs: int


class Study(NamedTuple):
    """`Y` has the columns `dear` and `cheap`, blank where that simulator was not run."""

    X: pd.DataFrame
    Y: pd.DataFrame
    X_test: pd.DataFrame
    y_test: np.ndarray
    cheap_test: np.ndarray


def study(pair: Pair, seed: int, is_nested: bool) -> Study:
    """Latin hypercubes. In a nested design the dear runs repeat some of the cheap ones."""
    rng = np.random.default_rng(seed)
    cheap, dear, test = (
        qmc.LatinHypercube(pair.inputs, seed=rng).random(rows)
        for rows in (pair.cheap_runs, pair.dear_runs, _TEST_ROWS)
    )
    X = cheap if is_nested else np.vstack([dear, cheap])
    Y = pd.DataFrame({"dear": pair.dear(X.T), "cheap": pair.cheap(X.T)})
    Y.iloc[pair.dear_runs :, 0] = np.nan
    Y.iloc[: len(X) - pair.cheap_runs, 1] = np.nan
    X, X_test = (pd.DataFrame(each).add_prefix("x") for each in (X, test))
    return Study(X, Y, X_test, pair.dear(test.T), pair.cheap(test.T))


def _borehole(u: np.ndarray, factor: float = 2 * np.pi, offset: float = 1.0) -> np.ndarray:
    low = np.array([0.05, 100, 63070, 990, 63.1, 700, 1120, 9855])[:, None]
    high = np.array([0.15, 50000, 115600, 1110, 116, 820, 1680, 12045])[:, None]
    rw, r, tu, hu, tl, hl, length, kw = low + u * (high - low)
    log = np.log(r / rw)
    return (
        factor * tu * (hu - hl) / (log * (offset + 2 * length * tu / (log * rw**2 * kw) + tu / tl))
    )


def _currin(u: np.ndarray) -> np.ndarray:
    a, b = u
    ratio = (2300 * a**3 + 1900 * a**2 + 2092 * a + 60) / (100 * a**3 + 500 * a**2 + 4 * a + 20)
    return -np.expm1(-0.5 / np.maximum(b, 1e-9)) * ratio


def _blurred_currin(u: np.ndarray) -> np.ndarray:
    corners = [[[a], [b]] for a in (-0.05, 0.05) for b in (-0.05, 0.05)]
    return np.mean([_currin(u + corner) for corner in corners], axis=0)


def _park(u: np.ndarray) -> np.ndarray:
    a, b, c, d = np.maximum(u, 1e-8)
    root = np.sqrt(1 + (b + c**2) * d / a**2)
    return a / 2 * (root - 1) + (a + 3 * d) * np.exp(1 + np.sin(c))


def _cheap_park(u: np.ndarray) -> np.ndarray:
    return (1 + np.sin(u[0]) / 10) * _park(u) - 2 * u[0] + u[1] ** 2 + u[2] ** 2 + 0.5


def _forrester(u: np.ndarray) -> np.ndarray:
    return (6 * u[0] - 2) ** 2 * np.sin(12 * u[0] - 4)


def _hartmann(u: np.ndarray, heights: tuple[float, ...] = (1.0, 1.2, 3.0, 3.2)) -> np.ndarray:
    rates = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    peaks = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    squares = (u - 1e-4 * np.array(peaks)[:, :, None]) ** 2
    return -np.array(heights) @ np.exp(-np.sum(rates[:, :, None] * squares, axis=1))


def _wave(u: np.ndarray) -> np.ndarray:
    return np.sin(8 * np.pi * u[0])


PAIRS = {
    "borehole": Pair(_borehole, lambda u: _borehole(u, 5.0, 1.5), 8, 10, 80),
    "Currin": Pair(_currin, _blurred_currin, 2, 8, 40),
    "Park": Pair(_park, _cheap_park, 4, 10, 50),
    "Forrester": Pair(_forrester, lambda u: _forrester(u) / 2 + 10 * u[0] - 10, 1, 6, 20),
    "Hartmann": Pair(_hartmann, lambda u: _hartmann(u, (1.2, 1.0, 2.5, 3.4)), 3, 12, 80),
    "squared wave": Pair(lambda u: (u[0] - 2**0.5) * _wave(u) ** 2, _wave, 1, 15, 50),
}
UNRELATED = {
    "borehole": Pair(_borehole, lambda u: _park(u[::-2]) * np.sin(5 * u[2]), 8, 10, 80),
    "Park": Pair(_park, lambda u: _hartmann(u[1:]), 4, 10, 50),
    "Currin": Pair(_currin, lambda u: np.sin(7 * u[0] + 9 * u[1]), 2, 8, 40),
}
