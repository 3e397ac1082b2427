"""One Gaussian process on one set of observations, while its hyperparameters are being set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.kernels.base import Kernel
from kriglet.gp.kernels.params import Param, Setting
from kriglet.gp.kernels.space import Slot, ThetaSpace
from kriglet.gp.likelihoods.interface import Likelihood
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.noise import Noise
from kriglet.gp.objectives import Family, HeldOutError, MarginalLikelihood
from kriglet.gp.solvers.interface import Process, Solver
from kriglet.gp.tuning.curvature import Curvature
from kriglet.gp.tuning.problem import Problem, Tuning
from kriglet.runtime.arrays import Bools, Floats, Ints, mapped_rows

# The leave-one-out mean and variance at each EP site, with the row's noise but not the site's.
Cavities = Callable[[Observations, UniqueRows], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Spec:
    """What to fit: a transform of the inputs, a kernel on its columns, and the noise.

    Attributes
    ----------
    noise_sd, further_sd : the settings for the noise's level, and for each of its other parts.
    """

    name: str
    inputs: InputTransform
    kernel: Kernel
    noise_sd: Setting
    noise: Noise = field(default_factory=Noise)
    further_sd: Param = field(default_factory=Param)


@dataclass(frozen=True)
class Targets:
    """The observations, as a likelihood hands them to a solver."""

    data: Observations
    likelihood: Likelihood
    unique: UniqueRows

    @classmethod
    def of(
        cls, data: Observations, likelihood: Likelihood, left_out: Bools, copies_count: bool = False
    ) -> "Targets":
        return cls(data, likelihood, likelihood.unique(data, left_out, copies_count))

    @property
    def left_out(self) -> Bools:
        return self.unique.of_row < 0

    def take(self, rows: Ints) -> "Targets":
        """The unique rows that some rows belong to, each with all that its own rows say."""
        of_row = self.unique.of_row[rows]
        chosen = np.unique(of_row[of_row >= 0])
        first = self.data.take(self.unique.rows[chosen])
        return Targets(first, self.likelihood, self.unique.as_table(chosen))

    def after_ep(self, iterations: int, cavities: Cavities) -> "Targets":
        """After some iterations of expectation propagation. Each moves all the EP sites."""
        targets, data = self, self.data
        for _ in range(iterations if len(self.unique.ep_sites) else 0):
            mean, variance = cavities(data, targets.unique)
            updated = targets.likelihood.ep_update(data, targets.unique, mean, variance)
            targets = Targets(data, *updated)
        return targets


@dataclass(frozen=True)
class Fit:
    """A family of processes and the current θ within it. `tuning` says how θ was reached.

    Attributes
    ----------
    curvature : what the last optimisation learned of the likelihood, and the rows that it was over.
    gain : what it added to the log likelihood at the approximate optimum, if it began at one.
    """

    spec: Spec
    targets: Targets
    solver: Solver
    family: Family
    tuning: Tuning
    curvature: tuple[Curvature, int] | None = None
    gain: float = np.inf

    @classmethod
    def begin(
        cls,
        spec: Spec,
        targets: Targets,
        solver: Solver,
        warm: "Fit | None" = None,
        all_fixed: bool = False,
    ) -> "Fit":
        """A fit at its starting values, or at those of a `warm` fit if its θ means the same."""
        if not targets.likelihood.has_noise:
            spec = replace(spec, noise_sd=Param(0.0, fixed=True), noise=Noise())
        unique, first = targets.unique, targets.data.take(targets.unique.rows)
        shares_inputs = warm and warm.spec.inputs is spec.inputs and warm.targets is targets
        X = warm.family.X if warm and shares_inputs else mapped_rows(spec.inputs, first.matrix)
        basis = spec.noise.basis(first.matrix) / first.precision[:, None]
        spread = 1.0
        if targets.likelihood.has_noise:
            spread = float(unique.targets.std() or abs(unique.targets[0]) or 1.0)
        noises = [Slot("noise", spec.noise_sd, 0.3 * spread, is_size=True)]
        for part in range(1, basis.shape[1]):
            # Each has a copy, since parts with the same Param would be tied.
            noises.append(Slot(f"noise[{part}]", replace(spec.further_sd), spread, is_size=True))
        space = ThetaSpace([*spec.kernel.slots(X, spread), *noises], all_fixed)
        theta = space.start.copy()
        if warm and _kernel_names(warm.family.space) == _kernel_names(space):
            shared = min(len(theta), len(warm.theta))
            theta[:shared] = warm.theta[:shared]
        curvature = warm.curvature if warm and warm.family.space.names == space.names else None
        family = Family(space, spec.kernel, X, unique, basis)
        return cls(spec, targets, solver, family, _point(space, theta), curvature)

    @cached_property
    def theta(self) -> Floats:
        return self.tuning.center

    @property
    def process(self) -> Process:
        return self.family.at(self.theta)[0]

    @property
    def kernel(self) -> Kernel:
        return self.family.hyperparameters(self.theta)[0]

    @property
    def ep_sites(self) -> Ints:
        return self.family.unique.ep_sites

    def restarted(self) -> "Fit":
        """The fit back at its starting values."""
        space = self.family.space
        return replace(self, tuning=_point(space, space.start), curvature=None)

    def marginal_likelihood(self) -> MarginalLikelihood:
        return MarginalLikelihood(self.family, self.solver.scorer(self.process))

    def held_out_error(self, folds: Sequence[Ints]) -> HeldOutError:
        """The error over folds of training rows; replicates go with the first of them."""
        rows = self.family.unique.rows
        unique_folds = [np.flatnonzero(np.isin(rows, fold)) for fold in folds]
        scorer = self.solver.scorer(self.process, [each for each in unique_folds if len(each)])
        return HeldOutError(self.family, scorer)

    def problem(self, objective: MarginalLikelihood | HeldOutError) -> Problem:
        space = self.family.space
        return Problem(
            objective, self.theta, space.lower, space.upper, space.prior_mean, space.prior_sd
        )

    def settled(self) -> "Fit":
        """The tuned fit, with the solver that will predict."""
        solver = self.solver.settled(self.process)
        return self if solver is self.solver else replace(self, solver=solver)

    def after_ep(self, iterations: int) -> "Fit":
        """The fit after some EP iterations at the current θ."""
        targets = self.targets.after_ep(iterations, self._cavities)
        if targets is self.targets:
            return self
        return replace(self, targets=targets, family=replace(self.family, unique=targets.unique))

    def _cavities(self, data: Observations, unique: UniqueRows) -> tuple[Floats, Floats]:
        process, at = replace(self.family, unique=unique).at(self.theta)[0], unique.ep_sites
        mean, variance = self.solver.condition(process).held_out(at, np.arange(len(process.X)))
        return mean, variance + np.maximum(process.variances - unique.site_variances, 0)[at]


def _point(space: ThetaSpace, theta: Floats) -> Tuning:
    return Tuning(np.exp(np.clip(theta, space.lower, space.upper))[None])


def _kernel_names(space: ThetaSpace) -> list[str]:
    return [name for name in space.names if not name.startswith("noise")]
