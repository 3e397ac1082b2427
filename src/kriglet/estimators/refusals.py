"""Options that could have no effect on a table, and responses that cannot be what was said."""

import numpy as np

from kriglet.default.response import first_likelihood, kind_of
from kriglet.default.task import Options, Task
from kriglet.estimators.validation import refuse_rows
from kriglet.estimators.weights import WEIGHT
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.methods import TuningPlan
from kriglet.runtime.errors import Argument, ArgumentError

_NOISE_FREE, _EXPOSURE = Argument("noise", 0), Argument("exposure")


def check_responses(data: Observations, options: Options) -> None:
    y, kind = data.y, options.response
    if data.side.all():
        raise ValueError("censoring leaves no response between its limits")
    _check_kind(data, options)
    if options.bounds or kind != "auto":
        support = options.support(data)
        name, value = ("bounds", options.bounds) if options.bounds else ("response", kind)
        stated = Argument(name, value)
        if support.low >= support.high:
            raise ArgumentError(stated, " leaves no room for ", Argument("response", kind))
        if kind == "binary":
            refuse_rows(~support.holds(y), y, "a binary response must be 0 or 1, or Yes or No")
        between = f", y must lie between {support.low:g} and {support.high:g}"
        refuse_rows((y < support.low) | (y > support.high), y, "with ", stated, between)
        refuse_rows(~support.holds(y), y, "a count must be a whole number")
    if options.target_transform == "log":
        refuse_rows(y <= 0, y, Argument("target_transform", "log"), " needs a positive response")
    if options.is_noise_free:
        if data.is_weighted:
            raise ArgumentError(
                WEIGHT, " divides the noise, of which ", _NOISE_FREE, " leaves none"
            )
        first = np.unique(data.replicates, return_index=True)[1][data.replicates]
        differs = (y != y[first]) & (data.known_sd == 0) & (data.side == 0)
        rule = ", rows with the same inputs must have the same response"
        refuse_rows(differs, y, "with ", _NOISE_FREE, rule)


def check_options(task: Task) -> None:
    options, likelihood = task.options, first_likelihood(task)
    kind = Argument("response", kind_of(task))
    if not likelihood.has_noise:
        given = {
            Argument("noise"): options.noise is not None,
            _NOISE_FREE: options.is_noise_free,
            Argument("noise_sd"): task.data.known_sd.any(),
            Argument("target_transform", "none"): options.target_transform == "none",
            Argument("outliers", "drop"): options.outliers == "drop" and task.support.is_binary,
        }
        for argument in (each for each, is_given in given.items() if is_given):
            context = (" with an ", _EXPOSURE) if options.has_exposure else ()
            raise ArgumentError(argument, " describes a measurement, not ", kind, *context)
    elif options.has_exposure and not likelihood.transform.is_linear:
        raise ArgumentError(
            *("on a log scale, a response that grows with an ", _EXPOSURE),
            *(" must be an amount or a count, not ", kind),
        )
    if task.axes.series is not None and not options.is_plain:
        _check_tuning_of_panel(task.plan)
    if options.solver == "exact" and (options.n_neighbors or np.inf) < len(task.data) - 1:
        raise ValueError('n_neighbors has no effect with solver="exact", which uses every row')


def _check_tuning_of_panel(plan: TuningPlan) -> None:
    reason = " is not for many series, which are tuned by likelihood from one start"
    if plan.method != "likelihood":
        raise ArgumentError(Argument("tuning", plan.method), reason, "; series=None pools them")
    if plan.starts > 1:
        raise ArgumentError(Argument("n_starts", plan.starts), reason, "; series=None pools them")


def _check_kind(data: Observations, options: Options) -> None:
    kind = Argument("response", options.response)
    if kind.value in ("count", "binary") and (data.known_sd.any() or options.is_noise_free):
        argument = Argument("noise_sd") if data.known_sd.any() else _NOISE_FREE
        raise ArgumentError(argument, " describes a measurement, not ", kind)
    if options.has_exposure and kind.value == "amount" and not data.y.any():
        raise ValueError("an amount that grows with exposure needs at least one positive response")
    if kind.value == "binary" and (options.bounds or data.side.any()):
        raise ValueError(
            f"a binary response takes no {'bounds' if options.bounds else 'censoring'}"
        )
    if options.has_exposure and (options.bounds or kind.value == "proportion"):
        raise ValueError(
            "a response that grows with exposure cannot have bounds or be a proportion"
        )
