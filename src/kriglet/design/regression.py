"""Gaussian process regression of a response's scores, at the most probable hyperparameters."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kriglet.design import policy
from kriglet.design.warp import Warp
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.inputs.interface import AsGiven
from kriglet.gp.likelihoods.measured import Measured
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.solvers.exact import ExactPosterior, ExactSolver
from kriglet.gp.solvers.interface import Process
from kriglet.gp.tuning.optimize import maximize
from kriglet.runtime.arrays import Bools, Floats, spread_sample
from kriglet.runtime.rows import label_rows


@dataclass(frozen=True)
class Regression:
    """A tuned process, with what it was tuned to.

    Attributes
    ----------
    unique : the runs, with replicates pooled.
    noise : the variance of one run's score.
    log_posterior : the log marginal likelihood, plus the log prior of the hyperparameters.
    """

    process: Process
    unique: UniqueRows
    noise: float
    log_posterior: float

    @classmethod
    def fit(cls, X: Floats, scores: Floats, is_category: Bools, is_outlier: Bools) -> Self:
        sample = spread_sample(len(X), policy.MOST_TUNED_RUNS)
        fit = _untuned(X[sample], scores[sample], is_category, is_outlier[sample])
        problem = fit.problem(fit.marginal_likelihood())
        tuning = maximize(problem, 1, policy.TUNING_TOLERANCE, np.random.default_rng(0))

        kernel, (noise_sd,) = fit.family.hyperparameters(tuning.center)
        unique = _unique_rows(X, scores, is_outlier)
        variances = unique.variances(np.full(len(unique.rows), noise_sd**2))
        process = Process(kernel, X[unique.rows], unique.targets, variances)
        return cls(process, unique, float(noise_sd**2), tuning.starts[0].value)

    def loo_residuals(self, scores: Floats) -> Floats:
        """Standardised leave-one-out residuals, with a run's replicates left out too."""
        alone, of_row = np.arange(len(self.unique.rows)), self.unique.of_row
        mean, variance = ExactPosterior(self.process).held_out(alone, alone)
        sd = np.sqrt(variance + self.noise + self.unique.known)
        return (scores - mean[of_row]) / sd[of_row]


def robust_regression(
    X: Floats, scores: Floats, is_category: Bools, is_outlier: Bools, sign: int
) -> Regression:
    """With the run that fell furthest short as an outlier too, if the Bayes factor favours that."""
    plain = Regression.fit(X, scores, is_category, is_outlier)
    shortfalls = -sign * plain.loo_residuals(scores)
    if shortfalls.max() < policy.OUTLYING_RESIDUAL:
        return plain
    is_worst = shortfalls == shortfalls.max()
    robust = Regression.fit(X, scores, is_category, is_outlier | is_worst)
    log_bayes_factor = robust.log_posterior - plain.log_posterior
    return robust if log_bayes_factor > policy.LOG_ODDS_AGAINST_AN_OUTLIER else plain


def likeliest_power_warp(X: Floats, y: Floats, is_category: Bools) -> Warp:
    """The Box–Cox warp under which the results are most probable."""
    sample = spread_sample(len(X), policy.MOST_TUNED_RUNS)

    def log_density(warp: Warp) -> float:
        scores = warp.winsorized(y[sample])
        is_outlier = scores != warp.forward(y[sample])
        regression = Regression.fit(X[sample], scores, is_category, is_outlier)
        return regression.log_posterior + warp.log_jacobian(y[sample])

    # Results that differ by a small share of their size look the same under any power.
    if y.min() < 0 or y.max() < policy.LEAST_RATIO_FOR_A_POWER * y.min():
        return Warp.of_power(y, 1.0)
    return max((Warp.of_power(y, power) for power in policy.POWERS), key=log_density)


def _untuned(X: Floats, scores: Floats, is_category: Bools, is_outlier: Bools) -> Fit:
    spec = Spec("scores", AsGiven(), policy.kernel(is_category), policy.NOISE_SD)
    data = Observations.plain(X, scores, label_rows(X))
    targets = Targets(data, Measured(), _unique_rows(X, scores, is_outlier))
    return Fit.begin(spec, targets, ExactSolver())


def _unique_rows(X: Floats, scores: Floats, is_outlier: Bools) -> UniqueRows:
    # An outlier stands apart from its replicates, whose scatter it would swamp.
    labels = 2 * label_rows(X) + is_outlier
    unique = UniqueRows.of(labels, scores, np.zeros(len(X), dtype=bool), copies_count=True)
    return replace(unique, known=np.where(is_outlier[unique.rows], policy.OUTLIER_VARIANCE, 0.0))
