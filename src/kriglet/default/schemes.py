"""The validation schemes that a table gets."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from kriglet.default.groups import own_inputs, varying_column
from kriglet.default.launches import launches
from kriglet.default.task import Task
from kriglet.model.schemes.blocks import SpatialBlocks
from kriglet.model.schemes.groups import LeaveGroupOut, NewGroups
from kriglet.model.schemes.interface import Scheme
from kriglet.model.schemes.rolling import RollingOrigin
from kriglet.model.schemes.splits import SplitScheme
from kriglet.runtime.arrays import Floats, Ints, count_labels
from kriglet.runtime.rows import label_rows

# Fewer settings than this, each repeated so often, are the ones that will be asked about again.
_FEW_SETTINGS, _REPEATS = 20, 8
# Forecasts are tried over at most a year or so many steps, whichever is longer.
_YEAR, _STEPS = 366.0, 24
# Series at fewer places than this make no map.
_FEWEST_STATIONS = 12


def replicates_and_scheme(matrix: Floats, groups: Ints | None) -> tuple[Ints, LeaveGroupOut]:
    """Rows with the same inputs are held out together, and so are the rows of a group."""
    replicates = label_rows(matrix)
    # With one group there is no other to learn from; it is as good as none.
    if groups is None or not groups.any():
        if replicates.max() + 1 < min(_FEW_SETTINGS, len(replicates) / _REPEATS):
            turn = pd.Series(replicates).groupby(replicates).cumcount()
            replicates = label_rows(np.c_[replicates, turn % _REPEATS])
        return replicates, LeaveGroupOut(replicates)
    joined = _join(groups, replicates)
    # A few discrete inputs would chain all the groups into one, leaving nothing to hold out.
    labels = joined if 2 * (joined.max() + 1) > groups.max() + 1 else groups
    return label_rows(np.c_[replicates, groups]), LeaveGroupOut(labels)


def further_schemes(task: Task) -> Iterator[Scheme]:
    """Those for rows beyond the data: in the gaps of a map, in the future, in a new group."""
    axes, matrix = task.axes, task.data.matrix
    found: list[SplitScheme] = []
    if axes.coordinates and (axes.series is None or is_network_of_stations(task)):
        found.append(SpatialBlocks.of(axes, matrix))
    if axes.time is not None:
        found.append(rolling_origin(task))
    yield from (scheme for scheme in found if scheme.splits)
    if (column := varying_column(task)) is not None:
        yield NewGroups(own_inputs(task), column)


def is_network_of_stations(task: Task) -> bool:
    """Whether the table is a panel whose series have enough places to make a map."""
    if task.axes.series is None or not task.axes.coordinates:
        return False
    return count_labels(label_rows(task.data.matrix[:, task.axes.coordinates])) >= _FEWEST_STATIONS


def rolling_origin(task: Task) -> RollingOrigin:
    axes, matrix = task.axes, task.data.matrix
    assert axes.time is not None
    step, is_date = axes.step(matrix), task.encoder.columns[axes.time].kind == "date"
    for off_sale in launches(task):  # a series is cut after its launch
        matrix = matrix.copy()
        matrix[off_sale.before_and_after(matrix)[0], axes.time] = np.nan
    return RollingOrigin(axes, matrix, step, max(_YEAR * is_date, _STEPS * step))


def _join(first: Ints, second: Ints) -> Ints:
    """The finest labels under which rows that share either label stay together."""
    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return connected_components(links, directed=False)[1][first].astype(np.intp)
