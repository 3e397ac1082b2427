"""How the errors of several responses go together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample

_SCORED_ROWS = 2000
# A correlation from n rows is shrunk by n / (n + this), and none is taken from fewer.
_PRIOR_ROWS = 4
# Standard errors by which it must differ from 0, so that unrelated responses stay independent.
_EVIDENCE = 3.0
# A row's place in its distribution is averaged over so many points of any mass that it has.
_LEVELS = (np.arange(32) + 0.5) / 32
# No one row may decide a correlation.
_MOST_SCORE = 3.5


class Source(NamedTuple):
    """The model that predicted an input, and the rows as that model sees them."""

    model: Predictor
    rows: Rows
    include_noise: bool


@dataclass(frozen=True)
class InputErrors:
    """Of the inputs that other models predicted.

    Attributes
    ----------
    sds : a row for each row, and a column for each of the `sources`.
    directions : a row for each source, which marks its column of the encoded matrix.
    correlation : that between the sources' errors at one row.
    """

    sds: Floats
    directions: Floats
    correlation: Floats
    sources: tuple[Source, ...]

    @property
    def have_noise(self) -> bool:
        """Whether the inputs stand for measurements, and not for their expected values."""
        return any(each.include_noise for each in self.sources)

    def __getitem__(self, which: Ints | slice) -> "InputErrors":
        sources = (each._replace(rows=each.rows.take(which)) for each in self.sources)
        return replace(self, sds=self.sds[which], sources=tuple(sources))

    def loadings(self, model: Predictor, rows: Rows, sd: Floats) -> tuple[Floats, Floats]:
        """The error that each input causes over a row's whole `sd`, and their share of sd²."""
        moves = effects(model, rows, self.sds, self.directions)
        loadings = moves / np.maximum(sd, 1e-100)[:, None]
        shares = np.sum(loadings @ self.correlation * loadings, axis=1)
        return loadings / np.sqrt(np.maximum(shares, 1))[:, None], np.clip(shares, 0, 1)


def effects(model: Predictor, rows: Rows, sds: Floats, directions: Floats) -> Floats:
    """How far the mean moves for an sd along each direction, by central differences."""
    moves, exact = np.zeros(sds.shape), rows._replace(input_steps=None, input_errors=None)
    for at, direction in enumerate(directions):
        step = np.outer(sds[:, at], direction)
        low, high = (
            model.mean(exact._replace(matrix=rows.matrix + sign * step), False) for sign in (-1, 1)
        )
        moves[:, at] = (high - low) / 2
    return moves


def error_correlation(models: Sequence[Predictor], are_measured: Sequence[Bools]) -> Floats:
    """That of the models' held-out normal scores, each pair over the rows that have both.

    `are_measured` marks each model's training rows in the table that they share. A count or a
    censored response only bounds its score, which weakens a correlation by the square root of the
    share of the score's variance that it shows. That is undone (Spearman's correction).
    """
    correlation = np.eye(len(models))
    for pair in combinations(range(len(models)), 2):
        shared = np.flatnonzero(are_measured[pair[0]] & are_measured[pair[1]])
        if len(shared) <= _PRIOR_ROWS:
            continue
        shared = shared[spread_sample(len(shared), _SCORED_ROWS)]
        first, second = (
            _scores(models[at], np.cumsum(are_measured[at])[shared] - 1) for at in pair
        )
        if not _is_clear(first, second):
            continue
        shrinkage = len(shared) / (len(shared) + _PRIOR_ROWS)
        estimate = np.clip(np.mean(first * second), -1, 1)
        correlation[pair] = correlation[pair[::-1]] = shrinkage * estimate
    root = matrix_root(correlation)
    return root.T @ root


def _is_clear(first: Floats, second: Floats) -> bool:
    """Fisher's test: without a correlation, `atanh(r) · √(n − 3)` is standard normal."""
    r = first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300)
    return bool(abs(r) > np.tanh(_EVIDENCE / np.sqrt(len(first) - 3)))


def matrix_root(correlation: Floats) -> Floats:
    """A with unit columns and `Aᵀ A` the correlation, less any negative eigenvalues of that."""
    values, vectors = np.linalg.eigh(correlation)
    root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
    return root / np.linalg.norm(root, axis=0)


def _scores(model: Predictor, rows: Ints) -> Floats:
    """Each row's expected normal score, scaled so that mean products estimate a correlation."""
    held_out, y, side = model.held_out(rows), model.data.y[rows], model.data.side[rows]
    low = np.where(side < 0, 0.0, held_out.below(y))
    high = np.where(side > 0, 1.0, held_out.cdf(y))
    levels = np.clip(low[:, None] + (high - low)[:, None] * _LEVELS, 0, 1)
    scores = np.clip(ndtri(levels), -_MOST_SCORE, _MOST_SCORE)
    expected = scores.mean(axis=1) - scores.mean()
    return expected * scores.std() / (expected.var() + 1e-12)
