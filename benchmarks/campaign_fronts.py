"""Campaigns with two objectives: one to be made large, and a cost."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from campaign_exploration import currin
from campaign_problems import (
    BATCH,
    FUNCTIONS,
    Chooser,
    front_found,
    hypervolume,
)
from harness import Result, at_least, at_most
from scipy.stats import qmc

from kriglet import suggest

SEEDS, ARYLATION_SEEDS, FIRST_RUNS, LENGTH = 8, 60, 10, 35
FLOORS = {"a reaction": 0.8, "Branin–Currin": 0.93, "ZDT1": 0.98, "DTLZ2": 0.55}


@dataclass(frozen=True)
class TradeOff:
    """`evaluate` gives a gain and a cost, of factors that run from 0 to 1."""

    evaluate: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    width: int

    @cached_property
    def everywhere(self) -> np.ndarray:
        """Both objectives, turned to be made large, all over the ranges and on their ends."""
        X = np.clip(1.2 * qmc.Sobol(self.width, seed=0).random(2**17) - 0.1, 0, 1)
        return np.column_stack(self.evaluate(X)) * [1, -1]

    def runs(self, choose: Chooser, seed: int, **more: str) -> pd.DataFrame:
        names = [f"x{i}" for i in range(self.width)]
        X = np.random.default_rng(seed).random((FIRST_RUNS, self.width))
        while True:
            gain, cost = self.evaluate(X)
            runs = pd.DataFrame(X, columns=names).assign(gain=gain, cost=cost)
            if len(runs) >= LENGTH:
                return runs
            ask = {"maximize": "gain", "minimize": "cost", "ranges": dict.fromkeys(names, (0, 1))}
            X = np.r_[X, choose(runs, n=BATCH, random_state=seed, **ask, **more)[names]]

    def found(self, runs: pd.DataFrame, least_gain: float = -np.inf) -> float:
        """The share of the hypervolume, counted from the median of each objective or a limit."""
        reference = np.maximum(np.median(self.everywhere, axis=0), [least_gain, -np.inf])
        points = np.c_[runs.gain, -runs.cost]
        return hypervolume(points, reference) / hypervolume(self.everywhere, reference)


def _reaction(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The yield of an intermediate, and a cost that is lowest where there is none."""
    heat, time, catalyst = X.T
    made, lost = (0.05 + catalyst) * np.exp(4 * heat - 1), np.exp(5 * heat - 4.5)
    hours = 0.1 + 3 * time
    return 100 * -np.expm1(-made * hours) * np.exp(
        -lost * hours
    ), 1 + 5 * catalyst + 2 * heat + time


def _branin_currin(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return FUNCTIONS["Branin"].evaluate(15 * X - [5, 0]), currin(*X.T)


def _zdt1(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    g = 1 + 9 * X[:, 1:].mean(axis=1)
    return -X[:, 0], g - np.sqrt(X[:, 0] * g)


def _dtlz2(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    radius, angle = 1 + np.sum((X[:, 1:] - 0.5) ** 2, axis=1), np.pi / 2 * X[:, 0]
    return -radius * np.cos(angle), radius * np.sin(angle)


REACTION = TradeOff(_reaction, 3)
HELD_OUT = {
    "Branin–Currin": TradeOff(_branin_currin, 2),
    "ZDT1": TradeOff(_zdt1, 4),
    "DTLZ2": TradeOff(_dtlz2, 4),
}


def run() -> list[Result]:
    return list(fronts())


def fronts() -> Iterator[Result]:
    shares = np.array([front_found(suggest, seed) for seed in range(ARYLATION_SEEDS)])
    yield Result(
        f"arylation_cost: share of the hypervolume, over {ARYLATION_SEEDS} campaigns",
        shares.mean(),
        at_least(0.966),
        at_least(0.935),
        f"± {shares.std() / np.sqrt(ARYLATION_SEEDS):.3f}",
    )
    for name, problem in ({"a reaction": REACTION} | HELD_OUT).items():
        share = np.mean([problem.found(problem.runs(suggest, seed)) for seed in range(SEEDS)])
        title = f"{name}: share of the hypervolume after {LENGTH} runs"
        yield Result(title, share, at_least(0.9), at_least(FLOORS[name]))
    yield from _with_a_limit()


def _with_a_limit() -> Iterator[Result]:
    later = {
        limit: pd.concat(
            REACTION.runs(suggest, seed, constraints=limit)[FIRST_RUNS:] for seed in range(SEEDS)
        )
        for limit in (None, "gain >= 60")
    }
    free, limited = later.values()
    name = "a reaction: suggestions that yield under 7%"
    yield Result(name, (free.gain < 7).mean(), at_most(0.1), at_most(0.3))
    yield Result(
        "a reaction: suggestions that miss a limit of 60% by over 5",
        (limited.gain < 55).mean(),
        at_most(0.1),
        at_most(0.22),
        f"without the limit {(free.gain < 55).mean():.2f}",
    )
