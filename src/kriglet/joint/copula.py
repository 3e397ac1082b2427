"""Marginal distributions, joined by a Gaussian copula.

Each row is `y = Q(Φ(z))`, where Q is its quantile function and the scores z are jointly normal with
the correlation R. Write y as a Hermite series, `Σ aₖ hₖ(z)`. Then by Mehler's formula

    Cov(yᵢ, yⱼ) = Σₖ aᵢₖ aⱼₖ Rᵢⱼᵏ,   k ≥ 1.

A score is `z = λ f + √(1 − λ²) e`, where f is the function's score and e the noise's. The loading λ
is set so that `Var(E[y | f]) = Σ aₖ² λ²ᵏ` is the function's variance.

Where an input was predicted by another response's model, a share of z is that model's own score.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import eval_hermitenorm, factorial, ndtr, ndtri

from kriglet.distributions import student
from kriglet.distributions.predictive import Predictive
from kriglet.gp.likelihoods.observations import Rows
from kriglet.joint.related import InputErrors
from kriglet.model.dependence import Dependence, with_common_factor
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats, blocks
from kriglet.runtime.threads import serial_blas

_ORDERS = np.arange(1, 9)
_SCORES = np.linspace(-6, 6, 41)
_BISECTIONS = 45
_ENTRIES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Copula:
    """The function's correlation may be very large, so it is overwritten by its first use.

    Attributes
    ----------
    input_errors : of the inputs that other responses' models predicted.
    loadings, input_shares : each row's loading on each such input, and their share of its variance.
    """

    model: Predictor
    dependence: Dependence
    include_noise: bool
    input_errors: InputErrors | None
    loadings: Floats
    input_shares: Floats

    @classmethod
    @serial_blas()
    def of(cls, model: Predictor, rows: Rows, include_noise: bool) -> Self:
        count, inputs = len(rows.matrix), rows.input_errors
        none = np.zeros((count, 0)), np.zeros(count)
        copula = cls(model, model.dependence(rows), include_noise, inputs, *none)
        if not inputs:
            return copula
        loadings, shares = inputs.loadings(model, rows, copula.marginals.sd)
        return replace(copula, loadings=loadings, input_shares=shares)

    @property
    def marginals(self) -> Predictive:
        return self.dependence.observation if self.include_noise else self.dependence.function

    @cached_property
    def noise_shares(self) -> Floats:
        """The noise's share of the variance that no predicted input explains."""
        if not self.include_noise:
            return np.zeros(len(self.marginals))
        shares = 1 - _squared_loadings(self._hermite, self.dependence.function.sd)
        return np.minimum(shares / np.maximum(1 - self.input_shares, 1e-12), 1)

    def inputs(self) -> Iterator[tuple[Floats, "Copula"]]:
        """The rows' loadings on each predicted input, with the copula of that input's errors."""
        sources = self.input_errors.sources if self.input_errors else ()
        for loadings, source in zip(self.loadings.T, sources, strict=True):
            if loadings.any():
                yield loadings, Copula.of(*source)

    def correlation(self) -> Floats:
        """R, in the place of the function's correlation."""
        dependence, correlation = self.dependence, self.dependence.correlation
        of_noise: Floats | float = 0.0
        if self.include_noise and dependence.common_noise.any():
            steps, common = np.round(dependence.horizons), np.sqrt(dependence.common_noise)
            of_noise = (steps[:, None] == steps) * np.outer(common, common)
        with_common_factor(correlation, self.noise_shares, of_noise)
        if self.input_shares.any():
            with_common_factor(correlation, self.input_shares, self._of_inputs())
        return correlation

    @serial_blas()
    def covariance(self) -> Floats:
        """Mehler's series by Horner's rule, in the place of the correlation."""
        covariance, size = self.correlation(), len(self.marginals)
        for rows in blocks(size, _ENTRIES_AT_ONCE // size):
            total = np.zeros(covariance[rows].shape)
            for coefficients in self._hermite.T[::-1]:
                total += np.outer(coefficients[rows], coefficients)
                total *= covariance[rows]
            covariance[rows] = total
        np.fill_diagonal(covariance, self.marginals.sd**2)
        return covariance

    def _of_inputs(self) -> Floats:
        """The correlation between rows of the errors that predicted inputs cause."""
        norms = np.linalg.norm(self.loadings, axis=1) + 1e-300
        total = np.zeros((len(norms), len(norms)))
        for loadings, source in self.inputs():
            own = source.correlation()
            own *= loadings / norms
            own *= (loadings / norms)[:, None]
            total += own
        return total

    @cached_property
    def _hermite(self) -> Floats:
        """The coefficients aₖ, a row a row. The last takes up any variance that they leave.

        By parts, `aₖ = ∫ φ(z) hₖ₋₁(z) dy(z) / √k`. The sum for it puts each rise of y at the score
        of its midpoint, which for whole numbers is exactly where it jumps.
        """
        marginals = self.marginals
        values = marginals.draws(np.broadcast_to(ndtr(_SCORES), (len(marginals), len(_SCORES))))
        midpoints = (values[:, 1:] + values[:, :-1]) / 2
        scores = ndtri(np.column_stack([marginals.cdf(each) for each in midpoints.T]))
        scores = np.clip(scores, _SCORES[:-1], _SCORES[1:])
        rises = np.diff(values) * np.exp(student.log_pdf(scores, np.inf))
        coefficients = np.column_stack(
            [np.sum(rises * eval_hermitenorm(order - 1, scores), axis=1) for order in _ORDERS]
        ) / np.sqrt(factorial(_ORDERS))

        variance = np.minimum(marginals.sd**2, 1e300)
        explained = np.sum(coefficients[:, :-1] ** 2, axis=1) + 1e-300
        coefficients *= np.sqrt(np.minimum(variance, explained) / explained)[:, None]
        coefficients[:, -1] = np.sqrt(np.maximum(variance - explained, 0))
        return coefficients


def _squared_loadings(hermite: Floats, function_sd: Floats) -> Floats:
    """The root of `Σ aₖ² λ²ᵏ = function_sd²` in λ², by bisection."""
    low, high = np.zeros(len(hermite)), np.ones(len(hermite))
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_short = np.sum(hermite**2 * middle[:, None] ** _ORDERS, axis=1) < function_sd**2
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return high
