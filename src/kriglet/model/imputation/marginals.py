"""What one input may be at a row, before it is conditioned on the row's other inputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from kriglet.encoding.axes import Axes
from kriglet.runtime.arrays import Floats, Ints


class Marginal(Protocol):
    """A distribution F for each row of a `matrix`, of which only the time and the place are read.

    A value x and its normal score z correspond by `F(x) = Φ(z)`.
    """

    def values(self, matrix: Floats, scores: Floats) -> Floats:
        """At `scores` that have a row for each imputation, and a column for each row."""

    def scores(self, matrix: Floats, values: Floats) -> Floats: ...

    def held_out_scores(self, rows: Ints) -> Floats:
        """Those of some training rows, each without its own value. NaN where there is none."""

    def correlation(self, matrix: Floats) -> Floats:
        """That of the scores, between the rows."""


@dataclass(frozen=True)
class Pooled:
    """The same at every row: normal, and held within the range of the `training` values."""

    training: Floats
    center: float
    scale: float
    low: float
    high: float

    def values(self, matrix: Floats, scores: Floats) -> Floats:
        return np.clip(self.center + self.scale * scores, self.low, self.high)

    def scores(self, matrix: Floats, values: Floats) -> Floats:
        return (values - self.center) / self.scale

    def held_out_scores(self, rows: Ints) -> Floats:
        return (self.training[rows] - self.center) / self.scale

    def correlation(self, matrix: Floats) -> Floats:
        return np.eye(len(matrix))


@dataclass(frozen=True)
class AtStations:
    """Series that have places. A known one follows its `past`, and any other the map `between`."""

    axes: Axes
    past: Marginal
    between: Callable[[], Marginal]

    def values(self, matrix: Floats, scores: Floats) -> Floats:
        values = np.empty(scores.shape)
        for marginal, rows in self._each(matrix):
            values[:, rows] = marginal.values(matrix[rows], scores[:, rows])
        return values

    def scores(self, matrix: Floats, values: Floats) -> Floats:
        scores = np.empty(len(values))
        for marginal, rows in self._each(matrix):
            scores[rows] = marginal.scores(matrix[rows], values[rows])
        return scores

    def held_out_scores(self, rows: Ints) -> Floats:
        return self.past.held_out_scores(rows)

    def correlation(self, matrix: Floats) -> Floats:
        correlation = np.zeros((len(matrix), len(matrix)))
        for marginal, rows in self._each(matrix):
            correlation[np.ix_(rows, rows)] = marginal.correlation(matrix[rows])
        return correlation

    def _each(self, matrix: Floats) -> Iterator[tuple[Marginal, Ints]]:
        is_known = self.axes.series_of(matrix) < len(self.axes.series or ())
        if is_known.any():
            yield self.past, np.flatnonzero(is_known)
        if not is_known.all():
            yield self.between(), np.flatnonzero(~is_known)
