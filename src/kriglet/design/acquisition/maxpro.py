"""The maximum projection criterion, for a space-filling design before there is a model.

Runs are added one at a time, each to minimise `Σᵢ Πⱼ (|xⱼ − xᵢⱼ| + 1 / mⱼ)⁻²` over the runs xᵢ so
far, where the j-th factor has mⱼ levels (Joseph, Gul and Ba 2015). That spreads the runs along
every set of factors, whichever turn out to matter. As in a Latin hypercube, each level, and each
stratum of a range, is used before any is used again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logsumexp

from kriglet.design.space.factors import Category, Factor
from kriglet.runtime.arrays import Floats, Ints

# Enough to outweigh any gain in distance; levels come before the strata of a range.
_PENALTY_FOR_A_LEVEL, _PENALTY_FOR_A_STRATUM = 1000.0, 10.0


@dataclass(frozen=True)
class MaxPro:
    """`design` holds the scaled settings so far, of a `total` to come."""

    factors: Sequence[Factor]
    design: Floats
    total: int

    def __call__(self, X: Floats) -> Floats:
        if not len(self.design):
            return np.zeros(len(X))
        log_products, penalties = np.zeros((len(X), len(self.design))), np.zeros(len(X))
        for factor, new, old in zip(self.factors, X.T, self.design.T, strict=True):
            distances = np.minimum(abs(new[:, None] - old), 1)
            spacing = 1 / min(factor.count, self.total)
            log_products -= 2 * np.log((distances + spacing) / (1 + spacing))
            if isinstance(factor, Category) or factor.count <= self.total:
                penalties += _PENALTY_FOR_A_LEVEL * np.sum(distances == 0, axis=1)
            else:
                uses = np.bincount(self._strata(old), minlength=self.total)
                penalties += _PENALTY_FOR_A_STRATUM * uses[self._strata(new)]
        return -logsumexp(log_products, axis=1) - penalties

    def with_pending(self, X: Floats) -> Self:
        return replace(self, design=np.r_[self.design, X])

    def _strata(self, shares: Floats) -> Ints:
        return np.clip(shares * self.total, 0, self.total - 1).astype(int)
