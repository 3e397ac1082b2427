"""The encoded table with each number rescaled by itself."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from kriglet.encoding.blanks import BlankFiller
from kriglet.gp.maps.features import Feature
from kriglet.gp.maps.ground import Ground
from kriglet.gp.maps.ramp import Logarithm, Ramp
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class View(Cached):
    """Columns: the inputs, an indicator for each blank-prone one, the `features`, then any place.

    Attributes
    ----------
    ramps : the map of each of the filler's numeric columns; category codes pass through.
    ground : for a map. Its frame stands in for the coordinates among the inputs too.
    """

    filler: BlankFiller
    ramps: tuple[Ramp | Logarithm, ...]
    features: tuple[Feature, ...] = ()
    ground: Ground | None = None

    @cached_property
    def varying(self) -> Ints:
        """The positions of the numbers that are not constant."""
        return self.filler.numeric[[ramp.varies for ramp in self.ramps]]

    def slope(self, column: int | None) -> float:
        """What a unit of one numeric input becomes."""
        return self.ramps[self.filler.numeric.tolist().index(column)].slope

    def placed(self, kind: type[Kind], inputs: int) -> dict[int, Kind]:
        """The features of one kind by their columns, for a table of so many inputs."""
        placed = enumerate(self.features, start=inputs + len(self.filler.flagged))
        return {position: feature for position, feature in placed if isinstance(feature, kind)}

    def places(self, inputs: int) -> tuple[int, ...]:
        first = inputs + len(self.filler.flagged) + len(self.features)
        return tuple(range(first, first + (self.ground.axes.shape[1] if self.ground else 0)))

    def __call__(self, matrix: Floats) -> Floats:
        filled = self.filler.fill(matrix)
        further = [feature(filled[:, feature.column]) for feature in self.features]
        X = np.column_stack([filled, self.filler.indicators(matrix), *further])
        if self.ground:
            X = np.hstack([X, self.ground(filled)])
            X[:, self.ground.columns] = self.ground.points(filled)[:, :2]
        (origins, slopes, heights), bent = self._lines
        inputs = X[:, : len(origins)]
        inputs -= origins
        inputs *= slopes
        inputs += heights
        for column, ramp in bent:
            X[:, column] = ramp(X[:, column])
        return X

    @cached_property
    def _lines(self) -> tuple[Floats, list[tuple[int, Ramp | Logarithm]]]:
        """The straight ramps as a line for each column, to be applied at once, and the others."""
        lines, bent = np.tile([[0.0], [1.0], [0.0]], self.filler.numeric.max(initial=-1) + 1), []
        for column, ramp in zip(self.filler.numeric.tolist(), self.ramps, strict=True):
            if isinstance(ramp, Ramp) and len(ramp.knots) == 2:
                lines[:, column] = ramp.knots[0], ramp.slope, ramp.heights[0]
            else:
                bent.append((column, ramp))
        return lines, bent
