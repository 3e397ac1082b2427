"""The encoded table with each number rescaled by itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeGuard, TypeVar

import numpy as np

from kriglet.encoding.blanks import BlankFiller
from kriglet.gp.inputs.features import Feature
from kriglet.gp.inputs.spatial import SpatialFrame
from kriglet.gp.inputs.warps import PiecewiseLinear, Warp
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class WarpedInputs(Cached):
    """Columns: the inputs, an indicator for each blank-prone one, the `features`, then any place.

    Attributes
    ----------
    warps : the warp of each of the filler's numeric columns; category codes pass through.
    frame : for a map. It replaces the coordinates among the inputs too.
    """

    filler: BlankFiller
    warps: tuple[Warp, ...]
    features: tuple[Feature, ...] = ()
    frame: SpatialFrame | None = None

    @cached_property
    def varying(self) -> Ints:
        """The positions of the numbers that are not constant."""
        return self.filler.numeric[[warp.varies for warp in self.warps]]

    @property
    def warped(self) -> "WarpedInputs":
        return self

    def in_own_units(self, lengths: Floats) -> Floats:
        """NaN for a number that is constant, and for coordinates, which the frame has turned."""
        numeric = self.filler.numeric
        own = lengths[numeric] / [warp.slope or np.nan for warp in self.warps]
        return np.where(np.isin(numeric, self.frame.columns if self.frame else ()), np.nan, own)

    def slope(self, column: int | None) -> float:
        """What a unit of one numeric input becomes."""
        return self.warps[self.filler.numeric.tolist().index(column)].slope

    def placed(self, kind: type[Kind], inputs: int) -> dict[int, Kind]:
        """The features of one kind by their columns, for a table of so many inputs."""
        placed = enumerate(self.features, start=inputs + len(self.filler.flagged))
        return {position: feature for position, feature in placed if isinstance(feature, kind)}

    def places(self, inputs: int) -> tuple[int, ...]:
        first = inputs + len(self.filler.flagged) + len(self.features)
        return tuple(range(first, first + (self.frame.axes.shape[1] if self.frame else 0)))

    def __call__(self, matrix: Floats) -> Floats:
        filled = self.filler.fill(matrix)
        further = [feature(filled[:, feature.column])[:, None] for feature in self.features]
        parts = [filled, self.filler.indicators(matrix), *further]
        if self.frame:
            points = self.frame.points(filled)
            X = np.concatenate([*parts, self.frame.stretched(points)], axis=1)
            X[:, self.frame.columns] = points[:, :2]
        else:
            X = np.concatenate(parts, axis=1)
        origins, slopes, heights = self._lines
        inputs = X[:, : len(origins)]
        inputs -= origins
        inputs *= slopes
        inputs += heights
        for columns, warp in self._curves:
            X[:, columns] = warp(X[:, columns])
        return X

    @cached_property
    def _lines(self) -> tuple[Floats, ...]:
        """The straight warps as an origin, a slope and a height for each column."""
        lines = np.tile([[0.0], [1.0], [0.0]], self.filler.numeric.max(initial=-1) + 1)
        for column, warp in zip(self.filler.numeric, self.warps, strict=True):
            if _is_straight(warp):
                lines[:, column] = warp.knots[0], warp.slope, warp.heights[0]
        return tuple(lines)

    @cached_property
    def _curves(self) -> list[tuple[Ints, Callable[[Floats], Floats]]]:
        """The other warps, with those of one kind as a single function of their columns."""
        by_kind: dict[Any, dict[int, Warp]] = {}
        for column, warp in zip(self.filler.numeric, self.warps, strict=True):
            if not _is_straight(warp):
                by_kind.setdefault(type(warp), {})[column] = warp
        return [
            (np.array(list(warps)), kind.side_by_side(list(warps.values())))
            for kind, warps in by_kind.items()
        ]


def _is_straight(warp: Warp) -> TypeGuard[PiecewiseLinear]:
    return isinstance(warp, PiecewiseLinear) and len(warp.knots) == 2
