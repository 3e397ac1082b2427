"""Rows with their places, for a map's plot, its polygons and its GIS files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kriglet.app.phrases import listing
from kriglet.app.tables.writers.gis import points
from kriglet.encoding.grid import Grid, Region, area_column
from kriglet.encoding.lattice import Lattice
from kriglet.runtime.arrays import Floats

if TYPE_CHECKING:
    from kriglet.encoding.areas import Areas


@dataclass
class MapRows:
    """Other `rows`, less those outside the `areas`, and remembered as they pass.

    Attributes
    ----------
    made : the grid that the rows are, if the model made them. They then have their areas already.
    by : the column by which they are summed, "" for one sum, or None if they are written as rows.
    """

    rows: Any
    region: Region
    crs: Any
    areas: "Areas | None"
    made: Grid | None
    by: str | None
    originals: Sequence[Sequence[str]] = ()
    _values: list[pd.DataFrame] = field(default_factory=list)

    is_future = False

    def __post_init__(self) -> None:
        rows, made = self.rows, self.made
        self.area = (made and made.area_column) or area_column(rows.names)
        added = [self.area] if self.areas and not self.made else []
        self.names, self.header = [*rows.names, *added], [*rows.header, *added]
        self.files, self.notes, self.least_count = rows.files, rows.notes, rows.least_count
        if self.areas and self.by == "area" != self.area:
            raise ValueError(f"there is a column 'area' already; give --by {self.area!r}")

    def name_of(self, source: str) -> str | None:
        return self.rows.name_of(source)

    def chunks(self, also: Sequence[str] = ()) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        found: set[str] = set()
        for chunk, values in self.rows.chunks([name for name in also if name in self.rows.names]):
            lacking = [name for name in self.region.covariates if name not in values]
            values = values.reindex(columns=[*values.columns, *lacking])
            self.originals = self.rows.originals
            if self.areas and not self.made:
                chunk, values = self._within(self.areas, chunk, values)
                found.update(chunk[self.area].unique())
            if len(values):
                self._values.append(values)
                yield chunk, values
        if not self._values:
            raise ValueError("no row lies within the polygons" if self.areas else "it has no rows")
        self._add_notes(found)

    def _within(
        self, areas: "Areas", chunk: pd.DataFrame, values: pd.DataFrame
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """In the table's order. A sum over all the areas counts their overlap once."""
        rows, codes = areas.locate(self.region.places_of(values))
        is_once = self.by not in (None, self.area)
        kept = np.unique(rows, return_index=True)[1] if is_once else rows.argsort(kind="stable")
        rows, names = rows[kept], np.array(list(areas.shapes))[codes[kept]]
        self.originals = [self.originals[row] for row in rows] if self.originals else ()
        labels = {self.area: pd.array(names, dtype="string[pyarrow]")}
        fresh = pd.RangeIndex(len(rows))
        return chunk.iloc[rows].assign(**labels).set_axis(fresh), values.iloc[rows].set_axis(fresh)

    def _add_notes(self, found: set[str]) -> None:
        covariates = self.region.covariates
        if blank := [n for n in covariates if all(each[n].isna().all() for each in self._values)]:
            self.notes.append(
                f"Interpolated {listing(blank)} from the samples, which widens the intervals. "
                "To use a map of your own, give a table of places that has it."
            )
        if (
            self.areas
            and not self.made
            and (empty := [n for n in self.areas.shapes if n not in found])
        ):
            self.notes.append(f"No row lies within {listing(empty)}.")

    @property
    def values(self) -> pd.DataFrame:
        return pd.concat(self._values, ignore_index=True)

    def raster_cells(self) -> tuple[Lattice | None, Floats]:
        places = np.vstack([self.region.places_of(each) for each in self._values])
        if self.made:
            return self.made.lattice, places
        return Lattice.through(places, self.region.is_spherical), places

    def with_numbers(self, chunk: pd.DataFrame) -> pd.DataFrame:
        """The latest chunk, with the model's numeric inputs as numbers."""
        if self.by is not None:
            return chunk
        chunk, values = chunk.copy(), self._values[-1]
        for at, name in enumerate(map(self.name_of, self.names)):
            if name in values and pd.api.types.is_float_dtype(values[name]):
                chunk.isetitem(at, values[name].to_numpy())
        return chunk

    def geometries(self, chunk: pd.DataFrame) -> list[dict[str, Any] | None]:
        """A point for each row of the latest chunk, or for each sum the polygon that it is over."""
        if self.by is None:
            return points(self.region.places_of(self._values[-1]), self.region.is_spherical)
        assert self.areas
        return self.areas.as_geojson(chunk.iloc[:, 0] if self.by else None)
