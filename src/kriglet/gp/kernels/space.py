"""Hyperparameters as the vector θ of logarithms that a tuner moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kriglet.gp.kernels.params import Multiple, Param, Setting
from kriglet.runtime.arrays import Floats, sum_by

# Default bounds, as a factor either side of the typical value or the start.
_REACH = 1e5


@dataclass(frozen=True)
class Slot:
    """A place for a hyperparameter: what the user put there, and the value that the data suggests.

    `is_size` marks those in the response's units, which scale the error bars together.
    """

    name: str
    setting: Setting
    typical: float | Floats
    is_size: bool = False

    def entries(self) -> list["Slot"]:
        """Itself; or, for a list that holds more than numbers, a slot for each input."""
        if np.ndim(self.setting) != 1 or np.asarray(self.setting).dtype != object:
            return [self]
        if np.shape(self.setting) != np.shape(self.typical):
            raise _wrong_length(self, len(self.setting))
        return [
            replace(self, name=f"{self.name}[{at}]", setting=setting, typical=typical)
            for at, (setting, typical) in enumerate(
                zip(self.setting, np.ravel(self.typical), strict=True)
            )
        ]


class ThetaSpace:
    """The free hyperparameters among some slots. Tied slots share their entries of θ.

    Attributes
    ----------
    start, lower, upper : θ's first value and its bounds.
    has_stated_lower, has_stated_upper : which of those bounds a `Param` gave.
    prior_mean, prior_sd : a normal prior on θ; the sd is infinite where none was given.
    """

    def __init__(self, slots: Sequence[Slot], all_fixed: bool = False) -> None:
        self.names: list[str] = []
        self._entries: list[Floats] = []
        self._shapes = [np.shape(slot.typical) for slot in slots]
        placed: dict[Param, np.ndarray] = {}
        positions, factors = [], []
        for slot in (entry for whole in slots for entry in whole.entries()):
            param, factor = _unwrap(slot.setting)
            value = _initial_value(slot, param, factor)
            if param.fixed or all_fixed:
                if not slot.is_size and np.any(value == 0):
                    raise ValueError(f"{slot.name} must be positive, not 0")
                positions.append(np.full(value.size, -1))
                factors.append(factor * value.ravel())
            else:
                if param not in placed:
                    placed[param] = self._add(slot, param, value.ravel(), factor)
                if placed[param].size != value.size:
                    raise ValueError(f"{slot.name} is tied to a Param of another length")
                positions.append(placed[param])
                factors.append(np.full(value.size, factor))
        self._positions = np.concatenate(positions)
        self._factors = np.concatenate(factors)
        table = np.hstack([np.empty((8, 0)), *self._entries])
        self.start, self.lower, self.upper, self.prior_mean, self.prior_sd = table[:5]
        self.is_size, self.has_stated_lower, self.has_stated_upper = table[5:].astype(bool)

    def values(self, theta: Floats) -> list[float | Floats]:
        """Each slot's value at θ."""
        # A fixed slot has position −1, which finds the appended zero.
        flat = self._factors * np.exp(np.append(theta, 0.0)[self._positions])
        values: list[float | Floats] = []
        end = 0
        for shape in self._shapes:
            begin, end = end, end + (shape[0] if shape else 1)
            values.append(flat[begin:end] if shape else float(flat[begin]))
        return values

    def as_matrix(self) -> tuple[Floats, Floats]:
        """For many θ at once: all the slots' values in turn are `factors · exp(θ · matrix)`."""
        return self._factors, np.equal.outer(np.arange(len(self.start)), self._positions) * 1.0

    def gather(self, gradient: Floats) -> Floats:
        """A gradient in the slots' logarithms, as a gradient in θ."""
        return sum_by(self._positions + 1, gradient, len(self.start) + 1)[1:]

    def _add(self, slot: Slot, param: Param, value: Floats, factor: float) -> np.ndarray:
        typical = np.broadcast_to(slot.typical, value.shape) / factor
        value = np.where(value > 0, value, typical / _REACH)
        low, high = param.limits
        lower = low or np.minimum(typical, value) / _REACH
        upper = high if high < np.inf else np.maximum(typical, value) * _REACH
        mean, sd = (param.prior.mu, param.prior.sigma) if param.prior else (np.log(value), np.inf)
        logs = np.log(value), np.log(lower), np.log(upper)
        flags = slot.is_size, low > 0, high < np.inf
        self._entries.append(np.array(np.broadcast_arrays(*logs, mean, sd, *flags)))
        first = len(self.names)
        indexed = [f"{slot.name}[{entry}]" for entry in range(value.size)]
        self.names += indexed if value.size > 1 else [slot.name]
        return np.arange(first, len(self.names))


def _unwrap(setting: Setting) -> tuple[Param, float]:
    if isinstance(setting, Multiple):
        return setting.param, setting.factor
    return (setting if isinstance(setting, Param) else Param(setting)), 1.0


def _initial_value(slot: Slot, param: Param, factor: float) -> Floats:
    typical = np.asarray(slot.typical, dtype=float) / factor
    if param.value is not None:
        value = np.asarray(param.value, dtype=float)
    else:
        value = np.clip(np.exp(param.prior.mu) if param.prior else typical, *param.limits)
    if value.ndim and value.shape != typical.shape:
        raise _wrong_length(slot, value.size)
    return np.broadcast_to(value, typical.shape)


def _wrong_length(slot: Slot, given: int) -> ValueError:
    needed = np.size(slot.typical) if np.ndim(slot.typical) else "one, not in a list"
    return ValueError(f"{slot.name} has {given} values, but needs {needed}")
