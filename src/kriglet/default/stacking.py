"""How much say each member gets."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from kriglet.default.effort import MOST_EXACT_ROWS
from kriglet.gp.fit import Fit, Targets
from kriglet.gp.solvers.split import Split
from kriglet.model.holdout import Holdout
from kriglet.model.member import Member
from kriglet.runtime.arrays import Bools, Floats

# A member with less weight than this is not worth its share of every prediction's time.
_LEAST_WEIGHT = 0.06
# Each tuned hyperparameter flatters a member's held-out error, so the pull grows with them.
_PULL_PER_HYPERPARAMETER = 0.15
# What tuning the local terms adds to a likelihood by chance, and the most that it then counts.
_FEWER_TERMS, _MOST_ODDS = 1.5, 8.0
# Without exact likelihoods to compare, rows are many, and can be left to decide.
_UNKNOWN_ODDS = 0.01


def stack_weights(fits: Sequence[Fit], members: Sequence[Member], holdout: Holdout) -> Floats:
    """The weights of least held-out squared error, drawn towards equal. Small ones become 0.

    There is a member for each fit, and perhaps others after those. All share their targets.
    """
    first = fits[0]
    if len(members) == 1:
        return np.ones(1)
    unique, beliefs = first.targets.unique, [member.held_out(holdout) for member in members]
    has_variance = np.array([member.has_variance for member in members])
    errors = unique.targets - np.array([belief.mean[unique.rows] for belief in beliefs])
    usual = np.mean(
        [belief.variance + belief.noise for belief in beliefs], where=has_variance[:, None]
    )
    loss_weight = loss_weights(first.targets, unique.targets - errors[0])
    products = errors * loss_weight / (usual + unique.known + unique.site_variances) @ errors.T
    pull = np.full(len(members), 1 + _PULL_PER_HYPERPARAMETER * len(first.theta))
    pull[: len(fits)] *= [_odds(fit, first) for fit in fits]
    return least_error_weights(
        products, loss_weight.sum() ** 2 / (loss_weight @ loss_weight), pull, has_variance
    )


def loss_weights(targets: Targets, means: Floats) -> Floats:
    """How much each site's squared error counts, given its latent mean.

    The user's units are what matters, and latent ones are less noisy. This lies midway between.
    """
    likelihood = targets.likelihood
    if not likelihood.has_noise:
        return np.ones(len(means))
    seen = targets.unique.targets
    typical = likelihood.typical(means.clip(seen.min(), seen.max()))
    slopes = np.exp(-likelihood.transform.log_slope(typical))
    return slopes / slopes.mean()


def least_error_weights(
    products: Floats, evidence: float, pull: float | Floats, has_variance: Bools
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
    best = np.argmax(weights * has_variance)
    weights[best] = max(weights[best], _LEAST_WEIGHT)
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()


def _odds(fit: Fit, first: Fit) -> float:
    """How the likelihood favours a fit that is only trends over the first, which holds those too.

    Held-out rows cannot show that it misses a lone, replicated peak, and few can show it enough.
    """
    if Split(fit.spec.kernel).local.terms:
        return 1.0
    if len(first.family.X) > MOST_EXACT_ROWS or first.solver.uses_neighbors:
        return _UNKNOWN_ODDS
    own, whole = (each.marginal_likelihood().value(each.theta) for each in (fit, first))
    return float(np.exp(np.clip(own - whole + _FEWER_TERMS, -20, np.log(_MOST_ODDS))))
