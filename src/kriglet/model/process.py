"""The member that is one Gaussian process, with its hyperparameters set."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from kriglet.gp.fit import Fit
from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.kernels.base import Kernel
from kriglet.gp.kernels.seasons import cycle_amplitude
from kriglet.gp.kernels.trends import LevelEffects, with_new_levels
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.noise import Noise
from kriglet.gp.solvers.interface import Posterior, Process, Solver
from kriglet.gp.solvers.metric import Metric, metric_of
from kriglet.model.member import Belief, KernelMember
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ProcessMember(KernelMember):
    """Plain arrays only. The linear algebra, whose result can be large, waits for a question."""

    name: str
    data: Observations
    unique: UniqueRows
    inputs: InputTransform
    kernel: Kernel
    noise: Noise
    noise_sds: Floats
    solver: Solver

    @classmethod
    def of(cls, fit: Fit, theta: Floats) -> Self:
        spec, (kernel, sds) = fit.spec, fit.family.hyperparameters(theta)
        data, unique = fit.targets.data, fit.targets.unique
        member = cls(spec.name, data, unique, spec.inputs, kernel, spec.noise, sds, fit.solver)
        vars(member)["_X"] = fit.family.X  # which on a large table is too much to hold twice
        return member

    def mean_at(self, matrix: Floats, X: Floats) -> Floats:
        return self._posterior.mean(X)

    def moments(self, matrix: Floats) -> Belief:
        return Belief(*self._posterior.predict(self.inputs(matrix)), self.noise_at(matrix))

    def given(self, data: Observations, unique: UniqueRows) -> Self:
        """A level of a category that is new gets an effect of its own, with the others' prior."""
        kernel = self.kernel
        if len(data) > len(self.data):
            old, grown = self.inputs(self.data.matrix), self.inputs(data.matrix)
            kernel = kernel.map_leaves(partial(with_new_levels, old, grown))
        return replace(self, data=data, unique=unique, kernel=kernel)

    def with_neighbors(self, count: int) -> Self:
        solver = self.solver.with_neighbors(count)
        return self if solver is self.solver else replace(self, solver=solver)

    def add_covariance(self, matrix: Floats, weight: float, out: Floats) -> None:
        X = self.inputs(matrix)
        self._posterior.add_covariance(X, weight, out)
        for codes, rows, variance in self._unseen_levels(X):
            # The kernel has one effect for all unseen levels, but two such levels share none.
            out[np.ix_(rows, rows)] -= weight * variance * (codes[:, None] != codes)

    def release(self) -> None:
        for name in ("_posterior", "_X"):
            vars(self).pop(name, None)

    def process(self) -> Process:
        variances = self.unique.variances(self._unique_noise())
        return Process(self.kernel, self._X, self.unique.targets, variances)

    def metric(self, neighbors: int) -> Metric:
        return metric_of(self.process(), neighbors)

    def log_likelihood(self) -> float:
        process = self.process()
        of_replicates = self.unique.log_likelihood(self._unique_noise())[0]
        return self.solver.scorer(process).log_likelihood(process) + of_replicates

    def cycle_amplitude(self, column: int) -> float:
        return cycle_amplitude(self.kernel, column)

    def noise_at(self, matrix: Floats) -> Floats:
        return self.noise.basis(matrix) @ self.noise_sds**2

    def _leave_out_unique(self, labels: Ints) -> Floats:
        return np.array(self._posterior.held_out(np.arange(len(labels)), labels))

    def _unseen_levels(self, X: Floats) -> Iterator[tuple[Floats, Ints, float]]:
        """By category: the unseen codes, their rows, and the prior variance of a level's effect."""
        for leaf in self.kernel.leaves():
            for column, levels, sd in leaf.effects() if isinstance(leaf, LevelEffects) else ():
                if np.isin(self._X[:, column], levels).all():
                    rows = np.flatnonzero(~np.isin(X[:, column], levels))
                    yield X[rows, column], rows, sd**2

    @cached_property
    def _X(self) -> Floats:
        return self.inputs(self.data.matrix[self.unique.rows])

    @cached_property
    def _posterior(self) -> Posterior:
        return self.solver.condition(self.process())
