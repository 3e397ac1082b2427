"""Objectives for large tables, in which each row is given only the rows near it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kriglet.gp.kernels.pairs import Pairs
from kriglet.gp.solvers.blockwise import BlockLikelihood
from kriglet.gp.solvers.interface import Process, Score
from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend
from kriglet.gp.solvers.metric import Metric, metric_of
from kriglet.gp.solvers.neighborhoods import Conditionals, Neighborhoods
from kriglet.gp.solvers.ordering import Blocking, ordered_blocks
from kriglet.gp.solvers.search import Search
from kriglet.runtime.arrays import Floats, Ints, fold_labels, spread_sample, sum_by

# Enough to find the way to an optimum, at a small part of the cost of any closer likelihood.
_APPROXIMATE = Blocking(rows=1200, own=32, neighbors=64)
_METRIC_NEIGHBORS = 23
# Neighbours from among more rows than this cost more to find, and tune no better (`million`).
_MOST_SEARCHED_ROWS = 200_000


def approximate_scorer(process: Process, blocking: Blocking = _APPROXIMATE) -> "VecchiaScorer":
    return VecchiaScorer(process, blocking, (), _METRIC_NEIGHBORS)


class VecchiaScorer:
    """The likelihood goes by blocks. For held-out error, each row has `neighbors` of its own."""

    def __init__(
        self, process: Process, blocking: Blocking, folds: Sequence[Ints], neighbors: int
    ) -> None:
        self._process, self._blocking = process, blocking
        self._folds, self._neighbors = folds, neighbors
        self.rows = min(len(process.X), blocking.rows)

    def log_likelihood(self, process: Process) -> float:
        return self._likelihood.value(process)

    def likelihood_score(self, process: Process) -> Score:
        return self._likelihood.score(process)

    def error_score(self, process: Process) -> Score:
        layout, pairs = self._across_folds
        used = layout.used
        conditionals = Conditionals(
            process.kernel, layout, process.X[used], process.variances[used], pairs
        )
        targets = process.targets[used]
        residuals = conditionals.contrasts @ targets
        adjoints = targets[layout.members] * np.repeat(
            -2 * residuals / len(residuals), layout.sizes
        )
        by_kernel, by_used = conditionals.pull_back(adjoints)
        return Score(np.mean(residuals**2), by_kernel, sum_by(used, by_used, len(process.X)))

    @cached_property
    def _likelihood(self) -> BlockLikelihood:
        rows = spread_sample(len(self._process.X), _MOST_SEARCHED_ROWS)
        sample = self._process.take(rows)
        # A term whose near rows were never neighbours would pass for noise, and stay so.
        X, terms = sample.X, LocalPlusTrend(sample.kernel).local.terms
        metrics = [Metric.learn(term, X, self._neighbors)(X) for term in terms]
        points = self._points(sample) if len(metrics) > 1 else metrics[0]
        table = ordered_blocks(points, metrics, self._blocking)
        table = np.where(table < 0, -1, rows[table])
        return BlockLikelihood(self._process, table, self._blocking.own)

    @cached_property
    def _across_folds(self) -> tuple[Neighborhoods, list[Pairs]]:
        labels = fold_labels(self._folds, len(self._process.X))
        rows = np.flatnonzero(labels < len(self._folds))
        rows = rows[spread_sample(len(rows), self.rows)]
        found = Search(self._points(self._process)).outside_group(rows, labels, self._neighbors)
        layout = Neighborhoods(rows, found)
        X = self._process.X[layout.used]
        return layout, [layout.pairs(X, batch) for batch in layout.batches]

    def _points(self, process: Process) -> Floats:
        return metric_of(process, self._neighbors)(process.X)
