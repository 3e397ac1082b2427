"""The member that is a Gaussian process for each of many series, around what they share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kriglet.encoding.axes import SeriesIndex
from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.kernels.base import Kernel
from kriglet.gp.kernels.seasons import cycle_amplitude
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.noise import Noise
from kriglet.gp.solvers.interface import Posterior, Process, Solver
from kriglet.gp.solvers.metric import Metric, metric_of
from kriglet.gp.solvers.split import Split
from kriglet.model.member import Belief, KernelMember
from kriglet.runtime.arrays import Floats, Ints, rows_by_label

_KEPT_ENTRIES = 20_000_000


@dataclass(frozen=True)
class Common:
    """What all series have in common: the basis functions of some `trends`, with coefficients."""

    trends: Kernel
    coefficients: Floats

    def __call__(self, X: Floats) -> Floats:
        return Split(self.trends).features(X) @ self.coefficients


@dataclass(frozen=True, eq=False)
class PanelMember(KernelMember):
    """A series is `level + loading · common + scale · (its own process)`.

    Arrays have a row for each code of the `series`, and a last one for any that training lacked.

    Attributes
    ----------
    kernel : that of a typical series.
    values : its hyperparameters in turn, then the sds of the noise.
    """

    name: str
    data: Observations
    unique: UniqueRows
    inputs: InputTransform
    series: SeriesIndex
    common: Common
    levels: Floats
    loadings: Floats
    scales: Floats
    kernel: Kernel
    values: Floats
    noise: Noise
    solver: Solver

    def mean(self, matrix: Floats) -> Floats:
        mean, X = self._base(matrix), self.inputs(matrix)
        for code, rows in self._by_series(matrix):
            if posterior := self._posterior(code):
                mean[rows] += self.scales[code] * posterior.mean(X[rows])
        return mean

    def moments(self, matrix: Floats) -> Belief:
        mean, variance, X = self._base(matrix), np.empty(len(matrix)), self.inputs(matrix)
        for code, rows in self._by_series(matrix):
            if posterior := self._posterior(code):
                own = posterior.predict(X[rows])
                mean[rows] += self.scales[code] * own.mean
                variance[rows] = self.scales[code] ** 2 * own.variance
            else:
                variance[rows] = self._unseen_series_variance
        return Belief(mean, variance, self.noise_at(matrix))

    def given(self, data: Observations, unique: UniqueRows) -> Self:
        """A series that is new gets the typical kernel, and the scale of those near its level."""
        matrix, known = data.matrix[unique.rows], len(self.levels) - 1
        series = self.series.with_rows(matrix)
        codes = series.codes(matrix)
        rows = np.minimum(np.arange(max(codes.max() + 1, known) + 1), known)
        levels, loadings, scales = self.levels[rows], self.loadings[rows], self.scales[rows]
        order = np.argsort(self.levels[:-1])
        for code in np.unique(codes[codes >= known]):
            targets, shared = (
                unique.targets[codes == code],
                self.common(self.inputs(matrix[codes == code])),
            )
            for each, old in ((loadings, self.loadings), (scales, self.scales)):
                each[code] = np.interp(targets.mean(), self.levels[order], old[order])
            levels[code] = np.mean(targets - loadings[code] * shared)
        own = replace(
            self, levels=levels, loadings=loadings, scales=scales, values=self.values[rows]
        )
        return replace(own, data=data, unique=unique, series=series)

    def add_covariance(self, matrix: Floats, weight: float, out: Floats) -> None:
        X = self.inputs(matrix)
        for code, rows in self._by_series(matrix):
            block = np.zeros((len(rows), len(rows)))
            if posterior := self._posterior(code):
                posterior.add_covariance(X[rows], weight * self.scales[code] ** 2, block)
            else:
                block += weight * self._unseen_series_variance
            out[np.ix_(rows, rows)] += block

    def release(self) -> None:
        self._posteriors.clear()

    @property
    def noise_sds(self) -> Floats:  # type: ignore[override]
        return self.values[-1, self.kernel.gradient_length() :]

    def process(self) -> Process:
        return self._process(max(self._unique_of, key=lambda code: len(self._unique_of[code])))

    def metric(self, neighbors: int) -> Metric:
        """The longest series' own, with other series further off than any of its rows."""
        process = self.process()
        own = metric_of(process, neighbors)
        labels, far = self.series.columns, 100 * (np.ptp(own(process.X)) + 1)
        gaps = np.r_[own.code_gaps, np.full(len(labels), far)]
        return replace(own, codes=np.r_[own.codes, labels], code_gaps=gaps)

    def log_likelihood(self) -> float:
        """Given the common part, the series are independent."""
        total = self.unique.log_likelihood(self._unique_noise())[0]
        for code, own in self._unique_of.items():
            process = self._process(code)
            total += self.solver.scorer(process).log_likelihood(process)
            total -= len(own) * np.log(self.scales[code])
        return total

    def cycle_amplitude(self, column: int) -> float:
        return cycle_amplitude(self.kernel + self.common.trends, column) * float(self.scales.mean())

    def noise_at(self, matrix: Floats) -> Floats:
        basis, codes = self.noise.basis(matrix), self._codes(matrix)
        sds = self.values[codes, -basis.shape[1] :] * self.scales[codes, None]
        return np.sum(basis * sds**2, axis=1)

    def _leave_out_unique(self, labels: Ints) -> Floats:
        moments = np.zeros((2, len(labels)))
        moments[0] = self._base(self.data.matrix[self.unique.rows])
        for code, own in self._unique_of.items():
            groups = np.unique(labels[own], return_inverse=True)[1]
            if groups.any() and (posterior := self._posterior(code)):
                mean, variance = posterior.held_out(np.arange(len(own)), groups)
                moments[:, own] += self.scales[code] * mean, self.scales[code] ** 2 * variance
            else:  # the whole series is hidden, and its level with it
                moments[0, own] += self.levels[-1] - self.levels[code]
                moments[1, own] = self._unseen_series_variance
        return moments

    def _process(self, code: int) -> Process:
        """What is a series' own, on its own scale."""
        own, scale = self._unique_of[code], self.scales[code]
        targets, variances, X = (each[own] for each in self._evidence)
        return Process(self._kernel(code), X, targets / scale, variances / scale**2)

    def _posterior(self, code: int) -> Posterior | None:
        if code in self._posteriors or code not in self._unique_of:
            return self._posteriors.get(code)
        posterior = self.solver.condition(self._process(code))
        if len(self.unique.rows) * len(self._unique_of[code]) <= _KEPT_ENTRIES:
            self._posteriors[code] = posterior
        return posterior

    def _kernel(self, code: int) -> Kernel:
        leaves, values = self.kernel.leaves(), iter(self.values[code])
        settings = [getattr(leaf, name) for leaf in leaves for name in leaf.hyperparameters]
        return self.kernel.with_values(
            [np.fromiter(values, float, len(s)) if np.ndim(s) else next(values) for s in settings]
        )

    def _codes(self, matrix: Floats) -> Ints:
        return np.minimum(self.series.codes(matrix), len(self.levels) - 1)

    def _by_series(self, matrix: Floats) -> Iterator[tuple[int, Ints]]:
        codes = self.series.codes(matrix)
        return ((int(codes[rows[0]]), rows) for rows in rows_by_label(codes))

    def _base(self, matrix: Floats) -> Floats:
        codes = self._codes(matrix)
        return self.levels[codes] + self.loadings[codes] * self.common(self.inputs(matrix))

    @cached_property
    def _evidence(self) -> tuple[Floats, Floats, Floats]:
        first = self.data.take(self.unique.rows)
        variances = self.unique.variances(self._unique_noise())
        return self.unique.targets - self._base(first.matrix), variances, self.inputs(first.matrix)

    @cached_property
    def _unseen_series_variance(self) -> float:
        """Of a series that training lacked: as far from the rest as they are from one another."""
        others = (len(self.levels) + 1) / max(len(self.levels) - 2, 1)
        return float(others * self.levels[:-1].var() + np.mean(self.scales**2))

    @cached_property
    def _unique_of(self) -> dict[int, Ints]:
        return dict(self._by_series(self.data.matrix[self.unique.rows]))

    @cached_property
    def _posteriors(self) -> dict[int, Posterior]:
        return {}
