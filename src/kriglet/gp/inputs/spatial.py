"""Two coordinates as a place, in a frame that owes nothing to the way that their axes point."""

from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Floats

EARTH_RADIUS_KM = 6371.0


def embedded(coordinates: Floats, is_spherical: bool) -> Floats:
    """Longitudes and latitudes as points in space, in km; projected coordinates as they are.

    A kernel of the straight distance between such points is valid on the sphere, and has no seam.
    """
    if not is_spherical:
        return coordinates
    longitude, latitude = np.radians(coordinates.T)
    around = np.cos(latitude) * np.array([np.cos(longitude), np.sin(longitude)])
    return EARTH_RADIUS_KM * np.column_stack([*around, np.sin(latitude)])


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
        offsets = embedded(filled[:, self.columns], self.is_spherical) - self.origin
        return np.einsum("ij,jk->ik", offsets, self.rotation)

    def __call__(self, filled: Floats) -> Floats:
        return np.einsum("ij,jk->ik", self.points(filled), self.axes)
