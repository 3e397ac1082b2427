"""The values that a response can take, judging by the user's options and the values themselves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kriglet.app.models.catalog import Settings
from kriglet.app.tables.labeled import LabeledTable
from kriglet.runtime.arrays import Bools, Floats


@dataclass(frozen=True)
class Support:
    """The numbers from `low` to `high`, or just the whole ones among them."""

    low: float = -np.inf
    high: float = np.inf
    is_whole: bool = False

    @classmethod
    def of(cls, settings: Settings, *tables: LabeledTable) -> Self:
        """What the options state. Failing that, a natural limit counts if a response lies on it."""
        y, kind = np.concatenate([table.y for table in tables]), settings.response
        is_measured = settings.is_noise_free or any(
            table.is_censored or table.noise_sd is not None for table in tables
        )
        looks_counted = y.min() >= 0 and np.ptp(y) > 0 and np.all(y % 1 == 0) and not is_measured
        is_whole = kind in ("count", "binary") or (kind == "auto" and bool(looks_counted))
        top = 1.0 if y.max() <= 1 else 100.0
        low, high = settings.bounds or settings.range_of_kind
        if kind == "proportion" and not settings.bounds:
            high = top
        if kind == "auto" and not settings.bounds and y.min() >= 0 and np.ptp(y) > 0:
            can_stop = tables[0].exposure is None or (is_whole and top == 1)
            high = top if y.max() == top and can_stop else np.inf
            low = 0.0 if y.min() == 0 or is_whole or high == top else -np.inf
        return cls(low, high, is_whole)

    @property
    def kind(self) -> str:
        """The value of `--response` that names it."""
        if self.is_whole:
            return "binary" if self.is_binary else "count"
        if (self.low, self.high) in ((0, 1), (0, 100)):
            return "proportion"
        return "amount" if (self.low, self.high) == (0, np.inf) else "real"

    @property
    def is_binary(self) -> bool:
        return self.is_whole and (self.low, self.high) == (0, 1)

    def holds(self, y: Floats) -> Bools:
        return (self.low <= y) & (y <= self.high) & ((y % 1 == 0) | (not self.is_whole))

    def cells(self, y: Floats, side: Floats) -> tuple[Floats, Floats]:
        """The ends of the stretch of real numbers that each response stands for.

        A whole number stands for all that round to it, and one at a bound, or censored on a `side`,
        for all beyond. Any other stands for itself alone.
        """
        reach = 0.5 * self.is_whole
        return (
            np.where((y <= self.low) | (side < 0), -np.inf, y - reach),
            np.where((y >= self.high) | (side > 0), np.inf, y + reach),
        )

    def nearest(self, values: Floats) -> Floats:
        return np.clip(np.round(values) if self.is_whole else values, self.low, self.high)


def checked_support(settings: Settings, *tables: LabeledTable) -> Support:
    """The tables' support. A response that cannot be what the options say is refused by line."""
    support = Support.of(settings, *tables)
    for table in tables:
        if len(faulty := np.flatnonzero(~support.holds(table.y))):
            first, reading = faulty[0], table.reading
            more = f" (and so on {len(faulty) - 1:,} more)" if len(faulty) > 1 else ""
            raise ValueError(
                f"{_rule(settings, support, table.y[first])}, but {reading.roles.target!r} is "
                f"{table.y[first]:.15g} on line {table.X.index[first]} of {reading.file}{more}"
            )
    return support


def _rule(settings: Settings, support: Support, value: float) -> str:
    """The rule that the value breaks."""
    stated = f"--response {settings.response}"
    if settings.response == "binary":
        return f"{stated} needs 0 and 1, or Yes and No"
    if support.low <= value <= support.high:
        return f"{stated} needs whole numbers"
    limit = f"below {support.low:.15g}" if value < support.low else f"above {support.high:.15g}"
    return f"{'--bounds' if settings.bounds else stated} allows nothing {limit}"
