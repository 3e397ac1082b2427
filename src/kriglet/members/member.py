"""One Gaussian process with its hyperparameters set."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kriglet.distributions.transforms import Transform
from kriglet.encoding.design import Design
from kriglet.gp.kernels.base import Kernel
from kriglet.gp.solvers.interface import Posterior, Process, Solver
from kriglet.members.inputs import View
from kriglet.observations.dataset import Dataset
from kriglet.observations.noise import Noise
from kriglet.observations.sites import Sites
from kriglet.runtime.arrays import Floats, Ints

InputMap = Design | View


class Belief(NamedTuple):
    """On the latent scale: the function's mean and variance, and the learned noise's variance."""

    mean: Floats
    variance: Floats
    noise: Floats


@dataclass(frozen=True)
class Member:
    """Plain arrays only: `condition` does the linear algebra, whose result can be large."""

    data: Dataset
    transform: Transform
    sites: Sites
    inputs: InputMap
    kernel: Kernel
    noise: Noise
    noise_sds: Floats
    solver: Solver

    def noise_at(self, matrix: Floats) -> Floats:
        return self.noise.basis(matrix) @ self.noise_sds**2

    def process(self) -> Process:
        matrix = self.data.matrix[self.sites.rows]
        variances = self.sites.variances(self.noise_at(matrix))
        return Process(self.kernel, self.inputs(matrix), self.sites.targets, variances)

    def condition(self) -> "Conditioned":
        return Conditioned(self, self.solver.condition(self.process()))


@dataclass(frozen=True)
class Conditioned:
    member: Member
    posterior: Posterior

    def predict(self, matrix: Floats) -> Belief:
        mean, variance = self.posterior.predict(self.member.inputs(matrix))
        return Belief(mean, variance, self.member.noise_at(matrix))

    def covariance(self, matrix: Floats) -> Floats:
        out = np.zeros((len(matrix), len(matrix)))
        self.posterior.add_covariance(self.member.inputs(matrix), 1.0, out)
        return out

    def held_out(self, rows: Ints, groups: Ints, rough: bool = False) -> Belief:
        """Predict some training rows, each without the rows that share its label in `groups`."""
        sites, matrix = self.member.sites, self.member.data.matrix[rows]
        fitted = sites.of_row[rows] >= 0
        wanted, back = np.unique(sites.of_row[rows[fitted]], return_inverse=True)
        moments = np.empty((2, len(rows)))
        moments[:, fitted] = np.array(self.posterior.held_out(wanted, groups[sites.rows], rough))[
            :, back
        ]
        if not fitted.all():
            moments[:, ~fitted] = self.predict(matrix[~fitted])[:2]
        return Belief(moments[0], moments[1], self.member.noise_at(matrix))


def blend(beliefs: list[Belief], weights: Floats) -> Belief:
    """The mean and variances of a mixture; disagreement counts as the function's variance."""
    means, variances, noises = np.moveaxis(np.array(beliefs), 1, 0)
    mean = weights @ means
    return Belief(mean, weights @ (variances + (means - mean) ** 2), weights @ noises)
