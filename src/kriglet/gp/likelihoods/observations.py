"""Rows to learn from, and rows to predict."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

from kriglet.runtime.arrays import Bools, Floats, Ints


class Rows(NamedTuple):
    """Encoded rows to predict. Without `known_sd`, they have the typical measurement error.

    Attributes
    ----------
    input_steps : where some inputs are themselves predictions, their errors as independent moves of
        one sd each: by row, move and column of the matrix.
    input_errors : for a joint distribution, the `InputErrors` that say whose errors those are.
    apart : the matrix with a code of its own for each unseen level, where it has one for all.
    weight : as in `Observations`; by default 1.
    blank_levels : the cells of categories that are blank, where training had no such level.
    """

    matrix: Floats
    exposure: Floats
    known_sd: Floats | None = None
    input_steps: Floats | None = None
    apart: Floats | None = None
    weight: Floats | None = None
    blank_levels: Bools | None = None
    input_errors: Any = None

    @classmethod
    def typical(cls, matrix: Floats) -> "Rows":
        return cls(matrix, np.ones(len(matrix)))

    @property
    def distinct(self) -> Floats:
        return self.matrix if self.apart is None else self.apart

    def take(self, which: Ints | slice) -> "Rows":
        return Rows._make(None if each is None else each[which] for each in self)


@dataclass(frozen=True)
class Observations:
    """Encoded inputs and responses in the user's units, one entry a row.

    Attributes
    ----------
    y : the response, or the limit where it is censored.
    side : −1 or +1 where the response is only known to lie below or above `y`; otherwise 0.
    known_sd : the measurement error that the user gave; otherwise 0.
    exposure : what the expected response is proportional to, in units of a typical row's.
    replicates : a label shared by rows with the same inputs, in the same group.
    weight : the number of typical rows whose mean is as precise as this one.
    """

    matrix: Floats
    y: Floats
    side: Floats
    known_sd: Floats
    exposure: Floats
    replicates: Ints
    weight: Floats

    @classmethod
    def plain(cls, matrix: Floats, y: Floats, replicates: Ints) -> Self:
        """With no censoring, known error, exposure or weight."""
        zeros, ones = np.zeros(len(y)), np.ones(len(y))
        return cls(matrix, y, zeros, zeros, ones, replicates, ones)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def rate(self) -> Floats:
        """The response for each unit of exposure."""
        return self.y / self.exposure

    @property
    def precision(self) -> Floats:
        """What divides the noise variance: a rate over a longer exposure is a mean of more, too."""
        return self.exposure * self.weight

    @property
    def is_weighted(self) -> bool:
        return bool(np.any(self.weight != 1))

    def take(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    def followed_by(self, more: Self) -> Self:
        names = (each.name for each in fields(self))
        return type(self)(*(np.concatenate([getattr(self, n), getattr(more, n)]) for n in names))

    def as_rows(self) -> Rows:
        weight = self.weight if self.is_weighted else None
        return Rows(self.matrix, self.exposure, self.known_sd, weight=weight)

    def replicate_weights(self) -> Floats:
        """A weight for each row, under which each set of replicates counts once."""
        return 1 / np.bincount(self.replicates)[self.replicates]


def censor(y: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The responses held within their limits, and each one's censored side: −1, 0 or +1."""
    if np.any(low >= high):
        raise ValueError("censoring must be (low, high), with low below high in every row")
    return np.clip(y, low, high), (y >= high).astype(float) - (y <= low)
