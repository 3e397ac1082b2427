"""The places of a map: evenly spaced or the user's own, and perhaps only those within polygons."""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kriglet.encoding.crs import crs_of_samples, east_of, require_gis, unwrapped
from kriglet.encoding.domain import Domain, check_size
from kriglet.encoding.frames import as_frame
from kriglet.encoding.lattice import Lattice
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.errors import Argument, ArgumentError
from kriglet.runtime.rows import label_rows

if TYPE_CHECKING:
    from kriglet.encoding.areas import Areas


@dataclass(frozen=True)
class Grid:
    """A `table` to predict, with each row's place. Scattered places have no `lattice`.

    With `areas`, its column `area_column` names each row's. A place in two has a row for each.
    """

    table: pd.DataFrame
    places: Floats
    lattice: Lattice | None
    areas: "Areas | None" = None
    area_column: str | None = None

    def within(self, areas: "Areas", codes: Ints) -> "Grid":
        """With each row's area, given by its position."""
        column, names = area_column(self.table.columns), np.array(list(areas.shapes))[codes]
        return Grid(self.table.assign(**{column: names}), self.places, self.lattice, areas, column)

    def without_overlap(self) -> "Grid":
        """With each place in the first of its areas only."""
        if self.areas is None:
            return self
        names = self.table[self.area_column]
        is_first = (names == names.groupby(label_rows(self.places)).transform("first")).to_numpy()
        return replace(self, table=self.table[is_first], places=self.places[is_first])


@dataclass(frozen=True)
class Region:
    """The area that a model's samples cover, and the grids over it."""

    domain: Domain

    def __post_init__(self) -> None:
        self.domain.axes.require_map()

    @property
    def is_spherical(self) -> bool:
        return self.domain.axes.is_spherical

    @property
    def samples(self) -> Floats:
        return self.domain.axes.known_places(self.domain.matrix)

    @property
    def covariates(self) -> list[str]:
        """The inputs that can be interpolated."""
        names, axes = self.domain.encoder.in_use, self.domain.axes
        return [name for at, name in enumerate(names) if at not in axes.columns]

    def places_of(self, table: pd.DataFrame) -> Floats:
        columns = (self.domain.encoder.columns[at] for at in self.domain.axes.coordinates)
        return np.column_stack([column.encode(table[column.name]) for column in columns])

    def crs(self, given: Any) -> Any:
        return crs_of_samples(given, self.samples, self.is_spherical)

    def areas(self, within: Any, crs: Any) -> "Areas":
        require_gis("Reading polygons")
        from kriglet.encoding.areas import Areas

        return Areas.of(within, self.crs(crs), self.samples, self.is_spherical)

    def grid(self, size: Any, within: Any = None, crs: Any = None, depth: Any = None) -> Grid:
        """`size` is a number of places, a table of them, or a grid that is ready."""
        if isinstance(size, Grid):
            return size
        if within is None and crs is not None:
            raise ArgumentError(Argument("crs"), " needs ", Argument("within"))
        is_table = np.ndim(size) == 2
        if not (is_table or (isinstance(size, int | np.integer) and size >= 2)):
            raise ValueError(f"size must be a whole number of at least 2, or a table, not {size!r}")
        if depth is not None and (is_table or self.domain.axes.depth is None):
            why = "a table gives its own" if is_table else "this model has no third coordinate"
            raise ArgumentError(Argument("depth"), f" can have no effect: {why}")
        areas = None if within is None else self.areas(within, crs)
        return self._of_table(size, areas) if is_table else self._evenly_spaced(size, areas, depth)

    def _of_table(self, given: Any, areas: "Areas | None") -> Grid:
        (table, by_name), encoder = as_frame(given), self.domain.encoder
        if by_name and encoder.by_name:
            lacking = [name for name in self.covariates if name not in table]
            table = table.reindex(columns=[*table.columns, *lacking])
        places = encoder.encode(table)[:, self.domain.axes.coordinates]
        lattice = Lattice.through(places, self.is_spherical)
        if areas is None:
            return Grid(table, places, lattice)
        rows, codes = areas.locate(places)
        if not len(rows):
            raise ValueError("none of the table's places lies within the polygons")
        return Grid(table.iloc[rows], places[rows], lattice).within(areas, codes)

    def _evenly_spaced(self, size: int, areas: "Areas | None", depth: float | None) -> Grid:
        lattice = self._lattice(size, areas)
        places = lattice.centers
        if areas is None:
            return Grid(self._table(places, depth), places, lattice)
        rows, codes = areas.locate(places)
        if len(missed := np.setdiff1d(np.arange(len(areas.shapes)), codes)):
            warnings.warn(
                f"The grid is too coarse for {len(missed):,} of the areas, such as "
                f"{list(areas.shapes)[missed[0]]!r}. Each gets the one cell that it lies in.",
                stacklevel=4,
            )
            rows = np.r_[rows, lattice.cells(areas.inner_points()[missed])]
            codes = np.r_[codes, missed]
            rows, codes = (each[np.argsort(codes, kind="stable")] for each in (rows, codes))
        return Grid(self._table(places[rows], depth), places[rows], lattice).within(areas, codes)

    def _lattice(self, size: int, areas: "Areas | None") -> Lattice:
        """Its cells tile the polygons' bounds, or else its centres span the samples'."""
        samples = unwrapped(self.samples, self.is_spherical)
        low, high = areas.bounds if areas else (samples.min(axis=0), samples.max(axis=0))
        scales = np.ones(2)
        if self.is_spherical:
            scales[0] = np.cos(np.radians((low[1] + high[1]) / 2))
        shares = (high - low) * scales / np.max((high - low) * scales)
        if areas:
            counts = np.maximum(np.ceil(size * shares - 1e-9), 1)
            steps = np.max((high - low) * scales) / size / scales
            first = (low + high - steps * (counts - 1)) / 2
        else:
            counts = 1 + np.maximum(np.round((size - 1) * shares), 1)
            first, steps = low, (high - low) / (counts - 1)
            steps[steps == 0] = steps.max()  # of samples along a line
        check_size(counts.prod())
        return Lattice(first, steps, counts.astype(np.intp), self.is_spherical)

    def _table(self, places: Floats, depth: float | None) -> pd.DataFrame:
        """Any input that varies is left blank, to be interpolated from the samples."""
        axes, matrix = self.domain.axes, self.domain.matrix
        fixed = np.where(np.ptp(matrix, axis=0) == 0, matrix[0], np.nan)
        if axes.time is not None:
            fixed[axes.time] = np.nanmax(matrix[:, axes.time])
        if axes.depth is not None:
            depths = matrix[:, axes.depth]
            fixed[axes.depth] = depths[np.nanargmin(abs(depths))] if depth is None else depth
        rows = np.tile(fixed, (len(places), 1))
        rows[:, axes.coordinates] = places
        if self.is_spherical:
            west = 0 if self.samples[:, 0].max() > 180 else -180
            is_beyond = (places[:, 0] < west) | (places[:, 0] > west + 360)
            rows[is_beyond, axes.coordinates[0]] = east_of(west, places[is_beyond, 0])
        return self.domain.decoded(rows)


def area_column(taken: Any) -> str:
    """What to call the column of the polygons' names, beside columns of these names."""
    return "area (polygon)" if "area" in taken else "area"
