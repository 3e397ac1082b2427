"""Maximising many small, independent objectives in step with one another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kriglet.runtime import progress
from kriglet.runtime.arrays import Bools, Floats

_MOST_STEPS = 40
# How far one step may move a log hyperparameter.
_MOST_REACH = 1.5

# From a row of θ for each problem, and those that are wanted: their values and their gradients.
Objectives = Callable[[Floats, Bools], tuple[Floats, Floats]]


class NormalPrior(NamedTuple):
    """One prior on every problem's θ, cut off at bounds."""

    mean: Floats
    covariance: Floats
    lower: Floats
    upper: Floats


class Modes(NamedTuple):
    """Each problem's θ, and the curvature of its objective there: zero until it is known."""

    thetas: Floats
    curvatures: Floats

    @classmethod
    def at(cls, theta: Floats, count: int) -> "Modes":
        return cls(np.tile(theta, (count, 1)), np.zeros((count, len(theta), len(theta))))


def ascend_each(
    objectives: Objectives, start: Modes, prior: NormalPrior, tolerances: Floats
) -> Modes:
    """BFGS on each log posterior, until its next step promises less than its tolerance.

    Only the objective's curvature is learned, so it can serve again under another prior.
    """
    precision, thetas = np.linalg.inv(prior.covariance), start.thetas.copy()

    def log_prior(thetas: Floats) -> Floats:
        return -0.5 * np.sum((thetas - prior.mean) @ precision * (thetas - prior.mean), axis=1)

    is_active, reach = np.ones(len(thetas), dtype=bool), np.full(len(thetas), _MOST_REACH)
    values, gradients = objectives(thetas, is_active)
    # In the log of an sd, a likelihood curves by at least about twice its slope.
    guesses = np.eye(thetas.shape[1]) * (0.5 + 2 * abs(gradients[:, None]))
    is_known = start.curvatures.any(axis=(1, 2), keepdims=True)
    curvatures = np.where(is_known, start.curvatures, guesses)
    for _ in range(_MOST_STEPS):
        at = np.flatnonzero(is_active)
        slopes = gradients[at] - (thetas[at] - prior.mean) @ precision
        steps = np.linalg.solve(curvatures[at] + precision, slopes[:, :, None])[:, :, 0]
        steps /= np.maximum(abs(steps).max(axis=1) / reach[at], 1)[:, None]
        steps = np.clip(thetas[at] + steps, prior.lower, prior.upper) - thetas[at]
        is_active[at] = np.sum(slopes * steps, axis=1) > tolerances[at]
        at, steps = at[is_active[at]], steps[is_active[at]]
        if not len(at):
            break
        tried = thetas.copy()
        tried[at] += steps
        new_values, new_gradients = objectives(tried, is_active)
        progress.pulse()
        curvatures[at] = _updated(curvatures[at], steps, (gradients - new_gradients)[at])
        is_better = (new_values + log_prior(tried) > values + log_prior(thetas))[at]
        reach[at] = np.where(
            is_better, np.minimum(2 * reach[at], _MOST_REACH), abs(steps).max(axis=1) / 2
        )
        at = at[is_better]
        thetas[at], values[at], gradients[at] = tried[at], new_values[at], new_gradients[at]
    return Modes(thetas, curvatures)


def _updated(curvatures: Floats, steps: Floats, changes: Floats) -> Floats:
    """The BFGS update, damped so that it stays positive definite where an objective is not."""
    expected = (curvatures @ steps[:, :, None])[:, :, 0]
    along, seen = np.sum(steps * expected, axis=1), np.sum(steps * changes, axis=1)
    trust = 0.8 * along / np.maximum(along - seen, 0.8 * along)
    changes = expected + trust[:, None] * (changes - expected)

    def outer(vectors: Floats) -> Floats:
        scaled = vectors / np.sum(steps * vectors, axis=1, keepdims=True)
        return vectors[:, :, None] * scaled[:, None]

    return curvatures + outer(changes) - outer(expected)
