"""How the model does on training rows that it is not allowed to see."""

import numpy as np
import pandas as pd

from kriglet.members.model import Model
from kriglet.observations.dataset import Dataset, label_rows
from kriglet.runtime.arrays import Ints, spread_sample

LEVEL = 0.95
_MOST_ROWS = 5000
_FEWEST_FAMILIES = 8
# Rows form families when, with one column ignored, at most this share of them stay distinct.
_FAMILY_SHARE = 0.7


def held_out_table(model: Model, groups: Ints) -> pd.DataFrame:
    """Held-out predictions for all rows, or for a large table's sample and its wild rows."""
    data, wild = model.data, model.members[0].sites.of_row < 0
    rows = np.union1d(spread_sample(len(data), _MOST_ROWS), np.flatnonzero(wild))
    predictive, y = model.held_out(rows, groups), data.y[rows]
    lower, upper = predictive.interval(LEVEL)
    columns = {
        "actual": y,
        "predicted": predictive.mean,
        "sd": predictive.sd,
        "lower": lower,
        "upper": upper,
        "pit": predictive.cdf(y),
        "log_density": predictive.log_censored(y, data.side[rows]),
        "censored": data.side[rows].astype(int),
        "wild": wild[rows],
    }
    return pd.DataFrame(columns, index=pd.Index(rows, name="row"))


def held_out_rmse(model: Model, table: pd.DataFrame) -> float:
    """Over the exact, ordinary responses, and enlarged for having tuned on the same rows."""
    exact = table[(table.censored == 0) & ~table.wild]
    return float(model.optimism * np.sqrt(np.mean((exact.actual - exact.predicted) ** 2)))


def held_out_coverage(table: pd.DataFrame) -> float:
    """A censored row is covered if its interval reaches past the limit."""
    above = (table.actual >= table.lower) | (table.censored > 0)
    below = (table.actual <= table.upper) | (table.censored < 0)
    return float((above & below)[~table.wild].mean())


def families(data: Dataset) -> tuple[int, Ints] | None:
    """The one column in which many rows differ, if there is one, and labels that ignore it."""
    if data.matrix.shape[1] < 3:
        return None
    cells = pd.util.hash_array((data.matrix + 0).ravel()).reshape(data.matrix.shape)
    cells *= 2 * np.arange(data.matrix.shape[1], dtype=np.uint64) + np.uint64(1)
    whole = cells.sum(axis=1)
    counts = np.array([len(pd.unique(whole - column)) for column in cells.T])
    counts[counts < _FEWEST_FAMILIES] = len(data)
    column = int(np.argmin(counts))
    if counts[column] > _FAMILY_SHARE * len(pd.unique(whole)):
        return None
    return column, label_rows(np.delete(data.matrix, column, axis=1))
