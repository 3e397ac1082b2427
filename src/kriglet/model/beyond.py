"""Rows that lie beyond the data: after a series ends, or in the gaps of a map."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from kriglet.gp.inputs.spatial import embedded
from kriglet.gp.inputs.warps import PiecewiseLinear
from kriglet.model.axes import Axes
from kriglet.model.member import Belief
from kriglet.model.stack import Stack
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached


@dataclass(frozen=True)
class Ahead(Cached):
    """How many steps a row lies after the last of its series in `matrix`, or before the first."""

    axes: Axes
    matrix: Floats
    step: float

    def __call__(self, matrix: Floats) -> Floats:
        first, last = self._ends.take(self.axes.series_of(matrix), axis=1, mode="clip")
        times = matrix[:, self.axes.time]
        return np.fmax(np.maximum(times - last, first - times), 0) / self.step

    def drawn_in(self, matrix: Floats, steps: float) -> Floats:
        """The rows, with any that lie at most so many steps beyond moved to their series' end."""
        first, last = self._ends.take(self.axes.series_of(matrix), axis=1, mode="clip")
        moved, times = matrix.copy(), matrix[:, self.axes.time]
        moved[:, self.axes.time] = np.where(self(matrix) <= steps, times.clip(first, last), times)
        return moved

    @cached_property
    def _ends(self) -> Floats:
        return self.axes.ends(self.matrix)


@dataclass(frozen=True)
class Afield(Cached):
    """How many steps, after the first, a row lies from the nearest place in `matrix`."""

    axes: Axes
    matrix: Floats
    step: float

    def __call__(self, matrix: Floats) -> Floats:
        points, steps = self.points(matrix), np.zeros(len(matrix))
        is_placed = np.isfinite(points).all(axis=1)
        steps[is_placed] = self._tree.query(points[is_placed])[0] / self.step
        return np.maximum(steps - 1, 0)

    def points(self, matrix: Floats) -> Floats:
        return embedded(matrix[:, self.axes.coordinates], self.axes.is_spherical)

    @cached_property
    def _tree(self) -> KDTree:
        points = self.points(self.matrix)
        return KDTree(points[np.isfinite(points).all(axis=1)], balanced_tree=False)


@dataclass(frozen=True)
class Beyond:
    """The stack that did best on rows held out so, which takes over within a step of the data.

    Attributes
    ----------
    growth : the log of a factor on the scale of errors, by the log of one plus the steps.
    rmse, extent : the error on those rows, and how many steps the furthest of them lay.
    correlation : in a panel, that between two series' errors over the same stretch of time.
    """

    steps: Ahead | Afield
    stack: Stack
    growth: PiecewiseLinear
    rmse: float
    extent: float
    correlation: float = 0.0


@dataclass(frozen=True)
class Shares:
    """Which stacks answer for some rows, how far beyond those lie, and how their errors grow."""

    stacks: list[Stack]
    shares: Floats
    steps: Floats
    growth: Floats

    @classmethod
    def of(cls, between: Stack, beyond: tuple[Beyond, ...], matrix: Floats) -> "Shares":
        shares, (furthest, growth) = np.ones((1, len(matrix))), np.zeros((2, len(matrix)))
        for each in beyond:
            steps = each.steps(matrix)
            share, furthest = np.minimum(steps, 1), np.maximum(furthest, steps)
            shares = np.vstack([shares * (1 - share), share])
            own = np.interp(np.log1p(steps), each.growth.knots, each.growth.heights)
            growth += share * (own - growth)
        stacks = [between, *(each.stack for each in beyond)]
        return cls(stacks, shares, furthest, np.exp(growth))

    def mean(self, matrix: Floats) -> Floats:
        mean = np.zeros(len(matrix))
        for stack, rows, share in self._each():
            mean[rows] += share * stack.mean(matrix[rows])
        return mean

    def moments(self, matrix: Floats) -> tuple[Belief, Floats]:
        belief, input_variance = np.zeros((3, len(matrix), 1)), np.zeros(len(matrix))
        for stack, rows, share in self._each():
            own, unsure = stack.moments(matrix[rows])
            belief[:, rows] += share[:, None] * own
            input_variance[rows] += share * unsure
        return Belief(*belief), input_variance

    @property
    def chief(self) -> Stack:
        return self.stacks[int(np.argmax(self.shares.sum(axis=1)))]

    def _each(self) -> Iterator[tuple[Stack, Ints, Floats]]:
        for stack, share in zip(self.stacks, self.shares, strict=True):
            if len(rows := np.flatnonzero(share)):
                yield stack, rows, share[rows]
