"""Vecchia's likelihood: each row conditioned on its nearest earlier rows, under a global trend."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kriglet.gp.kernels.pairs import Pairs
from kriglet.gp.solvers.coefficients import Coefficients
from kriglet.gp.solvers.interface import Process, Score
from kriglet.gp.solvers.neighborhoods import Conditionals, Neighborhoods
from kriglet.gp.solvers.search import Search, earlier_neighbors
from kriglet.gp.solvers.split import Basis, Split
from kriglet.runtime.arrays import Floats, Ints, fold_labels, spread_sample, sum_by


class VecchiaScorer:
    """Objectives summed over at most `rows` rows, whose neighbours come from all rows."""

    def __init__(
        self, process: Process, points: Floats, folds: Sequence[Ints], rows: int, neighbors: int
    ) -> None:
        self._points, self._folds, self._rows, self._neighbors = points, folds, rows, neighbors
        self._X, self._split = process.X, Split(process.kernel)

    def log_likelihood(self, process: Process) -> float:
        conditionals, features, residuals, trend = self._fit(process)
        return trend.log_likelihood(features, residuals, conditionals.variance)

    def likelihood_score(self, process: Process) -> Score:
        # Fisher's identity: the gradient is that of the likelihood given the coefficients,
        # averaged over their posterior.
        (layout, _), split = self._ordered, Split(process.kernel)
        conditionals, features, residuals, trend = self._fit(process)
        variance, scales = conditionals.variance, split.scales(self._basis.widths)
        value = trend.log_likelihood(features, residuals, variance)
        spread, residuals = trend.spread(features), residuals - features @ trend.mean
        squares = residuals**2 + np.einsum("ij,ij->i", spread, features)
        spread -= np.outer(residuals, trend.mean, out=features)
        spread *= scales
        pulls = self._basis.products(layout.members, layout.sizes, spread)
        pulls += process.targets[layout.used][layout.members] * np.repeat(residuals, layout.sizes)
        pulls /= np.repeat(variance, layout.sizes)
        by_local, by_used = conditionals.pull_back(0.5 * (squares / variance - 1) / variance, pulls)
        return Score(
            value,
            split.gradient(by_local, trend.by_scale(), self._basis.widths),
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

    def _fit(self, process: Process) -> tuple[Conditionals, Floats, Floats, Coefficients]:
        (layout, pairs), split = self._ordered, Split(process.kernel)
        used = layout.used
        conditionals = Conditionals(
            split.local, layout, process.X[used], process.variances[used], pairs
        )
        features = self._basis.matrix(split.scales(self._basis.widths), conditionals.contrasts)
        residuals = conditionals.contrasts @ process.targets[used]
        trend = Coefficients([(features, residuals, conditionals.variance)])
        return conditionals, features, residuals, trend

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
