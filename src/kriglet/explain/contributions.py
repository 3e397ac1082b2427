"""Each prediction as a baseline and one Shapley value an input, by sampling permutations.

A walk goes from a background row, its start, to the row that is explained, and changes the inputs
one by one in a random order. An input's value is the mean step that the prediction takes when that
input changes. `ranks` holds each input's place in each start's order.
"""

import numpy as np
import pandas as pd

from kriglet.encoding.encoder import TableEncoder
from kriglet.explain.background import representative_rows
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.predictor import Predictor
from kriglet.runtime import progress
from kriglet.runtime.arrays import Bools, Floats, Ints, blocks
from kriglet.runtime.threads import serial_blas

# A row gets about this many steps, on two walks from each of so many training rows.
_STEPS = 1000
_STARTS = 12, 64
# However wide the table, so many of its inputs step from every start.
_FEWEST_LARGE = 12
_CELLS_AT_ONCE = 1_000_000


def contribution_table(model: Predictor, encoder: TableEncoder, rows: Rows) -> pd.DataFrame:
    baselines, values = contributions(model, encoder.is_category, rows)
    table = encoder.by_column(values).rename(columns={"baseline": "baseline (input)"})
    table.insert(0, "baseline", baselines)
    return table


@serial_blas()
def contributions(model: Predictor, is_category: Bools, rows: Rows) -> tuple[Floats, Floats]:
    """Each row's baseline and its inputs' contributions, which sum to its expected response."""
    width = len(is_category)
    starts = representative_rows(model, is_category, int(np.clip(_STEPS // (2 * width), *_STARTS)))
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(width), (len(starts), 1)), axis=1)
    baselines, slopes = _baselines(model, starts, rows.exposure)
    values = np.empty(rows.matrix.shape)
    parts = blocks(len(values), _CELLS_AT_ONCE // (_STEPS * width))
    with progress.task("Explaining", len(parts)) as advance:
        for part in parts:
            own = rows.take(part)
            matrix = model.parts[0].imputer.typical(own).matrix
            steps = _sampled_steps(model, matrix, starts, ranks)
            gaps = model.mean(own, True) - baselines[part]
            values[part] = _summing_to(gaps, slopes[part, None, None] * steps)
            advance()
    return baselines, values


def _baselines(model: Predictor, starts: Floats, exposure: Floats) -> tuple[Floats, Floats]:
    """At each exposure: the starts' mean prediction, and its slope in their typical response."""
    distinct, of_row = np.unique(exposure, return_inverse=True)
    expected = np.empty((len(distinct), len(starts)))
    for part in blocks(len(distinct), _CELLS_AT_ONCE // starts.size):
        own = distinct[part]
        rows = Rows(np.tile(starts, (len(own), 1)), np.repeat(own, len(starts)))
        expected[part] = model.mean(rows, True).reshape(len(own), -1)
    typical = model.typical(starts)
    slopes = expected.std(axis=1) / (typical.std() or np.inf)
    return expected.mean(axis=1)[of_row], slopes[of_row]


def _sampled_steps(model: Predictor, matrix: Floats, starts: Floats, ranks: Ints) -> Floats:
    """By row, walk and input, steps whose mean over the walks estimates the Shapley value.

    A wide table cannot afford every input's step from every start, so this is two-phase sampling.
    Each input first steps from two starts, at the quartiles of its values. Only the inputs with
    the largest steps then go on to the other starts. Each step is weighted by the inverse of the
    share that was taken.
    """
    differs = ~_is_same(matrix[:, None], starts)
    if 2 * starts.size <= _STEPS:
        return _antithetic_steps(model, matrix, starts, ranks, differs)

    counts, by_value = differs.sum(axis=1, keepdims=True), starts.argsort(axis=0)[None]
    value_ranks = np.take_along_axis(differs, by_value, axis=1).cumsum(axis=1) - 1
    value_ranks = np.take_along_axis(value_ranks, by_value.argsort(axis=1), axis=1)
    first = differs & ((value_ranks == counts // 4) | (value_ranks == 3 * counts // 4))
    steps = _antithetic_steps(model, matrix, starts, ranks, first)

    spare = _STEPS - 4 * matrix.shape[1]
    affordable = max(spare // (2 * len(starts)), _FEWEST_LARGE)
    sizes = abs(steps).sum(axis=1, keepdims=True) * counts
    is_large = (-sizes).argsort(axis=2).argsort(axis=2) < affordable
    second = differs & ~first & is_large
    steps += _antithetic_steps(model, matrix, starts, ranks, second)
    return steps * counts / np.maximum((first | second).sum(axis=1, keepdims=True), 1)


def _antithetic_steps(
    model: Predictor, matrix: Floats, starts: Floats, ranks: Ints, is_taken: Bools
) -> Floats:
    """A walk from each start and its reverse, which share out an interaction of two inputs exactly.

    The inputs whose steps are not taken all change before the one, and after the other.
    """
    ends, starts = np.broadcast_arrays(matrix[:, None], starts)
    forward = _steps(model, np.where(is_taken, starts, ends), ends, ranks)
    reverse = _steps(model, starts, np.where(is_taken, ends, starts), ranks.shape[1] - 1 - ranks)
    return np.hstack([forward, reverse])


def _steps(model: Predictor, starts: Floats, ends: Floats, ranks: Ints) -> Floats:
    """By row, start and input, the step in the typical response when that input changes."""
    orders = ranks.argsort(axis=1)[None]
    changes_in_order = np.take_along_axis(~_is_same(starts, ends), orders, axis=2)
    is_new = np.pad(changes_in_order, ((0, 0), (0, 0), (1, 0)), constant_values=True)
    row, start, taken = np.nonzero(is_new)
    values_on_the_way = np.empty(len(row))
    for part in blocks(len(row), _CELLS_AT_ONCE // ranks.shape[1]):
        walks, is_changed = (row[part], start[part]), ranks[start[part]] < taken[part, None]
        values_on_the_way[part] = model.typical(np.where(is_changed, ends[walks], starts[walks]))
    steps = np.zeros(is_new.shape)
    steps[is_new] = np.diff(values_on_the_way, prepend=0)
    return np.take_along_axis(steps, ranks[None] + 1, axis=2)


def _is_same(first: Floats, second: Floats) -> Bools:
    return (first == second) | (np.isnan(first) & np.isnan(second))


def _summing_to(gaps: Floats, steps: Floats) -> Floats:
    """The mean steps, with whatever they leave of the `gaps` shared out by the steps' sizes.

    The walks follow the typical response, which can be far quicker than the expected one.
    The two differ where variance or skew lifts one row's mean more than another's.
    """
    values, sizes = steps.mean(axis=1), abs(steps).mean(axis=1)
    sizes[~sizes.any(axis=1)] = 1
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    return values + shares * (gaps - values.sum(axis=1))[:, None]
