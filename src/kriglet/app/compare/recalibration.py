"""Generalised linear models of each kind of response, whose one input is a baseline's prediction.

They end in the same distributions as the Gaussian process's likelihoods. Those start from a latent
posterior, which a baseline lacks, so a few coefficients stand in for it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from kriglet.app.compare.scores import effective_sample_size
from kriglet.app.tables.labeled import LabeledTable
from kriglet.distributions.composed import Hurdle
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.discrete import Bernoulli, NegativeBinomial
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.support import Support
from kriglet.distributions.transforms import Curve, Logit, Transform
from kriglet.distributions.within import Within
from kriglet.runtime.arrays import Bools, Floats

# A linear model can predict a rate below zero. For a link, it is this share of the overall rate.
_LEAST_RATE = 0.05
_SURE = 1 - 1e-9
_MOST_LATENT = 30.0
# The sd of a weak normal prior on each coefficient, around its start.
_PRIOR_SD = 2.0
_DOF = 30.0


class Predictions(NamedTuple):
    """Each row's predicted `rate`, exposure and weight, in units of the training rows' means."""

    rate: Floats
    exposure: Floats
    weight: Floats

    @classmethod
    def of(cls, means: Floats, data: LabeledTable, train: LabeledTable) -> Self:
        exposure = np.ones(len(data))
        if data.exposure is not None and train.exposure is not None:
            exposure = data.exposure / train.exposure.mean()
        weight = data.weight_or_one / train.weight_or_one.mean()
        return cls(means / exposure, exposure, weight)


class Sample(NamedTuple):
    """Held-out rows: what was predicted, the response, and its censored `side`."""

    given: Predictions
    y: Floats
    side: Floats

    def mean(self, values: Floats | Bools) -> float:
        return float(np.average(values, weights=self.given.weight))

    @property
    def overall(self) -> float:
        return self.mean(self.y) / self.mean(self.given.exposure)


@dataclass(frozen=True)
class Family:
    """`distribution(coefficients, predictions)`, with its coefficients so far."""

    distribution: Callable[[Floats, Predictions], Predictive]
    coefficients: Floats

    def __call__(self, given: Predictions) -> Predictive:
        return self.distribution(self.coefficients, given)

    def fitted(self, sample: Sample) -> Self:
        """With the coefficients at their posterior mode, under a weak prior around their start."""
        size = effective_sample_size(sample.given.weight)

        def loss(coefficients: Floats) -> float:
            predictive = self.distribution(coefficients, sample.given)
            log_densities = predictive.log_censored(sample.y, sample.side)
            log_likelihood = sample.mean(np.maximum(log_densities, -1e4))
            log_prior = -np.sum((coefficients - self.coefficients) ** 2) / (2 * _PRIOR_SD**2)
            return -(log_likelihood + log_prior / size)

        bounds = [(start - 5 * _PRIOR_SD, start + 5 * _PRIOR_SD) for start in self.coefficients]
        best = minimize(loss, self.coefficients, bounds=bounds, options={"gtol": 2e-3})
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
    sizes = (_rounded_log_normal,) if support.is_whole else (_gamma, _log_normal)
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
    curve = curve.standardized(sample.y / sample.given.exposure)

    def distribution(coefficients: Floats, given: Predictions) -> Predictive:
        a, b, log_sd = coefficients
        location = a + b * curve.forward(np.clip(given.rate, *support.bounds))
        if curve.is_linear:  # no other meets an exposure, with which the mean and variance grow
            location = curve.forward(curve.inverse(location) * given.exposure)
        scale = np.exp(log_sd) * np.sqrt(given.exposure / given.weight)
        return StudentMixture(
            location[:, None], scale[:, None], np.ones(1), _DOF, curve, support.bounds
        )

    return Family(distribution, np.array([0.0, 1.0, -0.5]))


def _logistic(sample: Sample) -> Family:
    """`logit(chance) = a + b · logit(prediction)`."""
    overall = sample.overall
    least, most = _LEAST_RATE * overall, 1 - _LEAST_RATE * (1 - overall)

    def distribution(coefficients: Floats, given: Predictions) -> Predictive:
        a, b = coefficients
        predicted = np.clip(given.rate, least, most)
        log_odds = logit(overall) + a + b * (logit(predicted) - logit(overall))
        return Bernoulli(np.clip(expit(log_odds), 1 - _SURE, _SURE))

    return Family(distribution, np.array([0.0, 1.0]))


def _occurrence(sample: Sample) -> Family:
    """The chance of any event in the exposure, where events come at a log-linear rate."""

    def distribution(coefficients: Floats, given: Predictions) -> Predictive:
        a, b = coefficients
        events = given.exposure * sample.overall * _relative(a, b, given.rate / sample.overall)
        return Bernoulli(_chance_of_any(events))

    return Family(distribution, np.array([0.0, 1.0]))


# A distribution with the given means and dispersion. A precision divides an amount's dispersion.
Shape = Callable[[Floats, float, Floats], Predictive]


def _with_log_link(shape: Shape, sample: Sample) -> Family:
    """`log(mean / exposure) = a + b · log(prediction)`, with a dispersion."""

    def distribution(coefficients: Floats, given: Predictions) -> Predictive:
        a, b, log_dispersion = coefficients
        mean = given.exposure * sample.overall * _relative(a, b, given.rate / sample.overall)
        return shape(mean, np.exp(log_dispersion), given.exposure * given.weight)

    expected = sample.given.exposure * np.maximum(sample.given.rate, _LEAST_RATE * sample.overall)
    dispersion = sample.mean((sample.y - expected) ** 2) / sample.mean(expected**2)
    return Family(distribution, np.array([0.0, 1.0, np.log(np.clip(dispersion, 1e-12, 1))]))


def _hurdle(size: Shape, sample: Sample) -> Family:
    """Zero unless there is an event. The events' rate and the mean each have a log link."""
    share = sample.mean(sample.y > 0)

    def distribution(coefficients: Floats, given: Predictions) -> Predictive:
        a, b, log_dispersion, c, d = coefficients
        ratio, exposure = given.rate / sample.overall, given.exposure
        mean = exposure * sample.overall * _relative(a, b, ratio)
        chance = _chance_of_any(-np.log1p(-share) * exposure * _relative(c, d, ratio))
        return Hurdle(chance, size(mean / chance, np.exp(log_dispersion), given.weight))

    return Family(distribution, np.array([0.0, 1.0, 0.0, 0.0, 0.5]))


def _negative_binomial(mean: Floats, dispersion: float, precision: Floats) -> Predictive:
    return NegativeBinomial(mean, np.full(len(mean), dispersion))


def _gamma(mean: Floats, dispersion: float, precision: Floats) -> Predictive:
    return Within(mean, mean * np.sqrt(dispersion / precision), (0.0, np.inf))


def _log_normal(mean: Floats, dispersion: float, precision: Floats) -> Predictive:
    variance = np.log1p(dispersion / precision)[:, None]
    location = np.log(mean)[:, None] - variance / 2
    return StudentMixture(location, np.sqrt(variance), dof=_DOF, transform=Transform(0.0))


def _rounded_log_normal(mean: Floats, dispersion: float, precision: Floats) -> Predictive:
    """With the variance of rounding, lest counts that were all 1 leave a 2 no chance."""
    return _log_normal(mean, 1.0, 1 / (dispersion / precision + 1 / (12 * mean**2)))


def _relative(a: float, b: float, ratio: Floats) -> Floats:
    """`exp(a) · ratioᵇ`, for the ratio of a predicted rate to the overall one."""
    log = a + b * np.log(np.maximum(ratio, _LEAST_RATE))
    return np.exp(np.clip(log, -_MOST_LATENT, _MOST_LATENT))


def _chance_of_any(events: Floats) -> Floats:
    return np.clip(-np.expm1(-events), 1 - _SURE, _SURE)
