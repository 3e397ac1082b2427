"""The posterior of a trend's coefficients, and what becomes of it without a group of rows."""

from collections.abc import Callable, Iterable
from itertools import starmap

import numpy as np
from scipy.linalg import cho_solve, cholesky

from kriglet.gp.solvers import lapack
from kriglet.gp.solvers.dense import mirrored
from kriglet.gp.solvers.interface import Moments
from kriglet.runtime.arrays import Floats, Ints, blocks
from kriglet.runtime.buffers import scratch

# Features, residuals and variances of independent observations of the trend.
Evidence = tuple[Floats, Floats, Floats]

_ENTRIES_AT_ONCE = 1_000_000
_EVIDENCE_ROWS = 1250


def evidence_blocks(rows: int, width: int) -> list[slice]:
    """Parts that take little memory beside the precision matrix, which each of them passes over."""
    return blocks(rows, max(_EVIDENCE_ROWS, width // 2))


class Coefficients:
    """Standard-normal coefficients, given evidence that may come in parts.

    With more features than observations, nothing as large as their covariance is formed.
    """

    def __init__(self, evidence: Iterable[Evidence]) -> None:
        parts = starmap(_whitened, evidence)
        first = next(parts)
        width = first.shape[1] - 1
        while len(first) < width and (part := next(parts, None)) is not None:
            first = np.vstack([first, part])
        # Observations say nothing across the span of their features, where the prior then holds.
        self._span = None
        if len(first) < width:
            self._span, within = np.linalg.qr(first[:, :-1].T)
            first = np.column_stack([within.T, first[:, -1]])
        gram = first.T @ first
        for part in parts:
            gram += part.T @ part
        precision = gram[:-1, :-1]
        np.fill_diagonal(precision, 1 + (1 + 1e-14) * precision.diagonal())
        root = np.asfortranarray(cholesky(precision.T))
        self._log_root = np.log(root.diagonal()).sum()
        mean = cho_solve((root, False), gram[:-1, -1], check_finite=False)
        if len(root):
            lapack.invert(root, is_threaded=False)
        self._covariance = mirrored(root)
        self.mean = mean if self._span is None else self._span @ mean

    def spread(self, features: Floats) -> Floats:
        """Each row of features times the coefficients' covariance."""
        if self._span is None:
            return np.matmul(features, self._covariance, out=scratch(*features.shape))
        within = features @ self._span
        return features + (within @ self._covariance - within) @ self._span.T

    def variance(self, features: Floats) -> Floats:
        return np.maximum(np.einsum("ij,ij->i", self.spread(features), features), 0)

    def moments(self, features: Floats) -> Moments:
        return Moments(features @ self.mean, self.variance(features))

    def log_likelihood(self, features: Floats, residuals: Floats, variance: Floats) -> float:
        """That of all the evidence, with the coefficients integrated out."""
        misfits = (residuals - features @ self.mean) ** 2 / variance + np.log(2 * np.pi * variance)
        return float(-0.5 * (misfits.sum() + self.mean @ self.mean) - self._log_root)

    def by_scale(self) -> Floats:
        """The log likelihood's gradient in the logarithm of each feature's scale."""
        if self._span is None:
            return self.mean**2 + self._covariance.diagonal() - 1
        return self.mean**2 + np.sum((self._span @ self._covariance - self._span) * self._span, 1)

    def without(
        self,
        features: Floats,
        labels: Ints,
        member_labels: Ints,
        influence: Callable[[Ints], Evidence],
    ) -> Moments:
        """The trend at each row of `features`, had the members with its label not been observed.

        This is Woodbury's downdate of the coefficients' covariance Σ. With `S = QH` at a group's
        rows and `V = (Q − S Σ Sᵀ)⁻¹`, Σ gains `Σ Sᵀ V S Σ`, and β loses `Σ Sᵀ V Q(y − Hβ)`.

        If `Q` is the precision of the targets given the trend, `influence` takes positions in
        `member_labels`, a row for each group, and gives their `QH`, `Q(y − Hβ)` and blocks of `Q`.
        """
        mean, variance = self.moments(features)
        order = np.argsort(member_labels, kind="stable")
        present, starts, sizes = np.unique(
            member_labels[order], return_index=True, return_counts=True
        )
        touched = np.flatnonzero(np.isin(labels, present))
        group_of = np.searchsorted(present, labels[touched])
        for size in np.unique(sizes[group_of]):
            alike = np.flatnonzero(sizes[group_of] == size)
            alike = alike[np.argsort(group_of[alike], kind="stable")]
            for part in blocks(len(alike), _ENTRIES_AT_ONCE // (size * max(size, len(self.mean)))):
                rows = touched[alike[part]]
                groups, back = np.unique(group_of[alike[part]], return_inverse=True)
                solved, misfits, precision = influence(
                    order[starts[groups, None] + np.arange(size)]
                )
                spread = self.spread(solved.reshape(-1, len(self.mean))).reshape(solved.shape)
                ridge = np.eye(size) * (1e-12 * precision + 1e-100)
                covariance = np.linalg.inv(precision - spread @ solved.transpose(0, 2, 1) + ridge)
                shifts = np.einsum("ikp,ip->ik", spread[back], features[rows])
                weights = np.einsum("ik,ikl->il", shifts, covariance[back])
                mean[rows] -= np.einsum("ik,ik->i", weights, misfits[back])
                variance[rows] += abs(np.einsum("ik,ik->i", weights, shifts))
        return Moments(mean, variance)


def _whitened(features: Floats, residuals: Floats, variance: Floats) -> Floats:
    """Features and then the residual in each row, over its sd."""
    rows, weights = scratch(len(features), features.shape[1] + 1), variance**-0.5
    np.multiply(features, weights[:, None], out=rows[:, :-1])
    rows[:, -1] = residuals * weights
    return rows
