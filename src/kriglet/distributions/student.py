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
    return np.select([q == 0, q == 1], [-np.inf, np.inf], special.stdtrit(dof, q))


def variance(dof: float) -> float:
    return 1 + 2 / (dof - 2) if dof > 2 else np.inf
