"""Plots of held-out rows, a point for each.

A table of `rows` has the columns `actual` and `predicted`, and may have `lower` and `upper`, and
`wild` to mark outliers.
"""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kriglet.explain.plots.canvas import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    SERIES,
    label,
    panels,
    round_ticks,
)
from kriglet.explain.reliability import weights_of
from kriglet.runtime.arrays import spread_sample

_MOST_POINTS = 4_000


def predicted_vs_actual(rows: pd.DataFrame, response: str, ax: Any = None) -> Figure:
    figure, (axes,) = panels(ax=ax)
    _scatter(axes, rows, rows["actual"], response)
    middle = float(rows["predicted"].median())
    axes.axline((middle, middle), slope=1, color=GREY, linewidth=1)
    axes.set_ylabel(label(f"actual {response}"))
    return figure


def residuals(rows: pd.DataFrame, response: str, ax: Any = None) -> Figure:
    figure, (axes,) = panels(ax=ax)
    _scatter(axes, rows, rows["actual"] - rows["predicted"], response)
    axes.axhline(0, color=GREY, linewidth=1)
    axes.set_ylabel("actual − predicted")
    return figure


def calibration(models: Mapping[str, pd.DataFrame], ax: Any = None) -> Figure:
    """A curve for each model, from each row's `pit`, the response's place in its distribution."""
    figure, (axes,) = panels(ax=ax)
    levels = np.linspace(0, 1, 101)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--")
    for (name, rows), color in zip(models.items(), cycle(SERIES)):
        rows = rows.dropna(subset="pit")
        narrowest, weights = abs(2 * rows["pit"].to_numpy() - 1), weights_of(rows)
        first_held = np.searchsorted(levels, narrowest)
        held = np.bincount(first_held, weights / weights.sum(), len(levels)).cumsum()[: len(levels)]
        axes.plot(levels, held, color=color, label=label(name))
    axes.set(xlabel="level of the interval", ylabel="responses inside it", xlim=(0, 1), ylim=(0, 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="best", fontsize="small")
    return figure


def _scatter(axes: Axes, rows: pd.DataFrame, heights: pd.Series, response: str) -> None:
    is_outlier = rows["wild"].to_numpy() if "wild" in rows else np.zeros(len(rows), dtype=bool)
    shown = np.union1d(spread_sample(len(rows), _MOST_POINTS), np.flatnonzero(is_outlier))
    rows, heights, is_outlier = rows.iloc[shown], heights.iloc[shown], is_outlier[shown]
    missed = np.zeros(len(rows), dtype=bool)
    if "lower" in rows:
        missed = ~rows["actual"].between(rows["lower"], rows["upper"]).to_numpy()
    size = float(np.clip(6000 / len(rows), 4, 18))
    for chosen, color, name in ((~missed, BLUE, None), (missed, ORANGE, "outside its interval")):
        x, y = rows["predicted"][chosen & ~is_outlier], heights[chosen & ~is_outlier]
        name = name if len(x) else None
        axes.scatter(x, y, size, color, alpha=0.6, linewidths=0, label=name, rasterized=size < 6)
    if is_outlier.any():
        x, y = rows["predicted"][is_outlier], heights[is_outlier]
        axes.scatter(x, y, 30, RED, marker="x", linewidths=1.4, label="lone extreme")
    if (missed | is_outlier).any():
        legend = axes.legend(
            frameon=False, fontsize="small", handletextpad=0, loc=(0, 1), ncols=2, columnspacing=0.8
        )
        for handle in filter(None, legend.legend_handles):
            handle.set(sizes=[24])
    axes.xaxis.set_major_locator(round_ticks())
    axes.set_xlabel(label(f"predicted {response}"))
