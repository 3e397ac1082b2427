"""What the runs say of one response, anywhere. It is all that the acquisition knows of a model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtrit

from kriglet.design import policy
from kriglet.design.curve import robust_curve
from kriglet.design.warp import Warp
from kriglet.gp.solvers.exact import ExactPosterior
from kriglet.gp.solvers.interface import Moments, Process
from kriglet.runtime.arrays import Bools, Floats


@dataclass(frozen=True)
class Surrogate:
    """A Gaussian process of a response's scores, on settings scaled from 0 to 1.

    Attributes
    ----------
    noise : the variance of one run's score.
    wanted : 1 if high results are good, −1 if low ones are, and 0 otherwise.
    bounds : values that the response is taken not to pass.
    hit, pull : a second, narrow process for a lone extreme, and the share of it that counts.
    """

    warp: Warp
    process: Process
    noise: float
    wanted: int
    bounds: tuple[float, float]
    hit: ExactPosterior | None = None
    pull: float = 1.0

    @classmethod
    def fit(
        cls, X: Floats, y: Floats, is_category: Bools, wanted: int, bounds: tuple[float, float]
    ) -> Self:
        """A lone extreme does not bend the curve. Unless it is a bad one, it is believed nearby."""
        warp = Warp.learn(y)
        scores = warp.forward(y)
        tamed = np.clip(scores, warp.scores[0], warp.scores[-1])
        is_lone = scores != tamed
        curve = robust_curve(X, tamed, is_category, is_lone, wanted)
        posterior = cls(warp, curve.process, curve.noise, wanted, bounds)
        is_hit = is_lone & ((scores - tamed) * wanted >= 0)
        if not is_hit.any():
            return posterior
        excess, unique = is_hit * (scores - posterior.scores(X).mean), curve.unique
        narrow, wear = policy.kernel_of_a_hit(is_category), policy.NOISE_OF_A_HIT / unique.counts
        hit = Process(narrow, X[unique.rows], excess[unique.rows], wear)
        return replace(posterior, hit=ExactPosterior(hit))

    def scores(self, X: Floats) -> Moments:
        """The mean and variance of each setting's true score."""
        mean, variance = self._solved.predict(X)
        return Moments(mean + self.pull * self.hit.mean(X) if self.hit else mean, variance)

    def believing(self, X: Floats) -> Self:
        """As if these settings had been run, and had come out as predicted."""
        if not len(X):
            return self
        old = self.process
        targets = np.r_[old.targets, self._solved.mean(X)]
        variances = np.r_[old.variances, np.full(len(X), self.noise)]
        process = Process(old.kernel, np.r_[old.X, X], targets, variances)
        return replace(self, process=process, pull=self.pull * policy.PULL_OF_A_HIT ** len(X))

    def quantiles(self, X: Floats, levels: Floats, with_noise: bool = True) -> Floats:
        """In the response's units: a row for each setting, and a column for each level."""
        mean, variance = self.scores(X)
        errors = stdtrit(policy.ERROR_FREEDOM, levels)
        errors *= np.where(
            errors * self.wanted > 0, policy.ERROR_WIDTH, policy.WIDTH_OF_DISAPPOINTMENT
        )
        scores = mean[:, None] + np.sqrt(variance + with_noise * self.noise)[:, None] * errors
        return np.clip(self.warp.inverse(scores), *self.bounds)

    def median(self, X: Floats) -> Floats:
        return self.quantiles(X, np.array([0.5]))[:, 0]

    @cached_property
    def _solved(self) -> ExactPosterior:
        return ExactPosterior(self.process)
