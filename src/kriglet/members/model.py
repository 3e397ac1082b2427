"""A fitted model: a weighted list of members, and the calibration of their blend."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kriglet.distributions import student
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.transforms import Transform
from kriglet.encoding.blanks import BlankFiller
from kriglet.members.copies import Copies
from kriglet.members.locality import Locality
from kriglet.members.member import Belief, Conditioned, Member, blend
from kriglet.observations.calibration import Calibration
from kriglet.observations.dataset import Dataset
from kriglet.observations.sites import known_variance
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached
from kriglet.runtime.threads import serial_blas

_COMPLETIONS = 12
_ALWAYS_KEPT_MEMBERS = 3
_KEPT_MATRIX_ENTRIES = 20_000_000


@dataclass(frozen=True)
class Model(Cached):
    """Without a calibration it predicts the members' Gaussian mixture; with one, a Student-t.

    Attributes
    ----------
    optimism : the factor by which residuals run small, held out after tuning on the same rows.
    """

    members: list[Member]
    weights: Floats
    filler: BlankFiller
    calibration: Calibration | None = None
    locality: Locality | None = None
    optimism: float = 1.0

    @property
    def data(self) -> Dataset:
        return self.members[0].data

    @property
    def transform(self) -> Transform:
        return self.members[0].transform

    @cached_property
    def copies(self) -> Copies:
        return Copies.of(self.members[0])

    @serial_blas()
    def distribution(
        self, matrix: Floats, include_noise: bool, known_sd: Floats | None = None
    ) -> Predictive:
        """Without `known_sd`, new rows have the training rows' typical measurement error."""
        beliefs, doubt = self._beliefs(matrix)
        belief = blend(beliefs, self.weights)
        features = self.locality.features(matrix, belief) if self.locality else None
        observed = self._observed(beliefs, features, doubt, known_sd)
        if not include_noise:
            return self._function(beliefs, doubt, observed)
        if self.calibration is None:
            return observed
        shift = self.copies.shift(matrix, observed.locations[:, 0])[:, None]
        return replace(
            observed, locations=observed.locations + shift, scales=np.hypot(observed.scales, shift)
        )

    @serial_blas()
    def held_out(self, rows: Ints, groups: Ints) -> Predictive:
        """The distributions of some training rows, each without those that share its group."""
        beliefs = [each.held_out(rows, groups) for each in self.conditioned()]
        belief = blend(beliefs, self.weights)
        features = self.locality.held_out_features(rows, groups, belief) if self.locality else None
        return self._observed(beliefs, features, np.zeros(len(rows)), self.data.known_sd[rows])

    def medians(self, matrix: Floats) -> Floats:
        """The blended function in the user's units, with blanks simply filled in."""
        means = [member.predict(matrix).mean for member in self.conditioned()]
        return self.transform.inverse(self.weights @ means)

    def conditioned(self) -> Iterator[Conditioned]:
        """Each member in turn. Factors are kept between calls if they are small together."""
        entries = len(self.members) * len(self.data) ** 2
        keep = len(self.members) <= _ALWAYS_KEPT_MEMBERS or entries <= _KEPT_MATRIX_ENTRIES
        for index, member in enumerate(self.members):
            ready = self._kept.get(index) or member.condition()
            if keep:
                self._kept[index] = ready
            yield ready

    def remember(self, conditioned: list[Conditioned]) -> None:
        """Take over the members' factors from whoever has computed them already."""
        self._kept.update(enumerate(conditioned))

    @cached_property
    def _kept(self) -> dict[int, Conditioned]:
        return {}

    @property
    def _level(self) -> float:
        """The calibration's factor on the sd at a typical row."""
        return float(np.exp(self.calibration.level)) if self.calibration else 1.0

    def _beliefs(self, matrix: Floats) -> tuple[list[Belief], Floats]:
        """Each member's belief, and the variance that comes of not knowing unexpected blanks."""
        unsure = np.flatnonzero(self.filler.is_unexpected(matrix))
        completions = self.filler.completions(matrix[unsure], _COMPLETIONS)
        rows = np.vstack([matrix, *completions])
        beliefs, doubt = [], np.zeros(len(matrix))
        for weight, member in zip(self.weights, self.conditioned(), strict=True):
            stated, guessed = np.hsplit(np.array(member.predict(rows)), [len(matrix)])
            guessed = guessed.reshape(3, _COMPLETIONS, len(unsure))
            stated[:, unsure] = guessed.mean(axis=1)
            doubt[unsure] += weight * guessed[0].var(axis=0)
            beliefs.append(Belief(*stated))
        return beliefs, doubt

    def _observed(
        self,
        beliefs: list[Belief],
        features: Floats | None,
        doubt: Floats,
        known_sd: Floats | None,
    ) -> Predictive:
        means, variances, noises = self._components(beliefs)
        factors = np.full(len(doubt), self._level)
        if self.calibration and features is not None:
            factors = self.calibration.factors(features)
        modelled = (variances + noises) * factors[:, None] ** 2
        if known_sd is None:
            known = np.full(len(doubt), self.members[0].sites.known.mean())
        else:
            medians = self.transform.inverse(means.mean(axis=1))
            known = known_variance(self.transform, medians, known_sd)
        exact = self._predictive(means, modelled, doubt)
        if not known.any():
            return exact
        return self._predictive(means, modelled, doubt + known).with_mean_of(exact)

    def _function(self, beliefs: list[Belief], doubt: Floats, observed: Predictive) -> Predictive:
        means, variances, _ = self._components(beliefs)
        # The function is the expected response, which a curved transform lifts above the median.
        return self._predictive(means, variances * self._level**2, doubt).with_mean_of(observed)

    def _components(self, beliefs: list[Belief]) -> Floats:
        """Means, variances and noises, each with a row a row and a column a component."""
        components = [blend(beliefs, self.weights)] if self.calibration else beliefs
        return np.array(components).transpose(1, 2, 0)

    def _predictive(self, means: Floats, modelled: Floats, certain: Floats) -> Predictive:
        """`modelled` variances are subject to tails and optimism; `certain` ones are not."""
        squares = np.maximum(modelled * self.optimism**2, 1e-300)
        if self.calibration is None:
            return Predictive(
                means, np.sqrt(squares + certain[:, None]), self.weights, transform=self.transform
            )
        dof = self.calibration.dof
        scales = np.sqrt(squares + certain[:, None] / student.variance(dof))
        low, center, high = self.transform.inverse(np.array([-2.0, 0.0, 2.0]))
        return Predictive(
            means, scales, dof=dof, transform=self.transform, stray=(center, high - low)
        )
