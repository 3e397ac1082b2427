"""A response's fitted model, with the way from a user's table to its rows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kriglet.default.effort import MOST_EXACTLY_CONDITIONED_ROWS
from kriglet.distributions.predictive import Predictive
from kriglet.encoding.calendar import Calendar
from kriglet.encoding.domain import Domain
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.frames import with_numbers
from kriglet.encoding.growth import unseen_blanks, with_new_levels
from kriglet.encoding.novelty import NoveltyDetector
from kriglet.estimators.auxiliary import Auxiliary, Values, with_input_errors
from kriglet.estimators.by_response import ByResponse
from kriglet.estimators.new_rows import new_rows
from kriglet.gp.likelihoods.observations import Rows, censor
from kriglet.joint.copula import Copula
from kriglet.model.model import Hyperparameters
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached
from kriglet.runtime.memory import check_memory

_OWNER = "GaussianProcess"


@dataclass(frozen=True, eq=False)
class Output(Cached):
    """It takes a user's table, where its `model` takes encoded rows.

    Attributes
    ----------
    exposure : the training rows' mean exposure, which is the model's unit.
    weight : likewise their mean weight.
    auxiliary : other outputs, which are inputs under these names.
    auxiliary_correlation : that between their errors.
    has_calendar : whether a time off the table's calendar is unfamiliar, as in old files it is not.
    """

    encoder: TableEncoder
    novelty: NoveltyDetector
    model: Predictor
    exposure: float | None
    weight: float | None
    auxiliary: dict[str, Auxiliary] = field(default_factory=dict)
    auxiliary_correlation: Floats = field(default_factory=lambda: np.eye(0))
    has_calendar: bool = True

    @property
    def depth(self) -> int:
        """The length of its longest chain of auxiliary outputs."""
        return max((1 + each.output.depth for each in self.auxiliary.values()), default=0)

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self.model.parts[-1].hyperparameters

    def distribution(self, X: Any, include_noise: bool = True, **given: Any) -> Predictive:
        return self.model.distribution(self.rows(X, include_noise, **given), include_noise)

    def mean(self, X: Any, include_noise: bool = True, **given: Any) -> Floats:
        return self.model.mean(self.rows(X, include_noise, **given), include_noise)

    def matrix(self, X: Any) -> Floats:
        """Encoded, with unknown inputs at their medians."""
        return self.model.parts[0].imputer.typical(self._as_given(X)).matrix

    def _as_given(self, X: Any) -> Rows:
        table = self.with_auxiliary(X)[0]
        rows = Rows.typical(self.encoder.encode(table, _OWNER))
        return rows._replace(blank_levels=unseen_blanks(self.encoder, table, rows.matrix))

    def usual_exposures(self, X: Any) -> Floats:
        """The mean exposure of each row's series in training; for an unseen series, of all rows."""
        axes, data = self.model.axes, self.model.data
        means = pd.Series(data.exposure).groupby(axes.series_of(data.matrix)).mean()
        own = means.reindex(axes.series_of(self.matrix(X)), fill_value=1.0)
        return np.asarray(own * (self.exposure or 1.0), dtype=float)

    def log_density(self, X: Any, y: Floats, low: Floats, high: Floats, **options: Any) -> Floats:
        return self.distribution(X, **options).log_censored(*censor(y, low, high))

    def copula(self, X: Any, include_noise: bool, **given: Any) -> Copula:
        rows, model = self.rows(X, include_noise, are_joint=True, **given), self.model
        # A square matrix for each part, and the training rows' covariances with these.
        count, conditioned = len(rows.matrix), min(len(model.data), MOST_EXACTLY_CONDITIONED_ROWS)
        entries = count * (len(model.parts) * count + conditioned)
        work = f"A joint prediction for {count:,} rows"
        check_memory(8 * entries, work, "predict fewer rows at a time")
        return Copula.of(model, rows, include_noise)

    def mean_and_covariance(self, X: Any, **options: Any) -> tuple[Floats, Floats]:
        copula = self.copula(X, **options)
        return copula.marginals.mean, copula.covariance()

    def reasons(self, X: Any) -> np.ndarray:
        """Why each row is unfamiliar. A departure that held-out rows had too does not count."""
        given, imputer, axes = self._as_given(X), self.model.parts[0].imputer, self.model.axes
        matrix = asked = imputer.typical(given).matrix
        for regime in self.model.parts[0].regimes:
            matrix = regime.scheme.as_tested(matrix, regime.reach)
        is_place = None
        if axes.coordinates and axes.time is None:
            is_place = imputer.is_unknown(given)
            is_place[:, axes.coordinates] = True
        reasons = self.novelty.reasons(matrix, self.encoder.columns, is_place)
        if axes.time is not None and self.has_calendar:
            is_off = self._calendar.lacks(asked[:, axes.time], axes.series_of(asked))
            name = self.encoder.in_use[axes.time]
            reasons[is_off] = f"{name!r} is a time that the table's calendar never had"
        return reasons

    @cached_property
    def _calendar(self) -> Calendar:
        return Calendar.learn(self.encoder.columns, self.model.axes, self.model.data.matrix)

    def rows(
        self,
        X: Any,
        include_noise: bool = True,
        noise_sd: Any = None,
        exposure: Any = None,
        sample_weight: Any = None,
        are_joint: bool = False,
    ) -> Rows:
        table, values = self.with_auxiliary(X, are_joint)
        matrix = self.encoder.encode(table, _OWNER)
        rows = new_rows(self, X, matrix, include_noise, noise_sd, exposure, sample_weight)
        apart = with_new_levels(self.encoder, table).encode(table) if are_joint else None
        blank_levels = unseen_blanks(self.encoder, table, matrix)
        rows = rows._replace(apart=apart, blank_levels=blank_levels)
        return with_input_errors(self, rows, values)

    def with_auxiliary(self, X: Any, are_joint: bool = False) -> tuple[Any, list[Values]]:
        """The table with its auxiliary inputs, and what is known of each."""
        values = {name: each.at(X, are_joint) for name, each in self.auxiliary.items()}
        means = {name: each.mean for name, each in values.items()}
        return with_numbers(X, means) if means else X, list(values.values())


@dataclass(frozen=True)
class Outputs(ByResponse[Output]):
    """The output of each response, and the table that they all come from.

    Attributes
    ----------
    dropped : for each response, the positions of the rows that had it, but a weight of zero.
    correlation : that between the responses' errors at one row, given any auxiliary inputs.
    """

    domain: Domain
    dropped: dict[Any, Ints] = field(default_factory=dict)
    correlation: Floats = field(default_factory=lambda: np.eye(1))

    def positions(self, output: Output) -> Ints:
        """Where each row that an output has learned stood among the rows that had its response."""
        dropped = self.dropped.get(self.name_of(output), np.empty(0, np.intp))
        return np.delete(np.arange(len(output.model.data) + len(dropped)), dropped)

    def reasons(self, X: Any) -> np.ndarray:
        """Why each row is unfamiliar to the most measured response, if it is so to all of them."""
        fullest_first = sorted(self.by_name.values(), key=lambda output: -len(output.model.data))
        reasons = np.array([output.reasons(X) for output in fullest_first])
        return np.where(np.all(reasons != "", axis=0), reasons[0], "")
