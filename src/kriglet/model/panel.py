"""The member that is a Gaussian process for each of many series, around what they share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from kriglet.encoding.axes import SeriesIndex
from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.kernels.base import Kernel
from kriglet.gp.kernels.seasons import cycle_amplitude
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.noise import Noise
from kriglet.gp.solvers.batch import Batch
from kriglet.gp.solvers.interface import Process, Solver
from kriglet.gp.solvers.metric import Metric, metric_of
from kriglet.model.common import Common
from kriglet.model.member import Belief, KernelMember
from kriglet.model.process import ProcessMember
from kriglet.runtime.arrays import Bools, Floats, Ints, rows_by_label, sum_by


class Frame(NamedTuple):
    """Each row's level, loading and scale, and the variance of its level if its series is new."""

    levels: Floats
    loadings: Floats
    scales: Floats
    variances: Floats


@dataclass(frozen=True, eq=False)
class PanelMember(KernelMember):
    """A series is `level + loading · common + scale · (its own process)`.

    Arrays have a row for each code of the `series`, and a last one for any that training lacked.

    Attributes
    ----------
    kernel : that of a typical series.
    values : its hyperparameters in turn, then the sds of the noise.
    by_attributes : a regression of the levels on the inputs that are fixed within a series.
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
    by_attributes: ProcessMember | None = None

    def mean_at(self, matrix: Floats, X: Floats) -> Floats:
        codes, seen = self._seen(matrix)
        frame = self._frame(matrix, codes)
        mean = frame.levels + frame.loadings * self.common(X)
        if len(seen):
            own = self.solver.for_batches().means(self.batch, X[seen], codes[seen])
            mean[seen] += frame.scales[seen] * own
        return mean

    def moments(self, matrix: Floats) -> Belief:
        X, (codes, seen) = self.inputs(matrix), self._seen(matrix)
        frame = self._frame(matrix, codes)
        mean, variance = frame.levels + frame.loadings * self.common(X), frame.variances
        if len(seen):
            own = self.solver.for_batches().predictions(self.batch, X[seen], codes[seen])
            mean[seen] += frame.scales[seen] * own.mean
            variance[seen] = frame.scales[seen] ** 2 * own.variance
        return Belief(mean, variance, self._noise(matrix, codes, frame.scales))

    def given(self, data: Observations, unique: UniqueRows) -> Self:
        if data is self.data and np.array_equal(unique.rows, self.unique.rows):
            return self.but(unique=unique)
        return self.with_rows(data, unique).with_common_fitted()

    def with_rows(self, data: Observations, unique: UniqueRows) -> Self:
        """A series that is new gets the typical kernel, and the scale of those near its level."""
        matrix, known = data.matrix[unique.rows], len(self.levels) - 1
        series = self.series.with_rows(matrix)
        codes = series.codes(matrix)
        rows = np.minimum(np.arange(len(series) + 1), known)
        levels, loadings, scales = self.levels[rows], self.loadings[rows], self.scales[rows]
        new = np.flatnonzero(codes >= known)
        for own in rows_by_label(codes[new]):
            code, targets = codes[new[own[0]]], unique.targets[new[own]]
            loadings[code], scales[code] = self._loading_and_scale_at(targets.mean())
            left = targets - loadings[code] * self.common(self.inputs(matrix[new[own]]))
            levels[code] = left.mean()
            if not unique.site_variances[new[own]].all():
                # Beyond the others' levels, only its own spread can say how large it is.
                scales[code] = max(scales[code], targets.std())
        member = replace(self, levels=levels, loadings=loadings, scales=scales, series=series)
        member = replace(member, data=data, unique=unique, values=self.values[rows])
        if model := self.by_attributes:  # a series that is hidden takes its level with it
            is_kept = np.isin(series.codes(model.data.matrix), codes)
            if is_kept.any() and not is_kept.all():
                model = model.given(model.data, model.unique.among(is_kept))
            member = replace(member, by_attributes=model)
        return member

    def with_common_fitted(self) -> Self:
        """With the common coefficients that these rows and hyperparameters give."""
        solver, batch = self.solver.for_batches(), self._batch(self.levels[self.codes])
        common = self.common.fitted(solver, batch, self.loadings / self.scales)
        return self.but(common=common)

    def centered(self) -> Self:
        """With each series' mean for its level, or as near to that as its EP sites allow."""
        codes, count = self.codes, len(self.levels)
        precisions = 1 / (self.unique.site_variances + self.scales[codes] ** 2)
        sums = sum_by(codes, precisions * (self.unique.targets - self.levels[codes]), count)
        shifts = sums / (sum_by(codes, precisions, count) + 1 / self.scales**2)
        return self.but(levels=self.levels + shifts)

    def frame(self, matrix: Floats, labels: Ints | None = None) -> Frame:
        """For the training rows, `labels` may hide a whole series, and its level with it."""
        codes = self._seen(matrix)[0]
        frame = self._frame(matrix, codes)
        if labels is not None:
            is_hidden = self._is_hidden(labels[self.unique.rows])[codes]
            if is_hidden.any():
                frame.levels[is_hidden] = self._hidden_levels()[0, codes[is_hidden]]
        return frame

    def but(self, **changes: object) -> Self:
        """With other numbers or targets for the same rows, whose inputs need no second look."""
        member = replace(self, **changes)  # type: ignore[arg-type]
        vars(member).update(_X=self._X, codes=self.codes)
        if "shared" in vars(self) and not {"common", "levels"} & set(changes):
            vars(member).update(shared=self.shared)
        return member

    def add_covariance(self, matrix: Floats, weight: float, out: Floats) -> None:
        X, codes = self.inputs(matrix), self._seen(matrix)[0]
        frame = self._frame(matrix, codes)
        for rows in rows_by_label(self.series.codes(matrix)):
            block, scale = np.zeros((len(rows), len(rows))), frame.scales[rows[0]]
            if (own := self._unique_of.get(codes[rows[0]])) is not None:
                posterior = self.solver.condition(self.batch.process(own))
                posterior.add_covariance(X[rows], weight * scale**2, block)
            else:
                block += weight * np.sqrt(np.outer(frame.variances[rows], frame.variances[rows]))
            out[np.ix_(rows, rows)] += block

    def release(self) -> None:
        for name in ("batch", "_X"):
            vars(self).pop(name, None)

    @property
    def noise_sds(self) -> Floats:  # type: ignore[override]
        return self.values[-1, self.kernel.gradient_length() :]

    def process(self) -> Process:
        return self.batch.process(max(self._unique_of.values(), key=len))

    def metric(self, neighbors: int) -> Metric:
        """The longest series' own, with other series further off than any of its rows."""
        process = self.process()
        own = metric_of(process, neighbors)
        labels, far = self.series.columns, 100 * (np.ptp(own(process.X)) + 1)
        gaps = np.r_[own.code_gaps, np.full(len(labels), far)]
        return replace(own, codes=np.r_[own.codes, labels], code_gaps=gaps)

    def log_likelihood(self) -> float:
        """Given the common part, the series are independent."""
        of_replicates = self.unique.log_likelihood(self._unique_noise())[0]
        of_series = self.solver.for_batches().log_likelihoods(self.batch).sum()
        return float(of_replicates + of_series - np.log(self.scales[self.codes]).sum())

    def cycle_amplitude(self, column: int) -> float:
        return cycle_amplitude(self.kernel + self.common.trends, column) * float(self.scales.mean())

    def noise_at(self, matrix: Floats) -> Floats:
        codes = self._seen(matrix)[0]
        return self._noise(matrix, codes, self._frame(matrix, codes).scales)

    @cached_property
    def batch(self) -> Batch:
        """What is each series' own, on its own scale."""
        return self._batch(self.shared)

    def _batch(self, shared: Floats) -> Batch:
        codes, kernel = self.codes, self.kernel
        targets = (self.unique.targets - shared) / self.scales[codes]
        variances = self.unique.variances(self._unique_noise()) / self.scales[codes] ** 2
        values = self.values[:, : kernel.gradient_length()]
        return Batch(kernel, values, self._X, targets, variances, codes)

    @cached_property
    def shared(self) -> Floats:
        """At each unique row, its series' level and the common part."""
        codes = self.codes
        return self.levels[codes] + self.loadings[codes] * self.common(self._X)

    def _leave_out_unique(self, labels: Ints) -> Floats:
        codes, scales = self.codes, self.scales[self.codes]
        is_hidden = self._is_hidden(labels)[codes]
        moments = np.array([self.shared, np.zeros(len(codes))])
        if len(rest := np.flatnonzero(~is_hidden)):
            mean, variance = self.solver.for_batches().held_out(self.batch.take(rest), labels[rest])
            moments[:, rest] += scales[rest] * mean, scales[rest] ** 2 * variance
        if is_hidden.any():
            levels, variances = self._hidden_levels()[:, codes[is_hidden]]
            moments[:, is_hidden] += levels - self.levels[codes[is_hidden]], variances
        return moments

    def _is_hidden(self, labels: Ints) -> Bools:
        """Whether each series has one label on all its unique rows."""
        first = np.zeros(len(self.levels), np.intp)
        first[self.codes] = labels
        return sum_by(self.codes, labels != first[self.codes], len(first)) == 0

    def _unique_noise(self) -> Floats:
        first, codes = self.unique.rows, self.codes
        noise = self._noise(self.data.matrix[first], codes, self.scales[codes])
        return noise / self.data.precision[first]

    def _hidden_levels(self) -> Floats:
        """Each series' level and its variance, as they would be predicted without it."""
        of_unseen = self.levels[-1], self._unseen_series_variance
        moments = np.outer(of_unseen, np.ones(len(self.levels)))
        if model := self.by_attributes:
            mean, variance, noise = model.leave_out(np.arange(len(model.data)))
            codes = self.series.codes(model.data.matrix)
            own = self._own_share * self._loading_and_scale_at(mean)[1] ** 2
            moments[:, codes] = mean, variance + noise + own
        return moments

    def _seen(self, matrix: Floats) -> tuple[Ints, Ints]:
        """Each row's place in the arrays, and the rows whose series has training rows."""
        codes = np.minimum(self.series.codes(matrix), len(self.levels) - 1)
        return codes, np.flatnonzero(self._row_counts[codes])

    def _frame(self, matrix: Floats, codes: Ints) -> Frame:
        variances = np.full(len(codes), self._unseen_series_variance)
        frame = Frame(self.levels[codes], self.loadings[codes], self.scales[codes], variances)
        new = np.flatnonzero(self._row_counts[codes] == 0)
        frame.levels[new] = self.levels[-1]
        if self.by_attributes and len(new):
            frame.levels[new], variance, noise = self.by_attributes.moments(matrix[new])
            frame.loadings[new], frame.scales[new] = self._loading_and_scale_at(frame.levels[new])
            variances[new] = variance + noise + self._own_share * frame.scales[new] ** 2
        return frame

    def _loading_and_scale_at(self, levels: Floats) -> tuple[Floats, Floats]:
        """The loading and the scale of series near some levels."""
        order = np.argsort(self.levels[:-1])
        loadings = np.interp(levels, self.levels[order], self.loadings[order])
        return loadings, np.interp(levels, self.levels[order], self.scales[order])

    def _noise(self, matrix: Floats, codes: Ints, scales: Floats) -> Floats:
        basis = self.noise.basis(matrix)
        return np.sum(basis * self.values[codes, -basis.shape[1] :] ** 2, axis=1) * scales**2

    @cached_property
    def _own_share(self) -> float:
        """The share of a typical series' variance that the common part leaves."""
        return min(float(np.mean(self.batch.targets**2)), 1.0)

    @cached_property
    def _unseen_series_variance(self) -> float:
        """Of a series that training lacked: as far from the rest as they are from one another."""
        others = (len(self.levels) + 1) / max(len(self.levels) - 2, 1)
        return float(others * self.levels[:-1].var() + np.mean(self.scales**2))

    @cached_property
    def _X(self) -> Floats:
        return self.inputs(self.data.matrix[self.unique.rows])

    @cached_property
    def codes(self) -> Ints:
        """The series of each unique row."""
        return self.series.codes(self.data.matrix[self.unique.rows])

    @cached_property
    def _row_counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.levels))

    @cached_property
    def _unique_of(self) -> dict[int, Ints]:
        return {int(self.codes[own[0]]): own for own in rows_by_label(self.codes)}
