"""Yes or no."""

import numpy as np

from kriglet.distributions.discrete import Bernoulli
from kriglet.distributions.predictive import Predictive
from kriglet.gp.likelihoods.linked import Linked
from kriglet.runtime.arrays import Floats

_NEARLY_SURE = 1 - 1e-15


class Binary(Linked):
    """The link is that of the chance itself."""

    kind = "binary"
    bounds = 0.0, 1.0

    def distribution(self, rate: Floats, doubt: Floats, exposure: Floats) -> Predictive:
        return Bernoulli(np.minimum(rate, _NEARLY_SURE))


class Occurrence(Binary):
    """Whether there was any event during the exposure. The link is that of the events' rate."""

    def distribution(self, rate: Floats, doubt: Floats, exposure: Floats) -> Predictive:
        return Bernoulli(np.minimum(-np.expm1(-rate * exposure), _NEARLY_SURE))
