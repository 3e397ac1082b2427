"""The values that a response can take, and the kind of response that they make it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kriglet.distributions.predictive import Bounds
from kriglet.runtime.arrays import Bools, Floats

# Each kind, as a sentence names it.
KINDS = {
    "real": "a real number",
    "amount": "an amount, which is never negative",
    "count": "a count, in whole numbers",
    "proportion": "a proportion",
    "binary": "binary: a prediction is the chance of 1, True or Yes",
}
# A bound so many times the size of any response can never matter, and would swamp their digits.
_OUT_OF_REACH = 1e9


@dataclass(frozen=True)
class Support:
    """The numbers from `low` to `high`, or just the whole ones among them."""

    low: float = -np.inf
    high: float = np.inf
    is_whole: bool = False

    @classmethod
    def of(
        cls,
        y: Floats,
        kind: str = "auto",
        bounds: Bounds | None = None,
        is_measured: bool = False,
        has_exposure: bool = False,
    ) -> Self:
        """The narrowest support that suits the responses `y`, and what the user has said of them.

        Parameters
        ----------
        kind, bounds : as `response=` and `bounds=` state them. Both hold.
        is_measured : whether errors or limits were described, as only a measurement's can be.
        has_exposure : whether the responses grow with an exposure, and so have no upper bound.
        """
        top = 1.0 if y.max() <= 1 else 100.0
        if kind == "auto" and not bounds:
            if y.min() < 0 or not np.ptp(y):
                return cls()
            is_whole = not is_measured and bool(np.all(y % 1 == 0))
            is_binary = is_whole and top == 1
            stops_at_top = y.max() == top and np.sum(y == top) > 1 and not has_exposure
            return cls(0.0, top if is_binary or stops_at_top else np.inf, is_whole)
        natural = {
            "amount": cls(0.0),
            "count": cls(0.0, is_whole=True),
            "proportion": cls(0.0, 100.0 if bounds and 1 < bounds[1] < np.inf else top),
            "binary": cls(0.0, 1.0, is_whole=True),
        }.get(kind, cls())
        return natural.within(_in_reach(bounds, y)) if bounds else natural

    @property
    def bounds(self) -> Bounds:
        return self.low, self.high

    @property
    def kind(self) -> str:
        """The value of `response=` that names it."""
        if self.is_whole:
            return "binary" if self.is_binary else "count"
        if self.bounds in ((0, 1), (0, 100)):
            return "proportion"
        return "amount" if self.bounds == (0, np.inf) else "real"

    @property
    def is_binary(self) -> bool:
        return self.is_whole and self.bounds == (0, 1)

    def within(self, bounds: Bounds) -> Self:
        low, high = max(self.low, bounds[0]), min(self.high, bounds[1])
        if self.is_whole:
            low, high = float(np.ceil(low)), float(np.floor(high))
        return replace(self, low=low, high=high)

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


def _in_reach(bounds: Bounds, y: Floats) -> Bounds:
    (low, high), reach = bounds, _OUT_OF_REACH * (float(abs(y).max()) or 1.0)
    return -np.inf if low < -reach else low, np.inf if high > reach else high
