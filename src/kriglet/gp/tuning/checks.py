"""Checks on a user's kernel: its gradient, and hyperparameters that end on a bound."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from kriglet.gp.kernels.base import Kernel
from kriglet.gp.kernels.pairs import Pairs, by_column
from kriglet.gp.kernels.space import ThetaSpace
from kriglet.gp.tuning.problem import TuningObjective
from kriglet.runtime.arrays import Floats, spread_sample

_CHECKED_ROWS = 30
# Steps in a hyperparameter's logarithm. A right slope matches the central difference over one.
_STEPS = 1e-4, 1e-6, 1e-8
_RELATIVE_ERROR, _ROUNDING = 0.01, 1e-7
# Within this of a bound's logarithm, a hyperparameter is on it.
_CLOSE = 0.01
# A default bound matters if the log likelihood still rises by this much for a factor of e.
_STEEP = 1.0


def check_gradient_length(kernel: Kernel, X: Floats) -> None:
    pairs = _some_pairs(X)
    for leaf in kernel.leaves():
        given = np.size(leaf.evaluate(pairs)[1](np.ones(pairs.size)))
        if given != leaf.gradient_length():
            raise ValueError(
                f"the gradient of {type(leaf).__name__} has {given} entries, but its "
                f"hyperparameters {leaf.hyperparameters} hold {leaf.gradient_length()} numbers"
            )


def warnings_about_gradient(kernel: Kernel, X: Floats) -> Iterator[str]:
    """Compare each term's gradient of a random `Σ weight · covariance` with central differences."""
    pairs = _some_pairs(X)
    weights = np.random.default_rng(0).uniform(size=pairs.size)
    for leaf in kernel.leaves():
        values, pullback = leaf.evaluate(pairs)
        stated = np.ravel(pullback(weights))
        rounding, agrees = _ROUNDING * (weights @ abs(values)), np.zeros(len(stated), dtype=bool)
        for step in _STEPS:
            if not agrees.all():
                found = _central_differences(leaf, pairs, weights, step)
                agrees |= abs(stated - found) <= _RELATIVE_ERROR * abs(found) + rounding
        owners = [name for name in leaf.hyperparameters for _ in np.ravel(getattr(leaf, name))]
        for at in np.flatnonzero(~agrees)[:1]:
            yield (
                f"The slope of {type(leaf).__name__} in {owners[at]} disagrees with its values, so "
                "tuning cannot find the optimum. Check the derivative that the kernel returns."
            )


def warnings_about_bounds(
    space: ThetaSpace, theta: Floats, likelihood: Callable[[], TuningObjective]
) -> Iterator[str]:
    """Any bound of the user's that θ is on, and a default one that holds the likelihood back.

    A size at its default floor, or a length scale at its ceiling, only says that the noise, a term
    or an input is absent.
    """
    for sign, word, bounds, is_stated in (
        (-1, "lower", space.lower, space.has_stated_lower),
        (+1, "upper", space.upper, space.has_stated_upper),
    ):
        for at in np.flatnonzero(sign * (bounds - theta) < _CLOSE):
            name, is_absent = space.names[at], space.is_size[at] == (sign < 0)
            if is_stated[at] or (
                not is_absent and sign * likelihood().score(theta)[1][at] > _STEEP
            ):
                yield (
                    f"{name} ended on its {word} bound, {np.exp(bounds[at]):.4g}, so the data may "
                    "prefer a value beyond it. Widen the bounds of its Param, or fix it there."
                )


def _some_pairs(X: Floats) -> Pairs:
    points = by_column(X[spread_sample(len(X), _CHECKED_ROWS)])
    return Pairs.grid(points, points)


def _central_differences(leaf: Kernel, pairs: Pairs, weights: Floats, step: float) -> Floats:
    """The gradient of `Σ weight · covariance` in the logarithm of each hyperparameter's entries."""

    def total(name: str, log_factors: Floats) -> float:
        moved = replace(leaf, **{name: getattr(leaf, name) * np.exp(log_factors)})
        return float(weights @ moved.evaluate(pairs)[0])

    slopes = []
    for name in leaf.hyperparameters:
        value = getattr(leaf, name)
        for move in step * np.eye(np.size(value)).reshape(-1, *np.shape(value)):
            slopes.append((total(name, move) - total(name, -move)) / (2 * step))
    return np.array(slopes)
