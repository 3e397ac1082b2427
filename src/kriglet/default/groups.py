"""Repeated measures: rows that are alike in all columns but one, as a patient's visits are."""

import numpy as np
import pandas as pd

from kriglet.default.task import Task
from kriglet.runtime.arrays import Bools, Floats, Ints, count_labels, mapped_rows
from kriglet.runtime.rows import cell_hashes

# Fewer groups are too few to hold out, and are the ones that will be asked about again.
_FEWEST_GROUPS = 8
# Rows form groups when, with one column ignored, at most this share of them stay distinct.
_DISTINCT_SHARE = 0.7


def varying_column(task: Task) -> int | None:
    """The one column in which the rows of each group differ, if the user has named no groups.

    A series or a map has its own ways of lying beyond the data.
    """
    matrix = own_inputs(task)
    if _are_named(task) or task.axes.columns or matrix.shape[1] < 2:
        return None
    cells = mapped_rows(cell_hashes, matrix)
    whole = cells.sum(axis=1)
    counts = np.array([len(pd.unique(whole - column)) for column in cells.T])
    counts[counts < _FEWEST_GROUPS] = len(matrix)
    # Of two that are level, as in a square grid, it is the one that changes from row to row.
    changes = np.count_nonzero(cells[1:] != cells[:-1], axis=0)
    column = int(np.lexsort([-changes, counts])[0])
    return column if counts[column] <= _DISTINCT_SHARE * len(pd.unique(whole)) else None


def group_columns(task: Task) -> Ints:
    """The columns that are constant within each group, if any are."""
    matrix = own_inputs(task)
    columns = np.arange(matrix.shape[1])
    if (varying := varying_column(task)) is not None:
        return np.delete(columns, varying)
    if not _are_named(task) or task.axes.columns:
        return columns[:0]
    return np.flatnonzero(_is_constant_within(matrix, task.scheme.labels))


def own_inputs(task: Task) -> Floats:
    """The table's own columns. Any auxiliary responses follow them, and say nothing of groups."""
    matrix = task.data.matrix
    return matrix[:, : min(task.auxiliary.columns)] if task.auxiliary else matrix


def _are_named(task: Task) -> bool:
    return task.scheme.groups < count_labels(task.data.replicates)


def _is_constant_within(matrix: Floats, labels: Ints) -> Bools:
    _, first, group = np.unique(labels, return_index=True, return_inverse=True)
    cells = cell_hashes(matrix)
    return np.all(cells == cells[first[group]], axis=0)
