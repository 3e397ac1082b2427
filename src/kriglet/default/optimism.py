"""How much held-out errors are worth, and the optimism of a model that was tuned on their rows."""

import numpy as np
import pandas as pd

from kriglet.default.stacking import HeldOutErrors
from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.split import Split
from kriglet.model.schemes.interface import Scheme
from kriglet.model.stack import Stack
from kriglet.runtime.arrays import spread_sample

# Fitted to the coverage of new rows, on ten simulators and on small samples of real tables.
_A, _B = 1.3, 0.4
_PROBED_ROWS, _PROBED_MEMBERS = 250, 4


def optimism_of(hyperparameters: float, errors: float) -> float:
    """The factor by which n errors run small after tuning p hyperparameters on their own rows.

    It has the form of Akaike's final prediction error, `√(1 + a·p / (n + b·p))`.
    """
    return float(np.sqrt(1 + _A * hyperparameters / (errors + _B * hyperparameters)))


def independent_errors(stack: Stack, held_out: HeldOutErrors) -> float:
    """The effective sample size of a stack's cross-validation residuals, and of any replicates."""
    weights, members = zip(*stack.kernel_members[:_PROBED_MEMBERS], strict=True)
    design_effect = np.average(
        [_design_effect(each.process()) for each in members], weights=weights
    )
    counts = members[0].unique.counts
    by_kernel, by_clusters = len(counts) / design_effect, held_out.effective_sample_sizes()[1]
    return float(min(by_kernel, by_clusters) + np.sum(counts - 1))


def series_correlation(held_out: HeldOutErrors, scheme: Scheme) -> float:
    """The mean correlation between two series' summed errors from the same origin."""
    origins = scheme.entries.splits[held_out.entries]
    sums = pd.Series(held_out.standardized).groupby([origins, held_out.clusters]).sum()
    by_origin, squares = sums.groupby(level=0), (sums**2).groupby(level=0).sum()
    products = (by_origin.sum() ** 2 - squares).sum()
    products_if_equal = ((by_origin.size() - 1) * squares).sum()
    return float(np.clip(products / (products_if_equal + 1e-300), 0, 1))


def _design_effect(process: Process) -> float:
    """How many leave-one-out residuals it takes to be worth one independent error.

    With P = C⁻¹, they correlate as R_ij = P_ij / √(P_ii P_jj), which gives Σ R_ij² / n
    (Satterthwaite). Noise makes them independent; without it they are a few patterns over again.
    """
    process, split = (
        process.take(spread_sample(len(process.X), _PROBED_ROWS)),
        Split(process.kernel),
    )
    features = split.features(process.X)
    covariance = split.local(process.X) + features @ features.T + np.diag(process.variances)
    sds = np.sqrt(covariance.diagonal())
    eigenvalues, axes = np.linalg.eigh(covariance / sds / sds[:, None])
    root_of_precision = axes / np.sqrt(np.maximum(eigenvalues, 1e-14 * eigenvalues[-1]))
    root = root_of_precision / np.linalg.norm(root_of_precision, axis=1, keepdims=True)
    return float(np.sum((root @ root.T) ** 2) / len(root))
