"""Counts of events."""

from dataclasses import replace

import numpy as np

from kriglet.distributions.discrete import NegativeBinomial
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.transforms import Curve, Transform
from kriglet.gp.likelihoods.linked import Dispersed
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
