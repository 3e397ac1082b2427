"""Named polygons, from GeoJSON or from shapely, in the coordinates of a map's samples."""

import json
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.errors import ShapelyError
from shapely.geometry import mapping, shape

from kriglet.encoding.crs import WGS84, are_degrees, east_of, parse_crs, transformed, unwrapped
from kriglet.encoding.text.labels import tidy
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.errors import Argument, ArgumentError

_POLYGON = shapely.GeometryType.POLYGON
# A place on the border of two areas is moved so far, as a share of the map, to lie in one of them.
_NUDGE = np.array([1e-9, 0.618e-9])
# Areas that share less than this much of their ground only have borders that were drawn roughly.
_SLIVER = 1e-3


@dataclass(frozen=True)
class Areas:
    """A polygon or a multipolygon for each name. On the sphere, they run on past the date line."""

    shapes: dict[str, Any]
    is_spherical: bool

    @classmethod
    def of(cls, within: Any, crs: Any, places: Floats, is_spherical: bool) -> "Areas":
        """`crs` is the system of the samples' `places`, or None."""
        if isinstance(within, Areas):
            return within
        source = os.fspath(within) if isinstance(within, str | os.PathLike) else "within"
        try:
            features, own_crs = _features(within)
            shapes = _in_system(_by_name(features), own_crs, crs)
        except (KeyError, TypeError, AttributeError, IndexError, ShapelyError):
            raise ValueError(f"{source} does not hold well-formed GeoJSON polygons") from None
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from None
        places = unwrapped(places, is_spherical)
        if is_spherical:
            shapes = {name: _near(places[:, 0].mean(), each) for name, each in shapes.items()}
        areas = cls(shapes, is_spherical)
        areas._check_near(places, source, crs)
        return areas

    @property
    def bounds(self) -> Floats:
        """A row for the lowest coordinates, and one for the highest."""
        return shapely.total_bounds(list(self.shapes.values())).reshape(2, 2)

    @property
    def overlap(self) -> bool:
        shapes = list(self.shapes.values())
        return shapely.union_all(shapes).area < (1 - _SLIVER) * shapely.area(shapes).sum()

    def locate(self, places: Floats) -> tuple[Ints, Ints]:
        """A pair for each place in each area: the place's position, and the area's. By area."""
        x, y = (places + _NUDGE * np.ptp(self.bounds, axis=0).max()).T
        x = east_of(self.bounds[0, 0], x) if self.is_spherical else x
        by_x = np.argsort(x)
        ordered, found = x[by_x], []
        for each in self.shapes.values():
            west, _, east, _ = each.bounds
            near = np.sort(by_x[slice(*np.searchsorted(ordered, [west, east]))])
            found.append(near[shapely.contains_xy(each, x[near], y[near])])
        return np.concatenate(found), np.repeat(np.arange(len(found)), list(map(len, found)))

    def inner_points(self) -> Floats:
        return shapely.get_coordinates(shapely.point_on_surface(list(self.shapes.values())))

    def outlines(self) -> list[Floats]:
        """The vertices of every ring."""
        rings = shapely.get_rings(shapely.get_parts(list(self.shapes.values())))
        return [shapely.get_coordinates(ring) for ring in rings]

    def as_geojson(self, names: Iterable[str] | None) -> list[Any]:
        """The geometry of each named area, or of all as one. Outer rings run anticlockwise."""
        shapes = self.shapes
        chosen = (
            [shapely.union_all([*shapes.values()])] if names is None else map(shapes.get, names)
        )
        placed = (_near(0.0, each) if self.is_spherical else each for each in chosen)
        return [mapping(shapely.orient_polygons(each)) for each in placed]

    def _check_near(self, places: Floats, source: str, crs: Any) -> None:
        """Polygons that lie a whole map's width away are in other coordinates than they seem."""
        low, high = places.min(axis=0), places.max(axis=0)
        gaps = shapely.distance(shapely.box(*low, *high), list(self.shapes.values()))
        if gaps.min() <= np.max(high - low):
            return
        theirs, ours = (", ".join(f"{v:.7g}" for v in each) for each in (self.bounds[0], low))
        advice: list[Any] = ["; check the order of the coordinates, and their system"]
        if crs is None:
            advice = [
                "; if the two are in different systems, give the samples' as ",
                Argument("crs"),
            ]
        raise ArgumentError(
            f"{source} lies far from the samples, at {theirs} where they are at {ours}", *advice
        )


def _features(within: Any) -> tuple[list[Mapping[str, Any]], Any]:
    """As GeoJSON's, with the system that they are said to be in, if any."""
    own_crs = getattr(within, "crs", None)
    within = _read(Path(within)) if isinstance(within, str | os.PathLike) else within
    within = getattr(within, "__geo_interface__", within)
    if not isinstance(within, Mapping):
        return [{"geometry": each} for each in within], own_crs
    if not isinstance(kind := within.get("type"), str):
        named = within.items()
        return [{"geometry": each, "properties": {"name": name}} for name, each in named], own_crs
    if stated := within.get("crs"):
        own_crs = stated["properties"].get("name") or stated["properties"]["code"]
    if kind == "FeatureCollection":
        return within["features"], own_crs
    return [within if kind == "Feature" else {"geometry": within}], own_crs


def _read(path: Path) -> Any:
    content = path.read_bytes()
    try:
        try:
            return json.loads(content)
        except UnicodeDecodeError:  # names from an older shapefile
            return json.loads(content.decode("cp1252", "replace"))
    except (ValueError, RecursionError) as error:
        advice = "export it as that from your GIS, or convert it by ogr2ogr"
        why = error if content.lstrip().startswith(b"{") else advice
        raise ValueError(f"it is not GeoJSON: {why}") from None


def _by_name(features: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Features of one name make one area."""
    polygons = [
        (each.get("properties") or {}, _polygons(each.get("geometry"))) for each in features
    ]
    polygons = [(properties, parts) for properties, parts in polygons if len(parts)]
    if not polygons:
        raise ValueError("it holds no polygons")
    if skipped := len(features) - len(polygons):
        warnings.warn(f"Left out {skipped:,} of the features, as not polygons.", stacklevel=2)
    named: dict[str, list[Any]] = defaultdict(list)
    for name, (_, parts) in zip(_names([each for each, _ in polygons]), polygons, strict=True):
        named[name].extend(parts)
    return {name: shapely.union_all(parts) for name, parts in named.items()}


def _polygons(geometry: Any) -> Any:
    """Its polygons, flat, and mended where a ring crosses itself."""
    if geometry is None:
        return []
    parts = np.array([shapely.make_valid(shapely.force_2d(shape(geometry)))])
    while np.any(shapely.get_type_id(parts) > _POLYGON):
        parts = shapely.get_parts(parts)
    return parts[shapely.area(parts) > 0]


def _names(properties: list[Mapping[str, Any]]) -> list[str]:
    """By a property called a name, or else one that tells the features apart; or else by number."""
    texts = {
        key: [_text(each.get(key)) for each in properties]
        for key in dict.fromkeys(key for each in properties for key in each)
    }
    given = {key: own for key, own in texts.items() if any(own)}
    distinct = [key for key, own in given.items() if all(own) and len(set(own)) == len(own)]
    preferred = [
        *(key for key in given if key.lower() == "name"),
        *(key for key in distinct if "name" in key.lower()),
        *(key for key in distinct if isinstance(properties[0][key], str)),
        *(key for key in distinct if key.lower().endswith("id")),
    ]
    names = given[preferred[0]] if preferred else [""] * len(properties)
    taken = set(names)
    unused = (name for number in count(1) if (name := f"area {number}") not in taken)
    return [name or next(unused) for name in names]


def _text(value: Any) -> str:
    return "" if value is None or isinstance(value, dict | list) else tidy(str(value))


def _in_system(shapes: dict[str, Any], own_crs: Any, crs: Any) -> dict[str, Any]:
    """GeoJSON that names no system is in longitude and latitude, unless its numbers cannot be."""
    if own_crs is None and are_degrees(shapely.get_coordinates(list(shapes.values()))):
        own_crs = WGS84
    elif own_crs is None and crs is not None and crs.is_geographic:
        raise ValueError("its coordinates are not degrees, and it names no coordinate system")
    if own_crs is None or crs is None or (own_crs := parse_crs(own_crs)) == crs:
        return shapes
    moved = shapely.transform(list(shapes.values()), lambda own: transformed(own, own_crs, crs))
    return dict(zip(shapes, moved, strict=True))


def _near(longitude: float, area: Any) -> Any:
    """Each part is moved by whole turns, to lie nearest to a longitude."""
    parts = shapely.get_parts(area)
    turns = [round((longitude - part.centroid.x) / 360) for part in parts]
    if not any(turns):
        return area
    return shapely.union_all([translate(p, 360 * t) for p, t in zip(parts, turns, strict=True)])
