"""Further columns for a kernel, each made from one input."""

from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class Cycle:
    """A date, counted in periods of so many days."""

    column: int
    period: float

    def __call__(self, days: Floats) -> Floats:
        return days / self.period


@dataclass(frozen=True)
class CalendarDay:
    """A code for the month and the day of a date, the same in every year."""

    column: int

    def __call__(self, days: Floats) -> Floats:
        dates = np.floor(days).astype("datetime64[D]")
        months = dates.astype("datetime64[M]")
        return 31.0 * (months.astype(int) % 12) + (dates - months).astype(int)


@dataclass(frozen=True)
class Departure:
    """Zero at the one `value` that training saw, and nearing ±1 a `step` or more away from it."""

    column: int
    value: float
    step: float

    def __call__(self, values: Floats) -> Floats:
        return np.tanh((values - self.value) / self.step)


Feature = Cycle | CalendarDay | Departure
