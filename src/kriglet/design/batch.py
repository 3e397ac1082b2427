"""A batch, chosen greedily: each setting as if those before it were already under way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from kriglet.design import policy
from kriglet.design.acquisition.interface import Acquisition
from kriglet.design.analysis import Analysis
from kriglet.design.space.factors import Category, scaled
from kriglet.design.space.interface import Criterion, Space
from kriglet.runtime import progress
from kriglet.runtime.arrays import Bools, Floats

# It outweighs any log acquisition, once arcsinh has compressed that. So a penalised setting is
# chosen only where there is no other.
_PENALTY = 1000.0
_MOST_ATTEMPTS = 6
_SAME_SETTING = 1e-7


@dataclass(frozen=True)
class Batch:
    """What a batch of `size` settings is chosen from.

    Attributes
    ----------
    acquisition : it has allowed for the pending runs.
    starts : settings near which to search more closely.
    """

    space: Space
    analysis: Analysis
    acquisition: Acquisition
    starts: Floats
    size: int

    def choose(self, same: Sequence[int], rng: np.random.Generator) -> Floats:
        """The settings, in the order of their choice. There are fewer if the space runs out.

        The factors at the places in `same` are held at the first setting's values.
        """
        if not same:
            return self._completed([], self.space, rng)
        search = self.space.with_room_for(same, self.size).search(rng, self.starts)
        attempts: list[Floats] = []
        # The best first setting may leave the others no room, as a pure component does.
        while len(attempts) < _MOST_ATTEMPTS and self.size not in map(self._count_apart, attempts):
            first = search.best(self._criterion(self.acquisition, attempts))
            if first is None:
                break
            attempts.append(self._completed([first], self.space.holding(same, first), rng))
        nothing = self.starts[:0]
        return max(attempts, key=lambda each: (len(each), self._count_apart(each)), default=nothing)

    def _completed(self, chosen: list[Floats], space: Space, rng: np.random.Generator) -> Floats:
        """The settings that were `chosen`, and then more, until the batch is full."""
        search, acquisition = space.search(rng, self.starts), self.acquisition
        while len(chosen) < self.size:
            if chosen:
                acquisition = acquisition.with_pending(self.analysis.scaled(chosen[-1][None]))
            best = search.best(self._criterion(acquisition, chosen))
            if best is None:
                break
            chosen = [*chosen, best]
            progress.pulse()
        return np.reshape(chosen, (-1, len(space.factors)))

    def _criterion(self, acquisition: Acquisition, chosen: list[Floats]) -> Criterion:
        """The acquisition times the probability of success, under the rules of a batch."""
        analysis = self.analysis
        taken = np.vstack([analysis.settings, *chosen])
        pending = np.vstack([analysis.settings[analysis.is_pending], *chosen])
        is_taken = self._near(taken, _SAME_SETTING)
        is_crowded = self._near(pending, self._separation)
        untried = self._untried_levels(taken)

        def criterion(settings: Floats) -> Floats:
            success = analysis.probability_of_success(settings)
            values = np.arcsinh(acquisition(analysis.scaled(settings)) + np.log(success))
            is_untried = [np.isin(settings[:, place], levels) for place, levels in untried.items()]
            values += _PENALTY * np.any(is_untried, axis=0)
            values -= _PENALTY * is_crowded(settings)
            values -= _PENALTY / 2 * (success < analysis.least_success)
            return np.where(is_taken(settings), -np.inf, values)

        return criterion

    def _untried_levels(self, taken: Floats) -> dict[int, Floats]:
        """By the place of each category that there are runs enough to cover."""
        runs = len(self.analysis.settings) + self.size
        return {
            place: np.setdiff1d(np.arange(factor.count), taken[:, place])
            for place, factor in enumerate(self.space.factors)
            if isinstance(factor, Category) and policy.RUNS_PER_LEVEL * factor.count <= runs
        }

    @property
    def _separation(self) -> float:
        """The least distance between pending runs, in shares of the ranges."""
        pending = self.analysis.is_pending.sum() + self.size
        return min(policy.SEPARATION, 0.5 / pending)

    def _count_apart(self, settings: Floats) -> int:
        """How many of the settings keep their distance from all the others."""
        X = scaled(self.space.factors, settings)
        to_nearest = KDTree(X).query(X, [2])[0]
        return int(np.sum(to_nearest >= self._separation))

    def _near(self, others: Floats, radius: float) -> Callable[[Floats], Bools]:
        """A test of whether settings are within `radius` of any of the others, once scaled."""
        factors = self.space.factors
        tree = KDTree(scaled(factors, others))

        def is_near(settings: Floats) -> Bools:
            distances = tree.query(scaled(factors, settings), distance_upper_bound=radius)[0]
            return distances < radius

        return is_near
