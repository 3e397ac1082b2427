"""A space given by a range for each factor, with a multi-start stochastic local search.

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
from kriglet.design.space.factors import Factor, Number, columns_by_name, every_value
from kriglet.design.space.interface import Criterion, Space
from kriglet.design.space.region import Region
from kriglet.design.space.table import Table
from kriglet.runtime.arrays import Floats, Ints

_MOST_LISTED = 20_000
_RAW_SAMPLES, _NEAR_STARTS = 1024, 512
_RESTARTS, _TRIALS_EACH = 8, 32
# A region that holds under one in so many of the box's settings is sampled by other means.
_MOST_REJECTED = 16
# A step's size, as a share of each range, falls from the first to the last over a search.
_FIRST_STEP, _LAST_STEP = 0.2, 0.004


def space_of(factors: Sequence[Factor], constraints: Sequence[Constraint]) -> Space:
    """The settings that meet the constraints, as a table if they are few."""
    ranges = Ranges(factors, constraints)
    if constraints and not len(ranges.vertices):
        raise ValueError(_impossible(factors, constraints))
    if math.prod(float(factor.count) for factor in factors) > _MOST_LISTED:
        return ranges
    settings = np.zeros((1, 0))
    for axis in map(every_value, factors):
        settings = np.c_[np.repeat(settings, len(axis), axis=0), np.tile(axis, len(settings))]
    for constraint in constraints:
        columns = columns_by_name(factors, settings)
        settings = settings[constraint.holds(columns)]
    return Table(factors, settings)


@dataclass(frozen=True)
class Ranges:
    """`held` gives the values of any factors that are fixed for now, by their places."""

    factors: Sequence[Factor]
    constraints: Sequence[Constraint]
    held: dict[int, float] = field(default_factory=dict)

    @cached_property
    def vertices(self) -> Floats:
        return self._region.vertices(np.random.default_rng(0))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """By rejection where that can fill the sample. Otherwise blends of vertices make it up."""
        if not self.constraints:
            return self._sobol(count, rng)
        box = self._sobol(_MOST_REJECTED * count, rng)
        columns = columns_by_name(self.factors, box)
        is_inside = np.all([each.holds(columns) for each in self.constraints], axis=0)
        blends = self._blends(self._boundary(box[:count]), box[:count], rng)
        return np.r_[box[is_inside], blends][:count]

    def search(self, rng: np.random.Generator, starts: Floats) -> "_LocalSearch":
        box = self._sobol(_RAW_SAMPLES, rng)
        if self.constraints:
            boundary = self._boundary(box)
            pool = np.r_[boundary, self._blends(boundary, box, rng)]
        else:
            pool = self._repaired(box)[0]
        if len(starts):
            centers = starts[rng.integers(len(starts), size=_NEAR_STARTS)]
            pool = np.r_[pool, self.perturbed(centers, _FIRST_STEP, rng)[0]]
        return _LocalSearch(self, pool, rng, rounds=10 + len(self.factors))

    def holding(self, places: Sequence[int], setting: Floats) -> "Ranges":
        return replace(self, held={place: setting[place] for place in places})

    def with_room_for(self, places: Sequence[int], count: int) -> "Ranges":
        return self

    def perturbed(
        self, centers: Floats, size: float, rng: np.random.Generator
    ) -> tuple[Floats, Ints]:
        """Settings a random step from the centres, and the centre of each. A few get none."""
        count, width = centers.shape
        sizes = size * 4 ** rng.uniform(-1, 0.5, (count, 1))
        steps = sizes * rng.standard_normal(centers.shape)
        # Moving a few factors at a time gets further in many dimensions, and along an edge.
        is_moved = rng.random(centers.shape) < rng.uniform(1 / width, 1, (count, 1))
        steps *= is_moved
        moved = centers.copy()
        for place, factor in enumerate(self.factors):
            values = centers[:, place]
            if isinstance(factor, Number):
                shares = factor.scaled(values) + steps[:, place]
                values = factor.rounded(factor.unscaled(shares))
            # A step cannot change a category, and seldom changes a number that has few values.
            is_coarse = not isinstance(factor, Number) or factor.count < 1 / size
            is_redrawn = rng.random(count) < is_coarse * 0.5 / width
            is_redrawn |= ~factor.covers(values)
            moved[:, place] = np.where(is_redrawn, factor.at(rng.random(len(centers))), values)
        return self._repaired(moved)

    @cached_property
    def _region(self) -> Region:
        factors = [
            Number.among(factor.name, np.array([self.held[place]]))
            if place in self.held and isinstance(factor, Number)
            else factor
            for place, factor in enumerate(self.factors)
        ]
        return Region(factors, self.constraints)

    def _sobol(self, count: int, rng: np.random.Generator) -> Floats:
        """Settings all over the ranges, whatever the constraints."""
        shares = qmc.Sobol(len(self.factors), seed=rng).random(count)
        return np.column_stack([f.at(u) for f, u in zip(self.factors, shares.T, strict=True)])

    def _repaired(self, settings: Floats) -> tuple[Floats, Ints]:
        """The settings that could be brought into the space, and their positions."""
        settings = settings.copy()
        settings[:, list(self.held)] = list(self.held.values())
        if not self.constraints:
            return settings, np.arange(len(settings))
        moved, is_inside = self._region.repaired(settings)
        return moved[is_inside], np.flatnonzero(is_inside)

    def _boundary(self, box: Floats) -> Floats:
        """The region's vertices, and the `box` projected into it, mostly onto its faces."""
        vertices = box[: len(self.vertices)].copy()
        vertices[:, self._region.places] = self.vertices
        vertices[:, list(self.held)] = list(self.held.values())
        return np.r_[self._repaired(box)[0], vertices]

    def _blends(self, boundary: Floats, box: Floats, rng: np.random.Generator) -> Floats:
        """The `box`, with its constrained factors at convex combinations of the boundary's."""
        if not len(boundary):
            return boundary
        places, blends = self._region.places, box.copy()
        triangles = boundary[rng.integers(len(boundary), size=(len(box), 3))][:, :, places]
        weights = rng.dirichlet(np.ones(3), len(box))
        blends[:, places] = np.einsum("ij,ijk->ik", weights, triangles)
        return self._repaired(blends)[0]


@dataclass(frozen=True)
class _LocalSearch:
    """The best of a pool of settings each move to the best of many trials, in some `rounds`."""

    space: Ranges
    pool: Floats
    rng: np.random.Generator
    rounds: int

    def best(self, criterion: Criterion) -> Floats | None:
        if not len(self.pool):
            return None
        scores = criterion(self.pool)
        first = np.argsort(-scores)[:_RESTARTS]
        current, scores = self.pool[first], scores[first]
        for size in np.geomspace(_FIRST_STEP, _LAST_STEP, self.rounds):
            centers = np.repeat(current, _TRIALS_EACH, axis=0)
            trials, origins = self.space.perturbed(centers, size, self.rng)
            if not len(trials):
                continue
            restarts = np.r_[np.arange(len(current)), origins // _TRIALS_EACH]
            scores = np.r_[scores, criterion(trials)]
            winners = _best_of_each(restarts, scores)
            current, scores = np.r_[current, trials][winners], scores[winners]
        return current[scores.argmax()] if scores.max() > -np.inf else None


def _best_of_each(labels: Ints, scores: Floats) -> Ints:
    """The position of the highest score under each label."""
    order = np.lexsort((-scores, labels))
    firsts = np.unique(labels[order], return_index=True)[1]
    return order[firsts]


def _impossible(factors: Sequence[Factor], constraints: Sequence[Constraint]) -> str:
    """Name a smallest set of constraints that cannot hold together."""
    conflicting = list(constraints)
    for constraint in constraints:
        rest = [each for each in conflicting if each is not constraint]
        if rest and not len(Ranges(factors, rest).vertices):
            conflicting = rest
    texts = " and ".join(dict.fromkeys(repr(each.text) for each in conflicting))
    return f"the constraints are impossible: no setting within the ranges meets {texts}"
