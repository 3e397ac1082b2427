"""The outliers that members left out, as a part of the model's distribution."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, softmax

from kriglet.default.task import Options
from kriglet.distributions.predictive import UNBOUNDED
from kriglet.gp.likelihoods.observations import Observations
from kriglet.model.member import Member
from kriglet.model.model import Model
from kriglet.model.outliers import Outliers, Risk
from kriglet.runtime.arrays import Floats, Ints, sum_by

# Outliers of like excess are pooled, into at most so many normals.
_MOST_COMPONENTS = 6
# The next outlier's excess is within about this share of one that was seen.
_RELATIVE_WIDTH = 0.25
# A tail is fitted to the larger half of the errors, or to so many.
_FEWEST_SIZES, _TAIL_SIZES = 2, 30
# From an exponential tail to the heaviest that has a mean.
_SHAPES = np.linspace(0.025, 0.975, 20)
# The share of true Pareto tails whose largest value is called a gross error (`responses`: claims).
_SIGNIFICANCE = 0.03


def outliers_of(model: Model, options: Options, risk: Member | None = None) -> Outliers:
    """The rows that a model's members left out, as a part of its distribution."""
    data, rows = model.data, np.flatnonzero(model.stack.members[0].unique.of_row < 0)
    if options.outliers == "drop" or not len(rows):
        return Outliers(rows)
    excesses = data.y[rows] - replace(model, outliers=Outliers()).held_out(rows).mean
    excesses, discounted = _winsorized(model, rows, excesses)
    weights = data.weight[rows]
    alike = np.array_split(np.argsort(excesses), min(len(rows), _MOST_COMPONENTS))
    counts = np.array([weights[own].sum() for own in alike])
    centers = np.array([weights[own] @ excesses[own] for own in alike]) / counts
    spreads = np.array([excesses[own].std() for own in alike])
    (low, high), exposure = model.likelihood.bounds, data.precision.sum()
    outliers = Outliers(
        rows,
        chance=float(weights.sum() / exposure),
        excesses=centers,
        widths=np.hypot(spreads, _RELATIVE_WIDTH * centers) + 1e-100,
        weights=counts / weights.sum(),
        lift_sd=float(np.linalg.norm(weights * excesses) / exposure),
        bounds=(low, high) if low <= data.y.min() and data.y.max() <= high else UNBOUNDED,
        discounted=discounted,
    )
    if model.axes.series is None:
        return outliers if risk is None else _with_risk(outliers, risk, data)
    series = model.axes.series_of(data.matrix)
    count = series.max() + 2  # the last stands for any unseen series
    sizes = weights * abs(excesses)
    of_excess = sum_by(series[rows], sizes, count) / (sizes.sum() or 1.0)
    of_exposure = np.maximum(sum_by(series, data.precision, count), 1e-100) / exposure
    # A series with none keeps a trace of the chance, so that its logarithm is finite.
    shares = np.maximum(of_excess / of_exposure, 1e-12)
    return replace(outliers, series=model.axes.series, shares=shares)


def _with_risk(outliers: Outliers, risk: Member, data: Observations) -> Outliers:
    """The training rows' relative risks average 1, so they still expect the outliers they had."""
    log_odds, share = risk.mean(data.matrix), len(outliers.rows) / len(data)

    def excess(offset: float) -> float:
        return np.average(expit(log_odds + offset), weights=data.precision) - share

    offset = brentq(excess, -50 - log_odds.max(), 50 - log_odds.min())
    return replace(outliers, risk=Risk(risk, float(log_odds.max()), offset, share))


def _winsorized(model: Model, rows: Ints, excesses: Floats) -> tuple[Floats, int]:
    """Each excess that no tail of the others leads up to becomes the next largest, and is counted.

    Errors are compared with those of the same sign in the same series. Each is taken over the
    response's slope in the latent value, so that on a log scale it is a share of its prediction.
    """
    data, series = model.data, model.axes.series_of(model.data.matrix)
    typical = model.likelihood.typical(model.held_out_belief().mean)
    errors = data.y - data.exposure * typical
    errors[rows] = excesses
    slopes = np.exp(-model.likelihood.transform.log_slope(typical))
    errors, counted = errors / slopes, excesses.copy()
    for code, sign in set(zip(series[rows], np.sign(excesses), strict=True)):
        if not sign:  # a row may be predicted exactly once the other outliers are out
            continue
        sizes = -np.sort(-abs(errors[(series == code) & (np.sign(errors) == sign)]))
        own = (series[rows] == code) & (np.sign(excesses) == sign)
        largest = sizes[count_gross_errors(sizes)]
        counted[own] *= np.minimum(largest / abs(errors[rows[own]]), 1)
    return counted, int(np.sum(counted != excesses))


def count_gross_errors(sizes: Floats) -> int:
    """How many of some descending sizes, from the first on, no tail of the later ones reaches."""
    count = 0
    while len(sizes) - count > _FEWEST_SIZES and _tail_chance(sizes[count:]) < _SIGNIFICANCE:
        count += 1
    return count


def _tail_chance(sizes: Floats) -> float:
    """The chance that a size which passes the second of some descending ones passes the first.

    Over a threshold, the others are generalised Pareto: `S(x) = (1 + ξ x / σ)^(−1/ξ)`. The chance
    is `S(x₁) / S(x₂)`, averaged over their posterior on a grid that is uniform in ξ and log σ.
    """
    last = min(len(sizes) // 2, _TAIL_SIZES)
    over = sizes[: last + 1] - sizes[last + 1] + 1e-12 * sizes[0]
    shape = _SHAPES[:, None, None]
    scale = np.geomspace(0.1, 10, 25)[:, None] * np.median(over[1:])
    log_survival = -np.log1p(shape * over / scale) / shape
    log_densities = (1 + shape) * log_survival - np.log(scale)
    # The first size says too that it lies beyond the second.
    posterior = softmax(log_densities[..., 1:].sum(axis=-1) + log_survival[..., 1])
    return float(np.sum(posterior * np.exp(log_survival[..., 0] - log_survival[..., 1])))
