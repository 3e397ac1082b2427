"""Hyperparameters as the user states them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class LogNormal:
    """A prior under which a hyperparameter's logarithm is normal with mean `mu` and sd `sigma`."""

    mu: float = 0.0
    sigma: float = 1.0

    def __post_init__(self) -> None:
        if not (np.isfinite(self.mu) and 0 < self.sigma < np.inf):
            raise ValueError(f"a prior needs a finite mu and a positive sigma, not {self}")


@dataclass(frozen=True, eq=False)
class Param:
    """One positive hyperparameter, in the user's units.

    The same `Param` in two places ties them, and `param * 2` is tied at twice its value.

    Parameters
    ----------
    value : float or one float an input, optional
        Where tuning starts. Unset, it starts from the data's scales.
    fixed : bool
        Keep the value, whatever the tuning.
    bounds : (low, high), optional
        Limits on the search. None for either keeps the default, which is far from the start.
    prior : LogNormal, optional
        Samplers draw under it, and optimisers add its log density to their objective.
    """

    value: float | Sequence[float] | Floats | None = None
    fixed: bool = False
    bounds: tuple[float | None, float | None] | None = None
    prior: LogNormal | None = None

    def __post_init__(self) -> None:
        low, high = self.limits
        if not 0 <= low < high:
            raise ValueError(f"bounds must be (low, high) with 0 ≤ low < high, not {self.bounds}")
        if not isinstance(self.prior, LogNormal | None):
            raise ValueError(f"prior must be a kriglet.LogNormal, not {self.prior!r}")
        if self.value is None:
            if self.fixed:
                raise ValueError("a fixed Param needs a value")
            return
        value = np.asarray(self.value, dtype=float)
        if not np.all(np.isfinite(value) & (value >= 0)):
            raise ValueError(f"a hyperparameter must be finite and positive, not {self.value}")
        if np.any(value < low) or np.any(value > high):
            raise ValueError(f"the value {self.value} lies outside its bounds {self.bounds}")

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.bounds or (None, None)
        return low or 0.0, np.inf if high is None else high

    def __mul__(self, factor: float) -> "Multiple":
        return Multiple(self, factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Multiple":
        return Multiple(self, 1 / divisor)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Identity is the tie, and `sklearn.clone` copies each argument separately.
        return self


@dataclass(frozen=True)
class Multiple:
    """A hyperparameter that is always `factor` times another."""

    param: Param
    factor: float

    def __post_init__(self) -> None:
        if not 0 < self.factor < np.inf:
            raise ValueError(f"a Param can only be scaled by a positive number, not {self.factor}")


def around(median: float, log_sd: float = 1.2) -> Param:
    """A hyperparameter with a log-normal prior, which starts at its median."""
    return Param(median, prior=LogNormal(np.log(median), log_sd))


# Before tuning: a Param, a starting value or None, or a list with one of those an input.
# After tuning: a float or an array.
Setting = Any
