"""Weights and error bars for rows beyond the data, set from rows that are held out so."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kriglet.default import effort, turns
from kriglet.default.error_bars import Residuals, growth_of
from kriglet.default.task import Task
from kriglet.default.weights import least_error_weights
from kriglet.gp.likelihoods.interface import Latent
from kriglet.gp.likelihoods.sites import Sites
from kriglet.model.beyond import Afield, Ahead, Beyond
from kriglet.model.holdout import Holdout
from kriglet.model.member import Belief, Member
from kriglet.model.model import Model, for_exposure
from kriglet.model.stack import Stack
from kriglet.runtime.arrays import Floats, Ints, sum_by
from kriglet.runtime.threads import map_threads


def beyond(task: Task, model: Model, sites: Sites, members: Sequence[Member]) -> Iterator[Beyond]:
    """The `members`, which share the `sites`, are candidates, whether or not the model has them."""
    for is_wanted, hold_out in (
        (bool(task.axes.coordinates) and task.axes.series is None, turns.blocks),
        (task.axes.time is not None, turns.futures),
    ):
        if is_wanted:
            steps, tried = hold_out(task)
            tried = [
                turn
                for turn in tried
                if turn.seen[sites.rows].sum() > 1 and np.any(sites.of_row[turn.hidden] >= 0)
            ]
            if tried:
                yield _judged(model, sites, members, steps, tried)


def _judged(
    model: Model,
    sites: Sites,
    members: Sequence[Member],
    steps: Ahead | Afield,
    tried: list[turns.Turn],
) -> Beyond:
    data, rows = model.data, np.hstack([turn.hidden for turn in tried])

    def predicted(job: tuple[Member, turns.Turn]) -> Belief:
        member, turn = job
        return member.given(data, sites.among(turn.seen)).moments(data.matrix[turn.hidden])

    found = map_threads(predicted, [(member, turn) for member in members for turn in tried])
    beliefs = [
        Belief(*np.hstack(found[at:][: len(tried)])) for at in range(0, len(found), len(tried))
    ]
    usual, site = sites.of_row[rows] >= 0, sites.of_row[rows]
    clusters = np.hstack([len(data) * at + turn.clusters for at, turn in enumerate(tried)])[usual]
    has_doubt = np.array([member.has_doubt for member in members])
    own = np.mean(
        [b.variance + b.noise / sites.counts[site] for b in beliefs], 0, where=has_doubt[:, None]
    )
    errors = (sites.targets[site] - [b.mean for b in beliefs]) / np.sqrt(
        own + (sites.known + sites.slack)[site] + 1e-300
    )
    errors = errors[:, usual]
    evidence = _evidence(errors[np.argmin(np.sum(errors**2, axis=1))], clusters, rows[usual])
    weights = least_error_weights(errors @ errors.T, evidence, 1.0, has_doubt)
    kept = np.flatnonzero(weights).tolist()
    stack = Stack(tuple(members[at] for at in kept), weights[kept], model.stack.filler)
    stack = replace(stack, is_frugal=effort.is_frugal(len(kept), len(data)))

    latent = _calibrated(model, stack.blended([beliefs[at] for at in kept]), tried)
    reached = np.hstack(
        [replace(steps, matrix=data.matrix[t.seen])(data.matrix[t.hidden]) for t in tried]
    )
    noise = latent.total - latent.function
    residuals = Residuals(
        (sites.targets[site] - latent.means[:, 0])[usual],
        (latent.function[:, 0] + noise[:, 0] / sites.counts[site])[usual],
        (sites.known + sites.slack)[site][usual],
        np.zeros(usual.sum()),
        np.full(usual.sum(), evidence / usual.sum()),
        1.0,
    )
    growth = growth_of(residuals, np.log1p(reached[usual]), latent.dof)
    misses = (data.y[rows] - model.observation(latent, data.take(rows).as_rows()).mean)[
        (data.side[rows] == 0) & (usual | bool(model.strays.chance))
    ]
    rmse = float(np.linalg.norm(misses) / np.sqrt(max(len(misses), 1)))
    return Beyond(steps, stack, growth, rmse, float(reached.max()))


def _calibrated(model: Model, belief: Belief, tried: list[turns.Turn]) -> Latent:
    """As between the data, where a row's neighbours are the nearest that its turn has seen."""
    rows = np.hstack([turn.hidden for turn in tried])
    apart = [Holdout(np.where(t.seen, 1 + np.arange(len(t.seen)), 0)) for t in tried]
    return model.calibration(
        for_exposure(belief, model.data.exposure[rows]),
        np.zeros(len(rows)),
        np.ones(1),
        lambda locality: np.vstack(
            [locality.around_held_out(t.hidden, each) for t, each in zip(tried, apart, strict=True)]
        ),
    )


def _evidence(errors: Floats, clusters: Ints, rows: Ints) -> float:
    """How many independent errors these are worth, by how far those of a cluster go together."""
    labels = np.unique(clusters, return_inverse=True)[1]
    redundancy = float(np.sum(sum_by(labels, errors) ** 2) / (errors @ errors + 1e-300))
    return float(max(len(np.unique(rows)) / max(redundancy, 1), labels.max() + 1))
