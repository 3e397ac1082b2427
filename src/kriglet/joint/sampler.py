"""Joint draws of the rows of one response, or of several.

A response's normal scores are a weighted sum of random fields:

    z = Σₐ ℓₐ zₐ + √(1 − s) (√(1 − ν) f + √ν e)

Each zₐ is the score of a response that was predicted as an input, and s is their share of the
variance. The function's field f and the noise's field e are the response's own, and ν is the
noise's share. Where responses' own errors are correlated, so is the white noise behind them.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtr

from kriglet.joint.copula import Copula
from kriglet.joint.related import matrix_root
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats
from kriglet.runtime.threads import threaded_blas

_NEGLIGIBLE_VARIANCE = 1e-10


@dataclass(frozen=True, eq=False)
class _Field:
    """Standard normal `values`, with a row for each row and a column for each draw.

    Attributes
    ----------
    kind : fields of different kinds are independent.
    mixture : the weights of the shared white noises that it is made of; zeros if it shares none.
    root : the matrix that turned its shared white noise into the values, if any did.
    """

    values: Floats
    kind: str
    mixture: Floats
    root: Floats | None = None

    def correlation_with(self, other: "_Field") -> Floats | float:
        """At each row."""
        of_white_noise = (self.kind == other.kind) * float(self.mixture @ other.mixture)
        if not of_white_noise or self.root is None or other.root is None:
            return of_white_noise
        return of_white_noise * np.einsum("ij,ij->i", self.root, other.root)


class Sampler:
    """Makes `count` draws at one table's rows. Those of successive copulas belong together.

    `correlation` is that between the own errors of the `models`. Any other model's are independent.
    """

    def __init__(
        self,
        count: int,
        rng: np.random.Generator,
        models: Sequence[Predictor] = (),
        correlation: Floats | None = None,
    ) -> None:
        self._count, self._rng = count, rng
        correlation = np.eye(len(models)) if correlation is None else correlation
        related = np.flatnonzero(np.sum(abs(correlation) > 1e-9, axis=0) > 1).tolist()
        mixtures = matrix_root(correlation[np.ix_(related, related)]).T
        self._mixtures = {id(models[at]): each for at, each in zip(related, mixtures, strict=True)}
        self._white_noises: dict[str, Floats] = {}
        self._fields: defaultdict[int, dict[str, _Field]] = defaultdict(dict)

    def draws(self, copula: Copula) -> Floats:
        """A response must come before any that is an input to it, whose fields are kept for it."""
        weights = self._weights(copula)
        del self._fields[id(copula.model)]
        scores = sum(weight[:, None] * field.values for field, weight in weights.items())
        return copula.marginals.draws(ndtr(scores))

    def _weights(self, copula: Copula) -> dict[_Field, Floats]:
        """Each field's weight at each row, scaled so that the score's variance is exactly 1."""
        noise, common = copula.noise_shares, copula.dependence.common_noise
        shares = {"function": 1 - noise}
        if noise.any():
            shares["noise"] = noise * (1 - common)
        if np.any(noise * common):
            shares["common noise"] = noise * common
        own = np.maximum(1 - copula.input_shares, _NEGLIGIBLE_VARIANCE)
        weights = {self._field(copula, kind): np.sqrt(own * each) for kind, each in shares.items()}
        for loadings, source in copula.inputs():
            for field, weight in self._weights(source).items():
                weights[field] = weights.get(field, 0.0) + loadings * weight

        variance = sum(weight**2 for weight in weights.values())
        for first, second in combinations(weights, 2):
            variance += 2 * weights[first] * weights[second] * first.correlation_with(second)
        return {field: weight / np.sqrt(variance) for field, weight in weights.items()}

    def _field(self, copula: Copula, kind: str) -> _Field:
        fields, dependence = self._fields[id(copula.model)], copula.dependence
        if kind in fields:
            return fields[kind]
        (values, mixture), root = self._white_noise(copula, kind), None
        if kind == "common noise":
            steps = np.round(dependence.horizons)
            values = values[np.unique(steps, return_inverse=True)[1]]
        elif kind == "function" and mixture.any():
            # Only symmetric roots turn like white noises into like functions.
            with threaded_blas(len(values)):
                root = matrix_root(dependence.correlation).T
            values = root @ values
        elif kind == "function":
            values = _by_cholesky(dependence.correlation, values)
        return fields.setdefault(kind, _Field(values, kind, mixture, root))

    def _white_noise(self, copula: Copula, kind: str) -> tuple[Floats, Floats]:
        """A model's white noise of one kind, and its mixture of the shared ones."""
        shape, shared = (len(copula.marginals), self._count), len(self._mixtures)
        if (mixture := self._mixtures.get(id(copula.model))) is None:
            return self._rng.standard_normal(shape), np.zeros(shared)
        if kind not in self._white_noises:
            self._white_noises[kind] = self._rng.standard_normal((*shape, shared))
        return self._white_noises[kind] @ mixture, mixture


def _by_cholesky(correlation: Floats, white_noise: Floats) -> Floats:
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
