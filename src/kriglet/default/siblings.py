"""The processes that join the first: all are tried on the pilot, and the best on every row."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kriglet.default import effort, members, places
from kriglet.default.directions import projection
from kriglet.default.members import Recipes
from kriglet.default.pilot import pilot_rows, pilot_task
from kriglet.default.task import Task
from kriglet.default.trials import Trial
from kriglet.default.views import LOGS, RANKS
from kriglet.default.weights import stack_weights
from kriglet.gp.fit import Fit, Recipe
from kriglet.gp.maps.projection import Projection
from kriglet.gp.maps.view import View
from kriglet.gp.methods import TuningPlan, climb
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


def siblings(first: Trial, recipes: Recipes) -> list[Sibling]:
    """Tuned to the first's targets, under the noise that it settled on. Its variants lead."""
    task, own = first.task, first.fit.recipe
    if own.name == members.SMOOTH:  # the usual kernel then hedges it
        recipes = recipes._replace(rivals=[recipes.first, *recipes.rivals])
    offered = [*recipes.rivals, *_projected(first, recipes)]
    variants, rivals = (
        [replace(recipe, noise=own.noise, noise_sd=own.noise_sd) for recipe in listed]
        for listed in (recipes.variants, offered)
    )
    if task.axes.coordinates and not _has_inputs(task, recipes):
        directional = _on_pilot(first, places.in_all_directions(own, task)).fit
        variants.append(places.stretched(own, directional))
    jobs: list[tuple[Recipe, Fit | None]] = [(recipe, first.fit) for recipe in variants]
    if len(task.data) > _MOST_AUDITIONED_ROWS:
        jobs += [(recipe, None) for recipe in rivals if isinstance(recipe.inputs, Projection)]
    elif rivals and len(task.data) > _ALL_SIBLINGS_ROWS:
        jobs += [(warm.recipe, warm) for warm in _auditioned(first, rivals)]
    else:
        jobs += [(recipe, None) for recipe in rivals]
    found = map_threads(partial(_tuned, first), jobs)
    if task.wishes.is_noise_free or own.name == members.SMOOTH or not _has_inputs(task, recipes):
        return found
    effects = members.main_effects(own)
    # With no local part, this solver is exact, and takes no time.
    start = Fit.begin(effects, first.fit.targets, NeighborSolver())
    return [*found, _sibling(climb(start, _plan(first), rounds=1, revise=False), task.holdout)]


def _has_inputs(task: Task, recipes: Recipes) -> bool:
    """Whether there are any besides a time and a place."""
    return bool(recipes.rivals or not task.axes.columns)


def _projected(first: Trial, recipes: Recipes) -> list[Recipe]:
    if not _has_inputs(first.task, recipes):
        return []
    usual = recipes.rivals[0] if first.task.axes.columns else recipes.first
    recipe = next((each for each in recipes.rivals if each.name == LOGS), usual)
    assert isinstance(recipe.inputs, View)
    matrix = first.task.data.matrix
    found = projection(first.member, recipe.inputs, matrix)
    return [members.projected(recipe, found, matrix)] if found else []


def _auditioned(first: Trial, rivals: list[Recipe]) -> list[Fit]:
    """The rivals that earn most weight beside the first on the pilot's rows, as tuned there."""
    most = 2 if len(first.task.data) <= _TWO_SIBLINGS_ROWS else 1
    if most == 1 and any(each.name == LOGS for each in rivals):
        # Ranks flatten the tails, which a pilot has too few rows to miss.
        rivals = [each for each in rivals if each.name != RANKS]
    recipes = [first.fit.recipe, *rivals]
    fits, tried = zip(*map_threads(partial(_on_pilot, first), recipes), strict=True)
    weights = stack_weights(fits, tried, Holdout(np.arange(len(fits[0].targets.data))))[1:]
    return [fits[1 + at] for at in np.argsort(-weights)[:most] if weights[at]]


def _on_pilot(first: Trial, recipe: Recipe) -> Sibling:
    targets = first.fit.targets.take(pilot_rows(first.task))
    plan = replace(pilot_task(first.task).plan, method="likelihood")
    fit = climb(Fit.begin(recipe, targets, ExactSolver()), plan, revise=False)
    return Sibling(fit, ProcessMember.of(fit, fit.theta))


def _tuned(first: Trial, job: tuple[Recipe, Fit | None]) -> Sibling:
    targets, (recipe, warm) = first.fit.targets, job
    start = Fit.begin(recipe, targets, effort.solver_for(targets, first.task.wishes), warm)
    return _sibling(climb(start, _plan(first), revise=False).settled(), first.task.holdout)


def _plan(first: Trial) -> TuningPlan:
    plan = first.task.plan
    return replace(plan, method="likelihood", tolerance=effort.SIBLING_TOLERANCE * plan.tolerance)


def _sibling(fit: Fit, holdout: Holdout) -> Sibling:
    member = ProcessMember.of(fit, fit.theta)
    member.held_out(holdout)  # now, while a thread is to be had
    return Sibling(fit, member)
