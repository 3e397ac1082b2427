"""The two whole procedures: the plain model of a user's kernel, and the default model."""

from dataclasses import replace

import numpy as np

from kriglet.distributions.transforms import Transform
from kriglet.encoding.blanks import BlankFiller
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import Solver
from kriglet.members.model import Model
from kriglet.observations.dataset import Dataset
from kriglet.observations.noise import Noise
from kriglet.observations.warping import candidates
from kriglet.runtime import progress
from kriglet.runtime.arrays import Ints, spread_sample
from kriglet.training.blending import calibrated, mixture
from kriglet.training.choices import (
    Trial,
    reread,
    screened,
    with_best_smoothness,
    with_best_transform,
    with_uneven_noise,
)
from kriglet.training.fit import Fit, Reading
from kriglet.training.recipes import Recipe
from kriglet.training.tunings import Plan, climb, tune

_PILOT_ROWS = 400
_FEW = 8
_PILOT_PLAN = Plan(tolerance=0.5)


def train_plain(
    recipe: Recipe,
    data: Dataset,
    transform: Transform,
    filler: BlankFiller,
    solver: Solver,
    plan: Plan,
) -> tuple[Model, Fit]:
    reading = Reading(data, transform, Noise(), np.zeros(len(data), dtype=bool))
    with progress.task("Tuning"):
        fit = tune(Fit.begin(recipe, reading, solver, all_fixed=plan.method == "fixed"), plan)
    return mixture([fit.settled()], np.ones(1), filler), fit


def train_default(
    recipes: list[Recipe],
    data: Dataset,
    curve: Transform | None,
    filler: BlankFiller,
    solver: Solver,
    plan: Plan,
    screen: bool,
) -> tuple[Model, Fit]:
    """Make the choices on a small pilot, tune each recipe on all rows, then blend and calibrate.

    Without a `curve`, the response's transform is among the choices.
    """
    noise = Noise(blanks=tuple(filler.flagged.tolist()))
    reading = reread(Reading(data, curve or Transform(), noise, np.zeros(len(data), dtype=bool)))
    quick = replace(plan, method="likelihood")
    with progress.task("Fitting", len(recipes) + 2) as advance:
        rows = _pilot_rows(data)
        pilot = Trial(_pilot_fit(recipes[0], reread(reading.take(rows))), filler)
        pilot = screened(pilot, _PILOT_PLAN) if screen else pilot
        pilot = with_best_smoothness(pilot, _PILOT_PLAN)
        if curve is None:
            curves = candidates(np.delete(data.y, rows[pilot.fit.reading.wild]))
            pilot = with_best_transform(pilot, curves, _PILOT_PLAN, screen)
        chosen = with_uneven_noise(pilot, _PILOT_PLAN).fit
        advance()

        wild = reading.wild.copy()
        wild[rows] = chosen.reading.wild
        reading = reread(
            replace(reading, noise=chosen.reading.noise), chosen.reading.transform, wild
        )
        first = Trial(climb(Fit.begin(chosen.recipe, reading, solver, chosen), quick), filler)
        first = screened(first, quick) if screen else first
        fits, reading = [first.fit], first.fit.reading
        advance()

        for recipe in recipes[1:]:
            warm = _pilot_fit(recipe, reading.take(rows)) if len(data) > 2 * len(rows) else None
            fits.append(climb(Fit.begin(recipe, reading, solver, warm), quick))
            advance()
        if plan.method != "likelihood":
            fits = [tune(fit, replace(plan, starts=1)) for fit in fits]
        return calibrated([fit.settled() for fit in fits], filler, first.errors), fits[0]


def _pilot_rows(data: Dataset) -> Ints:
    """A sample, with any few negative responses, which unless wild rule out every transform."""
    negative = np.flatnonzero(data.y < 0)
    sample = spread_sample(len(data), _PILOT_ROWS)
    return np.union1d(sample, negative) if len(negative) <= _FEW else sample


def _pilot_fit(recipe: Recipe, reading: Reading) -> Fit:
    return climb(Fit.begin(recipe, reading, ExactSolver()), _PILOT_PLAN)
