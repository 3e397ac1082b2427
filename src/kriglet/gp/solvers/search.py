"""Nearest rows: any, earlier ones, or those outside a row's group. Missing ones are −1."""

import numpy as np
from scipy.spatial import KDTree

from kriglet.runtime.arrays import Bools, Floats, Ints, blocks
from kriglet.runtime.threads import thread_count

# A returned neighbour may be this much further, relatively, than the true one of its rank.
_SLACK = 1.0
_GROUP_BUCKETS = 16


class Search:
    def __init__(self, points: Floats) -> None:
        self.points = points
        self._tree = KDTree(points, leafsize=24, balanced_tree=False)

    def nearest(self, queries: Floats, count: int) -> Ints:
        count = min(count, len(self.points))
        workers = thread_count() if len(queries) > 500 else 1
        found = self._tree.query(queries, count, eps=_SLACK, workers=workers)[1]
        return np.reshape(found, (len(queries), count))

    def together(self, rows: Ints) -> Ints:
        """An order for some of the points in which near ones tend to follow one another."""
        places = np.empty(len(self.points), dtype=np.intp)
        places[self._tree.indices] = np.arange(len(places))
        return np.argsort(places[rows])

    def outside_group(self, rows: Ints, groups: Ints, count: int) -> Ints:
        """For some of the points, the nearest with another label in `groups`."""
        sizes = np.bincount(groups)[groups[rows]]
        count = min(count, len(self.points))
        result = np.full((len(rows), count), -1)
        small = np.flatnonzero(sizes <= 2 * count)
        for part in blocks(len(small), 50_000):
            chosen = small[part]
            found = self.nearest(self.points[rows[chosen]], count + sizes[chosen].max())
            result[chosen] = _first(found, groups[found] != groups[rows[chosen], None], count)
        # A large group would crowd out any query, so search a tree that lacks it.
        large = np.unique(groups[rows[sizes > 2 * count]])
        for bucket in range(min(len(large), _GROUP_BUCKETS)):
            inside = np.isin(groups, large[bucket::_GROUP_BUCKETS])
            others, chosen = np.flatnonzero(~inside), np.flatnonzero(inside[rows])
            if len(others):
                found = Search(self.points[others]).nearest(self.points[rows[chosen]], count)
                result[chosen, : found.shape[1]] = others[found]
        return result


def earlier_neighbors(points: Floats, rows: int, count: int) -> tuple[Ints, Ints]:
    """Some rows of a fixed random order, and for each the nearest that come before it.

    Most are the last ones, whose neighbours come from the whole table. The rest are the first,
    whose neighbours lie far off, and tell of the long range.
    """
    order, count = np.random.default_rng(0).permutation(len(points)), min(count, len(points))
    positions = np.arange(len(points))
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
