"""Overlapping sets of rows for local experts, and the gate that weighs them at any place."""

from functools import cache
from typing import NamedTuple

import numpy as np

from kriglet.gp.kernels.pairs import Pairs, by_column
from kriglet.gp.solvers import compiled
from kriglet.runtime.arrays import Floats, Ints, blocks
from kriglet.runtime.threads import map_threads

# The experts that hold a row, on average. One fewer share a place.
_OVERLAP = 4
# The nearest centres, beyond which an expert does not hold a row, and does not share a place.
_HOLDERS, _SHARERS = 12, 7
# Centres within this factor of the least squared distance always share, so that ties leave no seam.
_ALMOST_NEAREST = 1.1
# An expert with less than this of the largest share would cost as much, and change next to nothing.
_NEGLIGIBLE_SHARE = 0.15
_DISTANCES_AT_ONCE = 120_000


class Gating(NamedTuple):
    """Entries sorted by expert. The weights of each place sum to 1, and are continuous in it."""

    places: Ints
    experts: Ints
    weights: Floats

    def take(self, entries: slice) -> "Gating":
        return Gating(self.places[entries], self.experts[entries], self.weights[entries])

    def by_expert(self) -> list[slice]:
        changes = (1 + (self.experts[1:] != self.experts[:-1]).nonzero()[0]).tolist()
        return list(map(slice, [0, *changes], [*changes, len(self.experts)]))


class Partition:
    """Each expert holds the rows that it has a share of, and a margin around them.

    Attributes
    ----------
    members : every expert's rows, end to end: its margin, and then those that it has a share of.
    edges : where each expert begins in `members`, and where the last one ends.
    """

    def __init__(self, points: Floats, size: int) -> None:
        # Experts of half the table would cost more than one for it all.
        if len(points) <= 2 * size:
            self._centers = by_column(points[:1])
            self.members, self.edges = np.arange(len(points)), np.array([0, len(points)])
            return
        centers = _centers(points, round(_OVERLAP * len(points) / size))
        # The nearest are found soonest among centres in no order.
        self._centers = by_column(np.random.default_rng(0).permutation(np.unique(centers, axis=0)))
        experts, distances = self._nearest(points, _HOLDERS)
        # Under 1 where the expert has a share. Being relative, it does not favour crowded places.
        remoteness = (distances / _reach(distances)).ravel()
        order = np.argsort(experts.ravel() + remoteness / (1 + remoteness) / 2, kind="stable")
        counts = np.bincount(experts.ravel(), minlength=self._centers.shape[1])
        shared = np.bincount(experts.ravel()[remoteness < 1], minlength=len(counts))
        sizes = np.minimum(shared.clip(size, 2 * size), counts)
        starts, rows = np.cumsum(counts) - counts, order // experts.shape[1]
        has_share = _weights(distances).ravel()[order] > 0
        parts = map(slice, starts, starts + sizes)
        self.members = np.hstack([rows[at][np.lexsort((rows[at], has_share[at]))] for at in parts])
        self.edges = np.r_[0, np.cumsum(sizes)]
        # A centre in a void may be near no row.
        self._centers, self.edges = by_column(self._centers.T[sizes > 0]), np.unique(self.edges)

    def span(self, expert: int) -> slice:
        """Where an expert lies in `members`."""
        return slice(self.edges[expert], self.edges[expert + 1])

    def shares(self, points: Floats) -> Gating:
        experts, distances = self._nearest(points, _SHARERS)
        weights = _weights(distances)
        places, ranks = np.nonzero(weights)
        order = np.argsort(experts[places, ranks], kind="stable")
        entries = places[order], ranks[order]
        return Gating(entries[0], experts[entries], weights[entries])

    def _nearest(self, points: Floats, most: int) -> tuple[Ints, Floats]:
        """For each point, the nearest centres in order, and their squared distances."""
        width, count = self._centers.shape
        shape = len(points), min(count, most)
        experts, distances = np.empty(shape, dtype=np.intp), np.empty(shape)
        gaps = _plain_gaps(width)

        def search(rows: slice) -> None:
            every = Pairs.grid(by_column(points[rows]), self._centers).distances(*gaps)
            compiled.smallest(every.reshape(-1, count), experts[rows], distances[rows])

        map_threads(search, blocks(len(points), _DISTANCES_AT_ONCE // count))
        return experts, distances + 1e-30


@cache
def _plain_gaps(width: int) -> tuple[Ints, Floats, bool, Floats]:
    """The arguments with which `Pairs` gives squared Euclidean distances."""
    return np.arange(width), np.full(width, 1e100), True, np.ones(width)


def _weights(distances: Floats) -> Floats:
    """Franke and Nielson's inverse-distance weights, which fall smoothly to nothing."""
    least = distances[:, :1]
    weights = np.maximum(least / distances - least / _reach(distances), 0) ** 2
    weights = np.maximum(weights - _NEGLIGIBLE_SHARE * weights[:, :1], 0)
    return weights / weights.sum(axis=1, keepdims=True)


def _reach(distances: Floats) -> Floats:
    """For each place, the squared distance at which a centre's share of it ends."""
    if distances.shape[1] < _OVERLAP:
        return 1e3 * distances[:, -1:]
    reach = np.maximum(distances[:, _OVERLAP - 1, None], _ALMOST_NEAREST * distances[:, :1])
    if distances.shape[1] >= _SHARERS:
        reach = np.minimum(reach, (1 + 1e-9) * distances[:, _SHARERS - 1, None])
    return reach


def _centers(points: Floats, count: int) -> list[Floats]:
    """The means of `count` equal parts, from cutting across the widest input again and again."""
    if count == 1:
        return [points.mean(axis=0)]
    half = count // 2
    cut = len(points) * half // count
    widest = points[:: len(points) // 500 + 1].var(axis=0).argmax()
    order = np.argpartition(points[:, widest], cut)
    return _centers(points[order[:cut]], half) + _centers(points[order[cut:]], count - half)
