"""Kernels made of a few basis functions, which solvers fit as one global trend."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kriglet.gp.kernels import compiled
from kriglet.gp.kernels.base import Kernel, Pullback, is_per_input
from kriglet.gp.kernels.pairs import Pairs
from kriglet.gp.kernels.params import Setting
from kriglet.runtime.arrays import Floats, Ints, sum_by
from kriglet.runtime.buffers import scratch

_MOST_NEW_LEVELS = 50
# The terms of a `SmoothTrend`'s Taylor series.
_POWERS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Trend(Kernel):
    """`Σ amplitude² · h(x) · h(x′)` over basis functions `h`.

    With one amplitude an input, each governs the basis functions of its input.
    """

    hyperparameters = ("amplitude",)

    amplitude: Setting = None
    ard: bool = field(default=False, kw_only=True)

    def functions(self, X: Floats) -> Floats | csr_array:
        """The basis functions at rows of the kernel's own columns, input after input.

        Indicators come as a sparse matrix, with the same number of ones in every row.
        """
        raise NotImplementedError

    def owners(self, functions: int) -> Ints:
        """The entry of the amplitude that governs each basis function."""
        return np.arange(functions) * np.size(self.amplitude) // functions

    def basis(self, X: Floats) -> Floats | csr_array:
        functions = self.functions(X.take(self.active(X.shape[1]), axis=1))
        return functions if isinstance(functions, csr_array) else np.ascontiguousarray(functions)

    def dense_basis(self, X: Floats) -> Floats:
        return dense(self.basis(X))

    def typical(self, X: Floats, spread: float) -> dict[str, float | Floats]:
        each = spread / np.sqrt(X.shape[1])
        per_input = is_per_input(self.ard, self.amplitude)
        return {"amplitude": np.full(X.shape[1], each) if per_input else each}

    def evaluate(self, pairs: Pairs) -> tuple[Floats, Pullback]:
        first, second = pairs.indices()
        products = dense(self.basis(pairs.left.T))[first] * dense(self.basis(pairs.right.T))[second]
        owners = self.owners(products.shape[1])
        variances = np.atleast_1d(self.amplitude)[owners] ** 2

        def pullback(weights: Floats) -> Floats:
            return sum_by(owners, 2 * variances * (weights @ products))

        return products @ variances, pullback


class Constant(Trend):
    """`amplitude²`: an unknown level whose prior sd is `amplitude`."""

    def functions(self, X: Floats) -> Floats:
        return np.ones((len(X), 1))

    def typical(self, X: Floats, spread: float) -> dict[str, float | Floats]:
        return {"amplitude": spread}


class Linear(Trend):
    """`Σ amplitude² · x · x′`: a plane through the origin whose slopes have prior sd `amplitude`.

    With `ard=True` each input has an amplitude of its own.
    """

    def functions(self, X: Floats) -> Floats:
        return X

    def typical(self, X: Floats, spread: float) -> dict[str, float | Floats]:
        start = super().typical(X, spread)["amplitude"]
        squares = np.mean(X**2, axis=0 if np.ndim(start) else None)
        return {"amplitude": start / np.sqrt(np.where(squares > 0, squares, 1.0))}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LevelEffects(Trend):
    """An offset for each of the `levels` of each column of codes, and one for all other levels."""

    levels: tuple[Floats, ...] = field(repr=False)

    def functions(self, X: Floats) -> csr_array:
        ones, width = self._ones(X)
        edges = X.shape[1] * np.arange(len(X) + 1)
        return csr_array((np.ones(X.size), ones.ravel(), edges), shape=(len(X), width))

    def dense_basis(self, X: Floats) -> Floats:
        """For a few rows, making a sparse matrix would be most of the work."""
        ones, width = self._ones(X.take(self.active(X.shape[1]), axis=1))
        basis = np.zeros((len(X), width))
        basis[np.arange(len(X))[:, None], ones] = 1
        return basis

    def _ones(self, X: Floats) -> tuple[Ints, int]:
        """Where each row's indicators are 1, and how many there are in all."""
        ones, width = np.empty(X.shape, dtype=np.intp), 0
        for column, levels in enumerate(self.levels):
            place = np.searchsorted(levels[:-1], X[:, column])
            ones[:, column] = width + np.where(levels[place] == X[:, column], place, len(levels))
            width += len(levels) + 1
        return ones, width

    def owners(self, functions: int) -> Ints:
        inputs = np.arange(len(self.levels)) * np.ndim(self.amplitude)
        return np.repeat(inputs, [len(levels) + 1 for levels in self.levels])

    def effects(self) -> Iterator[tuple[int, Floats, float]]:
        """Each column, its levels, and the prior sd of their offsets."""
        sds = np.broadcast_to(self.amplitude, len(self.levels))
        return zip(self.columns or (), self.levels, sds, strict=True)


def with_new_levels(old: Floats, grown: Floats, leaf: Kernel) -> Kernel:
    """The kernel, with an offset for each level that a table has gained."""
    if not isinstance(leaf, LevelEffects):
        return leaf
    levels = []
    for column, known, _ in leaf.effects():
        new = np.setdiff1d(grown[:, column], old[:, column])
        levels.append(np.union1d(known, new[:_MOST_NEW_LEVELS]))
    return replace(leaf, levels=tuple(levels))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Seasons(Trend):
    """A repeating shape in each column, which counts cycles: a Fourier series that fades."""

    harmonics: int = 6

    def functions(self, X: Floats) -> Floats:
        orders = np.arange(1, self.harmonics + 1)
        waves = phases(X)[:, :, None] ** orders / orders**1.5
        cosines_and_sines = np.concatenate([waves.real, waves.imag], axis=2)
        return cosines_and_sines.reshape(len(X), 2 * X.shape[1] * self.harmonics)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Curves(Trend):
    """A free curve in each column alone, over −2 to 2 and flat beyond.

    The cosines are the leading terms of a random walk's Karhunen–Loève expansion.
    """

    harmonics: int = 8

    def functions(self, X: Floats) -> Floats:
        waves, scales = scratch(X.size, self.harmonics), 1 / np.arange(1.0, self.harmonics + 1)
        compiled.cosine_series(np.ravel(X), scales, np.empty(X.size), waves)
        return waves.reshape(len(X), X.shape[1] * self.harmonics)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SmoothTrend(Trend):
    """The squared exponential in one column, within about two `length`s of zero.

    Its Taylor series gives the basis functions `exp(−u² / 2) uᵏ / √k!`, for u = x / length.
    """

    length: float

    def functions(self, X: Floats) -> Floats:
        u = X / self.length
        factors: Floats = np.c_[np.exp(-(u**2) / 2), u / np.sqrt(np.arange(1, _POWERS))]
        return factors.cumprod(axis=1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ramps(Trend):
    """A random walk from one of its `knots` to the next, which stays as it is beyond the ends."""

    knots: Floats = field(repr=False)

    def functions(self, X: Floats) -> Floats:
        return ramps(X, self.knots)


def ramps(X: Floats, knots: Floats) -> Floats:
    """One for each stretch between knots. Across them all, their squared rises sum to 1."""
    steps: Floats = np.clip((X - knots[:-1]) / np.diff(knots), 0, 1) - 0.5
    return steps / np.sqrt(steps.shape[1])


def phases(cycles: Floats) -> NDArray[np.complex128]:
    """Points on the unit circle. A blank gets their mean, which is zero."""
    return np.exp(2j * np.pi * np.nan_to_num(cycles % 1)) * ~np.isnan(cycles)


def dense(matrix: Floats | csr_array) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
