"""The smooth part of a response: a Gaussian process, tuned to the scores of the runs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kriglet.design import policy
from kriglet.gp.kernels.space import Slot, ThetaSpace
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.objectives import Family, MarginalLikelihood
from kriglet.gp.solvers.exact import ExactPosterior, ExactSolver
from kriglet.gp.solvers.interface import Process
from kriglet.gp.tuning.optimize import maximize
from kriglet.gp.tuning.problem import Problem
from kriglet.runtime.arrays import Bools, Floats, spread_sample
from kriglet.runtime.rows import label_rows


@dataclass(frozen=True)
class ResponseCurve:
    """A tuned process, with what it was tuned to.

    Attributes
    ----------
    unique : the runs, with replicates pooled.
    noise : the variance of one run's score.
    fitness : the log density of the scores and the hyperparameters.
    """

    process: Process
    unique: UniqueRows
    noise: float
    fitness: float

    @classmethod
    def tuned(cls, X: Floats, scores: Floats, is_category: Bools, is_suspect: Bools) -> Self:
        """At the most probable hyperparameters. Each has a prior that is centred on its start."""
        sample = spread_sample(len(X), policy.MOST_TUNED_RUNS)
        few = _unique_rows(X[sample], scores[sample], is_suspect[sample])
        kernel, rows = policy.kernel(is_category), X[sample][few.rows]
        space = ThetaSpace([*kernel.slots(rows, 1.0), Slot("noise", policy.NOISE_SD, 1.0, True)])
        family = Family(space, kernel, rows, few, np.ones((len(rows), 1)))
        objective = MarginalLikelihood(family, ExactSolver().scorer(family.at(space.start)[0]))
        spreads = np.where(space.is_size, space.prior_sd, policy.LENGTH_SCALE_SPREAD)
        problem = Problem(objective, space.start, space.lower, space.upper, space.start, spreads)
        tuning = maximize(problem, 1, policy.TUNING_TOLERANCE, np.random.default_rng(0))

        kernel, (noise_sd,) = family.hyperparameters(tuning.center)
        unique = _unique_rows(X, scores, is_suspect)
        variances = unique.variances(np.full(len(unique.rows), noise_sd**2))
        process = Process(kernel, X[unique.rows], unique.targets, variances)
        return cls(process, unique, float(noise_sd**2), tuning.starts[0].value)

    def surprises(self, scores: Floats) -> Floats:
        """How many sds each run lies above what the other settings predict."""
        alone, of_row = np.arange(len(self.unique.rows)), self.unique.of_row
        mean, variance = ExactPosterior(self.process).held_out(alone, alone)
        return (scores - mean[of_row]) / np.sqrt(variance + self.noise + self.unique.known)[of_row]


def robust_curve(
    X: Floats, scores: Floats, is_category: Bools, is_suspect: Bools, wanted: int
) -> ResponseCurve:
    """The curve, discounting too the run that fell furthest short, if it looks failed."""
    curve = ResponseCurve.tuned(X, scores, is_category, is_suspect)
    shortfalls = -wanted * curve.surprises(scores)
    if shortfalls.max() < policy.SURPRISE:
        return curve
    other = ResponseCurve.tuned(
        X, scores, is_category, is_suspect | (shortfalls == shortfalls.max())
    )
    return other if other.fitness - curve.fitness > policy.LOG_ODDS_AGAINST_FAILURE else curve


def _unique_rows(X: Floats, scores: Floats, is_suspect: Bools) -> UniqueRows:
    # A suspect run stands apart from its replicates, whose scatter it would swamp.
    labels = 2 * label_rows(X) + is_suspect
    unique = UniqueRows.of(labels, scores, np.zeros(len(X), dtype=bool), copies_count=True)
    return replace(unique, known=np.where(is_suspect[unique.rows], policy.SUSPECT_VARIANCE, 0.0))
