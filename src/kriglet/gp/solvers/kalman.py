"""The exact Gaussian process of a series, in time that is linear in its length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from kriglet.gp.solvers.batch import Batch, BatchSolver, Scores, no_scores
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import SMALLEST_VARIANCE, Moments, Process, Score, Scorer
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.gp.solvers.state_space import Grid, Smoother, StateSpace
from kriglet.runtime.arrays import Bools, Floats, Ints, blocks, rows_by_label
from kriglet.runtime.threads import map_threads

# A grid of so many rows times states and functions stays in the processor's cache.
_GRID_ENTRIES = 200_000
_PREDICTED_ENTRIES = 10_000_000
_MOST_DENSE_ROWS = 3000

# The rows of some series, as in a `Grid`: series, rows and is_row.
Places = tuple[Ints, Ints, Bools]


@dataclass(frozen=True)
class KalmanSolver:
    """For a kernel that `has_state_space`. It is a `Solver` and a `BatchSolver`."""

    uses_neighbors: ClassVar[bool] = False

    def approximate_scorer(self, process: Process) -> None:
        return None

    def scorer(self, process: Process, folds: Sequence[Ints] = ()) -> Scorer:
        """The gradient of an error over folds has no linear form here, so other solvers give it."""
        if not len(folds):
            return self.batch_scorer(Batch.of(process))
        is_small = len(process.X) <= _MOST_DENSE_ROWS
        return (ExactSolver() if is_small else NeighborSolver()).scorer(process, folds)

    def condition(self, process: Process) -> "KalmanPosterior":
        return KalmanPosterior(Batch.of(process))

    def settled(self, process: Process) -> "KalmanSolver":
        return self

    def with_neighbors(self, count: int) -> "KalmanSolver":
        return self

    def for_batches(self) -> BatchSolver:
        return self

    def batch_scorer(self, batch: Batch) -> "KalmanScorer":
        space = StateSpace(batch.kernel, batch.X)
        grids = [Grid.of(space, batch.X, *each) for each in _places(space, batch)]
        return KalmanScorer(space, grids, len(batch.X))

    def log_likelihoods(self, batch: Batch) -> Floats:
        values = np.zeros(len(batch.values))

        def fill(grid: Grid, smoother: Smoother) -> None:
            values[grid.series] = smoother.log_likelihoods()

        _smooth_each(batch, fill)
        return values

    def means(self, batch: Batch, X: Floats, series: Ints) -> Floats:
        return _at_new_rows(batch, X, series, [Smoother.means])[0]

    def predictions(self, batch: Batch, X: Floats, series: Ints) -> Moments:
        mean, variance = _at_new_rows(batch, X, series, [Smoother.means, Smoother.variances])
        return Moments(mean, np.maximum(variance, 1e-300))

    def held_out(self, batch: Batch, groups: Ints) -> Moments:
        """A group's residuals have the covariance V = ((C⁻¹)_II)⁻¹, and are V (C⁻¹y)_I."""
        residual, variance = np.empty((2, len(groups)))

        def fill(grid: Grid, smoother: Smoother) -> None:
            rows, (lanes, times) = grid.rows[grid.is_row], np.nonzero(grid.is_row)
            variance[rows] = 1 / smoother.precision_diagonal[grid.is_row]
            residual[rows] = variance[rows] * smoother.solved[grid.is_row]
            for own in rows_by_label(groups[rows] * len(grid.rows) + lanes, at_least=2):
                covariance = np.linalg.inv(smoother.precision(lanes[own[0]], times[own]))
                variance[rows[own]] = covariance.diagonal()
                residual[rows[own]] = covariance @ smoother.solved[lanes[own], times[own]]

        _smooth_each(batch, fill)
        latent = np.maximum(variance - batch.variances, SMALLEST_VARIANCE * abs(variance))
        return Moments(batch.targets - residual, latent)

    def evidence(self, batch: Batch) -> Iterator[tuple[Ints, Floats]]:
        space = StateSpace(batch.kernel, batch.X)
        for places in _places(space, batch):
            yield places[0], _smoother(space, Grid.of(space, batch.X, *places), batch).evidence()


@dataclass(frozen=True)
class KalmanScorer:
    space: StateSpace
    grids: list[Grid]
    rows: int

    def scores(self, batch: Batch, chosen: Bools) -> Scores:
        scores = no_scores(batch)
        for whole in self.grids:
            if len((grid := whole.take(chosen[whole.series])).series):
                smoother = _smoother(self.space, grid, batch)
                scores.values[grid.series] = smoother.log_likelihoods()
                scores.by_kernel[grid.series], by_variance = smoother.gradients()
                scores.by_variance[grid.rows[grid.is_row]] = by_variance[grid.is_row]
        return scores

    def log_likelihood(self, process: Process) -> float:
        return float(_smoother(self.space, self.grids[0], Batch.of(process)).log_likelihoods()[0])

    def likelihood_score(self, process: Process) -> Score:
        values, by_kernel, by_variance = self.scores(Batch.of(process), np.ones(1, dtype=bool))
        return Score(float(values[0]), by_kernel[0], by_variance)

    def error_score(self, process: Process) -> Score:
        raise ValueError("a scorer that was given no folds has no error")


@dataclass(frozen=True)
class KalmanPosterior:
    batch: Batch

    def mean(self, X: Floats) -> Floats:
        return KalmanSolver().means(self.batch, X, np.zeros(len(X), np.intp))

    def predict(self, X: Floats) -> Moments:
        return KalmanSolver().predictions(self.batch, X, np.zeros(len(X), np.intp))

    def add_covariance(self, X: Floats, weight: float, out: Floats) -> None:
        def add(grid: Grid, smoother: Smoother) -> None:
            (times,) = np.nonzero(grid.rows[0] < len(X))
            out[np.ix_(*[grid.rows[0, times]] * 2)] += weight * smoother.covariance(0, times)

        _smooth_each(_with_unobserved(self.batch, X, np.zeros(len(X), np.intp)), add)

    def held_out(self, rows: Ints, groups: Ints) -> Moments:
        mean, variance = KalmanSolver().held_out(self.batch, groups)
        return Moments(mean[rows], variance[rows])


def _places(space: StateSpace, batch: Batch) -> Iterator[Places]:
    """The series in groups of like length, the longest first."""
    order = np.lexsort([batch.X[:, space.time], batch.series])
    series, starts, lengths = np.unique(batch.series[order], return_index=True, return_counts=True)
    remaining = np.argsort(-lengths, kind="stable")
    while len(remaining):
        times = np.arange(lengths[remaining[0]])
        count = max(_GRID_ENTRIES // (max(len(times), space.width) * space.width), 1)
        own, remaining = remaining[:count], remaining[count:]
        rows = order[starts[own, None] + np.minimum(times, lengths[own, None] - 1)]
        yield series[own], rows, times < lengths[own, None]


def _smoother(space: StateSpace, grid: Grid, batch: Batch) -> Smoother:
    return Smoother(space, grid, batch.values, batch.targets, batch.variances)


def _smooth_each(batch: Batch, use: Callable[[Grid, Smoother], None]) -> None:
    space = StateSpace(batch.kernel, batch.X)

    def smooth(places: Places) -> None:
        grid = Grid.of(space, batch.X, *places)
        use(grid, _smoother(space, grid, batch))

    map_threads(smooth, list(_places(space, batch)))


def _with_unobserved(batch: Batch, X: Floats, series: Ints) -> Batch:
    """Some rows to predict, and then the batch's own rows of their series."""
    own = batch.take(np.flatnonzero(np.isin(batch.series, series)))
    return replace(
        own,
        X=np.vstack([X, own.X]),
        targets=np.r_[np.zeros(len(X)), own.targets],
        variances=np.r_[np.full(len(X), np.inf), own.variances],
        series=np.r_[series, own.series],
    )


def _at_new_rows(
    batch: Batch, X: Floats, series: Ints, questions: list[Callable[[Smoother], Floats]]
) -> Floats:
    """A row of answers to each question."""
    answers, order = np.empty((len(questions), len(X))), np.argsort(series, kind="stable")
    for part in blocks(len(X), _PREDICTED_ENTRIES // StateSpace(batch.kernel, batch.X).width):

        def fill(grid: Grid, smoother: Smoother, rows: Ints = order[part]) -> None:
            is_new = grid.is_row & (grid.rows < len(rows))
            answers[:, rows[grid.rows[is_new]]] = [each(smoother)[is_new] for each in questions]

        _smooth_each(_with_unobserved(batch, X[order[part]], series[order[part]]), fill)
    return answers
