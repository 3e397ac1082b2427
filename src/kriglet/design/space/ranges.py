"""A space given by a range for each factor, and searched by trial.

Every trial is a setting that could be run: rounded, and within the constraints. So one search
serves real, stepped and categorical factors, and nothing is rounded after it has been chosen.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.stats import qmc

from kriglet.design.space.constraints import Constraint
from kriglet.design.space.factors import Factor, Number, every_value
from kriglet.design.space.interface import Merit, Space
from kriglet.design.space.region import Region
from kriglet.design.space.table import Table
from kriglet.runtime.arrays import Floats, Ints

_MOST_LISTED = 20_000
_SPREAD, _NEAR_LEADS = 1024, 512
_CLIMBERS, _STEPS_EACH = 8, 32
# A step's size, as a share of each range, falls from the first to the last over a climb.
_FIRST_STEP, _LAST_STEP = 0.2, 0.004


def space_of(factors: Sequence[Factor], constraints: Sequence[Constraint]) -> Space:
    """The settings that meet the constraints, as a table if they are few."""
    ranges = Ranges(factors, constraints)
    if constraints and not len(ranges.corners):
        raise ValueError(_impossible(factors, constraints))
    if math.prod(float(factor.count) for factor in factors) > _MOST_LISTED:
        return ranges
    settings = np.zeros((1, 0))
    for axis in map(every_value, factors):
        settings = np.c_[np.repeat(settings, len(axis), axis=0), np.tile(axis, len(settings))]
    for constraint in constraints:
        columns = {each.name: column for each, column in zip(factors, settings.T, strict=True)}
        settings = settings[constraint.holds(columns)]
    return Table(factors, settings)


@dataclass(frozen=True)
class Ranges:
    """`held` gives the values of any factors that are fixed for now, by their places."""

    factors: Sequence[Factor]
    constraints: Sequence[Constraint]
    held: dict[int, float] = field(default_factory=dict)

    @cached_property
    def corners(self) -> Floats:
        return self._region.corners(np.random.default_rng(0))

    def search(self, rng: np.random.Generator, leads: Floats) -> "_Climb":
        shares = qmc.Sobol(len(self.factors), seed=rng).random(_SPREAD)
        spread = np.column_stack([f.at(u) for f, u in zip(self.factors, shares.T, strict=True)])
        pool = self._inside(spread, rng) if self.constraints else self._settled(spread)[0]
        if len(leads):
            starts = leads[rng.integers(len(leads), size=_NEAR_LEADS)]
            pool = np.r_[pool, self.around(starts, _FIRST_STEP, rng)[0]]
        return _Climb(self, pool, rng, rounds=10 + len(self.factors))

    def holding(self, places: Sequence[int], setting: Floats) -> "Ranges":
        return replace(self, held={place: setting[place] for place in places})

    def roomy(self, places: Sequence[int], count: int) -> "Ranges":
        return self

    def around(self, starts: Floats, size: float, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """Settings a random step from the starts, and the start of each. A few starts get none."""
        count, width = starts.shape
        sizes = size * 4 ** rng.uniform(-1, 0.5, (count, 1))
        # Moving a few factors at a time gets further in many dimensions, and along an edge.
        steps = sizes * rng.standard_normal(starts.shape)
        steps *= rng.random(starts.shape) < rng.uniform(1 / width, 1, (count, 1))
        moved = starts.copy()
        for place, factor in enumerate(self.factors):
            values = starts[:, place]
            if isinstance(factor, Number):
                values = factor.rounded(factor.unscaled(factor.scaled(values) + steps[:, place]))
            is_few = factor.count < 1 / size or not isinstance(factor, Number)
            jumps = (rng.random(count) < is_few * 0.5 / width) | ~factor.covers(values)
            moved[:, place] = np.where(jumps, factor.at(rng.random(len(starts))), values)
        return self._settled(moved)

    @cached_property
    def _region(self) -> Region:
        factors = [
            Number.among(factor.name, np.array([self.held[place]]))
            if place in self.held and isinstance(factor, Number)
            else factor
            for place, factor in enumerate(self.factors)
        ]
        return Region(factors, self.constraints)

    def _settled(self, settings: Floats) -> tuple[Floats, Ints]:
        """The settings that could be brought into the space, and their positions."""
        settings[:, list(self.held)] = list(self.held.values())
        if not self.constraints:
            return settings, np.arange(len(settings))
        moved, is_inside = self._region.entered(settings)
        return moved[is_inside], np.flatnonzero(is_inside)

    def _inside(self, spread: Floats, rng: np.random.Generator) -> Floats:
        """Settings all over the region. Entering it leads to its walls, so blends fill it in."""
        corners = spread[: len(self.corners)].copy()
        corners[:, self._region.places] = self.corners
        corners[:, list(self.held)] = list(self.held.values())
        walls = np.r_[self._settled(spread.copy())[0], corners]
        if not len(walls):
            return walls
        ends = walls[rng.integers(len(walls), size=(len(spread), 3))][:, :, self._region.places]
        shares = rng.dirichlet(np.ones(3), len(spread))
        spread[:, self._region.places] = np.einsum("ij,ijk->ik", shares, ends)
        return np.r_[walls, self._settled(spread)[0]]


@dataclass(frozen=True)
class _Climb:
    """The best of a pool of settings each take the best of many steps, in some `rounds`."""

    space: Ranges
    pool: Floats
    rng: np.random.Generator
    rounds: int

    def best(self, merit: Merit) -> Floats | None:
        if not len(self.pool):
            return None
        merits = merit(self.pool)
        first = np.argsort(-merits)[:_CLIMBERS]
        climbers, heights = self.pool[first], merits[first]
        for size in np.geomspace(_FIRST_STEP, _LAST_STEP, self.rounds):
            starts = np.repeat(climbers, _STEPS_EACH, axis=0)
            trials, origins = self.space.around(starts, size, self.rng)
            if len(trials):
                owners = np.r_[np.arange(len(climbers)), origins // _STEPS_EACH]
                trials, merits = np.r_[climbers, trials], np.r_[heights, merit(trials)]
                order = np.lexsort((-merits, owners))
                winners = order[np.unique(owners[order], return_index=True)[1]]
                climbers, heights = trials[winners], merits[winners]
        return climbers[heights.argmax()] if heights.max() > -np.inf else None


def _impossible(factors: Sequence[Factor], constraints: Sequence[Constraint]) -> str:
    """Name a smallest set of constraints that cannot hold together."""
    guilty = list(constraints)
    for constraint in constraints:
        rest = [each for each in guilty if each is not constraint]
        if rest and not len(Ranges(factors, rest).corners):
            guilty = rest
    texts = " and ".join(dict.fromkeys(repr(each.text) for each in guilty))
    return f"the constraints are impossible: no setting within the ranges meets {texts}"
