"""Yes or no."""

import numpy as np

from kriglet.distributions.discrete import AnyEvent, Bernoulli
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.within import Within
from kriglet.gp.likelihoods.interface import Latent
from kriglet.gp.likelihoods.linked import Linked
from kriglet.gp.likelihoods.observations import Rows
from kriglet.runtime.arrays import Floats

_NEARLY_SURE = 1 - 1e-15


class Binary(Linked):
    """The link is that of the chance itself."""

    kind = "binary"
    bounds = 0.0, 1.0

    def distribution(self, rate: Floats, rate_sd: Floats, exposure: Floats) -> Predictive:
        return Bernoulli(np.minimum(rate, _NEARLY_SURE))


class Occurrence(Binary):
    """Whether there was any event during the exposure. The link is that of the events' rate."""

    def distribution(self, rate: Floats, rate_sd: Floats, exposure: Floats) -> Predictive:
        return AnyEvent(_chance_of_any(rate * exposure), rate * exposure)

    def observation(self, latent: Latent, rows: Rows) -> Predictive:
        return AnyEvent(self.function(latent, rows).mean, self._rate(latent)[0] * rows.exposure)

    def function(self, latent: Latent, rows: Rows) -> Predictive:
        """The chance levels off, so its mean is below the chance at the mean rate."""
        events = self._rates(latent) * rows.exposure[:, None, None]
        mean, sd = self._moments(_chance_of_any(events), latent)
        return Within(np.minimum(mean, _NEARLY_SURE), sd, self.bounds)


def _chance_of_any(events: Floats) -> Floats:
    return np.minimum(-np.expm1(-events), _NEARLY_SURE)
