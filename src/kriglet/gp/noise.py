"""Noise variance as a sum of parts, each with an sd to tune."""

from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Floats

_POWERS = (2, 6)


@dataclass(frozen=True)
class Slope:
    """Noise that rises or falls along one input, whose quantiles are `knots`."""

    column: int
    knots: Floats
    rising: bool

    def basis(self, matrix: Floats) -> Floats:
        steps = len(self.knots) - 1
        share = np.interp(matrix[:, self.column], self.knots, np.arange(steps + 1) / (steps or 1))
        share[np.isnan(share)] = 0.5
        return (share if self.rising else 1 - share)[:, None] ** _POWERS


@dataclass(frozen=True)
class Noise:
    """`variance = basis · sd²`: a level, a part for each blank-prone input, and any slopes.

    The part for a blank is the response's spread over the values that the cell might have had.
    """

    blanks: tuple[int, ...] = ()
    slopes: tuple[Slope, ...] = ()

    def basis(self, matrix: Floats) -> Floats:
        level = np.ones((len(matrix), 1))
        if not (self.blanks or self.slopes):
            return level
        slopes = [slope.basis(matrix) for slope in self.slopes]
        return np.concatenate([level, np.isnan(matrix[:, self.blanks]), *slopes], axis=1)
