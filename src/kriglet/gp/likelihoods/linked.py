"""Responses whose expected value is a function of the latent one, with no further noise there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import scipy

from kriglet.distributions.predictive import Bounds, Predictive
from kriglet.distributions.support import KINDS
from kriglet.distributions.transforms import Curve
from kriglet.distributions.within import Within
from kriglet.gp.likelihoods import propagation
from kriglet.gp.likelihoods.interface import Latent
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.gp.likelihoods.propagation import MASSES, NODES
from kriglet.gp.likelihoods.unique_rows import TiltedMoments, UniqueRows
from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample

# EP sites all move at once, and overshoot unless they keep this share of their old selves.
_DAMPING = 0.15
# Below this, a cavity's variance is too small for its tilted moments to keep their digits.
_LEAST_VARIANCE = 1e-4
_LOG_DISPERSIONS = -14.0, 6.0
_DISPERSION_ROWS = 20_000


@dataclass(frozen=True)
class Linked:
    """A subclass gives its `kind`, its `bounds` and its `distribution`.

    Attributes
    ----------
    link : the map from the expected response, for a unit of exposure, to the latent scale.
    """

    has_noise: ClassVar[bool] = False
    kind: ClassVar[str]
    bounds: ClassVar[Bounds]
    is_whole: ClassVar[bool] = True

    link: Curve

    def distribution(self, rate: Floats, rate_sd: Floats, exposure: Floats) -> Predictive:
        """The response, when its expected value for a unit of exposure is `rate ± rate_sd`."""
        raise NotImplementedError

    @property
    def transform(self) -> Curve:
        return self.link

    def with_link(self, link: Curve) -> Self:
        return replace(self, link=link)

    def linked_value(self, response: Predictive) -> Floats:
        return response.mean

    def sides(self, data: Observations) -> Floats:
        return data.side

    def unique(self, data: Observations, left_out: Bools, copies_count: bool) -> UniqueRows:
        unique = UniqueRows.of(data.replicates, np.zeros(len(data)), left_out, copies_count=False)
        # The first sites are matched under standard normal cavities.
        zeros, ones = np.zeros(len(unique.rows)), np.ones(len(unique.rows))
        return self._matched(data, replace(unique, site_variances=ones), zeros, ones, damping=0.0)

    def ep_update(
        self, data: Observations, unique: UniqueRows, mean: Floats, variance: Floats
    ) -> tuple[Self, UniqueRows]:
        return self, self._matched(data, unique, mean, variance, _DAMPING)

    def standardized(self, rates: Floats) -> Self:
        return self

    def describe(self, data: Observations) -> Iterator[str]:
        yield f"The response is taken to be {KINDS[self.kind]}."

    def typical(self, latent: Floats) -> Floats:
        return self._given(latent, np.ones(len(latent))).mean

    def observation(self, latent: Latent, rows: Rows) -> Predictive:
        return self.distribution(*self._rate(latent), rows.exposure)

    def function(self, latent: Latent, rows: Rows) -> Predictive:
        rate, rate_sd = self._rate(latent)
        return Within(rate * rows.exposure, rate_sd * rows.exposure, self.bounds)

    def mean_at(self, values: Floats, exposure: Floats, bounds: Bounds) -> Floats:
        return self._given(values, exposure).mean

    def location_and_scale(self, latent: Latent, rows: Rows) -> tuple[Floats, Floats]:
        return self.linked_value(self.observation(latent, rows)), latent.function

    def located(self, latent: Latent, rows: Rows) -> Predictive:
        rate_sd = self.function(latent, Rows.typical(rows.matrix)).sd
        return self.distribution(self._expected(latent.means[:, 0]), rate_sd, rows.exposure)

    def _given(self, values: Floats, exposure: Floats) -> Predictive:
        return self.distribution(self._expected(values), np.zeros(len(values)), exposure)

    def _expected(self, values: Floats) -> Floats:
        return np.maximum(self.link.inverse(values), 1e-100)

    def _rate(self, latent: Latent) -> tuple[Floats, Floats]:
        """The mean and sd of the expected response, by Gauss–Hermite quadrature."""
        return self._moments(self._rates(latent), latent)

    def _rates(self, latent: Latent) -> Floats:
        """By row, component and node of the quadrature."""
        values = latent.means[:, :, None] + np.sqrt(latent.function)[:, :, None] * NODES
        return self._expected(values)

    @staticmethod
    def _moments(values: Floats, latent: Latent) -> tuple[Floats, Floats]:
        mean = values @ MASSES @ latent.weights
        return mean, np.sqrt((values - mean[:, None, None]) ** 2 @ MASSES @ latent.weights)

    def _matched(
        self, data: Observations, unique: UniqueRows, mean: Floats, variance: Floats, damping: float
    ) -> UniqueRows:
        """With each site moved towards its tilted moments, given its cavity's."""
        kept = np.flatnonzero(unique.of_row >= 0)
        return unique.matched(self._tilted(data, kept, unique, mean, variance), damping)

    def _tilted(
        self, data: Observations, rows: Ints, unique: UniqueRows, mean: Floats, variance: Floats
    ) -> TiltedMoments:
        """Cavity × the likelihood of some `rows`, at each site that they belong to."""
        sites, of_row = np.unique(unique.of_row[rows], return_inverse=True)
        y, side, exposure = (
            np.repeat(each[rows], len(NODES)) for each in (data.y, data.side, data.exposure)
        )
        # In an exponential family, the mean of w rows has one row's likelihood to the power w.
        summing = scipy.sparse.csr_array((data.weight[rows], (of_row, np.arange(len(rows)))))

        def log_likelihood(values: Floats) -> Floats:
            chances = self._given(values[of_row].ravel(), exposure).log_censored(y, side)
            return summing @ chances.reshape(len(rows), -1)

        mean, variance = mean[sites], np.maximum(variance[sites], _LEAST_VARIANCE)
        # The quadrature starts from the cavity times the old site.
        old_mean, old_variance = unique.targets[sites], unique.site_variances[sites]
        spread = 1 / (1 / variance + 1 / old_variance)
        center = spread * (mean / variance + old_mean / old_variance)
        return propagation.by_quadrature(log_likelihood, mean, variance, (center, spread))


@dataclass(frozen=True)
class Dispersed(Linked):
    """A linked response with a `dispersion`, the most probable given EP's cavities."""

    dispersion: float = 0.5

    def ep_update(
        self, data: Observations, unique: UniqueRows, mean: Floats, variance: Floats
    ) -> tuple[Self, UniqueRows]:
        fitted = replace(self, dispersion=self._best_dispersion(data, unique, mean, variance))
        return fitted, fitted._matched(data, unique, mean, variance, _DAMPING)

    def _best_dispersion(
        self, data: Observations, unique: UniqueRows, mean: Floats, variance: Floats
    ) -> float:
        """Replicates share a latent value, and are scored jointly.

        One by one, they could not tell the dispersion from the variance of that value.
        """
        rows = np.flatnonzero(unique.of_row >= 0)
        rows = rows[spread_sample(len(rows), _DISPERSION_ROWS)]
        sites = unique.of_row[rows]
        is_alone = np.bincount(sites)[sites] == 1
        alone, repeated = data.take(rows[is_alone]), rows[~is_alone]
        means, variances = mean[sites[is_alone], None], variance[sites[is_alone], None]
        rate, rate_sd = self._rate(Latent(means, variances, variances))

        def misfit(log: float) -> float:
            trial = replace(self, dispersion=np.exp(log))
            response = trial.distribution(rate, rate_sd, alone.exposure)
            log_likelihood = alone.weight @ response.log_censored(alone.y, alone.side)
            if len(repeated):
                tilted = trial._tilted(data, repeated, unique, mean, variance)
                log_likelihood += tilted.log_normalizer.sum()
            return -self._log_prior(log) - float(log_likelihood)

        best = scipy.optimize.minimize_scalar(
            misfit, bounds=_LOG_DISPERSIONS, options={"xatol": 0.02}
        )
        return float(np.exp(best.x))

    def _log_prior(self, log_dispersion: float) -> float:
        return 0.0
