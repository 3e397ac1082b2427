"""Counts of events."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kriglet.distributions.discrete import NegativeBinomial
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.transforms import Curve, Transform
from kriglet.gp.likelihoods.linked import Dispersed
from kriglet.gp.likelihoods.observations import Observations
from kriglet.runtime.arrays import Floats


class Counted(Dispersed):
    """The negative binomial, which is Poisson's at a dispersion of zero."""

    kind = "count"
    bounds = 0.0, np.inf

    link: Transform

    @property
    def transform(self) -> Curve:
        return replace(self.link, shift=0.5)  # which gives a count of zero a logarithm

    def distribution(self, rate: Floats, rate_sd: Floats, exposure: Floats) -> Predictive:
        dispersion = self.dispersion + (1 + self.dispersion) * (rate_sd / rate) ** 2
        return NegativeBinomial(rate * exposure, dispersion)

    def describe(self, data: Observations) -> Iterator[str]:
        yield from super().describe(data)
        excess = self.dispersion * data.y.mean()
        yield f"A typical count has {1 + excess:.1f} times the variance of Poisson's."
