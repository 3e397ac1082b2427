"""The encoded table with each number rescaled by itself."""

from dataclasses import dataclass

import numpy as np

from kriglet.encoding.blanks import BlankFiller
from kriglet.gp.maps.features import Feature
from kriglet.gp.maps.ramp import Logarithm, Ramp
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class View:
    """Columns: the inputs, an indicator for each blank-prone one, then the `features`.

    Attributes
    ----------
    ramps : the map of each of the filler's numeric columns; category codes pass through.
    """

    filler: BlankFiller
    ramps: tuple[Ramp | Logarithm, ...]
    features: tuple[Feature, ...] = ()

    @property
    def varying(self) -> Ints:
        """The positions of the numbers that are not constant."""
        return self.filler.numeric[[ramp.varies for ramp in self.ramps]]

    def positions(self, kind: type, inputs: int) -> tuple[int, ...]:
        """Where the features of one kind lie among the columns, for a table of so many inputs."""
        placed = enumerate(self.features, start=inputs + len(self.filler.flagged))
        return tuple(position for position, feature in placed if isinstance(feature, kind))

    def __call__(self, matrix: Floats) -> Floats:
        filled = self.filler.fill(matrix)
        further = [feature(filled[:, feature.column]) for feature in self.features]
        X = np.column_stack([filled, self.filler.indicators(matrix), *further])
        for column, ramp in zip(self.filler.numeric, self.ramps, strict=True):
            X[:, column] = ramp(X[:, column])
        return X
