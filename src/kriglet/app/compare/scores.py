"""Held-out predictions, judged row by row and then summed up with standard errors."""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from kriglet.app.tables.labeled import LabeledTable
from kriglet.distributions.scores import Forecast, Outcomes, score_rows
from kriglet.distributions.support import Support
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Gap:
    """How far a model trails the best one, and the standard error from pairing their rows."""

    difference: float
    se: float
    is_clear: bool


@dataclass(frozen=True)
class Standing:
    """One model's results. Those that need a distribution are `None` for a model without one.

    Attributes
    ----------
    rows : the table that `judge_rows` gives, for all scored rows.
    seconds : the time to fit and predict, over all folds.
    """

    model: str
    rmse: float
    rmse_gap: Gap
    nll: float | None
    nll_gap: Gap | None
    coverage: float | None
    seconds: float
    rows: pd.DataFrame


def judge_rows(forecast: Forecast, data: LabeledTable, support: Support) -> pd.DataFrame:
    """The table that `score_rows` gives, by line number."""
    # The same draws for every model, and other ones in every fold.
    seed = zlib.crc32(str(data.X.index[0]).encode())  # a wide table's lines are text
    outcomes = Outcomes(data.y, data.low, data.high)
    return score_rows(forecast, outcomes, support, seed).set_axis(data.X.index)


@np.errstate(invalid="ignore")
def summarize(
    rows: dict[str, pd.DataFrame], seconds: dict[str, float], clusters: Ints, support: Support
) -> list[Standing]:
    """Each model's score, the lowest RMSE first."""
    squares = {model: each["error"].to_numpy() ** 2 for model, each in rows.items()}
    rmse = {model: float(np.sqrt(each.mean())) for model, each in squares.items()}
    best = min(rmse, key=rmse.__getitem__)
    nlls = {model: each["nll"].to_numpy() for model, each in rows.items() if "nll" in each}
    best_nlls = min(nlls.values(), key=lambda each: each.mean(), default=np.empty(0))

    def rmse_gap(model: str) -> Gap:
        # a − b = (a² − b²) / (a + b), so these terms average to the difference in RMSE.
        terms = (squares[model] - squares[best]) / (rmse[model] + rmse[best] or 1.0)
        return paired_gap(terms, clusters)

    return [
        Standing(
            model=model,
            rmse=rmse[model],
            rmse_gap=rmse_gap(model),
            nll=float(nlls[model].mean()) if model in nlls else None,
            nll_gap=paired_gap(nlls[model] - best_nlls, clusters) if model in nlls else None,
            coverage=float(rows[model]["covered"].mean())
            if model in nlls and not support.is_binary
            else None,
            seconds=seconds[model],
            rows=rows[model],
        )
        for model in sorted(rows, key=rmse.__getitem__)
    ]


def paired_gap(differences: Floats, clusters: Ints) -> Gap:
    """The mean of the rows' differences, with a standard error that counts clusters as units."""
    mean = float(differences.mean())
    if not np.isfinite(mean):  # one model gave a response no chance at all
        return Gap(mean, np.nan, True)
    sums = np.bincount(pd.factorize(clusters)[0], differences - mean)
    if len(sums) < 2:
        return Gap(mean, np.nan, False)
    se = float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1)) / len(differences))
    return Gap(mean, se, bool(mean > stats.t.ppf(0.975, len(sums) - 1) * se))
