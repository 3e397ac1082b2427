"""More rows for a trained model, whose choices and hyperparameters stay as they are."""

from dataclasses import replace
from functools import partial

import numpy as np

from kriglet.default import effort
from kriglet.default.holdout import replicates_and_holdout
from kriglet.default.outliers import are_sought, find_outliers, outliers_of, search_of
from kriglet.default.task import Options
from kriglet.gp.kernels import Kernel
from kriglet.gp.kernels.trends import LevelEffects
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.model.holdout import Holdout
from kriglet.model.member import Member
from kriglet.model.model import Model
from kriglet.model.predictor import Predictor
from kriglet.model.process import ProcessMember
from kriglet.model.stack import Stack
from kriglet.model.two_part import TwoPart, events, occurrences
from kriglet.runtime.arrays import Bools, Floats

_SWEEPS, _SCREENING_ROUNDS = 2, 3
# New rows are searched for strays only if one lies so many scales from its prediction.
_SURPRISE = 6.0
_MOST_NEW_LEVELS = 50


def can_take(model: Predictor, new: Observations) -> bool:
    """Whether the new responses are possible under the kind and the scale that were chosen."""
    likelihood, y = model.parts[-1].likelihood, new.rate
    if not np.ptp(model.data.y) and np.any(new.y != model.data.y[0]):
        return False  # a response that never varied has no scale yet
    if isinstance(model, TwoPart):
        y = y[y != 0]
    (low, high), is_whole = likelihood.bounds, np.all(new.y == np.round(new.y))
    is_placed = not likelihood.has_noise or np.isfinite(likelihood.transform.forward(y)).all()
    is_within = np.all((low <= y) & (y <= high)) or model.kind == "binary"
    is_answer = model.kind != "binary" or np.isin(new.y, (0, 1)).all()
    return bool(is_placed and is_within and is_answer and (is_whole or not likelihood.is_whole))


def joined(
    model: Predictor, new: Observations, groups: np.ndarray | None
) -> tuple[Observations, Holdout]:
    """All the rows. New `groups` are none of the old ones."""
    old, labels = model.data, model.holdout.labels
    names = "matrix", "y", "side", "known_sd", "exposure"
    matrix, y, *others = (np.concatenate([getattr(old, n), getattr(new, n)]) for n in names)
    if groups is not None or not np.array_equal(labels, old.replicates):
        groups = np.r_[
            labels, labels.max() + 1 + (np.arange(len(new)) if groups is None else groups)
        ]
    unique, holdout = replicates_and_holdout(matrix, groups)
    return Observations(matrix, y, others[0], others[1], others[2], unique), holdout


def updated(model: Predictor, data: Observations, holdout: Holdout, options: Options) -> Predictor:
    """`data` has the model's own rows, then the new ones."""
    if not isinstance(model, TwoPart):
        return _updated(model.parts[0], data, holdout, options)
    positive, size = np.flatnonzero(data.y > 0), model.size
    if len(positive) > len(size.data):
        fresh = data.take(positive[len(size.data) :]).as_rows()
        exposure = np.r_[size.data.exposure, events(model.chance.distribution(fresh, True))]
        sizes = replace(data.take(positive), exposure=exposure)
        size = _updated(size, sizes, holdout.take(positive), options)
    return TwoPart(data, _updated(model.chance, occurrences(data), holdout, options), size)


def _updated(model: Model, data: Observations, holdout: Holdout, options: Options) -> Model:
    new = data.take(np.arange(len(model.data), len(data)))
    belief = model.stack.moments(new.matrix)[0]
    means, scales = belief.mean.mean(axis=1), np.sqrt(belief.variance + belief.noise).mean(axis=1)
    errors = abs(model.likelihood.transform.forward(new.rate) - means)
    left_out = np.isin(np.arange(len(data)), model.outliers.rows)
    grown = _with_rows(model, data, holdout, left_out, errors, options)
    is_screened = are_sought(options, model.kind) and not model.stack.is_mixture
    is_surprised = np.any(np.nan_to_num(errors / scales, posinf=0) > _SURPRISE)
    if is_screened and (is_surprised or left_out.any()):
        # A new row may be a stray, or may bear an old one out.
        search, may_be = search_of(grown.stack.members), left_out.copy()
        may_be[len(model.data) :] = True
        for _ in range(_SCREENING_ROUNDS):
            found = find_outliers(grown, search) & may_be
            if np.array_equal(found, left_out):
                break
            grown, left_out = _with_rows(model, data, holdout, found, errors, options), found
        return replace(grown, outliers=outliers_of(grown, left_out, options))
    return grown


def _with_rows(
    model: Model,
    data: Observations,
    holdout: Holdout,
    left_out: Bools,
    errors: Floats,
    options: Options,
) -> Model:
    unique = _sites(model, data, left_out, options)
    stacks = model.stack, *(each.stack for each in model.beyond)
    distinct = {id(member): member for stack in stacks for member in stack.members}
    given = {key: _given(member, data, unique, options) for key, member in distinct.items()}

    def renewed(stack: Stack) -> Stack:
        # Trees learn nothing of the new rows, and lose weight by the share that those make up.
        seen = len(model.data) / len(data)
        weights = stack.weights * [1.0 if member.has_variance else seen for member in stack.members]
        members = tuple(given[id(member)] for member in stack.members)
        return replace(stack, members=members, weights=weights / weights.sum())

    calibration = model.calibration
    if uneven := calibration.heteroscedastic:
        sizes = uneven.nearby.sizes
        sizes = np.r_[sizes, np.where(left_out[len(sizes) :], sizes.mean(), errors)]
        nearby = replace(uneven.nearby, matrix=data.matrix, sizes=sizes)
        calibration = replace(calibration, heteroscedastic=replace(uneven, nearby=nearby))
    beyond = tuple(
        replace(each, steps=replace(each.steps, matrix=data.matrix), stack=renewed(each.stack))
        for each in model.beyond
    )
    stack = renewed(model.stack)
    return replace(
        model, data=data, holdout=holdout, stack=stack, calibration=calibration, beyond=beyond
    )


def _sites(model: Model, data: Observations, left_out: Bools, options: Options) -> UniqueRows:
    """Stand-ins start from the old ones, where there are any, and are then revised."""
    member = next(each for each in model.stack.members if each.has_variance)
    old, unique = member.unique, model.likelihood.unique(data, left_out, options.copies_count)
    at = unique.ep_sites
    was = np.r_[old.of_row, np.full(len(data) - len(old.of_row), -1)][unique.rows[at]]
    unique.targets[at[was >= 0]], unique.site_variances[at[was >= 0]] = (
        old.targets[was[was >= 0]],
        old.site_variances[was[was >= 0]],
    )
    alone = Holdout(np.where(unique.of_row < 0, len(unique.rows), unique.of_row))
    for _ in range(_SWEEPS if len(at) else 0):
        belief = _given(member, data, unique, options).held_out(alone).take(unique.rows[at])
        variance = belief.variance + belief.noise / unique.counts[at] + unique.known[at]
        unique = model.likelihood.revised(data, unique, belief.mean, variance)[1]
    return unique


def _given(member: Member, data: Observations, unique: UniqueRows, options: Options) -> Member:
    if isinstance(member, ProcessMember):
        is_large = len(unique.rows) > effort.MOST_EXACTLY_CONDITIONED_ROWS
        if is_large and options.solver == "auto" and isinstance(member.solver, ExactSolver):
            member = replace(member, solver=NeighborSolver())
        with_levels = partial(_with_new_levels, member.data.matrix, data.matrix)
        member = replace(member, kernel=member.kernel.map_leaves(with_levels))
    return member.given(data, unique)


def _with_new_levels(old: Floats, grown: Floats, leaf: Kernel) -> Kernel:
    """A level of a category that is new gets an effect of its own, with the others' prior."""
    if not isinstance(leaf, LevelEffects) or not leaf.columns or leaf.columns[0] >= old.shape[1]:
        return leaf
    levels = (
        np.union1d(own, np.setdiff1d(grown[:, column], old[:, column])[:_MOST_NEW_LEVELS])
        for own, column in zip(leaf.levels, leaf.columns, strict=True)
    )
    return replace(leaf, levels=tuple(levels))
