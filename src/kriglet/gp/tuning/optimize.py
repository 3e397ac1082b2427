"""Maximising an objective from several starts."""

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from kriglet.gp.tuning.problem import Problem, Start, Tuning
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats
from kriglet.runtime.parallel import distribute
from kriglet.runtime.threads import serial_blas

_PATIENCE = 3
_MOST_STEPS = 200
_START_SPREAD = 1.2


def maximize(problem: Problem, starts: int, tolerance: float, rng: np.random.Generator) -> Tuning:
    """Climb from the given start and from random ones around it; keep the best.

    A climb ends when a few steps together gain less than `tolerance`.
    """
    offsets = _START_SPREAD * rng.standard_normal((starts, len(problem.start)))
    offsets[0] = 0
    initials = list(np.clip(problem.start + offsets, problem.lower, problem.upper))
    if starts == 1:
        ends = [_climb((problem, tolerance), initials[0])]
    else:
        ends = distribute(_climb, (problem, tolerance), initials, "Starts")
    ends.sort(key=lambda end: -end.value)
    return Tuning(ends[0].final[None], starts=tuple(ends))


def covariance_at(problem: Problem, theta: Floats, step: float = 1e-3) -> Floats:
    """Laplace's covariance at a mode, from differences of the gradient, no wider than the prior."""
    base = problem.score(theta)[1]
    slopes = (
        np.array([base - problem.score(theta + h)[1] for h in step * np.eye(len(theta))]) / step
    )
    units = np.outer(problem.prior_sd, problem.prior_sd)
    curvatures, axes = np.linalg.eigh((slopes + slopes.T) / 2 * units)
    return (axes / np.maximum(curvatures, 1.0)) @ axes.T * units


@serial_blas()
def _climb(shared: tuple[Problem, float], initial: Floats) -> Start:
    problem, tolerance = shared
    first, units = problem.score(initial), problem.units
    # L-BFGS-B's first step is the whole gradient, which unscaled would land on the bounds.
    scale = max(float(np.linalg.norm(first[1] * units)), 1.0)
    values = [first[0]]

    def loss(steps: Floats) -> tuple[float, Floats]:
        value, gradient = problem.score(initial + units * steps) if steps.any() else first
        progress.pulse()
        return (first[0] - value) / scale, -gradient * units / scale

    def stop_when_flat(intermediate_result: OptimizeResult) -> None:
        values.append(first[0] - scale * intermediate_result.fun)
        if len(values) > _PATIENCE and values[-1] - values[-1 - _PATIENCE] < tolerance:
            raise StopIteration

    result = minimize(
        loss,
        np.zeros(len(initial)),
        jac=True,
        method="L-BFGS-B",
        bounds=np.transpose((np.array([problem.lower, problem.upper]) - initial) / units),
        callback=stop_when_flat,
        options={
            "maxiter": _MOST_STEPS,
            "maxcor": 40,
            "maxls": 8,
            "ftol": 0,
            "gtol": 0.1 * tolerance / scale,
        },
    )
    return Start(
        np.exp(initial), np.exp(initial + units * result.x), float(first[0] - scale * result.fun)
    )
