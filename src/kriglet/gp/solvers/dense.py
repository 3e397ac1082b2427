"""The full covariance matrix: built, factorised, inverted and differentiated in one array."""

from collections.abc import Callable
from itertools import combinations_with_replacement, pairwise
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrs

from kriglet.gp.kernels.base import Kernel, Pullback
from kriglet.gp.kernels.pairs import Pairs, by_column
from kriglet.gp.solvers import compiled, lapack
from kriglet.gp.solvers.interface import JITTERS, NOT_POSITIVE_DEFINITE, Process
from kriglet.gp.solvers.local_plus_trend import Basis, LocalPlusTrend
from kriglet.runtime.arrays import Floats, Ints, blocks
from kriglet.runtime.buffers import scratch
from kriglet.runtime.threads import map_here, map_threads, threaded_blas

# Enough to hide Python's overhead, and few enough to stay in the processor's cache.
PAIRS_AT_ONCE = 60_000
_THREADED_WORK = 2e7
_TILE_ROWS = 500
_GATHERED_AT_ONCE = 1_000_000
# Single precision puts a gradient out by a few hundredths at most, while the rows times the ratio
# of prior to unexplained variance stay under this. On few rows it would save nothing.
_SINGLE_CONDITION, _FEWEST_SINGLE_ROWS = 1e6, 150


class Layout:
    """What stays the same while hyperparameters move: strips of the triangle, and the basis."""

    def __init__(self, process: Process) -> None:
        rows, points = len(process.X), by_column(process.X)
        count = -(-rows * (rows + 1) // 2 // PAIRS_AT_ONCE)
        edges = np.unique(np.round(rows * np.sqrt(np.linspace(0, 1, count + 1))).astype(int))
        self.strips = [
            (first, last, Pairs.triangle(points, np.arange(first, last)))
            for first, last in pairwise(edges.tolist())
        ]
        # BLAS's threads spin for a while after each call, so ours only pay on long passes.
        self.map = map_threads if rows**2 * process.X.shape[1] > _THREADED_WORK else map_here
        basis = Basis(LocalPlusTrend(process.kernel), process.X)
        self.basis = np.asfortranarray(basis.matrix(np.ones(sum(basis.widths))))
        self.widths = basis.widths


class Factor:
    """The Cholesky factor `U` of the noisy covariance, `C = UᵀU`, in LAPACK's upper triangle."""

    def __init__(self, process: Process, layout: Layout, differentiable: bool = False) -> None:
        self._layout, self._terms = layout, LocalPlusTrend(process.kernel)
        self._differentiable = differentiable
        self.features = layout.basis * self._terms.scales(layout.widths)
        self.rows = len(process.X)
        for jitter in JITTERS:
            self.upper = self._covariance()
            diagonal = self.upper.diagonal() + process.variances
            np.fill_diagonal(self.upper, diagonal * (1 + jitter) + 1e-300)
            with threaded_blas(self.rows):
                is_factorized = lapack.factorize(self.upper)
            pivots = self.upper.diagonal()
            # A factorisation can also succeed by luck, on pivots that are only rounding error.
            if is_factorized and np.all(pivots**2 > 1e-14 * diagonal):
                break
        else:
            raise np.linalg.LinAlgError(NOT_POSITIVE_DEFINITE)
        self.diagonal, self.jitter = diagonal, jitter
        self.alpha = dpotrs(self.upper, process.targets)[0]
        largest = min(_SINGLE_CONDITION / self.rows * pivots.min() ** 2, 1e16)
        is_in_range = 1e-12 < diagonal.max() < largest and abs(self.alpha).max() < 1e12
        self._suits_single = self.rows >= _FEWEST_SINGLE_ROWS and is_in_range
        self.log_likelihood = float(
            -0.5 * (process.targets @ self.alpha + self.rows * np.log(2 * np.pi))
            - np.log(pivots).sum()
        )

    def inverse(self, may_round: bool = False) -> Floats:
        """The upper triangle of `C⁻¹`, with zeros below it, in the place of the factor.

        If it `may_round`, it is in single precision wherever that leaves a gradient good enough.
        """
        upper: Any = self.upper
        if may_round and self._suits_single:
            upper = scratch(-(-upper.size // 2)).view(np.float32)[: upper.size]
            upper = upper.reshape(self.upper.shape).T
            compiled.to_single(self.upper.T, upper.T)
        with threaded_blas(self.rows) as is_threaded:
            lapack.invert(upper, is_threaded)
        return upper

    def root(self) -> Floats:
        """`U⁻¹`, the products of whose rows are the entries of `C⁻¹`."""
        root = self.upper.copy(order="F")
        with threaded_blas(self.rows):
            lapack.invert_triangle(root)
        return root

    def pull_back(self, weights: Floats) -> Floats:
        """The gradient of `Σ weights ∘ C` in the kernel, from the weights' upper triangle."""

        def strip_gradient(index: int) -> Floats:
            first, last, pairs = self._layout.strips[index]
            packed = scratch(pairs.size)
            compiled.pack_weights(weights.T, first, last, packed)
            return self._pullbacks[index](packed)

        by_local = np.sum(self._layout.map(strip_gradient, range(len(self._pullbacks))), axis=0)
        by_scale = np.empty(0)
        if self.features.size:
            # With only one triangle, hᵀWh is twice hᵀ·triangle·h less the diagonal's part.
            with threaded_blas(self.rows):
                product = 2 * lapack.multiply(weights, self.features.astype(weights.dtype, "F"))
            product -= weights.diagonal()[:, None] * self.features
            by_scale = 2 * np.einsum("ij,ij->j", self.features, product)
        return self._terms.gradient(by_local, by_scale, self._layout.widths)

    def _covariance(self) -> Floats:
        lower = scratch(self.rows, self.rows)
        lower.fill(0)

        def fill(strip: tuple[int, int, Pairs]) -> list[Pullback]:
            first, last, pairs = strip
            values, pullback = self._terms.local.evaluate(pairs)
            compiled.unpack(values, first, last, lower)
            return [pullback] if self._differentiable else []

        by_strip = self._layout.map(fill, self._layout.strips)
        self._pullbacks = [each for kept in by_strip for each in kept]
        if self.features.size:
            with threaded_blas(self.rows):
                lapack.add_outer(lower.T, 1.0, self.features)
        return lower.T


def cross_covariance(kernel: Kernel, X: Floats, points: Floats) -> Floats:
    """The kernel between the rows of `X` and `points`, which come from `by_column`."""
    if len(X) == 1:
        return kernel.evaluate(Pairs.grid(by_column(X), points))[0][None]
    cross = scratch(len(X), points.shape[1])

    def fill(rows: slice) -> None:
        values = kernel.evaluate(Pairs.grid(by_column(X[rows]), points))[0]
        cross[rows] = values.reshape(-1, points.shape[1])

    map_threads(fill, blocks(len(X), PAIRS_AT_ONCE // points.shape[1]))
    return cross


def add_tiles(tile: Callable[[slice, slice], Floats], out: Floats) -> None:
    """Add a symmetric matrix to `out`, asking for the tiles of its lower triangle."""

    def add(place: tuple[slice, slice]) -> None:
        columns, rows = place
        values = tile(rows, columns)
        if rows == columns:
            out[rows, rows] += (values + values.T) / 2
        else:
            out[rows, columns] += values
            out[columns, rows] += values.T

    map_threads(add, list(combinations_with_replacement(blocks(len(out), _TILE_ROWS), 2)))


def mirrored(upper: Floats) -> Floats:
    """The symmetric matrix with this upper triangle, in its place."""
    compiled.mirror(upper.T)
    return upper.T


def leave_out(root: Floats, rows: Ints, groups: Ints, values: Floats) -> Floats:
    """Turn `C⁻¹v` at `rows` into what other groups leave of `v`, and give the variances of that.

    For a group I that is `(P_II)⁻¹ (Pv)_I`, with the covariance `(P_II)⁻¹`, where P = C⁻¹ is
    `root · rootᵀ`. `rows` are whole groups. `values` has a row for each and a column for each `v`,
    and is changed.
    """
    variance, labels = np.empty(len(rows)), groups[rows]
    order = np.argsort(labels, kind="stable")
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    for size in np.unique(sizes):
        alike = order[starts[sizes == size, None] + np.arange(size)]
        if size == 1:
            variance[alike] = 1 / np.einsum("ij,ij->i", root, root)[rows[alike]]
            values[alike] *= variance[alike, None]
            continue
        for part in blocks(len(alike), _GATHERED_AT_ONCE // (size * len(root))):
            own = root[rows[alike[part]]]
            covariance = np.linalg.inv(own @ own.swapaxes(1, 2))
            variance[alike[part]] = covariance.diagonal(axis1=1, axis2=2)
            values[alike[part]] = covariance @ values[alike[part]]
    return variance
