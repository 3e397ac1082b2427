"""How much say each member gets."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from kriglet.gp.fit import Fit
from kriglet.model.holdout import Holdout
from kriglet.model.member import Member
from kriglet.runtime.arrays import Bools, Floats

# A member with less weight than this is not worth its share of every prediction's time.
_LEAST_WEIGHT = 0.06
# Each tuned hyperparameter flatters a member's held-out error, so the pull grows with them.
_PULL_PER_HYPERPARAMETER = 0.15


def stack_weights(first: Fit, members: Sequence[Member], holdout: Holdout) -> Floats:
    """The weights of least held-out squared error, drawn towards equal. Small ones become 0.

    The members share the targets of the `first` fit.
    """
    if len(members) == 1:
        return np.ones(1)
    sites, beliefs = first.targets.sites, [member.held_out(holdout) for member in members]
    has_doubt = np.array([member.has_doubt for member in members])
    errors = sites.targets - np.array([belief.mean[sites.rows] for belief in beliefs])
    usual = np.mean(
        [belief.variance + belief.noise for belief in beliefs], where=has_doubt[:, None]
    )
    products = errors / (usual + sites.known + sites.slack) @ errors.T
    pull = 1 + _PULL_PER_HYPERPARAMETER * len(first.theta)
    return least_error_weights(products, len(sites.rows), pull, has_doubt)


def least_error_weights(
    products: Floats, evidence: float, pull: float | Floats, has_doubt: Bools
) -> Floats:
    """From the `products` of the members' errors, which are worth `evidence` independent ones."""
    products = products + 1e-300

    def loss(logits: Floats) -> tuple[float, Floats]:
        weights = softmax(logits)
        squares = weights @ products @ weights
        value = evidence / 2 * np.log(squares) - np.sum(pull * np.log(weights))
        slopes = evidence * weights * (products @ weights) / squares - pull
        return value, slopes - weights * slopes.sum()

    bounds = [(-15, 15)] * len(products)
    weights = softmax(minimize(loss, np.zeros(len(products)), jac=True, bounds=bounds).x)
    # One member must remain that knows how far a row lies from the data.
    best = np.argmax(weights * has_doubt)
    weights[best] = max(weights[best], _LEAST_WEIGHT)
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()
