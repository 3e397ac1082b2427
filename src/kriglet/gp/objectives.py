"""A solver's scores and the replicates' own, joined as functions of θ."""

from dataclasses import dataclass

import numpy as np

from kriglet.gp.kernels.base import Kernel
from kriglet.gp.kernels.space import ThetaSpace
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.solvers.interface import Process, Scorer
from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class Family:
    """The processes that θ can describe. The space's last slots are the noise's, one a column."""

    space: ThetaSpace
    kernel: Kernel
    X: Floats
    unique: UniqueRows
    noise_basis: Floats

    def hyperparameters(self, theta: Floats) -> tuple[Kernel, Floats]:
        """The kernel and the noise's sds at θ."""
        values = self.space.values(theta)
        return self.kernel.with_values(values), np.array(values[-self.noise_basis.shape[1] :])

    def at(self, theta: Floats) -> tuple[Process, Floats]:
        """The process and the noise's sds at θ."""
        kernel, sds = self.hyperparameters(theta)
        variances = self.unique.variances(self.noise_basis @ sds**2)
        return Process(kernel, self.X, self.unique.targets, variances), sds

    def gradient(self, sds: Floats, by_kernel: Floats, by_noise: Floats) -> Floats:
        """In θ, from those in the kernel's log hyperparameters and in each row's noise variance."""
        by_sds = 2 * sds**2 * (by_noise @ self.noise_basis)
        return self.space.gather(np.concatenate([by_kernel, by_sds]))


@dataclass(frozen=True)
class MarginalLikelihood:
    """The log marginal likelihood."""

    family: Family
    scorer: Scorer

    def value(self, theta: Floats) -> float:
        process, sds = self.family.at(theta)
        return self.scorer.log_likelihood(process) + self._within_replicates(sds)[0]

    def score(self, theta: Floats) -> tuple[float, Floats]:
        process, sds = self.family.at(theta)
        score = self.scorer.likelihood_score(process)
        within, by_noise = self._within_replicates(sds)
        by_noise += score.by_variance / self.family.unique.counts
        return score.value + within, self.family.gradient(sds, score.by_kernel, by_noise)

    def _within_replicates(self, sds: Floats) -> tuple[float, Floats]:
        return self.family.unique.log_likelihood(self.family.noise_basis @ sds**2)


@dataclass(frozen=True)
class HeldOutError:
    """`−(n/2) · log(mean squared error)` over folds, which is on a likelihood's scale."""

    family: Family
    scorer: Scorer

    def mse(self, theta: Floats) -> float:
        return float(self.scorer.error_score(self.family.at(theta)[0]).value)

    def value(self, theta: Floats) -> float:
        return self.score(theta)[0]

    def score(self, theta: Floats) -> tuple[float, Floats]:
        process, sds = self.family.at(theta)
        mse, by_kernel, by_variance = self.scorer.error_score(process)
        gradient = self.family.gradient(sds, by_kernel, by_variance / self.family.unique.counts)
        mse, weight = max(mse, 1e-300), -len(process.X) / 2
        return weight * np.log(mse), weight * gradient / mse
