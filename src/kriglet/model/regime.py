"""What each validation scheme taught, and which of those lessons serve a new row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kriglet.gp.inputs.warps import PiecewiseLinear
from kriglet.model.schemes.interface import Scheme
from kriglet.model.stack import Imputed, Stack
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Regime:
    """The stack that did best under a scheme, and how it erred there.

    Attributes
    ----------
    growth : the log of a factor on the calibrated scale, by `log(1 + distance)`.
    reach, rmse : how far beyond the data its rows were held out, if at all, and the error there.
    correlation : that between the errors of two series at the same horizon.
    """

    scheme: Scheme
    stack: Stack
    growth: PiecewiseLinear | None = None
    reach: float = 0.0
    rmse: float = 0.0
    correlation: float = 0.0

    def log_growth(self, distances: Floats) -> Floats:
        if self.growth is None:
            return np.zeros(len(distances))
        return np.interp(np.log1p(distances), self.growth.knots, self.growth.heights)


@dataclass(frozen=True)
class Routing:
    """Each regime's share of some rows.

    At a distance d in its scheme, a regime takes the share `min(d, 1)` from those before it.

    Attributes
    ----------
    shares, distances : a row for each regime, and a column for each row.
    """

    regimes: tuple[Regime, ...]
    shares: Floats
    distances: Floats

    @classmethod
    def of(cls, regimes: tuple[Regime, ...], matrix: Floats) -> "Routing":
        shape = len(regimes), len(matrix)
        shares, distances = np.ones(shape), np.zeros(shape)
        for at, regime in enumerate(regimes[1:], start=1):
            distances[at] = regime.scheme.distance(matrix)
            shares[at] = np.minimum(distances[at], 1)
            shares[:at] *= 1 - shares[at]
        return cls(regimes, shares, distances)

    def mean(self, matrix: Floats) -> Floats:
        mean = np.zeros(len(matrix))
        for stack, rows, share in self._each():
            mean[rows] += share * stack.mean(matrix[rows])
        return mean

    def take(self, rows: Ints) -> "Routing":
        return Routing(self.regimes, self.shares[:, rows], self.distances[:, rows])

    def moments(self, matrix: Floats) -> Floats:
        """A stack's belief, by moment, row and component."""
        belief = np.zeros((3, len(matrix), self._components))
        for stack, rows, share in self._each():
            belief[:, rows] += share[:, None] * stack.moments(matrix[rows])
        return belief

    def imputed(self, copies: Floats, groups: int) -> Imputed:
        """As a stack gives them."""
        count, size = copies.shape[:2]
        beliefs = np.zeros((groups, 3, size, self._components))
        spreads, means = np.zeros((groups, size)), np.zeros((count, size))
        for stack, rows, share in self._each():
            own = stack.imputed(copies[:, rows], groups)
            beliefs[:, :, rows] += share[:, None] * own.beliefs
            spreads[:, rows] += share * own.spreads
            means[:, rows] += share * own.means
        return Imputed(beliefs, spreads, means)

    @property
    def _components(self) -> int:
        return len(self.regimes[0].stack.component_weights)

    @property
    def log_growth(self) -> Floats:
        each = zip(self.regimes, self.shares, self.distances, strict=True)
        grown = (share * regime.log_growth(far) for regime, share, far in each if regime.growth)
        return sum(grown, np.zeros(self.shares.shape[1]))

    @property
    def series_correlation(self) -> Floats:
        return [regime.correlation for regime in self.regimes] @ self.shares

    @property
    def main_stack(self) -> Stack:
        return self.regimes[int(np.argmax(self.shares.sum(axis=1)))].stack

    def _each(self) -> Iterator[tuple[Stack, Ints | slice, Floats]]:
        for regime, share in zip(self.regimes, self.shares, strict=True):
            if served := np.count_nonzero(share):
                rows = slice(None) if served == len(share) else np.flatnonzero(share)
                yield regime.stack, rows, share[rows]
