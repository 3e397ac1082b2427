"""Vecchia's likelihood: each row conditioned on its nearest earlier rows, under a global trend."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky

from kriglet.gp.kernels.pairs import Pairs
from kriglet.gp.solvers.interface import Process, Score
from kriglet.gp.solvers.neighborhoods import Conditionals, Neighborhoods
from kriglet.gp.solvers.search import Search, earlier_neighbors
from kriglet.gp.solvers.split import Basis, Split
from kriglet.runtime.arrays import Floats, Ints, fold_labels, spread_sample, sum_by


class TrendFit:
    """The posterior of the trend's standard-normal coefficients, from independent residuals."""

    def __init__(self, features: Floats, residuals: Floats, variance: Floats) -> None:
        sd = np.sqrt(variance)
        whitened, identity = features / sd[:, None], np.eye(features.shape[1])
        precision = whitened.T @ whitened
        root = cholesky(precision + identity * (1 + 1e-14 * precision.diagonal()), lower=True)
        self.covariance = cho_solve((root, True), identity)
        self.mean = cho_solve((root, True), whitened.T @ (residuals / sd))
        self.residuals = residuals - features @ self.mean
        misfit = np.sum(self.residuals**2 / variance + np.log(2 * np.pi * variance))
        self.log_likelihood = float(
            -0.5 * (misfit + self.mean @ self.mean) - np.log(root.diagonal()).sum()
        )

    def variance(self, features: Floats) -> Floats:
        return np.einsum("ij,ij->i", features @ self.covariance, features)


class VecchiaScorer:
    """Objectives summed over at most `rows` rows, whose neighbours come from all rows."""

    def __init__(
        self, process: Process, points: Floats, folds: Sequence[Ints], rows: int, neighbors: int
    ) -> None:
        self._points, self._folds, self._rows, self._neighbors = points, folds, rows, neighbors
        self._X, self._split = process.X, Split(process.kernel)

    def log_likelihood(self, process: Process) -> float:
        return self._fit(process)[2].log_likelihood

    def likelihood_score(self, process: Process) -> Score:
        # Fisher's identity: the gradient is that of the likelihood given the coefficients,
        # averaged over their posterior.
        (layout, _), split = self._ordered, Split(process.kernel)
        conditionals, features, trend = self._fit(process)
        variance, scales = conditionals.variance, split.scales(self._basis.widths)
        spread = features @ trend.covariance
        squares = trend.residuals**2 + np.einsum("ij,ij->i", spread, features)
        towards = (spread - np.outer(trend.residuals, trend.mean)) * scales / variance[:, None]
        pulls = self._basis.products(layout.members, layout.sizes, towards)
        targets = process.targets[layout.used[layout.members]]
        pulls += targets * np.repeat(trend.residuals / variance, layout.sizes)
        by_local, by_used = conditionals.pull_back(0.5 * (squares / variance - 1) / variance, pulls)
        by_scale = trend.mean**2 + trend.covariance.diagonal() - 1
        return Score(
            trend.log_likelihood,
            split.gradient(by_local, by_scale, self._basis.widths),
            sum_by(layout.used, by_used, len(process.X)),
        )

    def error_score(self, process: Process) -> Score:
        layout, pairs = self._across_folds
        used = layout.used
        conditionals = Conditionals(
            process.kernel, layout, process.X[used], process.variances[used], pairs
        )
        targets = process.targets[used]
        residuals = conditionals.contrasts @ targets
        pulls = targets[layout.members] * np.repeat(-2 * residuals / len(residuals), layout.sizes)
        by_kernel, by_used = conditionals.pull_back(np.zeros(len(residuals)), pulls)
        return Score(np.mean(residuals**2), by_kernel, sum_by(used, by_used, len(process.X)))

    def _fit(self, process: Process) -> tuple[Conditionals, Floats, TrendFit]:
        (layout, pairs), split = self._ordered, Split(process.kernel)
        used = layout.used
        conditionals = Conditionals(
            split.local, layout, process.X[used], process.variances[used], pairs
        )
        features = self._basis.matrix(conditionals.contrasts) * split.scales(self._basis.widths)
        residuals = conditionals.contrasts @ process.targets[used]
        return conditionals, features, TrendFit(features, residuals, conditionals.variance)

    @cached_property
    def _ordered(self) -> tuple[Neighborhoods, list[Pairs]]:
        return self._lay_out(*earlier_neighbors(self._points, self._rows, self._neighbors))

    @cached_property
    def _basis(self) -> Basis:
        return Basis(self._split, self._X[self._ordered[0].used])

    @cached_property
    def _across_folds(self) -> tuple[Neighborhoods, list[Pairs]]:
        labels = fold_labels(self._folds, len(self._X))
        rows = np.flatnonzero(labels < len(self._folds))
        rows = rows[spread_sample(len(rows), self._rows)]
        return self._lay_out(
            rows, Search(self._points).outside_group(rows, labels, self._neighbors)
        )

    def _lay_out(self, rows: Ints, neighbors: Ints) -> tuple[Neighborhoods, list[Pairs]]:
        layout = Neighborhoods(rows, neighbors)
        X = self._X[layout.used]
        return layout, [layout.pairs(X, batch) for batch in layout.batches]
