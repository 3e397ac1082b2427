"""Many independent processes of one form, such as the series of a panel, solved together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import solve_triangular

from kriglet.gp.kernels.base import Kernel
from kriglet.gp.solvers.dense import Factor, Layout
from kriglet.gp.solvers.interface import Moments, Process, Scorer, Solver
from kriglet.runtime.arrays import Bools, Floats, Ints, rows_by_label, spread_sample

_MOST_EVIDENCE_ROWS = 800


@dataclass(frozen=True)
class Batch:
    """As a `Process`, but each row belongs to one of several `series`.

    Attributes
    ----------
    values : a row for each series, with the kernel's hyperparameters in turn.
    """

    kernel: Kernel
    values: Floats
    X: Floats
    targets: Floats
    variances: Floats
    series: Ints

    @classmethod
    def of(cls, process: Process) -> "Batch":
        values, series = values_of(process.kernel)[None], np.zeros(len(process.X), np.intp)
        return cls(process.kernel, values, process.X, process.targets, process.variances, series)

    def take(self, rows: Ints) -> "Batch":
        names = "X", "targets", "variances", "series"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def process(self, rows: Ints) -> Process:
        """That of some rows of one series."""
        kernel = with_flat_values(self.kernel, self.values[self.series[rows[0]]])
        return Process(kernel, self.X[rows], self.targets[rows], self.variances[rows])


class Scores(NamedTuple):
    """As a `Score`, with a value and a row of `by_kernel` for each series."""

    values: Floats
    by_kernel: Floats
    by_variance: Floats


class BatchScorer(Protocol):
    def scores(self, batch: Batch, chosen: Bools) -> Scores:
        """The log likelihoods of the chosen series. The batch has the scorer's own rows."""


class BatchSolver(Protocol):
    """What a `Solver` and its posterior do, for all series at once. Rows to predict have series."""

    def batch_scorer(self, batch: Batch) -> BatchScorer: ...

    def log_likelihoods(self, batch: Batch) -> Floats: ...

    def means(self, batch: Batch, X: Floats, series: Ints) -> Floats: ...

    def predictions(self, batch: Batch, X: Floats, series: Ints) -> Moments: ...

    def held_out(self, batch: Batch, groups: Ints) -> Moments: ...

    def evidence(self, batch: Batch) -> Iterator[tuple[Ints, Floats]]:
        """Some series at a time, each with [H y]ᵀ C⁻¹ [H y] for the trends' basis functions H."""


@dataclass(frozen=True)
class OneByOne:
    """Any solver as a `BatchSolver`."""

    solver: Solver

    def batch_scorer(self, batch: Batch) -> "_EachScorer":
        each = rows_by_label(batch.series)
        return _EachScorer([(rows, self.solver.scorer(batch.process(rows))) for rows in each])

    def log_likelihoods(self, batch: Batch) -> Floats:
        values = np.zeros(len(batch.values))
        for rows in rows_by_label(batch.series):
            process = batch.process(rows)
            values[batch.series[rows[0]]] = self.solver.scorer(process).log_likelihood(process)
        return values

    def means(self, batch: Batch, X: Floats, series: Ints) -> Floats:
        means = np.empty(len(X))
        for process, rows in _asked(batch, series):
            means[rows] = self.solver.condition(process).mean(X[rows])
        return means

    def predictions(self, batch: Batch, X: Floats, series: Ints) -> Moments:
        moments = np.empty((2, len(X)))
        for process, rows in _asked(batch, series):
            moments[:, rows] = self.solver.condition(process).predict(X[rows])
        return Moments(*moments)

    def held_out(self, batch: Batch, groups: Ints) -> Moments:
        moments = np.empty((2, len(groups)))
        for rows in rows_by_label(batch.series):
            posterior = self.solver.condition(batch.process(rows))
            labels = np.unique(groups[rows], return_inverse=True)[1]
            moments[:, rows] = posterior.held_out(np.arange(len(rows)), labels)
        return Moments(*moments)

    def evidence(self, batch: Batch) -> Iterator[tuple[Ints, Floats]]:
        for rows in rows_by_label(batch.series):
            process = batch.process(rows[spread_sample(len(rows), _MOST_EVIDENCE_ROWS)])
            layout = Layout(process)
            columns = np.c_[layout.basis, process.targets]
            white = solve_triangular(Factor(process, layout).upper, columns, trans="T")
            yield batch.series[rows[:1]], (white.T @ white)[None]


@dataclass(frozen=True)
class _EachScorer:
    scorers: list[tuple[Ints, Scorer]]

    def scores(self, batch: Batch, chosen: Bools) -> Scores:
        scores = no_scores(batch)
        for rows, scorer in self.scorers:
            if chosen[at := batch.series[rows[0]]]:
                score = scorer.likelihood_score(batch.process(rows))
                scores.values[at], scores.by_kernel[at], scores.by_variance[rows] = score
        return scores


def no_scores(batch: Batch) -> Scores:
    return Scores(np.zeros(len(batch.values)), np.zeros(batch.values.shape), np.zeros(len(batch.X)))


def values_of(kernel: Kernel) -> Floats:
    """A tuned kernel's hyperparameters, in turn."""
    leaves = kernel.leaves()
    return np.hstack([getattr(leaf, name) for leaf in leaves for name in leaf.hyperparameters])


def with_flat_values(kernel: Kernel, values: Floats) -> Kernel:
    """The reverse of `values_of`."""
    remaining = iter(values)
    settings = [getattr(leaf, name) for leaf in kernel.leaves() for name in leaf.hyperparameters]
    return kernel.with_values(
        [np.fromiter(remaining, float, len(s)) if np.ndim(s) else next(remaining) for s in settings]
    )


def _asked(batch: Batch, series: Ints) -> Iterator[tuple[Process, Ints]]:
    """Each process that some rows ask of, with those rows."""
    own = {batch.series[rows[0]]: rows for rows in rows_by_label(batch.series)}
    return ((batch.process(own[series[rows[0]]]), rows) for rows in rows_by_label(series))
