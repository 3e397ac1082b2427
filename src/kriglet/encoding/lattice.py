"""The cells of a raster, and which of them each place is the centre of."""

from dataclasses import dataclass

import numpy as np

from kriglet.encoding.crs import east_of, unwrapped
from kriglet.encoding.domain import MOST_ROWS
from kriglet.runtime.arrays import Floats, Ints

# Rounded coordinates may miss a cell's centre by this share of its width.
_TOLERANCE = 0.25


@dataclass(frozen=True)
class Lattice:
    """The first cell's centre, the cells' size and their number, each east and then north."""

    first: Floats
    steps: Floats
    counts: Ints
    is_spherical: bool

    @classmethod
    def through(cls, places: Floats, is_spherical: bool) -> "Lattice | None":
        """The one whose centres the places are, if they are evenly spaced along both axes."""
        if not (len(places) and np.isfinite(places).all()):
            return None
        lines = [_line_through(each) for each in unwrapped(places, is_spherical).T]
        if lines[0] is None or lines[1] is None:
            return None
        first, steps, counts = np.array(lines).T
        if counts.prod() > MOST_ROWS:
            return None
        lattice = cls(first, steps, counts.astype(np.intp), is_spherical)
        # Scattered places with whole coordinates lie on a lattice too, but seldom side by side.
        cells = np.unique(lattice.cells(places))
        is_beside = (np.diff(cells) == 1) & (cells[1:] % lattice.counts[0] > 0)
        return lattice if is_beside.mean() > 1 / 3 else None

    @property
    def lines(self) -> list[Floats]:
        """The centres along each axis."""
        each = zip(self.first, self.steps, self.counts, strict=True)
        return [first + step * np.arange(count) for first, step, count in each]

    @property
    def centers(self) -> Floats:
        """A row for each cell. The first coordinate changes fastest."""
        return np.reshape(np.meshgrid(*self.lines), (2, -1)).T

    def cells(self, places: Floats) -> Ints:
        """The position in `centers` of each place's cell."""
        offsets = places - self.first
        if self.is_spherical:
            offsets[:, 0] = east_of(-self.steps[0] / 2, offsets[:, 0])
        column, row = np.clip(np.round(offsets / self.steps), 0, self.counts - 1).astype(np.intp).T
        return row * self.counts[0] + column

    def raster(self, places: Floats, values: Floats) -> Floats:
        """A row for each line of cells from the south, with NaN where there is no place."""
        cells, raster = self.cells(places), np.full(self.counts.prod(), np.nan, values.dtype)
        raster[cells] = values
        if not np.allclose(raster[cells], values, rtol=1e-3, equal_nan=True):
            raise ValueError("a map has one value at each place; give one depth or time at once")
        return raster.reshape(self.counts[::-1])


def _line_through(values: Floats) -> tuple[float, float, int] | None:
    """The first of some evenly spaced values, their step and their number. Some may be missing."""
    distinct = np.unique(values)
    gaps = np.diff(distinct)
    gaps[gaps < 1e-9 * np.ptp(distinct)] = 0  # the same value, computed in two ways
    if not gaps.any():
        return None
    step = gaps[(gaps > 0) & (gaps < 1.5 * gaps[gaps > 0].min())].mean()
    positions = np.r_[0, np.cumsum(np.round(gaps / step))]
    step, first = np.polyfit(positions, distinct, 1)
    is_even = np.all(abs(first + step * positions - distinct) < _TOLERANCE * step)
    return (first, step, int(positions[-1]) + 1) if is_even else None
