"""What one factor can be set to. In a matrix of settings a category stands as its code."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from kriglet.encoding.text.labels import match_labels, tidy
from kriglet.runtime.arrays import Bools, Floats

# A real range is rounded to a power of ten that leaves it at least this many settings.
_FEWEST_SETTINGS = 200
_LOG_DIGITS = 3


@dataclass(frozen=True, eq=False)
class Number:
    """A quantity: real, or in steps from `low`, or one of some `listed` values, which ascend."""

    name: str
    low: float
    high: float
    is_log: bool = False
    step: float | None = None
    listed: Floats | None = None

    @classmethod
    def among(cls, name: str, values: Floats) -> Self:
        """Values such as 0.1, 1, 10 and 100 are taken to be on a logarithmic scale."""
        listed = np.unique(values)
        low, middle, high = map(float, np.quantile(listed, [0, 0.5, 1]))
        if not high > 10 * low > 0:
            return cls(name, low, high, listed=listed)
        geometric_mean, mean = math.sqrt(low * high), (low + high) / 2
        return cls(name, low, high, is_log=middle < (geometric_mean + mean) / 2, listed=listed)

    @property
    def count(self) -> float:
        """How many values there are; infinite for a real range."""
        if self.listed is not None:
            return len(self.listed)
        return round((self.high - self.low) / self.step) + 1 if self.step else math.inf

    @property
    def resolution(self) -> float:
        """The gap between neighbouring settings, on a linear scale."""
        width = self.high - self.low
        if self.count < math.inf:
            return width / max(self.count - 1, 1)
        return 10.0 ** math.floor(math.log10(width / _FEWEST_SETTINGS))

    def scaled(self, values: Floats) -> Floats:
        """The values on a scale that runs from 0 at `low` to 1 at `high`."""
        if self.is_log:
            # A control at zero lies a little below the lowest dose.
            positive = np.where(values > 0, values, self.low / 10)
            return np.log(positive / self.low) / math.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low or 1.0)

    def unscaled(self, shares: Floats) -> Floats:
        if self.is_log:
            return self.low * (self.high / self.low) ** shares
        return self.low + shares * (self.high - self.low)

    def at(self, shares: Floats) -> Floats:
        """The settings at some shares of the way through all of them."""
        if self.count == math.inf:
            return self.rounded(self.unscaled(shares))
        places = np.minimum(np.floor(shares * self.count), self.count - 1)
        if self.listed is not None:
            return self.listed[places.astype(int)]
        return self.rounded(self.low + places * self.resolution)

    def rounded(self, values: Floats) -> Floats:
        """The nearest values that a person can set."""
        if self.listed is not None:
            midpoints = (self.listed[1:] + self.listed[:-1]) / 2
            return self.listed[np.searchsorted(midpoints, values)]
        inside = np.clip(values, self.low, self.high)
        if self.step:
            return self.cleaned(self.low + self.step * np.round((inside - self.low) / self.step))
        if self.is_log and self.high > 2 * self.low:
            near = _to_digits(inside, _LOG_DIGITS)
        else:
            near = self.cleaned(self.resolution * np.round(inside / self.resolution))
        return np.clip(near, self.low, self.high)

    def cleaned(self, values: Floats) -> Floats:
        """The values without floating-point error, as in 0.30000000000000004."""
        largest = max(-self.low, self.high) or 1
        decimals = 12 - math.floor(math.log10(largest))
        return np.round(values, decimals) + 0.0  # never −0

    def covers(self, values: Floats) -> Bools:
        return (self.low <= values) & (values <= self.high)

    def spanning(self, cells: pd.Series) -> "Number":
        """A real range that takes in some runs too, short of an outlier that is far outside."""
        values = self.encode(cells)
        values = values[values > (0 if self.is_log else -np.inf)]
        bulk = np.quantile(values, [0.05, 0.95]) if len(values) else values
        is_near = abs(self.scaled(values) - 0.5) < 1.5  # within the range's width of its ends
        ends = np.r_[self.low, self.high, bulk, values[is_near]]
        return Number(self.name, ends.min(), ends.max(), self.is_log)

    def encode(self, cells: pd.Series) -> Floats:
        return numbers_in(cells)

    def decode(self, values: Floats) -> np.ndarray:
        ends = [self.low, self.step or 0.5] if self.listed is None else self.listed
        is_whole = np.all(np.mod(ends, 1) == 0) and np.all(values % 1 == 0)
        return values.astype(int) if is_whole and np.all(abs(values) < 2**53) else values


@dataclass(frozen=True, eq=False)
class Category:
    """One of some `levels`, which have no order."""

    name: str
    levels: tuple[Any, ...]

    @property
    def count(self) -> int:
        return len(self.levels)

    def scaled(self, values: Floats) -> Floats:
        return values

    def at(self, shares: Floats) -> Floats:
        return np.minimum(np.floor(shares * self.count), self.count - 1)

    def covers(self, values: Floats) -> Bools:
        return values < self.count

    def spanning(self, cells: pd.Series) -> Self:
        """With further levels for the labels that only some runs have."""
        others = map(_label, cells[np.isnan(self.encode(cells))])
        return replace(self, levels=(*self.levels, *dict.fromkeys(filter(None, others))))

    def encode(self, cells: pd.Series) -> Floats:
        """Each cell's code, however it is spelled; NaN if it is none of the levels."""
        codes = {_label(level): code for code, level in enumerate(self.levels)}
        places, distinct = pd.factorize(cells, use_na_sentinel=False)
        meant = match_labels(map(_label, distinct), list(codes))
        return np.array([codes.get(label, np.nan) for label in meant], dtype=float)[places]

    def decode(self, values: Floats) -> list[Any]:
        return [self.levels[code] for code in values.astype(int)]


Factor = Number | Category


def scaled(factors: Sequence[Factor], settings: Floats) -> Floats:
    """Settings with every number on its scale from 0 to 1."""
    columns = zip(factors, settings.T, strict=True)
    return np.column_stack([factor.scaled(values) for factor, values in columns])


def encoded(factors: Sequence[Factor], table: pd.DataFrame) -> Floats:
    return np.column_stack([factor.encode(table[factor.name]) for factor in factors])


def decoded(factors: Sequence[Factor], settings: Floats) -> dict[str, Any]:
    columns = zip(factors, settings.T, strict=True)
    return {factor.name: factor.decode(values) for factor, values in columns}


def columns_by_name(factors: Sequence[Factor], settings: Floats) -> dict[str, Floats]:
    return {factor.name: values for factor, values in zip(factors, settings.T, strict=True)}


def every_value(factor: Factor) -> Floats:
    """Of a factor that is not a real range."""
    return factor.at((np.arange(factor.count) + 0.5) / factor.count)


def are_categories(factors: Sequence[Factor]) -> Bools:
    return np.array([isinstance(factor, Category) for factor in factors])


def numbers_in(cells: pd.Series, advice: str = "correct it, or make it blank") -> Floats:
    """A column's numbers, with NaN for a blank. Anything else is an error."""
    values = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    for row, cell in cells[~np.isfinite(values)].items():
        if _label(cell):
            raise ValueError(
                f"column {cells.name!r} holds {cell!r} in the row with index {row}, "
                f"which is not a finite number; {advice}"
            )
    return values


def _label(cell: Any) -> str:
    return "" if pd.isna(cell) else tidy(str(cell))


def _to_digits(values: Floats, digits: int) -> Floats:
    places = digits - 1 - np.floor(np.log10(values))
    up, down = 10.0 ** np.maximum(places, 0), 10.0 ** np.maximum(-places, 0)
    return np.round(values * up / down) * down / up
