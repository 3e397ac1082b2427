"""A kernel in state-space form, and the Kalman smoother on some series side by side."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
from scipy.linalg.lapack import dtrtri

from kriglet.gp.kernels.base import Kernel, Sum
from kriglet.gp.kernels.markov import Decays, Markov
from kriglet.gp.kernels.stationary import Exponential
from kriglet.gp.kernels.trends import Trend
from kriglet.gp.solvers import sweeps
from kriglet.gp.solvers.local_plus_trend import Basis, LocalPlusTrend
from kriglet.runtime.arrays import Bools, Floats, Ints


def has_state_space(kernel: Kernel) -> bool:
    """Whether it is a sum of trends, and of Markov terms in one time."""
    local = [_as_markov(term) for term in LocalPlusTrend(kernel).local.terms]
    if not all(isinstance(term, Markov) and term.columns for term in local):
        return False
    return len({term.columns[-1] for term in local}) == 1  # type: ignore[index]


def width_of(kernel: Kernel, X: Floats) -> int:
    """The number of its states and basis functions."""
    parts = LocalPlusTrend(kernel)
    states = (getattr(_as_markov(term), "states", 1) for term in parts.local.terms)
    return sum(Basis(parts, X[:1]).widths) + sum(states)


def _as_markov(term: Kernel) -> Kernel:
    """The exponential kernel in one number is the plainest `Markov` one."""
    if isinstance(term, Exponential) and len(term.columns or ()) == 1 and not term.codes:
        return Markov(columns=term.columns)
    return term


class StateSpace:
    """The Markov terms' states, and the trends' basis functions, whose coefficients stay put.

    Methods take `values`, with the kernel's hyperparameters in a row for each series.
    """

    def __init__(self, kernel: Kernel, X: Floats) -> None:
        terms, self._terms = Sum.parts(kernel), LocalPlusTrend(kernel)
        firsts = accumulate((term.gradient_length() for term in terms), initial=0)
        placed = list(zip(map(_as_markov, terms), firsts, strict=False))
        self._markov = [(term, first) for term, first in placed if isinstance(term, Markov)]
        self.time = int(self._markov[0][0].active(X.shape[1])[-1])

        trends = [(term, first) for term, first in placed if isinstance(term, Trend)]
        widths = Basis(self._terms, X[:1]).widths
        owners = [first + term.owners(n) for (term, first), n in zip(trends, widths, strict=True)]
        # The position among the values of the amplitude of each function, and of each state.
        self._of_function = np.concatenate([np.empty(0, np.intp), *owners])
        self._of_state = np.hstack([[first] * term.states for term, first in self._markov])
        self._columns = np.unique(np.hstack([term.active(X.shape[1]) for term in terms]))
        self._last: tuple[bytes, tuple[Floats, Floats]] = b"", (X[:0], X[:0])
        self._length = kernel.gradient_length()
        self.width = len(self._of_function) + len(self._of_state)

    def bases(self, X: Floats) -> tuple[Floats, Floats]:
        """The loadings and the functions. Series often have the same, so the last are kept."""
        inputs, (known, bases) = X[:, self._columns].tobytes(), self._last
        if inputs != known:
            loadings = [term.loadings(X[:, term.active(X.shape[1])]) for term, _ in self._markov]
            functions = Basis(self._terms, X).matrix(np.ones(len(self._of_function)))
            bases = np.hstack(loadings), functions
            self._last = inputs, bases
        return bases

    def scales(self, values: Floats) -> Floats:
        return values[:, self._of_function]

    def decays(self, values: Floats) -> Decays:
        each = [term.decays(values[:, first + 1]) for term, first in self._markov]
        unit = Decays(*(np.hstack(parts) for parts in zip(*each, strict=True)))
        variances = values[:, self._of_state] ** 2
        return unit._replace(
            weights=variances * unit.weights, weight_slopes=variances * unit.weight_slopes
        )

    def gradient(self, own: Decays, by_weight: Floats, by_rate: Floats, by_scale: Floats) -> Floats:
        """The chain rule, from the states and the log scales to the log hyperparameters."""
        places = np.eye(self._length)
        by_length = by_weight * own.weight_slopes + by_rate * own.rate_slopes
        return (
            2 * by_weight * own.weights @ places[self._of_state]
            + by_length @ places[self._of_state + 1]
            + by_scale @ places[self._of_function]
        )


@dataclass(frozen=True)
class Grid:
    """Some series side by side in order of time, each padded to one length with its last row.

    Attributes
    ----------
    rows : the position of each among all rows.
    is_row : false in the padding.
    gaps : the time since the row before.
    """

    series: Ints
    rows: Ints
    is_row: Bools
    gaps: Floats
    loadings: Floats
    functions: Floats

    @classmethod
    def of(cls, space: StateSpace, X: Floats, series: Ints, rows: Ints, is_row: Bools) -> "Grid":
        own, times = X[rows.ravel()], X[rows, space.time]
        loadings, functions = (
            each.reshape(*rows.shape, each.shape[1]) for each in space.bases(own)
        )
        return cls(series, rows, is_row, np.diff(times, prepend=times[:, :1]), loadings, functions)

    def take(self, chosen: Bools) -> "Grid":
        if chosen.all():
            return self
        return replace(self, **{name: each[chosen] for name, each in vars(self).items()})


class Smoother:
    """The posterior of a grid's series, in time that is linear in their length.

    The filter whitens the targets y and the scaled basis functions H alike, under the covariance C₀
    of the states and the noise. Generalised least squares then gives the coefficients β, with the
    precision Λ = I + Hᵀ C₀⁻¹ H (the augmented Kalman filter).

    `targets` and `variances` are for all rows, and a variance is infinite at a row to predict.
    """

    def __init__(
        self, space: StateSpace, grid: Grid, values: Floats, targets: Floats, variances: Floats
    ) -> None:
        self._space, self._grid, self._values = space, grid, values[grid.series]
        self._decays, self._scales = space.decays(self._values), space.scales(self._values)
        self._transitions = sweeps.transitions(grid.gaps, self._decays.rates)
        self._noise = np.where(grid.is_row, variances[grid.rows], np.inf)
        self._gains, self._precisions = sweeps.factorize(
            grid.loadings, self._transitions, self._decays.weights, self._noise
        )
        self._filter = grid.loadings, self._transitions, self._gains, self._precisions
        self._targets = targets[grid.rows]
        columns = np.concatenate([grid.functions, self._targets[:, :, None]], axis=2)
        self._innovations = sweeps.innovations(*self._filter, columns)

        white = self._innovations * np.sqrt(self._precisions)[:, :, None]
        self._gram = _transposed(white) @ white
        self._root = _inverse_root(self._gram[:, :-1, :-1], self._scales)
        # The coefficients of the unscaled functions have the covariance spread · spreadᵀ.
        self._spread = self._scales[:, :, None] * _transposed(self._root)
        whitened = _transposed(self._spread) @ self._gram[:, :-1, -1:]
        self._standard = (_transposed(self._root) @ whitened)[:, :, 0]
        coefficients = self._scales * self._standard
        self._weights = np.c_[-coefficients, np.ones(len(coefficients))][:, :, None]

    def log_likelihoods(self) -> Floats:
        """−½ (Σ π (v − Vβ)² + β · β + log |Λ| + Σ log (2π / π)), over the innovations."""
        residuals = (self._innovations @ self._weights)[:, :, 0]
        misfit = np.sum(self._precisions * residuals**2, axis=1) + np.sum(self._standard**2, axis=1)
        densities = np.where(self._precisions > 0, self._precisions / (2 * np.pi), 1.0)
        of_coefficients = np.log(self._root.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return 0.5 * (np.log(densities).sum(axis=1) - misfit) + of_coefficients

    def gradients(self) -> tuple[Floats, Floats]:
        """In the log hyperparameters and the variances: ½ Σ (B Bᵀ − C₀⁻¹) ∘ ∂C₀.

        B has the columns C₀⁻¹ H Λ^−½, and then C⁻¹y.
        """
        grid, solved = self._grid, self._smoothed * self._precisions[:, :, None]
        along = grid.loadings, self._transitions, grid.gaps
        lagged = sweeps.lagged_products(*along, solved)
        lagged += sweeps.lagged_traces(*along, self._steps, self._links)
        by_variance = 0.5 * (_dot(solved, solved) - self._diagonal)
        by_weight = lagged[0] + np.einsum("st,stj->sj", by_variance, grid.loadings**2)
        by_rate = -self._decays.weights * lagged[1]
        by_scale = self._standard**2 + np.sum(self._root**2, axis=1) - 1
        return self._space.gradient(self._decays, by_weight, by_rate, by_scale), by_variance

    def evidence(self) -> Floats:
        """[H y]ᵀ C⁻¹ [H y] for the unscaled functions, by the Woodbury identity."""
        explained = _transposed(self._spread) @ self._gram[:, :-1]
        return self._gram - _transposed(explained) @ explained

    def means(self) -> Floats:
        """At the rows that are not observed."""
        residuals = self._innovations @ self._weights
        sweeps.smooth(*self._filter, residuals)
        return self._targets - residuals[:, :, 0]

    def variances(self) -> Floats:
        """At the rows that are not observed: k · (h − u), and the coefficients' part."""
        unsure = self._smoothed[:, :, :-1]
        of_states = _dot(self._gains, self._grid.loadings - self._information)
        return np.maximum(of_states, 0) + _dot(unsure, unsure)

    def covariance(self, series: int, rows: Ints) -> Floats:
        """Between some ascending rows of one series that are not observed."""
        ends, unsure = self._grid.loadings - self._information, self._smoothed[series, rows, :-1]
        lower = self._carried(series, self._gains, ends, rows)
        covariance = lower + lower.T + unsure @ unsure.T
        np.fill_diagonal(covariance, self.variances()[series, rows])
        return covariance

    @cached_property
    def solved(self) -> Floats:
        """C⁻¹y."""
        return self._precisions * self._smoothed[:, :, -1]

    @cached_property
    def precision_diagonal(self) -> Floats:
        """That of C⁻¹."""
        unsure = self._smoothed[:, :, :-1]
        diagonal = self._diagonal - self._precisions**2 * _dot(unsure, unsure)
        return np.maximum(diagonal, 1e-15 * self._diagonal + 1e-300)

    def precision(self, series: int, rows: Ints) -> Floats:
        """C⁻¹ between some ascending rows of one series."""
        unsure = self._smoothed[series, rows, :-1] * self._precisions[series, rows, None]
        lower = self._carried(series, self._steps, self._links, rows)
        precision = -(lower + lower.T + unsure @ unsure.T)
        np.fill_diagonal(precision, self.precision_diagonal[series, rows])
        return precision

    def _carried(self, series: int, starts: Floats, ends: Floats, rows: Ints) -> Floats:
        arrays = self._grid.loadings, self._transitions, self._steps, starts, ends
        return sweeps.carried(*(each[series] for each in arrays), rows)

    @cached_property
    def _smoothed(self) -> Floats:
        """e, for the columns H Λ^−½ and then y − Hβ."""
        spread = np.pad(self._spread, ((0, 0), (0, 1), (0, 0)))
        columns = self._innovations @ np.concatenate([spread, self._weights], axis=2)
        sweeps.smooth(*self._filter, columns)
        return columns

    @cached_property
    def _information(self) -> Floats:
        return sweeps.later_information(*self._filter)

    @cached_property
    def _diagonal(self) -> Floats:
        """That of C₀⁻¹."""
        return self._precisions + self._precisions**2 * _dot(self._gains, self._information)

    @cached_property
    def _steps(self) -> Floats:
        return self._precisions[:, :, None] * self._gains

    @cached_property
    def _links(self) -> Floats:
        own = self._diagonal[:, :, None] * self._grid.loadings
        return own - self._precisions[:, :, None] * self._information


def _inverse_root(grams: Floats, scales: Floats) -> Floats:
    """The inverse of Λ's Cholesky factor."""
    precisions = grams * scales[:, :, None] * scales[:, None]
    precisions += np.eye(scales.shape[1]) * (1 + 1e-13 * precisions)
    roots = np.linalg.cholesky(precisions)
    return np.array([dtrtri(root.T)[0].T for root in roots] if roots.size else roots, float)


def _transposed(matrices: Floats) -> Floats:
    return matrices.swapaxes(1, 2)


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("stj,stj->st", left, right)
