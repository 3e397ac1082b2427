"""What a stack asks of its members."""

from typing import ClassVar, NamedTuple, Self

import numpy as np

from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.kernels.base import Kernel
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.noise import Noise
from kriglet.gp.solvers.interface import Process, Solver
from kriglet.gp.solvers.metric import Metric
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached


class Belief(NamedTuple):
    """On the latent scale: the function's mean and variance, and the noise's at unit exposure."""

    mean: Floats
    variance: Floats
    noise: Floats

    def take(self, rows: Ints) -> "Belief":
        return Belief(self.mean[rows], self.variance[rows], self.noise[rows])

    def single(self) -> "Belief":
        """Of a stack that blends its members, the one component, as vectors."""
        return Belief(self.mean[:, 0], self.variance[:, 0], self.noise[:, 0])


class Member(Cached):
    """Anything that predicts the latent value at encoded rows.

    Attributes
    ----------
    name : what sets it apart, for people to read after "weight on".
    unique : what it learns from. The members of a model have the same.
    has_variance : whether it is a `KernelMember`. Any other gives variances of 0.
    """

    has_variance: ClassVar[bool] = False

    name: str
    data: Observations
    unique: UniqueRows

    def mean(self, matrix: Floats) -> Floats:
        raise NotImplementedError

    def moments(self, matrix: Floats) -> Belief:
        raise NotImplementedError

    def leave_out(self, labels: Ints) -> Belief:
        """Its belief about each training row, without the rows that share its label."""
        raise NotImplementedError

    def given(self, data: Observations, unique: UniqueRows) -> Self:
        """As it is tuned, but learning from these rows: some of its own, or those and more."""
        raise NotImplementedError

    def with_neighbors(self, count: int) -> Self:
        """Predicting from so many neighbours, if it predicts from each row's own."""
        return self

    def add_covariance(self, matrix: Floats, weight: float, out: Floats) -> None:
        """Add `weight` times the function's covariance between the rows to `out`."""

    def release(self) -> None:
        """Let go of anything large that can be computed again."""


class KernelMember(Member):
    """A member made of Gaussian processes. Of several, its attributes are a typical one's."""

    has_variance = True

    inputs: InputTransform
    kernel: Kernel
    noise: Noise
    noise_sds: Floats
    solver: Solver

    def mean(self, matrix: Floats) -> Floats:
        return self.mean_at(matrix, self.inputs(matrix))

    def mean_at(self, matrix: Floats, X: Floats) -> Floats:
        """With `X` in the place of the rows' transformed inputs. A blank cycle has no waves."""
        raise NotImplementedError

    def process(self) -> Process:
        raise NotImplementedError

    def metric(self, neighbors: int) -> Metric:
        """A space for its transformed inputs, in which rows are near if it finds them alike."""
        raise NotImplementedError

    def log_likelihood(self) -> float:
        """The log marginal likelihood of its targets."""
        raise NotImplementedError

    def cycle_amplitude(self, column: int) -> float:
        """That of the largest waves in one of its transformed inputs, on the latent scale."""
        raise NotImplementedError

    def noise_at(self, matrix: Floats) -> Floats:
        raise NotImplementedError

    def leave_out(self, labels: Ints) -> Belief:
        matrix, of_row = self.data.matrix, self.unique.of_row
        moments = self._leave_out_unique(labels[self.unique.rows])[:, of_row]
        if (is_left_out := of_row < 0).any():
            moments[:, is_left_out] = self.moments(matrix[is_left_out])[:2]
        return Belief(moments[0], moments[1], self.noise_at(matrix))

    def cavities(self, data: Observations, unique: UniqueRows) -> tuple[Floats, Floats]:
        """The leave-one-out mean and variance at each EP site, with its noise but not its own."""
        member, at = self if unique is self.unique else self.given(data, unique), unique.ep_sites
        mean, variance = member._leave_out_unique(np.arange(len(unique.rows)))[:, at]
        noise = unique.variances(member._unique_noise()) - unique.site_variances
        return mean, variance + noise[at]

    def _leave_out_unique(self, labels: Ints) -> Floats:
        """A row of means and a row of variances, given a label for each unique row."""
        raise NotImplementedError

    def _unique_noise(self) -> Floats:
        return (self.noise_at(self.data.matrix) / self.data.precision)[self.unique.rows]
