"""The seasonal naive forecast: each series' latest value at the same point of its season."""

import numpy as np
import pandas as pd

from kriglet.distributions.continuous import StudentMixture
from kriglet.encoding.days import MONTH, whole_months
from kriglet.runtime.arrays import Floats, Ints

# A day, a week and a year of whole weeks, in days; and the usual seasons of a time that is a count.
_CALENDAR, _COUNTED = (1, 7, 364), (1, 4, 7, 12, 24, 52)
_VALIDATION_SHARE = 0.2


def seasonal_naive(
    times: Floats, series: Ints, y: Floats, is_date: bool, weights: Floats
) -> StudentMixture:
    """The first rows have the responses `y`, and the rest are forecast. Dates count in days.

    The season is the one that forecasts the last of the training rows best. Errors are taken to add
    up from one season to the next, as in a random walk, at the rate that each series has shown.
    Every row has one of the `weights`, which divides the variance of its error.
    """
    past, future, periods = _in_steps(times - times.min(), series, y, is_date)
    past, future = past.assign(weight=weights[: len(y)]), future.assign(weight=weights[len(y) :])
    period = _best_period(past, periods)
    squares = _squares_per_season(past, period).groupby(past["series"])
    variances = squares.mean().where(lambda each: each > 0, squares.mean().median())
    mean, seasons = _repeated(past, future, period)
    overall = _squares(past, _mean(past)).sum() / max(len(past) - 1, 1)
    variance = (future["series"].map(variances) * seasons).fillna(overall) / future["weight"]
    scale = np.maximum(np.sqrt(variance.to_numpy()), np.spacing(abs(mean) + 1))
    return StudentMixture.single(mean, scale, max(squares.count().median(), 3))


def _best_period(past: pd.DataFrame, periods: list[int]) -> int:
    is_late = past["step"] > past["step"].quantile(1 - _VALIDATION_SHARE, interpolation="lower")
    if not is_late.any():
        return periods[0]
    early, late = past[~is_late], past[is_late]
    return min(periods, key=lambda each: _squares(late, _repeated(early, late, each)[0]).sum())


def _squares_per_season(past: pd.DataFrame, period: int) -> pd.Series:
    """Each row's squared error, over the age in seasons of the value that was repeated."""
    fitted, ages = _repeated(past, past, period)
    # The first season has none to repeat, and so says nothing of these errors if a later one can.
    is_later = past["step"] >= past.groupby("series")["step"].transform("min") + period
    ages = ages.where(is_later | ~is_later.groupby(past["series"]).transform("any"))
    return _squares(past, fitted) / ages


def _mean(rows: pd.DataFrame) -> float:
    return float(np.average(rows["y"], weights=rows["weight"]))


def _squares(rows: pd.DataFrame, predicted: Floats | float) -> pd.Series:
    return rows["weight"] * (rows["y"] - predicted) ** 2


def _in_steps(
    elapsed: Floats, series: Ints, y: Floats, is_date: bool
) -> tuple[pd.DataFrame, pd.DataFrame, list[int]]:
    """Each table's `series`, `step` and `y`, and the numbers of steps that may make a season."""
    rows = pd.DataFrame({"series": series, "time": elapsed}).assign(y=pd.Series(y))
    gaps = rows.sort_values("time").groupby("series")["time"].diff()
    step = gaps[gaps > 0].median() if (gaps > 0).any() else 1.0
    if is_date and (months := whole_months(step)):
        step = months * MONTH
    rows["step"] = np.round(elapsed / step).astype(int)
    seasons = [days / step for days in _CALENDAR] if is_date else [*_COUNTED, 1 / step]
    periods = sorted({round(each) for each in seasons if each > 1.5 or not is_date} - {0})
    # The shortest need only have been seen once; another must show twice that it is better.
    span = rows["step"][: len(y)].max() + 1
    seen = [each for at, each in enumerate(periods) if each * (2 if at else 1) <= span]
    return rows[: len(y)], rows[len(y) :], seen or [1]


def _repeated(past: pd.DataFrame, rows: pd.DataFrame, period: int) -> tuple[Floats, pd.Series]:
    """For each row, the value to repeat, and how many seasons old it is.

    Without one at that point of the season, it is the series' latest. Without any, it is the mean
    of all series, and has no age.
    """
    cell = ["step", "series"]
    shares = past["weight"] / past.groupby(cell)["weight"].transform("sum")
    known = past.assign(y=shares * past["y"]).groupby(cell, as_index=False)["y"].sum()
    known = known.assign(phase=known["step"] % period, source=known["step"])
    wanted = rows[["step", "series"]].assign(phase=rows["step"] % period).sort_values("step")
    seasonal, latest = (
        pd.merge_asof(wanted, known, on="step", by=keys, allow_exact_matches=False)
        .set_axis(wanted.index)
        .loc[rows.index, ["y", "source"]]
        for keys in (["series", "phase"], ["series"])
    )
    found = seasonal.fillna(latest)
    ages = np.ceil((rows["step"] - found["source"]) / period)
    return found["y"].fillna(_mean(past)).to_numpy(), ages
