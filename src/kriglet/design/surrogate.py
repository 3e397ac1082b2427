"""What the runs say of one response, anywhere. It is all that an acquisition knows of a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtrit

from kriglet.design import policy
from kriglet.design.regression import likeliest_power_warp, robust_regression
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
    sign : 1 if high results are good, −1 if low ones are, and 0 otherwise.
    bounds : values that the response is taken not to pass.
    residual, residual_weight : a short-range process of what an outlier exceeds the main one by,
        and the share of its mean that is added to the main one's.
    dof, bad_side_scale : of the Student's t that a stated interval comes from.
    """

    warp: Warp
    process: Process
    noise: float
    sign: int
    bounds: tuple[float, float]
    residual: ExactPosterior | None = None
    residual_weight: float = 1.0
    dof: float = policy.ERROR_DOF
    bad_side_scale: float = policy.BAD_SIDE_SCALE

    @classmethod
    def fit(
        cls,
        X: Floats,
        y: Floats,
        warp: Warp,
        is_category: Bools,
        sign: int,
        bounds: tuple[float, float],
    ) -> Self:
        """An outlier does not bend the main process. Unless it is a bad one, it counts nearby."""
        scores, winsorized = warp.forward(y), warp.winsorized(y)
        is_outlier = scores != winsorized
        regression = robust_regression(X, winsorized, is_category, is_outlier, sign)
        surrogate = cls(warp, regression.process, regression.noise, sign, bounds)

        is_promising = is_outlier & (sign * (scores - winsorized) >= 0)
        if not is_promising.any():
            return surrogate
        excess = is_promising * (scores - surrogate.scores(X).mean)
        rows, counts = regression.unique.rows, regression.unique.counts
        kernel = policy.residual_kernel(is_category)
        residual = Process(kernel, X[rows], excess[rows], policy.RESIDUAL_NOISE / counts)
        return replace(surrogate, residual=ExactPosterior(residual))

    @classmethod
    def for_exploring(
        cls, X: Floats, y: Floats, is_category: Bools, bounds: tuple[float, float]
    ) -> Self:
        """Its error counts in the response's units, and no setting is chosen for being hopeful."""
        surrogate = cls.fit(X, y, likeliest_power_warp(X, y, is_category), is_category, 0, bounds)
        dof = max(policy.ERROR_DOF, len(y) / (len(is_category) + 2))  # runs for each hyperparameter
        return replace(surrogate, dof=dof, bad_side_scale=policy.GOOD_SIDE_SCALE)

    def scores(self, X: Floats) -> Moments:
        """The mean and variance of each setting's true score."""
        mean, variance = self._posterior.predict(X)
        if self.residual:
            mean = mean + self.residual_weight * self.residual.mean(X)
        return Moments(mean, variance)

    def covariance_with(self, points: Floats) -> Callable[[Floats], Floats]:
        """A function from settings to their scores' posterior covariance with the points'."""
        return self._posterior.covariance_with(points)

    def with_pending(self, X: Floats) -> Self:
        """The kriging believer: as if these settings had been run, and come out as predicted."""
        if not len(X):
            return self
        old = self.process
        targets = np.r_[old.targets, self._posterior.mean(X)]
        variances = np.r_[old.variances, np.full(len(X), self.noise)]
        process = Process(old.kernel, np.r_[old.X, X], targets, variances)
        weight = self.residual_weight * policy.RESIDUAL_DECAY ** len(X)
        return replace(self, process=process, residual_weight=weight)

    def responses(self, scores: Floats) -> Floats:
        """Scores in the response's units."""
        return np.clip(self.warp.inverse(scores), *self.bounds)

    def slopes(self, scores: Floats) -> Floats:
        """The response's rise for a unit of score, between neighbours along the last axis."""
        return np.diff(self.responses(scores)) / np.diff(scores)

    def quantiles(self, X: Floats, levels: Floats, with_noise: bool = True) -> Floats:
        """In the response's units: a row for each setting, and a column for each level."""
        mean, variance = self.scores(X)
        sd = np.sqrt(variance + with_noise * self.noise)
        errors = stdtrit(self.dof, levels)
        scales = np.where(errors * self.sign > 0, policy.GOOD_SIDE_SCALE, self.bad_side_scale)
        return self.responses(mean[:, None] + sd[:, None] * (errors * scales))

    def median(self, X: Floats) -> Floats:
        return self.responses(self.scores(X).mean)

    @cached_property
    def _posterior(self) -> ExactPosterior:
        return ExactPosterior(self.process)
