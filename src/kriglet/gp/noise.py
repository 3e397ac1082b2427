"""Noise variance as a sum of parts, each with an sd to tune."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import kruskal, norm, rankdata

from kriglet.runtime.arrays import Floats, rows_by_label, sum_by

# A slope is the sum of a gentle and a steep power of its input's rank.
_POWERS = (2, 6)
_MOST_TERMS = 3
# Standard errors by which residual sizes must follow an input: rare by chance among a hundred.
_LEAST_Z = 3.3
_FEWEST_ROWS = 10
# A level's residuals are averaged with so many of the usual size.
_PRIOR_ROWS = 5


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

    def describe(self, name: str) -> str:
        return f"The noise {'grows' if self.rising else 'shrinks'} along {name!r}."


@dataclass(frozen=True)
class ByLevel:
    """Noise that differs between the levels of a category, as between instruments.

    `shares` run from 0 for the quietest level to 1. The last, the rows' mean, is for any other.
    """

    column: int
    shares: Floats

    def basis(self, matrix: Floats) -> Floats:
        return self.shares.take(matrix[:, [self.column]].astype(np.intp), mode="clip")

    def describe(self, name: str) -> str:
        return f"The noise differs by {name!r}."


Term = Slope | ByLevel


@dataclass(frozen=True)
class Noise:
    """`variance = basis · sd²`: a level, a part for each blank-prone input, and any `terms`.

    The part for a blank is the response's spread over the values that the cell might have had.
    """

    blanks: tuple[int, ...] = ()
    terms: tuple[Term, ...] = ()

    def basis(self, matrix: Floats) -> Floats:
        level = np.ones((len(matrix), 1))
        if not (self.blanks or self.terms):
            return level
        terms = [term.basis(matrix) for term in self.terms]
        return np.concatenate([level, np.isnan(matrix[:, self.blanks]), *terms], axis=1)


def find_terms(matrix: Floats, numbers: list[int], codes: list[int], z: Floats) -> tuple[Term, ...]:
    """One for each of the inputs with which the size of residuals `z` most clearly changes."""
    if len(z) <= _FEWEST_ROWS or not np.ptp(abs(z)):
        return ()
    found = [_along_number(column, matrix[:, column], abs(z)) for column in numbers]
    found += [_across_levels(column, matrix[:, column], abs(z)) for column in codes]
    found.sort(key=lambda each: -each[0])
    return tuple(term for score, term in found[:_MOST_TERMS] if term and score > _LEAST_Z)


_Found = tuple[float, Term | None]


def _along_number(column: int, values: Floats, sizes: Floats) -> _Found:
    """With the normal score of Spearman's test."""
    values, sizes = values[~np.isnan(values)], sizes[~np.isnan(values)]
    if len(values) <= _FEWEST_ROWS or not (np.ptp(values) and np.ptp(sizes)):
        return 0.0, None
    score = np.corrcoef(rankdata(values), rankdata(sizes))[0, 1] * np.sqrt(len(values) - 1)
    knots = np.unique(np.quantile(values, np.linspace(0, 1, 17), method="nearest"))
    return abs(score), Slope(column, knots, bool(score > 0))


def _across_levels(column: int, values: Floats, sizes: Floats) -> _Found:
    """With the normal score of Kruskal and Wallis's test."""
    codes = values.astype(np.intp)
    if len(levels := rows_by_label(codes)) < 2:
        return 0.0, None
    score = norm.isf(kruskal(*(sizes[rows] for rows in levels)).pvalue / 2)
    count = codes.max() + 2
    totals = sum_by(codes, sizes, count) + _PRIOR_ROWS * sizes.mean()
    variances = (totals / (np.bincount(codes, minlength=count) + _PRIOR_ROWS)) ** 2
    shares = (variances - variances.min()) / (np.ptp(variances) + 1e-300)
    shares[-1] = shares[codes].mean()
    return score, ByLevel(column, shares)
