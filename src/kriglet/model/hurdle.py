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
    return chance.size_exposure if isinstance(chance, AnyEvent) else np.ones(len(chance))


def expected(likelihood: Any, response: Predictive) -> Floats:
    """What the link acts on, in a unit of exposure: the mean, or the rate that would give it."""
    if not isinstance(response, AnyEvent):
        return response.mean
    return response.events if likelihood.sizes_by_event else -np.log1p(-response.mean)


def given_any(rows: Rows, chance: Predictive) -> Rows:
    return rows._replace(exposure=size_exposure(chance))


def product(chance: Predictive, size: Predictive) -> Predictive:
    variance = (chance.sd * size.mean) ** 2 + (chance.mean**2 + chance.sd**2) * size.sd**2
    return Within(chance.mean * size.mean, np.sqrt(variance), (0.0, np.inf))
