"""Plots of a binary response, whose `rows` have an `actual` 0 or 1 and a `predicted` chance."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kriglet.explain.plots.canvas import (
    BLUE,
    GREY,
    ORANGE,
    SERIES,
    as_percent,
    label,
    panels,
    round_ticks,
)
from kriglet.explain.reliability import by_band, weights_of


def separation(rows: pd.DataFrame, response: str, ax: Any = None) -> Figure:
    """The chances that were given to the rows that came out yes, and to those that came out no."""
    figure, (axes,) = panels(ax=ax)
    edges = np.histogram_bin_edges(rows["predicted"], 20, (0, rows["predicted"].max() or 1))
    for outcome, name, color in ((0, "no", BLUE), (1, "yes", ORANGE)):
        own = rows[rows["actual"] == outcome]
        weights = weights_of(own)
        shares = np.histogram(own["predicted"], edges, weights=weights / weights.sum())[0]
        name = f"{name} ({len(own):,} rows)"
        axes.stairs(shares, edges, fill=True, color=color, alpha=0.5, label=name)
    axes.set(xlabel=label(f"predicted chance of {response}"), ylabel="share of the outcome's rows")
    axes.legend(frameon=False, fontsize="small", loc=(0, 1), ncols=2)
    _in_percent(axes)
    return figure


def calibration(models: Mapping[str, pd.DataFrame], ax: Any = None) -> Figure:
    """A curve for each model: how often the rows with like chances came out yes."""
    figure, (axes,) = panels(ax=ax)
    for (name, rows), color in zip(models.items(), cycle(SERIES)):
        bins = by_band(rows)
        axes.plot(bins["predicted"], bins["actual"], "o-", color=color, ms=4, label=label(name))
    top = min(max(axes.get_xlim()[1], axes.get_ylim()[1]), 1.02)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--", zorder=1)
    ends = -0.02 * top, top
    axes.set(xlabel="predicted chance", ylabel="share that came true", xlim=ends, ylim=ends)
    axes.legend(frameon=False, loc="best", fontsize="small")
    _in_percent(axes)
    return figure


def _in_percent(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(round_ticks(6))
        axis.set_major_formatter(as_percent)
