"""A hurdle model of an amount with exact zeros: whether there is any, and how much."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kriglet.distributions.composed import Hurdle
from kriglet.distributions.discrete import AnyEvent
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.within import Within
from kriglet.encoding.axes import Axes
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.model.dependence import Dependence
from kriglet.model.model import Model
from kriglet.model.outliers import Outliers
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class TwoPart:
    """`chance` learns from all rows, and `size` from the positive ones. Their errors are unrelated.

    With exposure, the size's own is the number of events to expect when there is any. That makes
    the mean proportional to the exposure.
    """

    data: Observations
    chance: Model
    size: Model

    kind = "amount"

    @property
    def axes(self) -> Axes:
        return self.chance.axes

    @property
    def groups(self) -> Ints:
        return self.chance.groups

    @property
    def parts(self) -> tuple[Model, ...]:
        return self.chance, self.size

    @property
    def outliers(self) -> Outliers:
        """Those of the sizes, as a share of all rows."""
        own, share = self.size.outliers, self.size.data.precision.sum() / self.data.precision.sum()
        rows = self._positive[own.rows]
        return replace(own, rows=rows, chance=own.chance * share, lift_sd=own.lift_sd * share)

    def distribution(self, rows: Rows, include_noise: bool) -> Predictive:
        chance = self.chance.distribution(rows, True)
        size = self.size.distribution(_given_any(rows, chance), include_noise)
        if include_noise:
            return Hurdle(chance.mean, size)
        return _product(self.chance.distribution(rows, False), size)

    def mean(self, rows: Rows, include_noise: bool) -> Floats:
        chance = self.chance.distribution(rows, True)
        return chance.mean * self.size.mean(_given_any(rows, chance), include_noise)

    def dependence(self, rows: Rows) -> Dependence:
        """For independent c and s, `Cov(cs) = Cov(c) ∘ E[s] E[s]ᵀ + E[c cᵀ] ∘ Cov(s)`."""
        of_chance = self.chance.dependence(rows)
        of_size = self.size.dependence(_given_any(rows, of_chance.observation))
        chance, size = of_chance.function, of_size.function
        function = _product(chance, size)
        sds = np.maximum(function.sd, 1e-150)
        for at, row in enumerate(of_chance.correlation):
            chances = row * chance.sd[at] * chance.sd
            sizes = of_size.correlation[at] * size.sd[at] * size.sd
            covariance = chances * size.mean[at] * size.mean
            covariance += (chances + chance.mean[at] * chance.mean) * sizes
            row[:] = covariance / sds[at] / sds
        np.fill_diagonal(of_chance.correlation, 1.0)
        observation = Hurdle(of_chance.observation.mean, of_size.observation)
        return of_chance._replace(observation=observation, function=function)

    def held_out(self, entries: Ints) -> Predictive:
        chance, is_positive = self.chance.held_out(entries), self.chance.data.y[entries] > 0
        sizes = []
        if is_positive.any():
            sizes.append(self.size.held_out(self._positive.searchsorted(entries[is_positive])))
        if not is_positive.all():
            zeros = self.data.take(entries[~is_positive]).as_rows()
            given = _given_any(zeros, chance.take(np.flatnonzero(~is_positive)))
            sizes.append(self.size.distribution(given, True))
        order = np.argsort(np.argsort(~is_positive, kind="stable"))
        return Hurdle(chance.mean, Predictive.concatenate(sizes).take(order))

    def regrouped(self, groups: Ints) -> Self:
        size = self.size.regrouped(groups[self._positive])
        return replace(self, chance=self.chance.regrouped(groups), size=size)

    def typical(self, matrix: Floats) -> Floats:
        """The chance's link gives the number of events to expect, which may be the chance."""
        expected_events = self.chance.likelihood.transform.inverse(self.chance.latent_mean(matrix))
        return expected_events * self.size.typical(matrix)

    @property
    def _positive(self) -> Ints:
        return np.flatnonzero(self.chance.data.y)


def events(chance: Predictive) -> Floats:
    """How many events to expect where there is at least one."""
    return chance.events / chance.mean if isinstance(chance, AnyEvent) else np.ones(len(chance))


def occurrences(data: Observations) -> Observations:
    """The same rows, with whether there was any for their response."""
    return replace(data, y=(data.y > 0).astype(float), side=np.zeros(len(data)))


def _given_any(rows: Rows, chance: Predictive) -> Rows:
    return rows._replace(exposure=events(chance))


def _product(chance: Predictive, size: Predictive) -> Predictive:
    variance = (chance.sd * size.mean) ** 2 + (chance.mean**2 + chance.sd**2) * size.sd**2
    return Within(chance.mean * size.mean, np.sqrt(variance), (0.0, np.inf))
