"""Retransformation: a curve or a bound parts the expected response from the latent mean."""

import numpy as np

from kriglet.default.effort import MOST_EXACT_ROWS
from kriglet.gp.inputs.warps import PiecewiseLinear
from kriglet.model.model import Model
from kriglet.model.regime import Regime
from kriglet.runtime.arrays import Floats, Ints, spread_sample, sum_by

# How far a skew that the tails do not show may plausibly move the mean, in scales.
_PRIOR_SD = 0.3
_SAMPLE_ROWS = 4000
# A step of the shift that is this small is the last.
_LEAST_STEP, _MOST_STEPS = 0.03, 4
_KNOTS = 12
# Means that move by this share of their error add at most 0.5% to it.
_HARMLESS = 0.1


def with_smoothed_variance(model: Model) -> Model:
    """Free a large table's means of its variances, which are dear, if that hardly moves them."""
    likelihood, data = model.likelihood, model.data
    is_simple = not (likelihood.is_whole or np.ptp(data.precision))
    needs_variance = likelihood.has_noise and not model.is_affine
    # A series' variances are cheap, and differ too much by series and by horizon to be smoothed.
    is_dear = len(data) > MOST_EXACT_ROWS and not model.axes.is_time_series
    if not (needs_variance and is_simple and is_dear):
        return model
    rows = spread_sample(len(data), _SAMPLE_ROWS)
    latent, given = model.held_out_latent(rows), data.take(rows).as_rows()
    alike = np.array_split(np.argsort(latent.means[:, 0]), _KNOTS)
    knots, totals = np.transpose([(latent.means[e].mean(), latent.total[e].mean()) for e in alike])
    smoothed_variance = np.interp(latent.means, knots, totals)
    own, quick = (
        likelihood.observation(each, given).mean
        for each in (latent, latent._replace(total=smoothed_variance))
    )
    if np.linalg.norm(own - quick) > _HARMLESS * np.linalg.norm(own - data.y[rows]):
        return model
    return model.recalibrated(smoothed_variance=PiecewiseLinear(knots, totals))


def with_retransformation_for(model: Model, regime: Regime) -> Model:
    """The shift counts in scales, and a forecast's are wider than those that set it.

    What widens them is a trend's error, which has none of the noise's skew.
    """
    rows = regime.scheme.entries.rows
    near = model.held_out_latent(rows).total
    far = model.under(regime).held_out_latent(np.arange(len(rows))).total
    shift = model.calibration.retransformation * min(np.sqrt(np.median(near / far)), 1.0)
    return model.recalibrated(retransformation=float(shift))


def retransformation_of(model: Model, rows: Ints) -> float:
    """The shift, in scales, that makes held-out predictions add up to the responses.

    Errors that balance on the latent scale do not in the user's units, past a curve or a bound.
    Nor do they where shocks on one side were discounted.
    It is found by secant steps on the total's misfit, under a normal prior.
    """
    likelihood, data = model.likelihood, model.data
    has_shocks = model.stack.members[0].unique.shocks.any()
    if data.side.any() or (model.is_affine and not has_shocks):
        return 0.0
    sample = rows[spread_sample(len(rows), _SAMPLE_ROWS)]
    latent, given = model.held_out_latent(sample), data.take(sample).as_rows()
    # A sample's predictions stand for all rows' through the typical responses, known for all.
    means = model.held_out_belief().mean
    typical, y = data.precision * likelihood.typical(means) + 1e-300, data.weight * data.y
    share = len(sample) / len(rows)
    if abs(typical[rows].sum()) > 0.5 * abs(y[rows]).sum():
        share = typical[sample].sum() / typical[rows].sum()
    scales = np.sqrt(latent.total if latent.smoothed_variance is None else latent.smoothed_variance)

    def predicted(shift: float) -> Floats:
        shifted = latent._replace(means=latent.means + shift * scales)
        return data.weight[sample] * likelihood.observation(shifted, given).mean

    mean, precision = predicted(0.0), _PRIOR_SD**-2
    errors = sum_by(_episodes(model)[sample], y[sample] - mean)
    variance = np.sum(errors**2) * len(rows) / len(sample) + 1e-300
    shift, total, step = 0.0, mean.sum() / share, _LEAST_STEP
    for _ in range(_MOST_STEPS):
        shift, before = shift + step, total
        total = predicted(shift).sum() / share
        slope, gap = (total - before) / step, y[rows].sum() - total
        step = (slope * gap / variance - precision * shift) / (slope**2 / variance + precision)
        if not abs(step) > _LEAST_STEP:
            break
    return float(shift + step)


def _episodes(model: Model) -> Ints:
    """A label for each row. A run of shocks in a series has one, since its rows err as one."""
    unique, matrix = model.stack.members[0].unique, model.data.matrix
    if not unique.shocks.any():
        return np.arange(len(matrix))
    order = np.lexsort([matrix[:, model.axes.time], model.axes.series_of(matrix)])
    is_shock = np.r_[unique.shocks > 0, False][unique.of_row[order]]
    goes_on = is_shock & np.r_[False, is_shock[:-1]]
    return np.cumsum(~goes_on)[np.argsort(order)]
