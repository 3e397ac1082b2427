"""Coordinate reference systems, through rasterio, which the `gis` extra brings."""

import re
from importlib.util import find_spec
from typing import Any

import numpy as np

from kriglet.runtime.arrays import Floats
from kriglet.runtime.errors import Argument, ArgumentError

# Stands for a site's own grid, which is tied to no place on Earth.
LOCAL = "local"
WGS84 = "EPSG:4326"

# As in EPSG:25832, urn:ogc:def:crs:EPSG::25832 and .../def/crs/EPSG/0/25832.
_CODE = re.compile(r"(?:.*\b(EPSG|ESRI)\b.*[:/])?(\d{4,6})", re.IGNORECASE)


def require_gis(work: str) -> None:
    if not (find_spec("shapely") and find_spec("rasterio")):
        raise ValueError(
            f"{work} needs shapely and rasterio: install kriglet with its gis extra, "
            'by pip install ".[gis]" in a clone'
        )


def parse_crs(given: Any) -> Any:
    """From a code, a PROJ string or WKT. GDAL's own parser would also open files and addresses."""
    import rasterio
    from rasterio.crs import CRS

    text = given.to_wkt() if hasattr(given, "to_wkt") else str(given).strip()
    text = WGS84 if text.upper().endswith("CRS84") else text
    try:
        with rasterio.Env():
            if code := _CODE.fullmatch(text):
                return CRS.from_authority((code[1] or "EPSG").upper(), code[2])
            return CRS.from_proj4(text) if text.startswith("+") else CRS.from_wkt(text)
    except ValueError:
        raise ValueError(
            f"{text[:60]!r} is not a known coordinate system; give a code such as EPSG:25832"
        ) from None


def crs_of_samples(given: Any, places: Floats, is_spherical: bool) -> Any:
    """The system that a map's `places` are in, as it was `given`. None if it is unknown."""
    if given is None:
        return parse_crs(WGS84) if is_spherical else None
    crs = None if str(given).lower() == LOCAL else parse_crs(given)
    is_geographic = crs is not None and crs.is_geographic
    if is_spherical != is_geographic and (is_spherical or not are_degrees(places)):
        kind = "longitude and latitude" if is_spherical else "not in degrees"
        raise ArgumentError(
            Argument("crs"), f" names the system that the samples are in, and they are {kind}"
        )
    return crs


def transformed(points: Floats, source: Any, target: Any) -> Floats:
    """A row for each point, east before north in both systems."""
    from rasterio._err import CPLE_BaseError
    from rasterio.warp import transform

    try:
        return np.column_stack(transform(source, target, *points.T))
    except CPLE_BaseError:
        raise ValueError(f"its coordinates cannot be taken from {source} to {target}") from None


def are_degrees(points: Floats) -> bool:
    return not np.any((points < (-180, -90)) | (points > (360, 90)))


def east_of(west: float, longitudes: Floats) -> Floats:
    """The same meridians, counted on from `west` without a jump."""
    return longitudes - 360 * np.floor((longitudes - west) / 360)


def arc(longitudes: Floats) -> tuple[float, float]:
    """The shortest stretch of longitudes that holds them all."""
    ordered = np.unique(longitudes)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    first = int(np.argmax(gaps))
    if gaps[first] < max(2 * gaps[0], 20):
        return ordered[0], ordered[-1]
    return ordered[first], ordered[first - 1] + 360 * bool(first)


def unwrapped(places: Floats, is_spherical: bool) -> Floats:
    """With longitudes that run on past the date line."""
    if not is_spherical:
        return places
    return np.column_stack([east_of(arc(places[:, 0])[0], places[:, 0]), places[:, 1]])
