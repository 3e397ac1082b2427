"""What held-out errors cannot show: that the model was tuned and scaled on those same rows."""

from dataclasses import replace

import numpy as np

from kriglet.gp.fit import Fit
from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.split import Split
from kriglet.model.calibration import Calibration
from kriglet.model.model import Model
from kriglet.model.process import ProcessMember
from kriglet.runtime.arrays import spread_sample

# Akaike's final prediction error has the form `1 + a·p / (n + b·p)`. These fit the coverage of new
# rows, on ten simulators with and without noise and on small samples of real tables.
_A, _B = 1.3, 0.4
# From fewer independent errors than this, the scale's own uncertainty shows in the tails.
_MANY_ERRORS = 100
_LEAST_DOF = 3.0
_PROBED_SITES, _PROBED_MEMBERS = 250, 4


def with_optimism(model: Model, fit: Fit) -> Calibration:
    """The model's calibration, widened by as much as its independent errors are few."""
    pairs = sorted(zip(model.stack.weights, model.stack.members, strict=True), key=lambda p: -p[0])
    probed = [pair for pair in pairs if isinstance(pair[1], ProcessMember)][:_PROBED_MEMBERS]
    redundancies = [_design_effect(member.process()) for _, member in probed]  # type: ignore[attr-defined]
    redundancy = np.average(redundancies, weights=[w for w, _ in probed]) if probed else 1.0
    counts, free = fit.family.unique.counts, len(fit.theta)
    errors = len(counts) / redundancy + np.sum(counts - 1)
    optimism = optimism_of(free, errors)
    evidence = max(float(errors), _LEAST_DOF) if errors < _MANY_ERRORS else np.inf
    return replace(model.calibration, optimism=optimism, evidence=evidence)


def optimism_of(hyperparameters: float, errors: float) -> float:
    """The factor by which so many independent errors run small, after tuning on their own rows."""
    return float(np.sqrt(1 + _A * hyperparameters / (errors + _B * hyperparameters)))


def _design_effect(process: Process) -> float:
    """How many held-out errors it takes to be worth one independent error.

    Noise makes them independent. Without it, a smooth function's errors are a few patterns over
    again. They correlate as the entries of `C⁻¹` do.
    """
    process, split = (
        process.take(spread_sample(len(process.X), _PROBED_SITES)),
        Split(process.kernel),
    )
    features = split.features(process.X)
    covariance = split.local(process.X) + features @ features.T + np.diag(process.variances)
    sds = np.sqrt(covariance.diagonal())
    variances, axes = np.linalg.eigh(covariance / sds / sds[:, None])
    roots = axes / np.sqrt(np.maximum(variances, 1e-14 * variances[-1]))
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)
    return float(np.sum((roots @ roots.T) ** 2) / len(roots))
