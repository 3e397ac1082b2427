"""The choices that held-out rows make, each tried on a small sample against the best so far."""

from dataclasses import replace

import numpy as np

from kriglet.default import effort, members, noise, response
from kriglet.default.task import Task
from kriglet.default.trials import Trial, better, unless_borne_out
from kriglet.gp.fit import Recipe
from kriglet.gp.likelihoods.measured import Measured
from kriglet.runtime.arrays import Floats, Ints, spread_sample

_FEW_NEGATIVES = 8
# Held-out error, as a share of the response's sd, under which there may be no noise at all.
_NEARLY_EXACT = 0.2


def pilot_rows(task: Task) -> Ints:
    """A sample, with any few negative responses, which unless strays rule out every curve."""
    negative = np.flatnonzero(task.data.y < 0)
    sample = spread_sample(len(task.data), effort.PILOT_ROWS)
    return np.union1d(sample, negative) if len(negative) <= _FEW_NEGATIVES else sample


def pilot_task(task: Task) -> Task:
    plan = replace(task.plan, starts=1, tolerance=effort.PILOT_TOLERANCE, drift=effort.PILOT_DRIFT)
    return replace(task, wishes=replace(task.wishes, solver="exact"), plan=plan).take(
        pilot_rows(task)
    )


def choose(task: Task, recipe: Recipe) -> Trial:
    """The best likelihood, smoothness and noise for the task, fitted to its pilot."""
    doubter = _choose(task, recipe)
    if doubter.left_out.sum() < 2:  # one stray has nothing to bear it out
        return doubter
    believer = _choose(replace(task, wishes=replace(task.wishes, outliers="keep")), recipe)
    return unless_borne_out(doubter, believer)


def _choose(task: Task, recipe: Recipe) -> Trial:
    pilot, kind, has_exposure = pilot_task(task), response.kind_of(task), task.wishes.has_exposure
    nobody = np.zeros(len(pilot.data), dtype=bool)
    if kind == "binary" or (has_exposure and kind in ("count", "amount")):
        linked = response.linked(kind, task.data, has_exposure)
        return Trial.run(pilot, recipe, linked, nobody).screened()

    stated = replace(
        response.measured(task.data, task.wishes),
        has_floor=True,
        is_whole=response.could_be_counts(task),
    )
    bounds = response.natural_bounds(task, task.data.y)
    trial = Trial.run(pilot, recipe, replace(stated, bounds=bounds), nobody).screened()
    y = np.delete(task.data.y, pilot_rows(task)[trial.left_out])
    trial = _with_best_smoothness(_with_natural_bounds(trial, task, y))
    assert isinstance(trial.likelihood, Measured)
    for likelihood in response.curved(task, trial.likelihood, y):
        trial = better(trial, trial.again(likelihood=likelihood).screened())
    trial = _with_uneven_noise(trial)
    return _as_counts(trial, task, recipe) if response.could_be_counts(task) else trial


def _with_natural_bounds(trial: Trial, task: Task, y: Floats) -> Trial:
    assert isinstance(trial.likelihood, Measured)
    rows = np.flatnonzero(~trial.left_out)
    usual = trial.likelihood.observation(
        trial.model.held_out_latent(rows, trial.task.holdout), trial.task.data.take(rows).as_rows()
    )
    bounds = response.natural_bounds(task, y, usual)
    if bounds == trial.likelihood.bounds or task.wishes.has_exposure:
        return trial
    return trial.again(likelihood=replace(trial.likelihood, bounds=bounds))


def _with_best_smoothness(trial: Trial) -> Trial:
    """Where errors are small or repeats exact, see whether a function with no noise does better."""
    are_exact = noise.repeats_are_exact(trial.fit)
    if trial.task.axes.columns:  # a series or a map has terms of its own for every scale
        return trial
    if not (are_exact or trial.task.wishes.is_noise_free or _errors(trial).std() < _NEARLY_EXACT):
        return trial
    rival = trial.again(members.smooth_variant(trial.fit.recipe), warm=False)
    # Repeats that are all exact speak for no noise, so the burden of proof changes sides.
    return better(rival, trial) if are_exact else better(trial, rival)


def _with_uneven_noise(trial: Trial) -> Trial:
    if trial.task.wishes.is_noise_free:
        return trial
    sites, recipe = trial.fit.targets.sites, trial.fit.recipe
    belief, exact = trial.member.held_out(trial.task.holdout).take(sites.rows), sites.slack == 0
    z = _errors(trial) / np.sqrt(belief.variance + belief.noise + sites.known)[exact]
    matrix = trial.task.data.matrix[sites.rows[exact]]
    columns = np.setdiff1d(trial.task.filler.numeric, trial.task.axes.coordinates).tolist()
    slopes = noise.find_slopes(matrix, columns, z)
    if not slopes:
        return trial
    return better(trial, trial.again(replace(recipe, noise=replace(recipe.noise, slopes=slopes))))


def _as_counts(trial: Trial, task: Task, recipe: Recipe) -> Trial:
    """Whole numbers are counts of events, or else a measurement that was rounded."""
    assert isinstance(trial.likelihood, Measured)
    is_stated = task.wishes.response == "count"
    is_capped = np.isfinite(trial.likelihood.bounds[1])
    if is_capped or trial.fit.recipe.name == members.SMOOTH:
        return trial.again(likelihood=replace(trial.likelihood, is_whole=is_stated))
    nobody = np.zeros(len(trial.task.data), dtype=bool)
    counted = Trial.run(trial.task, recipe, response.linked("count", task.data, False), nobody)
    # Only near zero do the two differ much, and there events are the likelier story.
    if is_stated or task.data.y.min() == 0:
        return better(counted.screened(), trial)
    return better(trial, counted.screened())


def _errors(trial: Trial) -> Floats:
    """The held-out error at each site whose target is no stand-in."""
    sites = trial.fit.targets.sites
    means = trial.member.held_out(trial.task.holdout).mean[sites.rows]
    return (sites.targets - means)[sites.slack == 0]
