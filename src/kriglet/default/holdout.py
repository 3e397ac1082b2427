"""Which rows are held out together."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from kriglet.model.holdout import Holdout
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.rows import label_rows

# Fewer settings than this, each repeated so often, are the ones that will be asked about again.
_FEW_SETTINGS, _REPEATS = 20, 8


def replicates_and_holdout(matrix: Floats, groups: Ints | None) -> tuple[Ints, Holdout]:
    """Rows with the same inputs are held out together, and so are the rows of a group."""
    unique = label_rows(matrix)
    # With one group there is no other to learn from; it is as good as none.
    if groups is None or not groups.any():
        if unique.max() + 1 < min(_FEW_SETTINGS, len(unique) / _REPEATS):
            unique = _in_parts(unique)
        return unique, Holdout(unique)
    joined = _join(groups, unique)
    # A few discrete inputs would chain all the groups into one, leaving nothing to hold out.
    labels = joined if 2 * (joined.max() + 1) > groups.max() + 1 else groups
    return label_rows(np.c_[unique, groups]), Holdout(labels)


def _in_parts(unique: Ints) -> Ints:
    """Each site's rows dealt into parts, which see one another."""
    return label_rows(np.c_[unique, pd.Series(unique).groupby(unique).cumcount() % _REPEATS])


def _join(first: Ints, second: Ints) -> Ints:
    """The finest labels under which rows that share either label stay together."""
    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return connected_components(links, directed=False)[1][first].astype(np.intp)
