"""How a table's unknown inputs are imputed, and in which inputs a blank is a value of its own."""

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import rankdata

from kriglet.default.task import Task
from kriglet.encoding.blanks import LEARNABLE_BLANKS
from kriglet.encoding.text.labels import BLANK
from kriglet.gp.inputs.spatial import embedded
from kriglet.model.imputation.imputer import Imputer
from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample

# Imputations, and the components that they make. A series' inputs may be rare events, such as
# promotions, whose frequency few imputations would miss. A map has many more rows to pay for.
_OF_A_SERIES, _OF_A_MAP = (32, 8), (12, 4)
_PAIRS = 20_000
# Neighbours tell of an input if they differ by less than this share of what any two rows do.
_LOCAL = 0.5
# Standard errors by which blank rows' responses must differ, for a blank to be informative.
_SIGNIFICANT = 3.0


def imputer_for(task: Task) -> Imputer:
    """A frequent blank is learned, unless its neighbours say more of a row than its being blank."""
    matrix, axes, columns = task.data.matrix, task.axes, task.encoder.columns
    if not axes.columns:
        return Imputer.pooled(matrix, task.filler)
    codes = np.array([c.levels.index(BLANK) if BLANK in c.levels else np.nan for c in columns])
    is_blank = np.isnan(matrix) | (matrix == codes)
    learned = np.flatnonzero(is_blank.sum(axis=0) >= LEARNABLE_BLANKS)
    if len(learned):
        pairs, ranks = _neighbors(task), rankdata(task.data.rate)
        is_learned = [
            _is_informative(is_blank[:, at], ranks, pairs)
            or not _is_local(matrix[:, at], is_blank[:, at], columns[at].kind == "category", pairs)
            for at in learned
        ]
        learned = learned[is_learned]
    is_dated = axes.time is not None and columns[axes.time].kind == "date"
    effort = _OF_A_MAP if _is_map(task) else _OF_A_SERIES
    return Imputer(matrix, task.filler, axes, is_dated, learned, codes, *effort)


def _is_map(task: Task) -> bool:
    return bool(task.axes.coordinates) and task.axes.series is None


def _neighbors(task: Task) -> Ints:
    """Pairs, as 2 × n: a training row, and the nearest on the map or the next in time."""
    axes, matrix = task.axes, task.filler.fill(task.data.matrix)
    if _is_map(task):
        points = embedded(matrix[:, axes.coordinates], axes.is_spherical)
        probes = points[spread_sample(len(points), _PAIRS)]
        return KDTree(points, balanced_tree=False).query(probes, 2)[1].T
    order = np.lexsort([matrix[:, axes.time], task.series])
    at = spread_sample(len(order) - 1, _PAIRS)
    return np.array([order[at], order[at + 1]])


def _is_informative(is_blank: Bools, ranks: Floats, pairs: Ints) -> bool:
    """A paired t test: whether a blank row's response differs from its given neighbour's."""
    signs = is_blank[pairs[0]].astype(float) - is_blank[pairs[1]]
    differences = (signs * (ranks[pairs[0]] - ranks[pairs[1]]))[signs != 0]
    if len(differences) < LEARNABLE_BLANKS:
        return False
    # A row is in about two pairs.
    error = differences.std() / np.sqrt(len(differences) / 2)
    return bool(abs(differences.mean()) > _SIGNIFICANT * error)


def _is_local(values: Floats, is_blank: Bools, is_category: bool, pairs: Ints) -> bool:
    """Geary's ratio: the squared difference between neighbours, over that between any two rows."""
    own, near = values[pairs[:, ~is_blank[pairs].any(axis=0)]]
    differences = np.array([own - near, own - np.random.default_rng(0).permutation(near)])
    of_neighbors, of_any = np.sum(differences != 0 if is_category else differences**2, axis=1)
    return bool(of_neighbors < _LOCAL * of_any)
