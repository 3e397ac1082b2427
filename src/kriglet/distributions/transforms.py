"""Increasing maps from the user's response to the scale on which it is modelled."""

from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class Transform:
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
        beyond = np.maximum(y - self.ceiling, 0) * np.exp(self.log_slope(np.array(self.ceiling)))
        return (curved - self.center) / self.scale + beyond

    def inverse(self, z: Floats) -> Floats:
        if self.power is None:
            return z * self.scale + self.center
        ceiling = np.array(self.ceiling)
        top = self.forward(ceiling)
        curved = np.minimum(z, top) * self.scale + self.center
        log = np.arcsinh(self.power * curved) / self.power if self.power else curved
        beyond = np.maximum(z - top, 0) * np.exp(-self.log_slope(ceiling))
        return self.knee * np.exp(log) - self.shift + beyond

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
            return np.log((np.clip(y, -self.shift, self.ceiling) + self.shift) / self.knee)
