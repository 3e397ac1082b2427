"""Further columns for a kernel, each made from one input or a few."""

from dataclasses import dataclass

import numpy as np

from kriglet.encoding.days import on_the_clock
from kriglet.gp.inputs.off_sale import OffSale
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.rows import cell_hashes

# A float holds so many bits fewer than a hash.
_SPARE_BITS = np.uint64(12)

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


@dataclass(frozen=True)
class Group:
    """A code for each combination of values in some inputs, which `column` lists."""

    column: Ints

    def __call__(self, values: Floats) -> Floats:
        return (cell_hashes(values).sum(axis=1) >> _SPARE_BITS).astype(float)


Feature = Cycle | Occasions | Departure | OffSale | Group
