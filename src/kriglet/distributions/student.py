"""Student's t distribution with unit scale; infinite degrees of freedom give the normal."""

import numpy as np
from scipy import special

from kriglet.runtime.arrays import Floats


def log_pdf(z: Floats, dof: float) -> Floats:
    if np.isinf(dof):
        return -0.5 * (z**2 + np.log(2 * np.pi))
    constant = -special.betaln(0.5, dof / 2) - 0.5 * np.log(dof)
    return constant - (dof + 1) / 2 * np.log1p(z**2 / dof)


def cdf(z: Floats, dof: float) -> Floats:
    return special.ndtr(z) if np.isinf(dof) else special.stdtr(dof, z)


def log_cdf(z: Floats, dof: float) -> Floats:
    if np.isinf(dof):
        return special.log_ndtr(z)
    with np.errstate(divide="ignore"):
        return np.log(special.stdtr(dof, z))


def quantile(q: Floats, dof: float) -> Floats:
    if np.isinf(dof):
        return special.ndtri(q)
    return np.where(q == 0, -np.inf, np.where(q == 1, np.inf, special.stdtrit(dof, q)))


def variance(dof: float) -> float:
    return 1 + 2 / (dof - 2) if dof > 2 else np.inf


def clipped_moments(low: Floats, high: Floats, dof: float) -> tuple[Floats, Floats]:
    """The mean and variance of a value that is moved to `low` or `high` if it lies beyond."""
    # Moments about the nearest point between the two keep their digits when all mass is at one.
    origin = np.clip(0, low, high)
    first = second = np.zeros(origin.shape)
    for sign, end in ((1, high), (-1, low)):
        near, far = sign * origin, np.maximum(np.minimum(sign * end, 1e30), sign * origin)
        (excess, square), (far_excess, far_square) = _excess(near, dof), _excess(far, dof)
        first = first + sign * (excess - far_excess)
        second = second + square - far_square - 2 * (far - near) * far_excess
    return origin + first, np.maximum(second - first**2, 0)


def _excess(z: Floats, dof: float) -> tuple[Floats, Floats]:
    """The expected amount by which a value passes `z`, and its expected square."""
    beyond = cdf(-z, dof)
    edge = (1 + z**2 / dof) * np.exp(log_pdf(z, dof))
    first, second = edge / (1 - 1 / dof), (beyond + z * edge) / (1 - 2 / dof)
    return first - z * beyond, second - 2 * z * first + z**2 * beyond
