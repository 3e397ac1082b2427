"""Choices made from held-out values: the transform, uneven noise, and which rows are wild."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kriglet.distributions.predictive import Predictive
from kriglet.distributions.transforms import Transform
from kriglet.encoding.blanks import BlankFiller
from kriglet.members.locality import Locality
from kriglet.members.member import Belief
from kriglet.observations.noise import find_slopes
from kriglet.observations.outliers import find_wild
from kriglet.observations.sites import known_variance
from kriglet.observations.warping import standardized
from kriglet.runtime.arrays import Bools, Floats, Ints
from kriglet.training.blending import calibrated
from kriglet.training.fit import Fit, Reading
from kriglet.training.recipes import smooth_variant
from kriglet.training.tunings import Plan, climb

_UNREACHED = -1e6
_SCREENING_ROUNDS = 4
# So few rows changing sides are not worth another pass over a large table.
_NEGLIGIBLE_SHARE = 5e-4
# Held-out error, as a share of the response's sd.
_NEARLY_EXACT = 0.2
# A change must clearly gain held-out density, and not clearly raise the RMSE by this factor.
_TOLERATED_ERROR = 1.05


@dataclass(frozen=True)
class Trial:
    """A tuned fit, and what it makes of each row when that row is held out."""

    fit: Fit
    filler: BlankFiller
    inherited: Belief | None = None

    @cached_property
    def belief(self) -> Belief:
        data = self.fit.reading.data
        return self.inherited or self.fit.conditioned.held_out(
            np.arange(len(data)), data.groups, rough=True
        )

    @property
    def responses(self) -> Floats:
        """On the latent scale; a wild one that the transform cannot reach is put far below."""
        return np.maximum(self.fit.reading.transform.forward(self.fit.reading.data.y), _UNREACHED)

    @property
    def errors(self) -> Floats:
        return self.responses - self.belief.mean

    @property
    def sds(self) -> Floats:
        reading = self.fit.reading
        known = known_variance(reading.transform, reading.data.y, reading.data.known_sd)
        return np.sqrt(self.belief.variance + self.belief.noise + known)

    @cached_property
    def predictive(self) -> Predictive:
        data = self.fit.reading.data
        return calibrated([self.fit], self.filler, self.errors).held_out(
            np.arange(len(data)), data.groups
        )

    def wild(self) -> Bools:
        data = self.fit.reading.data

        def neighbors(rows: Ints, count: int) -> Ints:
            search = Locality.of(self.fit.conditioned.member, self.errors).search
            return search.outside_group(rows, data.groups, count)

        wild = find_wild(self.responses, self.belief.mean, self.sds, neighbors)
        # A censored response is surprising only if the prediction falls short of its limit.
        return (wild & (data.side * self.errors >= 0)) | (self.responses == _UNREACHED)

    def retuned(self, reading: Reading, plan: Plan, warm: bool = True) -> "Trial":
        start = Fit.begin(self.fit.recipe, reading, self.fit.solver, self.fit if warm else None)
        return Trial(climb(start, plan), self.filler)

    def beats(self, other: "Trial") -> bool:
        data = self.fit.reading.data
        judged = ~self.fit.reading.wild & ~other.fit.reading.wild
        ours, theirs = (
            each.predictive.log_censored(data.y, data.side)[judged] for each in (self, other)
        )
        weights = data.weights(np.flatnonzero(judged))
        exact = judged & (data.side == 0)
        errors = [(each.predictive.mean - data.y)[exact] ** 2 for each in (self, other)]
        is_less_accurate = _is_clear(errors[0] - _TOLERATED_ERROR**2 * errors[1], 2.0)
        return _is_clear(weights * (ours - theirs), 1.0, margin=1.0) and not is_less_accurate


def _is_clear(gains: Floats, standard_errors: float, margin: float = 0.0) -> bool:
    return bool(gains.sum() > standard_errors * gains.std() * np.sqrt(len(gains)) + margin)


def reread(
    reading: Reading, transform: Transform | None = None, wild: Bools | None = None
) -> Reading:
    """The reading with another transform or other wild rows, and standardised to the rest."""
    wild = reading.wild if wild is None else wild
    transform = standardized(transform or reading.transform, reading.data.y[~wild])
    return replace(reading, transform=transform, wild=wild)


def screened(trial: Trial, plan: Plan) -> Trial:
    """Leave out wild rows and tune again, until the same rows are found twice."""
    for _ in range(_SCREENING_ROUNDS):
        wild, before = trial.wild(), trial.fit.reading
        if np.array_equal(wild, before.wild):
            break
        reading = reread(before, wild=wild)
        # Hyperparameters that were bent to explain gross errors are a poor place to start.
        was_bent = reading.transform.scale < 0.9 * before.transform.scale
        if not was_bent and np.mean(wild != before.wild) < _NEGLIGIBLE_SHARE:
            fit = Fit.begin(
                trial.fit.recipe, replace(before, wild=wild), trial.fit.solver, trial.fit
            )
            return Trial(climb(fit, plan, rounds=1), trial.filler, trial.belief)
        trial = trial.retuned(reading, plan, warm=not was_bent)
    return trial


def with_best_transform(trial: Trial, curves: list[Transform], plan: Plan, screen: bool) -> Trial:
    """Start from the first curve, and try each of the others against the best so far."""
    if curves[0].power != trial.fit.reading.transform.power:
        trial = trial.retuned(reread(trial.fit.reading, curves[0]), plan)
    for curve in curves[1:]:
        rival = trial.retuned(reread(trial.fit.reading, curve), plan)
        rival = screened(rival, plan) if screen else rival
        trial = rival if rival.beats(trial) else trial
    return trial


def with_best_smoothness(trial: Trial, plan: Plan) -> Trial:
    """Where the errors are already small, see whether a perfectly smooth function does better."""
    if trial.errors.std() > _NEARLY_EXACT:
        return trial
    start = Fit.begin(smooth_variant(trial.fit.recipe), trial.fit.reading, trial.fit.solver)
    rival = Trial(climb(start, plan), trial.filler)
    return rival if rival.beats(trial) else trial


def with_uneven_noise(trial: Trial, plan: Plan) -> Trial:
    reading = trial.fit.reading
    rows = trial.fit.family.sites.rows
    rows = rows[reading.data.side[rows] == 0]
    z = (trial.errors / trial.sds)[rows]
    slopes = find_slopes(reading.data.matrix[rows], trial.filler.numeric.tolist(), z)
    if not slopes:
        return trial
    rival = trial.retuned(replace(reading, noise=replace(reading.noise, slopes=slopes)), plan)
    return rival if rival.beats(trial) else trial
