"""From a table and its responses to their outputs: the first fit, and any updates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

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
from kriglet.encoding.growth import with_new_levels, without_blank_columns
from kriglet.encoding.novelty import NoveltyDetector
from kriglet.estimators import arguments
from kriglet.estimators.arguments import Settings
from kriglet.estimators.auxiliary import Auxiliary
from kriglet.estimators.output import Output, Outputs
from kriglet.estimators.per_row import PerRow
from kriglet.estimators.refusals import check_options, check_responses
from kriglet.estimators.related import (
    auxiliary_inputs,
    own_correlation,
    relinked,
    with_best_auxiliaries,
)
from kriglet.estimators.responses import Responses
from kriglet.gp.likelihoods.observations import Observations
from kriglet.model.predictor import Predictor
from kriglet.model.schemes.groups import LeaveGroupOut
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.errors import RowError


def fitted_outputs(
    settings: Settings, X: Any, domain: Domain, responses: Responses, given: PerRow
) -> Outputs:
    """The most measured response comes first, since it may be auxiliary to the others."""
    counts = {name: int(np.sum(~np.isnan(y))) for name, y in responses.items()}
    outputs: dict[Any, Output] = {}
    alone: dict[Any, Output] = {}
    for name in sorted(responses, key=lambda name: -counts[name]):
        if counts[name] < 2:
            of_several = f"response {name!r} has {counts[name]} values"
            what = of_several if len(counts) > 1 else "X has 1 sample"
            raise ValueError(f"{what}, and a fit needs at least two rows")
        own = given.of_response(list(responses).index(name))
        fit = partial(_fitted, settings, y=responses[name], given=own)
        with _naming(name, responses):
            alone[name] = outputs[name] = fit(domain.encoder, domain.matrix)
        if settings["kernel"] is None:
            outputs[name] = with_best_auxiliaries(name, outputs, alone, X, domain, responses, fit)
    outputs = {name: outputs[name] for name in responses}
    return Outputs(outputs, domain, correlation=own_correlation(outputs, responses))


def updated_outputs(
    settings: Settings, outputs: Outputs, X: Any, responses: Responses, given: PerRow
) -> Outputs:
    """A predicted input comes from its output as it was, which has not seen the new rows."""
    if (given.exposure is None) != (outputs.first.exposure is None):
        raise ValueError("update needs an exposure if, and only if, the fit had one")
    if given.weight is not None and outputs.first.weight is None:
        raise ValueError("update takes sample_weight only if the fit had it, which sets its scale")
    grown: dict[Output, Output] = {}
    for name, old in sorted(outputs.by_name.items(), key=lambda pair: pair[1].depth):
        output = relinked(old, grown, only_measured=True)
        if len(rows := np.flatnonzero(~np.isnan(responses[name]))):
            with _naming(name, responses, earlier_rows=len(output.model.data)):
                own = given.of_response(list(outputs.by_name).index(name)).take(rows)
                output = _updated(settings, output, take_rows(X, rows), responses[name][rows], own)
        grown[old] = relinked(output, grown)

    domain = outputs.domain.with_rows(X)
    for output in grown.values():  # so that a large table is held once
        if np.array_equal(matrix := output.model.data.matrix, domain.matrix, equal_nan=True):
            domain = replace(domain, matrix=matrix)
    by_name = {name: grown[each] for name, each in outputs.by_name.items()}
    return Outputs(by_name, domain, correlation=outputs.correlation)


def _fitted(
    settings: Settings,
    encoder: TableEncoder,
    matrix: Floats,
    y: Floats,
    given: PerRow,
    auxiliary: dict[str, Auxiliary] | None = None,
) -> Output:
    rows = np.flatnonzero(~np.isnan(y)) if np.isnan(y).any() else slice(None)
    encoder, matrix = without_blank_columns(encoder, matrix, rows)
    own = matrix if isinstance(rows, slice) else matrix[rows]  # a large table is held once
    given = given.take(rows)
    axes = varying(arguments.axes(settings, encoder, matrix), own)
    exposure = None if given.exposure is None else float(given.exposure.mean())
    weight = None if given.weight is None else float(given.weight.mean())
    data = given.observations(own, y[rows], exposure, weight)
    novelty = NoveltyDetector.learn(encoder, own)  # first, while there is memory to spare
    model = _trained(settings, encoder, axes, data, given.groups, exposure is not None, auxiliary)
    return Output(encoder, novelty, model, exposure, weight)


def _updated(settings: Settings, output: Output, X: Any, y: Floats, given: PerRow) -> Output:
    old, has_exposure = output.model, bool(output.exposure)
    table = output.with_auxiliary(X)[0]
    encoder = with_new_levels(output.encoder, table)
    if given.known_sd is None:  # as a prediction assumes
        given = given._replace(known_sd=np.full(len(y), np.sqrt(np.mean(old.data.known_sd**2))))
    new = given.observations(encoder.encode(table), y, output.exposure, output.weight)
    data = old.data.followed_by(new)
    groups = _groups_with(old, given.groups, len(y))
    options = arguments.options(settings, has_exposure)
    data, scheme = _checked(data, groups, options)
    model = updated(old, data, scheme.labels, options)
    if model is None:
        axes = old.axes.with_rows(data.matrix)
        model = _trained(settings, encoder, axes, data, groups, has_exposure, output.auxiliary)
    novelty = NoveltyDetector.learn(encoder, data.matrix)
    return replace(output, encoder=encoder, novelty=novelty, model=model)


def _trained(
    settings: Settings,
    encoder: TableEncoder,
    axes: Axes,
    data: Observations,
    groups: Ints | None,
    has_exposure: bool,
    auxiliary: dict[str, Auxiliary] | None,
) -> Predictor:
    options = arguments.options(settings, has_exposure)
    groups = axes.cores_of(data.matrix) if groups is None else groups
    data, scheme = _checked(data, groups, options)
    filler = BlankFiller.learn(data.matrix, encoder.is_category)
    plan = arguments.plan(settings, data, scheme.labels, groups)
    task = Task(data, scheme, encoder, filler, options, plan, axes)
    task = replace(task, auxiliary=auxiliary_inputs(encoder, auxiliary)) if auxiliary else task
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
