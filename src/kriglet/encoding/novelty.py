"""Which rows are unlike the training rows, judged on all inputs together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from kriglet.encoding.design import Design
from kriglet.encoding.encoder import TableEncoder
from kriglet.runtime.arrays import Bools, Floats, spread_sample
from kriglet.runtime.caching import Cached

_SAMPLE_ROWS = 2000
_FALSE_ALARMS = 0.01
_FOLDS = 10
# In sds. Dense data has tiny gaps, and a row that falls into one is no stranger.
_ALWAYS_NEAR = 0.25
# In training ranges. Among many inputs, distance alone can miss one wild value.
_FAR_OUTSIDE = 0.5


@dataclass(frozen=True)
class NoveltyDetector(Cached):
    """A sample of the training rows, and what the whole table was seen to hold.

    A row is unfamiliar if it is farther from the sample than 99% of held-out training rows are; or
    if it has an unseen category, a blank in a column that had none, or a number far out of range.
    Fitting only keeps the sample; the rest waits for the first question.
    """

    design: Design
    sample: Floats
    lowest: Floats
    highest: Floats
    had_blanks: Bools

    @classmethod
    def learn(cls, encoder: TableEncoder, matrix: Floats) -> Self:
        low, high = np.nanmin(matrix, axis=0), np.nanmax(matrix, axis=0)
        # An unseen category's code lies just above the highest, so categories get no margin.
        margin = np.where(encoder.is_category, 0.0, _FAR_OUTSIDE * (high - low))
        sample = matrix[spread_sample(len(matrix), _SAMPLE_ROWS)]
        had_blanks = np.isnan(matrix).sum(axis=0) > 0
        return cls(Design.learn(encoder, matrix), sample, low - margin, high + margin, had_blanks)

    def unfamiliar(self, matrix: Floats) -> Bools:
        """One answer for each encoded row."""
        unseen = (matrix < self.lowest) | (matrix > self.highest)
        unseen |= np.isnan(matrix) & ~self.had_blanks
        return unseen.any(axis=1) | (self._cloud.distance(self.design(matrix)) > self._reach)

    @cached_property
    def _cloud(self) -> "_Cloud":
        distinct = np.unique(self.design(self.sample), axis=0)
        return _Cloud(distinct, len(self.design.filler.numeric))

    @cached_property
    def _reach(self) -> float:
        """The distance that few rows exceed, when they had no part in the cloud or its metric."""
        rows, n_numbers = self._cloud.rows, self._cloud.n_numbers
        if len(rows) < 2:
            return _ALWAYS_NEAR
        folds = np.random.default_rng(0).permutation(len(rows)) % _FOLDS
        distances = [
            _Cloud(rows[folds != fold], n_numbers).distance(rows[folds == fold])
            for fold in np.unique(folds)
        ]
        reach = np.quantile(np.concatenate(distances), 1 - _FALSE_ALARMS, method="higher")
        # On a lattice many rows lie exactly this far, and rounding must not decide.
        return max(float(reach) * (1 + 1e-6), _ALWAYS_NEAR)


class _Cloud:
    """Rows whose first `n_numbers` columns are numbers and whose others are indicators.

    The numbers are whitened, so a step across the grain of correlated inputs counts as a long one.
    """

    def __init__(self, rows: Floats, n_numbers: int) -> None:
        self.rows, self.n_numbers = rows, n_numbers
        numbers = rows[:, :n_numbers]
        self._center = numbers.mean(axis=0)
        scale = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), np.inf)
        scores = (numbers - self._center) / scale
        variances, axes = np.linalg.eigh(scores.T @ scores / len(rows))
        # The fewer the rows, the less a thin direction can be believed.
        floor = 1e-3 + 0.1 * n_numbers / len(rows)
        self._whitener = axes / np.sqrt(variances + floor) / scale[:, None]
        self._points = self._whiten(rows)

    def distance(self, rows: Floats) -> Floats:
        """From each of `rows` to the nearest row of the cloud."""
        return pairwise_distances_argmin_min(self._whiten(rows), self._points)[1]

    def _whiten(self, rows: Floats) -> Floats:
        numbers, indicators = np.hsplit(rows, [self.n_numbers])
        return np.hstack([(numbers - self._center) @ self._whitener, indicators])
