"""Which likelihoods a response could have, judging by its values and by what the user has said."""

from dataclasses import replace

import numpy as np

from kriglet.default.task import Options, Task
from kriglet.distributions.predictive import UNBOUNDED, Bounds, Predictive
from kriglet.distributions.transforms import Curve, Logit, Transform
from kriglet.gp.likelihoods.amounts import Accrued
from kriglet.gp.likelihoods.binary import Binary, Occurrence
from kriglet.gp.likelihoods.counts import Counted
from kriglet.gp.likelihoods.linked import Linked
from kriglet.gp.likelihoods.measured import Measured
from kriglet.gp.likelihoods.observations import Observations
from kriglet.runtime.arrays import Floats

KINDS = ("auto", "real", "amount", "count", "proportion", "binary")

# Whole numbers that are typically larger than this behave as measurements do.
_LARGEST_COUNT = 100
# A limit is believed if this many rows were expected beyond it: none would come once in twenty.
_MISSING_ROWS = 3.0
# Over a smaller ratio of largest to smallest, any power is close to a straight line.
_WIDE_RATIO = 2.0
# A curve turns straight at this multiple of the largest response, so a wide belief keeps its mean.
_CEILING = 1.5


def kind_of(task: Task) -> str:
    """The kind that the user gave or the values leave no doubt of; otherwise "auto"."""
    data, options = task.data, task.options
    if options.response != "auto" or options.bounds:
        return options.response
    if _is_described(task) or data.y.min() < 0 or not np.ptp(data.y):
        return "auto"
    if np.isin(data.y, (0, 1)).all():
        return "binary"
    if options.has_exposure:
        return "count" if could_be_counts(task) else "amount"
    return "auto"


def could_be_counts(task: Task) -> bool:
    y, options = task.data.y, task.options
    if options.response != "auto":
        return options.response == "count"
    if options.bounds or options.target_transform != "auto" or _is_described(task):
        return False
    is_whole = y.min() >= 0 and np.ptp(y) > 0 and np.all(y == np.round(y))
    return bool(is_whole and np.median(y[y > 0]) <= _LARGEST_COUNT)


def linked(kind: str, data: Observations, has_exposure: bool) -> Linked:
    """The likelihood of a binary response, a count, or an amount that builds up with exposure."""
    rate = (data.y.sum() + 0.5 * (kind != "amount")) / (data.exposure.sum() + (kind == "binary"))
    if kind == "binary" and not has_exposure:
        return Binary(Logit(0.0, 1.0, center=float(np.log(rate / (1 - rate)))))
    if kind == "binary":
        return Occurrence(Transform(0.0, ceiling=1e6, center=float(np.log(-np.log1p(-rate)))))
    ceiling = _CEILING * max(float(data.rate.max()), rate)
    link = Transform(0.0, ceiling=ceiling, center=float(np.log(rate)))
    return Counted(link) if kind == "count" else Accrued(link)


def measured(data: Observations, options: Options) -> Measured:
    """With the bounds and the transform that the user asked for, and no others."""
    transform = Transform(0.0) if options.target_transform == "log" else Transform()
    implied = {"amount": (0.0, np.inf), "count": (0.0, np.inf)}.get(options.response, UNBOUNDED)
    if options.response == "proportion":
        implied = 0.0, (1.0 if data.y.max() <= 1 else 100.0)
    return Measured(transform, options.bounds or implied, is_rate=options.has_exposure)


def natural_bounds(task: Task, y: Floats, held_out: Predictive | None = None) -> Bounds:
    """Zero, and 1 or 100, where the usual responses `y` are seen to stop at them.

    They stop at a limit if several lie exactly on it, or if a model that does not know of it
    expects some beyond it, and more there than between it and the nearest response.
    """
    data, low, high = task.data, float(y.min()), float(y.max())
    if task.options.response != "auto" or task.options.bounds or low < 0 or low == high:
        return measured(data, task.options).bounds
    top = 1.0 if high <= 1 else 100.0
    lower = upper = np.zeros(2)
    if held_out is not None:
        lower = len(y) * np.array([held_out.below(end).mean() for end in (0.0, low)])
        upper = len(y) * np.array([1 - held_out.cdf(end).mean() for end in (top, high)])

    def stops(limit: float, side: int, expected: Floats) -> bool:
        beyond, past_the_data = expected
        is_missing = beyond > max(_MISSING_ROWS, past_the_data / 2)
        return bool((np.sum(y == limit) > 1 or is_missing) and not np.any(data.side == side))

    if high <= top and stops(top, 1, upper):
        return 0.0, top
    return (0.0, np.inf) if stops(0.0, -1, lower) else UNBOUNDED


def curved(task: Task, likelihood: Measured, y: Floats) -> list[Measured]:
    """The likelihood on each other scale that is worth trying for the usual responses `y`."""
    # Known errors are stated in the response's units, and exposure multiplies it there.
    is_fixed = task.data.known_sd.any() or task.options.has_exposure
    if is_fixed or task.options.target_transform != "auto" or len(np.unique(y)) < 3:
        return []
    low, high = likelihood.bounds
    if np.isfinite(high):
        return [replace(likelihood, transform=_logit(y, low, high))] if np.isfinite(low) else []
    if y.min() < 0 or low not in (-np.inf, 0) or y.max() <= _WIDE_RATIO * y.min():
        return []
    shift = 0.0 if y.min() > 0 else float(np.quantile(y[y > 0], 0.1))
    knee, ceiling = float(y.min() + shift) / 4, _CEILING * float(y.max())
    # On a curve that ends at zero the response is an amount, unless a limit hides the lowest.
    is_amount = task.options.response == "auto" and not np.any(task.data.side < 0)
    bounds = (0.0, np.inf) if is_amount else likelihood.bounds
    return [
        replace(likelihood, transform=Transform(power, knee, shift, ceiling), bounds=bounds)
        for power in (0.5, 0.0)
    ]


def _logit(y: Floats, low: float, high: float) -> Curve:
    """Its ends lie a little outside the bounds, so that a response can reach those."""
    gaps = np.minimum(y - low, high - y)
    margin = float(np.quantile(gaps[gaps > 0], 0.05))
    return Logit(low - margin, high + margin)


def _is_described(task: Task) -> bool:
    """Whether the user has described the errors, as only those of a measurement can be."""
    return bool(task.options.is_noise_free or task.data.known_sd.any() or task.data.side.any())
