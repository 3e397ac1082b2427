"""The error of the explored responses' surrogates, integrated over the space."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from kriglet.design import policy
from kriglet.design.acquisition.feasibility import log_feasibility
from kriglet.design.analysis import Analysis
from kriglet.design.space.interface import Space
from kriglet.design.surrogate import Surrogate
from kriglet.runtime.arrays import Floats


class Exploration:
    """Integration points, spread over the part of a space that is likely to be feasible.

    Attributes
    ----------
    points : as scaled settings.
    """

    def __init__(self, space: Space, analysis: Analysis) -> None:
        self._analysis = analysis
        self._settings = space.sample(policy.INTEGRATION_POINTS, np.random.default_rng(0))
        self.points = analysis.scaled(self._settings)

    def mean_squared_errors(self, surrogates: Mapping[str, Surrogate]) -> dict[str, float]:
        """Of each explored response, in its own units, under surrogates with more runs pending."""
        return {
            name: float(weights @ surrogates[name].scores(self.points).variance)
            for name, weights in self._weights.items()
        }

    def relative_weights(self) -> dict[str, Floats]:
        """Weights under which each response's integrated variance is now 1, so all count alike."""
        errors = self.mean_squared_errors(self._analysis.surrogates)
        return {
            name: weights / max(errors[name], 1e-300) for name, weights in self._weights.items()
        }

    @cached_property
    def _weights(self) -> dict[str, Floats]:
        """From the variances of scores to the mean variance of a response, by the delta method."""
        analysis, weights = self._analysis, {}
        log_shares = log_feasibility(analysis.surrogates, analysis.limits, self.points)
        log_shares += np.log(analysis.probability_of_success(self._settings))
        shares = np.exp(log_shares - log_shares.max())
        for name in analysis.explored:
            surrogate = analysis.surrogates[name]
            mean, variance = surrogate.scores(self.points)
            either_side = mean[:, None] + np.sqrt(variance)[:, None] * [-1, 1]
            slopes = surrogate.slopes(either_side)[:, 0]
            weights[name] = shares / shares.sum() * slopes**2
        return weights
