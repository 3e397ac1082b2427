"""Means of rows' scores under each label, and how far chance alone would move them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kriglet.runtime.arrays import Floats, Ints, sum_by


@dataclass(frozen=True)
class Means:
    """Weighted means by label.

    Attributes
    ----------
    labels, weights, groups : one a row. Rows of one group need not be independent.
    correlation : for each label, that between the errors of two of its rows.
    estimation_correlation : the part of that which is due to the model's own error of estimation.
    """

    labels: Ints
    weights: Floats
    groups: Ints
    correlation: Floats
    estimation_correlation: Floats

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.labels)

    def of(self, values: ArrayLike) -> Floats:
        return self._sum(self._shares * np.asarray(values))

    def stated_variance(self, sds: ArrayLike) -> Floats:
        """That of the mean of scores with these sds: Σ aᵢ² + ρ Σ_{i≠j} aᵢ aⱼ, aᵢ = shareᵢ sdᵢ."""
        squares, products = self._squares_and_products(sds)
        return squares + self.correlation * products

    def variance(self, departures: ArrayLike, sds: ArrayLike) -> Floats:
        """The stated variance, enlarged if the scores' departures scatter more than their sds say.

        They do around an outlier, or within groups. Their variance is the cluster-robust estimate.
        """
        centered = np.asarray(departures) - self.of(departures)[self.labels]
        by_group = pd.Series(self._shares * centered).groupby([self.labels, self.groups]).sum()
        label_of_group = by_group.index.get_level_values(0).to_numpy(np.intp)
        seen = sum_by(label_of_group, by_group.to_numpy() ** 2)
        squares, products = self._squares_and_products(sds)
        # The training rows scattered as these do, so what was learned from them is less sure too.
        excess = np.fmax(seen / squares - 1, 0) * (squares + self.estimation_correlation * products)
        return self.stated_variance(sds) + excess

    def _squares_and_products(self, sds: ArrayLike) -> tuple[Floats, Floats]:
        terms = self._shares * np.asarray(sds)
        squares = self._sum(terms**2)
        return squares, np.maximum(self._sum(terms) ** 2 - squares, 0)

    @cached_property
    def _shares(self) -> Floats:
        return self.weights / self._sum(self.weights)[self.labels]

    def _sum(self, values: Floats) -> Floats:
        return sum_by(self.labels, values)
