"""A kernel as a local part, evaluated pair by pair, plus a global trend of basis functions."""

import numpy as np
from scipy.sparse import csr_array

from kriglet.gp.kernels.base import Kernel, Sum
from kriglet.gp.kernels.trends import Trend, dense
from kriglet.gp.solvers import compiled
from kriglet.runtime.arrays import Floats, Ints, sum_by


class Split:
    """`k(x, x′) = local(x, x′) + Σ scale² · h(x) · h(x′)`."""

    def __init__(self, kernel: Kernel) -> None:
        self._terms = Sum.parts(kernel)
        self.trends = [term for term in self._terms if isinstance(term, Trend)]
        self.local = Sum(tuple(term for term in self._terms if not isinstance(term, Trend)))

    def scales(self, widths: list[int]) -> Floats:
        """The prior sd of each basis function's coefficient, given each trend's number of them."""
        pairs = zip(self.trends, widths, strict=True)
        return np.concatenate([[], *(np.atleast_1d(t.amplitude)[t.owners(n)] for t, n in pairs)])

    def features(self, X: Floats, combinations: csr_array | None = None) -> Floats:
        """The basis functions, scaled for standard-normal coefficients, at or across rows."""
        basis = Basis(self, X)
        return basis.matrix(combinations) * self.scales(basis.widths)

    def gradient(self, by_local: Floats, by_scale: Floats, widths: list[int]) -> Floats:
        """Gradients in the local part and in each log scale, in the whole kernel's order."""
        parts, remaining = [], iter(widths)
        for term in self._terms:
            if isinstance(term, Trend):
                own, by_scale = np.split(by_scale, [next(remaining)])
                parts.append(sum_by(term.owners(len(own)), own))
            else:
                own, by_local = np.split(by_local, [term.gradient_length()])
                parts.append(own)
        return np.concatenate(parts)


class Basis:
    """The trends' basis functions at some rows, which do not depend on the hyperparameters."""

    def __init__(self, split: Split, X: Floats) -> None:
        self._rows = len(X)
        self._parts = [trend.basis(X) for trend in split.trends]
        self.widths = [part.shape[1] for part in self._parts]

    def matrix(self, combinations: csr_array | None = None) -> Floats:
        """The functions side by side, or those `combinations` of their rows."""
        if combinations is None:
            return np.hstack([np.empty((self._rows, 0)), *map(dense, self._parts)])
        combined = [dense(combinations @ part) for part in self._parts]
        return np.hstack([np.empty((combinations.shape[0], 0)), *combined])

    def products(self, members: Ints, sizes: Ints, vectors: Floats) -> Floats:
        """For each member of consecutive blocks, its row times the block's row of `vectors`."""
        total = np.zeros(len(members))
        for part, own in zip(self._parts, np.hsplit(vectors, np.cumsum(self.widths)), strict=False):
            if isinstance(part, csr_array):
                ones = part.indices.reshape(self._rows, -1)[members]
                total += own[np.repeat(np.arange(len(sizes)), sizes)[:, None], ones].sum(axis=1)
            else:
                compiled.row_products(np.ascontiguousarray(part), members, sizes, own.copy(), total)
        return total
