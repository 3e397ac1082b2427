"""Telling a lone extreme from a heavy tail or a hot spot.

A response is either usual or a stray, and strays strike rows independently. So a row is a stray if
that is the likelier account of it, and if its neighbours do not share its excess.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri
from scipy.stats import binom, norm, rankdata

from kriglet.default.task import Options
from kriglet.distributions.predictive import UNBOUNDED
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.solvers.neighbors import metric_of
from kriglet.gp.solvers.search import Search
from kriglet.model.heteroscedastic import FAR
from kriglet.model.member import Member
from kriglet.model.model import Model
from kriglet.model.outliers import Outliers
from kriglet.model.panel import PanelMember
from kriglet.model.process import ProcessMember
from kriglet.runtime.arrays import Bools, Floats, Ints, sum_by

# Among fewer rows, nothing can be called unusual.
FEWEST_ROWS = 12
# Usual errors get at least the tails of Student's t with so many degrees of freedom.
_DOF = 4.0
# A stray's distance from its prediction is log-normal, around a few sds of the latent response.
_LOG_SIZE = norm(np.log(4.0), 1.0)
# Strays to expect in a table before seeing it.
_PRIOR_OUTLIERS = 0.25
# Only rows this many sds from their prediction are weighed, which spares a large table the rest.
_LEAST_SURPRISE = 2.0
_STARTLING = 8.0

_NEIGHBORS, _WITNESSES = 32, 8
# A neighbour bears an extreme out if it shares this much of its excess.
_AGREEMENT = 0.4
# Agreement is believed if chance would bring as much to fewer than this share of tables.
_COINCIDENCE = 0.04

# The normal score that the rows beside strays must pass on average, by two standard errors.
_RIM = 0.5

_MOST_COMPONENTS = 6
# A series with no stray keeps a trace of the chance, so that its logarithm is finite.
_LEAST_SHARE = 1e-12
# The next stray's excess is within about this share of one that was seen.
_RELATIVE_WIDTH = 0.25


def are_sought(options: Options, kind: str) -> bool:
    return not (options.outliers == "keep" or options.is_noise_free or kind == "binary")


def search_of(members: Sequence[Member]) -> Search:
    """The training rows, in the metric that the first process among the members has learned."""
    member = next(each for each in members if isinstance(each, ProcessMember | PanelMember))
    X = member.inputs(member.data.matrix)
    if isinstance(member, ProcessMember):
        return Search(metric_of(member.process(), FAR)(X))
    points = metric_of(member.process(int(X[member.unique.rows[0], member.series])), FAR)(X)
    return Search(np.c_[points, 2 * np.ptp(points) * X[:, member.series]])


def find_outliers(model: Model, search: Search) -> Bools:
    """`search` holds the training rows, in a metric that the model has learned."""
    data, likelihood = model.data, model.likelihood
    z, (low, high) = likelihood.transform.forward(data.rate), likelihood.bounds
    outliers = ~np.isfinite(z) | (data.rate < low) | (data.rate > high)
    suspects, signs = _suspects(model, np.flatnonzero(~outliers))
    if len(suspects):
        outliers[suspects] = ~_borne_out(model, search, suspects, signs)
    return outliers


def startling(model: Model, data: Observations) -> Bools:
    """Which of some further rows lie far out for a model, a first guess at the strays among them.

    Two that lie together predict one another, and would pass for usual if both were let in.
    """
    belief = model.stack.moments(data.matrix)[0]
    excess = model.likelihood.transform.forward(data.rate) - belief.mean[:, 0]
    scale = np.sqrt(belief.variance + belief.noise / data.exposure[:, None])[:, 0]
    return (abs(excess) > _STARTLING * scale) & (data.side == 0) & (data.known_sd == 0)


def are_foreshadowed(model: Model, search: Search) -> bool:
    """Whether the row beside each stray errs its way more than most, as a peak's rim would."""
    data, outliers = model.data, model.outliers.rows
    belief = model.stack.held_out(model.holdout, np.arange(len(data)))
    errors = np.clip(model.likelihood.transform.forward(data.rate) - belief.mean[:, 0], -1e3, 1e3)
    scores = ndtri(rankdata(errors) / (len(data) + 1))
    beside = search.outside_group(outliers, data.replicates, _WITNESSES)[:, 0]
    shares = errors[outliers] / abs(errors[outliers]).sum()
    return bool(shares @ scores[beside] - 2 * np.linalg.norm(shares) > _RIM)


def outliers_of(model: Model, left_out: Bools, options: Options) -> Outliers:
    """The rows that a model's members left out, as a part of its distribution."""
    data, rows = model.data, np.flatnonzero(left_out)
    if options.outliers == "drop" or not len(rows):
        return Outliers(rows)
    usual = model.held_out(rows, model.holdout)
    excesses = data.y[rows] - usual.mean
    alike = np.array_split(np.sort(excesses), min(len(rows), _MOST_COMPONENTS))
    centers, spreads, counts = np.transpose(
        [(each.mean(), each.std(), len(each)) for each in alike]
    )
    low, high = model.likelihood.bounds
    outliers = Outliers(
        rows,
        float(len(rows) / data.exposure.sum()),
        centers,
        np.hypot(spreads, _RELATIVE_WIDTH * centers) + 1e-100,
        counts / len(rows),
        float(np.linalg.norm(excesses) / data.exposure.sum()),
        (low, high) if low <= data.y.min() and data.y.max() <= high else UNBOUNDED,
    )
    panel = model.stack.members[0]
    if not isinstance(panel, PanelMember):
        return outliers
    codes, count = data.matrix[:, panel.series].astype(np.intp), len(panel.levels)
    shares = sum_by(codes[rows], abs(excesses), count) / abs(excesses).sum()
    exposures = np.maximum(sum_by(codes, data.exposure, count), 1e-100) / data.exposure.sum()
    return replace(
        outliers, series=panel.series, shares=np.maximum(shares / exposures, _LEAST_SHARE)
    )


def _suspects(model: Model, rows: Ints) -> tuple[Ints, Floats]:
    """The rows that are likelier to be strays than usual, and the sign of each one's excess."""
    transform, count = model.likelihood.transform, len(rows)
    belief = model.stack.held_out(model.holdout, rows)
    excess = transform.forward(model.data.rate[rows]) - belief.mean[:, 0]
    scale = np.exp(model.calibration.level) * np.sqrt(belief.variance + belief.noise)[:, 0]
    sides = model.likelihood.sides(model.data)[rows]
    # A response beyond a limit is surprising only if the prediction falls short of that limit.
    weighed = (abs(excess) > _LEAST_SURPRISE * scale) & (sides * excess >= 0)
    rows, excess, sides, data = rows[weighed], excess[weighed], sides[weighed], model.data
    if not len(rows):
        return rows, excess
    tails = replace(model.calibration, dof=min(model.calibration.dof, _DOF))
    if not len(model.outliers.rows):  # strays that lie together would have taught it to expect them
        tails = replace(tails, heteroscedastic=None)
    usual = replace(model, calibration=tails, outliers=Outliers()).held_out(rows, model.holdout)
    log_size = np.log(abs(excess))
    slope = transform.log_slope(data.rate[rows]) - np.log(data.exposure[rows])
    beyond = np.log(ndtr((_LOG_SIZE.mean() - log_size) / _LOG_SIZE.std()) + 1e-300)
    as_outlier = np.where(sides, beyond, _LOG_SIZE.logpdf(log_size) - log_size + slope) - np.log(2)
    evidence = as_outlier - usual.log_censored(data.y[rows], data.side[rows])
    chances = np.zeros(len(rows))
    for _ in range(20):  # EM for the share of strays
        chances = expit(evidence + logit((chances.sum() + _PRIOR_OUTLIERS) / (count + 1)))
    return rows[chances > 0.5], np.sign(excess[chances > 0.5])


def _borne_out(model: Model, search: Search, suspects: Ints, signs: Floats) -> Bools:
    """Whether most of a suspect's replicates agree with it, or more neighbours than by chance."""
    data = model.data
    z = np.nan_to_num(model.likelihood.transform.forward(data.rate), neginf=-1e9, posinf=1e9)
    near = search.outside_group(suspects, np.arange(len(data)), min(_NEIGHBORS, len(data) - 1))
    around = np.median(z[near], axis=1, keepdims=True)
    excess = signs[:, None] * (z[suspects, None] - around)
    agrees = signs[:, None] * (z[near] - around) > _AGREEMENT * abs(excess)

    is_replicate = data.replicates[near] == data.replicates[suspects, None]
    replicated = 2 * np.sum(agrees & is_replicate, axis=1) > is_replicate.sum(axis=1)
    alike = np.sum(signs[:, None] == np.array([-1, 1]), axis=0)[(signs > 0).astype(int)]
    chance = np.maximum(np.maximum(alike - 1, 1) / len(data), agrees[:, _WITNESSES:].mean(axis=1))
    agreeing = np.cumsum(agrees[:, :_WITNESSES], axis=1)
    luck = binom.sf(agreeing - 1, 1 + np.arange(_WITNESSES), chance[:, None]).min(axis=1)
    return replicated | (len(suspects) * luck < _COINCIDENCE)
