"""The choices that held-out rows make, each tried on a small sample against the best so far."""

from dataclasses import replace

import numpy as np

from kriglet.default import candidates, effort, noise, response
from kriglet.default.task import Task
from kriglet.default.trials import CandidateFit, better, unless_borne_out
from kriglet.gp.fit import Spec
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
    return replace(task, options=replace(task.options, solver="exact"), plan=plan).take(
        pilot_rows(task)
    )


def choose(task: Task, spec: Spec) -> CandidateFit:
    """The best likelihood, smoothness and noise for the task, fitted to its pilot."""
    without_outliers = _choose(task, spec)
    if without_outliers.left_out.sum() < 2:  # one stray has nothing to bear it out
        return without_outliers
    with_outliers = _choose(replace(task, options=replace(task.options, outliers="keep")), spec)
    return unless_borne_out(without_outliers, with_outliers)


def _choose(task: Task, spec: Spec) -> CandidateFit:
    pilot, kind, has_exposure = pilot_task(task), response.kind_of(task), task.options.has_exposure
    nobody = np.zeros(len(pilot.data), dtype=bool)
    if kind == "binary" or (has_exposure and kind in ("count", "amount")):
        linked = response.linked(kind, task.data, has_exposure)
        return CandidateFit.run(pilot, spec, linked, nobody).screened()

    stated = replace(
        response.measured(task.data, task.options),
        has_floor=True,
        is_whole=response.could_be_counts(task),
    )
    bounds = response.natural_bounds(task, task.data.y)
    candidate = CandidateFit.run(pilot, spec, replace(stated, bounds=bounds), nobody).screened()
    y = np.delete(task.data.y, pilot_rows(task)[candidate.left_out])
    candidate = _with_best_smoothness(_with_natural_bounds(candidate, task, y))
    assert isinstance(candidate.likelihood, Measured)
    for likelihood in response.curved(task, candidate.likelihood, y):
        candidate = better(candidate, candidate.again(likelihood=likelihood).screened())
    candidate = _with_uneven_noise(candidate)
    return _as_counts(candidate, task, spec) if response.could_be_counts(task) else candidate


def _with_natural_bounds(candidate: CandidateFit, task: Task, y: Floats) -> CandidateFit:
    assert isinstance(candidate.likelihood, Measured)
    rows = np.flatnonzero(~candidate.left_out)
    usual = candidate.likelihood.observation(
        candidate.model.held_out_latent(rows, candidate.task.holdout),
        candidate.task.data.take(rows).as_rows(),
    )
    bounds = response.natural_bounds(task, y, usual)
    if bounds == candidate.likelihood.bounds or task.options.has_exposure:
        return candidate
    return candidate.again(likelihood=replace(candidate.likelihood, bounds=bounds))


def _with_best_smoothness(candidate: CandidateFit) -> CandidateFit:
    """Where errors are small or repeats exact, see whether a function with no noise does better."""
    are_exact = noise.repeats_are_exact(candidate.fit)
    if candidate.task.axes.columns:  # a series or a map has terms of its own for every scale
        return candidate
    if not (
        are_exact
        or candidate.task.options.is_noise_free
        or _errors(candidate).std() < _NEARLY_EXACT
    ):
        return candidate
    rival = candidate.again(candidates.smooth_variant(candidate.fit.spec), warm=False)
    # Repeats that are all exact speak for no noise, so the burden of proof changes sides.
    return better(rival, candidate) if are_exact else better(candidate, rival)


def _with_uneven_noise(candidate: CandidateFit) -> CandidateFit:
    if candidate.task.options.is_noise_free:
        return candidate
    unique, spec = candidate.fit.targets.unique, candidate.fit.spec
    belief, exact = (
        candidate.member.held_out(candidate.task.holdout).take(unique.rows),
        unique.site_variances == 0,
    )
    z = _errors(candidate) / np.sqrt(belief.variance + belief.noise + unique.known)[exact]
    matrix = candidate.task.data.matrix[unique.rows[exact]]
    columns = np.setdiff1d(candidate.task.filler.numeric, candidate.task.axes.coordinates).tolist()
    slopes = noise.find_slopes(matrix, columns, z)
    if not slopes:
        return candidate
    return better(
        candidate, candidate.again(replace(spec, noise=replace(spec.noise, slopes=slopes)))
    )


def _as_counts(candidate: CandidateFit, task: Task, spec: Spec) -> CandidateFit:
    """Whole numbers are counts of events, or else a measurement that was rounded."""
    assert isinstance(candidate.likelihood, Measured)
    is_stated = task.options.response == "count"
    is_capped = np.isfinite(candidate.likelihood.bounds[1])
    if is_capped or candidate.fit.spec.name == candidates.SMOOTH:
        return candidate.again(likelihood=replace(candidate.likelihood, is_whole=is_stated))
    nobody = np.zeros(len(candidate.task.data), dtype=bool)
    counted = CandidateFit.run(
        candidate.task, spec, response.linked("count", task.data, False), nobody
    )
    # Only near zero do the two differ much, and there events are the likelier story.
    if is_stated or task.data.y.min() == 0:
        return better(counted.screened(), candidate)
    return better(candidate, counted.screened())


def _errors(candidate: CandidateFit) -> Floats:
    """The held-out error at each site whose target is no stand-in."""
    unique = candidate.fit.targets.unique
    means = candidate.member.held_out(candidate.task.holdout).mean[unique.rows]
    return (unique.targets - means)[unique.site_variances == 0]
