"""Evenly spaced places over a map."""

import numpy as np
import pandas as pd

from kriglet.encoding.domain import Domain, check_size
from kriglet.runtime.arrays import Floats


def grid_of(domain: Domain, size: int) -> pd.DataFrame:
    axes, matrix = domain.axes, domain.matrix
    if not axes.coordinates:
        raise ValueError("this model has no map; fit it with coordinates=(COLUMN, COLUMN)")
    x, y = (values[~np.isnan(values)] for values in matrix[:, axes.coordinates].T)
    ends = np.array([_arc(x) if axes.is_spherical else (x.min(), x.max()), (y.min(), y.max())])
    sides = ends[:, 1] - ends[:, 0]
    sides[0] *= np.cos(np.radians(ends[1].mean())) if axes.is_spherical else 1.0
    counts = 1 + np.maximum(np.round((size - 1) * sides / sides.max()), 1)
    check_size(counts.prod())
    lines = [np.linspace(a, b, int(count)) for (a, b), count in zip(ends, counts, strict=True)]
    if axes.is_spherical:
        lines[0] -= 360 * (lines[0] > (360 if x.max() > 180 else 180))
    # Any input that varies is left blank, to be interpolated from the samples.
    typical = np.where(np.ptp(matrix, axis=0) == 0, matrix[0], np.nan)
    if axes.time is not None:
        typical[axes.time] = np.nanmax(matrix[:, axes.time])
    rows = np.tile(typical, (int(counts.prod()), 1))
    rows[:, axes.coordinates] = np.reshape(np.meshgrid(*lines), (2, -1)).T
    return domain.decoded(rows)


def _arc(longitudes: Floats) -> tuple[float, float]:
    """The shortest stretch of longitudes that holds them all."""
    ordered = np.unique(longitudes)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    first = int(np.argmax(gaps))
    if gaps[first] < max(2 * gaps[0], 20):
        return ordered[0], ordered[-1]
    return ordered[first], ordered[first - 1] + 360 * bool(first)
