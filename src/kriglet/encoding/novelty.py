"""Which rows are unlike the training rows, judged on all inputs together."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg

from kriglet.encoding.columns import Column
from kriglet.encoding.design import Design
from kriglet.encoding.encoder import TableEncoder
from kriglet.runtime.arrays import Bools, Floats, Ints, blocks, spread_sample
from kriglet.runtime.caching import Cached
from kriglet.runtime.rows import shuffled_folds, splits

_SAMPLE_ROWS = 2000
_FALSE_ALARMS = 0.01
_FOLDS = 10
NAMED_REASONS = 3
_DISTANCES_AT_ONCE = 200_000
# In sds. Dense data has tiny gaps, and a row that falls into one is not novel.
_ALWAYS_NEAR = 0.25
# In training ranges. Among many inputs, distance alone can miss one extreme value.
_FAR_OUTSIDE = 0.5
_OUTSIDE = " is far outside the training range"


@dataclass(frozen=True)
class _Detector:
    """What the whole table was seen to hold, and a test of distance that a subclass supplies.

    A row is unfamiliar if it is farther off than 99% of held-out training rows are; or if it has
    an unseen category, a blank in a column that had none, or a number far out of range.
    """

    design: Design
    lowest: Floats
    highest: Floats
    had_blanks: Bools

    def reasons(
        self, matrix: Floats, columns: Sequence[Column], is_place: Bools | None = None
    ) -> np.ndarray:
        """Why each encoded row is unfamiliar, by the input most to blame; empty if it is not.

        On a map, `is_place` marks the cells that are coordinates, or were interpolated from them.
        """
        names = np.array([repr(column.name) for column in columns], dtype=object)
        out_of_range = [" is a new category" if c.kind == "category" else _OUTSIDE for c in columns]
        reasons = np.full(len(matrix), "", dtype=object)
        rows = self.design(matrix)
        if (far := self._is_far(rows)).any():
            blamed = self.design.sources[self._blame(rows[far]).argmax(axis=1)]
            reasons[far] = names[blamed] + " is unusual, given the other inputs"
            if is_place is not None:
                at = np.flatnonzero(far)
                reasons[at[is_place[at, blamed]]] = "the place is unlike any that was sampled"
        for cells, phrases in (
            (np.isnan(matrix) & ~self.had_blanks, names + " is blank, as it never was in training"),
            (
                (matrix < self.lowest) | (matrix > self.highest),
                names + np.array(out_of_range, object),
            ),
        ):
            marked = cells.any(axis=1)
            reasons[marked] = phrases[cells[marked].argmax(axis=1)]
        return reasons

    def _is_far(self, rows: Floats) -> Bools:
        raise NotImplementedError

    def _blame(self, rows: Floats) -> Floats:
        """Each column's part in each row's squared distance."""
        raise NotImplementedError


@dataclass(frozen=True)
class NoveltyDetector(_Detector, Cached):
    """Measures the distance to the nearest of a sample of the training rows.

    Fitting only keeps the sample; the rest waits for the first question.
    """

    sample: Floats

    @classmethod
    def learn(cls, encoder: TableEncoder, matrix: Floats) -> Self:
        low, high = np.nanmin(matrix, axis=0), np.nanmax(matrix, axis=0)
        # An unseen category's code lies just above the highest, so categories get no margin.
        margin = np.where(encoder.is_category, 0.0, _FAR_OUTSIDE * (high - low))
        sample = matrix[spread_sample(len(matrix), _SAMPLE_ROWS)]
        had_blanks = np.isnan(matrix).sum(axis=0) > 0
        return cls(Design.learn(encoder, matrix), low - margin, high + margin, had_blanks, sample)

    def without_rows(self) -> "OutlineDetector":
        """A detector for a model that has no other need of its training rows."""
        rows, n_numbers = self._distinct_rows(), len(self.design.filler.numeric)
        outline, reach = Outline.fit(rows, n_numbers), _threshold(Outline.fit, rows, n_numbers)
        return OutlineDetector(
            self.design, self.lowest, self.highest, self.had_blanks, outline, reach
        )

    def _is_far(self, rows: Floats) -> Bools:
        return self._nearest_row.distance(rows) > self._threshold

    def _blame(self, rows: Floats) -> Floats:
        return self._nearest_row.blame(rows)

    def _distinct_rows(self) -> Floats:
        return np.unique(self.design(self.sample), axis=0)

    @cached_property
    def _nearest_row(self) -> "_NearestRow":
        return _NearestRow(self._distinct_rows(), len(self.design.filler.numeric))

    @cached_property
    def _threshold(self) -> float:
        return _threshold(_NearestRow, self._nearest_row.rows, self._nearest_row.n_numbers)


@dataclass(frozen=True)
class OutlineDetector(_Detector):
    """Measures the distance from the middle of the training rows, and so holds none of them.

    It cannot see a hole among the rows, where a linear model is no less sure than around it.
    """

    outline: "Outline"
    reach: float

    def _is_far(self, rows: Floats) -> Bools:
        return self.outline.distance(rows) > self.reach

    def _blame(self, rows: Floats) -> Floats:
        whitener = self.outline.whitener
        return _blame((rows - self.outline.center) @ whitener, whitener[: whitener.shape[1]])


@dataclass(frozen=True)
class Outline:
    """An ellipsoid around the numbers of some rows, whose centre moves with their categories.

    Attributes
    ----------
    center : the mean of each number, then of each indicator.
    whitener : turns a centred row into independent scores of unit variance, one for each number.
    """

    center: Floats
    whitener: Floats

    @classmethod
    def fit(cls, rows: Floats, n_numbers: int) -> Self:
        center = rows.mean(axis=0)
        numbers, indicators = np.hsplit(rows - center, [n_numbers])
        scale = _scale(numbers)
        # One imagined row at the centre for each level keeps a rare level's shift modest.
        counts = indicators.T @ indicators + np.eye(indicators.shape[1])
        shifts = np.linalg.solve(counts, indicators.T @ numbers)
        root = linalg.cholesky(_covariance((numbers - indicators @ shifts) / scale))
        whitener = (linalg.lapack.dtrtri(root)[0] if n_numbers else root) / scale[:, None]
        return cls(center, np.vstack([whitener, -shifts @ whitener]))

    def distance(self, rows: Floats) -> Floats:
        """Mahalanobis's distance of each row's numbers from those usual for its categories."""
        return np.hypot.reduce((rows - self.center) @ self.whitener, axis=1, initial=0)


class _NearestRow:
    """Mahalanobis's distance to the nearest of some rows, of `n_numbers` numbers and indicators.

    The numbers are whitened, so a step against the correlation of two inputs counts as a long one.
    """

    def __init__(self, rows: Floats, n_numbers: int) -> None:
        self.rows, self.n_numbers = rows, n_numbers
        numbers = rows[:, :n_numbers]
        self._center = numbers.mean(axis=0)
        scale = _scale(numbers)
        variances, axes = np.linalg.eigh(_covariance((numbers - self._center) / scale))
        self._whitener = axes / np.sqrt(variances) / scale[:, None]
        self._points = self._whiten(rows)
        self._half_squares = np.sum(self._points**2, axis=1) / 2

    def distance(self, rows: Floats) -> Floats:
        """From each of `rows` to the nearest of its own."""
        return self._nearest(self._whiten(rows))[1]

    def blame(self, rows: Floats) -> Floats:
        """By how much each column keeps each of `rows` from the nearest of its own."""
        points = self._whiten(rows)
        steps = points - self._points[self._nearest(points)[0]]
        numbers, indicators = np.hsplit(steps, [self.n_numbers])
        return np.hstack([_blame(numbers, self._whitener), indicators**2])

    def _nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """By `|x − p|² = |x|² − 2 (x · p − |p|² / 2)`, of which one product gives the part in p."""
        nearest = np.empty(len(points), dtype=np.intp)
        for rows in blocks(len(points), _DISTANCES_AT_ONCE // len(self._points)):
            closeness = points[rows] @ self._points.T
            closeness -= self._half_squares
            nearest[rows] = closeness.argmax(axis=1)
        return nearest, np.linalg.norm(points - self._points[nearest], axis=1)

    def _whiten(self, rows: Floats) -> Floats:
        numbers, indicators = np.hsplit(rows, [self.n_numbers])
        return np.hstack([(numbers - self._center) @ self._whitener, indicators])


def _blame(steps: Floats, whitener: Floats) -> Floats:
    """How much of each whitened step's squared length would go, were one number free to move."""
    lengths = np.linalg.norm(whitener, axis=1, keepdims=True)
    return (steps @ (whitener / np.where(lengths > 0, lengths, 1)).T) ** 2


def _scale(numbers: Floats) -> Floats:
    """Each column's sd; infinite for a constant, which its range judges."""
    return np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), np.inf)


def _covariance(scores: Floats) -> Floats:
    rows, columns = scores.shape
    # The fewer the rows, the less a thin direction can be believed.
    return scores.T @ scores / rows + (1e-3 + 0.1 * columns / rows) * np.eye(columns)


def _threshold(
    fit: Callable[[Floats, int], _NearestRow | Outline], rows: Floats, n_numbers: int
) -> float:
    """The distance that few rows exceed, by cross validation."""
    if len(rows) < 2:
        return _ALWAYS_NEAR
    folds = shuffled_folds(np.arange(len(rows)), _FOLDS, np.random.default_rng(0))
    distances = [fit(rows[kept], n_numbers).distance(rows[held]) for kept, held in splits(folds)]
    reach = np.quantile(np.concatenate(distances), 1 - _FALSE_ALARMS, method="higher")
    # On a lattice many rows lie exactly this far, and rounding must not decide.
    return max(float(reach) * (1 + 1e-6), _ALWAYS_NEAR)


def commonest_reasons(reasons: Counter[str]) -> str:
    """Such as `in 12, 'town' is a new category; in 3, …`."""
    commonest = reasons.most_common(NAMED_REASONS)
    return "; ".join(f"in {times:,}, {why}" for why, times in commonest)
