"""A candidate's model, and the rules by which two such models are compared on held-out rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kriglet.default.assembly import assemble
from kriglet.default.candidates import Candidate
from kriglet.default.outliers import without_outliers
from kriglet.default.schemes import rolling_origin
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned
from kriglet.gp.fit import Spec, Targets
from kriglet.gp.likelihoods.interface import Likelihood
from kriglet.model.model import Model
from kriglet.model.predictor import Predictor
from kriglet.model.regime import Regime
from kriglet.runtime.arrays import Bools, Floats, sum_by

# The gain in log density, over the whole pilot, that any change must bring.
_MARGIN = 1.0
# From so many series on, their backtests may decide between two scales.
_FEWEST_BACKTESTS = 10


@dataclass(frozen=True)
class CandidateFit:
    """One candidate, tuned under one likelihood with some rows left out."""

    task: Task
    candidate: Candidate
    tuned: Tuned

    @classmethod
    def of(
        cls,
        task: Task,
        candidate: Candidate,
        spec: Spec,
        likelihood: Likelihood,
        left_out: Bools,
        warm: Tuned | None = None,
    ) -> "CandidateFit":
        if not task.options.is_plain:  # whose hyperparameters are in the response's units
            likelihood = likelihood.standardized(task.data.rate[~left_out])
        targets = Targets.of(task.data, likelihood, left_out, task.options.copies_count)
        return cls(task, candidate, candidate.tune(task, spec, targets, warm))

    @property
    def likelihood(self) -> Likelihood:
        return self.tuned.targets.likelihood

    @property
    def left_out(self) -> Bools:
        return self.tuned.targets.left_out

    @cached_property
    def model(self) -> Model:
        return assemble(self.task, [self.tuned])

    @cached_property
    def backtest_errors(self) -> Floats:
        """Each series' root sum of squared errors, in forecasts from rolling origins."""
        scheme, data = rolling_origin(self.task), self.task.data
        if not scheme.splits:
            return np.empty(0)
        rows, backtested = scheme.entries.rows, self.model.under(Regime(scheme, self.model.stack))
        forecasts = backtested.held_out(np.arange(len(rows))).mean
        squares = data.weight[rows] * (data.y[rows] - forecasts) ** 2
        return np.sqrt(sum_by(self.task.series[rows], squares))

    def but(self, spec: Spec | None = None, likelihood: Likelihood | None = None) -> "CandidateFit":
        """The same candidate with one thing changed."""
        spec, likelihood = spec or self.tuned.spec, likelihood or self.likelihood
        return self.of(self.task, self.candidate, spec, likelihood, self.left_out, self.tuned)

    def leaving_out(self, rows: Bools) -> "CandidateFit":
        """Hyperparameters that were bent to explain gross errors are a poor place to start."""
        z = self.likelihood.transform.forward(self.task.data.rate)
        was_bent = z[~rows].std() < 0.9 * z[~self.left_out].std()
        task = self.task.with_plan(starts_near_optimum=not was_bent)
        warm = None if was_bent else self.tuned
        fit = self.of(task, self.candidate, self.tuned.spec, self.likelihood, rows, warm)
        return replace(fit, task=self.task)

    def without_outliers(self) -> "CandidateFit":
        return without_outliers(self, self.task.options)


def beats(challenger: Predictor, holder: Predictor, clearly: bool = True) -> bool:
    """Whether its held-out log density is higher; `clearly`, by a standard error plus 1."""
    data, rows = holder.data, np.arange(len(holder.data))
    ours, theirs = challenger.held_out(rows), holder.held_out(rows)
    gains = ours.log_censored(data.y, data.side) - theirs.log_censored(data.y, data.side)
    gains *= data.weight
    # An outlier's density comes of a component fitted to it, and says nothing of either model.
    gains[np.intersect1d(challenger.outliers.rows, holder.outliers.rows)] = 0
    return is_clear(data.replicate_weights() * gains, float(clearly), clearly * _MARGIN)


def log_bayes_factor(challenger: Predictor, holder: Predictor) -> float | None:
    """None if the two likelihoods are not of the same values, as with EP sites or outliers."""
    logs = []
    for model in (challenger.parts[-1], holder.parts[-1]):
        unique = model.hyperparameters.member.unique
        if len(unique.ep_sites) or len(model.outliers.rows) or len(model.data) < len(holder.data):
            return None
        jacobian = model.likelihood.transform.log_slope(model.data.rate).sum()
        logs.append(model.hyperparameters.log_likelihood + jacobian)
    return float(logs[0] - logs[1])


def better(holder: CandidateFit, challenger: CandidateFit, clearly: bool = True) -> CandidateFit:
    """By held-out density, unless there is a surer guide.

    Without noise, held-out errors are a few patterns over again, and the likelihood decides.
    Many series make many forecasts, and between two scales a clear difference in those does.
    """
    if holder.candidate is challenger.candidate and not holder.candidate.expects_noise:
        gain = log_bayes_factor(challenger.model, holder.model)
        if gain is not None:
            return challenger if gain > _MARGIN else holder
    are_scales = holder.likelihood.has_noise and challenger.likelihood.has_noise
    if are_scales and holder.task.series_count >= _FEWEST_BACKTESTS:
        theirs, ours = holder.backtest_errors, challenger.backtest_errors
        both = theirs + ours
        gains = ((theirs - ours) / (both + 1e-300))[both > 0]
        if len(gains) and is_clear(gains * np.sign(gains.sum()), 2.0):
            return challenger if gains.sum() > 0 else holder
    return challenger if beats(challenger.model, holder.model, clearly) else holder


def is_clear(gains: Floats, standard_errors: float, margin: float = 0.0) -> bool:
    """A paired z test: whether the gains' sum passes so many standard errors, plus a margin."""
    gains = np.clip(np.nan_to_num(gains), -1e100, 1e100)
    return bool(gains.sum() > standard_errors * gains.std() * np.sqrt(len(gains)) + margin)
