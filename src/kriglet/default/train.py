"""The default model, from a task to its trained form."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kriglet.default import candidates, effort, noise, response
from kriglet.default.assembly import assemble
from kriglet.default.axes import varying
from kriglet.default.beyond import beyond
from kriglet.default.optimism import with_optimism
from kriglet.default.outliers import are_sought, find_outliers, search_of, startling
from kriglet.default.panel import Panel, overwhelming, scale_for
from kriglet.default.pilot import choose, pilot_rows
from kriglet.default.retransformation import with_smoothed_variance
from kriglet.default.screening import siblings
from kriglet.default.stacking import stack_weights
from kriglet.default.task import Task, Trained
from kriglet.default.trees import trees_for
from kriglet.default.trials import CandidateFit, beats, unless_borne_out
from kriglet.gp.fit import Fit, Targets
from kriglet.gp.methods import tune
from kriglet.model.member import Member
from kriglet.model.model import Model
from kriglet.model.process import ProcessMember
from kriglet.model.stack import Stack
from kriglet.model.two_part import TwoPart, events, occurrences
from kriglet.runtime import progress
from kriglet.runtime.arrays import Bools, Ints

# With fewer zeros or fewer positive rows than this, a model of each has too little to go on.
_FEWEST_OF_A_PART = 15
_PANEL_SWEEPS = 4
# Members that are not processes. Each is shown the first trial and the processes, and may decline.
_OTHER_MEMBERS: tuple[Callable[[CandidateFit, Stack], Member | None], ...] = (trees_for,)


def train_default(task: Task) -> Trained:
    """Make the choices on a pilot, tune each member on all rows, then stack and calibrate them."""
    with progress.task("Fitting"):
        if (
            task.options.has_exposure
            and response.kind_of(task) == "amount"
            and not task.data.y.all()
        ):
            return _in_two_parts(task)
        specs = candidates.specs(task)
        pilot = choose(task, specs.first)
        if _suits_two_parts(task, pilot):
            return _in_two_parts(task)
        model, fit = _in_full(task, specs, pilot)
        return Trained(model, fit)


def _in_full(task: Task, specs: candidates.Candidates, pilot: CandidateFit) -> tuple[Model, Fit]:
    if task.axes.series is not None:
        return _as_panel(task, specs, pilot)
    left_out = np.zeros(len(task.data), dtype=bool)
    if pilot.left_out.any() and pilot.likelihood.has_noise:
        left_out = startling(pilot.model, task.data)
    left_out[pilot_rows(task)] = pilot.left_out
    first = CandidateFit.run(task, pilot.fit.spec, pilot.likelihood, left_out, pilot.fit)
    first = first.screened() if left_out.any() else _screened_if_better(first)
    first.release()
    fits, tuned = zip((first.fit, first.member), *siblings(first, specs), strict=True)
    processes = Stack(tuned, stack_weights(fits, tuned, task.holdout), task.filler)
    others = [member for offer in _OTHER_MEMBERS if (member := offer(first, processes))]
    if task.plan.method != "likelihood":
        fits = tuple(tune(fit, replace(task.plan, starts=1)) for fit in fits)
        tuned = tuple(ProcessMember.of(fit, fit.theta) for fit in fits)
    model = with_smoothed_variance(assemble(task, fits, [*tuned, *others]))
    calibration = with_optimism(model, fits[0])
    shared_noise = noise.shared_noise(fits[0], model)
    model = replace(model, calibration=calibration, shared_noise=shared_noise)
    hedged = fits[: 1 + len(specs.variants)] if task.axes.time is not None else ()
    return replace(model, beyond=tuple(beyond(task, model, [*tuned, *others], hedged))), fits[0]


def _as_panel(task: Task, specs: candidates.Candidates, pilot: CandidateFit) -> tuple[Model, Fit]:
    """One process for the whole table sets the targets, and each series then gets its own."""

    def trained(left_out: Bools) -> tuple[Model, Fit, Sequence[Member]]:
        targets = Targets.of(task.data, likelihood, left_out)
        solver = effort.solver_for(targets, task.options)
        whole = Fit.begin(pilot.fit.spec, targets, solver, pilot.fit).revised(_PANEL_SWEEPS)
        tuned = [Panel.of(task, whole.targets).member(specs.variants[0])]
        return assemble(task, [whole], tuned), whole, tuned

    is_screened = are_sought(task.options, pilot.model.kind)
    suspects = overwhelming(task) & is_screened & pilot.likelihood.has_noise
    likelihood = scale_for(task, specs.variants[0], pilot.likelihood, suspects)
    low, high = likelihood.bounds
    outliers = suspects | (task.data.rate < low) | (task.data.y > high)
    model, whole, tuned = trained(outliers)
    if is_screened:
        found = find_outliers(model, search_of(tuned))
        if np.any(found != outliers):
            model, whole, tuned = trained(found)
    return replace(model, beyond=tuple(beyond(task, model, tuned))), whole


def _screened_if_better(with_outliers: CandidateFit) -> CandidateFit:
    without_outliers = with_outliers.screened()
    return (
        unless_borne_out(without_outliers, with_outliers)
        if without_outliers.left_out.sum() > 1
        else without_outliers
    )


def _suits_two_parts(task: Task, pilot: CandidateFit) -> bool:
    """Whether an amount's zeros are events of their own, and not just the low end of its scale."""
    positive = _positive(pilot.task)
    has_both = min(len(positive), len(pilot.task.data) - len(positive)) >= _FEWEST_OF_A_PART
    is_free = task.options.target_transform == "auto" and not task.options.is_noise_free
    if pilot.model.kind != "amount" or not (has_both and is_free) or task.data.known_sd.any():
        return False
    chance, size = (
        choose(part, candidates.specs(part).first).model
        for part in (_chance_task(pilot.task), _size_task(pilot.task))
    )
    return not beats(pilot.model, TwoPart(pilot.task.data, chance, size))


def _in_two_parts(task: Task) -> Trained:
    chance, _ = _one_part(_chance_task(task))
    sizes = _size_task(task)
    exposure = events(chance.held_out(_positive(task), chance.holdout))
    size, fit = _one_part(replace(sizes, data=replace(sizes.data, exposure=exposure)))
    return Trained(TwoPart(task.data, chance, size), fit)


def _one_part(task: Task) -> tuple[Model, Fit]:
    specs = candidates.specs(task)
    return _in_full(task, specs, choose(task, specs.first))


def _positive(task: Task) -> Ints:
    return np.flatnonzero(task.data.y > 0)


def _chance_task(task: Task) -> Task:
    options = replace(task.options, response="binary", bounds=None)
    return replace(task, data=occurrences(task.data), options=options)


def _size_task(task: Task) -> Task:
    options = replace(task.options, response="amount", bounds=None)
    sizes = task.take(_positive(task))
    return replace(sizes, options=options, axes=varying(task.axes, sizes.data.matrix))
