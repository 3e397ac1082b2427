"""The member that is one Gaussian process, with its hyperparameters set."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from kriglet.gp.fit import Fit
from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.kernels.base import Kernel
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.noise import Noise
from kriglet.gp.solvers.interface import Posterior, Process, Solver
from kriglet.model.holdout import Holdout
from kriglet.model.member import Belief
from kriglet.runtime.arrays import Floats
from kriglet.runtime.caching import Cached


@dataclass(frozen=True)
class ProcessMember(Cached):
    """Plain arrays only. The linear algebra, whose result can be large, waits for a question."""

    has_variance: ClassVar[bool] = True

    name: str
    data: Observations
    unique: UniqueRows
    inputs: InputTransform
    kernel: Kernel
    noise: Noise
    noise_sds: Floats
    solver: Solver

    @classmethod
    def of(cls, fit: Fit, theta: Floats) -> "ProcessMember":
        spec, (kernel, sds) = fit.spec, fit.family.hyperparameters(theta)
        data, unique = fit.targets.data, fit.targets.unique
        member = cls(spec.name, data, unique, spec.inputs, kernel, spec.noise, sds, fit.solver)
        vars(member)["_mapped"] = fit.family.X  # which on a large table is too much to hold twice
        return member

    def mean(self, matrix: Floats) -> Floats:
        return self._posterior.mean(self.inputs(matrix))

    def moments(self, matrix: Floats) -> Belief:
        return Belief(*self._posterior.predict(self.inputs(matrix)), self._noise_at(matrix))

    def held_out(self, holdout: Holdout) -> Belief:
        if holdout not in self._held_out:
            unique, matrix = self.unique, self.data.matrix
            by_site = self._posterior.held_out(
                np.arange(len(unique.rows)), holdout.labels[unique.rows]
            )
            moments, unseen = np.array(by_site)[:, unique.of_row], unique.of_row < 0
            if unseen.any():
                moments[:, unseen] = self.moments(matrix[unseen])[:2]
            self._held_out[holdout] = Belief(moments[0], moments[1], self._noise_at(matrix))
        return self._held_out[holdout]

    def given(self, data: Observations, unique: UniqueRows) -> Self:
        return replace(self, data=data, unique=unique)

    def add_covariance(self, matrix: Floats, weight: float, out: Floats) -> None:
        self._posterior.add_covariance(self.inputs(matrix), weight, out)

    def release(self) -> None:
        for name in ("_posterior", "_mapped"):
            vars(self).pop(name, None)

    def process(self) -> Process:
        noise = self._noise_at(self.data.matrix) / self.data.exposure
        variances = self.unique.variances(noise[self.unique.rows])
        return Process(self.kernel, self._mapped, self.unique.targets, variances)

    @cached_property
    def _mapped(self) -> Floats:
        return self.inputs(self.data.matrix[self.unique.rows])

    @cached_property
    def _posterior(self) -> Posterior:
        return self.solver.condition(self.process())

    @cached_property
    def _held_out(self) -> dict[Holdout, Belief]:
        return {}

    def _noise_at(self, matrix: Floats) -> Floats:
        return self.noise.basis(matrix) @ self.noise_sds**2
