"""Which responses inform which, as their held-out rows decide."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from kriglet.default.comparison import beats, log_bayes_factor
from kriglet.default.task import AuxiliaryInputs
from kriglet.encoding.domain import Domain
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.frames import take_rows
from kriglet.encoding.growth import with_number_columns
from kriglet.estimators.auxiliary import Auxiliary, length_scales_of
from kriglet.estimators.output import Output
from kriglet.estimators.responses import Responses
from kriglet.joint.related import error_correlation
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats

# Another response may inform this one if it has this share more rows, or rows elsewhere.
_FURTHER_ROWS = 0.1
_MOST_AUXILIARY = 3
# Up to so many rows, held-out errors favour either model by luck. So a rise in the log marginal
# likelihood decides, which must be this much (`related`).
_FEW_ROWS, _LEAST_LOG_BAYES_FACTOR = 50, 2.0


def with_best_auxiliaries(
    name: Any,
    outputs: dict[Any, Output],
    alone: dict[Any, Output],
    X: Any,
    domain: Domain,
    responses: Responses,
    fit: Callable[..., Output],
) -> Output:
    """The best of a response's model alone, with others as measured, and with them as predicted.

    `outputs` holds those fitted so far, and `alone` their models without auxiliary inputs.
    """
    best, rows = alone[name], np.flatnonzero(~np.isnan(responses[name]))
    further = {each: np.delete(~np.isnan(responses[each]), rows).sum() for each in outputs}
    others = [each for each in outputs if further[each] >= _FURTHER_ROWS * len(rows)]
    if not (others := _most_related(name, others, alone, responses)):
        return best
    correlation = _correlation(others, alone, responses)
    encoder = with_number_columns(domain.encoder, [_column(each) for each in others])
    is_noisy = any(Auxiliary(str(each), outputs[each], False).is_noisy for each in others)
    for uses_measured in (True, False) if is_noisy else (True,):
        auxiliary, columns = {}, np.full((len(domain.matrix), len(others)), np.nan)
        for at, each in enumerate(others):
            own = Auxiliary(str(each), outputs[each], uses_measured)
            columns[rows, at], is_predicted = own.for_training(take_rows(X, rows))
            auxiliary[_column(each)] = replace(own, predicted_share=float(is_predicted.mean()))
        has_measured = any(each.predicted_share < 1 for each in auxiliary.values())
        if uses_measured and is_noisy and not has_measured:
            continue  # no row could teach what a measurement's noise means
        helped = fit(encoder, np.hstack([domain.matrix, columns]), auxiliary=auxiliary)
        if _is_better(helped.model, best.model, alone[name].model):
            best = replace(helped, auxiliary=auxiliary, auxiliary_correlation=correlation)
    return best


def auxiliary_inputs(encoder: TableEncoder, auxiliary: dict[str, Auxiliary]) -> AuxiliaryInputs:
    """They are the last columns. The length scales are those of the first."""
    names, first = encoder.in_use, next(iter(auxiliary.values()))
    scales = length_scales_of(first.output)
    own = {at: scales[name] for at, name in enumerate(names) if name in scales}
    placed = enumerate(auxiliary.values(), start=len(names) - len(auxiliary))
    return AuxiliaryInputs({at: each.range for at, each in placed}, own)


def own_correlation(outputs: dict[Any, Output], responses: Responses) -> Floats:
    """Between the responses' errors. What one owes to an auxiliary output is not its own."""
    correlation, each = _correlation(outputs, outputs, responses), list(outputs.values())
    for at, output in enumerate(each):
        sources = [each.index(auxiliary.output) for auxiliary in output.auxiliary.values()]
        correlation[at, sources] = correlation[sources, at] = 0
    return correlation


def relinked(output: Output, grown: dict[Output, Output], only_measured: bool = False) -> Output:
    """With each auxiliary output replaced by what it has `grown` into."""
    auxiliary = {
        name: replace(each, output=grown.get(each.output, each.output))
        for name, each in output.auxiliary.items()
        if each.uses_measured or not only_measured
    }
    return replace(output, auxiliary=output.auxiliary | auxiliary)


def _is_better(helped: Predictor, best: Predictor, alone: Predictor) -> bool:
    gain = log_bayes_factor(helped, alone) if len(alone.data) <= _FEW_ROWS else None
    if gain is None:
        return beats(helped, best)
    return gain > _LEAST_LOG_BAYES_FACTOR and (best is alone or beats(helped, best))


def _most_related(
    name: Any, others: list[Any], alone: dict[Any, Output], responses: Responses
) -> list[Any]:
    """Those whose errors correlate most with its own; of equals, the most measured."""
    if len(others) < 2:
        return others
    strengths = abs(_correlation([name, *others], alone, responses)[0, 1:])
    return [others[at] for at in np.argsort(-strengths, kind="stable")[:_MOST_AUXILIARY]]


def _correlation(names: Iterable[Any], outputs: dict[Any, Output], responses: Responses) -> Floats:
    models = [outputs[name].model for name in names]
    return error_correlation(models, [~np.isnan(responses[name]) for name in names])


def _column(name: Any) -> str:
    return f"{name} (predicted)"
