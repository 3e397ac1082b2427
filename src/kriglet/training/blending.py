"""Tuned fits become one model, weighted and calibrated on their held-out residuals."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from kriglet.distributions import student
from kriglet.encoding.blanks import BlankFiller
from kriglet.members.locality import Locality
from kriglet.members.member import Belief, blend
from kriglet.members.model import Model
from kriglet.observations.calibration import Calibration, Residuals
from kriglet.observations.sites import known_variance
from kriglet.runtime.arrays import Floats, Ints, spread_sample
from kriglet.training.fit import Fit

_SCORED_ROWS = 2000
_MOST_DRAWS = 100
# A fit with less weight than this is not worth its share of every prediction's time.
_LEAST_SHARE = 0.06
_PULL_PER_HYPERPARAMETER = 0.15


def mixture(fits: list[Fit], shares: Floats, filler: BlankFiller) -> Model:
    """Every fit's thinned draws as members, with no calibration."""
    members, weights = [], []
    for fit, share in zip(fits, shares, strict=True):
        thetas, masses = fit.tuning.thinned(_MOST_DRAWS // len(fits))
        members += [fit.member(theta) for theta in thetas]
        weights.append(share * masses)
    return Model(members, np.concatenate(weights), filler)


def calibrated(fits: list[Fit], filler: BlankFiller, errors: Floats) -> Model:
    """`errors` are the first fit's held-out residuals at every row."""
    reading, data = fits[0].reading, fits[0].reading.data
    rows = np.flatnonzero(~reading.wild)
    rows = rows[spread_sample(len(rows), _SCORED_ROWS)]
    beliefs = [fit.conditioned.held_out(rows, data.groups) for fit in fits]
    shares = _shares(fits, rows, beliefs)
    kept = np.union1d([0], np.flatnonzero(shares > _LEAST_SHARE))
    fits, beliefs = [fits[each] for each in kept], [beliefs[each] for each in kept]
    model = mixture(fits, shares[kept] / shares[kept].sum(), filler)
    is_sampled = any(len(fit.tuning.weights) > 1 for fit in fits)
    if is_sampled:
        beliefs = [member.held_out(rows, data.groups) for member in model.conditioned()]
    belief = blend(beliefs, model.weights)

    exact = ~reading.wild & (data.side == 0)
    typical = abs(errors[exact]).mean() if exact.any() else 1.0
    locality = Locality.of(model.members[0], np.where(exact, abs(errors), typical))
    features = locality.held_out_features(rows, data.groups, belief)
    calibration = Calibration.learn(_residuals(fits[0], rows, belief), features)
    model = replace(
        model,
        calibration=calibration,
        locality=locality if calibration.is_uneven else None,
        optimism=_optimism(fits[0]),
    )
    if not is_sampled:
        model.remember([fit.conditioned for fit in fits])
    return model


def _residuals(fit: Fit, rows: Ints, belief: Belief) -> Residuals:
    data, transform = fit.reading.data, fit.reading.transform
    return Residuals(
        transform.forward(data.y[rows]) - belief.mean,
        belief.variance + belief.noise,
        known_variance(transform, data.y[rows], data.known_sd[rows]),
        data.side[rows],
        data.weights(rows),
        float(fit.family.sites.counts.mean()),
    )


def _shares(fits: list[Fit], rows: Ints, beliefs: list[Belief]) -> Floats:
    """The weights that give the best held-out density, drawn towards equal.

    Each tuned hyperparameter flatters a fit's held-out density, so the pull grows with them.
    """
    pull = 1 + _PULL_PER_HYPERPARAMETER * len(fits[0].theta)
    observed = _residuals(fits[0], rows, beliefs[0])
    z, weights = observed.values + beliefs[0].mean, observed.weights * (observed.side == 0)

    def loss(logits: Floats) -> float:
        shares = softmax(np.r_[0.0, logits])
        mean, variance, noise = blend(beliefs, shares)
        sd = np.sqrt(variance + noise + observed.known)
        densities = student.log_pdf((z - mean) / sd, 8.0) - np.log(sd)
        return -float(weights @ densities + pull * np.log(shares).sum()) / len(rows)

    if len(fits) == 1:
        return np.ones(1)
    logits = minimize(
        loss, np.zeros(len(fits) - 1), bounds=[(-20, 20)] * (len(fits) - 1), tol=1e-9
    ).x
    return softmax(np.r_[0.0, logits])


def _optimism(fit: Fit) -> float:
    """How much larger errors are on new rows than on rows held out after tuning on them.

    The form is Akaike's final prediction error. Its constants fit the coverage of new rows, on
    samples of 20 to 280 training rows from ten tables.
    """
    responses, free = fit.family.sites.counts.sum(), len(fit.theta)
    return float(np.sqrt(1 + 1.5 * free / (responses + 0.3 * free)))
