"""The processes that join the first: all are tried on the pilot, and the best on every row."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kriglet.default import candidates, effort, places
from kriglet.default.candidates import Candidates
from kriglet.default.inputs import LOGS, RANKS
from kriglet.default.pilot import pilot_rows, pilot_task
from kriglet.default.stacking import stack_weights
from kriglet.default.subspace import projection
from kriglet.default.task import Task
from kriglet.default.trials import CandidateFit
from kriglet.gp.fit import Fit, Spec
from kriglet.gp.inputs.subspace import ActiveSubspace
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.methods import TuningPlan, optimize
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.model.holdout import Holdout
from kriglet.model.process import ProcessMember
from kriglet.runtime.threads import map_threads

# The best sibling gains up to a tenth. The second gains 1% on a small table and next to nothing on
# a large one, and further ones are only worth their time on the smallest.
_ALL_SIBLINGS_ROWS, _TWO_SIBLINGS_ROWS = 800, 2000
# A pilot says little of a table larger than this, whose rows are so dense that views agree. Learned
# directions still help it, since they bring better neighbours.
_MOST_AUDITIONED_ROWS = 80_000


class Sibling(NamedTuple):
    fit: Fit
    member: ProcessMember


def siblings(first: CandidateFit, specs: Candidates) -> list[Sibling]:
    """Tuned to the first's targets, under the noise that it settled on. Its variants lead."""
    task, own = first.task, first.fit.spec
    if own.name == candidates.SMOOTH:  # the usual kernel then hedges it
        specs = specs._replace(rivals=[specs.first, *specs.rivals])
    offered = [*specs.rivals, *_projected(first, specs)]
    variants, rivals = (
        [replace(spec, noise=own.noise, noise_sd=own.noise_sd) for spec in listed]
        for listed in (specs.variants, offered)
    )
    if task.axes.coordinates and not _has_inputs(task, specs):
        directional = _on_pilot(first, places.in_all_directions(own, task)).fit
        variants.append(places.stretched(own, directional))
    jobs: list[tuple[Spec, Fit | None]] = [(spec, first.fit) for spec in variants]
    if len(task.data) > _MOST_AUDITIONED_ROWS:
        jobs += [(spec, None) for spec in rivals if isinstance(spec.inputs, ActiveSubspace)]
    elif rivals and len(task.data) > _ALL_SIBLINGS_ROWS:
        jobs += [(warm.spec, warm) for warm in _auditioned(first, rivals)]
    else:
        jobs += [(spec, None) for spec in rivals]
    found = map_threads(partial(_tuned, first), jobs)
    if task.options.is_noise_free or own.name == candidates.SMOOTH or not _has_inputs(task, specs):
        return found
    effects = candidates.main_effects(own)
    # With no local part, this solver is exact, and takes no time.
    start = Fit.begin(effects, first.fit.targets, NeighborSolver())
    return [*found, _sibling(optimize(start, _plan(first), rounds=1, revise=False), task.holdout)]


def _has_inputs(task: Task, specs: Candidates) -> bool:
    """Whether there are any besides a time and a place."""
    return bool(specs.rivals or not task.axes.columns)


def _projected(first: CandidateFit, specs: Candidates) -> list[Spec]:
    if not _has_inputs(first.task, specs):
        return []
    usual = specs.rivals[0] if first.task.axes.columns else specs.first
    spec = next((each for each in specs.rivals if each.name == LOGS), usual)
    assert isinstance(spec.inputs, WarpedInputs)
    matrix = first.task.data.matrix
    found = projection(first.member, spec.inputs, matrix)
    return [candidates.projected(spec, found, matrix)] if found else []


def _auditioned(first: CandidateFit, rivals: list[Spec]) -> list[Fit]:
    """The rivals that earn most weight beside the first on the pilot's rows, as tuned there."""
    most = 2 if len(first.task.data) <= _TWO_SIBLINGS_ROWS else 1
    if most == 1 and any(each.name == LOGS for each in rivals):
        # Ranks flatten the tails, which a pilot has too few rows to miss.
        rivals = [each for each in rivals if each.name != RANKS]
    specs = [first.fit.spec, *rivals]
    fits, tried = zip(*map_threads(partial(_on_pilot, first), specs), strict=True)
    weights = stack_weights(fits, tried, Holdout(np.arange(len(fits[0].targets.data))))[1:]
    return [fits[1 + at] for at in np.argsort(-weights)[:most] if weights[at]]


def _on_pilot(first: CandidateFit, spec: Spec) -> Sibling:
    targets = first.fit.targets.take(pilot_rows(first.task))
    plan = replace(pilot_task(first.task).plan, method="likelihood")
    fit = optimize(Fit.begin(spec, targets, ExactSolver()), plan, revise=False)
    return Sibling(fit, ProcessMember.of(fit, fit.theta))


def _tuned(first: CandidateFit, job: tuple[Spec, Fit | None]) -> Sibling:
    targets, (spec, warm) = first.fit.targets, job
    start = Fit.begin(spec, targets, effort.solver_for(targets, first.task.options), warm)
    return _sibling(optimize(start, _plan(first), revise=False).settled(), first.task.holdout)


def _plan(first: CandidateFit) -> TuningPlan:
    plan = first.task.plan
    return replace(plan, method="likelihood", tolerance=effort.SIBLING_TOLERANCE * plan.tolerance)


def _sibling(fit: Fit, holdout: Holdout) -> Sibling:
    member = ProcessMember.of(fit, fit.theta)
    member.held_out(holdout)  # now, while a thread is to be had
    return Sibling(fit, member)
