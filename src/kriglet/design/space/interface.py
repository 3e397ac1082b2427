"""What a batch asks of a space."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from kriglet.design.space.factors import Factor
from kriglet.runtime.arrays import Floats

# Scores a matrix of settings. Higher is better, and −∞ rules a setting out.
Merit = Callable[[Floats], Floats]


class SpaceSearch(Protocol):
    def best(self, merit: Merit) -> Floats | None:
        """The setting of most merit; None if all are ruled out. Merit only falls between calls."""


class Space(Protocol):
    @property
    def factors(self) -> Sequence[Factor]: ...

    def search(self, rng: np.random.Generator, leads: Floats) -> SpaceSearch:
        """A search, which may also look closely around the `leads`, if there are any."""

    def holding(self, places: Sequence[int], setting: Floats) -> "Space":
        """The part of the space in which some factors are as they are in a setting."""

    def roomy(self, places: Sequence[int], count: int) -> "Space":
        """The part in which holding those factors is not known to leave under `count` settings."""
