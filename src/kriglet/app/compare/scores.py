"""Held-out predictions, judged row by row and then summed up with standard errors."""

import zlib
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from kriglet.app.tables.labeled import LabeledTable
from kriglet.distributions.scores import Forecast, score_rows
from kriglet.distributions.support import Support
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Gap:
    """One model's mean score minus another's, with the standard error from pairing their rows."""

    difference: float
    se: float
    is_clear: bool

    def __str__(self) -> str:
        return f"{'−' if self.difference < 0 else '+'}{abs(self.difference):.2g} ± {self.se:.2g}"


@dataclass(frozen=True)
class Score:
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
    """The table that `score_rows` gives, with each row's `weight`, by line number."""
    # The same draws for every model, and other ones in every fold.
    seed = zlib.crc32(str(data.X.index[0]).encode())  # a wide table's lines are text
    rows = score_rows(forecast, data.outcomes, support, seed)
    return rows.assign(weight=data.weight_or_one).set_axis(data.X.index)


def weighted_mean(values: ArrayLike, rows: pd.DataFrame) -> float:
    """The mean of a value for each of the judged `rows`, under their weights."""
    return float(np.average(np.asarray(values, float), weights=rows["weight"]))


def effective_sample_size(weights: ArrayLike) -> float:
    """The number of equal rows whose mean is as precise as the weighted one: (Σw)² / Σw² (Kish)."""
    relative = np.divide(weights, np.max(weights))
    return float(relative.sum() ** 2 / np.sum(relative**2))


@np.errstate(invalid="ignore")
def summarize(
    rows: dict[str, pd.DataFrame], seconds: dict[str, float], clusters: Ints, support: Support
) -> list[Score]:
    """Each model's score, the lowest RMSE first. Every mean is weighted."""
    first = next(iter(rows.values()))
    weights, mean = first["weight"].to_numpy(), partial(weighted_mean, rows=first)
    squares = {model: each["error"].to_numpy() ** 2 for model, each in rows.items()}
    rmse = {model: float(np.sqrt(mean(each))) for model, each in squares.items()}
    best = min(rmse, key=rmse.__getitem__)
    nlls = {model: each["nll"].to_numpy() for model, each in rows.items() if "nll" in each}
    best_nlls = min(nlls.values(), key=mean, default=np.empty(0))

    def rmse_gap(model: str) -> Gap:
        # a − b = (a² − b²) / (a + b), so these terms average to the difference in RMSE.
        terms = (squares[model] - squares[best]) / (rmse[model] + rmse[best] or 1.0)
        return paired_gap(terms, clusters, weights)

    def score(model: str) -> Score:
        nll = nll_gap = coverage = None
        if model in nlls:
            nll, nll_gap = mean(nlls[model]), paired_gap(nlls[model] - best_nlls, clusters, weights)
            coverage = None if support.is_binary else mean(rows[model]["covered"])
        gap = rmse_gap(model)
        return Score(model, rmse[model], gap, nll, nll_gap, coverage, seconds[model], rows[model])

    return [score(model) for model in sorted(rows, key=rmse.__getitem__)]


def paired_gap(
    differences: Floats, clusters: Ints | None = None, weights: Floats | None = None
) -> Gap:
    """The weighted mean of the rows' differences, with its cluster-robust standard error.

    With shares pᵢ = wᵢ / Σw, the variance is G / (G − 1) · Σ_g (Σ_{i∈g} pᵢ (dᵢ − d̄))². G is the
    effective number of clusters, each counted by the mean weight of its rows. By default each row
    is a cluster, and all weigh alike. The gap is clear if Student's two-sided test says so at 5%.
    """
    if not len(differences):
        return Gap(np.nan, np.nan, False)
    clusters = np.arange(len(differences)) if clusters is None else clusters
    weights = np.ones(len(differences)) if weights is None else weights
    shares, codes = weights / weights.sum(), pd.factorize(clusters)[0]
    mean = float(shares @ differences)
    if not np.isfinite(mean):  # one model gave a response no chance at all
        return Gap(mean, np.nan, True)
    sums = np.bincount(codes, shares * (differences - mean))
    count = effective_sample_size(np.bincount(codes, shares) / np.bincount(codes))
    if round(count) < 2:
        return Gap(mean, np.nan, False)
    se = float(np.sqrt(sums @ sums * count / (count - 1)))
    return Gap(mean, se, bool(abs(mean) > stats.t.ppf(0.975, count - 1) * se))
