"""From a fitted Gaussian process to its compact model."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kriglet.compact.distillation import Inputs, distil
from kriglet.compact.rounding import rounded_detector, rounded_encoder
from kriglet.compact.summary import CompactSummary
from kriglet.encoding.axes import Axes
from kriglet.encoding.domain import Domain
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.responses import yes_or_no
from kriglet.encoding.text.labels import BLANK
from kriglet.estimators.by_response import ByResponse
from kriglet.estimators.compact import CompactModel, CompactOutput
from kriglet.estimators.output import Output
from kriglet.gp.inputs.features import Cycle, Feature, Occasions
from kriglet.gp.likelihoods.observations import Rows
from kriglet.runtime.arrays import Floats
from kriglet.runtime.errors import Argument, ArgumentError
from kriglet.runtime.threads import serial_blas

_UNSEEN = "a level that training never saw"


@serial_blas()
def compacted(gp: Any, increasing: Any, decreasing: Any) -> CompactModel:
    """One student for each response. It reads the table alone, and so needs no auxiliary output."""
    domain = gp.outputs_.domain
    check_no_forecast(domain.encoder, domain.axes)
    encoder = rounded_encoder(domain.encoder)
    directions, orders = constraints(encoder, increasing, decreasing)
    rising, falling = (tuple(np.array(encoder.in_use)[directions == d].tolist()) for d in (1, -1))
    detector = rounded_detector(encoder, domain.matrix)

    def of_one(output: Output) -> CompactOutput:
        teacher, calendar = output.model, _calendar(output, encoder)
        inputs = Inputs(
            encoder, domain.matrix, domain.axes.time, detector, directions, orders, calendar
        )
        own = _recoded(teacher.data.matrix, output.encoder, domain.encoder)
        for_teacher = partial(_rows, domain, output)
        student, rmse, full_rmse, held = distil(teacher, inputs, own, for_teacher)
        summary = CompactSummary(len(own), teacher.kind, rmse, full_rmse, held, rising, falling)
        return CompactOutput(encoder, student, output.exposure, output.weight, summary)

    outputs = ByResponse({name: of_one(own) for name, own in gp.outputs_.by_name.items()})
    # Limits that differ by row belong to the training rows.
    limits = gp.censoring
    is_common = isinstance(limits, tuple | list) and not any(map(np.ndim, limits))
    censoring = tuple(limits) if is_common else None
    learned = gp.n_features_in_, dict(gp.labels_), gp.exposure_name_
    return CompactModel(outputs, detector, *learned, censoring)


def check_no_forecast(encoder: TableEncoder, axes: Axes) -> None:
    refusal = "a compact model cannot forecast, since that takes the latest rows"
    if axes.series is not None:
        remedy = "If the rows are not series, fit them with series=None, or --series none"
        raise ValueError(f"{refusal}. {remedy}")
    if axes.time is not None and len(encoder.columns) == 1:
        raise ValueError(f"{refusal}, and {encoder.in_use[0]!r} is this model's only input")


def constraints(
    encoder: TableEncoder, increasing: Any, decreasing: Any
) -> tuple[Floats, dict[int, Floats]]:
    """Each input's direction, and the ranks of the levels of any Yes or No among those."""
    directions, orders = np.zeros(len(encoder.columns)), {}
    for name, given, sign in (("increasing", increasing, 1), ("decreasing", decreasing, -1)):
        named: Any = [given] if isinstance(given, str | int | np.integer) else given
        for wanted in () if named is None else named:
            at = encoder.position(wanted, name)
            column = encoder.columns[at]
            if directions[at] == -sign:
                raise ValueError(f"{column.name!r} cannot be both increasing and decreasing")
            directions[at] = sign
            if column.kind == "category":
                answers = yes_or_no([level for level in column.levels if level != BLANK])
                if answers is None or np.isnan(answers).any():
                    unordered = f" names {column.name!r}, whose labels have no order"
                    raise ArgumentError(Argument(name), unordered, "; give them as numbers")
                # A blank and an unseen level lie between No and Yes.
                orders[at] = np.full(len(column.levels) + 1, 0.5)
                orders[at][np.flatnonzero(np.array(column.levels) != BLANK)] = answers
    return directions, orders


def _calendar(output: Output, encoder: TableEncoder) -> tuple[Feature, ...]:
    """The teacher's cycles and occasions, by the `encoder`'s positions."""
    found: dict[str, Feature] = {}  # two parts may have the same
    for part in output.model.parts:
        warped = part.stack.heaviest.inputs.warped
        for feature in warped.features if warped else ():
            if not isinstance(feature, Cycle | Occasions):
                continue
            if (name := output.encoder.in_use[feature.column]) in encoder.in_use:
                found[repr(feature)] = replace(feature, column=encoder.in_use.index(name))
    return tuple(found.values())


def _rows(domain: Domain, output: Output, matrix: Floats) -> Rows:
    table = _table(domain.encoder, matrix)
    return output.rows(table, exposure=output.exposure)


def _recoded(matrix: Floats, source: TableEncoder, target: TableEncoder) -> Floats:
    names = target.in_use if target.by_name else list(target.names)
    return target.encode(_table(source, matrix).reindex(columns=names))


def _table(encoder: TableEncoder, matrix: Floats) -> pd.DataFrame:
    """Decoded, with a label for an unseen level, which would otherwise be blank."""
    table = Domain(encoder, Axes(), matrix).decoded(matrix)
    for column, codes in zip(encoder.columns, matrix.T, strict=True):
        if column.kind == "category":
            table[column.name] = np.array([*column.levels, _UNSEEN], object)[codes.astype(int)]
    return table
