"""A fitted model: members → stack → calibration → likelihood → predictive distribution."""

from dataclasses import dataclass, field, replace

import numpy as np

from kriglet.distributions.continuous import draw_levels
from kriglet.distributions.predictive import UNBOUNDED, Predictive
from kriglet.distributions.within import Within
from kriglet.gp.likelihoods.interface import Latent, Likelihood
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.model.beyond import Beyond, Shares
from kriglet.model.calibration import Calibration
from kriglet.model.copies import SharedNoise
from kriglet.model.holdout import Holdout
from kriglet.model.joint import correlated_normals
from kriglet.model.member import Belief
from kriglet.model.outliers import Outliers
from kriglet.model.stack import Stack
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.threads import serial_blas


@dataclass(frozen=True)
class Model:
    """One latent function, and all that lies between it and the response."""

    data: Observations
    holdout: Holdout
    stack: Stack
    calibration: Calibration
    likelihood: Likelihood
    outliers: Outliers = field(default_factory=Outliers)
    shared_noise: SharedNoise | None = None
    beyond: tuple[Beyond, ...] = ()

    @property
    def kind(self) -> str:
        return self.likelihood.kind

    @property
    def parts(self) -> tuple["Model", ...]:
        return (self,)

    @serial_blas()
    def distribution(self, rows: Rows, include_noise: bool) -> Predictive:
        latent = self._latent(rows, include_noise)
        return self.observation(latent, rows) if include_noise else self._function(latent, rows)

    @serial_blas()
    def mean(self, rows: Rows, include_noise: bool) -> Floats:
        likelihood, matrix = self.likelihood, rows.matrix
        is_linear = likelihood.transform.is_linear and likelihood.bounds == UNBOUNDED
        is_direct = is_linear or self.calibration.smoothed_variance
        if not is_direct or self.stack.filler.is_unexpected(matrix).any():
            return self.distribution(rows, include_noise).mean
        latent = self.calibration.of_means(self._latent_mean(matrix)[:, None])
        if include_noise and self.shared_noise:
            latent = self.shared_noise(matrix, latent)._replace(total=latent.total)
        return self.observation(latent, rows._replace(known_sd=None)).mean

    @serial_blas()
    def held_out(self, rows: Ints, holdout: Holdout) -> Predictive:
        latent = self.held_out_latent(rows, holdout)
        return self.observation(latent, self.data.take(rows).as_rows())

    def held_out_latent(self, rows: Ints, holdout: Holdout) -> Latent:
        """These rows shaped the tuning and the scale, so they need no allowance for either."""
        belief = for_exposure(self.stack.held_out(holdout, rows), self.data.exposure[rows])
        return replace(self.calibration, optimism=1.0, evidence=np.inf)(
            belief,
            np.zeros(len(rows)),
            self.stack.component_weights,
            lambda nearby: nearby.around_held_out(rows, holdout),
        )

    def observation(self, latent: Latent, rows: Rows) -> Predictive:
        usual = self.likelihood.observation(latent, rows)
        return self.outliers.added_to(
            usual, self.outliers.exposures(rows), self.likelihood.is_whole
        )

    @serial_blas()
    def typical(self, matrix: Floats) -> Floats:
        return self.likelihood.typical(self._latent_mean(matrix))

    @serial_blas()
    def covariance(self, rows: Rows, include_noise: bool) -> Floats:
        """The latent correlations with the function's sds, and any noise on the diagonal."""
        sds = self.likelihood.function(self._latent(rows, False), rows).sd
        covariance, lifts = (
            self._correlation(rows.matrix),
            self.outliers.lift_sd * self.outliers.exposures(rows),
        )
        for row, sd, lift in zip(covariance, sds, lifts, strict=True):
            row[:] = row * sd * sds + lift * lifts
        if include_noise:
            np.fill_diagonal(covariance, self.distribution(rows, True).sd ** 2)
        return covariance

    @serial_blas()
    def draw(self, rows: Rows, include_noise: bool, count: int, rng: np.random.Generator) -> Floats:
        if len(self.stack.component_weights) > 1:
            return self._draw_by_member(rows, include_noise, count, rng)
        latent = self._latent(rows, include_noise)
        z = correlated_normals(self._correlation(rows.matrix), count, rng)
        if not include_noise:
            return self._draw_function(latent, rows, z, rng)
        draws = self.likelihood.draw(latent, rows, z, rng)
        usual = self.likelihood.observation(latent, rows)
        self.outliers.draw_into(
            draws, usual, self.outliers.exposures(rows), self.likelihood.is_whole, rng
        )
        return draws

    def _latent(self, rows: Rows, include_noise: bool) -> Latent:
        shares = self._shares(rows.matrix) if self.beyond else None
        belief, input_variance = (shares or self.stack).moments(rows.matrix)
        latent = self.calibration(
            for_exposure(belief, rows.exposure),
            input_variance + self._passed_on(rows),
            self.stack.component_weights,
            lambda nearby: nearby.around(rows.matrix),
            shares.steps if shares else None,
        )
        if shares:
            # The growth is a safeguard, which should not lift the mean through a curve.
            smoothed_variance = (
                latent.total
                if self.is_curved and latent.smoothed_variance is None
                else latent.smoothed_variance
            )
            function, total = shares.growth[:, None] ** 2 * (latent.function, latent.total)
            latent = latent._replace(
                function=function, total=total, smoothed_variance=smoothed_variance
            )
        if include_noise and self.shared_noise:
            return self.shared_noise(rows.matrix, latent)
        return latent

    def _passed_on(self, rows: Rows) -> Floats:
        """The latent variance that comes of unsure inputs, each moved by its sd either way."""
        variance = np.zeros(len(rows.matrix))
        if rows.input_sd is not None:
            for column in np.flatnonzero(rows.input_sd.any(axis=0)):
                step = rows.input_sd * (np.arange(rows.matrix.shape[1]) == column)
                low, high = (self._latent_mean(rows.matrix + sign * step) for sign in (-1, 1))
                variance += ((high - low) / 2) ** 2
        return variance

    @property
    def is_curved(self) -> bool:
        curve, bounds = self.likelihood.transform, self.likelihood.bounds
        return self.likelihood.has_noise and not (curve.is_linear or curve.reaches(bounds))

    def _latent_mean(self, matrix: Floats) -> Floats:
        return (self._shares(matrix) if self.beyond else self.stack).mean(matrix)

    def _correlation(self, matrix: Floats) -> Floats:
        return self._shares(matrix).chief.correlation(matrix)

    def _shares(self, matrix: Floats) -> Shares:
        return Shares.of(self.stack, self.beyond, matrix)

    def _function(self, latent: Latent, rows: Rows) -> Predictive:
        usual = self.likelihood.function(latent, rows)
        if not self.outliers.chance:
            return usual
        sd = np.hypot(usual.sd, self.outliers.lift_sd * self.outliers.exposures(rows))
        return Within(self.observation(latent, rows).mean, sd, self.outliers.bounds)

    def _draw_function(
        self, latent: Latent, rows: Rows, z: Floats, rng: np.random.Generator
    ) -> Floats:
        function = self._function(latent, rows)
        if self.outliers.chance:  # whose lift is uncertain, and the same for all rows
            common = (self.outliers.lift_sd * self.outliers.exposures(rows) / function.sd)[:, None]
            z = np.sqrt(1 - common**2) * z + common * rng.standard_normal(z.shape[1])
        return function.quantiles(draw_levels(z, latent.dof, self.likelihood.transform))

    def _draw_by_member(
        self, rows: Rows, include_noise: bool, count: int, rng: np.random.Generator
    ) -> Floats:
        picks = rng.choice(len(self.stack.members), count, p=self.stack.weights)
        draws = np.empty((len(rows.matrix), count))
        for pick in np.unique(picks):
            alone = replace(self.stack, members=(self.stack.members[pick],), weights=np.ones(1))
            chosen = np.flatnonzero(picks == pick)
            draws[:, chosen] = replace(self, stack=alone).draw(
                rows, include_noise, len(chosen), rng
            )
        return draws


def for_exposure(belief: Belief, exposure: Floats) -> Belief:
    """A rate over a longer exposure is the mean of more, and so less noisy."""
    return belief._replace(noise=belief.noise / exposure[:, None])
