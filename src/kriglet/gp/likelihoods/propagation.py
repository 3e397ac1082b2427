"""The tilted moments of expectation propagation (Rasmussen and Williams, section 3.6)."""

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


def truncated(limit: Floats, side: Floats, mean: Floats, variance: Floats) -> TiltedMoments:
    """The cavity, truncated to below (−1) or above (+1) a limit.

    With t = side · (mean − limit) / sd and the inverse Mills ratio λ = φ(t) / Φ(t), the mean moves
    by side · sd · λ, and the variance shrinks by the share λ (λ + t).
    """
    sd = np.sqrt(variance)
    t = np.clip(side * (mean - limit) / sd, -100, 100)
    mills = np.exp(student.log_pdf(t, np.inf) - log_ndtr(t))
    shrinkage = _usable(mills * (mills + t))
    to_site_mean = np.where(t > -100, side * sd / (mills + t), limit - mean)
    return TiltedMoments(mean, variance, to_site_mean * shrinkage, shrinkage, log_ndtr(t))


def by_quadrature(
    log_likelihood: Callable[[Floats], Floats],
    mean: Floats,
    variance: Floats,
    guess: tuple[Floats, Floats],
) -> TiltedMoments:
    """Adaptive Gauss–Hermite quadrature, for a likelihood of latent values with a row a site.

    `guess` holds a mean and a variance near the tilted ones. The nodes follow those until they
    settle, so a likelihood far sharper than the cavity is still resolved.
    """
    center, spread = guess
    for _ in range(_MOST_REFINEMENTS):
        values = center[:, None] + np.sqrt(spread)[:, None] * NODES
        log_cavity_ratio = -0.5 * ((values - mean[:, None]) ** 2 / variance[:, None] - NODES**2)
        terms = log_likelihood(values) + log_cavity_ratio + np.log(MASSES)
        log_total = logsumexp(terms, axis=1)
        weights = np.exp(terms - log_total[:, None])
        log_normalizer = log_total + 0.5 * np.log(spread / variance)

        step = weights @ NODES
        # Mass on the outer nodes says that the mode lies further off, so they must not close in.
        least = np.maximum((step / 3) ** 2, 0.1)
        narrowing = np.maximum(weights @ NODES**2 - step**2, least)
        center, spread = center + np.sqrt(spread) * step, spread * narrowing
        if max(abs(step).max(), abs(np.log(narrowing)).max()) < 1:
            break
    shrinkage = _usable(1 - spread / variance)
    return TiltedMoments(mean, variance, center - mean, shrinkage, log_normalizer)


def _usable(shrinkage: Floats) -> Floats:
    return np.clip(shrinkage, _LEAST_SHRINKAGE, 1 - _LEAST_SHRINKAGE)
