"""Held-out errors of lm.nn, which choose its settings and size its error bars."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

from kriglet.linear.grid import RidgeNeighborGrid
from kriglet.runtime.arrays import Floats, Ints, spread_sample
from kriglet.runtime.parallel import distribute
from kriglet.runtime.rows import label_rows, shuffled_folds, splits

Fold = tuple[Ints, Ints]  # the rows to fit on, and the rows held out
Fitter = Callable[..., RidgeNeighborGrid]  # from inputs, responses and `weights=`

# This many errors give an RMSE to about 1%, and the differences between cells far better.
_SCORED_ROWS = 20_000
# With fewer distinct rows than this share, repeats are the nature of the data and not copies.
_DISTINCT_SHARE = 0.1


@dataclass(frozen=True)
class GridErrors:
    """Errors on rows that the fit did not see.

    Attributes
    ----------
    errors : K by rows by λ.
    leverages : rows by λ; see `RidgePath.leverage`.
    weights : those of the rows.
    """

    errors: Floats
    leverages: Floats
    weights: Floats

    @classmethod
    def measure(
        cls, fit: Fitter, x: Floats, y: Floats, folds: Sequence[Fold], weights: Floats | None = None
    ) -> Self:
        """Fit on each fold, and score its held-out rows, or a sample of them if they are many."""
        each = ceil(_SCORED_ROWS / len(folds))
        thinned = [(kept, held[spread_sample(len(held), each)]) for kept, held in folds]
        scored = distribute(_score_fold, (fit, x, y, weights), thinned, "Cross validating lm.nn")
        errors, leverages = zip(*scored, strict=True)
        rows = np.concatenate([held for _, held in thinned])
        weights = np.ones(len(rows)) if weights is None else weights[rows]
        return cls(np.concatenate(errors, axis=1), np.concatenate(leverages), weights)

    @property
    def rmse(self) -> Floats:
        """K by λ, pooled over the rows."""
        return np.sqrt(np.average(self.errors**2, axis=1, weights=self.weights))

    def standardized(self, row: int, column: int) -> Floats:
        """One cell's errors, each as it would be at the centre of the data, at the mean weight."""
        return self.errors[row, :, column] / np.sqrt(1 / self.weights + self.leverages[:, column])


def random_folds(
    x: Floats, y: Floats, groups: Ints | None, count: int, rng: np.random.RandomState
) -> list[Fold]:
    """Up to `count` random folds that keep each group, or else each row's copies, together."""
    units = _copies(x, y) if groups is None else groups
    n_units = int(units.max()) + 1
    if n_units < 2:
        raise ValueError("groups must hold at least two groups, so that one can be held out")
    count = min(count, n_units)
    # Random folds are all alike, so a large table needs only the first few. Groups may differ.
    needed = min(count, ceil(count * _SCORED_ROWS / len(y))) if groups is None else count
    return splits(shuffled_folds(units, count, rng), needed)


def _copies(x: Floats, y: Floats) -> Ints:
    """A code for each row, shared by its copies, in order of first appearance."""
    codes = label_rows(np.c_[x, y])
    return codes if codes.max() + 1 > max(1, _DISTINCT_SHARE * len(y)) else np.arange(len(y))


def _score_fold(
    problem: tuple[Fitter, Floats, Floats, Floats | None], fold: Fold
) -> tuple[Floats, Floats]:
    (fit, x, y, weights), (kept, held) = problem, fold
    grid = fit(x[kept], y[kept], weights=None if weights is None else weights[kept])
    return y[held, None] - grid.predict(x[held]), grid.path.leverage(x[held], grid.lams)
