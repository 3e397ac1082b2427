"""Nearest rows: any, earlier ones, or those outside a row's group. Missing ones are −1."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from kriglet.runtime.arrays import Bools, Floats, Ints, blocks
from kriglet.runtime.threads import thread_count

# The search is approximate: a neighbour may be this much further than the true one.
_EPSILON, _BUSY_EPSILON = 1.0, 1.5
_GROUP_BUCKETS = 16
_CACHED_BYTES = 4_000_000
_MANY_QUERIES = 500


class Search:
    """An approximate search by a k-d tree."""

    def __init__(self, points: Floats, is_busy: bool = False) -> None:
        """One that `is_busy` reorders the `points` in place, so that near ones lie together."""
        self._order, self._epsilon = np.arange(len(points)), _EPSILON
        if is_busy and points.nbytes > _CACHED_BYTES:
            self._order = KDTree(points, 400, compact_nodes=False, balanced_tree=False).indices
            self._epsilon = _BUSY_EPSILON
            for column in points.T:
                column[:] = column[self._order]
        self._tree = KDTree(points, leafsize=24, balanced_tree=False)

    def nearest(self, queries: Floats, count: int) -> Ints:
        count = min(count, len(self._order))
        found = np.empty((len(queries), count), dtype=np.intp)
        are_many = len(queries) > _MANY_QUERIES
        order: Ints | slice = slice(None)
        if are_many and self._tree.data.nbytes > _CACHED_BYTES:
            # Queries that lie together visit the same points, which then stay in the cache.
            order = KDTree(queries, leafsize=24, balanced_tree=False).indices
        workers = thread_count() if are_many else 1
        nearest = self._tree.query(queries[order], count, eps=self._epsilon, workers=workers)[1]
        found[order] = self._order[np.reshape(nearest, found.shape)]
        return found

    def together(self, rows: Ints) -> Ints:
        """An order for some of the points in which near ones tend to follow one another."""
        return np.argsort(_inverse(self._order[self._tree.indices])[rows])

    def outside_group(self, rows: Ints, groups: Ints, count: int) -> Ints:
        """For some of the points, the nearest with another label in `groups`."""
        sizes = np.bincount(groups)[groups[rows]]
        count = min(count, len(self._order))
        result = np.full((len(rows), count), -1)
        small = np.flatnonzero(sizes <= 2 * count)
        for part in blocks(len(small), 50_000):
            chosen = small[part]
            found = self.nearest(self._at(rows[chosen]), count + sizes[chosen].max())
            result[chosen] = _first(found, groups[found] != groups[rows[chosen], None], count)
        # A large group would crowd out any query, so search a tree that lacks it.
        large = np.unique(groups[rows[sizes > 2 * count]])
        for bucket in range(min(len(large), _GROUP_BUCKETS)):
            inside = np.isin(groups, large[bucket::_GROUP_BUCKETS])
            others, chosen = np.flatnonzero(~inside), np.flatnonzero(inside[rows])
            if len(others):
                found = Search(self._at(others)).nearest(self._at(rows[chosen]), count)
                result[chosen, : found.shape[1]] = others[found]
        return result

    def _at(self, rows: Ints) -> Floats:
        return self._tree.data[self._places[rows]]

    @cached_property
    def _places(self) -> Ints:
        return _inverse(self._order)


def earlier_neighbors(points: Floats, rows: int, count: int) -> tuple[Ints, Ints]:
    """Some rows of a fixed random order, and for each the nearest that come before it.

    Most are the last ones, whose neighbours come from the whole table. The rest are the first,
    whose neighbours lie far off, and tell of the long range.
    """
    order = np.random.default_rng(0).permutation(len(points))
    positions, count = np.arange(len(points)), min(count, len(points))
    if len(points) > rows:
        positions = np.r_[positions[: rows // 4], positions[rows // 4 - rows :]]
    result, end = np.full((len(positions), count), -1), len(positions)
    while end:
        # A tree of the rows up to one position serves those down to two thirds of it.
        known = positions[end - 1] + 1
        begin = int(np.searchsorted(positions, 2 * known // 3))
        stretch = positions[begin:end]
        wanted = int(1.3 * count * known / max(stretch[0], 1)) + 8
        found = Search(points[order[:known]]).nearest(points[order[stretch]], wanted)
        earlier = _first(order[found], found < stretch[:, None], count)
        result[begin:end, : earlier.shape[1]], end = earlier, begin
    # Rows that lie together share their neighbours, which then stay in the processor's cache.
    together = Search(points[order[positions]]).together(np.arange(len(positions)))
    return order[positions[together]], result[together]


def _first(found: Ints, allowed: Bools, count: int) -> Ints:
    order = np.argsort(~allowed, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(np.where(allowed, found, -1), order, axis=1)


def _inverse(order: Ints) -> Ints:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places
