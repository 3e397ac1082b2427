"""A candidate's model, and the rules by which two such models are compared on held-out rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kriglet.default.assembly import assemble
from kriglet.default.candidates import Candidate
from kriglet.default.outliers import screened
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned
from kriglet.gp.fit import Spec, Targets
from kriglet.gp.likelihoods.interface import Likelihood
from kriglet.model.model import Model
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Bools, Floats

# A change must not clearly raise the RMSE by this factor (`rules`: small).
_TOLERATED_ERROR = 1.005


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

    def screened(self) -> "CandidateFit":
        return screened(self, self.task.options)


def beats(challenger: Predictor, holder: Predictor) -> bool:
    """Whether its held-out log density is higher by a standard error plus 1, at no loss in RMSE."""
    data, rows = holder.data, np.arange(len(holder.data))
    ours, theirs = challenger.held_out(rows), holder.held_out(rows)
    gains = ours.log_censored(data.y, data.side) - theirs.log_censored(data.y, data.side)
    gains *= data.weight
    squares = [(data.weight * (each.mean - data.y) ** 2)[data.side == 0] for each in (ours, theirs)]
    is_less_accurate = _is_clear(squares[0] - _TOLERATED_ERROR**2 * squares[1], 2.0)
    return _is_clear(data.replicate_weights() * gains, 1.0, margin=1.0) and not is_less_accurate


def better(holder: CandidateFit, challenger: CandidateFit) -> CandidateFit:
    return challenger if beats(challenger.model, holder.model) else holder


def _is_clear(gains: Floats, standard_errors: float, margin: float = 0.0) -> bool:
    gains = np.clip(np.nan_to_num(gains), -1e100, 1e100)
    return bool(gains.sum() > standard_errors * gains.std() * np.sqrt(len(gains)) + margin)
