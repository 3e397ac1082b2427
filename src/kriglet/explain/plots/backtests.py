"""A backtest: its forecasts against what happened, and its errors by step."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kriglet.explain.plots.canvas import BLUE, GREY, INK, ORANGE, label, panels, round_ticks
from kriglet.explain.plots.drawing import mark_values
from kriglet.explain.reliability import means_by, weights_of

_INCHES = 9.0, 3.6


def backtest_chart(rows: pd.DataFrame, time: str, response: str, ax: Any = None) -> Figure:
    """Rows that share a time and an origin are summed. Only a lone row keeps its interval."""
    figure, (course, errors) = panels(2, ax=ax, inches=_INCHES)
    has_naive, is_summed = "naive" in rows, rows.duplicated([time]).any()
    shown = [name for name in ("actual", "prediction", "naive", "lower", "upper") if name in rows]
    # Series that end apart have origins of their own, and so no common course in time.
    spans = rows.groupby("origin")[time].agg(["min", "max"])
    along = "step" if np.any(spans["max"].to_numpy()[:-1] >= spans["min"].to_numpy()[1:]) else time
    stretches: Any = rows.groupby("origin") if along == time else [(None, rows)]
    for at, (origin, own) in enumerate(stretches):
        sums = own.groupby(along)[shown].sum()
        named = "_" * bool(at)  # the legend skips a name that starts so
        style: dict[str, Any] = {"marker": "o" if len(sums) == 1 else None, "ms": 3}
        if not is_summed:
            course.fill_between(sums.index, sums["lower"], sums["upper"], color="#dbe6f3", lw=0)
        if has_naive:
            course.plot(sums["naive"], color=ORANGE, lw=1, label=f"{named}seasonal naive", **style)
        course.plot(sums["prediction"], color=BLUE, label=f"{named}forecast", **style)
        if origin is not None:
            course.axvline(origin, color=GREY, lw=0.8, ls=":", label=f"{named}origin")
    actual = rows.groupby(along)["actual"].sum()
    course.plot(actual, color=INK, lw=1, label="actual")
    mark_values(course, actual.index.to_series())
    course.set_ylabel(label(response) + ", in total" * bool(is_summed))
    if actual.index.dtype.kind != "M":
        course.set_xlabel(label(along))

    for name, color in [("naive", ORANGE)] * has_naive + [("prediction", BLUE)]:
        misses = rows[[name]].sub(rows["actual"], axis=0).abs()
        by_step = means_by(misses, rows["step"], weights_of(rows))[name]
        errors.plot(by_step, color=color, marker="o" if len(by_step) < 30 else None, ms=3)
    errors.set(xlabel="periods ahead", ylabel="mean absolute error", ylim=(0, None))
    errors.xaxis.set_major_locator(round_ticks(7, are_whole=True))
    if ax is None:
        figure.legend(frameon=False, ncols=4, loc="outside lower center")
    else:
        course.legend(frameon=False)
    return figure
