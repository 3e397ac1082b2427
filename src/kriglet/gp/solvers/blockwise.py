"""Vecchia's likelihood by blocks, under a global trend.

With `C = LLᵀ` over a block's neighbours and then its own rows, the last rows `W` of `L⁻¹` turn the
block's values into independent standard normal residuals.
"""

from typing import NamedTuple

import numpy as np

from kriglet.gp.kernels.base import Pullback
from kriglet.gp.kernels.pairs import Pairs, by_column
from kriglet.gp.solvers import compiled
from kriglet.gp.solvers.coefficients import Coefficients
from kriglet.gp.solvers.dense import PAIRS_AT_ONCE
from kriglet.gp.solvers.interface import Process, Score
from kriglet.gp.solvers.local_plus_trend import Basis, LocalPlusTrend
from kriglet.gp.solvers.neighborhoods import JITTER
from kriglet.runtime.arrays import Floats, Ints, blocks, sum_by
from kriglet.runtime.buffers import scratch
from kriglet.runtime.threads import map_threads

# A gap in a block is filled by a row with so much noise, relatively, that it says nothing.
_GAP_NOISE = 1e16


class _Whitened(NamedTuple):
    """Each batch's `L⁻¹` and pullback; `WH` and `Wy` for all blocks; and what those imply."""

    batches: list[tuple[Floats, Pullback]]
    features: Floats
    residuals: Floats
    trend: Coefficients
    log_likelihood: float


class BlockLikelihood:
    """`table` has a row for each block: its neighbours, then its `own` rows. Gaps are −1."""

    def __init__(self, process: Process, table: Ints, own: int) -> None:
        self._own, self._is_gap, size = own, table < 0, table.shape[1]
        self._table = np.where(self._is_gap, table.max(axis=1, keepdims=True), table)
        used, members = np.unique(self._table, return_inverse=True)
        self._members = members.reshape(table.shape)
        basis = Basis(LocalPlusTrend(process.kernel), process.X[used])
        self._basis, self._widths = basis.matrix(np.ones(sum(basis.widths))), basis.widths
        self._batches = blocks(len(table), 2 * PAIRS_AT_ONCE // size**2)
        self._pairs = [
            Pairs.triangles(by_column(process.X[rows.ravel()]), np.full(len(rows), size))
            for rows in (self._table[batch] for batch in self._batches)
        ]

    def value(self, process: Process) -> float:
        return self._whiten(process).log_likelihood

    def score(self, process: Process) -> Score:
        # By Fisher's identity, average over the trend: S is the mean of (y − Hβ)(y − Hβ)ᵀ. With
        # W S L⁻ᵀ = [A, B], the gradient in C is the symmetric part of Wᵀ [A, (B − I) / 2] L⁻¹.
        kept, features, residuals, trend, value = self._whiten(process)
        terms, own = LocalPlusTrend(process.kernel), self._own
        shape, scales = (len(self._table), own), terms.scales(self._widths)
        misfits = residuals - features @ trend.mean
        by_member, last = np.empty(self._table.shape), np.arange(-own, 0)
        features = features.reshape(*shape, -1)

        def gradient(index: int) -> Floats:
            batch, (whiteners, pullback) = self._batches[index], kept[index]
            own_misfits, own_features = misfits.reshape(*shape, 1)[batch], features[batch]
            spread = trend.spread(own_features.reshape(own_misfits.size, -1))
            spread = (spread.reshape(own_features.shape) - own_misfits * trend.mean) * scales
            adjoints = spread @ self._basis_of(batch).swapaxes(1, 2)
            adjoints += own_misfits * process.targets[self._table[batch]][:, None]
            adjoints = adjoints @ whiteners.swapaxes(1, 2)
            adjoints[:, last, last] -= 1
            adjoints[:, :, -own:] /= 2
            weights = scratch(*whiteners.shape)
            np.matmul(whiteners[:, -own:].swapaxes(1, 2), adjoints @ whiteners, out=weights)
            by_member[batch] = weights.diagonal(axis1=1, axis2=2)
            packed = scratch(self._pairs[index].size)
            compiled.pack_sums(weights, packed)
            return pullback(packed)

        by_local = np.sum(map_threads(gradient, range(len(kept))), axis=0)
        by_variance = sum_by(self._table.ravel(), by_member.ravel(), len(process.X))
        return Score(value, terms.gradient(by_local, trend.by_scale(), self._widths), by_variance)

    def _whiten(self, process: Process) -> _Whitened:
        terms, own, (count, size) = LocalPlusTrend(process.kernel), self._own, self._table.shape
        features, scales = scratch(count, own, self._basis.shape[1]), terms.scales(self._widths)
        residuals, precisions = np.empty((2, count, own))
        is_scored = ~self._is_gap[:, -own:]

        def whiten(index: int) -> tuple[Floats, Pullback]:
            batch, rows = self._batches[index], self._table[self._batches[index]]
            values, pullback = terms.local.evaluate(self._pairs[index])
            noise, is_gap = process.variances[rows], self._is_gap[batch]
            if is_gap.any():
                noise[is_gap] = _GAP_NOISE * (values.max() + noise.max())
            whiteners, factors = scratch(len(rows), size, size), scratch(len(values))
            factors[:] = values
            compiled.whiteners(factors, noise.ravel(), JITTER, whiteners)
            precisions[batch] = whiteners.diagonal(axis1=1, axis2=2)[:, -own:]
            last = whiteners[:, -own:]
            last[~is_scored[batch]] = 0
            np.matmul(last, self._basis_of(batch), out=features[batch])
            features[batch] *= scales
            residuals[batch] = (last @ process.targets[rows][:, :, None])[:, :, 0]
            return whiteners, pullback

        kept = map_threads(whiten, range(len(self._batches)))
        evidence = features.reshape(count * own, -1), residuals.ravel(), np.ones(count * own)
        trend = Coefficients([evidence])
        value = trend.log_likelihood(*evidence) + np.log(precisions[is_scored]).sum()
        value += 0.5 * np.log(2 * np.pi) * np.sum(~is_scored)
        return _Whitened(kept, *evidence[:2], trend, float(value))

    def _basis_of(self, batch: slice) -> Floats:
        members = self._members[batch]
        out = scratch(*members.shape, self._basis.shape[1])
        return self._basis.take(members, axis=0, out=out, mode="clip")
