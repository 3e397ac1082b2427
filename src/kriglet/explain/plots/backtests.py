"""A backtest: its forecasts against what happened, and its errors by step."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kriglet.explain.plots.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    label,
    mark_values,
    panels,
    round_ticks,
)
from kriglet.explain.reliability import means_by, weights_of

_INCHES = 9.0, 3.6


def backtest_chart(rows: pd.DataFrame, time: str, response: str, ax: Any = None) -> Figure:
    """Rows that share a time and an origin are summed. Only a lone row keeps its interval."""
    figure, (over_time, errors) = panels(2, ax=ax, inches=_INCHES)
    has_naive, is_summed = "naive" in rows, rows.duplicated([time]).any()
    shown = [name for name in ("actual", "prediction", "naive", "lower", "upper") if name in rows]
    # Series that end apart have origins of their own, and so no common time axis.
    spans = rows.groupby("origin")[time].agg(["min", "max"])
    along = "step" if np.any(spans["max"].to_numpy()[:-1] >= spans["min"].to_numpy()[1:]) else time
    stretches: Any = rows.groupby("origin") if along == time else [(None, rows)]
    for at, (origin, own) in enumerate(stretches):
        sums = own.groupby(along)[shown].sum()
        prefix = "_" if at else ""  # the legend skips a name that starts so
        style: dict[str, Any] = {"marker": "o" if len(sums) == 1 else None, "ms": 3}
        if not is_summed:
            over_time.fill_between(sums.index, sums["lower"], sums["upper"], color="#dbe6f3", lw=0)
        if has_naive:
            over_time.plot(
                sums["naive"], color=ORANGE, lw=1, label=f"{prefix}seasonal naive", **style
            )
        over_time.plot(sums["prediction"], color=BLUE, label=f"{prefix}forecast", **style)
        if origin is not None:
            over_time.axvline(origin, color=GREY, lw=0.8, ls=":", label=f"{prefix}origin")
    actual = rows.groupby(along)["actual"].sum()
    over_time.plot(actual, color=INK, lw=1, label="actual")
    mark_values(over_time, actual.index.to_series())
    over_time.set_ylabel(label(response) + (", in total" if is_summed else ""))
    if actual.index.dtype.kind != "M":
        over_time.set_xlabel(label(along))

    colors = {"naive": ORANGE, "prediction": BLUE} if has_naive else {"prediction": BLUE}
    for name, color in colors.items():
        misses = rows[[name]].sub(rows["actual"], axis=0).abs()
        by_step = means_by(misses, rows["step"], weights_of(rows))[name]
        errors.plot(by_step, color=color, marker="o" if len(by_step) < 30 else None, ms=3)
    errors.set(xlabel="periods ahead", ylabel="mean absolute error", ylim=(0, None))
    errors.xaxis.set_major_locator(round_ticks(7, are_whole=True))
    if ax is None:
        figure.legend(frameon=False, ncols=4, loc="outside lower center")
    else:
        over_time.legend(frameon=False)
    return figure
