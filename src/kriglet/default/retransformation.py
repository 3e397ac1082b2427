"""The expected response, which a curve or a bound parts from the latent mean."""

from dataclasses import replace

import numpy as np

from kriglet.default.effort import MOST_EXACT_ROWS
from kriglet.distributions.predictive import UNBOUNDED
from kriglet.gp.inputs.warps import PiecewiseLinear
from kriglet.model.model import Model
from kriglet.runtime.arrays import Ints, spread_sample

# How far a skew that the tails do not show may plausibly move the mean, in scales.
_PRIOR_SD_OF_LEAN = 0.3
_LEANED_ROWS = 4000
_STEADY_KNOTS = 12
# Means that move by this share of their error add at most 0.5% to it.
_HARMLESS = 0.1


def with_smoothed_variance(model: Model) -> Model:
    """Free a large table's means of its variances, which are dear, if that hardly moves them."""
    likelihood, data = model.likelihood, model.data
    if not model.is_curved or len(data) <= MOST_EXACT_ROWS or np.ptp(data.exposure):
        return model
    rows = spread_sample(len(data), _LEANED_ROWS)
    latent, given = model.held_out_latent(rows, model.holdout), data.take(rows).as_rows()
    alike = np.array_split(np.argsort(latent.means[:, 0]), _STEADY_KNOTS)
    knots, totals = np.transpose([(latent.means[e].mean(), latent.total[e].mean()) for e in alike])
    smoothed_variance = np.interp(latent.means, knots, totals)
    own, quick = (
        likelihood.observation(each, given).mean
        for each in (latent, latent._replace(total=smoothed_variance))
    )
    if np.linalg.norm(own - quick) > _HARMLESS * np.linalg.norm(own - data.y[rows]):
        return model
    return replace(
        model,
        calibration=replace(model.calibration, smoothed_variance=PiecewiseLinear(knots, totals)),
    )


def retransformation_of(model: Model, rows: Ints) -> float:
    """The shift that makes held-out predictions add up to the responses, as far as that is sure.

    Errors that balance on the latent scale do not in the user's units, past a curve or a bound.
    """
    likelihood, data = model.likelihood, model.data
    if data.side.any() or (likelihood.transform.is_linear and likelihood.bounds == UNBOUNDED):
        return 0.0
    sample = rows[spread_sample(len(rows), _LEANED_ROWS)]
    latent, given = model.held_out_latent(sample, model.holdout), data.take(sample).as_rows()
    # A sample's predictions stand for all rows' through the typical responses, known for all.
    means = model.stack.held_out(model.holdout, np.arange(len(data))).mean[:, 0]
    typical = data.exposure * likelihood.typical(means) + 1e-300
    share = len(sample) / len(rows)
    if abs(typical[rows].sum()) > 0.5 * abs(data.y[rows]).sum():
        share = typical[sample].sum() / typical[rows].sum()
    retransformation = 0.0
    for _ in range(3):
        mean, nudged = (
            likelihood.observation(
                latent._replace(means=latent.means + each * np.sqrt(latent.total)), given
            ).mean
            for each in (retransformation, retransformation + 0.01)
        )
        slope = (nudged - mean).sum() / 0.01 / share
        variance = np.mean((data.y[sample] - mean) ** 2) * len(rows) + 1e-300
        gap = data.y[rows].sum() - mean.sum() / share
        precision = _PRIOR_SD_OF_LEAN**-2
        retransformation += (slope * gap / variance - precision * retransformation) / (
            slope**2 / variance + precision
        )
    return float(retransformation)
