"""Kernels that fall with the scaled distance between two rows."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np

from kriglet.gp.kernels import compiled
from kriglet.gp.kernels.base import Kernel, Pullback, is_per_input, spreads
from kriglet.gp.kernels.pairs import Pairs
from kriglet.gp.kernels.params import Setting
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.buffers import scratch
from kriglet.runtime.caching import Cached

# The cap on a gap in a number, whose square is still finite.
_LARGEST = 1e150
# The columns, the largest gap in each, and whether gaps are squared.
_Gaps = tuple[Ints, Floats, bool]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Stationary(Kernel, Cached):
    """`amplitude² · profile(Σ ((x − x′) / length_scale)²)`. A subclass gives `profile`.

    Parameters
    ----------
    amplitude : float or Param, optional
        The function's prior sd, in the response's units.
    length_scale : float or Param, or a list with one of those an input, optional
        In the inputs' units.
    ard : bool
        Tune a length scale for each input.
    """

    hyperparameters = ("amplitude", "length_scale")
    power: ClassVar[int] = 2

    amplitude: Setting = None
    length_scale: Setting = None
    ard: bool = False
    # Positions of inputs that hold category codes, between which every gap is 0 or 1.
    codes: tuple[int, ...] = field(default=(), repr=False)

    def profile(self, distance: Floats) -> tuple[Floats, Floats]:
        """The correlation at each squared distance, and its derivative there."""
        raise NotImplementedError

    @property
    def code_columns(self) -> tuple[int, ...]:
        return self.codes

    def typical(self, X: Floats, spread: float) -> dict[str, float | Floats]:
        scales = spreads(X) * X.shape[1] ** (1 / self.power)
        if is_per_input(self.ard, self.length_scale):
            return {"amplitude": spread, "length_scale": scales}
        return {
            "amplitude": spread,
            "length_scale": np.mean(scales**self.power) ** (1 / self.power),
        }

    def evaluate(self, pairs: Pairs) -> tuple[Floats, Pullback]:
        if pairs.width not in self._by_width:
            self._by_width[pairs.width] = self._gaps_and_rates(pairs.width)
        gaps, rates = self._by_width[pairs.width]
        values, slopes = self.profile(pairs.distances(*gaps, rates))
        values *= self.amplitude**2

        def pullback(weights: Floats) -> Floats:
            by_column = (
                -self.power * self.amplitude**2 * rates * pairs.contract(*gaps, weights, slopes)
            )
            by_scale = by_column if np.ndim(self.length_scale) else [by_column.sum()]
            return np.concatenate([[2 * (weights @ values)], by_scale])

        return values, pullback

    def diagonal(self, X: Floats) -> Floats:
        return np.full(len(X), self._variance)

    def _gaps_and_rates(self, width: int) -> tuple[_Gaps, Floats]:
        """How `Pairs` is to measure gaps among so many inputs, and the weight of each."""
        columns = self.active(width)
        rates = np.full(len(columns), 1 / np.power(self.length_scale, float(self.power)))
        return (columns, _caps(tuple(self.codes), width)[columns], self.power == 2), rates

    @cached_property
    def _by_width(self) -> dict[int, tuple[_Gaps, Floats]]:
        return {}

    @cached_property
    def _variance(self) -> float:
        return float(self.amplitude**2 * self.profile(np.zeros(1))[0][0])

    def variogram(self, center: Floats, steps: Floats) -> Floats:
        columns, losses = self.active(len(center)), np.zeros(steps.shape)
        gaps = np.minimum(steps, _caps(tuple(self.codes), len(center))[:, None])[columns]
        distances = (gaps / np.reshape(self.length_scale, (-1, 1))) ** self.power
        correlations = self.profile(np.r_[0.0, distances.ravel()])[0]
        losses[columns] = (correlations[0] - correlations[1:]).reshape(gaps.shape)
        return self.amplitude**2 * losses


class SquaredExponential(Stationary):
    """`amplitude² · exp(−½ Σ ((x − x′) / length_scale)²)`, for very smooth functions."""

    def profile(self, distance: Floats) -> tuple[Floats, Floats]:
        return _exponential(distance, 0.5)


class Exponential(Stationary):
    """`amplitude² · exp(−Σ |x − x′| / length_scale)`, for steps and kinks along the inputs."""

    power = 1

    def profile(self, distance: Floats) -> tuple[Floats, Floats]:
        return _exponential(distance, 1.0)


@dataclass(frozen=True, eq=False, repr=False)
class Matern(Stationary):
    """The Matérn kernel on the scaled Euclidean distance.

    Parameters
    ----------
    nu : {0.5, 1.5, 2.5}
        Smoothness: the function has no, one or two derivatives.
    """

    nu: float = 2.5

    def __post_init__(self) -> None:
        if self.nu not in (0.5, 1.5, 2.5):
            raise ValueError(f"nu must be 0.5, 1.5 or 2.5, not {self.nu}; ∞ is SquaredExponential")

    def profile(self, distance: Floats) -> tuple[Floats, Floats]:
        values, slopes = scratch(len(distance)), scratch(len(distance))
        compiled.matern(distance, int(2 * self.nu), values, slopes)
        return values, slopes


@lru_cache(maxsize=256)
def _caps(codes: tuple[int, ...], width: int) -> Floats:
    """The largest gap in each input."""
    caps = np.full(width, _LARGEST)
    caps[list(codes)] = 1.0
    return caps


def _exponential(distance: Floats, rate: float) -> tuple[Floats, Floats]:
    values, slopes = scratch(len(distance)), scratch(len(distance))
    compiled.exponential(distance, rate, values, slopes)
    return values, slopes
