"""The kernel of functions that repeat."""

from dataclasses import dataclass

import numpy as np

from kriglet.gp.kernels.base import Kernel, Pullback, is_per_input, is_vector, spreads
from kriglet.gp.kernels.pairs import Pairs
from kriglet.gp.kernels.params import Setting
from kriglet.runtime.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Periodic(Kernel):
    """`amplitude² · exp(−2 Σ sin²(π (x − x′) / period) / length_scale²)`.

    Parameters
    ----------
    amplitude : float or Param, optional
        The function's prior sd, in the response's units.
    length_scale : float or Param, or a list with one of those an input, optional
        A pure number: near 1 the cycle is close to a sine wave, and smaller allows more detail.
    period : float or Param, or a list with one of those an input, optional
        In the inputs' units; a date counts in days. The likelihood has many optima in the period,
        so give one that is close.
    ard : bool
        Tune a length scale for each input.
    """

    hyperparameters = ("amplitude", "length_scale", "period")

    amplitude: Setting = None
    length_scale: Setting = None
    period: Setting = None
    ard: bool = False

    def typical(self, X: Floats, spread: float) -> dict[str, float | Floats]:
        per_input = is_per_input(self.ard, self.length_scale)
        return {
            "amplitude": spread,
            "length_scale": np.ones(X.shape[1]) if per_input else 1.0,
            "period": spreads(X) if is_vector(self.period) else spreads(X).mean(),
        }

    def evaluate(self, pairs: Pairs) -> tuple[Floats, Pullback]:
        gaps = pairs.differences(self.active(pairs.width))
        angles = np.pi * gaps / np.reshape(self.period, (-1, 1))
        rates = 2 / np.reshape(self.length_scale, (-1, 1)) ** 2
        terms = rates * np.sin(angles) ** 2
        values = self.amplitude**2 * np.exp(-terms.sum(axis=0))

        def pullback(weights: Floats) -> Floats:
            weighted = weights * values
            by_scale = 2 * terms @ weighted
            by_period = (rates * angles * np.sin(2 * angles)) @ weighted
            return np.r_[
                2 * weighted.sum(),
                by_scale if np.ndim(self.length_scale) else by_scale.sum(),
                by_period if np.ndim(self.period) else by_period.sum(),
            ]

        return values, pullback
