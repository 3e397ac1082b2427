"""Whether the chance of an outlier depends on the inputs."""

from dataclasses import replace

import numpy as np

from kriglet.default import effort, response
from kriglet.default.candidates import Context
from kriglet.default.comparison import is_clear
from kriglet.default.kernels import input_terms
from kriglet.default.tuned import tune_process
from kriglet.gp.fit import Spec, Targets
from kriglet.gp.kernels import Constant, Sum
from kriglet.gp.kernels.params import Param, around
from kriglet.gp.kernels.trends import Trend
from kriglet.gp.likelihoods.interface import Latent
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.model.member import Member
from kriglet.runtime.arrays import Floats, spread_sample

_FEWEST_CASES, _MOST_CASES = 6, 200
# Further controls add little to what a case can show.
_CONTROLS_A_CASE = 6
# Standard errors by which held-out rows must favour the inputs over a constant chance.
_LEAST_Z = 2.0


def risk_of_outliers(context: Context) -> Member | None:
    """An additive logistic regression of being an outlier, on a case-control sample.

    Such a sample shifts the log odds by a constant, and so leaves each row's relative risk alone.
    """
    task, is_case = context.task, context.base.targets.left_out
    if is_case.sum() < _FEWEST_CASES or task.options.outliers == "drop" or context.is_panel:
        return None
    cases, controls = np.flatnonzero(is_case), np.flatnonzero(~is_case)
    cases = cases[spread_sample(len(cases), _MOST_CASES)]
    rows = np.union1d(cases, controls[spread_sample(len(controls), _CONTROLS_A_CASE * len(cases))])
    sample, zeros = effort.pilot_task(task, rows), np.zeros(len(rows))
    data = replace(sample.data, y=is_case[rows].astype(float), side=zeros, known_sd=zeros)
    sample = replace(sample, data=data)

    # Log odds range more widely than a standardised response does.
    terms = [
        replace(term, amplitude=around(3 * term.amplitude.value))
        for term in input_terms(context.standard, task)
        if isinstance(term, Trend)
    ]
    spec = Spec("risk", context.standard, Sum((Constant(Param(1.0, fixed=True)), *terms)), None)
    likelihood = response.linked("binary", sample)
    targets = Targets.of(data, likelihood, zeros.astype(bool))
    member = tune_process(sample, spec, targets, None, NeighborSolver()).member

    def log_chances(mean: Floats, variance: Floats) -> Floats:
        latent = Latent(mean[:, None], variance[:, None], variance[:, None])
        return likelihood.observation(latent, data.as_rows()).log_density(data.y)

    belief = sample.scheme.belief(member)
    gains = log_chances(belief.mean, belief.variance) - log_chances(zeros, zeros)
    return member if is_clear(gains, _LEAST_Z) else None
