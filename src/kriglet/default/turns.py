"""Rows held out as a forecast or a map will have to predict them: the future, or whole blocks."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from kriglet.default.task import Task
from kriglet.model.beyond import Afield, Ahead
from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample
from kriglet.runtime.rows import label_rows

# Forecasts are tried over this share of a series, and at most a year or so many steps.
_HORIZON_SHARE, _YEAR, _STEPS = 0.2, 366.0, 24
_ORIGINS = 4
_FOLDS, _FEWEST_BLOCKS = 5, 15
# A larger table shows enough in fewer turns, each of which costs a pass over it.
_SMALL_ROWS, _MOST_HIDDEN = 3000, 2500


class Turn(NamedTuple):
    """The `hidden` rows are predicted from the `seen`. Errors go together within a `cluster`."""

    seen: Bools
    hidden: Ints
    clusters: Ints


def futures(task: Task) -> tuple[Ahead, list[Turn]]:
    """Each series is cut at several origins, and forecast from there."""
    axes, matrix = task.axes, task.data.matrix
    assert axes.time is not None
    step, series, times = axes.step(matrix), axes.series_of(matrix), matrix[:, axes.time]
    first, last = axes.ends(matrix)[:, series]
    longest = max(_YEAR * (task.encoder.columns[axes.time].kind == "date"), _STEPS * step)
    horizon = np.minimum(_HORIZON_SHARE * (last - first), longest)
    is_crowded = len(matrix) > max(
        _SMALL_ROWS, 2 * len(np.unique(label_rows(np.c_[series, times])))
    )
    turns = []
    for back in np.linspace(1, 2, 2 if is_crowded else _ORIGINS):
        origin = last - back * horizon
        hidden = np.flatnonzero((times > origin) & (times <= origin + horizon * (1 + 1e-9)))
        hidden = hidden[spread_sample(len(hidden), _MOST_HIDDEN)]
        turns.append(Turn(~(times > origin), hidden, series[hidden]))
    return Ahead(axes, matrix, step), turns


def blocks(task: Task) -> tuple[Afield, list[Turn]]:
    """The blocks are about as wide as the map's own gaps."""
    matrix, rng = task.data.matrix, np.random.default_rng(0)
    points = Afield(task.axes, matrix, 1.0).points(task.filler.fill(matrix))
    places = points[np.unique(label_rows(points), return_index=True)[1]]
    tree, probes = KDTree(places, balanced_tree=False), places[spread_sample(len(places), 500)]
    step = float(np.quantile(tree.query(probes, 2)[0][:, 1], 0.95))
    radius = max(_gap(tree, task.axes.is_spherical, rng), step)
    crowd = tree.query_ball_point(probes[:: len(probes) // 50 + 1], radius, return_length=True)
    count = min(max(round(len(places) * np.mean(1 / crowd)), _FEWEST_BLOCKS), len(places))
    block = KDTree(places[rng.choice(len(places), count, replace=False)]).query(points)[1]
    turns = []
    for fold in range(min(_FOLDS, math.ceil(_SMALL_ROWS / len(matrix)))):
        hidden = np.flatnonzero(block % _FOLDS == fold)
        hidden = hidden[spread_sample(len(hidden), _MOST_HIDDEN)]
        turns.append(Turn(block % _FOLDS != fold, hidden, block[hidden]))
    return Afield(task.axes, matrix, step), turns


def _gap(tree: KDTree, is_spherical: bool, rng: np.random.Generator) -> float:
    """How far from the data the loneliest of the places between them lie."""
    first, second = tree.data[rng.integers(tree.n, size=(2, 4000))]
    between: Floats = first + rng.uniform(size=(len(first), 1)) * (second - first)
    if is_spherical:
        between *= np.linalg.norm(first[0]) / np.linalg.norm(between, axis=1, keepdims=True)
    return float(np.quantile(tree.query(between)[0], 0.99))
