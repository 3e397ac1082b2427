"""How the model does on training rows that it is not allowed to see."""

import numpy as np
import pandas as pd

from kriglet.distributions.scores import LEVEL
from kriglet.model.predictor import Predictor, held_out_rmse
from kriglet.runtime.arrays import Ints, blocks

_BLOCK_ROWS = 50_000


def held_out_table(model: Predictor) -> pd.DataFrame:
    """Every training row's held-out prediction, in the response's units."""
    rows = np.arange(len(model.data))
    table = pd.concat(_block(model, rows[part]) for part in blocks(len(rows), _BLOCK_ROWS))
    if np.ptp(model.data.weight):
        table["weight"] = model.data.weight
    return table.assign(wild=np.isin(rows, model.outliers.rows))


def scored(model: Predictor, table: pd.DataFrame) -> pd.DataFrame:
    """The rows that count: all of them, unless the user had the outliers dropped."""
    return table if model.outliers.chance else table[~table.wild]


def rmse_between(model: Predictor, table: pd.DataFrame) -> float:
    """The RMSE of rows that are held out from among the others, corrected for optimism."""
    optimism = model.parts[-1].calibration.optimism
    return held_out_rmse(model, table.index.to_numpy(), table.predicted.to_numpy(), optimism)


def rmses_beyond(model: Predictor, between: float) -> list[float]:
    """The error in each further regime, given that `between` the data.

    Of an amount in two parts, the size's is known. Whether there is any is taken to add as much
    squared error there as it does between the data.
    """
    last, added = model.parts[-1], 0.0
    share = last.data.weight.sum() / model.data.weight.sum()
    if len(model.parts) > 1 and last.regimes[1:]:
        added = between**2 - share * rmse_between(last, held_out_table(last)) ** 2
    return [max(share * each.rmse**2 + added, 0.0) ** 0.5 for each in last.regimes[1:]]


def held_out_nll(model: Predictor, table: pd.DataFrame) -> float:
    """The mean negative log density, plus log c for errors that optimism makes c times larger."""
    last = model.parts[-1]
    widening = np.log(last.calibration.optimism) if last.likelihood.has_noise else 0.0
    rows = scored(model, table)
    return float(widening - np.average(rows.log_density, weights=model.data.weight[rows.index]))


def held_out_coverage(model: Predictor, table: pd.DataFrame) -> float:
    """A censored row is covered if its interval reaches past the limit.

    Any other is judged by its place in its distribution, since an interval that ends on a value
    with mass of its own, such as a count, holds more than it states.
    """
    rows = scored(model, table)
    above = (rows.actual >= rows.lower) | (rows.censored > 0)
    below = (rows.actual <= rows.upper) | (rows.censored < 0)
    is_covered = np.where(rows.censored, above & below, abs(2 * rows.pit - 1) <= LEVEL)
    return float(np.average(is_covered, weights=model.data.weight[rows.index]))


def _block(model: Predictor, rows: Ints) -> pd.DataFrame:
    predictive, y, side = model.held_out(rows), model.data.y[rows], model.data.side[rows]
    lower, upper = predictive.interval(LEVEL)
    columns = {
        "actual": y,
        "predicted": predictive.mean,
        "sd": predictive.sd,
        "lower": lower,
        "upper": upper,
        "pit": predictive.pit(y, side),
        "log_density": predictive.log_censored(y, side),
        "censored": side.astype(int),
    }
    return pd.DataFrame(columns, index=pd.Index(rows, name="row"))
