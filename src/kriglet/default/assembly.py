"""Tuned fits become one model. Every stage is set from the same held-out beliefs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kriglet.default import effort
from kriglet.default.error_bars import calibrate
from kriglet.default.extremes import strays_of
from kriglet.default.task import Task
from kriglet.default.weights import stack_weights
from kriglet.distributions.predictive import UNBOUNDED
from kriglet.gp.fit import Fit
from kriglet.gp.likelihoods.linked import Linked
from kriglet.model.member import Belief, Member
from kriglet.model.model import Model
from kriglet.model.process import ProcessMember
from kriglet.model.stack import Stack
from kriglet.runtime.arrays import Floats, Ints, spread_sample

_MOST_DRAWS = 100
# How far a skew that the tails do not show may plausibly move the mean, in scales.
_PRIOR_SD_OF_LEAN = 0.3
_LEANED_ROWS = 4000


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
    model = replace(model, calibration=replace(calibration, lean=_lean(model, rows)))
    return replace(model, strays=strays_of(model, first.targets.left_out, task.wishes))


def _stack(task: Task, fits: Sequence[Fit], members: Sequence[Member]) -> Stack:
    beliefs = [member.held_out(task.holdout) for member in members]
    shares = stack_weights(fits[0].targets.sites, beliefs, len(fits[0].theta))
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


def _lean(model: Model, rows: Ints) -> float:
    """The shift that makes held-out predictions add up to the responses, as far as that is sure.

    Errors that balance on the latent scale do not in the user's units, past a curve or a bound.
    """
    likelihood, data = model.likelihood, model.data
    if data.side.any() or (likelihood.transform.is_linear and likelihood.bounds == UNBOUNDED):
        return 0.0
    sample = rows[spread_sample(len(rows), _LEANED_ROWS)]
    latent, given = model.held_out_latent(sample, model.holdout), data.take(sample).as_rows()
    # A sample's predictions stand for all rows' through the typical responses, known for all.
    means = model.stack.held_out(model.holdout, np.arange(len(data))).mean[:, 0]
    typical = data.exposure * likelihood.typical(means) + 1e-300
    share = len(sample) / len(rows)
    if abs(typical[rows].sum()) > 0.5 * abs(data.y[rows]).sum():
        share = typical[sample].sum() / typical[rows].sum()
    lean = 0.0
    for _ in range(3):
        mean, nudged = (
            likelihood.observation(
                latent._replace(means=latent.means + each * np.sqrt(latent.total)), given
            ).mean
            for each in (lean, lean + 0.01)
        )
        slope = (nudged - mean).sum() / 0.01 / share
        variance = np.mean((data.y[sample] - mean) ** 2) * len(rows) + 1e-300
        gap = data.y[rows].sum() - mean.sum() / share
        precision = _PRIOR_SD_OF_LEAN**-2
        lean += (slope * gap / variance - precision * lean) / (slope**2 / variance + precision)
    return float(lean)
