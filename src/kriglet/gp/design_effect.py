"""How far the leave-one-out residuals of a Gaussian process repeat one another."""

import numpy as np

from kriglet.gp.solvers.dense import Factor, Layout, mirrored
from kriglet.gp.solvers.interface import Process
from kriglet.runtime.arrays import spread_sample

_PROBED_ROWS = 250


def design_effect(process: Process) -> float:
    """How many leave-one-out residuals it takes to be worth one independent error.

    With P = C⁻¹, they correlate as R_ij = P_ij / √(P_ii P_jj), which gives Σ R_ij² / n
    (Satterthwaite). Noise makes them independent; without it they are a few patterns over again.
    """
    process = process.take(spread_sample(len(process.X), _PROBED_ROWS))
    precision = mirrored(Factor(process, Layout(process)).inverse())
    roots = np.sqrt(precision.diagonal())
    correlations = precision / roots / roots[:, None]
    return float(np.sum(correlations**2) / len(roots))
