"""Stacking: the members' weights, from their held-out errors under one scheme."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from kriglet.default.held_out import HeldOutErrors
from kriglet.default.optimism import optimism_of_tuning
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned
from kriglet.model.member import Member
from kriglet.model.schemes.interface import Scheme
from kriglet.runtime.arrays import Floats

# A member with less weight is not worth its share of every prediction's time.
_LEAST_WEIGHT = 0.06
# Each tuned hyperparameter flatters a member's held-out error, so the prior grows
# (`rules`: census; `error_bars`: the projectile).
_PRIOR_PER_HYPERPARAMETER = 0.15


def stacking_weights(
    task: Task, scheme: Scheme, tuned: Sequence[Tuned], others: Sequence[Member] = ()
) -> Floats:
    """The mode of the weights' posterior under a Dirichlet prior. Small ones become 0.

    They minimise `(n / 2) · log Σ (held-out error)² − Σ aₘ log wₘ`, for n independent errors.
    """
    members = [*(each.member for each in tuned), *others]
    if len(members) == 1:
        return np.ones(1)
    held_out = HeldOutErrors.of(task, tuned[0].targets, scheme.predict(members))
    errors = held_out.errors
    if not errors.size:
        return np.eye(len(members))[0]
    sample_size = held_out.effective_sample_sizes()[0]
    errors[: len(tuned)] *= optimism_of_tuning(tuned, held_out)
    products = errors * held_out.precisions @ errors.T + 1e-300

    prior = np.array([each.prior_weight for each in tuned] + [1.0] * len(others))
    prior *= 1 + _PRIOR_PER_HYPERPARAMETER * max(each.hyperparameters for each in tuned)

    def objective(logits: Floats) -> tuple[float, Floats]:
        weights = softmax(logits)
        squares = weights @ products @ weights
        value = sample_size / 2 * np.log(squares) - prior @ np.log(weights)
        slopes = sample_size * weights * (products @ weights) / squares - prior
        return value, slopes - weights * slopes.sum()

    bounds = [(-15, 15)] * len(members)
    weights = softmax(minimize(objective, np.zeros(len(members)), jac=True, bounds=bounds).x)
    # One member must remain that knows how far a row lies from the data.
    best = np.argmax(weights[: len(tuned)])
    weights[best] = max(weights[best], _LEAST_WEIGHT)
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()
