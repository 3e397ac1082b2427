"""Hot-deck imputation: an input takes a value that it had in its series, or at a near place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import ndtr, ndtri, softmax

from kriglet.encoding.axes import Axes
from kriglet.encoding.days import YEAR
from kriglet.gp.inputs.spatial import points_of, spacing_of
from kriglet.runtime.arrays import Floats, Ints, blocks, spread_sample
from kriglet.runtime.rows import label_rows

Deck = TypeVar("Deck", bound="HotDeck")

_PROBES, _BLOCK_ROWS = 500, 2000
# Two years of days.
_MOST_PAST_DONORS = 750
# The shares of a series' donors over which the weights may fall by e.
_MEMORIES = np.inf, 1 / 4, 1 / 16, 1 / 64
# With this concentration, a donor counts within about a thirtieth of a period either way.
_CONCENTRATION = 24.0
# A series is forecast in so many parts, each from those before it, and the last few are scored.
_PARTS, _SCORED_PARTS = 8, 4
# On a map: the donors of a row, and the powers of distance to try, the usual one first.
_NEAR_DONORS, _POWERS = 24, (2.0, 0.0, 1.0, 3.0, 5.0)


class Donors(NamedTuple):
    """For each row: its donors' values, ascending, and how far each lies. Infinite for none."""

    values: Floats
    offsets: Floats

    @classmethod
    def sorted(cls, values: Floats, offsets: Floats) -> "Donors":
        order = np.argsort(values, axis=1)
        return cls(*(np.take_along_axis(each, order, axis=1) for each in (values, offsets)))


@dataclass(frozen=True)
class HotDeck:
    """F is the weighted empirical distribution of a row's donors. A subclass finds and weighs them.

    Attributes
    ----------
    matrix, training : the training rows, and this input's value in each; NaN if it is blank.
    """

    axes: Axes
    matrix: Floats
    training: Floats

    def donors(self, matrix: Floats) -> Donors:
        raise NotImplementedError

    def held_out_donors(self, rows: Ints) -> Donors:
        raise NotImplementedError

    def log_weights(self, offsets: Floats) -> Floats:
        raise NotImplementedError

    def values(self, matrix: Floats, scores: Floats) -> Floats:
        values = np.empty(scores.shape)
        for rows, donors in self._in_blocks(matrix):
            # Each row's cumulative weights are raised by its number, so one search serves all.
            count, width = donors.values.shape
            steps = np.cumsum(self._weights(donors), axis=1) + np.arange(count)[:, None]
            levels = np.clip(ndtr(scores[:, rows]), 1e-9, 1 - 1e-9) + np.arange(count)
            at = np.searchsorted(steps.ravel(), levels)
            values[:, rows] = donors.values.ravel()[np.minimum(at, count * width - 1)]
        return values

    def scores(self, matrix: Floats, values: Floats) -> Floats:
        each = self._in_blocks(matrix)
        return np.concatenate([self._scores(donors, values[rows]) for rows, donors in each])

    def held_out_scores(self, rows: Ints) -> Floats:
        return self._scores(self.held_out_donors(rows), self.training[rows])

    def _in_blocks(self, matrix: Floats) -> Iterator[tuple[slice, Donors]]:
        return ((rows, self.donors(matrix[rows])) for rows in blocks(len(matrix), _BLOCK_ROWS))

    def _weights(self, donors: Donors) -> Floats:
        is_donor = np.isfinite(donors.offsets)
        logs = self.log_weights(np.where(is_donor, donors.offsets, 0))
        return softmax(np.where(is_donor, logs, -1e300), axis=1)

    def _scores(self, donors: Donors, values: Floats) -> Floats:
        """By the middle of F's step at each value, held short of either end."""
        sides = np.sign(values[:, None] - donors.values)
        levels = (1 + np.sum(self._weights(donors) * sides, axis=1)) / 2
        scores = ndtri(np.clip(levels, 0.01, 0.99))
        return np.where(np.isfinite(donors.offsets).any(axis=1), scores, np.nan)

    def _crps(self, donors: Donors, values: Floats) -> Floats:
        """`∫ (F(x) − 1[x ≥ value])² dx`, less the part beyond the donors."""
        below = np.cumsum(self._weights(donors), axis=1)[:, :-1]
        lows, highs = donors.values[:, :-1], donors.values[:, 1:]
        cuts = np.clip(values[:, None], lows, highs)
        return np.sum(below**2 * (cuts - lows) + (1 - below) ** 2 * (highs - cuts), axis=1)

    @property
    def _given(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.training))


def _best(decks: Sequence[Deck], probes: Ints) -> Deck:
    """By held-out CRPS. Any but the first must lead it by two standard errors."""
    if len(probes) < 2:
        return decks[0]
    donors, values = decks[0].held_out_donors(probes), decks[0].training[probes]
    losses = np.array([deck._crps(donors, values) for deck in decks])
    excesses = losses - losses[0]
    is_clear = excesses.mean(axis=1) < -2 * excesses.std(axis=1) / np.sqrt(len(probes))
    return decks[int(np.argmin(np.where(is_clear, excesses.mean(axis=1), 0)))]


@dataclass(frozen=True)
class OwnPast(HotDeck):
    """Donors are rows of the same series. One that lies Δ away in time has the weight

        exp(−|Δ| / memory + κ cos(2π Δ / period)).

    A series that never gave the input draws on a sample of all rows.
    """

    memory: float = np.inf
    period: float = np.inf

    @classmethod
    def fit(cls, axes: Axes, matrix: Floats, values: Floats, is_dated: bool) -> Self:
        plain = cls(axes, matrix, values)
        probes = plain._scored[spread_sample(len(plain._scored), _PROBES)]
        step = axes.step(matrix)
        span = step * plain._width
        periods = [each for each in (YEAR, 7.0, 1.0) if is_dated and 2 * step < each < span]
        settings = product([np.inf, *periods], _MEMORIES)
        return _best([replace(plain, memory=span * m, period=p) for p, m in settings], probes)

    def donors(self, matrix: Floats) -> Donors:
        first, end = self._extents(matrix)
        return self._between(matrix, first, end)

    def held_out_donors(self, rows: Ints) -> Donors:
        """Those before the part of its series in which a row lies."""
        matrix = self.matrix[rows]
        first, end = self._extents(matrix)
        part = _PARTS * (self._positions(matrix, first) - first) // (end - first)
        return self._between(matrix, first, first + (end - first) * part // _PARTS)

    def log_weights(self, offsets: Floats) -> Floats:
        phases = 2 * np.pi * offsets / self.period
        return _CONCENTRATION * np.cos(phases) - abs(offsets) / self.memory

    def correlation(self, matrix: Floats) -> Floats:
        """`c + (1 − c) φ^lag` within a series, where c is one over the effective number of donors.

        Between series it is ρ φ^lag. The backtest's scores give φ and ρ.
        """
        times, series = matrix[:, self.axes.time], self.axes.series_of(matrix)
        persistence, between_series = self._dependence
        lags = abs(times[:, None] - times) / self.axes.step(self.matrix)
        is_same = series[:, None] == series
        correlation = persistence ** np.maximum(lags, is_same)
        correlation[~is_same] *= between_series
        each = self._in_blocks(matrix)
        shares = np.concatenate([np.sum(self._weights(own) ** 2, axis=1) for _, own in each])
        kept = np.sqrt(1 - shares.clip(max=1))
        correlation *= np.outer(kept, kept)
        correlation += is_same * np.outer(np.sqrt(shares), np.sqrt(shares))
        np.fill_diagonal(correlation, 1.0)
        return correlation

    @cached_property
    def _dependence(self) -> tuple[float, float]:
        """The scores' correlation from one step to the next, and between series at one time."""
        rows = self._scored[: _PROBES * _PARTS]
        if len(rows) < 3:
            return 0.0, 0.0
        scores = np.nan_to_num(self.held_out_scores(rows))
        variance = np.mean(scores**2) + 1e-12
        is_next = np.diff(self.axes.series_of(self.matrix[rows])) == 0
        persistence = np.sum(is_next * scores[1:] * scores[:-1]) / max(is_next.sum(), 1) / variance

        at_a_time = pd.Series(scores).groupby(self.matrix[rows, self.axes.time])
        products = np.sum(at_a_time.sum() ** 2) - scores @ scores
        pairs = np.sum(at_a_time.size() ** 2) - len(scores)
        between_series = products / max(pairs, 1) / variance
        return float(np.clip(persistence, 0, 1)), float(np.clip(between_series, 0, 1))

    def _between(self, matrix: Floats, first: Ints, end: Ints) -> Donors:
        """The donors nearest in time, among the positions from `first` up to `end`."""
        start = np.minimum(self._positions(matrix, first) - self._width // 2, end - self._width)
        at = np.maximum(start, first)[:, None] + np.arange(self._width)
        rows = self._ordered[0][np.minimum(at, np.maximum(end - 1, first)[:, None])]
        offsets = matrix[:, self.axes.time, None] - self.matrix[rows, self.axes.time]
        return Donors.sorted(self.training[rows], np.where(at < end[:, None], offsets, np.inf))

    def _extents(self, matrix: Floats) -> tuple[Ints, Ints]:
        """Where each row's series starts among the ordered donors, and where it ends."""
        codes, series = self._ordered[1].real, self.axes.series_of(matrix)
        series = np.where(np.isin(series, codes), series, -1)
        return np.searchsorted(codes, series), np.searchsorted(codes, series, "right")

    def _positions(self, matrix: Floats, first: Ints) -> Ints:
        keys = self._ordered[1]
        return np.searchsorted(keys, keys[first].real + 1j * matrix[:, self.axes.time])

    @cached_property
    def _ordered(self) -> tuple[Ints, np.ndarray]:
        """The donors by series and time, and those two as a complex number, which sorts so.

        The sample of all rows comes first, as the series −1.
        """
        given = self._given
        sample = given[spread_sample(len(given), self._width)]
        series = np.r_[np.full(len(sample), -1), self.axes.series_of(self.matrix[given])]
        rows = np.r_[sample, given]
        keys = series + 1j * self.matrix[rows, self.axes.time]
        order = np.argsort(keys, kind="stable")
        return rows[order], keys[order]

    @cached_property
    def _width(self) -> int:
        longest = np.bincount(self.axes.series_of(self.matrix[self._given])).max()
        return int(min(longest, _MOST_PAST_DONORS))

    @cached_property
    def _scored(self) -> Ints:
        """The training rows in the last parts of their series, in order."""
        rows, keys = self._ordered
        first, end = (np.searchsorted(keys.real, keys.real, side) for side in ("left", "right"))
        part = _PARTS * (np.arange(len(rows)) - first) // (end - first)
        return rows[(part >= _PARTS - _SCORED_PARTS) & (keys.real >= 0)]


@dataclass(frozen=True)
class NearPlaces(HotDeck):
    """Donors are the nearest samples, weighted by an inverse `power` of their distance."""

    power: float = 2.0

    @classmethod
    def fit(cls, axes: Axes, matrix: Floats, values: Floats) -> Self:
        plain = cls(axes, matrix, values)
        probes = plain._given[spread_sample(len(plain._given), _PROBES)]
        return _best([replace(plain, power=power) for power in _POWERS], probes)

    def donors(self, matrix: Floats) -> Donors:
        count = min(_NEAR_DONORS, self._tree.n)
        distances, nearest = self._tree.query(self._points(matrix), range(1, count + 1))
        return Donors.sorted(self.training[self._given[nearest]], distances)

    def held_out_donors(self, rows: Ints) -> Donors:
        values, distances = self.donors(self.matrix[rows])
        return Donors(values, np.where(distances > 0, distances, np.inf))

    def log_weights(self, offsets: Floats) -> Floats:
        return -self.power * np.log(np.maximum(offsets, 1e-100))

    def correlation(self, matrix: Floats) -> Floats:
        """`exp(−d / h)`, where h is the samples' spacing: what they miss is about that wide."""
        points = self._points(matrix)
        return np.exp(-cdist(points, points))

    def _points(self, matrix: Floats) -> Floats:
        return points_of(self.axes, matrix) / self._spacings

    @cached_property
    def _spacings(self) -> Floats:
        """The unit along each axis: the samples' spacing on the surface, and then in depth."""
        points = points_of(self.axes, self.matrix[self._given])
        along = 2 + self.axes.is_spherical  # the columns of a place, before any depth
        spacings = np.full(points.shape[1], spacing_of(points[:, :along]))
        if self.axes.depth is not None:
            in_a_core = len(points) / (label_rows(points[:, :along]).max() + 1)
            spacings[along] = (np.ptp(points[:, along]) or 1.0) / in_a_core
        return spacings

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._points(self.matrix[self._given]), balanced_tree=False)
