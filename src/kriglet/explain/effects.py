"""Which inputs matter, and what each one does."""

import numpy as np
import pandas as pd

from kriglet.encoding.design import common_levels
from kriglet.encoding.encoder import TableEncoder, find_column
from kriglet.gp.kernels import Stationary
from kriglet.members.inputs import View
from kriglet.members.member import Member
from kriglet.members.model import Model
from kriglet.runtime.arrays import Floats, spread_sample

_SHUFFLED_ROWS = 200
_GRID_POINTS = 60
_MOST_LEVELS = 30


def importances(model: Model, encoder: TableEncoder) -> pd.DataFrame:
    """How far predictions move when each input alone is shuffled, in the response's units."""
    sample = model.data.matrix[spread_sample(len(model.data), _SHUFFLED_ROWS)]
    order = np.random.default_rng(0).permutation(len(sample))
    donors = np.empty_like(sample)
    donors[order] = sample[np.roll(order, 1)]
    copies = np.repeat(sample[None], sample.shape[1] + 1, axis=0)
    for column in range(sample.shape[1]):
        copies[column + 1, :, column] = donors[:, column]
    predictions = model.medians(copies.reshape(-1, sample.shape[1])).reshape(len(copies), -1)
    moves = np.sqrt(np.mean((predictions[1:] - predictions[0]) ** 2, axis=1) / 2)
    table = pd.DataFrame(
        {
            "input": [column.name for column in encoder.columns],
            "kind": [column.kind for column in encoder.columns],
            "importance": moves,
            "length_scale": _length_scales(model.members[0], len(encoder.columns)),
        }
    )
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def effect_of(model: Model, encoder: TableEncoder, wanted: str | int, level: float) -> pd.DataFrame:
    name = encoder.names[find_column(wanted, encoder.names, "effect")]
    if name in encoder.left_out:
        raise ValueError(f"the model does not use {name!r}, which is {encoder.left_out[name]}")
    position = [column.name for column in encoder.columns].index(name)
    matrix, column = model.data.matrix, encoder.columns[position]
    typical = [
        common_levels(values, 1)[0] if is_category else np.nanmedian(values)
        for values, is_category in zip(matrix.T, encoder.is_category, strict=True)
    ]
    grid = _grid(matrix[:, position], column.kind)
    rows = np.tile(typical, (len(grid), 1))
    rows[:, position] = grid
    function = model.distribution(rows, include_noise=False)
    lower, upper = function.interval(level)
    return pd.DataFrame(
        {"value": column.decode(grid), "mean": function.mean, "lower": lower, "upper": upper}
    )


def _grid(values: Floats, kind: str) -> Floats:
    if kind == "category":
        return common_levels(values, _MOST_LEVELS)
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= 2:
        return distinct
    # Dates need a grid fine enough to show their seasons.
    return np.linspace(distinct[0], distinct[-1], _GRID_POINTS * (10 if kind == "date" else 1))


def _length_scales(member: Member, inputs: int) -> Floats:
    """Each numeric input's length scale in the first stationary term, in its own units or days."""
    scales = np.full(inputs, np.nan)
    smooth = next((leaf for leaf in member.kernel.leaves() if isinstance(leaf, Stationary)), None)
    if smooth is None:
        return scales
    by_column = np.full(member.inputs(member.data.matrix[:1]).shape[1], np.nan)
    by_column[smooth.active(len(by_column))] = smooth.length_scale
    numeric = member.inputs.filler.numeric
    if isinstance(member.inputs, View):
        scales[numeric] = by_column[numeric] / [
            ramp.slope or np.nan for ramp in member.inputs.ramps
        ]
    else:
        scales[numeric] = by_column[: len(numeric)]
    return scales
