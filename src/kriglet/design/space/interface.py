"""What a batch asks of a space."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from kriglet.design.space.factors import Factor
from kriglet.runtime.arrays import Floats

# Scores a matrix of settings. Higher is better, and −∞ rules a setting out.
Criterion = Callable[[Floats], Floats]


class SpaceSearch(Protocol):
    def best(self, criterion: Criterion) -> Floats | None:
        """The highest-scoring setting; None if all are ruled out. Scores fall between calls."""


class Space(Protocol):
    @property
    def factors(self) -> Sequence[Factor]: ...

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """At most so many settings, spread evenly over the space. `count` is a power of two."""

    def search(self, rng: np.random.Generator, starts: Floats) -> SpaceSearch:
        """A search, which may also look closely around the `starts`, if there are any."""

    def holding(self, places: Sequence[int], setting: Floats) -> "Space":
        """The part of the space in which some factors are as they are in a setting."""

    def with_room_for(self, places: Sequence[int], count: int) -> "Space":
        """The part in which holding those factors is not known to leave under `count` settings."""
