"""The probability that a run gives a result, from Gaussian process classification of the runs.

A setting's log odds of success are a Gaussian process. Expectation propagation gives their
posterior, and the probability is their logistic function averaged over it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kriglet.design import policy
from kriglet.distributions.transforms import Logit
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.inputs.interface import AsGiven
from kriglet.gp.likelihoods.binary import Binary
from kriglet.gp.likelihoods.interface import Latent
from kriglet.gp.likelihoods.observations import Observations, Rows
from kriglet.gp.methods import TuningPlan, optimize
from kriglet.gp.solvers.exact import ExactPosterior, ExactSolver
from kriglet.runtime.arrays import Bools, Floats, spread_sample
from kriglet.runtime.rows import label_rows

_LIKELIHOOD = Binary(Logit(0.0, 1.0))
_EP_ITERATIONS = 8


@dataclass(frozen=True)
class SuccessClassifier:
    log_odds: ExactPosterior

    @classmethod
    def fit(cls, X: Floats, is_success: Bools, is_category: Bools) -> Self:
        """Hyperparameters are the most probable under EP's marginal likelihood."""
        spec = Spec("success", AsGiven(), policy.success_kernel(is_category), noise_sd=0.0)
        sample = spread_sample(len(X), policy.MOST_TUNED_RUNS)
        fit = Fit.begin(spec, _targets(X[sample], is_success[sample]), ExactSolver())
        fit = optimize(fit, TuningPlan())
        if len(sample) < len(X):
            fit = Fit.begin(spec, _targets(X, is_success), ExactSolver(), warm=fit)
            fit = fit.after_ep(_EP_ITERATIONS)
        return cls(ExactPosterior(fit.process))

    def probability(self, X: Floats) -> Floats:
        mean, variance = (each[:, None] for each in self.log_odds.predict(X))
        return _LIKELIHOOD.function(Latent(mean, variance, variance), Rows.typical(X)).mean


def _targets(X: Floats, is_success: Bools) -> Targets:
    data = Observations.plain(X, is_success.astype(float), label_rows(X))
    return Targets.of(data, _LIKELIHOOD, left_out=np.zeros(len(X), dtype=bool))
