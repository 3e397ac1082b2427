"""Campaigns to replay: real tables of results, and test functions with a known optimum."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd
from harness import DATA

BATCH = 5
PEER_RECORD = Path(__file__).with_name("campaign_peer.csv")


class Chooser(Protocol):
    def __call__(
        self, runs: pd.DataFrame, *, maximize: str, n: int, random_state: int, **space: object
    ) -> pd.DataFrame:
        """The next `n` settings, asked for as `kriglet.suggest` is."""


def conditions(name: str, responses: int = 1) -> pd.DataFrame:
    """A campaign's distinct conditions, with replicates averaged. Responses come last."""
    table = pd.read_csv(DATA / "campaigns" / f"{name}.csv.gz")
    return table.groupby(list(table.columns[:-responses]), as_index=False).mean()


def replay(choose: Chooser, table: pd.DataFrame, seed: int, length: int, **goals: str) -> list[int]:
    """The rows that a campaign runs, in order, after a first batch at random."""
    rows = np.random.default_rng(seed).choice(len(table), BATCH, replace=False).tolist()
    while len(rows) < length:
        untried = table.drop(index=rows, columns=list(goals.values()))
        chosen = choose(table.loc[rows], candidates=untried, n=BATCH, random_state=seed, **goals)
        rows += chosen.index.tolist()
    return rows


def hypervolume(points: np.ndarray, reference: np.ndarray) -> float:
    """The area that pairs, each to be made large, dominate above the reference."""
    first, second = np.maximum(points - reference, 0)[np.argsort(-points[:, 0])].T
    return float(first @ np.diff(np.maximum.accumulate(second), prepend=0))


def front_found(choose: Chooser, seed: int) -> float:
    """The share of the hypervolume of yield and cost that 30 runs of the arylation reach."""
    table = conditions("arylation_cost", responses=2)
    rows = replay(choose, table, seed, 30, maximize="yield", minimize="cost")
    points = np.c_[table["yield"], -table["cost"]]
    return hypervolume(points[rows], points.min(axis=0)) / hypervolume(points, points.min(axis=0))


@dataclass(frozen=True)
class Function:
    """A function to be made large. `noise` is the sd of its noisy variant."""

    evaluate: Callable[[np.ndarray], np.ndarray]
    ranges: dict[str, tuple[float, float]]
    optimum: float
    noise: float
    length: int

    def regret(self, choose: Chooser, seed: int, is_noisy: bool) -> float:
        """How far the best setting that a campaign ran truly is from the optimum."""
        rng, names = np.random.default_rng(seed), list(self.ranges)
        X = rng.uniform(*np.transpose(list(self.ranges.values())), (BATCH, len(names)))
        errors = is_noisy * self.noise * rng.standard_normal(self.length)
        while len(X) < self.length:
            runs = pd.DataFrame(X, columns=names).assign(y=self.evaluate(X) + errors[: len(X)])
            chosen = choose(runs, maximize="y", ranges=self.ranges, n=BATCH, random_state=seed)
            X = np.r_[X, chosen[names].to_numpy(float)]
        return float(self.optimum - self.evaluate(X).max())


def _branin(X: np.ndarray) -> np.ndarray:
    a, b = X.T
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return -(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10)


def _hartmann(X: np.ndarray) -> np.ndarray:
    rates = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centers = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    squares = (X[:, None] - 1e-4 * np.array(centers)) ** 2
    return np.exp(-(rates * squares).sum(axis=2)) @ [1, 1.2, 3, 3.2]


FUNCTIONS = {
    "Branin": Function(_branin, {"a": (-5, 10), "b": (0, 15)}, -0.397887, 2.0, 30),
    "Hartmann-6": Function(_hartmann, {f"x{i}": (0, 1) for i in range(6)}, 3.32237, 0.1, 50),
}


def contest(choose: Chooser, seed: int) -> dict[str, float]:
    """Each regret, and the hypervolume, from the starts and the noise of one seed."""
    regrets = {
        f"{name}{' with noise' * is_noisy}": function.regret(choose, seed, is_noisy)
        for name, function in FUNCTIONS.items()
        for is_noisy in (False, True)
    }
    return regrets | {"hypervolume": front_found(choose, seed)}
