"""Actual against expected by band of prediction, for responses whose single rows are luck."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kriglet.explain.plots.canvas import BLUE, GREY, as_percent, label, panels, round_ticks
from kriglet.explain.reliability import by_band


def actual_vs_expected(rows: pd.DataFrame, response: str, kind: str, ax: Any = None) -> Figure:
    """Each band's mean response against its mean prediction, and the range of luck alone."""
    figure, (axes,) = panels(ax=ax)
    bands = by_band(rows)
    expected, margin = bands["predicted"], 2 * bands["se"]
    lower = np.maximum(expected - margin, 0 if rows["actual"].min() >= 0 else -np.inf)
    upper = np.minimum(expected + margin, 1 if kind == "binary" else np.inf)
    axes.vlines(expected, lower, upper, GREY, alpha=0.3, lw=6, label="range of luck")
    axes.axline((expected.iloc[0],) * 2, slope=1, color=GREY, linewidth=1)
    axes.plot(expected, bands["actual"], "o", color=BLUE, ms=5, label="a band of rows")
    axes.legend(frameon=False, fontsize="small", loc=(0, 1), ncols=2, reverse=True)
    if kind == "binary":
        axes.set(xlabel=label(f"predicted chance of {response}"), ylabel="share that came true")
    else:
        axes.set(xlabel=label(f"expected {response}"), ylabel=label(f"mean actual {response}"))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(round_ticks(6))
        if kind == "binary":
            axis.set_major_formatter(as_percent)
    return figure


def residuals(rows: pd.DataFrame, response: str, kind: str, ax: Any = None) -> Figure:
    """The mean error of rows with like predictions, and the range that luck alone would give it."""
    figure, (axes,) = panels(ax=ax)
    bands = by_band(rows, int(np.clip(np.sqrt(len(rows)) / 2, 2, 30)))
    expected, margin = bands["predicted"], 2 * bands["se"]
    axes.fill_between(expected, -margin, margin, color=GREY, alpha=0.18, lw=0)
    axes.axhline(0, color=GREY, linewidth=1)
    axes.plot(expected, bands["actual"] - expected, "o", color=BLUE, markersize=4)
    what = f"predicted chance of {response}" if kind == "binary" else f"expected {response}"
    axes.set(xlabel=label(what), ylabel="mean actual − expected")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(round_ticks())
        if kind == "binary":
            axis.set_major_formatter(as_percent)
    return figure
