"""The width and tails of errors, as the stack's held-out errors showed them to be."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kriglet.distributions import student
from kriglet.gp.likelihoods.interface import Latent
from kriglet.gp.maps.ramp import Ramp
from kriglet.model.locality import Locality, Unevenness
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
    unevenness: Unevenness | None = None
    optimism: float = 1.0
    evidence: float = np.inf
    lean: float = 0.0
    known: float = 0.0
    steady: Ramp | None = None

    def __call__(
        self,
        belief: Belief,
        doubt: Floats,
        weights: Floats,
        around: Callable[[Locality], Ints],
        steps: Floats | None = None,
    ) -> Latent:
        """`doubt` is a further variance that needs no calibrating. `around` finds nearby rows.

        `steps` are how far the rows lie beyond the data, if any do.
        """
        dof, even = min(self.dof, self.evidence), (np.exp(self.level) * self.optimism) ** 2
        total, function = even * (belief.variance + belief.noise), even * belief.variance
        if self.unevenness:
            squares = self.unevenness.factors(around(self.unevenness.locality), belief, steps) ** 2
            total = total * squares
            function = function * squares if self.unevenness.includes_function else function
        certain = doubt[:, None] / student.variance(dof) + 1e-300
        steady = self._steady(belief.mean) if self.steady else None
        means = belief.mean + self.lean * np.sqrt(total if steady is None else steady)
        return Latent(means, function + certain, total + certain, weights, dof, self.known, steady)

    def of_means(self, means: Floats) -> Latent:
        """A belief that is right in its expected response only, where that needs no variance."""
        total = self._steady(means) if self.steady else np.ones(means.shape)
        dof = min(self.dof, self.evidence)
        return Latent(means + self.lean * np.sqrt(total), total, total, dof=dof)

    def _steady(self, means: Floats) -> Floats:
        assert self.steady
        return np.interp(means, self.steady.knots, self.steady.heights)
