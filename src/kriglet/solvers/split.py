"""A kernel as a local part, evaluated pair by pair, plus a global trend of basis functions."""

import numpy as np
from scipy.sparse import csr_array

from kriglet.kernels.base import Kernel, Sum
from kriglet.kernels.trends import Trend
from kriglet.runtime.arrays import Floats, sum_by


class Split:
    """`k(x, x′) = local(x, x′) + Σ scale² · h(x) · h(x′)`."""

    def __init__(self, kernel: Kernel) -> None:
        self._terms = Sum.parts(kernel)
        self._trends = [term for term in self._terms if isinstance(term, Trend)]
        self.local = Sum(tuple(term for term in self._terms if not isinstance(term, Trend)))

    def bases(self, X: Floats) -> list[Floats]:
        """Each trend's basis functions, which do not depend on the hyperparameters."""
        return [trend.basis(X) for trend in self._trends]

    def scales(self, widths: list[int]) -> Floats:
        """The prior sd of each basis function's coefficient, given each trend's number of them."""
        pairs = zip(self._trends, widths, strict=True)
        return np.concatenate([[], *(np.atleast_1d(t.amplitude)[t.owners(n)] for t, n in pairs)])

    def features(self, X: Floats, combinations: csr_array | None = None) -> Floats:
        """The basis functions, scaled for standard-normal coefficients, at or across rows."""
        basis = Basis(self, X)
        matrix = basis.matrix if combinations is None else combinations @ basis.matrix
        return matrix * self.scales(basis.widths)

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
    """All the trends' basis functions at some rows, side by side."""

    def __init__(self, split: Split, X: Floats) -> None:
        bases = split.bases(X)
        self.widths = [basis.shape[1] for basis in bases]
        self.matrix = np.ascontiguousarray(np.hstack([np.empty((len(X), 0)), *bases]))
