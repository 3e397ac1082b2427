"""Telling a lone outlier from a heavy tail or a hot spot.

A response is either usual or an outlier, and outliers strike rows independently. So a row is one if
that is the likelier account of it, and if its neighbours do not share its excess.
"""

from dataclasses import replace
from typing import Protocol, Self, TypeVar

import numpy as np
from scipy.special import expit, logit, ndtri
from scipy.stats import binom, t

from kriglet.default.task import Options, Task
from kriglet.gp.likelihoods.interface import Likelihood
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.solvers.search import Search
from kriglet.model.heteroscedastic import FAR
from kriglet.model.model import Model
from kriglet.model.outliers import Outliers
from kriglet.runtime.arrays import Bools, Floats, Ints, mapped_rows, rows_by_label

# Among fewer rows, nothing can be called unusual.
_FEWEST_ROWS = 12
_MOST_ROUNDS = 4
# For each row, the share that must change sides to pay for another round.
_NEGLIGIBLE_SHARE = 2e-7
# Usual errors get at least the tails of Student's t with so many degrees of freedom.
_DOF = 4.0
# An outlier's distance from its prediction is a few sds of the latent response. Its logarithm has
# Student's tails, which outlast the usual errors', so that no error is too gross to be one.
_LOG_SIZE = t(10, np.log(4.0), 1.0)
# Outliers to expect in a table before seeing it.
_PRIOR_OUTLIERS = 0.25
# Only rows this many sds from their prediction are weighed, and those that far are suspect at once.
_LEAST_SDS, _SUSPECT_SDS = 2.0, 7.0
# One row with so many times the variance of all the rest of its series is suspect at once too.
_OVERWHELMING = 10.0

# The rows that give a suspect its local level, and the nearest of those, which may bear it out.
_NEIGHBORS, _CLOSE_NEIGHBORS = 32, 8
# A neighbour bears an extreme out if it shares this much of its excess.
_AGREEMENT = 0.4
# Agreement is believed if chance would bring as much to fewer than this share of tables
# (`rules`: hot_spots).
_COINCIDENCE = 0.04
# The normal score that the rows beside outliers must pass on average (`responses`: SIC2004).
_PEAK_SCORE = 0.5


class Refittable(Protocol):
    @property
    def model(self) -> Model: ...

    @property
    def left_out(self) -> Bools: ...

    def leaving_out(self, rows: Bools) -> Self: ...


Fit = TypeVar("Fit", bound=Refittable)


def without_outliers(fit: Fit, options: Options, may_be: Bools | bool = True) -> Fit:
    """Leave the outliers out and fit again, until the same ones are found twice."""
    if not _are_sought(options, len(fit.left_out)) or fit.model.kind == "binary":
        return fit
    data, cleared = fit.model.data, np.zeros(len(fit.left_out), dtype=bool)
    for _ in range(_MOST_ROUNDS):
        found = _find(fit.model) & may_be
        # A row that passed for usual even while it was left out stays usual.
        cleared |= fit.left_out & ~found
        found &= ~cleared
        changed = np.mean(found != fit.left_out)
        if not changed or not np.ptp(data.rate[~found]):
            break
        fit = fit.leaving_out(found)
        if changed < _NEGLIGIBLE_SHARE * len(data):
            break
    return fit


def first_guess(task: Task, likelihood: Likelihood) -> Bools:
    """Rows that would set their series' scale and noise alone, and so hide from the search."""
    y, found = task.data.rate, np.zeros(len(task.data), dtype=bool)
    if task.axes.series is not None and likelihood.has_noise and _are_sought(task.options, len(y)):
        for rows in rows_by_label(task.series, at_least=_FEWEST_ROWS):
            squares = (y[rows] - np.median(y[rows])) ** 2
            if np.median(squares) > 0:
                found[rows] = squares > _OVERWHELMING * (squares.sum() - squares)
    return found


def far_from_prediction(model: Model, data: Observations) -> Bools:
    """Which of some further rows lie far out for a model.

    Two that lie together predict one another, and would pass for usual if both were let in.
    """
    belief = model.stack.moments(data.matrix).single()
    excess = model.likelihood.transform.forward(data.rate) - belief.mean
    sds = np.sqrt(belief.variance + belief.noise / data.precision)
    return (abs(excess) > _SUSPECT_SDS * sds) & (data.side == 0) & (data.known_sd == 0)


def outliers_are_peaks(model: Model) -> bool:
    """Whether the rows beside the outliers err their way too, as on the flank of a real peak.

    Of each outlier's two nearest rows, take the larger rank u of an error in its direction. By
    chance u² is uniform. The mean of Φ⁻¹(u²), weighted by their sizes, must be clearly high.
    """
    data, rows = model.data, model.outliers.rows
    if len(rows) < 2:  # one alone could pass for a peak by chance
        return False
    errors = np.clip(_residuals(model, np.arange(len(data)))[0], -1e3, 1e3)
    usual = np.sort(np.delete(errors, rows))
    beside = _search(model).outside_group(rows, data.replicates, _CLOSE_NEIGHBORS)[:, :2]
    ranks = (usual.searchsorted(errors[beside], "right") + 0.5) / (len(usual) + 1)
    furthest = np.where(errors[rows, None] > 0, ranks, 1 - ranks).max(axis=1)
    shares = abs(errors[rows]) / abs(errors[rows]).sum()
    return bool(shares @ ndtri(furthest**2) - 2 * np.linalg.norm(shares) > _PEAK_SCORE)


def _are_sought(options: Options, rows: int) -> bool:
    return rows >= _FEWEST_ROWS and not options.keeps_every_row


def _find(model: Model) -> Bools:
    data, (low, high) = model.data, model.likelihood.bounds
    z = model.likelihood.transform.forward(data.rate)
    found = ~np.isfinite(z) | (data.rate < low) | (data.rate > high)
    suspects, signs = _suspects(model, np.flatnonzero(~found))
    if len(suspects):
        found[suspects] = ~_are_corroborated(model, suspects, signs)
    return found


def _search(model: Model) -> Search:
    """The training rows, in the metric of the heaviest member."""
    member = model.stack.heaviest
    metric = member.metric(FAR)
    return Search(mapped_rows(lambda rows: metric(member.inputs(rows)), model.data.matrix))


def _residuals(model: Model, rows: Ints) -> tuple[Floats, Floats]:
    """Held out, on the latent scale, with the stack's own sds."""
    belief = model.held_out_belief(rows)
    z = model.likelihood.transform.forward(model.data.rate[rows])
    noise = belief.noise / model.data.weight[rows]
    return z - belief.mean, np.sqrt(belief.variance + noise)


def _suspects(model: Model, rows: Ints) -> tuple[Ints, Floats]:
    """The rows that are likelier than not to be outliers, and the signs of their excesses."""
    data, count, transform = model.data, len(rows), model.likelihood.transform
    excess, sds = _residuals(model, rows)
    sides = model.likelihood.sides(data)[rows]
    is_far = abs(excess) > _LEAST_SDS * np.exp(model.calibration.level) * sds
    # A response beyond a limit is surprising only if the prediction falls short of that limit.
    weighed = is_far & (sides * excess >= 0)
    rows, excess, sides = rows[weighed], excess[weighed], sides[weighed]
    if not len(rows):
        return rows, excess
    tails = replace(model.calibration, dof=min(model.calibration.dof, _DOF))
    # Outliers that lie together would have taught a heteroscedastic scale to expect them.
    if not len(model.outliers.rows):
        tails = replace(tails, heteroscedastic=None)
    usual = replace(model, calibration=tails, outliers=Outliers()).held_out(rows)

    log_size = np.log(abs(excess))
    log_jacobian = transform.log_slope(data.rate[rows]) - np.log(data.exposure[rows])
    log_density = _LOG_SIZE.logpdf(log_size) - log_size + log_jacobian
    log_tail = _LOG_SIZE.logsf(log_size)
    if model.likelihood.is_whole:  # a probability, which the density overstates at a brief exposure
        log_density = np.minimum(log_density, log_tail)
    as_outlier = np.where(sides, log_tail, log_density) - np.log(2)
    log_bayes_factors = as_outlier - usual.log_censored(data.y[rows], data.side[rows])
    chances = np.zeros(len(rows))
    for _ in range(20):  # EM for the share of outliers
        chances = expit(log_bayes_factors + logit((chances.sum() + _PRIOR_OUTLIERS) / (count + 1)))
    return rows[chances > 0.5], np.sign(excess[chances > 0.5])


def _are_corroborated(model: Model, suspects: Ints, signs: Floats) -> Bools:
    """Whether most of a suspect's replicates agree with it, or more neighbours than by chance."""
    data = model.data
    z = np.nan_to_num(model.likelihood.transform.forward(data.rate), neginf=-1e9, posinf=1e9)
    count = min(_NEIGHBORS, len(data) - 1)
    near = _search(model).outside_group(suspects, np.arange(len(data)), count)
    around = np.median(z[near], axis=1, keepdims=True)
    excess = signs[:, None] * (z[suspects, None] - around)
    agrees = signs[:, None] * (z[near] - around) > _AGREEMENT * abs(excess)

    is_replicate = data.replicates[near] == data.replicates[suspects, None]
    is_replicated = 2 * np.sum(agrees & is_replicate, axis=1) > is_replicate.sum(axis=1)

    # A binomial test of the close neighbours, at the rate among the further ones or all suspects.
    same_sign = np.where(signs > 0, np.sum(signs > 0), np.sum(signs < 0))
    further_rate = agrees[:, _CLOSE_NEIGHBORS:].mean(axis=1)
    rate = np.maximum(np.maximum(same_sign - 1, 1) / len(data), further_rate)
    agreeing = np.cumsum(agrees[:, :_CLOSE_NEIGHBORS], axis=1)
    p_values = binom.sf(agreeing - 1, 1 + np.arange(_CLOSE_NEIGHBORS), rate[:, None]).min(axis=1)
    return is_replicated | (len(suspects) * p_values < _COINCIDENCE)
