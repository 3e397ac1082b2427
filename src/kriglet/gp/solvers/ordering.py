"""An order for the rows, in blocks that lie together, each with the earlier rows near it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kriglet.gp.solvers.search import Search
from kriglet.runtime.arrays import Floats, Ints

# So many of each row's nearest have a say in its block's neighbours.
_CANDIDATES = 24


class Blocking(NamedTuple):
    """About `rows` rows in all, `own` to a block, and the `neighbors` that each block is given."""

    rows: int
    own: int
    neighbors: int


def ordered_blocks(points: Floats, metrics: Sequence[Floats], blocking: Blocking) -> Ints:
    """A row for each block: some earlier neighbours, then its own rows. Gaps are −1.

    A fixed random order is taken in stages that each double the rows known, and each stage is cut
    into blocks. Of too large a table, the first stages are kept, which tell of the long range, and
    a sample of the last one's blocks, whose neighbours come from the whole table.

    A block's rows lie together among the `points`. Its neighbours are near in any of the `metrics`.
    """
    rows, size, neighbors = blocking
    total = len(points)
    rng, ends = np.random.default_rng(0), [total]
    while ends[-1]:
        ends.append(ends[-1] // 2 // size * size if ends[-1] > size + neighbors else 0)
    stages = list(zip(ends[1:], ends, strict=False))
    early = next(end for end in ends[1:] if end <= rows // 2 or total <= 4 * rows // 3)
    order, tables = rng.permutation(total), []
    for begin, end in stages[:1] + [stage for stage in stages[1:] if stage[1] <= early]:
        own = _cut(points, order[begin:end], size, math.ceil((rows - early) / size), rng)
        # Rows that are not scored count as known to all.
        order[begin:end] = np.r_[np.setdiff1d(order[begin:end], own), own[own >= 0]]
        tables.append(np.hstack([_earlier(metrics, order[:end], own, neighbors), own]))
    table = np.vstack(tables)
    return table[:, np.argmax((table >= 0).any(axis=0)) :]


def _cut(points: Floats, rows: Ints, size: int, most: int, rng: np.random.Generator) -> Ints:
    """At most so many parts of `size` rows, from halving across the widest input repeatedly."""
    parts = math.ceil(len(rows) / size)

    def chosen_parts(rows: Ints, chosen: Ints) -> list[Ints]:
        if not len(chosen) or len(rows) <= size:
            return [np.r_[rows, np.full(size - len(rows), -1)] for _ in chosen]
        half = math.ceil(len(rows) / size) // 2
        widest = points[rows[:: len(rows) // 500 + 1]].var(axis=0).argmax()
        rows = rows[np.argpartition(points[rows, widest], half * size)]
        lower = chosen_parts(rows[: half * size], chosen[chosen < half])
        return lower + chosen_parts(rows[half * size :], chosen[chosen >= half] - half)

    spaced = np.linspace(0, parts, min(most, parts), endpoint=False).astype(np.intp)
    return rng.permutation(chosen_parts(rows, spaced))


def _earlier(metrics: Sequence[Floats], order: Ints, own: Ints, count: int) -> Ints:
    """For each block, the earlier rows that its own rows rank nearest."""
    positions = np.full(len(metrics[0]) + 1, len(order))
    positions[order] = np.arange(len(order))
    wanted = len(order) if len(order) <= count + own.shape[1] else _CANDIDATES
    queries = np.where(own >= 0, own, own[:, :1]).ravel()
    found = np.stack([Search(each[order]).nearest(each[queries], wanted) for each in metrics], 1)
    found = found.reshape(len(own), -1, found.shape[2])
    is_earlier = found < positions[own].min(axis=1)[:, None, None]
    ranks, result = is_earlier.cumsum(axis=2), np.full((len(own), count), -1)
    for block, allowed in enumerate(is_earlier):
        candidates, which = np.unique(found[block][allowed], return_inverse=True)
        votes = np.bincount(which, ranks[block][allowed] ** -2.0)
        best = candidates[np.argsort(-votes, kind="stable")[:count]]
        result[block, count - len(best) :] = order[best]
    return result
