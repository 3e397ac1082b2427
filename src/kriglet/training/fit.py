"""One recipe on one reading of the responses, tuned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kriglet.distributions.transforms import Transform
from kriglet.gp.kernels.params import LogNormal, Param
from kriglet.gp.kernels.space import Slot, Space
from kriglet.gp.solvers.interface import Solver
from kriglet.gp.tuning.problem import Problem, Tuning
from kriglet.members.member import Conditioned, Member
from kriglet.observations import censoring
from kriglet.observations.dataset import Dataset
from kriglet.observations.noise import Noise
from kriglet.observations.sites import Sites
from kriglet.runtime.arrays import Bools, Floats, Ints
from kriglet.training.objectives import Family, HeldOutError, Likelihood
from kriglet.training.recipes import Recipe

_CENSORING_SWEEPS = 4
_EXTRA_NOISE = LogNormal(np.log(0.1), 2.0)


@dataclass(frozen=True)
class Reading:
    """How the responses are taken: their transform, their noise, and the rows left out as wild."""

    data: Dataset
    transform: Transform
    noise: Noise
    wild: Bools

    def take(self, rows: Ints) -> "Reading":
        return replace(self, data=self.data.take(rows), wild=self.wild[rows])


@dataclass(frozen=True)
class Fit:
    """A family of processes and the current θ within it. `tuning` says how θ was reached."""

    recipe: Recipe
    reading: Reading
    solver: Solver
    family: Family
    tuning: Tuning

    @classmethod
    def begin(
        cls,
        recipe: Recipe,
        reading: Reading,
        solver: Solver,
        warm: "Fit | None" = None,
        all_fixed: bool = False,
    ) -> "Fit":
        """A fit at its starting values, or at those of the `warm` fit of a like recipe."""
        noise_is_fixed = all_fixed or getattr(recipe.noise, "fixed", False)
        sites = Sites.of(reading.data, reading.transform, reading.wild, copies_count=noise_is_fixed)
        matrix = reading.data.matrix[sites.rows]
        X, basis = recipe.inputs(matrix), reading.noise.basis(matrix)
        spread = float(sites.targets.std() or abs(sites.targets[0]) or 1.0)
        extra = [
            Slot(f"noise[{part}]", Param(prior=_EXTRA_NOISE), spread, True)
            for part in range(1, basis.shape[1])
        ]
        noise = Slot("noise", recipe.noise, 0.3 * spread, True)
        space = Space([*recipe.kernel.slots(X, spread), noise, *extra], all_fixed)
        theta = space.start.copy()
        if warm:
            shared = min(len(theta), len(warm.theta))
            theta[:shared] = warm.theta[:shared]
        tuning = Tuning(np.exp(np.clip(theta, space.lower, space.upper))[None])
        return cls(recipe, reading, solver, Family(space, recipe.kernel, X, sites, basis), tuning)

    @property
    def theta(self) -> Floats:
        return self.tuning.center

    @cached_property
    def conditioned(self) -> Conditioned:
        return self.member(self.theta).condition()

    @property
    def censored(self) -> Ints:
        return np.flatnonzero(self.reading.data.side[self.family.sites.rows])

    def member(self, theta: Floats) -> Member:
        reading, (kernel, sds) = self.reading, self.family.hyperparameters(theta)
        return Member(
            reading.data,
            reading.transform,
            self.family.sites,
            self.recipe.inputs,
            kernel,
            reading.noise,
            sds,
            self.solver,
        )

    def likelihood(self) -> Likelihood:
        return Likelihood(self.family, self.solver.scorer(self.family.at(self.theta)[0]))

    def held_out_error(self, folds: Sequence[Ints]) -> HeldOutError:
        """The error over folds of training rows; a site goes with its first row."""
        rows = self.family.sites.rows
        site_folds = [np.flatnonzero(np.isin(rows, fold)) for fold in folds]
        process = self.family.at(self.theta)[0]
        return HeldOutError(
            self.family, self.solver.scorer(process, [f for f in site_folds if len(f)])
        )

    def problem(self, objective: Likelihood | HeldOutError) -> Problem:
        space = self.family.space
        return Problem(
            objective, self.theta, space.lower, space.upper, space.prior_mean, space.prior_sd
        )

    def settled(self) -> "Fit":
        """The tuned fit, with the solver that will predict."""
        solver = self.solver.settled(self.family.at(self.theta)[0])
        return self if solver is self.solver else replace(self, solver=solver)

    def revised(self, sweeps: int = _CENSORING_SWEEPS, rough: bool = True) -> "Fit":
        """The fit with its censored responses' stand-ins brought in line with the current θ."""
        fit, censored, data = self, self.censored, self.reading.data
        rows = self.family.sites.rows[censored]
        limit = self.reading.transform.forward(data.y[rows])
        for _ in range(sweeps if len(censored) else 0):
            sites = fit.family.sites
            mean, variance, noise = fit.conditioned.held_out(rows, np.arange(len(data)), rough)
            variance = variance + noise + sites.known[censored]
            sites = censoring.revise(sites, censored, limit, data.side[rows], mean, variance)
            fit = replace(fit, family=replace(fit.family, sites=sites))
        return fit
