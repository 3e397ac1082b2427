"""The input transforms that a table gets."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import rankdata, skew

from kriglet.default.calendar import calendar
from kriglet.default.groups import group_columns
from kriglet.default.launches import launches
from kriglet.default.task import Task
from kriglet.encoding.days import YEAR
from kriglet.gp.inputs.features import Departure, Feature, Group
from kriglet.gp.inputs.spatial import SpatialFrame, embedded
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.inputs.warps import Logarithm, PiecewiseLinear
from kriglet.runtime.arrays import Floats, Ints, spread_sample
from kriglet.runtime.rows import label_rows

_LEARNING_ROWS = 200_000
# With no spread to go by, a change of half its own size counts as a large one for a number.
_LARGE_CHANGE = 0.5
# Each effect is a column of the trend, and more groups gain nothing by them (`accuracy`: energy).
_MOST_RANDOM_EFFECTS = 100


def _log_if_skewed(values: Floats) -> PiecewiseLinear | Logarithm:
    plain, distinct = PiecewiseLinear.standardizing(values), np.unique(values)
    if len(distinct) < 3 or distinct[0] < 0:
        return plain
    # Zeros are put about as far below the small values as those are from one another.
    logged = Logarithm.over(values, 0.0 if distinct[0] else -float(np.quantile(distinct[1:], 0.1)))
    return logged if abs(skew(logged(values))) < skew(plain(values)) else plain


# What each transform does to a number. The first is always used.
WARPS: dict[str, Callable[[Floats], PiecewiseLinear | Logarithm]] = {
    "standard": PiecewiseLinear.standardizing,
    "logs": _log_if_skewed,
    "ranks": PiecewiseLinear.ranking,
}


def input_transforms(task: Task) -> dict[str, WarpedInputs]:
    """Each of the `WARPS` that tells the rows apart in a way of its own."""
    filler, matrix = task.filler, task.data.matrix
    rows = spread_sample(len(matrix), _LEARNING_ROWS)
    filled = filler.fill(matrix[rows])
    frame = _spatial_frame(task, filled, task.data.rate[rows]) if task.axes.coordinates else None
    if frame:
        filled[:, frame.columns] = frame.points(filled)[:, :2]
    features = tuple(_features(task))
    probe = matrix[spread_sample(len(matrix), 2000)]
    found: dict[str, WarpedInputs] = {}
    for name, warp in WARPS.items():
        warps = tuple(warp(filled[:, each]) for each in filler.numeric)
        warped = WarpedInputs(filler, warps, features, frame)
        if not any(np.allclose(warped(probe), other(probe)) for other in found.values()):
            found[name] = warped
    return found


def _features(task: Task) -> Iterator[Feature]:
    for position, column in enumerate(task.encoder.columns):
        values = task.data.matrix[:, position]
        if np.isnan(values).all():  # as it may be in a part of the table
            continue
        if (value := float(np.nanmin(values))) == np.nanmax(values):
            size = {"number": abs(value) or 1.0, "date": YEAR, "category": 1.0}[column.kind]
            yield Departure(position, value, _LARGE_CHANGE * size)
        elif column.kind == "date" or position == task.axes.time:
            yield from calendar(task, position)
    yield from launches(task)
    if len(columns := group_columns(task)) and not task.options.is_noise_free:
        groups = label_rows(task.data.matrix[:, columns]).max() + 1
        if groups <= _MOST_RANDOM_EFFECTS and not _is_one_category(task, columns):
            yield Group(columns)


def _is_one_category(task: Task, columns: Ints) -> bool:
    """Such a column's levels have effects of their own already."""
    return len(columns) == 1 and task.encoder.is_category[columns[0]]


def _spatial_frame(task: Task, filled: Floats, y: Floats) -> SpatialFrame:
    """East, north and up on a sphere. A plane has no north, so the response's slope stands in."""
    axes = task.axes
    points = embedded(filled[:, axes.coordinates], axes.is_spherical)
    origin = points.mean(axis=0)
    if axes.is_spherical:
        longitude = np.arctan2(origin[1], origin[0])
        latitude = np.arctan2(origin[2], np.hypot(origin[0], origin[1]))
        angles = np.pi / 2 - latitude, np.pi / 2 + longitude
        rotation = Rotation.from_euler("xz", angles).as_matrix()
    else:
        east, north = np.linalg.lstsq(points - origin, rankdata(y) - (len(y) + 1) / 2)[0]
        rotation = Rotation.from_euler("z", np.arctan2(north, east)).as_matrix()[:2, :2]
        # So that a mirror image gets the same frame.
        rotation[:, 1] *= np.sign(skew((points - origin) @ rotation[:, 1])) or 1.0
    radius = np.sqrt(np.mean(np.sum((points - origin) ** 2, axis=1)) / 2)
    no_stretch = np.eye(len(rotation))
    return SpatialFrame(axes.coordinates, axes.is_spherical, origin, rotation / radius, no_stretch)
