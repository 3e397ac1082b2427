"""Further columns for a kernel, each made from one input."""

from dataclasses import dataclass

import numpy as np

from kriglet.encoding.days import on_the_clock
from kriglet.gp.inputs.launch import BeforeLaunch
from kriglet.runtime.arrays import Floats

# How the names start of the occasions on either side of a holiday.
BEFORE, AFTER = "the time before ", "the time after "


@dataclass(frozen=True)
class Cycle:
    """A time, counted in periods of so many days on the clocks of a `zone`."""

    column: int
    period: float
    zone: str = ""

    def __call__(self, days: Floats) -> Floats:
        return on_the_clock(days, self.zone) / self.period


@dataclass(frozen=True)
class Occasions:
    """The position in `names` of what falls on a date, or −1. `days` ascend."""

    column: int
    zone: str
    names: tuple[str, ...]
    days: Floats
    codes: Floats

    def __call__(self, days: Floats) -> Floats:
        dates = np.floor(on_the_clock(days, self.zone))
        at = np.searchsorted(self.days[:-1], dates)
        return np.where(self.days[at] == dates, self.codes[at], -1.0)


@dataclass(frozen=True)
class Departure:
    """Zero at the one `value` that training saw, and nearing ±1 a `step` or more away from it."""

    column: int
    value: float
    step: float

    def __call__(self, values: Floats) -> Floats:
        return np.tanh((values - self.value) / self.step)


Feature = Cycle | Occasions | Departure | BeforeLaunch
