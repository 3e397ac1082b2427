"""How far the leave-one-out residuals of a Gaussian process repeat one another."""

import numpy as np

from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.split import Split
from kriglet.runtime.arrays import spread_sample

_PROBED_ROWS = 250


def design_effect(process: Process) -> float:
    """How many leave-one-out residuals it takes to be worth one independent error.

    With P = C⁻¹, they correlate as R_ij = P_ij / √(P_ii P_jj), which gives Σ R_ij² / n
    (Satterthwaite). Noise makes them independent; without it they are a few patterns over again.
    """
    process = process.take(spread_sample(len(process.X), _PROBED_ROWS))
    split = Split(process.kernel)
    features = split.features(process.X)
    covariance = split.local(process.X) + features @ features.T + np.diag(process.variances)
    sds = np.sqrt(covariance.diagonal())
    eigenvalues, axes = np.linalg.eigh(covariance / sds / sds[:, None])
    root_of_precision = axes / np.sqrt(np.maximum(eigenvalues, 1e-14 * eigenvalues[-1]))
    root = root_of_precision / np.linalg.norm(root_of_precision, axis=1, keepdims=True)
    return float(np.sum((root @ root.T) ** 2) / len(root))
