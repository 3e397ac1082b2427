"""Campaigns in which some runs fail. Every factor runs from 0 to 1."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from campaign_problems import BATCH, FUNCTIONS
from harness import Result, at_least, at_most
from scipy.stats import qmc

from kriglet import suggest

SEEDS, FIRST_RUNS = 6, 10


@dataclass(frozen=True)
class Hazard:
    """A function to be made large, where it `fails`, and the `chance` of failing elsewhere."""

    evaluate: Callable[[np.ndarray], np.ndarray]
    fails: Callable[[np.ndarray], np.ndarray]
    width: int
    length: int
    noise: float = 0.0
    chance: float = 0.0

    @cached_property
    def feasible_values(self) -> np.ndarray:
        X = qmc.Sobol(self.width, seed=0).random(2**18)
        return self.evaluate(X[~self.fails(X)])

    def campaign(self, seed: int) -> tuple[float, float, pd.DataFrame]:
        """The share of suggestions that failed, the best one's score, and the suggestions.

        The score runs from 0 at the median of the feasible settings to 1 at their best.
        """
        rng, names = np.random.default_rng(seed), [f"x{i}" for i in range(self.width)]
        errors = self.noise * rng.standard_normal(self.length)
        is_unlucky = rng.random(self.length) < self.chance
        X, batches = qmc.LatinHypercube(self.width, seed=rng).random(FIRST_RUNS), []
        ranges = dict.fromkeys(names, (0, 1))
        while len(X) < self.length:
            y = pd.Series(self.evaluate(X) + errors[: len(X)], dtype=object)
            y[self.fails(X) | is_unlucky[: len(X)]] = "failed"
            runs = pd.DataFrame(X, columns=names).assign(y=y)
            batches.append(suggest(runs, maximize="y", ranges=ranges, n=BATCH, random_state=seed))
            X = np.r_[X, batches[-1][names].to_numpy()]
        is_failed = self.fails(X) | is_unlucky
        median, best = np.quantile(self.feasible_values, [0.5, 1])
        score = (self.evaluate(X[~is_failed]).max() - median) / (best - median)
        later = pd.concat(batches).assign(failed=is_failed[FIRST_RUNS:])
        return later.failed.mean(), score, later


def _hill(*peak: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda X: 100 * np.exp(-2.5 * np.sum((X - peak) ** 2, axis=1))


def _within(radius: float, *center: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda X: np.linalg.norm(X - center, axis=1) < radius


def _branin(X: np.ndarray) -> np.ndarray:
    return FUNCTIONS["Branin"].evaluate(15 * X - [5, 0])


# In each but the last of either set, the function's own maximum lies where runs fail.
TUNED_ON = {
    "a hot corner": Hazard(_hill(0.85, 0.8), lambda X: X.sum(axis=1) > 1.3, 2, 40, noise=1.0),
    "a hole at the peak": Hazard(_hill(0.6, 0.45), _within(0.25, 0.65, 0.5), 2, 40),
    "a ceiling on one of four factors": Hazard(
        _hill(0.9, 0.4, 0.6, 0.3), lambda X: X[:, 0] > 0.6, 4, 50, noise=1.0
    ),
    "a quarter fail by chance": Hazard(
        _hill(0.7, 0.3, 0.5), lambda X: X[:, 0] > 1, 3, 40, noise=1.0, chance=0.25
    ),
}
HELD_OUT = {
    "a slope into a curved edge": Hazard(
        lambda X: X @ [3, 2, 1], lambda X: X[:, 0] * X[:, 1] > 0.35, 3, 40, noise=0.05
    ),
    "a small island": Hazard(_hill(0.9, 0.9), lambda X: ~_within(0.3, 0.35, 0.4)(X), 2, 40),
    "Hartmann-6 with a failing side": Hazard(
        FUNCTIONS["Hartmann-6"].evaluate, lambda X: X[:, 5] > 0.55, 6, 70
    ),
    "an edge, and a tenth by chance": Hazard(
        _hill(0.2, 0.9, 0.5), lambda X: X[:, 1] - X[:, 0] > 0.35, 3, 50, noise=2.0, chance=0.1
    ),
    "Branin with two optima failing": Hazard(_branin, lambda X: X[:, 1] < 0.4, 2, 40),
}


def run() -> list[Result]:
    return list(failures())


def failures() -> Iterator[Result]:
    suggested = []
    for name, hazard in (TUNED_ON | HELD_OUT).items():
        shares, scores, batches = zip(*map(hazard.campaign, range(SEEDS)), strict=True)
        suggested += batches
        note = f"at worst {max(shares):.2f}"
        yield Result(f"{name}: runs that fail", np.mean(shares), at_most(0.4), at_most(0.45), note)
        note = f"at worst {min(scores):.2f}"
        title = f"{name}: best run, from the median (0) to the best feasible (1)"
        yield Result(title, np.mean(scores), at_least(0.95), at_least(0.85), note)
    stated = pd.concat(suggested).dropna(subset="p_fail")
    gap = abs(stated.p_fail.mean() - stated.failed.mean())
    note = f"stated {stated.p_fail.mean():.2f}, and {stated.failed.mean():.2f} failed"
    yield Result(
        "gap from the mean p_fail to the share that fail", gap, at_most(0.1), at_most(0.15), note
    )
