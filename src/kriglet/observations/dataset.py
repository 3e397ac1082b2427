"""The training rows, with all that is known about each response."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Dataset:
    """Encoded inputs and responses in the user's units, one entry a row.

    Attributes
    ----------
    y : the response, or the limit where it is censored.
    side : −1 or +1 where the response is only known to lie below or above `y`; otherwise 0.
    known_sd : the measurement error that the user gave; otherwise 0.
    sites : a label shared by rows with the same inputs, in the same group.
    groups : a label shared by rows that must be held out together.
    """

    matrix: Floats
    y: Floats
    side: Floats
    known_sd: Floats
    sites: Ints
    groups: Ints

    @classmethod
    def of(
        cls, matrix: Floats, y: Floats, side: Floats, known_sd: Floats, groups: Ints | None
    ) -> Self:
        sites = label_rows(matrix)
        # With one group there is no other to learn from; it is as good as none.
        if groups is None or not groups.any():
            return cls(matrix, y, side, known_sd, sites, sites)
        joined = _join(groups, sites)
        # A few discrete inputs would chain all the groups into one, leaving nothing to hold out.
        held_together = joined if 2 * (joined.max() + 1) > groups.max() + 1 else groups
        return cls(matrix, y, side, known_sd, label_rows(np.c_[sites, groups]), held_together)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    def merging_labels(self) -> Ints:
        """A label shared by rows that one target can stand for: a site's ordinary responses."""
        return np.where(
            (self.side != 0) | (self.known_sd > 0), -1 - np.arange(len(self)), self.sites
        )

    def weights(self, rows: Ints) -> Floats:
        """A weight for each of some rows, under which every site counts once."""
        return 1 / np.bincount(self.sites)[self.sites[rows]]


def hash_rows(matrix: np.ndarray) -> np.ndarray:
    # Equal values must have equal bits, which −0 and the several NaNs do not.
    cells = pd.DataFrame(np.where(np.isnan(matrix), np.inf, matrix + 0.0))
    return pd.util.hash_pandas_object(cells, index=False).to_numpy()


def label_rows(matrix: np.ndarray) -> Ints:
    """Labels from 0 in order of first appearance, equal for equal rows."""
    return pd.factorize(hash_rows(matrix))[0]


def _join(first: Ints, second: Ints) -> Ints:
    """The finest labels under which rows that share either label stay together."""
    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return connected_components(links, directed=False)[1][first].astype(np.intp)
