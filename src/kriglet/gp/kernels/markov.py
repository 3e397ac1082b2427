"""Kernels in time that are sums of exponentials, and so have a state-space form."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kriglet.gp.kernels.base import Kernel, Pullback
from kriglet.gp.kernels.pairs import Pairs
from kriglet.gp.kernels.params import Setting
from kriglet.gp.kernels.seasons import wave_sizes, waves
from kriglet.runtime.arrays import Floats


class Decays(NamedTuple):
    """Each state's weight at an amplitude of 1, its rate, and their slopes in the log length scale.

    Arrays have a row for each length scale, and a column for each state.
    """

    weights: Floats
    rates: Floats
    weight_slopes: Floats
    rate_slopes: Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Markov(Kernel):
    """`amplitude² · Σ wⱼ hⱼ(x) hⱼ(x′) exp(−rⱼ |t − t′|)`, where t is the last of its columns.

    As it stands it has one state, with h = w = 1 and r = 1 / length_scale: an Ornstein–Uhlenbeck
    process. Under a length scale far beyond the data, that is a random walk.
    """

    hyperparameters = ("amplitude", "length_scale")

    amplitude: Setting = None
    length_scale: Setting = None

    @property
    def states(self) -> int:
        return 1

    def loadings(self, X: Floats) -> Floats:
        """h, at rows of the kernel's own columns."""
        return np.ones((len(X), self.states))

    def decays(self, length_scales: Floats) -> Decays:
        rates = np.repeat(1 / length_scales[:, None], self.states, axis=1)
        return Decays(np.ones(rates.shape), rates, np.zeros(rates.shape), -rates)

    def typical(self, X: Floats, spread: float) -> dict[str, float | Floats]:
        return {"amplitude": spread, "length_scale": float(X[:, -1].std()) or 1.0}

    def evaluate(self, pairs: Pairs) -> tuple[Floats, Pullback]:
        gaps = pairs.differences(self.active(pairs.width))
        values, slopes = self.amplitude**2 * self._at_gaps(gaps)
        return values, lambda weights: np.array([2 * weights @ values, weights @ slopes])

    def _at_gaps(self, gaps: Floats) -> Floats:
        """The covariance at an amplitude of 1, and its slope in the log length scale."""
        own = Decays(*(each[0] for each in self.decays(np.array([self.length_scale]))))
        lags = abs(gaps[-1])
        faded = np.exp(-np.outer(own.rates, lags))
        slopes = own.weight_slopes @ faded - lags * (own.weights * own.rate_slopes @ faded)
        return np.array([own.weights @ faded, slopes])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DampedTrend(Markov):
    """A level whose slope has the sd `amplitude`, and fades over a `length_scale`.

    The level is itself drawn back over a far longer `reach`, which makes the process stationary.
    With b = 1 / reach and a = b + 1 / length_scale, the covariance at the lag τ is
    `amplitude² · length_scale · (exp(−bτ) / b − exp(−aτ) / a)`.
    """

    reach: float

    @property
    def states(self) -> int:
        return 2

    def decays(self, length_scales: Floats) -> Decays:
        slow = np.full(len(length_scales), 1 / self.reach)
        fast = slow + 1 / length_scales
        weights = np.c_[length_scales / slow, -length_scales / fast]
        weight_slopes = weights - np.c_[0 * slow, 1 / fast**2]
        return Decays(weights, np.c_[slow, fast], weight_slopes, np.c_[0 * slow, slow - fast])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DriftingHarmonics(Markov):
    """Waves of orders `first` to `last` in its first column, whose sizes drift along its second."""

    first: int = 1
    last: int

    @property
    def states(self) -> int:
        return 2 * (self.last - self.first + 1)

    def loadings(self, X: Floats) -> Floats:
        return waves(X[:, 0], self.first, self.last)

    def _at_gaps(self, gaps: Floats) -> Floats:
        # cos kx is the Chebyshev polynomial Tₖ of cos x.
        spectrum = np.r_[np.zeros(self.first), wave_sizes(self.first, self.last) ** 2]
        shape = np.polynomial.chebyshev.chebval(np.cos(2 * np.pi * gaps[0]), spectrum)
        lags = abs(gaps[1]) / self.length_scale
        values = shape * np.exp(-lags)
        return np.array([values, lags * values])
