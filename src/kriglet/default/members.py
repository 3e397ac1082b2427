"""The members that a table gets, with their priors, which are for a latent scale of sd 1."""

from dataclasses import replace
from typing import Any

import numpy as np

from kriglet.default.task import Task
from kriglet.default.views import views
from kriglet.encoding.design import common_levels
from kriglet.gp.fit import Recipe
from kriglet.gp.kernels import (
    Constant,
    Exponential,
    Kernel,
    Linear,
    Matern,
    SquaredExponential,
    Stationary,
    Sum,
)
from kriglet.gp.kernels.params import LogNormal, Param
from kriglet.gp.kernels.trends import Curves, LevelEffects, Seasons, Trend
from kriglet.gp.maps.features import CalendarDay, Cycle, Departure
from kriglet.gp.maps.projection import Projection
from kriglet.gp.maps.view import View
from kriglet.gp.noise import Noise
from kriglet.runtime.arrays import Floats

SMOOTH = "a perfectly smooth function"

# Each level's effect is a column of the trend, which both solvers hold densely.
_MOST_LEVEL_EFFECTS = 600
# Up to these sizes, the relevance of each input is uncertain enough to be worth hedging.
_SMALL_ROWS = 3000
_ROWS_PER_INPUT = 200


def recipes(task: Task) -> list[Recipe]:
    """The default kernel on each view, and hedges. The first recipe is used to make the choices."""
    noise = Noise(blanks=tuple(task.filler.flagged.tolist()))
    further_sd = Param(prior=LogNormal(np.log(0.1), 2.0))
    found = [
        Recipe(name, view, _kernel(view, task), _around(0.3), noise, further_sd)
        for name, view in views(task).items()
    ]
    rows, inputs = task.data.matrix.shape
    if inputs > 1 and rows <= min(_ROWS_PER_INPUT * inputs, _SMALL_ROWS):
        alike = found[-1].kernel.map_leaves(_inputs_alike)
        found.append(replace(found[-1], name="all inputs treated alike", kernel=alike))
    if task.wishes.is_noise_free:
        return [replace(each, noise_sd=Param(0.0, fixed=True), noise=Noise()) for each in found]
    return found


def main_effects(recipe: Recipe) -> Recipe:
    """The trends alone, which is a generalised additive model, for tables with no interactions."""
    trends = tuple(term for term in Sum.parts(recipe.kernel) if isinstance(term, Trend))
    return replace(recipe, name="main effects alone", kernel=Sum(trends))


def projected(recipe: Recipe, projection: Projection, matrix: Floats) -> Recipe:
    """The recipe with its smooth part along the projection's axes, in place of the numbers."""
    smooth, *others = Sum.parts(recipe.kernel)
    assert isinstance(smooth, Stationary)
    width, numbers = projection(matrix[:1]).shape[1], projection.view.varying
    kept = np.setdiff1d(smooth.active(width), numbers).tolist()
    columns = (*kept, *range(width - projection.axes.shape[1], width))
    smooth = replace(smooth, columns=columns, length_scale=_around(2 * len(columns) ** 0.5, 1.3))
    kernel = Sum((smooth, *others))
    return replace(recipe, name="learned directions", inputs=projection, kernel=kernel)


def smooth_variant(recipe: Recipe) -> Recipe:
    """For simulators: infinitely smooth, with room for no noise at all."""
    rough, *others = Sum.parts(recipe.kernel)
    assert isinstance(rough, Matern)
    smooth = SquaredExponential(
        amplitude=_around(1.0, 2.0),
        length_scale=_around(rough.length_scale.value, 2.0),
        columns=rough.columns,
        codes=rough.codes,
        ard=True,
    )
    trends = [term for term in others if not isinstance(term, Exponential | Curves)]
    noise_sd = recipe.noise_sd if recipe.noise_sd.fixed else _around(0.01, 3.0)
    return replace(recipe, name=SMOOTH, kernel=Sum((smooth, *trends)), noise_sd=noise_sd)


def _kernel(view: View, task: Task) -> Kernel:
    """The priors expect each input to matter less, the more there are."""
    encoder, matrix = task.encoder, task.data.matrix
    codes = np.flatnonzero(encoder.is_category).tolist()
    blanks = matrix.shape[1] + np.arange(len(view.filler.flagged))
    numbers = [*view.varying.tolist(), *blanks.tolist()]
    inputs = tuple(sorted(numbers + codes)) or (0,)
    root = np.sqrt(len(inputs))
    shared: dict[str, Any] = {"columns": inputs, "codes": tuple(codes), "ard": True}
    kernel = (
        Matern(amplitude=_around(1.0), length_scale=_around(2 * root, 1.3), **shared)
        + Exponential(amplitude=_around(0.5), length_scale=_around(3 * root**2, 1.3), **shared)
        + Constant(Param(1.0, fixed=True))
    )
    if numbers:
        kernel += Linear(_around(0.3 / root, 0.8), columns=tuple(numbers), ard=True)
    # Curves level off beyond the data, which would hold back a forecast.
    curved = tuple(each for each in view.varying.tolist() if encoder.columns[each].kind == "number")
    if curved and len(inputs) > 1:
        kernel += Curves(_around(0.3 / root, 1.0), columns=curved, ard=True)
    if codes:
        most = max(_MOST_LEVEL_EFFECTS // len(codes), 10)
        levels = tuple(common_levels(matrix[:, code], min(most, 150)) for code in codes)
        kernel += LevelEffects(
            _around(0.3 / root, 0.8), columns=tuple(codes), levels=levels, ard=True
        )
    if turns := view.positions(Cycle, matrix.shape[1]):
        kernel += Seasons(_around(0.05, 2.0), columns=turns, ard=True)
    if days := view.positions(CalendarDay, matrix.shape[1]):
        every_day = (np.arange(12 * 31.0),) * len(days)
        kernel += LevelEffects(_around(0.05, 2.0), columns=days, levels=every_day, ard=True)
    if unvaried := view.positions(Departure, matrix.shape[1]):
        # Nothing is known of an input that never varied: it may matter as much as all the rest.
        kernel += Linear(Param(1.0, fixed=True), columns=unvaried)
    return kernel


def _inputs_alike(leaf: Kernel) -> Kernel:
    return replace(leaf, ard=False) if isinstance(leaf, Stationary | Trend) else leaf


def _around(center: float, spread: float = 1.2) -> Param:
    return Param(center, prior=LogNormal(np.log(center), spread))
