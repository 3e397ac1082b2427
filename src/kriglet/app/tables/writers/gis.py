"""Write GeoTIFF and GeoJSON, for rows that have places."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import pandas as pd

from kriglet.app.tables.names import distinct_names
from kriglet.app.tables.writers.interface import Georeference, Write
from kriglet.encoding.crs import WGS84, east_of, parse_crs


@contextmanager
def open_geotiff(stream: IO[bytes], header: list[str], where: Georeference) -> Iterator[Write]:
    """A named band for each result, in 32-bit floats. A cell with no row holds NaN."""
    import rasterio

    chunks: list[pd.DataFrame] = []

    def write(chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = ()) -> None:
        results = chunk.set_axis(header, axis=1).iloc[:, len(where.header) :]
        bands = {name: _band(cells) for name, cells in results.items()}
        chunks.append(pd.DataFrame({n: band for n, band in bands.items() if band is not None}))

    yield write
    lattice, places = where.raster_cells()
    if lattice is None:
        raise ValueError("a GeoTIFF needs evenly spaced places; write these as .geojson")
    bands, (width, height) = pd.concat(chunks), lattice.counts.tolist()
    west, south = lattice.first - lattice.steps / 2
    west = west - 360 if lattice.is_spherical and west >= 180 else west
    across, up = lattice.steps
    layout = {"width": width, "height": height, "count": bands.shape[1], "dtype": "float32"}
    transform = rasterio.Affine(across, 0, west, 0, -up, south + up * height)
    placing = {"crs": where.crs, "transform": transform, "nodata": np.nan}
    with rasterio.open(stream, "w", "GTiff", **layout, **placing, compress="deflate") as file:
        for number, (name, values) in enumerate(bands.items(), start=1):
            file.write(lattice.raster(places, values.to_numpy())[::-1], number)
            file.set_band_description(number, name)


def _band(cells: pd.Series) -> np.ndarray | None:
    """Numbers as they are, and yes or no as 1 or 0."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(np.float32)
    return (cells == "yes").to_numpy(np.float32) if cells.isin(["yes", "no"]).all() else None


@contextmanager
def open_geojson(stream: IO[bytes], header: list[str], where: Georeference) -> Iterator[Write]:
    """A feature for each row. Any system but longitude and latitude is named, as GDAL names it."""
    names, start = distinct_names(header), {"type": "FeatureCollection"} | _crs_member(where.crs)
    stream.write(json.dumps(start)[:-1].encode() + b', "features": [')
    separator = b"\n"

    def write(chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = ()) -> None:
        nonlocal separator
        chunk = where.with_numbers(chunk)
        cells = zip(*(map(_value, column.tolist()) for _, column in chunk.items()), strict=True)
        for geometry, own in zip(where.geometries(chunk), cells, strict=True):
            properties = dict(zip(names, own, strict=True))
            feature = {"type": "Feature", "geometry": geometry, "properties": properties}
            stream.write(
                separator + json.dumps(feature, ensure_ascii=False).encode(errors="replace")
            )
            separator = b",\n"

    yield write
    stream.write(b"\n]}\n")


def points(places: np.ndarray, is_spherical: bool) -> list[dict[str, Any] | None]:
    """As GeoJSON's geometries. A row with a blank coordinate has none."""
    x, y = places.T
    x = np.where(x > 180, east_of(-180, x), x) if is_spherical else x
    pairs = np.column_stack([x, y]).round(9).tolist()
    return [None if math.isnan(sum(at)) else {"type": "Point", "coordinates": at} for at in pairs]


def _crs_member(crs: Any) -> dict[str, Any]:
    if crs == parse_crs(WGS84):
        return {}
    authority = crs.to_authority()
    name = "urn:ogc:def:crs:{}::{}".format(*authority) if authority else crs.to_wkt()
    return {"crs": {"type": "name", "properties": {"name": name}}}


def _value(cell: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    return None if cell is pd.NA or cell == "" else cell
