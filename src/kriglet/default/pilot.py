"""The choices that held-out rows make, each tried on a small sample against the best so far."""

from dataclasses import replace

import numpy as np

from kriglet.default import response
from kriglet.default.candidates import SMOOTH, SMOOTH_DETAIL, Candidate, Context
from kriglet.default.comparison import CandidateFit, beats, better
from kriglet.default.effort import pilot_rows, pilot_task
from kriglet.default.outliers import first_guess, outliers_are_peaks
from kriglet.default.task import Task
from kriglet.gp.fit import Spec
from kriglet.gp.noise import find_terms

# Rough terms can pass noise off as signal, so for a smooth function to be the base, the held-out
# error too must be under this share of the response's sd (`hard_data`: raw prices).
_SMALL_ERROR = 0.2


def choose(context: Context, base: Candidate, spec: Spec) -> CandidateFit:
    """The best likelihood, smoothness and noise for the task, fitted to its pilot."""
    task = context.task
    without = _choose(context, base, spec)
    if not outliers_are_peaks(without.model):
        return without
    keeping = replace(task, options=replace(task.options, outliers="keep"))
    return _choose(replace(context, task=keeping), base, spec)


def _choose(context: Context, base: Candidate, spec: Spec) -> CandidateFit:
    task, pilot = context.task, pilot_task(context.task)
    likelihood = response.first_likelihood(task)
    suspects = first_guess(pilot, likelihood)
    fit = CandidateFit.of(pilot, base, spec, likelihood, suspects).without_outliers()
    if not likelihood.has_noise:
        return fit
    usual = np.delete(task.data.y, pilot_rows(task)[fit.left_out])
    fit = _with_best_smoothness(context, fit)
    for curved in response.curved(task, usual):
        other = fit.but(likelihood=curved).without_outliers()
        # Non-detects hide the skew that would show a log scale, so that one must be disproved.
        if _has_non_detects(task):
            fit = better(other, fit)
        elif not fit.likelihood.transform.is_linear:
            fit = better(fit, other, clearly=False)  # neither curve is the simpler
        elif (fit := better(fit, other)) is not other and beats(fit.model, other.model):
            break  # a stronger curve would be worse still
    fit = _with_heteroscedastic_noise(fit)
    return _as_counts(task, fit, base, spec) if fit.likelihood.is_whole else fit


def _has_non_detects(task: Task) -> bool:
    return bool(np.any(task.data.side < 0) and task.data.y.min() > 0)


def _with_best_smoothness(context: Context, fit: CandidateFit) -> CandidateFit:
    unique, means = fit.tuned.targets.unique, fit.task.scheme.belief(fit.tuned.member).mean
    is_accurate = np.std(unique.targets - means[unique.rows]) < _SMALL_ERROR
    context = replace(context, base_candidate=fit.candidate, base=fit.tuned)
    smooth = SMOOTH_DETAIL if SMOOTH_DETAIL.applies(context) else SMOOTH
    may_lead = (is_accurate or fit.task.options.is_noise_free) and smooth.applies(context)
    if not (may_lead and (spec := smooth.spec(context))):
        return fit
    return better(fit, CandidateFit.of(fit.task, smooth, spec, fit.likelihood, fit.left_out))


def _with_heteroscedastic_noise(fit: CandidateFit) -> CandidateFit:
    """Noise that follows a number, or differs by category (`hard_data`: noise growing tenfold)."""
    task, spec, unique = fit.task, fit.tuned.spec, fit.tuned.targets.unique
    exact = np.flatnonzero(unique.site_variances == 0)
    mean, variance, noise = task.scheme.belief(fit.tuned.member).take(unique.rows[exact])
    z = (unique.targets[exact] - mean) / np.sqrt(variance + noise + unique.known[exact] + 1e-300)
    numbers = np.setdiff1d(task.filler.numeric, task.axes.coordinates).tolist()
    codes = np.setdiff1d(np.flatnonzero(task.encoder.is_category), task.axes.columns).tolist()
    terms = find_terms(task.data.matrix[unique.rows[exact]], numbers, codes, z)
    if task.options.is_noise_free or not terms:
        return fit
    return better(fit, fit.but(replace(spec, noise=replace(spec.noise, terms=terms))))


def _as_counts(task: Task, rounded: CandidateFit, base: Candidate, spec: Spec) -> CandidateFit:
    """Whole numbers are counts of events, or else a measurement that was rounded."""
    is_stated = task.options.response == "count"
    is_capped = np.isfinite(rounded.likelihood.bounds[1])
    if is_capped or not (rounded.candidate.allows_counts and response.may_be_linked(task)):
        chosen = replace(response.measured(task), transform=rounded.likelihood.transform)
        chosen = replace(chosen, bounds=rounded.likelihood.bounds, is_whole=is_stated)
        return rounded.but(likelihood=chosen)
    likelihood = response.linked("count", task)
    no_rows = np.zeros(len(rounded.left_out), dtype=bool)
    counted = CandidateFit.of(rounded.task, base, spec, likelihood, no_rows).without_outliers()
    # Only near zero do the two differ much, and there events are the likelier story.
    if is_stated or task.data.y.min() == 0:
        return better(counted, rounded)
    return better(rounded, counted)
