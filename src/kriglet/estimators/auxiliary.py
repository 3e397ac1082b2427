"""Auxiliary outputs: responses that were measured more often, as inputs to another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from kriglet.explain.effects import length_scales
from kriglet.explain.residuals import held_out_table, rmse_between
from kriglet.explain.summary import Summary
from kriglet.gp.likelihoods.observations import Rows
from kriglet.joint.related import InputErrors, Source, effects, matrix_root
from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample, sum_by
from kriglet.runtime.caching import Cached
from kriglet.runtime.rows import hash_rows

if TYPE_CHECKING:
    from kriglet.estimators.output import Output

_SAMPLE_ROWS = 200


class Values(NamedTuple):
    """An auxiliary input at some rows, the sd of its error there, and whose error that is."""

    mean: Floats
    sd: Floats
    source: Source


@dataclass(frozen=True, eq=False)
class Auxiliary(Cached):
    """Another output's response for a unit of exposure, as an input.

    Attributes
    ----------
    uses_measured : whether the input is the response itself, as measured at a place or else as
        predicted there. Otherwise it is the underlying function, without the noise.
    predicted_share : the share of its user's training rows at which the input was a prediction.
    """

    name: str
    output: "Output"
    uses_measured: bool
    predicted_share: float = 1.0

    def at(self, X: Any, are_joint: bool = False) -> Values:
        output, unit = self.output, self._exposure or 1.0
        rows = output.rows(X, exposure=self._exposure, are_joint=are_joint)
        predicted = output.model.distribution(rows, self.uses_measured)
        mean, sd = predicted.mean / unit, predicted.sd / unit
        if self.uses_measured:
            place = self._place_of(rows.matrix)
            mean, sd = np.where(place < 0, mean, self._measured[place]), sd * (place < 0)
        return Values(mean, sd, Source(output.model, rows, self.uses_measured))

    def for_training(self, X: Any) -> tuple[Floats, Bools]:
        """The input, and whether it is a prediction. That is held out, as a new row's will be."""
        values = self.at(X)
        place = self._place_of(values.source.rows.matrix)
        if self.uses_measured or np.all(place < 0):
            return values.mean, place < 0
        model, rows = self.output.model, self._first_rows[place[place >= 0]]
        exposures = model.data.exposure[rows] * (self.output.exposure or 1.0)
        values.mean[place >= 0] = model.held_out(rows).mean / exposures
        return values.mean, np.ones(len(place), dtype=bool)

    @property
    def range(self) -> tuple[float, float]:
        return float(self._measured.min()), float(self._measured.max())

    @property
    def is_noisy(self) -> bool:
        """Whether a held-out prediction comes nearer the function than a measurement does."""
        function, response = self._held_out_variances
        return response > 2 * function

    @property
    def usual_variance(self) -> float:
        """That of the input's errors at its user's training rows, whose residuals include them."""
        return self.predicted_share * self._held_out_variances[self.uses_measured]

    @cached_property
    def _held_out_variances(self) -> list[float]:
        """Typically, of the function and of a response."""
        model, unit = self.output.model, self.output.exposure or 1.0
        rows = spread_sample(len(model.data), _SAMPLE_ROWS)
        return [each / unit**2 for each in model.held_out_variances(rows)]

    @property
    def unmeasured_rmse(self) -> float:
        """Its held-out error, where neither it nor any auxiliary of its own was measured."""
        output, model = self.output, self.output.model
        own = rmse_between(model, held_out_table(model))
        return float(np.hypot(own, unmeasured_error(output))) / (output.exposure or 1.0)

    @property
    def _exposure(self) -> float | None:
        """A measurement is as noisy as the training rows' were."""
        return self.output.exposure and (self.output.exposure if self.uses_measured else 1.0)

    def _place_of(self, matrix: Floats) -> Ints:
        """Each row's position among the distinct inputs at which it was measured, or −1."""
        return self._places[1].get_indexer(pd.Index(self._keys(matrix)))

    def _keys(self, matrix: Floats) -> np.ndarray:
        return hash_rows(matrix[:, ~directions(self.output).any(axis=0)])

    @cached_property
    def _trusted_rows(self) -> Ints:
        """A lone extreme may be a gross error, which must not be passed on."""
        model = self.output.model
        return np.delete(np.arange(len(model.data)), model.outliers.rows)

    @cached_property
    def _places(self) -> tuple[Ints, pd.Index]:
        """Each trusted row's place, and each place's key."""
        keys = self._keys(self.output.model.data.matrix[self._trusted_rows])
        return pd.Index(keys).factorize()

    @cached_property
    def _first_rows(self) -> Ints:
        return self._trusted_rows[np.unique(self._places[0], return_index=True)[1]]

    @cached_property
    def _measured(self) -> Floats:
        """The mean rate at each place."""
        data, place = self.output.model.data.take(self._trusted_rows), self._places[0]
        rates = sum_by(place, data.precision * data.rate) / sum_by(place, data.precision)
        return rates / (self.output.exposure or 1.0)


def directions(output: "Output") -> Floats:
    """For each auxiliary input, a row that marks its column of the encoded matrix."""
    encoder, count = output.encoder, len(output.auxiliary)
    names = encoder.names[len(encoder.names) - count :]
    return np.equal.outer(np.array(names, object), np.array(encoder.in_use, object)).astype(float)


def with_input_errors(output: "Output", rows: Rows, values: list[Values]) -> Rows:
    """Only the errors beyond the usual ones widen an interval, but all are shared between rows."""
    if not values:
        return rows
    sds, columns = np.column_stack([each.sd for each in values]), directions(output)
    usual = np.array([each.usual_variance for each in output.auxiliary.values()])
    unusual_sds = np.sqrt(np.maximum(sds**2 - usual, 0))
    steps = unusual_sds[:, None, :] * matrix_root(output.auxiliary_correlation) @ columns
    sources = tuple(each.source for each in values)
    counted_sds = np.sqrt(unusual_sds**2 + usual) * (sds > 0)
    errors = InputErrors(counted_sds, columns, output.auxiliary_correlation, sources)
    return rows._replace(input_steps=steps, input_errors=errors)


def length_scales_of(output: "Output") -> dict[str, float]:
    """Those of its numeric inputs by name, in their own units."""
    scales = length_scales(output.model.parts[-1], len(output.encoder.columns))
    pairs = zip(output.encoder.in_use, scales.tolist(), strict=True)
    return {name: scale for name, scale in pairs if 0 < scale < np.inf}


def unmeasured_error(output: "Output") -> float:
    """What an output's RMSE gains, in quadrature, where measured inputs must be predicted."""
    sds = [
        np.sqrt(1 - each.predicted_share) * each.unmeasured_rmse if each.uses_measured else 0.0
        for each in output.auxiliary.values()
    ]
    if not any(sds):
        return 0.0
    model = output.model
    rows = model.data.take(spread_sample(len(model.data), _SAMPLE_ROWS)).as_rows()
    moves = effects(model, rows, np.tile(sds, (len(rows.matrix), 1)), directions(output))
    return float(np.sqrt(np.mean(np.sum(moves @ output.auxiliary_correlation * moves, axis=1))))


def with_auxiliaries(summary: Summary, output: "Output") -> Summary:
    """Held-out rows had the measured inputs. The headline error is that of a row without them."""
    summary = replace(summary, choices=[*summary.choices, *_sentences(output)])
    if not (added := unmeasured_error(output)):
        return summary
    names = " and ".join(repr(each.name) for each in output.auxiliary.values())
    errors = [(f"without a measurement of {names}", summary.rmse_between), *summary.beyond]
    beyond = [(where, float(np.hypot(rmse, added))) for where, rmse in errors]
    largest = max(rmse for _, rmse in beyond)
    return replace(summary, beyond=beyond, rmse_beyond=largest, rmse=largest)


def _sentences(output: "Output") -> Iterator[str]:
    for each in output.auxiliary.values():
        if each.uses_measured:
            yield f"{each.name!r} is an input: as measured at a place, and elsewhere as predicted."
        else:
            yield f"The prediction of {each.name!r} is an input."
