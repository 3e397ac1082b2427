"""Intervals where they are hardest to get right: simulators, a map's edges, and new groups."""

import numpy as np
import pandas as pd
from harness import ANY, DATA, Result, at_least, at_most, between
from scipy.stats import gmean, qmc
from tables import coverage, rmse

from kriglet import GaussianProcess, kernels

DESIGNS = 30


def run() -> list[Result]:
    return [*projectile(), *branin(), *edges(), *patients(), *curves()]


def hypercube(count: int, low: list[float], high: list[float], seed: int) -> np.ndarray:
    return qmc.scale(qmc.LatinHypercube(len(low), seed=seed).random(count), low, high)


def projectile() -> list[Result]:
    """The simulator of the tutorial."""

    def runs(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        speed, angle, drag = (X := hypercube(count, [15, 15, 0.002], [45, 75, 0.03], seed)).T
        velocity, place = speed * np.exp(1j * np.radians(angle)), np.zeros(count, complex)
        while (flying := place.imag >= 0).any():
            velocity -= 0.002 * (drag * abs(velocity) * velocity + 9.81j)
            place += 0.002 * velocity * flying
        return X, place.real

    X, y = runs(500, 1000)
    models = (GaussianProcess(noise=0).fit(*runs(40, seed)) for seed in range(DESIGNS))
    held = np.array([coverage(model.predict_distribution(X), y) for model in models])
    return [
        Result("Projectile: mean coverage, %", held.mean(), between(93, 98.5), between(93, 98.5)),
        Result("Its designs under 80%", np.sum(held < 80), at_most(1), at_most(1), "of 30"),
    ]


def branin() -> list[Result]:
    def runs(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        a, b = (X := hypercube(count, [-5, 0], [10, 15], seed)).T
        valley = (b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6) ** 2
        return X, valley + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10

    def error(model: GaussianProcess, seed: int) -> float:
        X, y = runs(500, 1000)
        return rmse(model.fit(*runs(25, seed)).predict(X), y)

    matern = GaussianProcess(kernels.Matern(ard=True))
    ratios = [error(GaussianProcess(), 100 + s) / error(matern, 100 + s) for s in range(DESIGNS)]
    title = "Branin, 25 runs: RMSE over a Matérn's, "
    return [
        Result(title + "geometric mean", gmean(ratios), at_most(1), at_most(0.2)),
        Result(title + "at worst", max(ratios), at_most(2), at_most(2), "of 30 designs"),
    ]


def edges() -> list[Result]:
    """The outer quarter of the samples on each side is held out, for each of seven metals."""
    soil = pd.read_csv(DATA / "further" / "spatial" / "jura.csv.gz").query("part == 'train'")
    X, held = soil[["x", "y", "landuse", "rock"]], []
    for metal in ("Cd", "Co", "Cr", "Cu", "Ni", "Pb", "Zn"):
        for along in (soil.x, -soil.x, soil.y, -soil.y):
            is_out, y = (along > along.quantile(0.75)).to_numpy(), soil[metal].to_numpy()
            model = GaussianProcess(coordinates=("x", "y")).fit(X[~is_out], y[~is_out])
            held.append(coverage(model.predict_distribution(X[is_out]), y[is_out]))
    return [
        Result("Jura's edges: mean coverage, %", np.mean(held), at_least(90), at_least(93)),
        Result("At the worst edge, %", min(held), at_least(85), at_least(80), "of 28"),
    ]


def patients() -> list[Result]:
    """Forty patients with eight visits each, and an offset that no input explains."""
    rng, held, old = np.random.default_rng(0), [], 320
    for _ in range(8):
        X = np.c_[np.repeat(rng.normal(size=(240, 3)), 8, axis=0), np.tile(np.arange(8), 240)]
        truth = X[:, 2] + 0.2 * X[:, 3] + np.repeat(rng.normal(size=240), 8)
        y, again = truth + rng.normal(0, 0.1, (2, len(X)))
        named = GaussianProcess().fit(X[:old], y[:old], groups=np.arange(old) // 8)
        unnamed = GaussianProcess().fit(X[:old], y[:old])
        cases = (named, slice(old, None)), (unnamed, slice(old, None)), (unnamed, slice(old))
        held.append([coverage(model.predict_distribution(X[at]), again[at]) for model, at in cases])
    names = "New patients, named", "New patients, unnamed", "Known patients, unnamed"
    return [
        Result(f"{name}: coverage, %", share, between(90, 98), between(90, 99.5))
        for name, share in zip(names, np.mean(held, axis=0), strict=True)
    ]


def curves() -> list[Result]:
    """Thirty runs of a simulator, each a curve at thirty times, with no groups named."""

    def runs(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        settings = np.repeat(hypercube(count, [0.1, 1, 0.5], [0.5, 1.6, 2], seed), 30, axis=0)
        (damping, rate, size), t = settings.T, np.tile(np.linspace(0, 10, 30), count)
        return np.c_[settings, t], size * np.exp(-damping * t) * np.cos(rate * t)

    (X, y), held, stated = runs(100, 1000), [], []
    for seed in range(100, 108):
        model = GaussianProcess(noise=0).fit(*runs(30, seed))
        held.append(coverage(model.predict_distribution(X), y))
        stated.append(model.summary().rmse / rmse(model.predict(X), y))
    return [
        Result("New curves: mean coverage, %", np.mean(held), at_least(90), at_least(88)),
        Result("At worst, %", min(held), at_least(85), at_least(75), "of 8 designs"),
        Result("Their stated error over the true one", gmean(stated), ANY, at_least(0.5)),
    ]
