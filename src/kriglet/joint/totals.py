"""Sums of predictions, with intervals that count the errors that rows have in common."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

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

    Its variance is `Σ sᵢ² + r Σ_{i≠j} sᵢ sⱼ`, where r is the copula's mean correlation.
    """
    mean, sd, log_zero = _moments(model, rows)
    squares = sum_by(labels, sd**2)
    products = sum_by(labels, sd) ** 2 - squares
    variance = np.maximum(squares + mean_correlations(model, rows, sd, labels) * products, 0)
    outliers = model.outliers
    recurrence = outliers.chance * outliers.exposures(rows) / max(len(outliers.rows), 1)
    sizes = np.bincount(labels).astype(float)
    sums = Sums(sum_by(labels, mean), np.sqrt(variance), sizes, sum_by(labels, recurrence))

    at = pd.Series(sd).groupby(labels).idxmax().to_numpy()
    widest = model.distribution(rows.take(at), True)
    levels, order = np.unique([(1 - level) / 2, (1 + level) / 2, *quantiles], return_inverse=True)
    values = quantiles_of(sums, widest, recurrence[at], outliers, levels)
    if model.kind == "amount":  # a sum is zero if every row is
        values[sum_by(labels, log_zero) >= np.log(levels)[:, None]] = 0
    if model.kind in ("count", "binary"):
        values = np.round(values)
    figures = np.vstack([sums.total, sums.sd, values[order]]) / (sizes if average else 1)
    names = ["average" if average else "total", "sd", "lower", "upper"]
    return pd.DataFrame(figures.T, columns=names + [f"q{each:.15g}" for each in quantiles])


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
