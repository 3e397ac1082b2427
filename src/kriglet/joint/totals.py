"""Sums of predictions, with intervals that count the errors that rows have in common."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kriglet.encoding.axes import Axes
from kriglet.encoding.lattice import Lattice
from kriglet.gp.likelihoods.observations import Rows
from kriglet.joint.sampled import mean_correlations
from kriglet.joint.sums import Sums, quantiles_of
from kriglet.model.predictor import Predictor
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats, Ints, blocks, sum_by
from kriglet.runtime.threads import serial_blas

_BLOCK_ROWS = 10_000


@serial_blas()
def totals(
    model: Predictor,
    rows: Rows,
    labels: Ints,
    level: float,
    quantiles: Sequence[float] = (),
    average: bool = False,
) -> pd.DataFrame:
    """The sum of the new responses under each label from 0, or their average, with its spread.

    The sum `Σ wᵢ yᵢ` has the variance `Σ wᵢ² sᵢ² + r Σ_{i≠j} wᵢ sᵢ wⱼ sⱼ`, where r is the copula's
    mean correlation. Each weight w is 1, except in an average over cells of unequal areas.
    """
    mean, sd, log_zero = _moments(model, rows)
    sizes = np.bincount(labels).astype(float)
    areas = _cell_areas(model.axes, rows.matrix) if average else np.ones(len(labels))
    weights = areas * (sizes / sum_by(labels, areas))[labels]
    squares = sum_by(labels, (weights * sd) ** 2)
    products = sum_by(labels, weights * sd) ** 2 - squares
    correlations = mean_correlations(model, rows, sd, labels, weights)
    variance = np.maximum(squares + correlations * products, 0)
    outliers = model.outliers
    recurrence = outliers.chance * outliers.exposures(rows) / max(len(outliers.rows), 1)
    total = sum_by(labels, weights * mean)
    sums = Sums(total, np.sqrt(variance), sizes, sum_by(labels, weights * recurrence))

    at = pd.Series(weights * sd).groupby(labels).idxmax().to_numpy()
    widest = model.distribution(rows.take(at), True)
    levels, order = np.unique([(1 - level) / 2, (1 + level) / 2, *quantiles], return_inverse=True)
    values = quantiles_of(sums, widest, weights[at], recurrence[at], outliers, levels)
    if model.kind == "amount":  # a sum is zero if every row is
        values[sum_by(labels, log_zero) >= np.log(levels)[:, None]] = 0
    if model.kind in ("count", "binary"):
        values = np.round(values)
    figures = np.vstack([sums.total, sums.sd, values[order]]) / (sizes if average else 1)
    names = ["average" if average else "total", "sd", "lower", "upper"]
    return pd.DataFrame(figures.T, columns=names + [f"q{each:.15g}" for each in quantiles])


def _cell_areas(axes: Axes, matrix: Floats) -> Floats:
    """Relative ones: cos(latitude) on a grid in longitude and latitude, and otherwise all alike."""
    places = matrix[:, axes.coordinates]
    if axes.is_spherical and Lattice.through(places, is_spherical=True):
        return np.cos(np.radians(np.clip(places[:, 1], -90, 90)))
    return np.ones(len(matrix))


def _moments(model: Predictor, rows: Rows) -> Floats:
    """Each row's mean, its sd, and its log chance of being zero."""
    moments = np.empty((3, len(rows.matrix)))
    parts = blocks(len(rows.matrix), _BLOCK_ROWS)
    with progress.task("Adding up", len(parts)) as advance:
        for part in parts:
            response = model.distribution(rows.take(part), True)
            zero = np.maximum(response.cdf(0), 1e-300)
            moments[:, part] = response.mean, response.sd, np.log(zero)
            advance()
    return moments
