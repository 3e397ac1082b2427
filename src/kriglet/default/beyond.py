"""Weights and error bars for rows beyond the data, set from rows that are held out so."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from kriglet.default import turns
from kriglet.default.calibration import growth_of
from kriglet.default.candidates import TREND_ODDS
from kriglet.default.optimism import optimism_of
from kriglet.default.rehearsal import Rehearsal
from kriglet.default.stacking import least_error_weights
from kriglet.default.task import Task
from kriglet.gp.fit import Fit
from kriglet.gp.likelihoods.interface import Latent
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.model.beyond import Afield, Ahead, Beyond
from kriglet.model.holdout import Holdout
from kriglet.model.member import Belief, Member
from kriglet.model.model import Model, for_exposure
from kriglet.model.process import ProcessMember
from kriglet.model.stack import Stack
from kriglet.runtime.arrays import Floats

# With few errors to go by, a member that cannot tell how far it lies from the data gets less say.
_LEAST_PULL = 0.25
# What the likelihood says of the trend counts about as much as a dozen such errors.
_TREND_PULL, _LEAST_CHANCE = 6.0, 0.08
# About so many hyperparameters of a series or a map are tuned on the rows that are then hidden.
_HYPERPARAMETERS = 8
# On held-out blocks, four times the usual neighbours lower the error by 3%.
_NEIGHBORS_BEYOND = 127


def beyond(
    task: Task, model: Model, members: Sequence[Member], hedged: Sequence[Fit] = ()
) -> Iterator[Beyond]:
    """The `members` are candidates, whether or not the model has them.

    The first few may have `hedged` fits, which differ in what they expect of the long range. The
    turns hold few samples of that, so the likelihood has a say in their weights too.
    """
    unique, pull = members[0].unique, np.where([m.has_variance for m in members], 1.0, _LEAST_PULL)
    if task.options.n_neighbors is None:
        members = [_farsighted(member) for member in members]
    if hedged:
        pull[: len(hedged)] = _TREND_PULL * _chances(hedged)
    for is_wanted, hold_out in (
        (bool(task.axes.coordinates) and task.axes.series is None, turns.blocks),
        (task.axes.time is not None, turns.futures),
    ):
        if is_wanted:
            steps, tried = hold_out(task)
            tried = [
                turn
                for turn in tried
                if turn.seen[unique.rows].sum() > 1 and np.any(unique.of_row[turn.hidden] >= 0)
            ]
            if tried:
                yield _judged(model, Rehearsal(model.data, unique, tried), members, pull, steps)


def _chances(hedged: Sequence[Fit]) -> Floats:
    """Of each kind of trend. Approximate likelihoods cover different rows, and cannot compare."""
    logs = np.log(TREND_ODDS)
    if not any(fit.solver.uses_neighbors for fit in hedged):
        logs += [fit.marginal_likelihood().value(fit.theta) for fit in hedged]
    return np.maximum(softmax(logs), _LEAST_CHANCE)


def _farsighted(member: Member) -> Member:
    """Near rows screen off further ones between the data, but not across a gap."""
    if not isinstance(member, ProcessMember) or not isinstance(member.solver, NeighborSolver):
        return member
    if not member.solver.neighbors:
        return member
    return replace(member, solver=replace(member.solver, neighbors=_NEIGHBORS_BEYOND))


def _judged(
    model: Model,
    rehearsal: Rehearsal,
    members: Sequence[Member],
    pull: Floats,
    steps: Ahead | Afield,
) -> Beyond:
    data, rows, usual = model.data, rehearsal.rows, rehearsal.is_usual
    beliefs, has_variance = rehearsal.beliefs(members), np.array([m.has_variance for m in members])
    own = [rehearsal.residuals(*belief) for belief in beliefs]
    variance = np.array([each.variance + each.known for each in own])[has_variance].mean(axis=0)
    errors = np.array([each.values for each in own]) / np.sqrt(variance)
    of_mean, of_size = rehearsal.evidence(errors[np.argmin(np.sum(errors**2, axis=1))])
    weights = least_error_weights(errors @ errors.T, of_mean, pull, has_variance)
    kept = np.flatnonzero(weights).tolist()
    stack = Stack(tuple(members[at] for at in kept), weights[kept], model.stack.filler)

    reached = np.hstack(
        [replace(steps, matrix=data.matrix[t.seen])(data.matrix[t.hidden]) for t in rehearsal.turns]
    )
    blend = stack.blended([beliefs[at] for at in kept])
    latent = _calibrated(model, blend, rehearsal.turns, reached)
    mean, function, total = (each[:, 0] for each in latent[:3])
    residuals = rehearsal.residuals(mean, function, total - function)
    residuals = replace(residuals, weights=residuals.weights * of_size / usual.sum())
    growth = growth_of(residuals, np.log1p(reached[usual]), latent.dof)
    series = len(np.unique(steps.axes.series_of(data.matrix)))
    optimism = optimism_of(_HYPERPARAMETERS * series, of_size)

    misses = data.y[rows] - model.observation(latent, data.take(rows).as_rows()).mean
    counted = (data.side[rows] == 0) & (usual | bool(model.outliers.chance))
    rmse = (
        np.linalg.norm((np.where(usual, optimism, 1) * misses)[counted])
        / max(counted.sum(), 1) ** 0.5
    )
    # Tuning flatters the long range, of which the data holds few samples, and hardly the short.
    shares = growth.knots / max(growth.knots[-1], 1.0)
    growth = replace(growth, heights=growth.heights + shares * np.log(optimism))
    correlation = rehearsal.correlation(weights @ errors) if series > 1 else 0.0
    return Beyond(steps, stack, growth, float(rmse), float(reached.max()), correlation)


def _calibrated(model: Model, belief: Belief, tried: list[turns.Turn], steps: Floats) -> Latent:
    """As between the data, where a row's neighbours are the nearest that its turn has seen."""
    rows = np.hstack([turn.hidden for turn in tried])
    apart = [Holdout(np.where(t.seen, 1 + np.arange(len(t.seen)), 0)) for t in tried]
    return model.calibration(
        for_exposure(belief, model.data.exposure[rows]),
        np.zeros(len(rows)),
        np.ones(1),
        lambda nearby: np.vstack(
            [nearby.around_held_out(t.hidden, each) for t, each in zip(tried, apart, strict=True)]
        ),
        steps,
    )
