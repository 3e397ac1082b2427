"""The transfer set: made-up rows, like those that a model will be asked about."""

import numpy as np
from scipy.stats import rankdata
from sklearn.neighbors import NearestNeighbors

from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.novelty import OutlineDetector
from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample

_NEIGHBORS, _MOST_SEEDS, _MOST_PARTNERS = 16, 60_000, 8000
# A number with no more values than this is seldom asked about between them.
_FEW_VALUES = 40
# Shares of rows: with a partner from anywhere; made of real cells alone; with even the numbers of
# few values blended.
_FAR_PARTNER, _SWAPPED, _BETWEEN_VALUES = 0.15, 0.3, 0.1
# And with one cell changed: to another row's; to anywhere that is familiar; to blank or unseen.
_REDRAWN, _ANYWHERE, _UNKNOWN = 0.15, 0.06, 0.02
# And with a time after the last.
_AHEAD = 0.15


class TransferSet:
    """Each row is a real one, the seed, blended with a neighbour or swapping cells with it.

    Attributes
    ----------
    time, horizon : the column of any time, and how far past its end rows are mostly asked about.
    """

    def __init__(
        self,
        encoder: TableEncoder,
        matrix: Floats,
        detector: OutlineDetector,
        time: int | None,
        horizon: float,
    ) -> None:
        self._seeds = matrix[spread_sample(len(matrix), _MOST_SEEDS)]
        self._is_category, self._detector = encoder.is_category, detector
        unseen_codes = [len(each.levels) for each in encoder.columns]
        self._unknown = np.where(self._is_category, unseen_codes, np.nan)
        self._has_few = np.array([len(np.unique(each)) <= _FEW_VALUES for each in self._seeds.T])
        self._range = np.fmin.reduce(matrix), np.fmax.reduce(matrix)
        self._time, self._horizon = time, horizon
        self._neighbors = _neighbors(self._seeds)
        self._rng = np.random.default_rng(0)

    def draw(self, count: int) -> Floats:
        rng, detector = self._rng, self._detector
        rows = self._blends(count)
        others = self._seeds[rng.integers(len(self._seeds), size=count)]
        anywhere = rng.uniform(detector.lowest, detector.highest + self._is_category, rows.shape)
        anywhere = np.where(self._is_category, np.floor(anywhere), anywhere)
        for share, cells in ((_REDRAWN, others), (_ANYWHERE, anywhere), (_UNKNOWN, self._unknown)):
            is_chosen = rng.integers(rows.shape[1], size=(count, 1)) == np.arange(rows.shape[1])
            rows = np.where(is_chosen & self._some(share, count), cells, rows)
        if (time := self._time) is not None:
            later = self._range[1][time] + rng.exponential(self._horizon, count)
            is_ahead = self._some(_AHEAD, count)[:, 0]
            rows[is_ahead, time] = np.minimum(later, detector.highest[time])[is_ahead]
        return rows

    def _blends(self, count: int) -> Floats:
        rng, seeds = self._rng, self._seeds
        own = rng.integers(len(seeds), size=count)
        near = self._neighbors[own, rng.integers(self._neighbors.shape[1], size=count)]
        is_far = self._some(_FAR_PARTNER, count)[:, 0]
        first, second = seeds[own], seeds[np.where(is_far, rng.permutation(own), near)]

        along = rng.uniform(-0.25, 0.75, (count, 1))
        across = rng.uniform(0, 0.5, (count, 1)) * rng.normal(size=first.shape)
        blended = np.clip(first + (along + across) * (second - first), *self._range)
        is_seconds = rng.random(first.shape) < rng.uniform(0, 0.5, (count, 1))
        swapped = np.where(is_seconds, second, first)

        is_whole = self._is_category | (self._has_few & ~self._some(_BETWEEN_VALUES, count))
        is_swapped = is_whole | self._some(_SWAPPED, count) | np.isnan(blended)
        return np.where(is_swapped, swapped, blended)

    def _some(self, share: float, count: int) -> Bools:
        return self._rng.random((count, 1)) < share


def _neighbors(seeds: Floats) -> Ints:
    """The nearest other rows to each, by the ranks of their cells."""
    ranks = np.nan_to_num(rankdata(seeds, axis=0, nan_policy="omit") / len(seeds), nan=0.5)
    partners = spread_sample(len(seeds), _MOST_PARTNERS)
    search = NearestNeighbors(n_neighbors=min(_NEIGHBORS + 1, len(partners)), algorithm="brute")
    nearest = search.fit(ranks[partners]).kneighbors(ranks, return_distance=False)
    return partners[nearest[:, min(1, len(partners) - 1) :]]
