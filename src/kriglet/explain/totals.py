"""Sums of predictions, with intervals that count the errors that rows have in common."""

import numpy as np
import pandas as pd

from kriglet.explain.correlations import mean_correlations
from kriglet.explain.probes import some_rows
from kriglet.explain.sums import Sums, interval_of
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.predictor import Predictor
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats, Ints, blocks, sum_by
from kriglet.runtime.rows import label_rows
from kriglet.runtime.threads import serial_blas

_BLOCK_ROWS = 10_000


@serial_blas()
def totals(model: Predictor, rows: Rows, labels: Ints, level: float) -> pd.DataFrame:
    """The sum of the new responses under each label from 0: `total`, `sd`, `lower` and `upper`."""
    mean, sd, doubt, log_zero = _moments(model, rows)
    sizes, variance = np.bincount(labels).astype(float), _variances(model, rows, labels, sd, doubt)
    reach = model.outliers.exposures(rows) / model.data.exposure.sum()
    sums = Sums(sum_by(labels, mean), np.sqrt(variance), sizes, sum_by(labels, reach))

    at = pd.Series(sd).groupby(labels).idxmax().to_numpy()
    widest = model.distribution(some_rows(rows, at), True)
    ends = interval_of(sums, widest, reach[at], model.outliers, level)
    if model.kind == "amount":
        ends[0, sum_by(labels, log_zero) >= np.log((1 - level) / 2)] = 0
    lower, upper = np.round(ends) if model.kind in ("count", "binary") else ends
    return pd.DataFrame({"total": sums.total, "sd": sums.sd, "lower": lower, "upper": upper})


def _variances(model: Predictor, rows: Rows, labels: Ints, sd: Floats, doubt: Floats) -> Floats:
    """Of each label's sum. The series of a panel err together as their held-out forecasts did."""
    joint = next((each for each in model.parts[-1].beyond if each.correlation), None)
    if joint is None:
        return _within_series(model, rows, labels, sd, doubt)
    parts = label_rows(np.c_[labels, joint.steps.axes.series_of(rows.matrix)])
    owners = labels[np.unique(parts, return_index=True)[1]]
    own = _within_series(model, rows, parts, sd, doubt)
    apart, together = sum_by(owners, own), sum_by(owners, np.sqrt(own)) ** 2
    return apart + joint.correlation * (together - apart)


def _within_series(model: Predictor, rows: Rows, labels: Ints, sd: Floats, doubt: Floats) -> Floats:
    noise = sum_by(labels, np.maximum(sd**2 - doubt**2, 0))
    squares = sum_by(labels, doubt**2)
    pairs = sum_by(labels, doubt) ** 2 - squares
    shared = squares + mean_correlations(model, rows, doubt, labels) * pairs
    # Whatever its members claim, a model knows the level of a response no better than the mean of
    # its noisy training rows does.
    reach = sum_by(labels, rows.exposure / model.data.exposure.sum())
    return noise + np.maximum(shared, (np.bincount(labels) > 1) * noise * reach)


def _moments(model: Predictor, rows: Rows) -> Floats:
    """Each row's mean and sd, the sd of its expected response, and its log chance of being zero."""
    moments, parts = np.empty((4, len(rows.matrix))), blocks(len(rows.matrix), _BLOCK_ROWS)
    with progress.task("Adding up", len(parts)) as advance:
        for part in parts:
            response, function = (
                model.distribution(some_rows(rows, part), noisy) for noisy in (True, False)
            )
            doubt, zero = np.minimum(function.sd, response.sd), np.maximum(response.cdf(0), 1e-300)
            moments[:, part] = response.mean, response.sd, doubt, np.log(zero)
            advance()
    return moments
