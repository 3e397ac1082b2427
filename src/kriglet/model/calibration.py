"""The width and tails of errors, as held-out errors showed them to be."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kriglet.distributions import student
from kriglet.gp.inputs.warps import PiecewiseLinear
from kriglet.gp.likelihoods.interface import Latent
from kriglet.model.heteroscedastic import HeteroscedasticScale, NearbyErrors
from kriglet.model.member import Belief
from kriglet.runtime.arrays import Floats, Ints


class Uncalibrated(NamedTuple):
    """A stack's belief about some rows, and what else bears on their errors.

    Attributes
    ----------
    weights : those of the belief's components.
    input_variance : a further variance that comes of unknown inputs, and needs no calibrating.
    distances : how far the rows lie from the data.
    neighbors : finds the training rows near them.
    row_weights : what divides each row's noise variance, without moving its expected response.
    """

    belief: Belief
    weights: Floats
    input_variance: Floats
    distances: Floats
    neighbors: Callable[[NearbyErrors], Ints]
    row_weights: Floats | None


@dataclass(frozen=True)
class Calibration:
    """Turns a belief into a Student-t on the latent scale. By default it changes nothing.

    The scale is `s = exp(level) · optimism · heteroscedastic factor · √(variance + noise)`, and the
    location `mean + retransformation · s`.

    Attributes
    ----------
    optimism : the factor by which held-out errors run small, after tuning on the same rows.
    sample_size : how many independent errors set the scale. That is unsure, so it caps `dof`.
    retransformation : makes predictions add up to the total in the user's units.
    known : the variance of a typical row's known measurement error.
    smoothed_variance : s² as a function of the latent mean. If set, it and not a row's own decides
        how far a transform lifts the expected response, which then needs no variance.
    """

    level: float = 0.0
    dof: float = np.inf
    heteroscedastic: HeteroscedasticScale | None = None
    optimism: float = 1.0
    sample_size: float = np.inf
    retransformation: float = 0.0
    known: float = 0.0
    smoothed_variance: PiecewiseLinear | None = None

    @property
    def predictive_dof(self) -> float:
        return min(self.dof, self.sample_size)

    def __call__(self, rows: Uncalibrated) -> Latent:
        belief, dof = rows.belief, self.predictive_dof
        factor = (np.exp(self.level) * self.optimism) ** 2
        total, function = factor * (belief.variance + belief.noise), factor * belief.variance
        if scale := self.heteroscedastic:
            squares = scale.factors(rows.neighbors(scale.nearby), belief, rows.distances) ** 2
            total = total * squares
            function = function * squares if scale.includes_function else function
        smoothed = self._smoothed(belief.mean)
        scales = np.sqrt(total if smoothed is None else smoothed)
        means = belief.mean + self.retransformation * scales
        of_inputs = rows.input_variance[:, None] / student.variance(dof) + 1e-300
        function, total = function + of_inputs, total + of_inputs
        latent = Latent(means, function, total, rows.weights, dof, self.known, smoothed)
        return latent.weighted(rows.row_weights)

    def of_means(self, means: Floats) -> Latent:
        """A belief that is right in its expected response only, where that needs no variance."""
        smoothed = self._smoothed(means)
        total = np.ones(means.shape) if smoothed is None else smoothed
        means = means + self.retransformation * np.sqrt(total)
        return Latent(means, total, total, dof=self.predictive_dof)

    def _smoothed(self, means: Floats) -> Floats | None:
        curve = self.smoothed_variance
        return np.interp(means, curve.knots, curve.heights) if curve else None
