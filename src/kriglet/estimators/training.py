"""From a table and its responses to their outputs: the first fit, and any updates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from kriglet.default.comparison import beats
from kriglet.default.schemes import replicates_and_scheme
from kriglet.default.task import Options, Task
from kriglet.default.train import train
from kriglet.default.update import updated
from kriglet.encoding.axes import Axes
from kriglet.encoding.blanks import BlankFiller
from kriglet.encoding.domain import Domain
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.find_axes import varying
from kriglet.encoding.frames import take_rows
from kriglet.encoding.growth import with_new_levels, with_number_columns, without_blank_columns
from kriglet.encoding.novelty import NoveltyDetector
from kriglet.estimators import arguments as settings
from kriglet.estimators.arguments import Arguments
from kriglet.estimators.output import Output, Outputs
from kriglet.estimators.per_row import PerRow, Responses
from kriglet.estimators.refusals import check_options, check_responses
from kriglet.gp.likelihoods.observations import Observations
from kriglet.model.predictor import Predictor
from kriglet.model.schemes.groups import LeaveGroupOut
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.errors import RowError

# A response is auxiliary to another if it was measured so many times as often.
_MORE_OFTEN, _MOST_AUXILIARY = 1.2, 3


def fitted_outputs(
    arguments: Arguments, X: Any, domain: Domain, responses: Responses, given: PerRow
) -> Outputs:
    """The most measured response comes first, since it may be auxiliary to the others."""
    counts = {name: int(np.sum(~np.isnan(y))) for name, y in responses.items()}
    outputs: dict[Any, Output] = {}
    for name in sorted(responses, key=lambda name: -counts[name]):
        if counts[name] < 2:
            what = (
                f"response {name!r} has {counts[name]} values"
                if len(counts) > 1
                else "X has 1 sample"
            )
            raise ValueError(f"{what}, and a fit needs at least two rows")
        own = given.of_response(list(responses).index(name))
        with _naming(name, responses):
            best = _fitted(arguments, domain.encoder, domain.matrix, responses[name], own)
        others = [each for each in outputs if counts[each] >= _MORE_OFTEN * counts[name]]
        others = others[:_MOST_AUXILIARY]
        if others and arguments["kernel"] is None:
            auxiliary = {f"{each} (predicted)": outputs[each] for each in others}
            rates = [_held_out_rates(outputs[each], X, responses[each]) for each in others]
            encoder = with_number_columns(domain.encoder, list(auxiliary))
            matrix = np.column_stack([domain.matrix, *rates])
            helped = _fitted(arguments, encoder, matrix, responses[name], own)
            best = replace(helped, auxiliary=auxiliary) if beats(helped.model, best.model) else best
        outputs[name] = best
    return Outputs({name: outputs[name] for name in responses}, domain)


def updated_outputs(
    arguments: Arguments, outputs: Outputs, X: Any, responses: Responses, given: PerRow
) -> Outputs:
    """Auxiliary inputs come from the outputs as they were, which have not seen the new rows."""
    if (given.exposure is None) != (outputs.first.exposure is None):
        raise ValueError("update needs an exposure if, and only if, the fit had one")
    if given.weight is not None and outputs.first.weight is None:
        raise ValueError("update takes sample_weight only if the fit had it, which sets its scale")
    grown: dict[Output, Output] = {}
    for position, (name, output) in enumerate(outputs.by_name.items()):
        if len(rows := np.flatnonzero(~np.isnan(responses[name]))):
            with _naming(name, responses, earlier_rows=len(output.model.data)):
                own = (
                    take_rows(X, rows),
                    responses[name][rows],
                    given.of_response(position).take(rows),
                )
                grown[output] = _updated(arguments, output, *own)

    @cache
    def linked(old: Output) -> Output:
        auxiliary = {name: linked(each) for name, each in old.auxiliary.items()}
        return replace(grown.get(old, old), auxiliary=auxiliary)

    domain = outputs.domain.with_rows(X)
    for output in grown.values():  # so that a large table is held once
        if np.array_equal(matrix := output.model.data.matrix, domain.matrix, equal_nan=True):
            domain = replace(domain, matrix=matrix)
    return Outputs({name: linked(each) for name, each in outputs.by_name.items()}, domain)


def _fitted(
    arguments: Arguments, encoder: TableEncoder, matrix: Floats, y: Floats, given: PerRow
) -> Output:
    rows = np.flatnonzero(~np.isnan(y)) if np.isnan(y).any() else slice(None)
    encoder, matrix = without_blank_columns(encoder, matrix, rows)
    own, given = matrix if isinstance(rows, slice) else matrix[rows], given.take(rows)
    axes = varying(settings.axes(arguments, encoder, matrix), own)
    exposure = None if given.exposure is None else float(given.exposure.mean())
    weight = None if given.weight is None else float(given.weight.mean())
    data = given.observations(own, y[rows], exposure, weight)
    model = _trained(arguments, encoder, axes, data, given.groups, exposure is not None)
    return Output(encoder, NoveltyDetector.learn(encoder, own), model, exposure, weight)


def _updated(arguments: Arguments, output: Output, X: Any, y: Floats, given: PerRow) -> Output:
    table, old, has_exposure = output.with_auxiliary(X)[0], output.model, bool(output.exposure)
    encoder = with_new_levels(output.encoder, table)
    if given.known_sd is None:  # as a prediction assumes
        given = given._replace(known_sd=np.full(len(y), np.sqrt(np.mean(old.data.known_sd**2))))
    new = given.observations(encoder.encode(table), y, output.exposure, output.weight)
    data = old.data.followed_by(new)
    groups = _groups_with(old, given.groups, len(y))
    options = settings.options(arguments, has_exposure)
    data, scheme = _checked(data, groups, options)
    model = updated(old, data, scheme.labels, options)
    axes = old.axes.with_rows(data.matrix)
    model = model or _trained(arguments, encoder, axes, data, groups, has_exposure)
    novelty = NoveltyDetector.learn(encoder, data.matrix)
    return replace(output, encoder=encoder, novelty=novelty, model=model)


def _trained(
    arguments: Arguments,
    encoder: TableEncoder,
    axes: Axes,
    data: Observations,
    groups: Ints | None,
    has_exposure: bool,
) -> Predictor:
    options = settings.options(arguments, has_exposure)
    data, scheme = _checked(data, groups, options)
    filler = BlankFiller.learn(data.matrix, encoder.is_category)
    plan = settings.plan(arguments, data, scheme.labels, groups)
    task = Task(data, scheme, encoder, filler, options, plan, axes)
    check_options(task)
    return train(task)


def _checked(
    data: Observations, groups: Ints | None, options: Options
) -> tuple[Observations, LeaveGroupOut]:
    """With their replicates found, and the way to hold them out."""
    replicates, scheme = replicates_and_scheme(data.matrix, groups)
    data = replace(data, replicates=replicates)
    check_responses(data, options)
    return data, scheme


def _groups_with(model: Predictor, new: Ints | None, count: int) -> Ints | None:
    """The model's groups, then those of `count` more rows, which are none of the old ones."""
    if new is None and np.array_equal(model.groups, model.data.replicates):
        return None
    return np.r_[model.groups, model.groups.max() + 1 + (np.arange(count) if new is None else new)]


def _held_out_rates(output: Output, X: Any, y: Floats) -> Floats:
    """Its rate at every row, each without its own measurement `y`, as a new row will be."""
    model, rates, blank = output.model, np.empty(len(y)), np.flatnonzero(np.isnan(y))
    exposures = model.data.exposure * (output.exposure or 1.0)
    rates[~np.isnan(y)] = model.held_out(np.arange(len(model.data))).mean / exposures
    if len(blank):
        rates[blank] = output.rate(take_rows(X, blank)).mean
    return rates


@contextmanager
def _naming(name: Any, responses: Responses, earlier_rows: int = 0) -> Iterator[None]:
    """A faulty row goes by its position in the table that was given, and by its response."""
    try:
        yield
    except RowError as error:
        rule, rows, value = error.args
        new_rows = rows[rows >= earlier_rows] - earlier_rows
        positions = np.flatnonzero(~np.isnan(responses[name]))[new_rows]
        whose = [f"{name!r}: "] if len(responses) > 1 else []
        raise RowError((*whose, *rule), positions if len(positions) else rows, value) from None
