"""The encoded table with each number rescaled by itself."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from kriglet.encoding.blanks import BlankFiller
from kriglet.gp.inputs.features import Feature
from kriglet.gp.inputs.spatial import SpatialFrame
from kriglet.gp.inputs.warps import Logarithm, PiecewiseLinear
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
    warps: tuple[PiecewiseLinear | Logarithm, ...]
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
        further = [feature(filled[:, feature.column]) for feature in self.features]
        X = np.column_stack([filled, self.filler.indicators(matrix), *further])
        if self.frame:
            X = np.hstack([X, self.frame(filled)])
            X[:, self.frame.columns] = self.frame.points(filled)[:, :2]
        (origins, slopes, heights), bent = self._lines
        inputs = X[:, : len(origins)]
        inputs -= origins
        inputs *= slopes
        inputs += heights
        for column, warp in bent:
            X[:, column] = warp(X[:, column])
        return X

    @cached_property
    def _lines(self) -> tuple[Floats, list[tuple[int, PiecewiseLinear | Logarithm]]]:
        """The straight warps as a line for each column, to be applied at once, and the others."""
        width, bent = self.filler.numeric.max(initial=-1) + 1, []
        lines = np.tile([[0.0], [1.0], [0.0]], width)  # origins, slopes and heights
        for column, warp in zip(self.filler.numeric.tolist(), self.warps, strict=True):
            if isinstance(warp, PiecewiseLinear) and len(warp.knots) == 2:
                lines[:, column] = warp.knots[0], warp.slope, warp.heights[0]
            else:
                bent.append((column, warp))
        return lines, bent
