"""Which likelihoods a response could have, judging by its values and by what the user has said."""

from dataclasses import replace

import numpy as np

from kriglet.default.task import Task
from kriglet.distributions.predictive import UNBOUNDED, Bounds
from kriglet.distributions.transforms import Curve, Logit, Transform
from kriglet.gp.likelihoods.amounts import Accrued
from kriglet.gp.likelihoods.binary import Binary, Occurrence
from kriglet.gp.likelihoods.counts import Counted
from kriglet.gp.likelihoods.interface import Likelihood
from kriglet.gp.likelihoods.linked import Linked
from kriglet.gp.likelihoods.measured import Measured
from kriglet.runtime.arrays import Floats

_POSITIVE = 0.0, np.inf
# Whole numbers that are typically larger than this behave as measurements do (`rules`: series).
_LARGEST_COUNT = 100
# Responses whose mean is more sds above zero than this are too far from it to need it as a bound.
_REACH = 4.0
# A curve turns straight at this multiple of the largest response, so a wide belief keeps its mean.
_CEILING = 1.5


def kind_of(task: Task) -> str:
    """The kind that the user gave, or that the values leave certain; otherwise "auto".

    A plain model's is not guessed, since its hyperparameters are in the response's units.
    """
    options, support = task.options, task.support
    if options.response != "auto":
        return options.response
    if options.has_exposure and options.target_transform == "log":
        return "amount"
    if options.is_plain or options.bounds or support.low < 0:
        return "auto"
    if support.is_binary:
        return "binary"
    is_measured = options.is_noise_free or task.data.known_sd.any()
    if options.has_exposure and not is_measured and options.target_transform == "auto":
        return "count" if _could_be_counts(task) else "amount"
    return "auto"


def first_likelihood(task: Task) -> Likelihood:
    """The one that the user's options and the values call for, before any held-out row is asked."""
    options, kind = task.options, kind_of(task)
    is_linked = kind == "binary" or (options.has_exposure and kind in ("count", "amount"))
    if is_linked or (options.is_plain and kind == "count" and may_be_linked(task)):
        return linked(kind, task)
    return measured(task)


def measured(task: Task) -> Measured:
    """Gaussian noise, on the response's own scale or the one that the user gave."""
    options, data = task.options, task.data
    transform = Transform(0.0) if options.target_transform == "log" else Transform()
    if options.is_plain and options.mean == "constant":
        center = np.average(transform.forward(data.rate), weights=data.weight)
        transform = replace(transform, center=float(center))
    bounds, is_whole = _bounds(task), _could_be_counts(task)
    return Measured(transform, bounds, is_whole, options.has_exposure, not options.is_plain)


def linked(kind: str, task: Task) -> Linked:
    """The likelihood of a binary response, a count, or an amount that builds up with exposure."""
    data, is_centered = task.data, task.options.mean == "constant"
    total, exposure = data.weight @ data.y, data.precision.sum()
    rate = (total + 0.5 * (kind != "amount")) / (exposure + (kind == "binary"))
    if kind == "binary" and not task.options.has_exposure:
        return Binary(Logit(0.0, 1.0, center=float(np.log(rate / (1 - rate))) * is_centered))
    if kind == "binary":
        center = float(np.log(-np.log1p(-rate))) * is_centered
        return Occurrence(Transform(0.0, ceiling=1e6, center=center))
    ceiling = _CEILING * max(float(data.rate.max()), rate)
    link = Transform(0.0, ceiling=ceiling, center=float(np.log(rate)) * is_centered)
    return Counted(link) if kind == "count" else Accrued(link)


def may_be_linked(task: Task) -> bool:
    """Whether the options allow a negative binomial: any count from 0 up, and a log link."""
    low, high = task.options.bounds or UNBOUNDED
    return low <= 0 and np.isinf(high) and task.options.target_transform != "none"


def _bounds(task: Task) -> Bounds:
    """The stated ones; or else the support's, if zero is within the reach of any prediction."""
    options, data = task.options, task.data
    if options.response != "auto" or options.bounds:
        return task.support.bounds
    # A bound would bend the mean, which must stay proportional to the exposure.
    if options.is_plain or options.has_exposure:
        return UNBOUNDED
    low, high = task.support.bounds
    low = -np.inf if np.any((data.side < 0) & (data.y == low)) else low
    high = np.inf if np.any(data.side > 0) else high
    is_in_reach = data.side.any() or data.y.mean() < _REACH * data.y.std() or high < np.inf
    return (low, high) if is_in_reach else UNBOUNDED


def curved(task: Task, y: Floats) -> list[Measured]:
    """`measured` on each other scale that is worth trying for the usual responses `y`."""
    # Known errors are stated in the response's units, and exposure multiplies it there.
    is_fixed = task.data.known_sd.any() or task.options.has_exposure
    if is_fixed or task.options.target_transform != "auto" or len(np.unique(y)) < 3:
        return []
    likelihood = measured(task)
    low, high = likelihood.bounds
    if np.isfinite(high):
        return [replace(likelihood, transform=_logit(y, low, high))] if np.isfinite(low) else []
    if y.min() < 0 or low not in (-np.inf, 0):
        return []
    shift = 0.0 if y.min() > 0 else float(np.quantile(y[y > 0], 0.1))
    knee, ceiling = float(y.min() + shift) / 4, _CEILING * float(y.max())
    # On a curve that ends at zero the response is an amount, unless a limit hides the lowest.
    is_amount = task.options.response == "auto" and not np.any(task.data.side < 0)
    bounds = _POSITIVE if is_amount else likelihood.bounds
    return [
        replace(likelihood, transform=Transform(power, knee, shift, ceiling), bounds=bounds)
        for power in (0.5, 0.0)
    ]


def _could_be_counts(task: Task) -> bool:
    y, options = task.data.y, task.options
    if options.response != "auto" or options.is_plain or options.target_transform != "auto":
        return options.response == "count"
    return task.support.is_whole and bool(np.median(y[y > 0]) <= _LARGEST_COUNT)


def _logit(y: Floats, low: float, high: float) -> Curve:
    """Its ends lie a little outside the bounds, so that a response can reach those."""
    gaps = np.minimum(y - low, high - y)
    margin = float(np.quantile(gaps[gaps > 0], 0.05))
    return Logit(low - margin, high + margin)
