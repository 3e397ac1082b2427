"""Yes or no."""

from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True)
class Occurrence(Binary):
    """Whether there was any event during the exposure. The link is that of the events' rate.

    With p(e) the chance in an exposure e, a hurdle's size gets the exposure `e p(1) / p(e)`. The
    amount's mean is then proportional to e, and needs no rate, which few zeros cannot determine.

    Attributes
    ----------
    sizes_by_event : whether the rate stands in place of p(1), as it does in old files.
    """

    sizes_by_event: bool = False

    def distribution(self, rate: Floats, rate_sd: Floats, exposure: Floats) -> Predictive:
        chance, of_a_unit = _chance_of_any(rate * exposure), _chance_of_any(rate)
        return self._any_event(chance, of_a_unit, rate, exposure)

    def linked_value(self, response: Any) -> Floats:
        """The rate of events that would give this chance of any."""
        return response.events if self.sizes_by_event else -np.log1p(-response.mean)

    def observation(self, latent: Latent, rows: Rows) -> Predictive:
        chance = self.function(latent, rows).mean
        of_a_unit = self.function(latent, Rows.typical(rows.matrix)).mean
        return self._any_event(chance, of_a_unit, self._rate(latent)[0], rows.exposure)

    def function(self, latent: Latent, rows: Rows) -> Predictive:
        """The chance levels off, so its mean is below the chance at the mean rate."""
        events = self._rates(latent) * rows.exposure[:, None, None]
        mean, sd = self._moments(_chance_of_any(events), latent)
        return Within(np.minimum(mean, _NEARLY_SURE), sd, self.bounds)

    def _any_event(
        self, chance: Floats, of_a_unit: Floats, rate: Floats, exposure: Floats
    ) -> AnyEvent:
        of_a_unit = rate if self.sizes_by_event else of_a_unit
        size_exposure = (exposure * of_a_unit + 1e-300) / (chance + 1e-300)
        return AnyEvent(chance, rate * exposure, size_exposure)


def _chance_of_any(events: Floats) -> Floats:
    return np.minimum(-np.expm1(-events), _NEARLY_SURE)
