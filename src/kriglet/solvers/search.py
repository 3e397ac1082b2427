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
    """The last `rows` of a fixed random order, and for each the nearest that come before it."""
    order = np.random.default_rng(0).permutation(len(points))
    first, count = max(len(points) - rows, 0), min(count, len(points))
    result = np.full((len(points) - first, count), -1)
    end = len(points)
    while end > first:
        begin = max(first, 2 * end // 3)
        positions = np.arange(begin, end)
        wanted = int(1.3 * count * end / max(begin, 1)) + 8
        found = Search(points[order[:end]]).nearest(points[order[positions]], wanted)
        earlier = _first(order[found], found < positions[:, None], count)
        result[begin - first : end - first, : earlier.shape[1]] = earlier
        end = begin
    return order[first:], result


def _first(found: Ints, allowed: Bools, count: int) -> Ints:
    order = np.argsort(~allowed, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(np.where(allowed, found, -1), order, axis=1)
