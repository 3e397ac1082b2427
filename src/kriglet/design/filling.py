"""What a run at a setting adds to a design that has no model: distance from the other runs.

This is the maximum projection criterion (Joseph, Gul and Ba 2015), taken one run at a time. It
spreads the runs along every factor and every set of factors, whichever turn out to matter. As in
a Latin hypercube, each level, and each slice of a range, is used before any is used again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logsumexp

from kriglet.design.space.factors import Category, Factor
from kriglet.runtime.arrays import Floats, Ints

# Enough to outweigh any gain in distance; levels come before the slices of a range.
_COST_OF_A_LEVEL_AGAIN, _COST_OF_A_SLICE_AGAIN = 1000.0, 10.0


@dataclass(frozen=True)
class Filling:
    """`incumbents` are the settings so far, scaled from 0 to 1, of a `total` to come."""

    factors: Sequence[Factor]
    incumbents: Floats
    total: int

    def __call__(self, X: Floats) -> Floats:
        if not len(self.incumbents):
            return np.zeros(len(X))
        closeness, costs = np.zeros((len(X), len(self.incumbents))), np.zeros(len(X))
        for factor, new, old in zip(self.factors, X.T, self.incumbents.T, strict=True):
            gaps, least = np.minimum(abs(new[:, None] - old), 1), 1 / min(factor.count, self.total)
            closeness -= 2 * np.log((gaps + least) / (1 + least))
            if isinstance(factor, Category) or factor.count <= self.total:
                costs += _COST_OF_A_LEVEL_AGAIN * np.sum(gaps == 0, axis=1)
            else:
                taken = np.bincount(self._slices(old), minlength=self.total)
                costs += _COST_OF_A_SLICE_AGAIN * taken[self._slices(new)]
        return -logsumexp(closeness, axis=1) - costs

    def believing(self, X: Floats) -> Self:
        return replace(self, incumbents=np.r_[self.incumbents, X])

    def _slices(self, shares: Floats) -> Ints:
        return np.clip(shares * self.total, 0, self.total - 1).astype(int)
