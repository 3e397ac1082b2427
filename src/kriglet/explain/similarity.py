"""The training rows that are most like a new one, in the inputs that the model cares about.

Each input is measured by how far it moves the model's latent function, so an idle one counts for
next to nothing, whatever its units, and one that matters only in part of its range counts there.
"""

from collections.abc import Callable

import numpy as np

from kriglet.encoding.design import common_levels
from kriglet.explain.probes import along
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample
from kriglet.runtime.threads import serial_blas

_PROBED_ROWS = 16
_KNOTS = 17
_CODE_LENGTH = 8
# An idle input still settles ties, by this share of the latent function's sd.
_LEAST_DISTANCE = 1e-3

# From an input's values to coordinates, in which distance is Euclidean.
Embedding = Callable[[Floats], Floats]


@serial_blas()
def similar_rows(model: Predictor, is_category: Bools, matrix: Floats, count: int) -> Ints:
    """Positions, the nearest first. Lone extremes are left out, as they are from the curve."""
    kept = np.delete(np.arange(len(model.data)), model.outliers.rows)
    if count > len(kept):
        raise ValueError(f"k is {count:,}, but the model leans on only {len(kept):,} rows")
    fill = model.parts[0].imputer.filler.fill
    known = fill(model.data.matrix[kept])
    probes = known[spread_sample(len(known), _PROBED_ROWS)]
    least = _LEAST_DISTANCE * (float(_latent(model, probes).std(axis=0).max()) or 1.0)
    embeddings = [
        (_of_levels if is_category[position] else _of_numbers)(model, probes, position, each, least)
        for position, each in enumerate(known.T)
    ]

    def embedded(rows: Floats) -> Floats:
        return np.column_stack(
            [embed(each) for embed, each in zip(embeddings, rows.T, strict=True)]
        )

    from sklearn.neighbors import NearestNeighbors  # predicting does without it

    search = NearestNeighbors(n_neighbors=count).fit(embedded(known))
    return kept[search.kneighbors(embedded(fill(matrix)), return_distance=False)]


def _of_numbers(
    model: Predictor, probes: Floats, position: int, values: Floats, least: float
) -> Embedding:
    """The latent function's total variation up to a value, as a root mean square over `probes`."""
    knots = np.unique(np.quantile(values, np.linspace(0, 1, _KNOTS), method="nearest"))
    heights = _latent(model, along(probes, position, knots)).reshape(len(knots), -1)
    steps = np.sqrt(np.mean(np.diff(heights, axis=0) ** 2, axis=1)) + least / len(knots)
    return lambda values: np.interp(values, knots, np.r_[0, steps.cumsum()])


def _of_levels(
    model: Predictor, probes: Floats, position: int, codes: Floats, least: float
) -> Embedding:
    """A level's effect, and a code that keeps it apart from other levels with the same effect."""
    common, count = common_levels(codes), int(model.data.matrix[:, position].max()) + 2
    heights = _latent(model, along(probes, position, common)).reshape(len(common), -1)
    heights -= heights.mean(axis=0)
    effects = np.zeros(count)
    effects[common.astype(int)] = heights.mean(axis=1)
    # These directions are at right angles if the levels are few, and otherwise nearly so.
    apart = np.linalg.qr(np.random.default_rng(0).normal(size=(count, _CODE_LENGTH)))[0]
    apart *= (heights.std() + least) / np.linalg.norm(apart, axis=1, keepdims=True) / np.sqrt(2)
    return lambda codes: np.c_[effects, apart].take(codes.astype(int), axis=0, mode="clip")


def _latent(model: Predictor, matrix: Floats) -> Floats:
    return np.column_stack([part.stack.mean(matrix) for part in model.parts])
