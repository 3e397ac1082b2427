"""Which rows are the same, and which are held out together."""

from typing import Any

import numpy as np
import pandas as pd

from kriglet.runtime.arrays import Ints, blocks

_CELLS_AT_ONCE = 50_000


def hash_rows(matrix: np.ndarray) -> np.ndarray:
    """A 64-bit number for each row of numbers, equal for equal rows. Blanks equal each other."""
    hashes = np.empty(len(matrix), dtype=np.uint64)
    for rows in blocks(len(matrix), _CELLS_AT_ONCE // (matrix.shape[1] or 1)):
        hashes[rows] = cell_hashes(matrix[rows]).sum(axis=1)
    return hashes


def cell_hashes(matrix: np.ndarray) -> np.ndarray:
    """A 64-bit number for each cell, so that their sum over any columns tells rows apart."""
    # With factors in a pattern, such as 1, 3, 5, 7, rows of a few values would have equal sums.
    factors = pd.util.hash_array(np.arange(1, matrix.shape[1] + 1)) | np.uint64(1)
    return pd.util.hash_array(_canonical(matrix).ravel()).reshape(matrix.shape) * factors


def label_rows(matrix: np.ndarray) -> Ints:
    """Labels from 0 in order of first appearance, equal for equal rows."""
    return pd.factorize(hash_rows(matrix))[0]


def distinct_rows(matrix: np.ndarray) -> Ints:
    """The first of each set of equal rows, in order."""
    return np.unique(label_rows(matrix), return_index=True)[1]


def shuffled_folds(
    units: Ints, count: int, rng: np.random.Generator | np.random.RandomState
) -> Ints:
    """Each row's fold, from 0. Rows with one label in `units`, which count from 0, share a fold.

    The folds hold equally many units, to within one; fewer units than `count` get a fold each.
    """
    return rng.permutation(int(units.max()) + 1)[units] % count


def splits(fold_of_row: Ints, count: int | None = None) -> list[tuple[Ints, Ints]]:
    """The rows to fit on and the rows held out, for each fold or for the first `count`."""
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in np.unique(fold_of_row)[:count]
    ]


def group_codes(labels: Any) -> Ints:
    """Labels as codes from 0. A row with a blank label is a group of its own."""
    codes = pd.factorize(pd.Series(labels))[0]
    codes[codes < 0] = codes.max() + 1 + np.arange(np.sum(codes < 0))
    return codes


def _canonical(matrix: np.ndarray) -> np.ndarray:
    """With equal bits for equal values, which −0 and the several NaNs do not have."""
    return np.where(np.isnan(matrix), np.inf, matrix + 0.0)
