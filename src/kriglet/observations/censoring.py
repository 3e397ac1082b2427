"""Responses known only to lie beyond a limit, by expectation propagation."""

from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr

from kriglet.distributions import student
from kriglet.observations.sites import Sites
from kriglet.runtime.arrays import Floats, Ints

_DAMPING = 0.4
# A limit that removes less of the variance than this is as good as no observation.
_LEAST_SHRINKAGE = 1e-6


def censor(y: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The responses held within their limits, and each one's censored side: −1, 0 or +1."""
    if np.any(low >= high):
        raise ValueError("censoring must be (low, high), with low below high in every row")
    return np.clip(y, low, high), (y >= high).astype(float) - (y <= low)


def revise(
    sites: Sites, censored: Ints, limit: Floats, side: Floats, mean: Floats, variance: Floats
) -> Sites:
    """Give each censored site the Gaussian stand-in that has the same effect as its limit.

    `mean` and `variance` predict the uncensored response, noise included, from all other sites.
    """
    sd = np.sqrt(variance)
    margin = np.clip(side * (mean - limit) / sd, -100, 100)
    hazard = np.exp(student.log_pdf(margin, np.inf) - log_ndtr(margin))
    shrinkage = np.clip(hazard * (hazard + margin), _LEAST_SHRINKAGE, 1 - _LEAST_SHRINKAGE)
    stand_in = np.where(margin > -100, mean + side * sd / (hazard + margin), limit)
    # Sites move all at once, so damp the step; in precision, where a useless site weighs nothing.
    old, new = (
        _DAMPING / sites.slack[censored],
        (1 - _DAMPING) * shrinkage / (variance * (1 - shrinkage)),
    )
    targets, slack = sites.targets.copy(), sites.slack.copy()
    targets[censored] = (old * targets[censored] + new * stand_in) / (old + new)
    slack[censored] = 1 / (old + new)
    total = np.sqrt(variance + slack[censored])
    stand_in_density = student.log_pdf((targets[censored] - mean) / total, np.inf) - np.log(total)
    offset = float(np.sum(log_ndtr(margin) - stand_in_density))
    return replace(sites, targets=targets, slack=slack, offset=offset)
