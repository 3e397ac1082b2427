"""The trend of a whole table, estimated under Vecchia's approximation of the local part."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array

from kriglet.gp.solvers.coefficients import Coefficients, Evidence, evidence_blocks
from kriglet.gp.solvers.interface import Moments, Process
from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend
from kriglet.gp.solvers.neighborhoods import contrast, contrasted_features
from kriglet.gp.solvers.search import earlier_neighbors
from kriglet.runtime.arrays import Bools, Floats, Ints

_TREND_ROWS = 20_000
# A group with more rows than this in the evidence is cheaper to refit without than to downdate.
LARGE_GROUP = 200
_MOST_REFITS = 10
FEATURES_AT_ONCE = 2_000_000

# From training rows and features for each: the trend, had that row's group not been observed.
HeldOutTrend = Callable[[Ints, Floats], Moments]


def refitting_folds(sizes: Ints) -> Ints:
    """For each group, the fold that a refit leaves out; −1 for a small one, which is downdated."""
    is_large = sizes > LARGE_GROUP
    return np.where(is_large, (np.cumsum(is_large) - 1) % _MOST_REFITS, -1)


class GlobalTrend:
    """The evidence is what their earlier neighbours leave of some rows' features and targets."""

    def __init__(self, process: Process, points: Floats, neighbors: int) -> None:
        self._process, self._terms = process, LocalPlusTrend(process.kernel)
        # Without a trend there is nothing to learn, and one row will do.
        known = points if self._terms.trends else points[:1]
        self._rows, self._neighbors = earlier_neighbors(known, _TREND_ROWS, neighbors)
        local = replace(process, kernel=self._terms.local)
        self._contrasts = contrast(local, self._rows, self._neighbors)
        self.width = self._terms.features(process.X[:1]).shape[1]
        self.rows_at_once = FEATURES_AT_ONCE // (self.width + 1)
        self.coefficients = Coefficients(
            map(self._evidence, evidence_blocks(len(self._rows), self.width))
        )

    def at(self, X: Floats) -> Floats:
        parts, mean = evidence_blocks(len(X), self.width), self.coefficients.mean
        return np.concatenate([self._terms.features(X[rows]) @ mean for rows in parts])

    @cached_property
    def detrended(self) -> Floats:
        return self._process.targets - self.at(self._process.X)

    def without(self, groups: Ints) -> HeldOutTrend:
        """Small groups are taken out by a downdate, and large ones by refitting."""
        if not self._terms.trends:
            return lambda rows, features: self.coefficients.moments(features)
        (features, residuals, variance), weights = self._all_evidence, self._contrasts.weights
        # A row for each training row, whose products with one another are their precision.
        roots = csr_array(weights.T @ diags_array(variance**-0.5))
        whitened = features / np.sqrt(variance)[:, None]
        misfits = roots @ ((residuals - features @ self.coefficients.mean) / np.sqrt(variance))
        seen = np.flatnonzero(np.diff(roots.indptr))
        folds = refitting_folds(np.bincount(groups[seen], minlength=groups.max() + 1))[groups]
        small, refits = seen[folds[seen] < 0], {}

        def influence(members: Ints) -> Evidence:
            rows = small[members]
            own = roots[rows.ravel()]
            solved = (own @ whitened).reshape(*rows.shape, -1)
            return solved, misfits[rows], _grams(own, rows.shape[1])

        def held_out(rows: Ints, features: Floats) -> Moments:
            downdated = self.coefficients.without(features, groups[rows], groups[small], influence)
            moments, own_folds = np.array(downdated), folds[rows]
            for fold in np.unique(own_folds[own_folds >= 0]):
                if fold not in refits:
                    refits[fold] = self._refitted(folds == fold)
                moments[:, own_folds == fold] = refits[fold].moments(features[own_folds == fold])
            return Moments(*moments)

        return held_out

    @cached_property
    def _all_evidence(self) -> Evidence:
        """It is large, and only holding rows out needs it at once."""
        return self._evidence(slice(None))

    def _evidence(self, rows: slice) -> Evidence:
        _, residuals, variance, weights = self._contrasts
        features = contrasted_features(self._terms, self._process.X, weights[rows])
        return features, residuals[rows], variance[rows]

    def _refitted(self, is_hidden: Bools) -> Coefficients:
        """Hidden rows are dropped, and the rows that they were neighbours to conditioned afresh."""
        is_lost = is_hidden[self._neighbors] & (self._neighbors >= 0)
        is_kept, is_changed = ~is_hidden[self._rows], is_lost.any(axis=1)
        same, changed = is_kept & ~is_changed, is_kept & is_changed
        features, residuals, variance = self._all_evidence
        evidence = [(features[same], residuals[same], variance[same])]
        if changed.any():
            neighbors = np.where(is_lost, -1, self._neighbors)[changed]
            evidence.append(contrast(self._process, self._rows[changed], neighbors)[:3])
        return Coefficients(evidence)


def _grams(vectors: csr_array, size: int) -> Floats:
    """The products with one another of each `size` consecutive rows."""
    entries = vectors.tocoo()
    # Give each group columns of its own, so that products between groups are never formed.
    keys = entries.row.astype(np.intp) // size * vectors.shape[1] + entries.col
    apart = csr_array((entries.data, (entries.row, np.unique(keys, return_inverse=True)[1])))
    products, grams = (apart @ apart.T).tocoo(), np.zeros((vectors.shape[0], size))
    grams[products.row, products.col % size] = products.data
    return grams.reshape(-1, size, size)
