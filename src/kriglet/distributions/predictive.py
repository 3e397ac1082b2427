"""What every predictive distribution offers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from kriglet.distributions.roots import first_reached
from kriglet.runtime.arrays import Floats, Ints, blocks

Bounds = tuple[float, float]
UNBOUNDED: Bounds = -np.inf, np.inf

LEAST_LEVEL = 1e-15
_ROOTS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Predictive:
    """What `predict_distribution` returns: a distribution for each row, in the response's units."""

    # A subclass names here its fields that hold one entry a row. It gives `mean`, `sd`, `cdf`,
    # `log_density` and `quantiles`; and `below`, if single values have mass.
    per_row: ClassVar[tuple[str, ...]]

    @cached_property
    def mean(self) -> Floats:
        """The expected response of each row."""
        raise NotImplementedError

    @cached_property
    def sd(self) -> Floats:
        """The standard deviation of each row's response."""
        raise NotImplementedError

    def cdf(self, value: ArrayLike) -> Floats:
        """The chance that the response is at most `value`: one number, or one a row."""
        raise NotImplementedError

    def below(self, value: ArrayLike) -> Floats:
        """The chance that the response is strictly less than `value`."""
        return self.cdf(value)

    def log_density(self, value: ArrayLike) -> Floats:
        """The log density at `value`, per unit of the response.

        For a count, a binary response, an exact zero or a bound it is the log probability.
        """
        raise NotImplementedError

    def quantiles(self, levels: Floats) -> Floats:
        """The quantile at each entry of a matrix of levels, which has one row or one for each."""
        raise NotImplementedError

    def draws(self, levels: Floats) -> Floats:
        """Draws, from uniform `levels` with a row for each row. They rise with the level.

        They are the quantiles, except that a tail stops where the mean and the sd do.
        """
        return self.quantiles(np.clip(levels, LEAST_LEVEL, 1 - LEAST_LEVEL))

    def quantile(self, q: ArrayLike) -> Floats:
        """The value that the response does not exceed with chance `q`.

        One level gives one value a row; a list of levels gives a column for each.
        """
        levels = np.asarray(q, dtype=float)
        if not np.all((levels >= 0) & (levels <= 1)):
            raise ValueError(f"q must lie between 0 and 1, not {levels}")
        values = self.quantiles(levels.reshape(1, -1))
        return values if levels.ndim else values[:, 0]

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """The central interval that holds the response with at least the chance `level`."""
        if not 0 < level < 1:
            raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95, not {level}")
        lower, upper = self.quantiles(np.array([[(1 - level) / 2, (1 + level) / 2]])).T.copy()
        return lower, upper

    def pit(self, value: ArrayLike, side: ArrayLike = 0) -> Floats:
        """Each value's place in its distribution, which is uniform if the model is right.

        A value with mass of its own, or censored on a `side`, gets a place drawn from that mass.
        """
        low = np.where(np.less(side, 0), 0.0, self.below(value))
        high = np.where(np.greater(side, 0), 1.0, self.cdf(value))
        return low + np.random.default_rng(0).uniform(size=len(self)) * (high - low)

    def log_censored(self, value: Floats, side: Floats) -> Floats:
        """The log density where `side` is 0; the log mass below (−1) or above (+1) elsewhere."""
        density = self.log_density(value)
        if not side.any():
            return density
        beyond = np.where(side < 0, self.cdf(value), 1 - self.below(value))
        return np.where(side == 0, density, np.log(np.maximum(beyond, 1e-16)))

    def __len__(self) -> int:
        return len(getattr(self, self.per_row[0]))

    def take(self, rows: Ints | slice) -> Self:
        """The distributions of some of the rows."""
        parts: dict[str, Any] = {name: getattr(self, name) for name in self.per_row}
        for name, part in parts.items():
            parts[name] = part.take(rows) if isinstance(part, Predictive) else part[rows]
        return replace(self, **parts)

    @staticmethod
    def concatenate(blocks: Sequence["Predictive"]) -> "Predictive":
        """The rows of several predictions by one model."""
        blocks = [block._like(blocks) for block in blocks]
        joined: dict[str, Any] = {}
        for name in blocks[0].per_row:
            parts = [getattr(block, name) for block in blocks]
            is_nested = isinstance(parts[0], Predictive)
            joined[name] = Predictive.concatenate(parts) if is_nested else np.concatenate(parts)
        return replace(blocks[0], **joined)

    def _like(self, blocks: Sequence[Any]) -> "Predictive":
        """The same distributions, in a form that all the blocks can share."""
        return self

    def _bracket(self, levels: Floats) -> tuple[Floats, Floats]:
        """Matrices of values on either side of the quantiles, which may be quicker to find."""
        quantiles = self.quantiles(levels)
        return quantiles, quantiles

    def _inverted(self, levels: Floats, is_whole: bool = False) -> Floats:
        """Quantiles from the cdf, wherever the bracket does not settle them."""
        lows, highs = self._bracket(levels)
        is_open = (lows < highs) & np.isfinite(lows) & np.isfinite(highs) & (levels < 1)
        rows, columns = np.nonzero(is_open)
        values = np.where(levels > 0, highs, lows)
        for block in blocks(len(rows), _ROOTS_AT_ONCE):
            at = rows[block], columns[block]
            own, level = self.take(at[0]), np.broadcast_to(levels, lows.shape)[at]
            values[at] = first_reached(own.cdf, level, lows[at], highs[at], 0.5 * is_whole)
        return np.floor(values) if is_whole else values
