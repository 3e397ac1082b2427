"""Expectation propagation: how responses that are not Gaussian tilt a Gaussian belief."""

from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr, logsumexp, roots_hermitenorm

from kriglet.distributions import student
from kriglet.gp.likelihoods.unique_rows import TiltedMoments
from kriglet.runtime.arrays import Floats

NODES, MASSES = roots_hermitenorm(15)
MASSES = MASSES / MASSES.sum()

# A response that removes less of the variance than this is as good as no observation.
_LEAST_SHRINKAGE = 1e-6
_MOST_REFINEMENTS = 30


def beyond(limit: Floats, side: Floats, mean: Floats, variance: Floats) -> TiltedMoments:
    """The tilt of knowing only that a value lies below (−1) or above (+1) a limit."""
    sd = np.sqrt(variance)
    margin = np.clip(side * (mean - limit) / sd, -100, 100)
    hazard = np.exp(student.log_pdf(margin, np.inf) - log_ndtr(margin))
    shrinkage = _usable(hazard * (hazard + margin))
    reach = np.where(margin > -100, side * sd / (hazard + margin), limit - mean)
    return TiltedMoments(mean, variance, reach * shrinkage, shrinkage, log_ndtr(margin))


def by_quadrature(
    log_chance: Callable[[Floats], Floats], mean: Floats, variance: Floats, guess: Floats
) -> TiltedMoments:
    """The tilt of any likelihood, which takes latent values with a row a site.

    `guess` holds a mean and a variance near the tilted ones. The nodes follow those until they
    settle, so a likelihood far sharper than the belief is still resolved.
    """
    center, spread = guess
    for _ in range(_MOST_REFINEMENTS):
        values = center[:, None] + np.sqrt(spread)[:, None] * NODES
        prior = -0.5 * ((values - mean[:, None]) ** 2 / variance[:, None] - NODES**2)
        terms = log_chance(values) + prior + np.log(MASSES)
        total = logsumexp(terms, axis=1)
        weights = np.exp(terms - total[:, None])
        total += 0.5 * np.log(spread / variance)
        step, squares = weights @ NODES, weights @ NODES**2
        narrowing = np.maximum(squares - step**2, 0.1)
        center, spread = center + np.sqrt(spread) * step, spread * narrowing
        if max(abs(step).max(), abs(np.log(narrowing)).max()) < 1:
            break
    return TiltedMoments(mean, variance, center - mean, _usable(1 - spread / variance), total)


def _usable(shrinkage: Floats) -> Floats:
    return np.clip(shrinkage, _LEAST_SHRINKAGE, 1 - _LEAST_SHRINKAGE)
