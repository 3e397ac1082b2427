"""An amount with exact zeros: one model of whether there is any, and one of how much."""

from dataclasses import dataclass, replace

import numpy as np

from kriglet.distributions.composed import Hurdle
from kriglet.distributions.discrete import AnyEvent
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.within import Within
from kriglet.gp.likelihoods.binary import Occurrence
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.model.holdout import Holdout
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
    def holdout(self) -> Holdout:
        return self.chance.holdout

    @property
    def parts(self) -> tuple[Model, ...]:
        return self.chance, self.size

    @property
    def outliers(self) -> Outliers:
        """Those of the sizes, as a share of all rows."""
        own, share = self.size.outliers, self.size.data.exposure.sum() / self.data.exposure.sum()
        rows = self.positive[own.rows]
        return replace(own, rows=rows, chance=own.chance * share, lift_sd=own.lift_sd * share)

    @property
    def positive(self) -> Ints:
        return np.flatnonzero(self.chance.data.y)

    def distribution(self, rows: Rows, include_noise: bool) -> Predictive:
        chance = self.chance.distribution(rows, True)
        size = self.size.distribution(_given_any(rows, chance), include_noise)
        if include_noise:
            return Hurdle(chance.mean, size)
        chance = self.chance.distribution(rows, False)
        variance = (chance.sd * size.mean) ** 2 + (chance.mean**2 + chance.sd**2) * size.sd**2
        return Within(chance.mean * size.mean, np.sqrt(variance), (0.0, np.inf))

    def mean(self, rows: Rows, include_noise: bool) -> Floats:
        chance = self.chance.distribution(rows, True)
        return chance.mean * self.size.mean(_given_any(rows, chance), include_noise)

    def held_out(self, rows: Ints, holdout: Holdout) -> Predictive:
        chance, is_positive = self.chance.held_out(rows, holdout), self.chance.data.y[rows] > 0
        sizes = []
        if is_positive.any():
            own = self.size.holdout if holdout is self.holdout else holdout.take(self.positive)
            sizes.append(self.size.held_out(self.positive.searchsorted(rows[is_positive]), own))
        if not is_positive.all():
            zeros = self.data.take(rows[~is_positive]).as_rows()
            given = _given_any(zeros, chance.take(np.flatnonzero(~is_positive)))
            sizes.append(self.size.distribution(given, True))
        order = np.argsort(np.argsort(~is_positive, kind="stable"))
        return Hurdle(chance.mean, Predictive.concatenate(sizes).take(order))

    def typical(self, matrix: Floats) -> Floats:
        chance = self.chance.typical(matrix)
        is_repeated = isinstance(self.chance.likelihood, Occurrence)
        return (-np.log1p(-chance) if is_repeated else chance) * self.size.typical(matrix)

    def covariance(self, rows: Rows, include_noise: bool) -> Floats:
        any_at_all = self.chance.distribution(rows, True)
        chance, given = any_at_all.mean, _given_any(rows, any_at_all)
        size = self.size.distribution(given, False).mean
        covariance, of_sizes = (
            self.chance.covariance(rows, False),
            self.size.covariance(given, False),
        )
        for at, row in enumerate(covariance):
            row[:] = row * size[at] * size + (row + chance[at] * chance) * of_sizes[at]
        np.fill_diagonal(covariance, self.distribution(rows, include_noise).sd ** 2)
        return covariance

    def draw(self, rows: Rows, include_noise: bool, count: int, rng: np.random.Generator) -> Floats:
        given = _given_any(rows, self.chance.distribution(rows, True))
        sizes = self.size.draw(given, include_noise, count, rng)
        return self.chance.draw(rows, include_noise, count, rng) * sizes


def events(chance: Predictive) -> Floats:
    """How many events to expect where there is at least one."""
    return chance.events / chance.mean if isinstance(chance, AnyEvent) else np.ones(len(chance))


def _given_any(rows: Rows, chance: Predictive) -> Rows:
    return rows._replace(exposure=events(chance))


def occurrences(data: Observations) -> Observations:
    """The same rows, with whether there was any for their response."""
    return replace(data, y=(data.y > 0).astype(float), side=np.zeros(len(data)))
