"""A candidate with its hyperparameters set."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kriglet.default import effort
from kriglet.default.task import Task
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.methods import tune, tune_and_check
from kriglet.gp.solvers.interface import Solver
from kriglet.model.member import KernelMember
from kriglet.model.process import ProcessMember
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats

_MOST_DRAWS = 100


@dataclass(frozen=True)
class Tuned:
    """A `member` at the centre of its `fit`'s tuning. That is one series' fit, if it has many."""

    targets: Targets
    member: KernelMember
    fit: Fit
    prior_weight: float = 1.0

    @property
    def spec(self) -> Spec:
        return self.fit.spec

    @property
    def hyperparameters(self) -> int:
        return len(self.fit.theta)

    def draws(self, candidates: int) -> tuple[list[KernelMember], Floats]:
        """A member and a weight for each of a sampler's thinned draws. An optimum is one draw."""
        if len(self.fit.tuning.weights) == 1:
            return [self.member], np.ones(1)
        thetas, weights = self.fit.tuning.thinned(_MOST_DRAWS // candidates)
        return [ProcessMember.of(self.fit, each) for each in thetas], weights


# Sets a spec's hyperparameters by the task's plan, starting from those of another if given.
Tuner = Callable[[Task, Spec, Targets, Tuned | None], Tuned]


def tune_process(
    task: Task, spec: Spec, targets: Targets, warm: Tuned | None, solver: Solver | None = None
) -> Tuned:
    row = spec.inputs(targets.data.matrix[:1])
    solver = solver or effort.solver_of(spec.kernel, row, len(targets.unique.rows), task.options)
    if warm and len(warm.targets.data) < len(targets.data) and not task.plan.holds_ep_sites:
        targets, task = with_sites_from(warm.member, targets), task.with_plan(has_warm_sites=True)
    fit = Fit.begin(spec, targets, solver, warm.fit if warm else None, task.plan.method == "fixed")
    fit = effort.with_tuning_solver(fit, task.options)
    with progress.task("Tuning"):
        fit = (tune_and_check if task.options.is_plain else tune)(fit, task.plan).settled()
    return Tuned(fit.targets, ProcessMember.of(fit, fit.theta), fit)


def with_sites_from(pilot: KernelMember, targets: Targets) -> Targets:
    """One undamped EP iteration, with the pilot's predictions for cavities."""
    data, unique, at = targets.data, targets.unique, targets.unique.ep_sites
    if not len(at):
        return targets
    rows = unique.rows[at]
    mean, variance, noise = pilot.moments(data.matrix[rows])
    variance = variance + noise / data.precision[rows] + unique.known[at]
    vague = replace(unique, site_variances=np.where(unique.site_variances, np.inf, 0))
    return Targets(data, *targets.likelihood.ep_update(data, vague, mean, variance))


def retuned(task: Task, tuned: Tuned) -> Tuned:
    """By cross validation or sampling, from the likelihood's optimum."""
    fit = tune(tuned.fit, replace(task.plan, starts=1, holds_ep_sites=True))
    return replace(tuned, member=ProcessMember.of(fit, fit.theta), fit=fit)
