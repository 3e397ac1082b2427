"""Names for the array types, and ways to cut, sample and group rows by their positions."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

_MAPPED_ROWS = 20_000


def blocks(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into consecutive slices of at most `size`."""
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def mapped_rows(function: Callable[[Floats], NDArray], matrix: Floats) -> NDArray:
    """`function(matrix)`, for one that treats each row alone, with its working copies small."""
    first = function(matrix[:_MAPPED_ROWS])
    if len(matrix) <= _MAPPED_ROWS:
        return first
    result = np.empty((len(matrix), first.shape[1]), first.dtype)
    for rows in blocks(len(matrix), _MAPPED_ROWS):
        result[rows] = function(matrix[rows]) if rows.start else first
    return result


def spread_sample(length: int, size: int) -> Ints:
    """A random sample of at most `size` positions below `length`, ascending, with a fixed seed."""
    if length <= size:
        return np.arange(length)
    return np.sort(np.random.default_rng(0).choice(length, size, replace=False))


def thinning(length: int, size: int) -> slice:
    """A systematic sample: every kth position, with k such that at most `size` are taken."""
    return slice(None, None, length // size + 1)


def rows_by_label(labels: Ints, at_least: int = 1) -> list[Ints]:
    """The ascending positions of each label that appears `at_least` so often."""
    order = np.argsort(labels, kind="stable")
    edges = np.r_[0, np.flatnonzero(np.diff(labels[order])) + 1, len(labels)]
    common = np.flatnonzero(np.diff(edges) >= at_least)
    return [order[edges[index] : edges[index + 1]] for index in common]


def count_labels(labels: Ints) -> int:
    """How many of the labels from 0 appear."""
    return int(np.count_nonzero(np.bincount(labels)))


def fold_labels(folds: Sequence[Ints], length: int) -> Ints:
    """Each row's fold; a row in none gets `len(folds)`."""
    labels = np.full(length, len(folds))
    for label, fold in enumerate(folds):
        labels[fold] = label
    return labels


def sum_by(labels: Ints, values: Floats, length: int = 0) -> Floats:
    """The sum of the values under each label from 0, for at least `length` labels."""
    return np.asarray(np.bincount(labels, values, length), dtype=float)
