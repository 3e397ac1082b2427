"""Maximising an objective from several starts."""

from dataclasses import replace

import numpy as np

from kriglet.gp.tuning.curvature import Curvature
from kriglet.gp.tuning.problem import Problem, Start, Tuning
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats
from kriglet.runtime.parallel import distribute
from kriglet.runtime.threads import serial_blas

# The last steps whose gains are added up, to judge whether to stop.
_PATIENCE = 2
_MOST_STEPS = 250
# A step that promises this share of the tolerance is not taken; a known curvature is more trusted.
_NEGLIGIBLE, _KNOWN_NEGLIGIBLE = 0.01, 0.25
# How far one step may move a log hyperparameter.
_FIRST_REACH, _MOST_REACH = 1.0, 1.5
# The least curvature that an entry of θ is given, even with no prior.
_FLATTEST = 0.01
_START_SPREAD = 1.2


def maximize(problem: Problem, starts: int, tolerance: float, rng: np.random.Generator) -> Tuning:
    """Optimise from the given start and from random ones around it; keep the best."""
    offsets = _START_SPREAD * rng.standard_normal((starts, len(problem.start)))
    offsets[0] = 0
    initials = list(np.clip(problem.start + offsets, problem.lower, problem.upper))
    if starts == 1:
        ends = [_one_start((problem, tolerance), initials[0])]
    else:
        ends = distribute(_one_start, (problem, tolerance), initials, "Starts")
    ends.sort(key=lambda end: -end.value)
    return Tuning(ends[0].final[None], starts=tuple(ends))


def covariance_at(problem: Problem, theta: Floats, step: float = 1e-3) -> Floats:
    """Laplace's covariance at a mode, from differences of the gradient, no wider than the prior."""
    base = problem.score(theta)[1]
    falls = [base - problem.score(theta + h)[1] for h in step * np.eye(len(theta))]
    slopes = np.array(falls) / step
    units = np.outer(problem.prior_sd, problem.prior_sd)
    curvatures, axes = np.linalg.eigh((slopes + slopes.T) / 2 * units)
    return (axes / np.maximum(curvatures, 1.0)) @ axes.T * units


def _one_start(shared: tuple[Problem, float], initial: Floats) -> Start:
    return ascend(replace(shared[0], start=initial), shared[1])[0]


@serial_blas()
def ascend(
    problem: Problem, tolerance: float, curvature: Curvature | None = None
) -> tuple[Start, Curvature, float]:
    """Limited-memory BFGS, until the last few steps and the next gain under `tolerance`.

    The `curvature` that a similar problem ended with saves the steps that it took to learn. The
    last value returned is the whole gain.
    """
    theta, (value, gradient) = problem.start, problem.score(problem.start)
    fewest_steps, negligible = (1, _KNOWN_NEGLIGIBLE) if curvature else (_PATIENCE, _NEGLIGIBLE)
    curvature = curvature or Curvature.guessed(gradient, problem.prior_sd**-2.0 + _FLATTEST)
    values, reach = [value], _FIRST_REACH
    for _ in range(_MOST_STEPS):
        is_free = np.where(gradient > 0, theta < problem.upper, theta > problem.lower)
        step = curvature.step(gradient, is_free, reach)
        promised = gradient @ step
        recent = values[-1 - _PATIENCE :]
        gained = value - recent[0] if len(values) > fewest_steps else np.inf
        if not promised > negligible * tolerance or gained + promised < tolerance:
            break
        trial = np.clip(theta + step, problem.lower, problem.upper)
        trial_value, trial_gradient = problem.score(trial)
        progress.pulse()
        curvature = curvature.after(trial - theta, gradient - trial_gradient)
        if trial_value > value:
            theta, value, gradient = trial, trial_value, trial_gradient
            values.append(value)
            reach = min(2 * reach, _MOST_REACH)
        else:
            reach = abs(step).max() / 2
    end = Start(np.exp(problem.start), np.exp(theta), float(value))
    return end, curvature, float(value - values[0])
