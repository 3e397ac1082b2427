"""A measured response: the latent value plus noise, through a transform, within bounds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from kriglet.distributions import student
from kriglet.distributions.composed import Scaled
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.discrete import Rounded
from kriglet.distributions.predictive import UNBOUNDED, Bounds, Predictive
from kriglet.distributions.support import KINDS, Support
from kriglet.distributions.transforms import Curve, Transform
from kriglet.distributions.within import Within
from kriglet.gp.likelihoods import propagation
from kriglet.gp.likelihoods.interface import Latent
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.runtime.arrays import Bools, Floats
from kriglet.runtime.rows import label_rows

# EP sites all move at once, and overshoot unless they keep this share of their old selves.
_DAMPING = 0.4


@dataclass(frozen=True)
class Measured:
    """A response at one of the `bounds` says that the latent value lies at or beyond it.

    Attributes
    ----------
    is_whole : whether the response is recorded to the nearest whole number.
    is_rate : whether rows differ in exposure, so that it is the rate that is modelled.
    has_floor : whether densities stay finite everywhere.
    keeps_mean : as in `Rounded`.
    """

    has_noise: ClassVar[bool] = True

    transform: Curve = field(default_factory=Transform)
    bounds: Bounds = UNBOUNDED
    is_whole: bool = False
    is_rate: bool = False
    has_floor: bool = False
    keeps_mean: bool = False

    @property
    def kind(self) -> str:
        return "count" if self.is_whole else Support(*self.bounds).kind

    @property
    def link(self) -> Curve:
        return self.transform

    def with_link(self, link: Curve) -> Self:
        return replace(self, transform=link)

    def sides(self, data: Observations) -> Floats:
        low, high = self.bounds
        return np.where(data.side, data.side, (data.rate >= high) * 1.0 - (data.rate <= low))

    def unique(self, data: Observations, left_out: Bools, copies_count: bool) -> UniqueRows:
        sides = self.sides(data)
        # A row that is censored, or has a known error, is pooled with no replicate.
        alone = np.where((sides != 0) | (data.known_sd > 0), 1 + np.arange(len(data)), 0)
        labels = label_rows(np.c_[data.replicates, alone, data.precision])
        unique = UniqueRows.of(labels, self.transform.forward(data.rate), left_out, copies_count)
        first = data.take(unique.rows)
        site_variances = abs(sides[unique.rows]) * 0.1 * (unique.targets.var() or 1.0)
        known = self.transform.error_variance(first.rate, first.known_sd / first.exposure)
        return replace(unique, known=known, site_variances=site_variances)

    def ep_update(
        self, data: Observations, unique: UniqueRows, mean: Floats, variance: Floats
    ) -> tuple[Self, UniqueRows]:
        censored = data.take(unique.rows[unique.ep_sites])
        sides = self.sides(censored)
        limit = self.transform.forward(censored.rate - 0.5 * self.is_whole * sides)
        tilted = propagation.truncated(limit, sides, mean, variance)
        return self, unique.matched(tilted, _DAMPING)

    def linked_value(self, response: Predictive) -> Floats:
        return response.mean

    def typical(self, latent: Floats) -> Floats:
        return np.clip(self.transform.inverse(latent), *self.bounds)

    def observation(self, latent: Latent, rows: Rows) -> Predictive:
        return self._for_exposure(self._recorded(latent, rows), rows)

    def function(self, latent: Latent, rows: Rows) -> Predictive:
        recorded = self._recorded(latent, rows)
        mean = recorded.mean
        if not self.transform.reaches(self.bounds):
            # The expected response is the function, and a curve lifts it above the median.
            rate = self._mixture(latent, latent.function).with_mean(mean)
            return self._for_exposure(rate, rows)
        # Beside a bound: the delta method, by a central difference over one sd of the function.
        sd = np.sqrt(latent.function * student.variance(latent.dof))
        low, high = (
            self._mixture(latent._replace(means=latent.means + step), latent.total).mean
            for step in (-sd, sd)
        )
        typical = self.typical(latent.means)
        between = (typical - (typical @ latent.weights)[:, None]) ** 2 @ latent.weights
        # That difference can overstate the sd by more than the noise adds.
        sd = np.minimum(np.sqrt(((high - low) / 2) ** 2 + between), recorded.sd)
        return self._for_exposure(Within(mean, sd, self.bounds), rows)

    def mean_at(self, values: Floats, exposure: Floats, bounds: Bounds) -> Floats:
        low, high = bounds
        return np.minimum(np.maximum(self.transform.inverse(values), low), high) * exposure

    def location_and_scale(self, latent: Latent, rows: Rows) -> tuple[Floats, Floats]:
        """Those before any rounding or known error, which `located` adds again."""
        rate = self._unrounded(latent._replace(known=0.0), rows)
        return rate.transform.inverse(rate.locations @ latent.weights), rate.scales**2

    def located(self, latent: Latent, rows: Rows) -> Predictive:
        return self.observation(latent, rows)

    def standardized(self, rates: Floats) -> Self:
        return replace(self, transform=self.transform.standardized(rates))

    def describe(self, data: Observations) -> Iterator[str]:
        low, high = self.bounds
        kind = "a count or a rounded measurement" if self.is_whole else KINDS[self.kind]
        is_implied = low in (0, -np.inf) and high == np.inf
        within = "" if is_implied else f", between {low:g} and {high:g}"
        yield f"The response is taken to be {kind}{within}."
        if not self.transform.is_linear:
            yield f"The response is modelled on {self.transform.describe()}."

    def _recorded(self, latent: Latent, rows: Rows) -> Predictive:
        """The rate, after any rounding."""
        rate = self._unrounded(latent, rows)
        return Rounded(rate, self.keeps_mean) if self.is_whole else rate

    def _unrounded(self, latent: Latent, rows: Rows) -> StudentMixture:
        rate = self._rate(latent, rows)
        is_exact = not self.is_whole or self.keeps_mean or latent.is_unrounded
        return rate if is_exact else _before_rounding(rate)

    def _rate(self, latent: Latent, rows: Rows) -> StudentMixture:
        """With its measurement error, which widens it and leaves its mean as it is."""
        exact, known = self._mixture(latent, latent.total), np.full(1, latent.known)
        if rows.known_sd is not None:
            medians = self.transform.inverse(latent.means.mean(axis=1))
            known = self.transform.error_variance(medians, rows.known_sd / rows.exposure)
        if latent.smoothed_variance is not None:
            exact = self._mixture(latent, latent.smoothed_variance)
        elif not known.any():
            return exact
        squares = latent.total + known[:, None] / student.variance(latent.dof)
        measured = self._mixture(latent, squares)
        is_in_place = self.transform.is_linear and latent.smoothed_variance is None
        return measured if is_in_place else measured.with_mean(exact.mean)

    def _mixture(self, latent: Latent, squares: Floats) -> StudentMixture:
        shape = latent.weights, latent.dof, self.transform, self.bounds, self.has_floor
        return StudentMixture(latent.means, np.sqrt(squares), *shape)

    def _for_exposure(self, rate: Predictive, rows: Rows) -> Predictive:
        return Scaled(rate, rows.exposure) if self.is_rate else rate


def _before_rounding(rate: StudentMixture) -> StudentMixture:
    """Sheppard's correction: errors were measured on whole numbers, and rounding adds 1/12 again.

    An error that is smaller than that cannot come of rounding, and keeps its size.
    """
    variance = np.maximum(rate.sd**2, 1e-300)
    factors = np.sqrt(1 - np.clip(variance - 1 / 12, 0, 1 / 12) / variance)
    return replace(rate, scales=rate.scales * factors[:, None]).with_mean(rate.mean)
