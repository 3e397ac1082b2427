"""The choices that held-out rows make, each tried on a small sample against the best so far."""

from dataclasses import replace

import numpy as np

from kriglet.default import noise, response
from kriglet.default.candidates import SMOOTH, SMOOTH_NOISE_SD, Candidate, Context
from kriglet.default.comparison import CandidateFit, better, with_or_without_outliers
from kriglet.default.effort import pilot_rows, pilot_task
from kriglet.default.outliers import first_guess
from kriglet.default.task import Task
from kriglet.gp.fit import Spec
from kriglet.gp.likelihoods.measured import Measured
from kriglet.runtime.arrays import Floats

# Held-out error, as a share of the response's sd, under which there may be no noise at all.
_NEARLY_EXACT = 0.2


def choose(context: Context, base: Candidate, spec: Spec) -> CandidateFit:
    """The best likelihood, smoothness and noise for the task, fitted to its pilot."""
    task = context.task
    without = _choose(context, base, spec)
    if without.left_out.sum() < 2:  # one outlier has nothing to bear it out
        return without
    keeping = replace(task, options=replace(task.options, outliers="keep"))
    return with_or_without_outliers(without, _choose(replace(context, task=keeping), base, spec))


def _choose(context: Context, base: Candidate, spec: Spec) -> CandidateFit:
    task, pilot = context.task, pilot_task(context.task)
    likelihood = response.first_likelihood(task)
    fit = CandidateFit.of(pilot, base, spec, likelihood, first_guess(pilot, likelihood)).screened()
    if not likelihood.has_noise:
        return fit
    usual = np.delete(task.data.y, pilot_rows(task)[fit.left_out])
    fit = _with_best_smoothness(context, _with_natural_bounds(task, fit, usual))
    for curved in response.curved(task, _measured(fit), usual):
        fit = better(fit, fit.but(likelihood=curved).screened())
    fit = _with_heteroscedastic_noise(fit)
    return _as_counts(task, fit, base, spec) if _measured(fit).is_whole else fit


def _with_natural_bounds(task: Task, fit: CandidateFit, usual: Floats) -> CandidateFit:
    rows = np.flatnonzero(~fit.left_out)
    latent, given = fit.model.held_out_latent(rows), fit.task.data.take(rows).as_rows()
    bounds = response.natural_bounds(task, usual, fit.likelihood.observation(latent, given))
    if bounds == fit.likelihood.bounds:
        return fit
    return fit.but(likelihood=replace(_measured(fit), bounds=bounds))


def _with_best_smoothness(context: Context, fit: CandidateFit) -> CandidateFit:
    """Where errors are small or repeats exact, see whether a function with no noise does better."""
    are_exact, is_noise_free = noise.repeats_are_exact(fit.tuned), fit.task.options.is_noise_free
    may_be_smooth = are_exact or is_noise_free or _residuals(fit)[0].std() < _NEARLY_EXACT
    if not (may_be_smooth and SMOOTH.applies(context) and (spec := SMOOTH.spec(context))):
        return fit
    spec = spec if is_noise_free else replace(spec, noise_sd=SMOOTH_NOISE_SD)
    smooth = CandidateFit.of(fit.task, SMOOTH, spec, fit.likelihood, fit.left_out)
    # Repeats that are all exact speak for no noise, so the burden of proof changes sides.
    return better(smooth, fit) if are_exact else better(fit, smooth)


def _with_heteroscedastic_noise(fit: CandidateFit) -> CandidateFit:
    task, spec = fit.task, fit.tuned.spec
    if task.options.is_noise_free:
        return fit
    residuals, sds, matrix = _residuals(fit)
    columns = np.setdiff1d(task.filler.numeric, task.axes.coordinates).tolist()
    if not (slopes := noise.find_slopes(matrix, columns, residuals / sds)):
        return fit
    return better(fit, fit.but(replace(spec, noise=replace(spec.noise, slopes=slopes))))


def _as_counts(task: Task, rounded: CandidateFit, base: Candidate, spec: Spec) -> CandidateFit:
    """Whole numbers are counts of events, or else a measurement that was rounded."""
    is_stated = task.options.response == "count"
    is_capped = np.isfinite(rounded.likelihood.bounds[1])
    if rounded.candidate is SMOOTH or is_capped or not response.may_be_linked(task):
        return rounded.but(likelihood=replace(_measured(rounded), is_whole=is_stated))
    likelihood, nobody = response.linked("count", task), np.zeros(len(rounded.left_out), dtype=bool)
    counted = CandidateFit.of(rounded.task, base, spec, likelihood, nobody).screened()
    # Only near zero do the two differ much, and there events are the likelier story.
    if is_stated or task.data.y.min() == 0:
        return better(counted, rounded)
    return better(rounded, counted)


def _measured(fit: CandidateFit) -> Measured:
    assert isinstance(fit.likelihood, Measured)
    return fit.likelihood


def _residuals(fit: CandidateFit) -> tuple[Floats, Floats, Floats]:
    """At each unique row that is no EP site: the held-out residual, its sd, and the inputs."""
    unique = fit.tuned.targets.unique
    exact = np.flatnonzero(unique.site_variances == 0)
    belief = fit.task.scheme.belief(fit.tuned.member).take(unique.rows[exact])
    sds = np.sqrt(belief.variance + belief.noise + unique.known[exact])
    return unique.targets[exact] - belief.mean, sds, fit.task.data.matrix[unique.rows[exact]]
