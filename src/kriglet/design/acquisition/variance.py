"""Integrated variance reduction, for runs that make the model accurate everywhere.

A run at x, with noise variance σ², lowers the posterior variance at z by `k(x, z)² / (v(x) + σ²)`
whatever its result, where k and v are the posterior covariance and variance. This is summed over
integration points z, as a share of the variance there now. It is also known as the IMSE criterion,
I-optimality, and active learning by Cohn's rule.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kriglet.design.acquisition.feasibility import log_feasibility
from kriglet.design.goals import Limit
from kriglet.design.surrogate import Surrogate
from kriglet.runtime.arrays import Floats, blocks

_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class VarianceReduction:
    """Summed over the explored responses, and multiplied by the probability of feasibility.

    Attributes
    ----------
    points : the scaled settings over which variance is integrated.
    weights : by explored response, what the variance of its score counts for at each point.
    """

    surrogates: Mapping[str, Surrogate]
    limits: Sequence[Limit]
    points: Floats
    weights: Mapping[str, Floats]

    def __call__(self, X: Floats) -> Floats:
        reduction = np.full(len(X), 1e-300)
        for name, weights in self.weights.items():
            surrogate = self.surrogates[name]
            result_variance = surrogate.scores(X).variance + surrogate.noise
            for rows in blocks(len(X), _ROWS_AT_ONCE):
                covariance = self._covariances[name](X[rows])
                reduction[rows] += covariance**2 @ weights / result_variance[rows]
        return np.log(reduction) + log_feasibility(self.surrogates, self.limits, X)

    def with_pending(self, X: Floats) -> Self:
        surrogates = {name: each.with_pending(X) for name, each in self.surrogates.items()}
        return replace(self, surrogates=surrogates)

    @cached_property
    def _covariances(self) -> dict[str, Callable[[Floats], Floats]]:
        return {name: self.surrogates[name].covariance_with(self.points) for name in self.weights}
