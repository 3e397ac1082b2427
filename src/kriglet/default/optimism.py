"""How much held-out errors are worth, and the optimism of a model that was tuned on their rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kriglet.default.held_out import HeldOutErrors
from kriglet.default.tuned import Tuned
from kriglet.gp.design_effect import design_effect
from kriglet.model.schemes.interface import Scheme
from kriglet.model.stack import Stack

# Fitted to the coverage of new rows, on ten simulators and on small samples of real tables.
_A, _B = 1.3, 0.4
_PROBED_MEMBERS = 4


def optimism_of(hyperparameters: float, errors: float) -> float:
    """The factor by which n errors run small after tuning p hyperparameters on their own rows.

    It has the form of Akaike's final prediction error, `√(1 + a·p / (n + b·p))`.
    """
    return float(np.sqrt(1 + _A * hyperparameters / (errors + _B * hyperparameters)))


def optimism_of_tuning(tuned: Sequence[Tuned], held_out: HeldOutErrors) -> float:
    """That of some candidates, beside a member that was not tuned.

    The priors keep tuning from fitting noise, so only the function's share of the error counts.
    """
    hyperparameters = max(each.hyperparameters for each in tuned)
    optimism = optimism_of(hyperparameters, len(tuned[0].targets.unique.rows))
    return 1 + held_out.function_share * (optimism - 1)


def independent_share(stack: Stack, held_out: HeldOutErrors) -> float:
    """What one cross-validation residual is worth, beside an independent error.

    Residuals repeat one another within a group, and wherever there is little noise.
    """
    weights, members = zip(*stack.kernel_members[:_PROBED_MEMBERS], strict=True)
    effect = np.average([design_effect(each.process()) for each in members], weights=weights)
    by_clusters = held_out.effective_sample_sizes()[1] / len(held_out.unique)
    return float(min(1 / effect, by_clusters))


def independent_errors(stack: Stack, held_out: HeldOutErrors) -> float:
    """The effective sample size of a stack's cross-validation residuals, and of any replicates."""
    counts = stack.members[0].unique.counts
    return independent_share(stack, held_out) * len(counts) + float(np.sum(counts - 1))


def series_correlation(held_out: HeldOutErrors, scheme: Scheme) -> float:
    """The mean correlation between two series' summed errors from the same origin."""
    origins = scheme.entries.splits[held_out.entries]
    sums = pd.Series(held_out.standardized).groupby([origins, held_out.clusters]).sum()
    by_origin, squares = sums.groupby(level=0), (sums**2).groupby(level=0).sum()
    products = (by_origin.sum() ** 2 - squares).sum()
    products_if_equal = ((by_origin.size() - 1) * squares).sum()
    return float(np.clip(products / (products_if_equal + 1e-300), 0, 1))
