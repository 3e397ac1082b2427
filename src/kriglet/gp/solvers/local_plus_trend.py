"""A kernel as a local part, evaluated pair by pair, plus a global trend of basis functions."""

from itertools import accumulate, pairwise, starmap

import numpy as np
from scipy.sparse import csr_array

from kriglet.gp.kernels.base import Kernel, Sum
from kriglet.gp.kernels.trends import Trend, dense
from kriglet.gp.solvers import compiled
from kriglet.runtime.arrays import Floats, sum_by
from kriglet.runtime.buffers import scratch


class LocalPlusTrend:
    """`k(x, x′) = local(x, x′) + Σ scale² · h(x) · h(x′)`."""

    def __init__(self, kernel: Kernel) -> None:
        self._in_order = Sum.parts(kernel)
        self.trends = [term for term in self._in_order if isinstance(term, Trend)]
        self.local = Sum(tuple(term for term in self._in_order if not isinstance(term, Trend)))
        self._known_scales: Floats | None = None

    def scales(self, widths: list[int]) -> Floats:
        """The prior sd of each basis function's coefficient, given each trend's number of them."""
        pairs = zip(self.trends, widths, strict=True)
        return np.concatenate([[], *(np.atleast_1d(t.amplitude)[t.owners(n)] for t, n in pairs)])

    def features(self, X: Floats, combinations: csr_array | None = None) -> Floats:
        """The basis functions, scaled for standard-normal coefficients, at or across rows."""
        if not self.trends:
            return np.empty((len(X) if combinations is None else combinations.shape[0], 0))
        if combinations is None:
            parts, scales = [trend.dense_basis(X) for trend in self.trends], self._scales(X)
            features = np.concatenate(parts, axis=1, out=scratch(len(X), len(scales)))
            return np.multiply(features, scales, out=features)
        return Basis(self, X).matrix(self._scales(X), combinations)

    def _scales(self, X: Floats) -> Floats:
        if self._known_scales is None:
            self._known_scales = self.scales(Basis(self, X[:1]).widths)
        return self._known_scales

    def gradient(self, by_local: Floats, by_scale: Floats, widths: list[int]) -> Floats:
        """Gradients in the local part and in each log scale, in the whole kernel's order."""
        parts, remaining = [], iter(widths)
        for term in self._in_order:
            if isinstance(term, Trend):
                width = next(remaining)
                own, by_scale = by_scale[:width], by_scale[width:]
                parts.append(sum_by(term.owners(len(own)), own))
            else:
                length = term.gradient_length()
                own, by_local = by_local[:length], by_local[length:]
                parts.append(own)
        return np.concatenate(parts)


class Basis:
    """The trends' basis functions at some rows, which do not depend on the hyperparameters."""

    def __init__(self, terms: LocalPlusTrend, X: Floats) -> None:
        self._rows = len(X)
        self._parts = [trend.basis(X) for trend in terms.trends]
        self.widths = [part.shape[1] for part in self._parts]
        self._spans = list(starmap(slice, pairwise(accumulate(self.widths, initial=0))))

    def matrix(self, scales: Floats, combinations: csr_array | None = None) -> Floats:
        """The functions side by side and scaled, or those `combinations` of their rows."""
        out = scratch(self._rows if combinations is None else combinations.shape[0], len(scales))
        for part, span in zip(self._parts, self._spans, strict=True):
            if combinations is None:
                out[:, span] = dense(part)
            elif isinstance(part, csr_array):
                out[:, span] = dense(combinations @ part)
            else:
                entries = combinations.data, combinations.indices, combinations.indptr
                compiled.combine_rows(part, *entries, out, span.start)
        out *= scales
        return out
