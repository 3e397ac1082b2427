"""Increasing maps from the user's response to the scale on which it is modelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.special import expit

from kriglet.runtime.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Curve:
    """An increasing map, whose result is then moved by `center` and divided by `scale`."""

    center: float = 0.0
    scale: float = 1.0

    @property
    def is_linear(self) -> bool:
        return False

    @property
    def is_log(self) -> bool:
        return False

    @property
    def multiplies(self) -> bool:
        """Whether an effect on its scale is a factor, on the response or on its odds."""
        return self.is_log

    def forward(self, y: Floats) -> Floats:
        raise NotImplementedError

    def inverse(self, z: Floats) -> Floats:
        raise NotImplementedError

    def log_slope(self, y: Floats) -> Floats:
        """`log dz/dy`; −∞ where `y` is outside the curve's domain."""
        raise NotImplementedError

    def error_variance(self, y: Floats, sd: Floats) -> Floats:
        """That of an error at `y`, carried to the latent scale by the delta method."""
        return (sd * np.exp(self.log_slope(y))) ** 2

    def rounded(self, rounding: Callable[[float], float], bounds: tuple[float, float]) -> Self:
        """With any parameter rounded that tells of one response, which lies within the `bounds`."""
        return self

    def describe(self) -> str:
        """The scale, to follow "modelled on"."""
        raise NotImplementedError

    def reaches(self, bounds: tuple[float, float]) -> bool:
        """Whether a latent value can map to beyond one of the bounds."""
        return _reaches(self, *bounds)

    def standardized(self, y: Floats) -> Self:
        """The same curve, moved and scaled to give `y` mean 0 and sd 1."""
        z = replace(self, center=0.0, scale=1.0).forward(y)
        scale = z.std() if np.ptp(z) else 1e-3 * abs(z[0]) or 1.0
        return replace(self, center=float(z.mean()), scale=float(scale))


@dataclass(frozen=True)
class Transform(Curve):
    """`z = (curve(y) − center) / scale`; by default, the identity.

    With a `power` λ the curve is `sinh(λ·log t) / λ` of `t = (y + shift) / knee`, and `log t`
    at λ = 0. Well above the knee it is the Box–Cox power `t^λ`. Unlike Box–Cox it reaches −∞ at
    `y = −shift`, so every latent value maps back to a response above that. Past the `ceiling` it
    follows its tangent, so that a wide latent distribution cannot blow up the mean.
    """

    power: float | None = None
    knee: float = 1.0
    shift: float = 0.0
    ceiling: float = 1e150

    @property
    def is_linear(self) -> bool:
        return self.power is None

    @property
    def is_log(self) -> bool:
        return self.power == 0

    def forward(self, y: Floats) -> Floats:
        if self.power is None:
            return (y - self.center) / self.scale
        return self._curved(y) + np.maximum(y - self.ceiling, 0) * _tangent(self)[1]

    def inverse(self, z: Floats) -> Floats:
        if self.power is None:
            return z * self.scale + self.center
        top, slope = _tangent(self)
        curved = np.minimum(z, top) * self.scale + self.center
        log = np.arcsinh(self.power * curved) / self.power if self.power else curved
        beyond = np.maximum(z - top, 0) / slope
        return self.knee * np.exp(log) - self.shift + beyond

    def log_slope(self, y: Floats) -> Floats:
        if self.power is None:
            return np.full(np.shape(y), -np.log(self.scale))
        log = self._log(y)
        inside = np.isfinite(log)
        log = np.where(inside, log, 0.0)
        log_cosh = np.logaddexp(self.power * log, -self.power * log) - np.log(2)
        return np.where(inside, log_cosh - log - np.log(self.knee * self.scale), -np.inf)

    def error_variance(self, y: Floats, sd: Floats) -> Floats:
        if not self.is_linear:
            # The log-normal's relation, which stays modest when the error is as large as the value.
            size = np.maximum(y + self.shift, 1e-100)
            sd = size * np.sqrt(np.log1p((sd / size) ** 2))
        return super().error_variance(y, sd)

    def rounded(self, rounding: Callable[[float], float], bounds: tuple[float, float]) -> Self:
        knee, shift, ceiling = map(rounding, (self.knee, self.shift, self.ceiling))
        return replace(self, knee=knee, shift=shift, ceiling=ceiling)

    def describe(self) -> str:
        names = {None: "its own scale", 0.0: "a log scale", 0.5: "a square-root scale"}
        return names.get(self.power, "a scale that keeps it positive")

    def _curved(self, y: Floats) -> Floats:
        log = self._log(y)
        curved = np.sinh(self.power * log) / self.power if self.power else log
        return (curved - self.center) / self.scale

    def _log(self, y: Floats) -> Floats:
        within = np.minimum(np.maximum(y, -self.shift), self.ceiling)
        with np.errstate(divide="ignore"):
            return np.log((within + self.shift) / self.knee)


@lru_cache
def _tangent(transform: Transform) -> tuple[float, float]:
    """The latent value and the slope at the ceiling."""
    ceiling = np.array(transform.ceiling)
    return float(transform._curved(ceiling)), float(np.exp(transform.log_slope(ceiling)))


@lru_cache
def _reaches(curve: Curve, low: float, high: float) -> bool:
    return bool(np.isfinite(curve.forward(np.array([low, high]))).any())


@dataclass(frozen=True)
class Logit(Curve):
    """The log odds of a response that lies between `low` and `high`."""

    low: float
    high: float

    @property
    def multiplies(self) -> bool:
        return True

    def forward(self, y: Floats) -> Floats:
        above, below = self._log_gaps(y)
        return (above - below - self.center) / self.scale

    def inverse(self, z: Floats) -> Floats:
        return self.low + (self.high - self.low) * expit(z * self.scale + self.center)

    def log_slope(self, y: Floats) -> Floats:
        slope = np.log((self.high - self.low) / self.scale) - self._log_gaps(y).sum(axis=0)
        return np.where(np.isfinite(slope), slope, -np.inf)

    def rounded(self, rounding: Callable[[float], float], bounds: tuple[float, float]) -> Self:
        margin = rounding(bounds[0] - self.low)
        return replace(self, low=bounds[0] - margin, high=bounds[1] + margin)

    def describe(self) -> str:
        return "a log-odds scale"

    def _log_gaps(self, y: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(np.maximum([y - self.low, self.high - y], 0))
