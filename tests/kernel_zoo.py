"""Kernels with numbers for hyperparameters, each beside its textbook formula."""

import numpy as np
from scipy.spatial.distance import cdist

from kriglet import kernels
from kriglet.gp.kernels.markov import DampedTrend, DriftingHarmonics
from kriglet.gp.kernels.trends import Curves, LevelEffects, Ramps, Seasons, SmoothTrend

SCALES = np.array([0.7, 1.3, 2.1])


def euclid(A, B, scale=SCALES):
    return cdist(A / scale, B / scale)


def matern52(r):
    return (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r)


def periodic(A, B, scale, period):
    return np.exp(-2 * np.sum(np.sin(np.pi * (A[:, None] - B) / period) ** 2 / scale**2, axis=2))


def cosine_series(A, B):
    orders = np.arange(1, 9)
    left, right = (
        np.cos(np.pi * np.clip(X / 4 + 0.5, 0, 1)[:, :, None] * orders) / orders for X in (A, B)
    )
    return np.einsum("ick,jck,c->ij", left, right, SCALES**2)


def seasons(A, B):
    orders = np.arange(1, 7)
    return np.sum(np.cos(2 * np.pi * (A - B.T)[:, :, None] * orders) / orders**3, axis=2)


def damped_trend(A, B):
    lags, slow, fast = abs(A[:, [0]] - B[:, 0]), 1 / 5, 1 / 5 + 1 / 0.8
    return 0.25 * 0.8 * (np.exp(-slow * lags) / slow - np.exp(-fast * lags) / fast)


def drifting_harmonics(A, B):
    turns, lags = 2 * np.pi * (A[:, [1]] - B[:, 1]), abs(A[:, [0]] - B[:, 0])
    return 4 * (0.8 * np.cos(turns) + 0.2 * np.cos(2 * turns)) * np.exp(-lags / 1.5)


ZOO = {
    "constant": (kernels.Constant(1.5), lambda A, B: np.full((len(A), len(B)), 2.25)),
    "linear": (kernels.Linear(0.5), lambda A, B: 0.25 * A @ B.T),
    "linear ard": (kernels.Linear(SCALES), lambda A, B: (A * SCALES**2) @ B.T),
    "squared": (
        kernels.SquaredExponential(amplitude=2.0, length_scale=0.8),
        lambda A, B: 4 * np.exp(-0.5 * euclid(A, B, 0.8) ** 2),
    ),
    "absolute": (
        kernels.Exponential(amplitude=2.0, length_scale=SCALES),
        lambda A, B: 4 * np.exp(-cdist(A / SCALES, B / SCALES, "cityblock")),
    ),
    "matern 1/2": (
        kernels.Matern(0.5, amplitude=1.0, length_scale=SCALES),
        lambda A, B: np.exp(-euclid(A, B)),
    ),
    "matern 3/2": (
        kernels.Matern(1.5, amplitude=1.0, length_scale=SCALES),
        lambda A, B: (1 + 3**0.5 * euclid(A, B)) * np.exp(-(3**0.5) * euclid(A, B)),
    ),
    "periodic": (
        kernels.Periodic(amplitude=1.0, length_scale=SCALES, period=1.7),
        lambda A, B: periodic(A, B, SCALES, 1.7),
    ),
    "curves": (Curves(SCALES), cosine_series),
    "seasons": (Seasons(1.0, columns=[1]), lambda A, B: seasons(A[:, [1]], B[:, [1]])),
    "damped trend": (
        DampedTrend(amplitude=0.5, length_scale=0.8, reach=5.0, columns=[0]),
        damped_trend,
    ),
    "drifting harmonics": (
        DriftingHarmonics(amplitude=2.0, length_scale=1.5, last=2, columns=[1, 0]),
        drifting_harmonics,
    ),
    "ramps": (
        Ramps(2.0, columns=[0], knots=np.array([-1.0, 0.0, 2.0])),
        lambda A, B: (
            2
            * sum(
                np.outer(*(np.interp(X[:, 0], ends, [-0.5, 0.5]) for X in (A, B)))
                for ends in ([-1, 0], [0, 2])
            )
        ),
    ),
    "smooth trend": (
        SmoothTrend(2.0, length=8.0, columns=[0]),
        lambda A, B: 4 * np.exp(-0.5 * euclid(A[:, :1], B[:, :1], 8.0) ** 2),
    ),
    "codes": (
        kernels.Exponential(amplitude=1.0, length_scale=2.0, columns=[2], codes=(2,))
        + LevelEffects(np.array([0.5]), columns=[2], levels=(np.array([0.0, 1.0, 2.0]),)),
        lambda A, B: np.where(A[:, [2]] == B[:, 2], 1.25, np.exp(-0.5)),
    ),
    "composed": (
        kernels.Constant(3.0)
        + kernels.Matern(amplitude=1.0, length_scale=SCALES)
        + kernels.Linear(0.5)
        + kernels.Linear(0.3, columns=[1])
        * kernels.Periodic(amplitude=1.0, length_scale=0.9, period=np.array([2.0]), columns=[0]),
        lambda A, B: (
            9
            + matern52(euclid(A, B))
            + 0.25 * A @ B.T
            + 0.09 * A[:, [1]] * B[:, 1] * periodic(A[:, :1], B[:, :1], 0.9, 2.0)
        ),
    ),
}


def rows(count, seed=0):
    """Two continuous inputs and one of codes."""
    rng = np.random.default_rng(seed)
    return np.column_stack([rng.normal(size=(count, 2)), rng.integers(0, 4, count)])
