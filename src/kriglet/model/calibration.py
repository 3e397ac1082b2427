"""The width and tails of errors, as the stack's held-out errors showed them to be."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kriglet.distributions import student
from kriglet.gp.inputs.warps import PiecewiseLinear
from kriglet.gp.likelihoods.interface import Latent
from kriglet.model.heteroscedastic import HeteroscedasticScale, NearbyErrors
from kriglet.model.member import Belief
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Calibration:
    """Turns a stack's belief into a Student-t on the latent scale. By default it changes nothing.

    Attributes
    ----------
    level : the log of the factor on the stack's sd, at a typical row.
    optimism : the factor by which errors run small, held out after tuning on the same rows.
    evidence : how many independent errors set the scale. It limits `dof`, for the scale's doubt.
    lean : a shift in scales, which makes predictions add up to the total in the user's units.
    known : the variance of a typical row's known measurement error.
    steady : a squared scale for each latent mean. If set, it and not a row's own decides how far a
        curve lifts the expected response, which can then be had without a variance.
    """

    level: float = 0.0
    dof: float = np.inf
    heteroscedastic: HeteroscedasticScale | None = None
    optimism: float = 1.0
    evidence: float = np.inf
    retransformation: float = 0.0
    known: float = 0.0
    smoothed_variance: PiecewiseLinear | None = None

    def __call__(
        self,
        belief: Belief,
        input_variance: Floats,
        weights: Floats,
        around: Callable[[NearbyErrors], Ints],
        steps: Floats | None = None,
    ) -> Latent:
        """`input_variance` is a further variance that needs no calibrating. `around` finds nearby rows.

        `steps` are how far the rows lie beyond the data, if any do.
        """
        dof, even = min(self.dof, self.evidence), (np.exp(self.level) * self.optimism) ** 2
        total, function = even * (belief.variance + belief.noise), even * belief.variance
        if self.heteroscedastic:
            squares = (
                self.heteroscedastic.factors(around(self.heteroscedastic.nearby), belief, steps)
                ** 2
            )
            total = total * squares
            function = function * squares if self.heteroscedastic.includes_function else function
        certain = input_variance[:, None] / student.variance(dof) + 1e-300
        smoothed_variance = self._smoothed_variance(belief.mean) if self.smoothed_variance else None
        means = belief.mean + self.retransformation * np.sqrt(
            total if smoothed_variance is None else smoothed_variance
        )
        return Latent(
            means, function + certain, total + certain, weights, dof, self.known, smoothed_variance
        )

    def of_means(self, means: Floats) -> Latent:
        """A belief that is right in its expected response only, where that needs no variance."""
        total = self._smoothed_variance(means) if self.smoothed_variance else np.ones(means.shape)
        dof = min(self.dof, self.evidence)
        return Latent(means + self.retransformation * np.sqrt(total), total, total, dof=dof)

    def _smoothed_variance(self, means: Floats) -> Floats:
        assert self.smoothed_variance
        return np.interp(means, self.smoothed_variance.knots, self.smoothed_variance.heights)
