"""Logarithms of a normal distribution's integrals, which keep their digits far into its tails."""

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr

from kriglet.runtime.arrays import Floats


def log_h(z: Floats) -> Floats:
    """`log h(z)`, where `h(z) = E[max(z + ε, 0)] = φ(z) + z Φ(z)` for a standard normal ε.

    Below zero the two terms cancel, so φ(z) is factored out of them (Ament et al. 2023).
    """
    negative, positive = np.clip(z, -1e6, 0), np.maximum(z, 0)
    mills_ratio = np.sqrt(np.pi / 2) * erfcx(-negative / np.sqrt(2))
    tail = np.log1p(negative * mills_ratio) - negative**2 / 2
    bulk = np.log(np.exp(-(positive**2) / 2) + np.sqrt(2 * np.pi) * positive * ndtr(positive))
    return np.where(z < 0, tail, bulk) - np.log(2 * np.pi) / 2


def log_probability_between(mean: Floats, sd: Floats, low: float, high: float) -> Floats:
    """`log(Φ((high − mean) / sd) − Φ((low − mean) / sd))`."""
    below, above = (low - mean) / sd, (high - mean) / sd
    # Only the lower tail keeps its digits, so the upper one is mirrored.
    below, above = np.where(below > 0, [-above, -below], [below, above])
    return log_difference(log_ndtr(above), log_ndtr(below))


def log_difference(larger: Floats, smaller: Floats) -> Floats:
    """`log(exp(larger) − exp(smaller))`, kept finite where they are equal."""
    share_left = -np.expm1(np.minimum(smaller - larger, 0))
    return larger + np.log(np.maximum(share_left, 1e-300))
