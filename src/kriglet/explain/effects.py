"""Which inputs matter, and what each one does."""

import numpy as np
import pandas as pd

from kriglet.encoding.design import common_levels, typical_row
from kriglet.encoding.encoder import TableEncoder
from kriglet.explain.probes import along
from kriglet.gp.kernels import Stationary
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.model import Model
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats, blocks, spread_sample

# Each input is shuffled in 200 rows; in a wide table in fewer, since every row is dearer too.
_SHUFFLED_ROWS = 10, 200
_SHUFFLED_IN_ALL = 20_000
_CELLS_AT_ONCE = 500_000
_GRID_POINTS = 60
_MOST_LEVELS = 30
_MOST_CURVES = 4


def importances(model: Predictor, encoder: TableEncoder) -> pd.DataFrame:
    """Permutation importance, in the response's units: √(mean((f(x′) − f(x))²) / 2).

    Here x′ is the row x with that one input taken from another row.
    """
    width = len(encoder.columns)
    count = int(np.clip(_SHUFFLED_IN_ALL // width, *_SHUFFLED_ROWS))
    sample = model.data.matrix[spread_sample(len(model.data), count)]
    order = np.random.default_rng(0).permutation(len(sample))
    donors = np.empty_like(sample)
    donors[order] = sample[np.roll(order, 1)]  # no row is its own
    usual, moves = model.typical(sample), np.empty(width)
    for part in blocks(width, _CELLS_AT_ONCE // sample.size):
        is_shuffled = np.arange(width)[part, None, None] == np.arange(width)
        shuffled = model.typical(np.where(is_shuffled, donors, sample).reshape(-1, width))
        changes = shuffled.reshape(-1, len(sample)) - usual
        moves[part] = np.sqrt(np.mean(changes**2, axis=1) / 2)
    table = pd.DataFrame(
        {
            "input": encoder.in_use,
            "kind": [column.kind for column in encoder.columns],
            "importance": moves,
            "length_scale": length_scales(model.parts[-1], width),
        }
    )
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def effect_of(
    model: Predictor,
    encoder: TableEncoder,
    wanted: str | int,
    level: float,
    by: str | int | None = None,
) -> pd.DataFrame:
    """The function along one input; `by` another, a curve for each of a few values of that."""
    matrix, position = model.data.matrix, encoder.position(wanted, "effect")
    typical = typical_row(matrix, encoder.is_category)
    column = encoder.columns[position]
    rows = along(typical[None], position, _grid(matrix[:, position], column.kind))
    settings = {}
    if by is not None:
        if (other := encoder.position(by, "effect")) == position:
            raise ValueError(f"effect: by must be another input than {column.name!r}")
        rows = along(rows, other, _few_values(matrix[:, other], encoder.columns[other].kind))
        settings["by"] = encoder.columns[other].decode(rows[:, other])
    function = model.distribution(Rows.typical(rows), include_noise=False)
    lower, upper = function.interval(level)
    curve = {"mean": function.mean, "lower": lower, "upper": upper}
    return pd.DataFrame({"value": column.decode(rows[:, position])} | settings | curve)


def _few_values(values: Floats, kind: str) -> Floats:
    """The commonest levels, or a low, a middling and a high value."""
    if kind == "category":
        return common_levels(values, _MOST_CURVES)
    values = values[~np.isnan(values)]
    few = np.unique(np.quantile(values, [0.1, 0.5, 0.9], method="nearest"))
    return few if len(few) > 1 else np.unique([values.min(), values.max()])


def _grid(values: Floats, kind: str) -> Floats:
    if kind == "category":
        return common_levels(values, _MOST_LEVELS)
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= 2:
        return distinct
    # Dates need a grid fine enough to show their seasons.
    grid = np.linspace(distinct[0], distinct[-1], _GRID_POINTS * (10 if kind == "date" else 1))
    # No house has 2.4 bedrooms.
    return np.unique(grid.round()) if np.all(distinct % 1 == 0) else grid


def length_scales(model: Model, inputs: int) -> Floats:
    """Each number's length scale, in its own units or days, in the heaviest stationary term."""
    scales = np.full(inputs, np.nan)
    for _, member in model.stack.kernel_members:
        terms = [leaf for leaf in member.kernel.leaves() if isinstance(leaf, Stationary)]
        if not terms:
            continue
        by_column = np.full(member.inputs(model.data.matrix[:1]).shape[1], np.nan)
        by_column[terms[0].active(len(by_column))] = terms[0].length_scale
        if (own := member.inputs.in_own_units(by_column)) is not None:
            scales[model.imputer.filler.numeric] = own
            break
    return scales
