"""A tuned fit on trial, and the one rule by which rivals are judged."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kriglet.default import effort
from kriglet.default.assembly import assemble
from kriglet.default.outliers import (
    FEWEST_ROWS,
    are_foreshadowed,
    are_sought,
    find_outliers,
    search_of,
)
from kriglet.default.task import Task
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.likelihoods.interface import Likelihood
from kriglet.gp.likelihoods.measured import Measured
from kriglet.gp.methods import optimize
from kriglet.model.model import Model
from kriglet.model.outliers import Outliers
from kriglet.model.predictor import Predictor
from kriglet.model.process import ProcessMember
from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample

_SCREENING_ROUNDS = 4
# For each row of a table, the share that must change sides for another round to be worth its time.
_NEGLIGIBLE_SHARE = 2e-7
# A change must clearly gain held-out density, and not clearly raise the RMSE by this factor.
_TOLERATED_ERROR = 1.005
# Believing slips scores 1 to 25% worse than doubting them. A real gain must be clear of that.
_BELIEVED_SCORE = 0.97
_RANKED_ROWS = 2000


@dataclass(frozen=True)
class CandidateFit:
    task: Task
    fit: Fit

    @classmethod
    def run(
        cls,
        task: Task,
        spec: Spec,
        likelihood: Likelihood,
        left_out: Bools,
        warm: Fit | None = None,
        rounds: int | None = None,
    ) -> "CandidateFit":
        if isinstance(likelihood, Measured):
            transform = likelihood.transform.standardized(task.data.rate[~left_out])
            likelihood = replace(likelihood, transform=transform)
        targets = Targets.of(task.data, likelihood, left_out)
        start = Fit.begin(spec, targets, effort.solver_for(targets, task.options), warm)
        return cls(task, optimize(start, replace(task.plan, method="likelihood"), rounds).settled())

    @property
    def likelihood(self) -> Likelihood:
        return self.fit.targets.likelihood

    @property
    def left_out(self) -> Bools:
        return self.fit.targets.left_out

    @cached_property
    def member(self) -> ProcessMember:
        return ProcessMember.of(self.fit, self.fit.theta)

    @cached_property
    def model(self) -> Model:
        return assemble(self.task, [self.fit], [self.member])

    def release(self) -> None:
        """Forget the model, whose index of a large table is itself large."""
        vars(self).pop("model", None)

    def again(
        self, spec: Spec | None = None, likelihood: Likelihood | None = None, warm: bool = True
    ) -> "CandidateFit":
        """A rival that differs in one thing."""
        spec, likelihood = spec or self.fit.spec, likelihood or self.likelihood
        return CandidateFit.run(
            self.task, spec, likelihood, self.left_out, self.fit if warm else None
        )

    def screened(self) -> "CandidateFit":
        """Leave the strays out of the curve and tune again, until the same ones are found twice."""
        candidate, data, options = self, self.task.data, self.task.options
        has_none = not are_sought(options, self.model.kind)
        cleared = np.zeros(len(data), dtype=bool)
        for _ in range(0 if has_none or len(data) < FEWEST_ROWS else _SCREENING_ROUNDS):
            outliers = find_outliers(candidate.model, search_of([candidate.member]))
            before = candidate.left_out
            # A row that passed for usual while it was left out has had the fairest hearing.
            cleared |= before & ~outliers
            outliers &= ~cleared
            if np.array_equal(outliers, before) or not np.ptp(data.rate[~outliers]):
                break
            # Hyperparameters that were bent to explain gross errors are a poor place to start.
            z = candidate.likelihood.transform.forward(data.rate)
            was_bent = z[~outliers].std() < 0.9 * z[~before].std()
            is_last = not was_bent and np.mean(outliers != before) < _NEGLIGIBLE_SHARE * len(data)
            warm, rounds = (None, None) if was_bent else (candidate.fit, 1)
            candidate = CandidateFit.run(
                self.task, self.fit.spec, candidate.likelihood, outliers, warm, rounds
            )
            if is_last:
                break
        return candidate


def beats(rival: Predictor, holder: Predictor) -> bool:
    """Whether held-out rows clearly favour the rival, strays and all."""
    data, rows = holder.data, np.arange(len(holder.data))
    ours, theirs = (each.held_out(rows, each.holdout) for each in (rival, holder))
    gains = ours.log_censored(data.y, data.side) - theirs.log_censored(data.y, data.side)
    errors = [(each.mean - data.y)[data.side == 0] ** 2 for each in (ours, theirs)]
    is_less_accurate = _is_clear(errors[0] - _TOLERATED_ERROR**2 * errors[1], 2.0)
    return _is_clear(data.replicate_weights() * gains, 1.0, margin=1.0) and not is_less_accurate


def better(holder: CandidateFit, rival: CandidateFit) -> CandidateFit:
    return rival if beats(rival.model, holder.model) else holder


def unless_borne_out(without_outliers: CandidateFit, with_outliers: CandidateFit) -> CandidateFit:
    """The believer, if the doubter's strays are foreshadowed, or if it foresees them well enough.

    Density hardly feels how far off an extreme is. The ranked probability score does.
    """
    if are_foreshadowed(without_outliers.model, search_of([without_outliers.member])):
        return with_outliers
    outliers = np.flatnonzero(without_outliers.left_out)
    usual = np.flatnonzero(~without_outliers.left_out)
    sample = usual[spread_sample(len(usual), _RANKED_ROWS)]

    def score(candidate: CandidateFit) -> float:
        return _ranked(candidate, outliers).sum() + len(usual) * _ranked(candidate, sample).mean()

    return (
        with_outliers
        if score(with_outliers) < _BELIEVED_SCORE * score(without_outliers)
        else without_outliers
    )


def _ranked(candidate: CandidateFit, rows: Ints) -> Floats:
    """Each row's continuous ranked probability score, as twice its mean pinball loss."""
    model, levels = replace(candidate.model, outliers=Outliers()), (np.arange(20) + 0.5) / 20
    gaps = model.data.y[rows, None] - model.held_out(rows, model.holdout).quantile(levels)
    return 2 * np.mean(gaps * (levels - (gaps < 0)), axis=1)


def _is_clear(gains: Floats, standard_errors: float, margin: float = 0.0) -> bool:
    gains = np.clip(np.nan_to_num(gains), -1e100, 1e100)
    return bool(gains.sum() > standard_errors * gains.std() * np.sqrt(len(gains)) + margin)
