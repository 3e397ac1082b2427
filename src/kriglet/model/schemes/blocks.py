"""Spatial block cross validation, with blocks about as wide as the map's own gaps."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from kriglet.encoding.axes import Axes
from kriglet.encoding.encoder import TableEncoder
from kriglet.gp.inputs.spatial import embedded
from kriglet.model.schemes.splits import Split, SplitScheme
from kriglet.runtime.arrays import Floats, Ints, spread_sample
from kriglet.runtime.rows import distinct_rows

_FOLDS, _FEWEST_BLOCKS = 5, 15
# A larger table shows enough in fewer folds, each of which costs a pass over it.
_SMALL_ROWS, _MOST_TEST_ROWS = 3000, 2500


@dataclass(frozen=True, eq=False)
class SpatialBlocks(SplitScheme):
    """A row's distance is the steps, after the first, to the nearest place in `matrix`."""

    has_sill = True

    axes: Axes
    matrix: Floats
    step: float

    @classmethod
    def of(cls, axes: Axes, matrix: Floats) -> Self:
        """A step is the distance within which 95% of places have a neighbour."""
        places = cls(axes, matrix, 1.0)._places
        probes = places.data[spread_sample(places.n, 500)]
        return cls(axes, matrix, float(np.quantile(places.query(probes, 2)[0][:, 1], 0.95)))

    def distance(self, matrix: Floats) -> Floats:
        return np.maximum(self._query(self._places, matrix)[0] / self.step - 1, 0)

    def make_splits(self) -> list[Split]:
        """The blocks are the Voronoi cells of random places."""
        rng, places = np.random.default_rng(0), self._places
        radius = max(self._widest_gap(rng), self.step)
        probes = places.data[spread_sample(places.n, 500)]
        probes = probes[:: len(probes) // 50 + 1]
        # A place that has k within the radius takes up 1 / k of a block.
        within = places.query_ball_point(probes, radius, return_length=True)
        count = min(max(round(places.n * np.mean(1 / within)), _FEWEST_BLOCKS), places.n)
        centers = KDTree(places.data[rng.choice(places.n, count, replace=False)])
        block = self._query(centers, self.matrix)[1]
        splits = []
        for fold in range(min(_FOLDS, count, math.ceil(_SMALL_ROWS / len(self.matrix)))):
            train = (block % _FOLDS != fold) | (block < 0)
            test = np.flatnonzero(~train)
            test = test[spread_sample(len(test), _MOST_TEST_ROWS)]
            distances = replace(self, matrix=self.matrix[train]).distance(self.matrix[test])
            splits.append(Split(train, test, block[test], distances))
        return splits

    def given(self, matrix: Floats, groups: Ints) -> Self:
        return replace(self, axes=self.axes.with_rows(matrix), matrix=matrix)

    def as_tested(self, matrix: Floats, reach: float) -> Floats:
        """Whole stations were held out, so a new one may pass for its nearest."""
        if (series := self.axes.series) is None:
            return matrix
        known = self.matrix[distinct_rows(self._points(self.matrix))]
        known = known[np.isfinite(self._points(known)).all(axis=1)]
        nearest = self._query(KDTree(self._points(known)), matrix)[1]
        is_new = (series.codes(matrix) >= len(series)) & (nearest >= 0)
        rows, moved = np.flatnonzero(is_new & (self.distance(matrix) <= reach)), matrix.copy()
        columns = np.array([*series.columns, *self.axes.coordinates])
        moved[np.ix_(rows, columns)] = known[np.ix_(nearest[rows], columns)]
        return moved

    def describe(self, encoder: TableEncoder, reach: float) -> str:
        unit = "km" if self.axes.is_spherical else "units"
        furthest = float(f"{(reach + 1) * self.step:.2g}")
        return f"in gaps up to {furthest:,.10g} {unit} from the data"

    def describe_weights(self, names: list[str], weights: str) -> str:
        first, second = (names[at] for at in self.axes.coordinates)
        surface = "the sphere" if self.axes.is_spherical else "a plane"
        depth = "" if self.axes.depth is None else f", and {names[self.axes.depth]!r} is its depth"
        return f"{first!r} and {second!r} are a place on {surface}{depth}. In gaps: {weights}."

    def _widest_gap(self, rng: np.random.Generator) -> float:
        """The 99% quantile of the distance to the data, among points between pairs of places."""
        first, second = self._places.data[rng.integers(self._places.n, size=(2, 4000))]
        between = first + rng.uniform(size=(len(first), 1)) * (second - first)
        if self.axes.is_spherical:
            between *= np.linalg.norm(first[0]) / np.linalg.norm(between, axis=1, keepdims=True)
        return float(np.quantile(self._places.query(between)[0], 0.99))

    def _query(self, tree: KDTree, matrix: Floats) -> tuple[Floats, Ints]:
        """The distance to each row's nearest point, and its number; 0 and −1 for a blank place."""
        points = self._points(matrix)
        is_placed = np.isfinite(points).all(axis=1)
        distances, nearest = np.zeros(len(points)), np.full(len(points), -1)
        distances[is_placed], nearest[is_placed] = tree.query(points[is_placed])
        return distances, nearest

    def _points(self, matrix: Floats) -> Floats:
        return embedded(matrix[:, self.axes.coordinates], self.axes.is_spherical)

    @cached_property
    def _places(self) -> KDTree:
        points = self._points(self.matrix)
        points = points[np.isfinite(points).all(axis=1)]
        distinct = distinct_rows(points)
        return KDTree(points[distinct], balanced_tree=False)
