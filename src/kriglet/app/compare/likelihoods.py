"""Generalised linear models of each kind of response, whose one input is a prediction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from kriglet.distributions.composed import Hurdle
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.discrete import Bernoulli, NegativeBinomial
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.support import Support
from kriglet.distributions.transforms import Curve, Logit, Transform
from kriglet.distributions.within import Within
from kriglet.runtime.arrays import Floats

# A linear model can predict a rate below zero. For a link, it is this share of the overall rate.
_LEAST_RATE = 0.05
_SURE = 1 - 1e-9
_MOST_LATENT = 30.0
# The sd of a weak normal prior on each coefficient, around its start.
_PRIOR_SD = 2.0
_DOF = 30.0


class Sample(NamedTuple):
    """Held-out rows: the predicted `rate`, the response, its censored `side`, and the exposure.

    The unit of exposure is a typical row's.
    """

    rate: Floats
    y: Floats
    side: Floats
    exposure: Floats

    @property
    def overall(self) -> float:
        return float(self.y.sum() / self.exposure.sum())


@dataclass(frozen=True)
class Family:
    """`distribution(coefficients, predicted rate, exposure)`, with its coefficients so far."""

    distribution: Callable[[Floats, Floats, Floats], Predictive]
    coefficients: Floats

    def __call__(self, rate: Floats, exposure: Floats) -> Predictive:
        return self.distribution(self.coefficients, rate, exposure)

    def fitted(self, sample: Sample) -> Self:
        def misfit(coefficients: Floats) -> float:
            law = self.distribution(coefficients, sample.rate, sample.exposure)
            log_likelihood = np.maximum(law.log_censored(sample.y, sample.side), -1e4).sum()
            log_prior = -np.sum((coefficients - self.coefficients) ** 2) / (2 * _PRIOR_SD**2)
            return -(log_likelihood + log_prior) / len(sample.y)

        reach = [(start - 5 * _PRIOR_SD, start + 5 * _PRIOR_SD) for start in self.coefficients]
        best = minimize(misfit, self.coefficients, bounds=reach, options={"gtol": 2e-3})
        return type(self)(self.distribution, best.x)


def families(sample: Sample, support: Support, has_exposure: bool) -> Iterator[Family]:
    """Those of the kinds that the Gaussian process chooses among, at their starting values."""
    (low, high), y = support.bounds, sample.y
    if not np.ptp(y):
        return
    if support.is_binary:
        yield _occurrence(sample) if has_exposure else _logistic(sample)
        return
    if sample.side.any() or (not support.is_whole and np.any((y == low) | (y == high))):
        yield _normal(Transform(), sample, support)
    if support.is_whole and low >= 0:
        yield _with_log_link(_negative_binomial, sample)
    # Whole numbers may be amounts that were rounded. Their negative binomial is close to a gamma.
    sizes = (_log_normal,) if support.is_whole else (_gamma, _log_normal)
    if np.isfinite(low) and np.isfinite(high):
        gaps = np.minimum(y - low, high - y)
        # The curve's ends lie outside the bounds, and further if responses pile up at those.
        level = 0.0 if gaps.all() else 0.05
        margin = float(np.quantile(gaps[gaps > 0], level)) if gaps.any() else high - low
        yield _normal(Logit(low - margin, high + margin), sample, support)
    elif low >= 0 and y.min() > 0:
        yield from (_with_log_link(size, sample) for size in sizes)
    elif low == 0:
        yield from (_hurdle(size, sample) for size in sizes)


def _normal(curve: Curve, sample: Sample, support: Support) -> Family:
    """`curve(y) = a + b · curve(prediction) + σ ε`, held within the bounds: Tobin's model."""
    curve = curve.standardized(sample.y / sample.exposure)

    def distribution(coefficients: Floats, rate: Floats, exposure: Floats) -> Predictive:
        a, b, log_sd = coefficients
        location = a + b * curve.forward(np.clip(rate, *support.bounds))
        if curve.is_linear:  # no other meets an exposure, with which the mean and variance grow
            location = curve.forward(curve.inverse(location) * exposure)
        scale = np.exp(log_sd) * np.sqrt(exposure)
        return StudentMixture(
            location[:, None], scale[:, None], np.ones(1), _DOF, curve, support.bounds
        )

    return Family(distribution, np.array([0.0, 1.0, -0.5]))


def _logistic(sample: Sample) -> Family:
    """`logit(chance) = a + b · logit(prediction)`."""
    overall = sample.overall
    least, most = _LEAST_RATE * overall, 1 - _LEAST_RATE * (1 - overall)

    def distribution(coefficients: Floats, rate: Floats, exposure: Floats) -> Predictive:
        a, b = coefficients
        log_odds = logit(overall) + a + b * (logit(np.clip(rate, least, most)) - logit(overall))
        return Bernoulli(np.clip(expit(log_odds), 1 - _SURE, _SURE))

    return Family(distribution, np.array([0.0, 1.0]))


def _occurrence(sample: Sample) -> Family:
    """The chance of any event in the exposure, where events come at a log-linear rate."""

    def distribution(coefficients: Floats, rate: Floats, exposure: Floats) -> Predictive:
        a, b = coefficients
        events = exposure * sample.overall * _relative(a, b, rate / sample.overall)
        return Bernoulli(_chance_of_any(events))

    return Family(distribution, np.array([0.0, 1.0]))


# A distribution with the given means, dispersion and exposures.
Shape = Callable[[Floats, float, Floats], Predictive]


def _with_log_link(shape: Shape, sample: Sample) -> Family:
    """`log(mean / exposure) = a + b · log(prediction)`, with a dispersion."""

    def distribution(coefficients: Floats, rate: Floats, exposure: Floats) -> Predictive:
        a, b, log_dispersion = coefficients
        mean = exposure * sample.overall * _relative(a, b, rate / sample.overall)
        return shape(mean, np.exp(log_dispersion), exposure)

    expected = sample.exposure * np.maximum(sample.rate, _LEAST_RATE * sample.overall)
    dispersion = np.sum((sample.y - expected) ** 2) / np.sum(expected**2)
    return Family(distribution, np.array([0.0, 1.0, np.log(np.clip(dispersion, 1e-12, 1))]))


def _hurdle(size: Shape, sample: Sample) -> Family:
    """Zero unless there is an event. The events' rate and the mean each have a log link."""
    share = np.mean(sample.y > 0)

    def distribution(coefficients: Floats, rate: Floats, exposure: Floats) -> Predictive:
        a, b, log_dispersion, c, d = coefficients
        ratio = rate / sample.overall
        mean = exposure * sample.overall * _relative(a, b, ratio)
        chance = _chance_of_any(-np.log1p(-share) * exposure * _relative(c, d, ratio))
        return Hurdle(chance, size(mean / chance, np.exp(log_dispersion), np.ones(len(rate))))

    return Family(distribution, np.array([0.0, 1.0, 0.0, 0.0, 0.5]))


def _negative_binomial(mean: Floats, dispersion: float, exposure: Floats) -> Predictive:
    return NegativeBinomial(mean, np.full(len(mean), dispersion))


def _gamma(mean: Floats, dispersion: float, exposure: Floats) -> Predictive:
    return Within(mean, mean * np.sqrt(dispersion / exposure), (0.0, np.inf))


def _log_normal(mean: Floats, dispersion: float, exposure: Floats) -> Predictive:
    variance = np.log1p(dispersion / exposure)[:, None]
    location = np.log(mean)[:, None] - variance / 2
    return StudentMixture(location, np.sqrt(variance), dof=_DOF, transform=Transform(0.0))


def _relative(a: float, b: float, ratio: Floats) -> Floats:
    """`exp(a) · ratioᵇ`, for the ratio of a predicted rate to the overall one."""
    log = a + b * np.log(np.maximum(ratio, _LEAST_RATE))
    return np.exp(np.clip(log, -_MOST_LATENT, _MOST_LATENT))


def _chance_of_any(events: Floats) -> Floats:
    return np.clip(-np.expm1(-events), 1 - _SURE, _SURE)
