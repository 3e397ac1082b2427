"""A batch, chosen one setting at a time, each as if those before it had already been run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy.spatial import KDTree

from kriglet.design import policy
from kriglet.design.space.factors import Category, scaled
from kriglet.design.space.interface import Merit, Space
from kriglet.runtime import progress
from kriglet.runtime.arrays import Bools, Floats

# A rule outranks any gain, whose logarithm is squashed to within this; but it yields if it must.
_RULE = 1000.0
_MOST_PLATES = 6
_SAME_SETTING = 1e-7


class Acquisition(Protocol):
    def __call__(self, X: Floats, /) -> Floats:
        """The logarithm of what a run at each setting is worth."""

    def believing(self, X: Floats, /) -> Self: ...


@dataclass(frozen=True)
class Batch:
    """What a batch is chosen from.

    Attributes
    ----------
    view : turns settings into what the acquisition takes.
    finished : the settings that have a result.
    waiting : those that are under way, which the acquisition has allowed for.
    size : how many settings the batch is to have.
    """

    space: Space
    acquisition: Acquisition
    view: Callable[[Floats], Floats]
    finished: Floats
    waiting: Floats
    size: int

    def choose(self, same: Sequence[int], leads: Floats, rng: np.random.Generator) -> Floats:
        """The settings, in the order of their choice. There are fewer if the space runs out."""
        if not same:
            return self._fill(self.space, [], leads, rng)
        search = self.space.roomy(same, self.size).search(rng, leads)
        plates: list[Floats] = []
        # The best first setting may leave the others no room, as a pure component does.
        while len(plates) < _MOST_PLATES and self.size not in map(self._variety, plates):
            merit = self._merit(self.acquisition, np.vstack([self.waiting, *plates]))
            if (first := search.best(merit)) is None:
                break
            plates.append(self._fill(self.space.holding(same, first), [first], leads, rng))
        return max(plates, key=lambda each: (len(each), self._variety(each)), default=leads[:0])

    def _fill(
        self, space: Space, chosen: list[Floats], leads: Floats, rng: np.random.Generator
    ) -> Floats:
        search, acquisition = space.search(rng, leads), self.acquisition
        while len(chosen) < self.size:
            if chosen:
                acquisition = acquisition.believing(self.view(chosen[-1][None]))
            best = search.best(self._merit(acquisition, np.vstack([self.waiting, *chosen])))
            if best is None:
                break
            chosen = [*chosen, best]
            progress.pulse()
        return np.reshape(chosen, (-1, len(space.factors)))

    def _merit(self, acquisition: Acquisition, waiting: Floats) -> Merit:
        """No setting twice; due levels first; none close to one that waits; and then the gain."""
        taken = np.r_[self.finished, waiting]
        is_taken, is_crowded = self._near(taken, _SAME_SETTING), self._near(waiting, self._apart)
        runs = len(self.finished) + len(self.waiting) + self.size
        due = [
            (place, np.setdiff1d(np.arange(factor.count), taken[:, place]))
            for place, factor in enumerate(self.space.factors)
            if isinstance(factor, Category) and policy.RUNS_PER_LEVEL * factor.count <= runs
        ]

        def merit(settings: Floats) -> Floats:
            X = scaled(self.space.factors, settings)
            is_due = np.any([np.isin(X[:, place], new) for place, new in due if len(new)], axis=0)
            gains = np.arcsinh(acquisition(self.view(settings)))
            return np.where(is_taken(X), -np.inf, gains + _RULE * is_due - _RULE * is_crowded(X))

        return merit

    @property
    def _apart(self) -> float:
        return min(policy.APART, 0.5 / (len(self.waiting) + self.size))

    def _variety(self, settings: Floats) -> int:
        """How many of the settings are apart from all the others."""
        X = scaled(self.space.factors, settings)
        return int(np.sum(KDTree(X).query(X, [2])[0] >= self._apart))

    def _near(self, settings: Floats, reach: float) -> Callable[[Floats], Bools]:
        """A test of whether scaled settings are within `reach` of one of these."""
        if not len(settings):
            return lambda X: np.zeros(len(X), dtype=bool)
        tree = KDTree(scaled(self.space.factors, settings))
        return lambda X: tree.query(X, distance_upper_bound=reach)[0] < reach
