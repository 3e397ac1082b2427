"""Nearest rows in Euclidean distance; of equally distant rows, the lowest index comes first.

Library searches break ties as they like, and slow to a crawl on many copies of a row. Here the row
number is part of the order, so a tie prunes the tree as well as a distance does.
"""

import numpy as np

from kriglet.linear import tree
from kriglet.runtime.arrays import Floats, Ints, blocks
from kriglet.runtime.threads import map_threads

_QUERIES_A_JOB = 512


class NeighborSearch:
    """A k-d tree over the rows of `x`."""

    def __init__(self, x: Floats) -> None:
        x = _plain(x)
        # The more columns, the less a split prunes, and the more a long scan is worth.
        self._leaf_rows = 64 + 8 * x.shape[1]
        rows, spare = np.arange(len(x)), np.empty(len(x), dtype=np.intp)
        begin, end, child = nodes = np.zeros((3, 2 * len(x)), dtype=np.intp)
        low, high = np.empty((2, x.shape[1]))
        count = tree.split_nodes(x, self._leaf_rows, rows, begin, end, child, spare, low, high)

        begin, end, child = nodes[:, :count].copy()
        low, high = np.empty((2, count, x.shape[1]))
        cells, first_row = np.empty(x.size), np.empty_like(child)
        self._tree = tree.Tree(rows, cells, begin, end, child, low, high, first_row)
        tree.fill_nodes(x, self._tree)

    def nearest(self, queries: Floats, k: int) -> Ints:
        """The `k` nearest rows to each query, nearest first. `k` is at most the number of rows."""
        queries = _plain(queries)
        found = np.empty((len(queries), k), dtype=np.intp)

        def fill(part: slice) -> None:
            stack = np.empty_like(self._tree.child), np.empty(len(self._tree.child))
            best, leaf = np.empty(k), np.empty(self._leaf_rows)
            tree.search(self._tree, queries[part], found[part], best, leaf, *stack)

        map_threads(fill, blocks(len(queries), _QUERIES_A_JOB))
        return found


def _plain(values: Floats) -> Floats:
    """Contiguous and writable, since every other kind of array would be compiled for anew."""
    return np.require(values, float, ["C", "W"])
