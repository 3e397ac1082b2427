"""The candidates that join the base: they are screened on the pilot, and the best tuned in full."""

from dataclasses import replace
from functools import partial

import numpy as np

from kriglet.default import effort
from kriglet.default.candidates import OTHERS, SMOOTH, Candidate, Context
from kriglet.default.held_out import EncompassingTest, HeldOutErrors
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned
from kriglet.gp.design_effect import design_effect
from kriglet.gp.fit import Spec, Targets
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.runtime.threads import map_here, map_threads

# A screened candidate adds a third to the time, so it must remove this share of the squared error
# (`rules`: large).
_LEAST_GAIN = 0.01
# What so many rows resolve is noise to the pilot, which then cannot rule it out (`million`).
_ROWS_BEYOND_PILOT = 50_000
# Bayes factors are capped at this (`rules`: small; `forecasts_and_maps`: airline).
_MOST_BAYES_FACTOR = 8.0
# Without exact likelihoods to compare, rows are many, and can be left to decide.
_UNKNOWN_BAYES_FACTOR = 0.01

# A prior weight falls as this power of the error that the likelihood implies (`error_bars`).
_ERROR_POWER = 2.5

Job = tuple[Candidate, Spec, Tuned | None]


def candidates(context: Context) -> list[Tuned]:
    """The base, then the others: tuned to its targets, under the noise that it settled on."""
    task, base, jobs = context.task, context.base_candidate, []
    for each in () if task.options.is_plain else OTHERS:
        if each.build != base.build and each.applies(context) and (spec := each.spec(context)):
            jobs.append((each, spec, None if each.is_screened else context.base))
    if len(task.data) > effort.MOST_UNSCREENED_ROWS:
        jobs = [job for job in jobs if not job[0].is_screened] + _survivors(context, jobs)
    # Each has a share of the weight, and its errors are averaged with the others'.
    task = task.with_plan(
        tolerance=2 * task.plan.tolerance,
        holds_ep_sites=True,
        trusts_approximation=context.base.fit.gain < task.plan.tolerance,
    )
    # The neighbour solver keeps all threads busy by itself, and needs much memory.
    map_jobs = map_here if context.base.fit.solver.uses_neighbors else map_threads
    tuned = map_jobs(partial(_tuned, task, context.base.targets), jobs)
    weighed = (replace(job[0], is_nested=True) if base.tests_others else job[0] for job in jobs)
    tuned = [_with_prior_weight(*pair, context.base) for pair in zip(weighed, tuned, strict=True)]
    if tuned and len(task.data) <= effort.MOST_UNSCREENED_ROWS and SMOOTH.applies(context):
        return _by_likelihood([context.base, *tuned])
    return [context.base, *tuned]


def _by_likelihood(tuned: list[Tuned]) -> list[Tuned]:
    """Without noise, one candidate may err ten times as much as another, on few held-out errors.

    A log likelihood per row is about minus the log of a typical error, and is far the surer guide.
    Those errors also repeat one another, so the whole prior grows by their design effect.
    """
    per_row = np.array([each.member.log_likelihood() for each in tuned])
    per_row /= len(tuned[0].targets.unique.rows)
    factors = np.exp(_ERROR_POWER * (per_row - per_row.max()))
    factors *= design_effect(tuned[np.argmax(per_row)].member.process())
    pairs = zip(tuned, factors, strict=True)
    return [replace(each, prior_weight=each.prior_weight * factor) for each, factor in pairs]


def _survivors(context: Context, jobs: list[Job]) -> list[Job]:
    """The one that best corrects the base on the pilot, if any does, to start as tuned there.

    A start from the base would be quicker, but leads to the base's own optimum, and so to its
    errors (`arena`: auction_verification).
    """
    if not (screened := [job for job in jobs if job[0].is_screened]):
        return []
    pilot, targets = effort.pilot_of(context.task, context.base.targets)
    with_base = (context.base_candidate, context.base.spec, None), *screened
    tuned = map_threads(partial(_tuned, pilot, targets), with_base)
    table = pilot.scheme.predict([each.member for each in tuned])
    held_out = HeldOutErrors.of(pilot, targets, table)
    of_base, *of_others = held_out.errors
    gains = [
        EncompassingTest.of(of_base, of_base - own, held_out.precisions).gain for own in of_others
    ]
    best = int(np.argmax(gains))
    if gains[best] > _LEAST_GAIN:
        return [(*screened[best][:2], tuned[1 + best])]
    is_large = len(context.task.data) > _ROWS_BEYOND_PILOT
    return [job for job in screened if is_large and job[0].needs_many_rows]


def _tuned(task: Task, targets: Targets, job: Job) -> Tuned:
    candidate, spec, warm = job
    tuned = candidate.tune(task, spec, targets, warm)
    task.scheme.belief(tuned.member)  # now, while a thread is to be had
    return tuned


def _with_prior_weight(candidate: Candidate, tuned: Tuned, base: Tuned) -> Tuned:
    weight = candidate.prior_weight
    if candidate.is_nested and _have_comparable_likelihoods(base, tuned):
        log_bayes_factor = tuned.member.log_likelihood() - base.member.log_likelihood()
        weight = min(weight * np.exp(np.clip(log_bayes_factor, -20, 20)), _MOST_BAYES_FACTOR)
    elif candidate.is_nested:
        weight *= _UNKNOWN_BAYES_FACTOR
    return replace(tuned, prior_weight=float(weight))


def _have_comparable_likelihoods(base: Tuned, other: Tuned) -> bool:
    """Whether both are over all rows. On a large table, the neighbour solver's is over a sample."""
    is_large = len(base.targets.unique.rows) > NeighborSolver.tuning_rows
    return not (base.fit.solver.uses_neighbors or (other.fit.solver.uses_neighbors and is_large))
