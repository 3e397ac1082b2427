"""What a tuner is given, and what it hands back."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from scipy.special import ndtr

from kriglet.runtime.arrays import Floats


class TuningObjective(Protocol):
    """A log likelihood in θ, or something on the same scale, to be made large."""

    def value(self, theta: Floats) -> float: ...

    def score(self, theta: Floats) -> tuple[float, Floats]: ...


@dataclass(frozen=True)
class Problem:
    """An objective, bounds on θ, and a normal prior whose sd is infinite where there is none."""

    objective: TuningObjective
    start: Floats
    lower: Floats
    upper: Floats
    prior_mean: Floats
    prior_sd: Floats

    def score(self, theta: Floats) -> tuple[float, Floats]:
        """The objective plus the unnormalised log prior, and their gradient."""
        value, gradient = self.objective.score(theta)
        z = (theta - self.prior_mean) / self.prior_sd
        return value - 0.5 * float(z @ z), gradient - z / self.prior_sd

    def log_prior(self, thetas: Floats) -> Floats:
        """The log density of a proper prior cut off at the bounds, for each row."""
        z = (thetas - self.prior_mean) / self.prior_sd
        low, high = self.prior_range()
        densities = -0.5 * z**2 - np.log(np.sqrt(2 * np.pi) * self.prior_sd * (high - low))
        inside = np.all((thetas >= self.lower) & (thetas <= self.upper), axis=1)
        return np.where(inside, densities.sum(axis=1), -np.inf)

    def prior_range(self) -> Floats:
        """The prior's cumulative probabilities at the lower and upper bounds."""
        return ndtr((np.array([self.lower, self.upper]) - self.prior_mean) / self.prior_sd)


@dataclass(frozen=True)
class Start:
    """Where one start began and ended, in the user's units, and the objective at its end."""

    initial: Floats
    final: Floats
    value: float


@dataclass(frozen=True)
class Tuning:
    """How the hyperparameters were set. Fields that do not apply to the method are None.

    Attributes
    ----------
    draws, weights : the free hyperparameters in the user's units, a row a draw, and their weights.
    names : the columns of `draws`.
    starts : every start of the optimiser, the best first.
    cv_mse : the mean squared error on held-out folds.
    ess : the effective sample size; of Markov chains, the smallest over hyperparameters.
    pareto_k : the tail shape of the importance weights; above 0.7 they are unreliable.
    log_evidence : the log marginal likelihood, averaged over the prior.
    r_hat, divergences : for Markov chains, the largest split R̂ and the number of failed moves.
    doubts : reasons not to trust the result, as sentences.
    """

    draws: Floats
    weights: Floats = field(default_factory=lambda: np.ones(1))
    names: tuple[str, ...] = ()
    starts: tuple[Start, ...] = ()
    cv_mse: float | None = None
    ess: float | None = None
    pareto_k: float | None = None
    log_evidence: float | None = None
    r_hat: float | None = None
    divergences: int | None = None
    doubts: tuple[str, ...] = ()

    @property
    def center(self) -> Floats:
        """The weighted mean of θ."""
        return self.weights @ np.log(self.draws)

    def thinned(self, most: int) -> tuple[Floats, Floats]:
        """At most so many θ with weights, by systematic resampling, the heaviest first."""
        marks = (np.arange(most) + 0.5) / most
        resampled = np.searchsorted(self.weights.cumsum(), marks)
        chosen, counts = np.unique(resampled, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return np.log(self.draws[chosen[order]]), counts[order] / most
