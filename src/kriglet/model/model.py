"""A fitted model: members → stack → calibration → likelihood → predictive distribution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from kriglet.distributions import student
from kriglet.distributions.predictive import UNBOUNDED, Predictive
from kriglet.distributions.support import Support
from kriglet.distributions.within import Within
from kriglet.encoding.axes import Axes
from kriglet.gp.kernels import Kernel
from kriglet.gp.likelihoods.interface import Latent, Likelihood
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.gp.tuning.problem import Tuning
from kriglet.model.calibration import Calibration, Uncalibrated
from kriglet.model.copies import SharedNoise
from kriglet.model.dependence import Dependence, function_correlation, with_common_factor
from kriglet.model.imputation.imputer import Imputations, Imputer
from kriglet.model.member import Belief, KernelMember
from kriglet.model.outliers import Outliers
from kriglet.model.regime import Regime, Routing
from kriglet.model.schemes.interface import Scheme
from kriglet.model.stack import Imputed, Stack
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached
from kriglet.runtime.threads import serial_blas

# Conditions a model on its own rows and more, given all their groups.
Updater = Callable[["Model", Observations, Ints], "Model"]


@dataclass(frozen=True)
class Hyperparameters(Cached):
    """Those that a model shows: its heaviest `member`'s, at the centre of any draws.

    An old file has a `recorded_log_likelihood`, and may show a kernel that is not the member's.
    """

    member: KernelMember
    kernel: Kernel
    noise_sd: float
    tuning: Tuning
    recorded_log_likelihood: float | None = None

    @classmethod
    def of(cls, member: KernelMember, tuning: Tuning) -> Self:
        return cls(member, member.kernel, float(member.noise_sds[0]), tuning)

    @cached_property
    def log_likelihood(self) -> float:
        if self.recorded_log_likelihood is not None:
            return self.recorded_log_likelihood
        with serial_blas():
            return self.member.log_likelihood()


class _RowBeliefs(NamedTuple):
    """The calibrated belief about some rows, and what went into it.

    Attributes
    ----------
    typical : the rows, with unknown inputs at their medians.
    calibrated : the belief before any growth.
    """

    latent: Latent
    typical: Rows
    routing: Routing
    imputations: Imputations
    imputed: Imputed
    calibrated: Latent

    def input_shares(self) -> Floats:
        """The share of the function's variance that comes of unknown inputs.

        It is the law of total variance, over the groups of imputations.
        """
        within = self.imputed.spreads.mean(axis=0)
        weights = self.routing.regimes[0].stack.component_weights
        between = np.var(self.imputed.beliefs[:, 0] @ weights, axis=0)
        return (within + between) / (self.calibrated.function_variance + between)


@dataclass(frozen=True)
class Model:
    """One latent function, and all that lies between it and the response. It is a `Predictor`.

    Attributes
    ----------
    regimes : the first serves rows among the data, and each later one those that lie beyond it.
    lifts_mean : whether, as in old files, a wider scale moves the mean through a link or a bound.
    """

    data: Observations
    axes: Axes
    regimes: tuple[Regime, ...]
    calibration: Calibration
    likelihood: Likelihood
    hyperparameters: Hyperparameters
    imputer: Imputer
    outliers: Outliers = field(default_factory=Outliers)
    shared_noise: SharedNoise | None = None
    lifts_mean: bool = False

    @property
    def kind(self) -> str:
        return self.likelihood.kind

    @property
    def parts(self) -> tuple["Model", ...]:
        return (self,)

    @property
    def stack(self) -> Stack:
        return self.regimes[0].stack

    @property
    def scheme(self) -> Scheme:
        return self.regimes[0].scheme

    @property
    def groups(self) -> Ints:
        return self.scheme.entries.clusters

    @property
    def is_affine(self) -> bool:
        """Whether the expected response is a linear function of the latent mean."""
        return self.likelihood.transform.is_linear and self.likelihood.bounds == UNBOUNDED

    def under(self, regime: Regime) -> Self:
        """The model whose held-out rows are those of another regime."""
        return replace(self, regimes=(regime,))

    def recalibrated(self, **changes: Any) -> Self:
        return replace(self, calibration=replace(self.calibration, **changes))

    def describe(self) -> Iterator[str]:
        return self.likelihood.describe(self.data)

    def supports(self, new: Observations) -> bool:
        likelihood = self.likelihood
        values = new.y if likelihood.is_whole else new.rate
        if not Support(*likelihood.bounds, likelihood.is_whole).holds(values).all():
            return False
        if self.kind == "binary":
            return True
        return bool(np.isfinite(likelihood.transform.forward(new.rate)).all())

    def extended(self, data: Observations, groups: Ints, update: Updater) -> "Model":
        return update(self, data, groups)

    def joined(self, of_parts: list[Floats], mean: Floats) -> Floats:
        return of_parts[0]

    def by_member(self) -> list[tuple[float, Self]]:
        models = []
        for weight, member in self.stack.kernel_members:
            alone = replace(self.stack, members=(member,), weights=np.ones(1))
            # A blend's weights say what predicts well, and not which member is the truth.
            plausibility = weight if self.stack.is_mixture else 1.0
            models.append((plausibility, self.under(replace(self.regimes[0], stack=alone))))
        return models

    @serial_blas()
    def distribution(self, rows: Rows, include_noise: bool) -> Predictive:
        latent, rows = self.latent(rows)
        if include_noise:
            return self._new_observation(latent, rows)
        return self._function(latent, rows)

    @serial_blas()
    def mean(self, rows: Rows, include_noise: bool) -> Floats:
        is_latent_mean = self.is_affine and not self.calibration.retransformation
        needs_variance = not (is_latent_mean or self.calibration.smoothed_variance)
        if needs_variance or self.imputer.is_unknown(rows).any():
            return self.distribution(rows, include_noise).mean
        latent = self.calibration.of_means(self.latent_mean(rows.matrix)[:, None])
        if include_noise and self.shared_noise:
            latent = self.shared_noise(rows.matrix, latent)._replace(total=latent.total)
        return self.observation(latent, rows._replace(known_sd=None)).mean

    @serial_blas()
    def held_out(self, entries: Ints) -> Predictive:
        rows = self.scheme.entries.rows[entries]
        return self.observation(self.held_out_latent(entries), self.data.take(rows).as_rows())

    def held_out_variances(self, entries: Ints) -> tuple[float, float]:
        latent, rows = self.held_out_latent(entries), Rows.typical(self.data.matrix[entries])
        function, response = self.likelihood.function(latent, rows), self.observation(latent, rows)
        return float(np.mean(function.sd**2)), float(np.mean(response.sd**2))

    def held_out_belief(self, entries: Ints | None = None) -> Belief:
        """The blend's own, before calibration, about some of the scheme's entries or all."""
        return self.stack.held_out(self.scheme, entries).single()

    def held_out_latent(self, entries: Ints) -> Latent:
        """These rows shaped the tuning and the scale, so they need no correction for either."""
        regime, scheme = self.regimes[0], self.scheme
        rows, distances = scheme.entries.rows[entries], scheme.entries.distances[entries]
        uncalibrated = Uncalibrated(
            _for_exposure(regime.stack.held_out(scheme, entries), self.data.exposure[rows]),
            regime.stack.component_weights,
            np.zeros(len(rows)),
            distances,
            lambda nearby: nearby.around_held_out(scheme, entries),
            self.data.weight[rows] if self.data.is_weighted else None,
        )
        latent = replace(self.calibration, optimism=1.0, sample_size=np.inf)(uncalibrated)
        return self._grown(latent, regime.log_growth(distances))

    def latent(self, rows: Rows) -> tuple[Latent, Rows]:
        """The calibrated belief about new rows, and those with typical values for unknown ones."""
        return self._belief(rows)[:2]

    def observation(self, latent: Latent, rows: Rows) -> Predictive:
        usual = self.likelihood.observation(latent, rows)
        return self.outliers.added_to(usual, rows, self.likelihood.is_whole)

    @serial_blas()
    def typical(self, matrix: Floats) -> Floats:
        return self.likelihood.typical(self.latent_mean(matrix))

    def latent_mean(self, matrix: Floats) -> Floats:
        return Routing.of(self.regimes, matrix).mean(matrix)

    @serial_blas()
    def dependence(self, rows: Rows) -> Dependence:
        belief = self._belief(rows)
        latent, rows, routing = belief.latent, belief.typical, belief.routing
        function = self._function(latent, rows)
        correlation = function_correlation(routing, self.axes, self.data.matrix, rows)
        if len(unknown := belief.imputations.rows):
            of_inputs = np.zeros(correlation.shape)
            of_inputs[np.ix_(unknown, unknown)] = self.imputer.correlation(
                rows, belief.imputations, belief.imputed.means[:, unknown]
            )
            with_common_factor(correlation, belief.input_shares(), of_inputs)
        # The rate of outliers is the same for all rows.
        lift_sd = self.outliers.lift_sd * self.outliers.exposures(rows)
        with_common_factor(correlation, (lift_sd / np.maximum(function.sd, 1e-300)) ** 2, 1.0)
        observation = self._new_observation(latent, rows)
        horizons = routing.distances.max(axis=0)
        return Dependence(observation, function, correlation, horizons, routing.series_correlation)

    def _belief(self, rows: Rows) -> _RowBeliefs:
        routing = Routing.of(self.regimes, rows.matrix)
        imputations = self.imputer.imputations(rows)
        imputed = self._imputed(routing, rows.matrix, imputations)
        typical = self.imputer.typical(rows)
        propagated = self._propagated_variance(typical)

        def calibrated(belief: Floats, spread: Floats) -> Latent:
            uncalibrated = Uncalibrated(
                _for_exposure(Belief(*belief), rows.exposure),
                self.stack.component_weights,
                spread + propagated,
                routing.distances.max(axis=0),
                lambda nearby: nearby.around(typical.matrix),
                rows.weight,
            )
            return self.calibration(uncalibrated)

        latent = mixed = Latent.mixed(list(map(calibrated, imputed.beliefs, imputed.spreads)))
        if rows.input_errors and rows.input_errors.have_noise:  # predicted inputs are means already
            latent = self._unlifted(latent, propagated[:, None] / student.variance(latent.dof))
        latent = self._grown(latent, routing.log_growth)
        return _RowBeliefs(latent, typical, routing, imputations, imputed, mixed)

    def _imputed(self, routing: Routing, matrix: Floats, imputations: Imputations) -> Imputed:
        """For all the rows. One that gives every input is the same in each group."""
        unknown, count = imputations.rows, len(imputations.copies)
        groups = self.imputer.groups if len(unknown) else 1
        spreads, means = np.zeros((groups, len(matrix))), np.zeros((count, len(matrix)))
        if not len(unknown):
            return Imputed(routing.moments(matrix)[None], spreads, means)
        beliefs = np.empty((groups, 3, len(matrix), len(self.stack.component_weights)))
        if len(given := np.delete(np.arange(len(matrix)), unknown)):
            beliefs[:, :, given] = routing.take(given).moments(matrix[given])
        own = routing.take(unknown).imputed(imputations.copies, groups)
        beliefs[:, :, unknown], spreads[:, unknown], means[:, unknown] = own
        return Imputed(beliefs, spreads, means)

    def _grown(self, latent: Latent, log_growth: Floats) -> Latent:
        """With its scales grown by the distance. The narrower ones set the expected response.

        A wider scale is a safeguard, and a narrower one says that the members were too unsure.
        """
        if not any(regime.growth for regime in self.regimes):
            return latent
        factor = np.exp(2 * log_growth)[:, None]
        grown = latent._replace(function=factor * latent.function, total=factor * latent.total)
        if self.lifts_mean and not self.likelihood.has_noise:
            return grown
        return self._unlifted(grown, np.maximum(factor - 1, 0) * latent.total)

    def _unlifted(self, latent: Latent, added: Floats) -> Latent:
        """With the expected response that it would have without an `added` squared scale.

        Through a curve, a link or a bound, that would otherwise lift it.
        """
        curve = self.likelihood.transform
        if not self.likelihood.has_noise:
            return latent._replace(means=latent.means - added / 2) if curve.is_log else latent
        is_lifted = self.lifts_mean and curve.reaches(self.likelihood.bounds)
        if self.is_affine or is_lifted or latent.smoothed_variance is not None:
            return latent
        return latent._replace(smoothed_variance=np.maximum(latent.total - added, 1e-300))

    def _propagated_variance(self, rows: Rows) -> Floats:
        """The delta method for inputs that are themselves predictions, by central differences."""
        variance = np.zeros(len(rows.matrix))
        if rows.input_steps is not None and rows.input_steps.any():
            for step in rows.input_steps.swapaxes(0, 1):
                low, high = (self.latent_mean(rows.matrix + sign * step) for sign in (-1, 1))
                variance += ((high - low) / 2) ** 2
        return variance

    def _new_observation(self, latent: Latent, rows: Rows) -> Predictive:
        if self.shared_noise:
            latent = self.shared_noise(rows.matrix, latent)
        return self.observation(latent, rows)

    def _function(self, latent: Latent, rows: Rows) -> Predictive:
        usual = self.likelihood.function(latent, rows)
        if not self.outliers.chance:
            return usual
        sd = np.hypot(usual.sd, self.outliers.lift_sd * self.outliers.exposures(rows))
        return Within(self.observation(latent, rows).mean, sd, self.outliers.bounds)


def _for_exposure(belief: Belief, exposure: Floats) -> Belief:
    """A rate over a longer exposure is the mean of more, and so less noisy."""
    return belief._replace(noise=belief.noise / exposure[:, None])
