"""Noise variance as a sum of parts, each with an sd to tune."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from kriglet.runtime.arrays import Floats

# A slope is the sum of a gentle and a steep power of its input's rank.
_POWERS = (2, 6)
_MOST_SLOPES = 3
# Standard errors by which residual sizes must follow an input: rare by chance among a hundred.
_LEAST_Z = 3.3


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


def find_slopes(matrix: Floats, columns: list[int], z: Floats) -> tuple[Slope, ...]:
    """The inputs with which the size of residuals `z` clearly changes, by Spearman's test."""
    found = []
    for column in columns:
        present = ~np.isnan(matrix[:, column])
        values = matrix[present, column]
        ranks, sizes = rankdata(values), rankdata(abs(z[present]))
        if len(values) > 10 and np.ptp(ranks) and np.ptp(sizes):
            score = np.corrcoef(ranks, sizes)[0, 1] * np.sqrt(len(values) - 1)
            knots = np.unique(np.quantile(values, np.linspace(0, 1, 17), method="nearest"))
            found.append((abs(score), Slope(column, knots, bool(score > 0))))
    found.sort(key=lambda each: -each[0])
    return tuple(slope for score, slope in found[:_MOST_SLOPES] if score > _LEAST_Z)
