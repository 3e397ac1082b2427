"""The error of the explored responses' surrogates, integrated over the space."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from kriglet.design import policy
from kriglet.design.analysis import Analysis
from kriglet.design.surrogate import Surrogate
from kriglet.runtime.arrays import Floats


class Exploration:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._points, self._masses = analysis.quadrature

    def mean_squared_errors(self, surrogates: Mapping[str, Surrogate]) -> dict[str, float]:
        """Of each explored response, in its own units, under surrogates with more runs pending."""
        return {
            name: float((self._masses * squares) @ surrogates[name].scores(self._points).variance)
            for name, squares in self._squared_slopes.items()
        }

    def relative_weights(self) -> dict[str, Floats]:
        """Weights under which each response's integrated variance is now 1, so all count alike."""
        relative = {}
        for name, squares in self._squared_slopes.items():
            floor = policy.EVEN_WEIGHT * (self._masses @ squares)
            weights = self._masses * (squares + floor)
            variances = self._analysis.surrogates[name].scores(self._points).variance
            relative[name] = weights / max(float(weights @ variances), 1e-300)
        return relative

    @cached_property
    def _squared_slopes(self) -> dict[str, Floats]:
        """The delta method's factors, from the variance of a score to that of the response."""
        squares = {}
        for name in self._analysis.explored:
            surrogate = self._analysis.surrogates[name]
            mean, variance = surrogate.scores(self._points)
            either_side = mean[:, None] + np.sqrt(variance)[:, None] * [-1, 1]
            squares[name] = surrogate.slopes(either_side)[:, 0] ** 2
        return squares
