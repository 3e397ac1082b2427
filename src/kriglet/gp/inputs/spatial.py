"""Two coordinates as a place, in a frame that owes nothing to the way that their axes point."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from kriglet.encoding.axes import Axes
from kriglet.runtime.arrays import Floats, spread_sample
from kriglet.runtime.rows import distinct_rows

EARTH_RADIUS_KM = 6371.0


def embedded(coordinates: Floats, is_spherical: bool) -> Floats:
    """Longitudes and latitudes as points in space, in km; projected coordinates as they are.

    A kernel of the straight distance between such points is valid on the sphere, and has no seam.
    """
    if not is_spherical:
        return coordinates
    longitude, latitude = np.radians(coordinates.T)
    from_axis, points = np.cos(latitude), np.empty((len(coordinates), 3))
    points[:, 0] = from_axis * np.cos(longitude)
    points[:, 1] = from_axis * np.sin(longitude)
    points[:, 2] = np.sin(latitude)
    return EARTH_RADIUS_KM * points


def points_of(axes: Axes, matrix: Floats) -> Floats:
    """Each row's place, embedded, and then its depth if it has one."""
    places = embedded(matrix[:, axes.coordinates], axes.is_spherical)
    return places if axes.depth is None else np.column_stack([places, matrix[:, axes.depth]])


def spacing_of(points: Floats, share: float = 0.5) -> float:
    """The distance within which some share of the distinct points have a neighbour."""
    distinct = points[distinct_rows(points)]
    probes = distinct[spread_sample(len(distinct), 500)]
    gaps = KDTree(distinct, balanced_tree=False).query(probes, 2)[0][:, 1]
    return float(np.quantile(gaps, share)) if len(distinct) > 1 else 1.0


@dataclass(frozen=True)
class SpatialFrame:
    """`rotation` turns and scales points about the `origin`, and `axes` may then stretch them."""

    columns: tuple[int, ...]
    is_spherical: bool
    origin: Floats
    rotation: Floats
    axes: Floats

    def points(self, filled: Floats) -> Floats:
        """Places in the frame, whose first two axes lie along the surface."""
        offsets = embedded(filled.take(self.columns, axis=1), self.is_spherical) - self.origin
        return np.einsum("ij,jk->ik", offsets, self.rotation)

    def stretched(self, points: Floats) -> Floats:
        return np.einsum("ij,jk->ik", points, self.axes)
