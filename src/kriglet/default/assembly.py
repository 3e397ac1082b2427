"""Tuned candidates become one model: a regime for each scheme, and the errors' calibration."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kriglet.default import effort
from kriglet.default.blanks import imputer_for
from kriglet.default.calibration import calibrate, growth_of
from kriglet.default.contamination import outliers_of
from kriglet.default.copies import shared_noise
from kriglet.default.held_out import HeldOutErrors
from kriglet.default.optimism import independent_errors, optimism_of, series_correlation
from kriglet.default.retransformation import (
    retransformation_of,
    with_retransformation_for,
    with_smoothed_variance,
)
from kriglet.default.schemes import further_schemes
from kriglet.default.stacking import stacking_weights
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned
from kriglet.model.calibration import Calibration
from kriglet.model.imputation.imputer import Imputer
from kriglet.model.member import Member
from kriglet.model.model import Hyperparameters, Model
from kriglet.model.predictor import held_out_rmse
from kriglet.model.regime import Regime
from kriglet.model.schemes.interface import Scheme
from kriglet.model.stack import Stack
from kriglet.runtime.arrays import Floats


def assemble(task: Task, tuned: Sequence[Tuned], others: Sequence[Member] = ()) -> Model:
    """The model under the task's own scheme, which is enough to compare it with another.

    All the candidates share their targets. The `others` are members that were not tuned.
    """
    weights = stacking_weights(task, task.scheme, tuned, others)
    heaviest = tuned[int(np.argmax(weights[: len(tuned)]))]
    tuning = replace(heaviest.fit.tuning, names=tuple(heaviest.fit.family.space.names))
    targets, rows = heaviest.targets, np.flatnonzero(~heaviest.targets.left_out)
    model = Model(
        task.data,
        task.axes,
        (Regime(task.scheme, _stack(task, tuned, others, weights)),),
        Calibration(known=float(targets.unique.known.mean())),
        targets.likelihood,
        Hyperparameters.of(heaviest.member, tuning),
        Imputer.pooled(task.data.matrix, task.filler),
    )
    if task.options.is_plain:
        return model
    model = replace(model, calibration=calibrate(model, _errors(task, tuned, model)))
    model = model.recalibrated(retransformation=retransformation_of(model, rows))
    return replace(model, outliers=outliers_of(model, task.options))


def completed(
    task: Task, tuned: Sequence[Tuned], others: Sequence[Member], risk: Member | None
) -> Model:
    """The model for new rows, with a regime for each way in which those may lie beyond the data."""
    schemes = list(further_schemes(task))
    model = assemble(task, tuned, others)
    if risk:
        model = replace(model, outliers=outliers_of(model, task.options, risk))
    if not task.options.is_plain:
        model = replace(with_smoothed_variance(model), shared_noise=shared_noise(model))
        model = _corrected_for_optimism(task, tuned, model)
    regimes = list(model.regimes)
    for scheme in schemes:
        tuned = [_with_wanted_neighbors(task, each, scheme) for each in tuned]
        weights = stacking_weights(task, scheme, tuned, others)
        regime = Regime(scheme, _stack(task, tuned, others, weights))
        if scheme.extrapolates_trend:
            model = with_retransformation_for(model, regime)
        regime = _scored(task, tuned, model.under(regime))
        if (ratio := scheme.least_error_ratio) and regime.rmse < ratio * _rmse_among_data(model):
            regime = replace(regime, stack=model.stack, growth=None)
        regimes.append(regime)
    return replace(model, regimes=tuple(regimes), imputer=imputer_for(task))


def _with_wanted_neighbors(task: Task, tuned: Tuned, scheme: Scheme) -> Tuned:
    if scheme.wanted_neighbors is None or task.options.n_neighbors is not None:
        return tuned
    return replace(tuned, member=tuned.member.with_neighbors(scheme.wanted_neighbors))


def _rmse_among_data(model: Model) -> float:
    rows = np.arange(len(model.data))
    return held_out_rmse(model, rows, model.held_out(rows).mean, model.calibration.optimism)


def _stack(task: Task, tuned: Sequence[Tuned], others: Sequence[Member], shares: Floats) -> Stack:
    """A candidate's share is divided among the draws of its hyperparameters."""
    draws: list = [each.draws(len(tuned)) for each in tuned]
    draws += [([each], np.ones(1)) for each in others]
    kept = np.flatnonzero(shares)
    members = tuple(member for at in kept for member in draws[at][0])
    weights = np.hstack([shares[at] * draws[at][1] for at in kept])
    is_frugal = effort.is_frugal(len(members), len(task.data))
    return Stack(members, weights, task.options.is_plain, is_frugal)


def _corrected_for_optimism(task: Task, tuned: Sequence[Tuned], model: Model) -> Model:
    """The held-out errors that set the scale were flattered by tuning, and may be few."""
    errors = independent_errors(model.stack, _errors(task, tuned, model))
    hyperparameters = max(each.hyperparameters for each in tuned) * task.series_count
    optimism = optimism_of(hyperparameters, errors)
    # With 3 degrees of freedom or more, the variance is finite.
    return model.recalibrated(optimism=optimism, sample_size=max(errors, 3.0))


def _scored(task: Task, tuned: Sequence[Tuned], model: Model) -> Regime:
    """The model's one regime, with what its held-out errors show."""
    (regime,), optimism = model.regimes, 1.0
    scheme, entries = regime.scheme, regime.scheme.entries
    predicted = model.held_out(np.arange(len(entries.rows))).mean
    if not task.options.is_plain:
        held_out = _errors(task, tuned, model)
        errors = held_out.effective_sample_sizes()[1]
        hyperparameters = max(each.hyperparameters for each in tuned)
        optimism = optimism_of(*scheme.optimism_terms(hyperparameters, errors, task.series))
        correlation = series_correlation(held_out, scheme) if task.series_count > 1 else 0.0
        growth = growth_of(model, held_out, errors, optimism)
        regime = replace(regime, growth=growth, correlation=correlation)
    rmse = held_out_rmse(model, entries.rows, predicted, optimism)
    return replace(regime, reach=float(entries.distances.max()), rmse=rmse)


def _errors(task: Task, tuned: Sequence[Tuned], model: Model) -> HeldOutErrors:
    belief = model.stack.held_out(model.scheme)
    return HeldOutErrors.of_belief(task, tuned[0].targets, model.scheme, belief)
