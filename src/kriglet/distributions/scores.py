"""Predictions judged row by row against what happened."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from kriglet.distributions.predictive import Predictive
from kriglet.distributions.support import Support
from kriglet.runtime.arrays import Floats

LEVEL = 0.95
# Below this a difference of two cdfs is rounding error, and the density tells how far out a row is.
_LEAST_MASS = 1e-12
# With knots at these levels, a normal distribution's CRPS is right to 0.5%.
_KNOT_LEVELS = ndtr(np.linspace(-4, 4, 41))
_ANY_NUMBER = Support()

# The distribution of each row's response, or just its mean if the model has no more.
Forecast = Predictive | Floats


class Outcomes(NamedTuple):
    """Responses, and each one's censoring limits, which are infinite where it has none."""

    y: Floats
    low: Floats
    high: Floats

    @property
    def actual(self) -> Floats:
        return np.clip(self.y, self.low, self.high)

    @property
    def side(self) -> Floats:
        """−1 for a response censored from below, +1 from above, 0 for one that was measured."""
        return (self.y >= self.high).astype(float) - (self.y <= self.low)

    def with_shared_limits(self) -> "Outcomes":
        """A number among cells such as `<0.5` is taken to have had the nearest such limit too."""

        def nearest_below(values: Floats, limits: Floats) -> Floats:
            typed = np.unique(np.r_[-np.inf, limits])
            return np.maximum(limits, typed[np.searchsorted(typed, values) - 1])

        return Outcomes(
            self.y, nearest_below(self.y, self.low), -nearest_below(-self.y, -self.high)
        )


def score_rows(
    forecast: Forecast, outcomes: Outcomes, support: Support = _ANY_NUMBER, seed: int = 0
) -> pd.DataFrame:
    """Each row's `actual`, `predicted` and `error`.

    A distribution adds `sd`, `lower`, `upper`, `covered`, `nll`, `pit`, the response's place in it,
    and `tail`, the chance of one as far out. Whatever a model takes the response to be, these judge
    its mass on the response's cell in the `support`, and its density only where that is a point.
    For a censored response, a prediction on the right side of the limit is not in error.
    """
    actual, side = outcomes.actual, outcomes.side
    mean = forecast.mean if isinstance(forecast, Predictive) else forecast
    error = actual - np.clip(mean, outcomes.low, outcomes.high)
    rows = pd.DataFrame({"actual": actual, "predicted": mean, "error": error})
    if not isinstance(forecast, Predictive):
        return rows
    start, end = support.cells(actual, side)
    under = np.where(np.isinf(start), 0, forecast.below(np.where(np.isinf(start), actual, start)))
    up_to = np.where(np.isinf(end), 1, forecast.cdf(np.where(np.isinf(end), actual, end)))
    pit = under + np.random.default_rng(seed).uniform(size=len(rows)) * (up_to - under)
    lower, upper = map(support.nearest, forecast.interval(LEVEL))
    reaches = np.where(side < 0, lower <= actual, actual <= upper)

    log_chance = forecast.log_censored(actual, side)
    mass = np.log(np.maximum(up_to - under, _LEAST_MASS))
    mass = np.where(up_to - under > _LEAST_MASS, mass, np.minimum(mass, log_chance))
    return rows.assign(
        sd=forecast.sd,
        lower=lower,
        upper=upper,
        covered=np.where(side == 0, abs(2 * pit - 1) <= LEVEL, reaches),
        nll=-np.where(start < end, mass, log_chance),
        pit=pit,
        tail=np.minimum(up_to, 1 - under),
    )


def crps_rows(forecast: Predictive, outcomes: Outcomes) -> pd.DataFrame:
    """Each row's continuous ranked probability score, beside what its distribution expects.

    `crps` is ∫ (F(t) − 1{y ≤ t})² dt between the row's limits. If y is drawn from F, it has the
    mean `stated_crps` and the sd `stated_crps_sd`, and y as recorded, which is cut off at the
    limits, has the mean `expected` and the sd `expected_sd`.

    F is taken to be straight between knots, with its jumps at them. That is exact for Yes and No
    and for small counts, whose every likely value is a knot.
    """
    actual, low, high = outcomes.actual[:, None], outcomes.low[:, None], outcomes.high[:, None]
    spread = forecast.draws(np.broadcast_to(_KNOT_LEVELS, (len(actual), len(_KNOT_LEVELS))))
    own = np.clip(actual, spread[:, :1], spread[:, -1:])
    knots = np.clip(np.sort(np.hstack([spread, own]), axis=1), low, high)
    # F just after the left knot of each stretch, and just before its right one.
    left = np.column_stack([forecast.cdf(knot) for knot in knots.T[:-1]])
    right = np.column_stack([forecast.below(knot) for knot in knots.T[1:]])
    widths = np.diff(knots, axis=1)

    def integral(first: Floats, last: Floats) -> Floats:
        """Of the square of a straight line, over each stretch."""
        return widths * (first**2 + first * last + last**2) / 3

    def cumulative(parts: Floats) -> Floats:
        return np.pad(np.cumsum(parts, axis=1), ((0, 0), (1, 0)))

    below, above = cumulative(integral(left, right)), cumulative(integral(1 - left, 1 - right))
    crps_at_knots = below + above[:, -1:] - above
    place = abs(knots - actual).argmin(axis=1)[:, None]
    beyond_knots = abs(np.take_along_axis(knots, place, axis=1) - actual)
    crps = np.take_along_axis(crps_at_knots, place, axis=1) + beyond_knots

    # Each knot stands for its own mass, and half of that in the stretch on either side.
    masses = np.diff((left + right) / 2, axis=1, prepend=0, append=1)
    mean, sd = _moments(knots, masses)
    is_limited = np.isfinite(outcomes.low) | np.isfinite(outcomes.high)
    # F(1 − F) is half of what F² and (1 − F)² leave of 1.
    stated = (widths.sum(axis=1) - below[:, -1] - above[:, -1]) / 2
    columns = {
        "crps": crps[:, 0],
        "stated_crps": np.maximum(stated, 0),
        "stated_crps_sd": _moments(crps_at_knots, masses)[1],
        "expected": np.where(is_limited, mean, forecast.mean),
        "expected_sd": sd,
    }
    return pd.DataFrame(columns)


def _moments(values: Floats, masses: Floats) -> tuple[Floats, Floats]:
    mean = np.sum(masses * values, axis=1)
    variance = np.sum(masses * (values - mean[:, None]) ** 2, axis=1)
    return mean, np.sqrt(np.maximum(variance, 0))
