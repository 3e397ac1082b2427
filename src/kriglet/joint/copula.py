"""Marginal distributions, joined by a Gaussian copula.

Each row is `y = Q(Φ(z))`, where Q is its quantile function and the scores z are jointly normal with
the correlation R. Write y as a Hermite series, `Σ aₖ hₖ(z)`. Then by Mehler's formula

    Cov(yᵢ, yⱼ) = Σₖ aᵢₖ aⱼₖ Rᵢⱼᵏ,   k ≥ 1.

A score is `z = λ f + √(1 − λ²) e`, where f is the function's score and e the noise's. The loading λ
is set so that `Var(E[y | f]) = Σ aₖ² λ²ᵏ` is the function's variance.

Where an input was predicted by another response's model, a share of z is that model's own score.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.special import eval_hermitenorm, factorial, ndtr, ndtri

from kriglet.distributions import student
from kriglet.distributions.predictive import Predictive
from kriglet.gp.likelihoods.observations import Rows
from kriglet.joint.related import InputErrors
from kriglet.model.dependence import with_common_factor
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats, blocks
from kriglet.runtime.threads import serial_blas, threaded_blas

_ORDERS = np.arange(1, 9)
_SCORES = np.linspace(-6, 6, 41)
_BISECTIONS = 45
_NEGLIGIBLE_VARIANCE = 1e-10
_ENTRIES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Copula:
    """`covariance` and `draws` each overwrite the `correlation`, which may be very large.

    Attributes
    ----------
    loadings : for each response that is an input, the scores' loadings on that response's own.
    """

    marginals: Predictive
    correlation: Floats
    loadings: tuple[Floats, ...] = ()

    @classmethod
    @serial_blas()
    def of(cls, model: Predictor, rows: Rows, include_noise: bool) -> Self:
        parts = model.dependence(rows)
        copula = cls(parts.observation if include_noise else parts.function, parts.correlation)
        inputs, input_shares = rows.input_errors, np.zeros(len(rows.matrix))
        if inputs:
            loadings, input_shares = inputs.loadings(model, rows, copula.marginals.sd)
            overlaps = (source.overlap(include_noise) for source in inputs.sources)
            copula = replace(copula, loadings=tuple(map(np.multiply, loadings.T, overlaps)))
        if include_noise:
            noise_shares = 1 - _squared_loadings(copula._hermite, parts.function.sd)
            noise_shares /= np.maximum(1 - input_shares, 1e-12)
            of_noise: Floats | float = 0.0
            if parts.common_noise.any():
                steps, common = np.round(parts.horizons), np.sqrt(parts.common_noise)
                of_noise = (steps[:, None] == steps) * np.outer(common, common)
            with_common_factor(copula.correlation, noise_shares, of_noise)
        if inputs and input_shares.any():
            with_common_factor(copula.correlation, input_shares, _of_inputs(inputs, loadings))
        return copula

    def covariance(self) -> Floats:
        """Mehler's series by Horner's rule, in the place of the correlation."""
        covariance, size = self.correlation, len(self.marginals)
        for rows in blocks(size, _ENTRIES_AT_ONCE // size):
            total = np.zeros(covariance[rows].shape)
            for coefficients in self._hermite.T[::-1]:
                total += np.outer(coefficients[rows], coefficients)
                total *= covariance[rows]
            covariance[rows] = total
        np.fill_diagonal(covariance, self.marginals.sd**2)
        return covariance

    def draws(self, white_noise: Floats) -> Floats:
        """From standard normals, with a row for each row and a column for each draw."""
        return self.marginals.draws(ndtr(_correlated(self.correlation, white_noise)))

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


def _of_inputs(inputs: InputErrors, loadings: Floats) -> Floats:
    """The correlation between rows of the errors that predicted inputs cause."""
    shares = loadings / (np.linalg.norm(loadings, axis=1)[:, None] + 1e-300)
    total = np.zeros((len(shares), len(shares)))
    for share, source in zip(shares.T, inputs.sources, strict=True):
        own = Copula.of(source.model, source.rows, source.include_noise).correlation
        own *= share
        own *= share[:, None]
        total += own
    return total


def _correlated(correlation: Floats, white_noise: Floats) -> Floats:
    """`L ε`, by Cholesky's factorisation with pivots, which stops at a singular matrix's rank."""
    with threaded_blas(len(correlation)):
        factor, order, rank, _ = lapack.dpstrf(
            correlation.T, _NEGLIGIBLE_VARIANCE, lower=True, overwrite_a=True
        )
    for column in range(1, rank):
        factor[:column, column] = 0
    root, order = factor[:, :rank], order - 1
    sds = np.sqrt(np.einsum("ij,ij->i", root, root))
    draws = np.empty(white_noise.shape)
    draws[order] = root @ white_noise[order[:rank]] / sds[:, None]
    return draws
