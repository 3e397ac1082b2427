"""A table's time, series and coordinates: those that the user names, or that are plain to see."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from kriglet.encoding.axes import Axes, SeriesIndex
from kriglet.encoding.crs import are_degrees
from kriglet.encoding.days import in_step
from kriglet.encoding.domain import Domain
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.find_series import FEWEST_ROWS, is_code, is_named_as_code, key_columns
from kriglet.encoding.growth import as_categories
from kriglet.encoding.holidays import missing_years
from kriglet.runtime.arrays import Floats, spread_sample
from kriglet.runtime.errors import Argument, ArgumentError
from kriglet.runtime.rows import distinct_rows, label_rows

# With fewer moments or places than this, they are settings of an input like any other.
_FEWEST = 12

_UNIT = r"([\W_]*(deg|degrees|dd|e|n|m|km)\W*)?"
_LONGITUDE, _LATITUDE, _EAST, _NORTH, _X, _Y = (
    re.compile(rf"(?:(.*)[\W_]|(?:decimal)?)(?:{name}){_UNIT}", re.IGNORECASE)
    for name in (
        *("lon|long|lng|longitude", "lat|latitude", "easting", "northing"),
        *("x|x_?coord", "y|y_?coord"),
    )
)
_DEPTH = re.compile(r"depth([\W_]*(m|cm|ft)\W*)?", re.IGNORECASE)
# An x and a y are on a map if they span over a kilometre, in metres, and are not far apart in that.
_MAP_SPAN, _MAP_SHAPE = 1000.0, 20.0
# Dates in no order differ between neighbours by about their sd, and along a route by this share.
_NEAR_IN_TIME, _PROBED_PLACES = 0.2, 2000


def find_axes(
    encoder: TableEncoder,
    matrix: Floats,
    time: Any,
    series: Any,
    coordinates: Any,
    holidays: str | None,
) -> Axes:
    """Each axis is a column, or for coordinates 2 or 3, or "auto", or None. Holidays need dates."""
    axes = Axes()
    if is_auto(coordinates):
        axes = _found_coordinates(encoder, matrix)
    elif coordinates is not None:
        axes = _named_coordinates(encoder, matrix, coordinates)
    dates = [at for at, column in enumerate(encoder.columns) if column.kind == "date"]
    is_asked = series is not None and not is_auto(series)
    if is_auto(time) and dates:
        found = _found_time(encoder, matrix, dates, 2 if is_asked else _FEWEST)
        is_wanted = is_asked or holidays is not None
        if found is not None and (is_wanted or not _is_survey(encoder, matrix, axes, found)):
            axes = replace(axes, time=found)
    elif time is not None and not is_auto(time):
        axes = replace(axes, time=_named(encoder, matrix, time, "time"))
    if holidays is not None and axes.time not in dates:
        raise ArgumentError(
            Argument("holidays"), " needs a ", Argument("time"), " that holds dates"
        )
    if is_asked and axes.time is None:
        raise ArgumentError(
            Argument("series"), " needs a time: name its column with ", Argument("time")
        )
    if is_asked:
        labels = _named_labels(encoder, series, axes)
    elif is_auto(series) and axes.time is not None:
        labels = _found_labels(encoder, matrix, axes.time)
    else:
        labels = ()
    axes = replace(axes, series=SeriesIndex.learn(labels, matrix) if labels else None)
    if holidays is not None:
        missing_years(holidays, matrix[:, axes.time], axes.step(matrix))
    return replace(axes, holidays=holidays)


def labeled_domain(encoder: TableEncoder, matrix: Floats, y: Floats, **wanted: Any) -> Domain:
    """The table with the axes that `find_axes` gives, once numbers that name series are labels.

    Those are the codes in its key, and any beside it, as an item's number beside its name.
    """
    axes = find_axes(encoder, matrix, **wanted)
    if axes.time is None or not is_auto(wanted["series"]):
        return Domain(encoder, axes, matrix)
    key = list(axes.labels or key_columns(encoder.columns, matrix, axes.time))
    # Where the places tell the rows apart, so may a height, and that is no code.
    is_placed = bool(axes.coordinates) and determine(matrix, list(axes.coordinates), key)
    codes = []
    for at, column in enumerate(encoder.columns):
        if at in key and at not in axes.coordinates and not is_placed:
            rest = label_rows(matrix[:, [axes.time, *(each for each in key if each != at)]])
            if is_code(column, matrix[:, at], rest, y):
                codes.append(at)
        elif key and is_named_as_code(column, matrix[:, at]) and determine(matrix, key, [at]):
            codes.append(at)
    if not codes:
        return Domain(encoder, axes, matrix)
    encoder, matrix = as_categories(encoder, matrix, codes)
    return Domain(encoder, find_axes(encoder, matrix, **wanted), matrix)


def varying(axes: Axes, matrix: Floats) -> Axes:
    """Those that still tell apart the rows of `matrix`, which is a part of their table."""
    if axes.time is not None and _distinct(matrix, [axes.time]) < 2:
        axes = replace(axes, time=None, series=None)
    if axes.coordinates and _distinct(matrix, list(axes.coordinates)) < 2:
        axes = replace(axes, coordinates=(), is_spherical=False, depth=None)
    if axes.depth is not None and _distinct(matrix, [axes.depth]) < 2:
        axes = replace(axes, depth=None)
    return axes


def _named_labels(encoder: TableEncoder, wanted: Any, axes: Axes) -> tuple[int, ...]:
    labels = tuple(encoder.position(each, "series") for each in np.array(wanted, object, ndmin=1))
    if not labels or len({*labels, *axes.columns}) < len(labels) + len(axes.columns):
        raise ArgumentError(
            Argument("series"), " needs one column or more, each once, that play no other part"
        )
    return labels


def _found_time(encoder: TableEncoder, matrix: Floats, dates: list[int], fewest: int) -> int | None:
    """The finest of the `dates` that has at least `fewest` values and accounts for the others.

    Another may be its month, its period's end or the like, or be fixed in a series, as a launch is.
    """

    def is_time(time: int) -> bool:
        order = np.argsort(matrix[:, time])
        steps = {at: np.diff(matrix[order, at]) for at in dates}

        def follows(at: int) -> bool:
            # Its month never falls, and rises only with it, and far less often.
            is_coarser = not (
                np.any(steps[at] < 0)
                or np.any(steps[at][steps[time] == 0] > 0)
                or 2 * np.sum(steps[at] > 0) > np.sum(steps[time] > 0)
            )
            return is_coarser or bool(in_step(matrix[:, time], matrix[:, at]))

        others = [at for at in dates if at != time and not follows(at)]
        key = list(key_columns(encoder.columns, matrix, time)) if others else []
        return determine(matrix, key, others) if key else not others

    def is_long(time: int) -> bool:
        """Many series make up for few moments."""
        moments = _distinct(matrix, [time])
        return moments >= fewest or (
            moments >= FEWEST_ROWS and bool(key_columns(encoder.columns, matrix, time))
        )

    finest_first = sorted(dates, key=lambda at: -_distinct(matrix, [at]))
    return next(filter(is_time, filter(is_long, finest_first)), None)


def _is_survey(encoder: TableEncoder, matrix: Floats, axes: Axes, date: int) -> bool:
    """Whether each place was visited once, and near places on near dates, as along a crew's route.

    A change over time then cannot be told from one across the map.
    """
    if not axes.coordinates:
        return False
    visits = matrix[:, [*axes.coordinates, date]]
    visits = visits[~np.isnan(visits).any(axis=1)]
    visits = visits[distinct_rows(visits)]
    if not _FEWEST <= len(visits) < 2 * _distinct(visits, [0, 1]):
        return False
    places, dates = visits[:, :2], visits[:, 2]
    sample = spread_sample(len(visits), _PROBED_PLACES)
    nearest = scipy.spatial.KDTree(places).query(places[sample], k=2)[1]
    is_route = np.median(np.ptp(dates[nearest], axis=1)) < _NEAR_IN_TIME * dates.std()
    return bool(is_route) and not key_columns(encoder.columns, matrix, date)


def _found_labels(encoder: TableEncoder, matrix: Floats, time: int) -> tuple[int, ...]:
    """A key that holds a quantity, such as a depth, leaves room between its values: no series."""
    key = key_columns(encoder.columns, matrix, time)
    return key if encoder.is_category[list(key)].all() else ()


def _found_coordinates(encoder: TableEncoder, matrix: Floats) -> Axes:
    for first, second in ((_LONGITUDE, _LATITUDE), (_EAST, _NORTH), (_X, _Y)):
        pair = [*_matching(encoder, first), *_matching(encoder, second)]
        if len(pair) != 2 or _distinct(matrix, pair) < _FEWEST or pair[0] == pair[1]:
            continue
        spans = np.nanmax(matrix[:, pair], axis=0) - np.nanmin(matrix[:, pair], axis=0)
        is_wide = spans.min() > max(_MAP_SPAN, spans.max() / _MAP_SHAPE)
        is_degrees = first is _LONGITUDE and are_degrees(matrix[:, pair])
        if spans.all() and (is_degrees or first is _EAST or (first is _X and is_wide)):
            depth = _found_depth(encoder, matrix, pair)
            return Axes(coordinates=tuple(pair), is_spherical=is_degrees, depth=depth)
    return Axes()


def _found_depth(encoder: TableEncoder, matrix: Floats, pair: list[int]) -> int | None:
    """A depth that each place has only one of, such as the sea's, is an input like any other."""
    depths = _matching(encoder, _DEPTH)
    if len(depths) == 1 and _distinct(matrix, pair + depths) >= 2 * _distinct(matrix, pair):
        return depths[0]
    return None


def _named_coordinates(encoder: TableEncoder, matrix: Floats, wanted: Any) -> Axes:
    if isinstance(wanted, str) or not isinstance(wanted, Sequence) or len(wanted) not in (2, 3):
        raise ValueError(
            f'coordinates must be two columns, such as ("lon", "lat"), or those and a depth, '
            f"not {wanted!r}"
        )
    named = [_named(encoder, matrix, each, "coordinates") for each in wanted]
    if len(set(named)) < len(named):
        raise ValueError("coordinates must be different columns")
    pair, depth = named[:2], named[2] if len(named) > 2 else None
    for east, north in (pair, pair[::-1]):
        if east in _matching(encoder, _LONGITUDE) and north in _matching(encoder, _LATITUDE):
            if not are_degrees(matrix[:, [east, north]]):
                raise ValueError(
                    "a longitude must lie between −180 and 360, and a latitude between −90 and 90; "
                    "are the two swapped?"
                )
            return Axes(coordinates=(east, north), is_spherical=True, depth=depth)
    return Axes(coordinates=tuple(pair), depth=depth)


def _named(encoder: TableEncoder, matrix: Floats, wanted: Any, role: str) -> int:
    at = encoder.position(wanted, role)
    name = encoder.columns[at].name
    if encoder.columns[at].kind == "category":
        raise ArgumentError(Argument(role), f": column {name!r} holds no numbers or dates")
    if _distinct(matrix, [at]) < 2:
        raise ArgumentError(Argument(role), f": column {name!r} never varies")
    return at


def _matching(encoder: TableEncoder, pattern: re.Pattern[str]) -> list[int]:
    numbers = [(at, c.name) for at, c in enumerate(encoder.columns) if c.kind == "number"]
    return [at for at, name in numbers if pattern.fullmatch(name.strip())]


def determine(matrix: Floats, columns: list[int], others: list[int]) -> bool:
    """Whether rows that agree in some columns agree in the others too."""
    return bool(
        label_rows(matrix[:, columns + others]).max() == label_rows(matrix[:, columns]).max()
    )


def _distinct(matrix: Floats, columns: list[int]) -> int:
    values = matrix[:, columns]
    return len(np.unique(label_rows(values[~np.isnan(values).any(axis=1)])))


def is_auto(argument: Any) -> bool:
    return isinstance(argument, str) and argument == "auto"
