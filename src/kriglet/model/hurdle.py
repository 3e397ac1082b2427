"""How the two parts of a hurdle model join: whether there is any, and how much."""

from typing import Any

import numpy as np

from kriglet.distributions.composed import Hurdle
from kriglet.distributions.discrete import AnyEvent
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.within import Within
from kriglet.gp.likelihoods.observations import Rows
from kriglet.runtime.arrays import Floats


class HurdleModel:
    """A model of the `chance` and one of the `size`, whose errors are unrelated.

    With exposure, `Occurrence` gives the size one of its own, which keeps the mean proportional.
    """

    kind = "amount"

    chance: Any
    size: Any

    def distribution(self, rows: Rows, include_noise: bool) -> Predictive:
        chance = self.chance.distribution(rows, True)
        size = self.size.distribution(given_any(rows, chance), include_noise)
        if include_noise:
            return Hurdle(chance.mean, size)
        return product(self.chance.distribution(rows, False), size)

    def mean(self, rows: Rows, include_noise: bool) -> Floats:
        chance = self.chance.distribution(rows, True)
        return chance.mean * self.size.mean(given_any(rows, chance), include_noise)


def size_exposure(chance: Predictive) -> Floats:
    """The size's exposure, which is 1 in a table that has none."""
    return chance.size_exposure if isinstance(chance, AnyEvent) else np.ones(len(chance))


def given_any(rows: Rows, chance: Predictive) -> Rows:
    """The rows, as the model of the size takes them."""
    return rows._replace(exposure=size_exposure(chance))


def product(chance: Predictive, size: Predictive) -> Predictive:
    """The expected amount. For independent c and s, `Var(cs) = Var(c) E[s]² + E[c²] Var(s)`."""
    variance = (chance.sd * size.mean) ** 2 + (chance.mean**2 + chance.sd**2) * size.sd**2
    return Within(chance.mean * size.mean, np.sqrt(variance), (0.0, np.inf))
