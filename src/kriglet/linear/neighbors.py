"""Nearest rows in Euclidean distance; of equally distant rows, the lowest index comes first.

A fast search (a k-d tree, or matrix products when there are many columns) proposes candidates. It
breaks ties as it likes and rounds in its own way, so wherever it cannot clearly tell two candidates
apart, their order is settled from the plain definition `Σ(xi − x'i)²`.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from kriglet.runtime.arrays import Bools, Floats, Ints, blocks
from kriglet.runtime.threads import thread_count

MAX_TREE_COLUMNS = 20

_CACHED_CELLS = 2**19
_BLOCK_CELLS = 2**22
_COPIED = -1  # in place of a row number, for a point that stands for several rows
_ROUNDING = 8 * np.finfo(float).eps


class NeighborSearch:
    """An index over the rows of `x`.

    Copies of a row share one point in the index, so a million copies cost no more than one.
    """

    def __init__(self, x: Floats) -> None:
        self._rows, self._starts = _group_copies(x)
        self._counts = np.diff(self._starts, append=len(x))
        firsts = self._rows[self._starts]
        self._lone_rows = np.where(self._counts == 1, firsts, _COPIED)
        self._points = x.take(firsts, axis=0)
        few_columns = x.shape[1] <= MAX_TREE_COLUMNS
        self._candidates = (_TreeSearch if few_columns else _ProductSearch)(self._points)

    def nearest(self, queries: Floats, k: int) -> Ints:
        """The `k` nearest rows to each query, nearest first. `k` is at most the number of rows."""
        found = np.empty((len(queries), k), dtype=np.intp)
        pending = np.arange(len(queries))
        width = k + 1  # the spare candidate shows whether a tie runs past the last place
        while len(pending):
            width = min(width, len(self._points))
            settled = np.empty(len(pending), dtype=bool)
            for block in blocks(len(pending), _BLOCK_CELLS // (width * queries.shape[1])):
                chosen = pending[block]
                found[chosen], settled[block] = self._search(queries[chosen], k, width)
            pending, width = pending[~settled], 4 * width
        return found

    def _search(self, queries: Floats, k: int, width: int) -> tuple[Ints, Bools]:
        """The nearest rows among `width` candidates, and whether that many were enough."""
        squared, points, slack = self._candidates(queries, width)
        close_call = (np.diff(squared, axis=1) <= slack[:, None]).any(axis=1)
        found = np.full((len(queries), k), _COPIED)
        found[:, :width] = self._lone_rows.take(points[:, :k])
        tied = close_call | (found == _COPIED).any(axis=1)

        settled = np.ones(len(queries), dtype=bool)
        if tied.any():
            found[tied], reach = self._break_ties(queries[tied], points[tied], k)
            if width < len(self._points):
                settled[tied] = reach + slack[tied] < squared[tied, -1]
        return found, settled

    def _break_ties(self, queries: Floats, points: Ints, k: int) -> tuple[Ints, Floats]:
        """The first `k` rows of `points` by distance and index, and the last one's distance."""
        squared = np.sum((self._points[points] - queries[:, None]) ** 2, axis=2)
        order = np.argsort(squared, axis=1)
        squared = np.take_along_axis(squared, order, axis=1)
        points = np.take_along_axis(points, order, axis=1)

        counts = np.minimum(self._counts[points], k)
        reach = squared[np.arange(len(queries)), np.argmax(counts.cumsum(axis=1) >= k, axis=1)]
        counts[squared > reach[:, None]] = 0

        # Number the distinct distances through all queries; one sort then orders everything.
        tiers = np.cumsum(np.diff(squared, axis=1, prepend=-1.0) > 0)
        rows = self._rows[_ranges(self._starts[points].ravel(), counts.ravel())]
        ranked = np.sort(np.repeat(tiers, counts.ravel()) * len(self._rows) + rows)
        totals = counts.sum(axis=1)
        firsts = totals.cumsum() - totals
        return ranked[firsts[:, None] + np.arange(k)] % len(self._rows), reach


class _TreeSearch:
    """Candidates from a k-d tree: squared distances, points, and a bound on the rounding."""

    def __init__(self, points: Floats) -> None:
        build = partial(KDTree, leafsize=32, balanced_tree=False)
        # Beyond the processor's cache, it halves the search to store each leaf's points together.
        large = points.size > _CACHED_CELLS
        self._order = build(points).indices if large else np.arange(len(points))
        self._tree = build(points.take(self._order, axis=0))

    def __call__(self, queries: Floats, width: int) -> tuple[Floats, Ints, Floats]:
        distances, points = self._tree.query(queries, range(1, width + 1), workers=thread_count())
        squared = distances**2
        return squared, self._order.take(points), _ROUNDING * queries.shape[1] * squared[:, -1]


class _ProductSearch:
    """The same from `|a|² − 2a·b + |b|²`, whose rounding grows with the vectors' lengths."""

    def __init__(self, points: Floats) -> None:
        self._center = points.mean(axis=0)
        centered = points - self._center
        self._search = NearestNeighbors(algorithm="brute").fit(centered)

    def __call__(self, queries: Floats, width: int) -> tuple[Floats, Ints, Floats]:
        centered = queries - self._center
        distances, points = self._search.kneighbors(centered, width)
        longest = np.linalg.norm(centered, axis=1) + distances[:, -1]
        return distances**2, points, 4 * _ROUNDING * queries.shape[1] * longest**2


def row_hashes(x: Floats) -> np.ndarray:
    """A 64-bit number for each row, the same for copies of a row."""
    return pd.util.hash_pandas_object(pd.DataFrame(x, copy=False), index=False).to_numpy()


def _group_copies(x: Floats) -> tuple[Ints, Ints]:
    """Row numbers with copies of a row together and ascending, and where each group starts."""
    rows = np.argsort(row_hashes(x), kind="stable")
    ordered = x.take(rows, axis=0)
    differs = (ordered[1:] != ordered[:-1]).any(axis=1)
    return rows, np.flatnonzero(np.append(True, differs))


def _ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, end to end."""
    offsets = starts - (lengths.cumsum() - lengths)
    return np.repeat(offsets, lengths) + np.arange(lengths.sum())
