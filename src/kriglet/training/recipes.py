"""What to fit: a map of the inputs, a kernel on its columns, and a noise level."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kriglet.encoding.blanks import BlankFiller
from kriglet.encoding.design import Design, common_levels
from kriglet.encoding.encoder import TableEncoder, find_column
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
from kriglet.gp.kernels.params import LogNormal, Param, Setting
from kriglet.gp.kernels.trends import Curves, LevelEffects, Seasons, Trend
from kriglet.members.inputs import PERIODS, View
from kriglet.members.member import InputMap
from kriglet.runtime.arrays import Floats, spread_sample

_MOST_LEVEL_EFFECTS = 600
# Views that differ by less than this, in sds of every input, would give the same model twice.
_ALIKE = 0.05
_SMALL_ROWS = 3000
_ROWS_PER_INPUT = 200


@dataclass(frozen=True)
class Recipe:
    inputs: InputMap
    kernel: Kernel
    noise: Setting


def plain_recipe(kernel: Kernel, noise: Setting, encoder: TableEncoder, design: Design) -> Recipe:
    """The user's kernel on the inputs as given, its columns found in the design."""
    in_use = [column.name for column in encoder.columns]

    def locate(leaf: Kernel) -> Kernel:
        if leaf.columns is None:
            return leaf
        positions = []
        for wanted in [leaf.columns] if isinstance(leaf.columns, str | int) else leaf.columns:
            name = encoder.names[find_column(wanted, encoder.names, "the kernel's columns")]
            if name in encoder.left_out:
                raise ValueError(f"the kernel's column {name!r} is {encoder.left_out[name]}")
            positions += np.flatnonzero(design.sources == in_use.index(name)).tolist()
        return replace(leaf, columns=tuple(positions))

    return Recipe(design, kernel.map_leaves(locate), noise)


def default_recipes(encoder: TableEncoder, matrix: Floats, filler: BlankFiller) -> list[Recipe]:
    """The default kernel on standardised inputs, and on their ranks where those differ.

    A small table also gets it with all inputs treated alike, which cannot overfit their relevance.
    """
    cycles = _cycles(encoder, matrix)
    views = [View.learn(filler, matrix, cycles, ranked) for ranked in (False, True)]
    if _nearly_alike(views[0], views[1], matrix):
        del views[1]
    recipes = [Recipe(view, _default_kernel(view, encoder, matrix), _around(0.3)) for view in views]
    rows, inputs = matrix.shape
    if inputs > 1 and rows <= min(_ROWS_PER_INPUT * inputs, _SMALL_ROWS):
        recipes.append(replace(recipes[-1], kernel=recipes[-1].kernel.map_leaves(_inputs_alike)))
    return recipes


def smooth_variant(recipe: Recipe) -> Recipe:
    """A default recipe for simulators: infinitely smooth, with room for no noise at all."""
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
    return Recipe(recipe.inputs, Sum((smooth, *trends)), _around(0.01, 3.0))


def _default_kernel(view: View, encoder: TableEncoder, matrix: Floats) -> Kernel:
    """For a response of sd 1. The priors expect each input to matter less, the more there are."""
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
    if view.cycles:
        turns = matrix.shape[1] + len(blanks) + np.arange(len(view.cycles))
        kernel += Seasons(_around(0.05, 2.0), columns=tuple(turns.tolist()), ard=True)
    return kernel


def _inputs_alike(leaf: Kernel) -> Kernel:
    return replace(leaf, ard=False) if isinstance(leaf, Stationary | Trend) else leaf


def _nearly_alike(standard: View, ranked: View, matrix: Floats) -> bool:
    sample = matrix[spread_sample(len(matrix), 2000)]
    return bool(np.all(np.std(standard(sample) - ranked(sample), axis=0) < _ALIKE))


def _around(center: float, spread: float = 1.2) -> Param:
    return Param(center, prior=LogNormal(np.log(center), spread))


def _cycles(encoder: TableEncoder, matrix: Floats) -> tuple[tuple[int, float], ...]:
    """The calendar's periods that each date column is long enough and fine enough to show."""
    cycles = []
    for position, column in enumerate(encoder.columns):
        days = np.unique(matrix[:, position]) if column.kind == "date" else np.empty(0)
        days = days[~np.isnan(days)]
        for period in PERIODS:
            if (
                len(days) > 3
                and np.ptp(days) > 1.5 * period
                and np.quantile(np.diff(days), 0.1) < 0.6 * period
            ):
                cycles.append((position, period))
    return tuple(cycles)
