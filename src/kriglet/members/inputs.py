"""The default model's views of the encoded table: standardised, or by rank."""

from dataclasses import dataclass

import numpy as np

from kriglet.encoding.blanks import BlankFiller
from kriglet.runtime.arrays import Floats, Ints, spread_sample

PERIODS = {365.2425: "yearly", 7.0: "weekly", 1.0: "daily"}
_KNOTS = 33


@dataclass(frozen=True)
class Ramp:
    """An increasing, piecewise linear map that carries on straight beyond its knots."""

    knots: Floats
    heights: Floats

    @classmethod
    def standardizing(cls, values: Floats) -> "Ramp":
        knots = np.unique([values.min(), values.max()])
        return cls(knots, knots)._standardized(values)

    @classmethod
    def ranking(cls, values: Floats) -> "Ramp":
        ordered = np.sort(values)
        knots = np.unique(ordered[np.linspace(0, len(values) - 1, _KNOTS).round().astype(int)])
        ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
        return cls(knots, ranks.astype(float))._standardized(values)

    @property
    def slope(self) -> float:
        return float(np.ptp(self.heights) / (np.ptp(self.knots) or 1.0))

    def __call__(self, values: Floats) -> Floats:
        beyond = values - np.clip(values, self.knots[0], self.knots[-1])
        return np.interp(values, self.knots, self.heights) + self.slope * beyond

    def _standardized(self, values: Floats) -> "Ramp":
        mapped = self(values)
        return Ramp(self.knots, (self.heights - mapped.mean()) / (mapped.std() or 1.0))


@dataclass(frozen=True)
class View:
    """Columns: the inputs, an indicator for each blank-prone one, then each date in cycles.

    Attributes
    ----------
    ramps : the map of each of the filler's numeric columns; category codes pass through.
    cycles : the position of a date, and a period in days.
    """

    filler: BlankFiller
    ramps: tuple[Ramp, ...]
    cycles: tuple[tuple[int, float], ...]
    ranked: bool

    @classmethod
    def learn(
        cls,
        filler: BlankFiller,
        matrix: Floats,
        cycles: tuple[tuple[int, float], ...],
        ranked: bool,
    ) -> "View":
        filled = filler.fill(matrix[spread_sample(len(matrix), 200_000)])
        make = Ramp.ranking if ranked else Ramp.standardizing
        return cls(
            filler, tuple(make(filled[:, column]) for column in filler.numeric), cycles, ranked
        )

    @property
    def varying(self) -> Ints:
        """The positions of the numbers that are not constant."""
        return self.filler.numeric[[len(ramp.knots) > 1 for ramp in self.ramps]]

    def __call__(self, matrix: Floats) -> Floats:
        filled = self.filler.fill(matrix)
        turns = [filled[:, column] / period for column, period in self.cycles]
        X = np.column_stack([filled, self.filler.indicators(matrix), *turns])
        for column, ramp in zip(self.filler.numeric, self.ramps, strict=True):
            X[:, column] = ramp(X[:, column])
        return X
