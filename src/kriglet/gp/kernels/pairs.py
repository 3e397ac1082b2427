"""The pairs of rows whose covariances a solver wants."""

from dataclasses import dataclass

import numpy as np

from kriglet.gp.kernels import compiled
from kriglet.gp.kernels.simd import LANES
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.buffers import aligned, scratch


def by_column(X: Floats) -> Floats:
    """Rows laid out as `Pairs` needs them, with each input contiguous."""
    return np.array(X.T, float, order="C")


def positions_within(lengths: Ints) -> Ints:
    """0, 1, ... counted afresh for each of consecutive stretches of the given lengths."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


@dataclass(frozen=True)
class Pairs:
    """A flat list of pairs of rows. A kernel gives one covariance a pair, in this order.

    Pairs come in runs `(row, start, length)`: one row of `left` against consecutive rows of
    `right`. That one form serves a matrix, a triangle, a diagonal and a stack of neighbourhoods.
    `size` is the number of pairs.
    """

    left: Floats
    right: Floats
    runs: Ints
    size: int

    @classmethod
    def grid(cls, left: Floats, right: Floats) -> "Pairs":
        """Every row of `left` with every row of `right`; both come from `by_column`."""
        return cls.of(left, right, np.arange(left.shape[1]), 0, right.shape[1])

    @classmethod
    def diagonal(cls, points: Floats) -> "Pairs":
        rows = np.arange(points.shape[1])
        return cls.of(points, points, rows, rows, 1)

    @classmethod
    def triangle(cls, points: Floats, rows: Ints) -> "Pairs":
        """The given rows of the lower triangle, with its diagonal."""
        return cls.of(points, points, rows, 0, rows + 1)

    @classmethod
    def triangles(cls, points: Floats, sizes: Ints) -> "Pairs":
        """The lower triangles of consecutive blocks of rows."""
        rows, within = np.arange(points.shape[1]), positions_within(sizes)
        return cls.of(points, points, rows, rows - within, within + 1)

    @classmethod
    def of(
        cls, left: Floats, right: Floats, rows: Ints, starts: Ints | int, lengths: Ints | int
    ) -> "Pairs":
        runs = np.empty((len(rows), 3), dtype=np.intp)
        runs[:, 0], runs[:, 1], runs[:, 2] = rows, starts, lengths
        size = len(rows) * lengths if isinstance(lengths, int) else int(lengths.sum())
        return cls(left, right, runs, size)

    @property
    def width(self) -> int:
        """The number of inputs."""
        return len(self.left)

    def indices(self) -> tuple[Ints, Ints]:
        """Each pair's row in `left` and in `right`."""
        rows, starts, lengths = self.runs.T
        return np.repeat(rows, lengths), np.repeat(starts, lengths) + positions_within(lengths)

    def differences(self, columns: Ints) -> Floats:
        """`x − x′`, with a row for each of `columns` and a column for each pair."""
        first, second = self.indices()
        return self.left[columns][:, first] - self.right[columns][:, second]

    def distances(self, columns: Ints, caps: Floats, squared: bool, weights: Floats) -> Floats:
        """For each pair, the weighted sum over columns of `min(|x − x′|, cap)` or its square."""
        out = scratch(self.size + compiled.STRIDE)
        compiled.distances(self.left, self.right, self.runs, columns, caps, squared, weights, out)
        return out[: self.size]

    def contract(
        self, columns: Ints, caps: Floats, squared: bool, weights: Floats, slopes: Floats
    ) -> Floats:
        """For each column, the sum over pairs of the same gaps, times `weights` and `slopes`."""
        out, factors = aligned(len(columns) * LANES), map(np.ascontiguousarray, (weights, slopes))
        out.fill(0)
        compiled.contract(self.left, self.right, self.runs, columns, caps, squared, *factors, out)
        return out.reshape(-1, LANES).sum(axis=1)

    def products(self, values: Floats, vector: Floats) -> Floats:
        """For each run, its pairs' `values` times a `vector` over the rows of `right`."""
        out = np.empty(len(self.runs))
        compiled.run_products(values, self.runs, vector, out)
        return out
