"""Increasing maps from the user's response to the scale on which it is modelled."""

from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Floats

_LARGEST_EXPONENT = 300.0


@dataclass(frozen=True)
class Transform:
    """`z = (curve(y) − center) / scale`; by default, the identity.

    With a `power` λ the curve is `sinh(λ·log t) / λ` of `t = (y + shift) / knee`, and `log t`
    at λ = 0. Well above the knee it is the Box–Cox power `t^λ`. Unlike Box–Cox it reaches −∞ at
    `y = −shift`, so every latent value maps back to a response above that.
    """

    power: float | None = None
    knee: float = 1.0
    shift: float = 0.0
    center: float = 0.0
    scale: float = 1.0

    @property
    def is_linear(self) -> bool:
        return self.power is None

    def forward(self, y: Floats) -> Floats:
        if self.power is None:
            return (y - self.center) / self.scale
        log = self._log(y)
        curved = np.sinh(self.power * log) / self.power if self.power else log
        return (curved - self.center) / self.scale

    def inverse(self, z: Floats) -> Floats:
        curved = z * self.scale + self.center
        if self.power is None:
            return curved
        log = np.arcsinh(self.power * curved) / self.power if self.power else curved
        log = np.where(np.isfinite(log), np.minimum(log, _LARGEST_EXPONENT), log)
        return self.knee * np.exp(log) - self.shift

    def log_slope(self, y: Floats) -> Floats:
        """`log dz/dy`; −∞ where `y` is outside the transform's domain."""
        if self.power is None:
            return np.full(np.shape(y), -np.log(self.scale))
        log = self._log(y)
        inside = np.isfinite(log)
        log = np.where(inside, log, 0.0)
        log_cosh = np.logaddexp(self.power * log, -self.power * log) - np.log(2)
        return np.where(inside, log_cosh - log - np.log(self.knee * self.scale), -np.inf)

    def _log(self, y: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(y + self.shift, 0.0) / self.knee)
