"""Tuned fits become one model. Every stage is set from the same held-out beliefs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kriglet.default import effort
from kriglet.default.calibration import calibrate
from kriglet.default.outliers import outliers_of
from kriglet.default.retransformation import retransformation_of
from kriglet.default.stacking import stack_weights
from kriglet.default.task import Task
from kriglet.gp.fit import Fit
from kriglet.gp.likelihoods.linked import Linked
from kriglet.model.member import Belief, Member
from kriglet.model.model import Model
from kriglet.model.process import ProcessMember
from kriglet.model.stack import Stack
from kriglet.runtime.arrays import Floats

_MOST_DRAWS = 100


def draws_of(fit: Fit, most: int = _MOST_DRAWS) -> tuple[list[Member], Floats]:
    """A member for each of a fit's thinned draws, and their weights. An optimum is one draw."""
    thetas, weights = fit.tuning.thinned(most)
    return [ProcessMember.of(fit, theta) for theta in thetas], weights


def assemble(task: Task, fits: Sequence[Fit], members: Sequence[Member]) -> Model:
    """There is a member for each fit, and perhaps others after those. All share their targets."""
    first, rows = fits[0], np.flatnonzero(~fits[0].targets.left_out)
    stack = _stack(task, fits, members)
    everyone = stack.held_out(task.holdout, np.arange(len(task.data)))
    calibration = calibrate(first, task.holdout, Belief(*(each[:, 0] for each in everyone)))
    model = Model(task.data, task.holdout, stack, calibration, first.targets.likelihood)
    if isinstance(model.likelihood, Linked):
        latent = model.held_out_latent(rows, task.holdout)
        model = replace(model, likelihood=model.likelihood.refitted(task.data.take(rows), latent))
    model = replace(
        model, calibration=replace(calibration, retransformation=retransformation_of(model, rows))
    )
    return replace(model, outliers=outliers_of(model, first.targets.left_out, task.options))


def _stack(task: Task, fits: Sequence[Fit], members: Sequence[Member]) -> Stack:
    shares = stack_weights(fits, members, task.holdout)
    kept: list[Member] = []
    weights = []
    for at in np.flatnonzero(shares).tolist():
        is_sampled = at < len(fits) and len(fits[at].tuning.weights) > 1
        own, masses = (
            draws_of(fits[at], _MOST_DRAWS // len(fits)) if is_sampled else ([members[at]], 1.0)
        )
        kept += own
        weights.append(shares[at] * masses)
    is_frugal = effort.is_frugal(len(kept), len(task.data))
    return Stack(tuple(kept), np.hstack(weights), task.filler, is_frugal=is_frugal)
