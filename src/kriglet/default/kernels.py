"""The default kernel for a table's inputs. Its priors are for a latent scale of sd 1."""

from collections.abc import Collection
from typing import Any

import numpy as np

from kriglet.default.task import Task
from kriglet.encoding.design import common_levels
from kriglet.gp.inputs.features import Cycle, Departure, Group, Occasions
from kriglet.gp.inputs.off_sale import OffSale
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.kernels import Constant, Exponential, Kernel, Linear, Matern
from kriglet.gp.kernels.params import Param, around
from kriglet.gp.kernels.trends import Curves, LevelEffects, Seasons

# Each level's effect is a column of the trend, which both solvers hold densely.
_MOST_LEVEL_EFFECTS = 600
# The more inputs, the less each is expected to do, and its finer waves are lost in the noise. So
# the curves share this many basis functions (`fit_times`: communities_crime).
_CURVE_FUNCTIONS, _HARMONICS = 400, (3, 8)
# Where places rise this far from their plane, in the frame's units, two numbers cannot tell them.
_CURVED_SURFACE = 0.1


def inputs_of(warped: WarpedInputs, task: Task, without: Collection[int] = ()) -> list[int]:
    """The columns that stand for inputs which vary."""
    blanks = task.data.matrix.shape[1] + np.arange(len(warped.filler.flagged))
    codes = [at for at, column in enumerate(task.encoder.columns) if len(column.levels) > 1]
    found = np.r_[warped.varying, blanks, codes]
    return np.setdiff1d(found, list(without)).astype(int).tolist()


def input_terms(warped: WarpedInputs, task: Task, without: Collection[int] = ()) -> list[Kernel]:
    """The priors expect each input to matter less, the more there are."""
    encoder, matrix = task.encoder, task.data.matrix
    inputs = inputs_of(warped, task, without) or [0]
    codes = [each for each in np.flatnonzero(encoder.is_category).tolist() if each in inputs]
    # A trend in a map's coordinates wins on single rows, and loses across gaps.
    numbers = [each for each in inputs if each not in (*codes, *task.axes.coordinates)]
    if task.axes.is_spherical and warped(matrix[:2000])[:, -1].std() > _CURVED_SURFACE:
        inputs.append(warped.places(matrix.shape[1])[-1])
    root = np.sqrt(len(inputs))
    shared: dict[str, Any] = {"columns": tuple(inputs), "codes": tuple(codes), "ard": True}
    terms: list[Kernel] = [
        Matern(amplitude=around(1.0), length_scale=around(2 * root, 1.3), **shared),
        Exponential(amplitude=around(0.5), length_scale=around(3 * root**2, 1.3), **shared),
    ]
    if numbers:
        terms.append(Linear(around(0.3 / root, 0.8), columns=tuple(numbers), ard=True))
    # Curves level off beyond the data, which would hold back a forecast.
    curved = [
        e for e in warped.varying.tolist() if e in numbers and encoder.columns[e].kind == "number"
    ]
    if curved and len(inputs) > 1:
        harmonics = int(np.clip(_CURVE_FUNCTIONS // len(curved), *_HARMONICS))
        size = around(0.3 / root, 1.0)
        terms.append(Curves(size, columns=tuple(curved), ard=True, harmonics=harmonics))
    if codes:
        most = min(max(_MOST_LEVEL_EFFECTS // len(codes), 10), 150)
        levels = tuple(common_levels(matrix[:, code], most) for code in codes)
        effect = around(0.3 / root, 0.8)
        terms.append(LevelEffects(effect, columns=tuple(codes), levels=levels, ard=True))
    return terms


def feature_terms(warped: WarpedInputs, task: Task, timed: int | None = None) -> list[Kernel]:
    """A level, and a term for each kind of feature, save the cycles of the `timed` column."""
    inputs = task.data.matrix.shape[1]
    terms: list[Kernel] = [Constant(Param(1.0, fixed=True))]
    if turns := [at for at, c in warped.placed(Cycle, inputs).items() if c.column != timed]:
        terms.append(Seasons(around(0.05, 2.0), columns=tuple(turns), ard=True))
    if days := warped.placed(Occasions, inputs):
        levels = tuple(np.arange(len(each.names), dtype=float) for each in days.values())
        terms.append(LevelEffects(around(0.5, 1.5), columns=tuple(days), levels=levels, ard=True))
    if launched := warped.placed(OffSale, inputs):
        terms.append(Linear(Param(3.0, fixed=True), columns=tuple(launched)))
    for at in warped.placed(Group, inputs):
        # Without a random effect, tuning would bend the function to tell the groups apart.
        codes = np.unique(warped(task.data.matrix)[:, at])
        terms.append(LevelEffects(around(0.1, 2.0), columns=(at,), levels=(codes,), ard=True))
    if unvaried := warped.placed(Departure, inputs):
        # Nothing is known of an input that never varied: it may matter as much as all the rest.
        terms.append(Linear(Param(1.0, fixed=True), columns=tuple(unvaried)))
    return terms
