"""A hurdle model of an amount with exact zeros: whether there is any, and how much."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kriglet.distributions.composed import Hurdle
from kriglet.distributions.predictive import Predictive
from kriglet.encoding.axes import Axes
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.model.dependence import Dependence
from kriglet.model.hurdle import HurdleModel, given_any, product, size_exposure
from kriglet.model.model import Model, Updater
from kriglet.model.outliers import Outliers
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class TwoPart(HurdleModel):
    """`chance` learns from all rows, and `size` from the positive ones."""

    data: Observations
    chance: Model
    size: Model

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
        own = self.size.outliers
        share = self.size.data.precision.sum() / self.data.precision.sum()
        rows = self._positive[own.rows]
        return replace(own, rows=rows, chance=own.chance * share, lift_sd=own.lift_sd * share)

    def dependence(self, rows: Rows) -> Dependence:
        """For independent c and s, `Cov(cs) = Cov(c) ∘ E[s] E[s]ᵀ + E[c cᵀ] ∘ Cov(s)`."""
        of_chance = self.chance.dependence(rows)
        of_size = self.size.dependence(given_any(rows, of_chance.observation))
        chance, size = of_chance.function, of_size.function
        function = product(chance, size)
        sds = np.maximum(function.sd, 1e-150)
        for at, row in enumerate(of_chance.correlation):  # which is overwritten, to save memory
            of_chances = row * chance.sd[at] * chance.sd
            of_sizes = of_size.correlation[at] * size.sd[at] * size.sd
            covariance = of_chances * size.mean[at] * size.mean
            covariance += (of_chances + chance.mean[at] * chance.mean) * of_sizes
            row[:] = covariance / sds[at] / sds
        np.fill_diagonal(of_chance.correlation, 1.0)
        observation = Hurdle(of_chance.observation.mean, of_size.observation)
        return of_chance._replace(observation=observation, function=function)

    def held_out(self, entries: Ints) -> Predictive:
        """The model of the size never saw the zeros, and predicts them as new rows."""
        chance = self.chance.held_out(entries)
        is_positive, sizes = self.chance.data.y[entries] > 0, []
        if is_positive.any():
            sizes.append(self.size.held_out(self._positive.searchsorted(entries[is_positive])))
        if not is_positive.all():
            zeros = self.data.take(entries[~is_positive]).as_rows()
            given = given_any(zeros, chance.take(np.flatnonzero(~is_positive)))
            sizes.append(self.size.distribution(given, True))
        order = np.argsort(np.argsort(~is_positive, kind="stable"))
        return Hurdle(chance.mean, Predictive.concatenate(sizes).take(order))

    def held_out_variances(self, entries: Ints) -> tuple[float, float]:
        """An amount with zeros is taken to be all noise."""
        return 0.0, float(np.mean(self.held_out(entries).sd ** 2))

    def describe(self) -> Iterator[str]:
        yield from self.size.describe()
        yield "Whether it is above zero and how large it then is are modelled separately."

    def supports(self, new: Observations) -> bool:
        return self.size.supports(new.take(np.flatnonzero(new.y)))

    def extended(self, data: Observations, groups: Ints, update: Updater) -> "TwoPart":
        size, positive = self.size, np.flatnonzero(data.y > 0)
        if len(new := positive[len(size.data) :]):
            chance = self.chance.distribution(data.take(new).as_rows(), True)
            exposure = np.r_[size.data.exposure, size_exposure(chance)]
            size = update(size, replace(data.take(positive), exposure=exposure), groups[positive])
        return TwoPart(data, update(self.chance, occurrences(data), groups), size)

    def joined(self, of_parts: list[Floats], mean: Floats) -> Floats:
        """The product of a chance and a size, rescaled for the size's own exposure."""
        products = np.prod(of_parts, axis=0)
        return products * (mean / np.maximum(products[-1], 1e-300))

    def by_member(self) -> list[tuple[float, Self]]:
        return [(weight, replace(self, size=size)) for weight, size in self.size.by_member()]

    def typical(self, matrix: Floats) -> Floats:
        likelihood: Any = self.chance.likelihood
        rate = likelihood.transform.inverse(self.chance.latent_mean(matrix))
        chance = likelihood.distribution(rate, np.zeros(len(rate)), np.ones(len(rate)))
        return chance.mean * size_exposure(chance) * self.size.typical(matrix)

    @property
    def _positive(self) -> Ints:
        return np.flatnonzero(self.chance.data.y)


def occurrences(data: Observations) -> Observations:
    """The same rows, with whether there was any for their response."""
    return replace(data, y=(data.y > 0).astype(float), side=np.zeros(len(data)))
