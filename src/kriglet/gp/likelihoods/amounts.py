"""Positive amounts that build up with exposure."""

import numpy as np

from kriglet.distributions.predictive import Predictive
from kriglet.distributions.within import Within
from kriglet.gp.likelihoods.linked import Dispersed
from kriglet.runtime.arrays import Floats


class Accrued(Dispersed):
    """The gamma distribution, whose sums over exposure are gamma again."""

    kind = "amount"
    bounds = 0.0, np.inf
    is_whole = False

    def distribution(self, rate: Floats, rate_sd: Floats, exposure: Floats) -> Predictive:
        variance = self.dispersion * (rate**2 + rate_sd**2) / exposure + rate_sd**2
        return Within(rate * exposure, np.sqrt(variance) * exposure, self.bounds)

    def _log_prior(self, log_dispersion: float) -> float:
        """Log-normal. With no Poisson noise beneath it, a dispersion of 0 would mean no noise."""
        return -0.5 * ((log_dispersion + 1.5) / 2.0) ** 2
