"""Prediction by local experts: exact processes on overlapping sets of rows."""

import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kriglet.gp.kernels.pairs import Pairs, by_column
from kriglet.gp.solvers import lapack
from kriglet.gp.solvers.coefficients import Evidence
from kriglet.gp.solvers.dense import Factor, Layout, leave_out
from kriglet.gp.solvers.interface import SMALLEST_VARIANCE, Moments, Process
from kriglet.gp.solvers.nearest import NearestPosterior
from kriglet.gp.solvers.partition import Gating, Partition
from kriglet.runtime.arrays import Bools, Floats, Ints, blocks, sum_by
from kriglet.runtime.threads import map_here, map_threads

_ROWS_AT_ONCE = 50_000
_ENTRIES_AT_ONCE = 8_000_000
_PAIRS_AT_ONCE = 200_000
# A smaller expert's work is mostly the interpreter's, for which threads only queue.
_THREADED_EXPERT_ROWS = 280
_KEPT_FEATURES = 50_000_000
# A held-out row is left to its own neighbours unless experts with this share of it can answer.
_ENOUGH_SHARE = 0.75
_OWN_NEIGHBORS = 63

_Visit = Callable[[Gating, Floats], None]


class LocalExperts(NearestPosterior):
    """`Σ gate_e(x) · expert_e(x)`, around a trend that is fitted to the whole table.

    An expert is factorised when it is first needed, and then kept.
    """

    def __init__(self, process: Process, expert_rows: int, trend_neighbors: int) -> None:
        super().__init__(process, _OWN_NEIGHBORS, trend_neighbors)
        self._experts = Partition(self._metric(process.X), expert_rows)
        self._inputs = by_column(process.X[self._experts.members])
        self._alpha = np.empty(len(self._experts.members))
        self._map_experts = map_threads if expert_rows >= _THREADED_EXPERT_ROWS else map_here
        self._factors: dict[int, lapack.PackedFactor] = {}
        self._features: dict[int, NDArray[np.float32]] = {}

    def mean(self, X: Floats) -> Floats:
        mean = np.empty(len(X))
        for rows in self._blocks(len(X)):
            mean[rows] = self._trend.at(X[rows]) + self._kriged(X[rows])
        return mean

    def predict(self, X: Floats) -> Moments:
        mean, variance = np.empty((2, len(X)))
        for rows in self._blocks(len(X)):
            mean[rows], variance[rows] = self._moments(X[rows])
        return Moments(mean, variance)

    def _blocks(self, rows: int) -> list[slice]:
        return blocks(rows, min(_ROWS_AT_ONCE, _ENTRIES_AT_ONCE // (self._trend.width + 1)))

    def _ready_shares(self, points: Floats) -> Gating:
        shares, detrended = self._experts.shares(points), self._trend.detrended

        def factorize(expert: int) -> None:
            span = self._experts.span(expert)
            own, rows = self._process, self._experts.members[span]
            local = Process(self._terms.local, own.X[rows], detrended[rows], own.variances[rows])
            factor = Factor(local, Layout(local))
            self._alpha[span] = factor.alpha
            self._factors[expert] = lapack.PackedFactor(factor.upper)

        self._map_experts(factorize, sorted(set(shares.experts.tolist()) - self._factors.keys()))
        return shares

    def _kriged(self, X: Floats, visit: _Visit | None = None) -> Floats:
        """The means about the trend. `visit` gets each batch of entries and its covariances."""
        shares, inputs = self._ready_shares(self._metric(X)), by_column(X)
        starts = self._experts.edges[shares.experts]
        sizes = self._experts.edges[shares.experts + 1] - starts

        def krige(part: slice) -> Floats:
            pairs = Pairs.of(inputs, self._inputs, shares.places[part], starts[part], sizes[part])
            covariances = self._terms.local.evaluate(pairs)[0]
            means = pairs.products(covariances, self._alpha)
            if visit:
                visit(shares.take(part), covariances)
            return means

        parts = blocks(len(sizes), _PAIRS_AT_ONCE // sizes.max())
        kriged = np.concatenate((self._map_experts if visit else map_threads)(krige, parts))
        return sum_by(shares.places, shares.weights * kriged)

    def _moments(self, X: Floats) -> Moments:
        features, prior = self._terms.features(X), self._terms.local.diagonal(X)
        local, lock = prior.copy(), threading.Lock()

        def explain(shares: Gating, covariances: Floats) -> None:
            for entries in shares.by_expert():
                places, experts, weights = shares.take(entries)
                own = self._whitened_features(expert := experts[0])
                count = len(places) * len(own)
                cross, covariances = covariances[:count], covariances[count:]
                white = self._factors[expert].whiten(cross.reshape(len(places), -1).T).T
                weighted = weights[:, None] * white
                explained, kriged = np.einsum("ij,ij->i", weighted, white), weighted @ own
                with lock:
                    local[places] -= explained
                    features[places] -= kriged

        trend = features @ self._trend.coefficients.mean
        mean = trend + self._kriged(X, explain)
        trend_variance = self._trend.coefficients.variance(features)
        return Moments(mean, np.maximum(local, SMALLEST_VARIANCE * prior) + trend_variance)

    def _whitened_features(self, expert: int) -> Floats:
        if expert not in self._features:
            return self._whiten_features(expert).astype(np.float32).astype(float)
        return self._features[expert].astype(float)

    def _whiten_features(self, expert: int) -> Floats:
        """`U⁻ᵀH`. For the trend's part of new rows' variances, a rounded copy will do."""
        features = np.asfortranarray(self._terms.features(self._process.X[self._members(expert)]))
        if features.size:
            self._factors[expert].whiten(features)
        if len(self._alpha) * self._trend.width <= _KEPT_FEATURES:
            self._features[expert] = features.astype(np.float32)
        return features

    def _left_by_others(self, rows: Ints, groups: Ints) -> Evidence:
        shares, lock = self._ready_shares(self._metric(self._process.X[rows])), threading.Lock()
        # For each row: its features, residual, variance, and the share that has answered.
        totals = np.zeros((len(rows), self._trend.width + 3))

        def hold_out(entries: slice) -> None:
            places, expert = shares.places[entries], shares.experts[entries.start]
            answered, answers = self._left_in_expert(expert, rows[places], groups)
            answers *= shares.weights[entries][answered, None]
            with lock:
                totals[places[answered]] += answers

        self._map_experts(hold_out, shares.by_expert())
        unanswered = totals[:, -1] < _ENOUGH_SHARE
        totals /= np.maximum(totals[:, -1:], _ENOUGH_SHARE)
        features, (residuals, variance, _) = totals[:, :-3], totals[:, -3:].T
        residuals += features @ self._trend.coefficients.mean
        if unanswered.any():
            left = super()._left_by_others(rows[unanswered], groups)
            features[unanswered], residuals[unanswered], variance[unanswered] = left
        return features, residuals, variance

    def _left_in_expert(self, expert: int, rows: Ints, groups: Ints) -> tuple[Bools, Floats]:
        """Which rows an expert answers for, and how: its own, if their group leaves enough."""
        members = self._members(expert)
        _, labels, counts = np.unique(groups[members], return_inverse=True, return_counts=True)
        order = np.argsort(members)
        at = order[np.searchsorted(members[order[:-1]], rows)]
        is_whole_table = len(members) == len(groups)
        leaves_enough = is_whole_table | (2 * counts[labels[at]] <= len(members))
        answered = (members[at] == rows) & leaves_enough
        hidden = np.flatnonzero(np.isin(labels, labels[at[answered]], kind="table"))
        answers = np.ones((len(hidden), self._trend.width + 3))
        if len(hidden):
            first, whitened = hidden[0], self._whiten_features(expert)
            root = self._factors[expert].last_root(first)
            if whitened.size:
                solved = lapack.multiply(root, np.asfortranarray(whitened[first:]))
                answers[:, :-3] = solved[hidden - first]
            answers[:, -3] = self._alpha[self._experts.span(expert)][hidden]
            answers[:, -2] = leave_out(root, hidden - first, labels[first:], answers[:, :-2])
        return answered, answers[np.searchsorted(hidden, at[answered])]

    def _members(self, expert: int) -> Ints:
        return self._experts.members[self._experts.span(expert)]
