"""Plots of a binary response, whose `rows` have an `actual` 0 or 1 and a `predicted` chance."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kriglet.explain.plots.canvas import BLUE, GREY, ORANGE, SERIES, label, panels, round_ticks
from kriglet.explain.reliability import by_band


def separation(rows: pd.DataFrame, response: str) -> Figure:
    """The chances that were given to the rows that came out yes, and to those that came out no."""
    figure, (axes,) = panels()
    edges = np.histogram_bin_edges(rows["predicted"], 20, (0, rows["predicted"].max() or 1))
    for outcome, name, color in ((0, "no", BLUE), (1, "yes", ORANGE)):
        chances = rows["predicted"][rows["actual"] == outcome]
        shares = np.histogram(chances, edges)[0] / max(len(chances), 1)
        name = f"{name} ({len(chances):,} rows)"
        axes.stairs(shares, edges, fill=True, color=color, alpha=0.5, label=name)
    axes.set(xlabel=label(f"predicted chance of {response}"), ylabel="share of the outcome's rows")
    axes.legend(frameon=False, fontsize="small", loc=(0, 1), ncols=2)
    return _in_percent(figure)


def residuals(rows: pd.DataFrame, response: str) -> Figure:
    """The mean error of rows with like chances, and the range that luck alone would give it."""
    figure, (axes,) = panels()
    bins = by_band(rows, int(np.clip(np.sqrt(len(rows)) / 2, 2, 30)))
    luck = 2 * bins["se"]
    axes.fill_between(bins["predicted"], -luck, luck, color=GREY, alpha=0.18, lw=0)
    axes.axhline(0, color=GREY, linewidth=1)
    axes.plot(bins["predicted"], bins["actual"] - bins["predicted"], "o", color=BLUE, markersize=4)
    axes.set(xlabel=label(f"predicted chance of {response}"), ylabel="share of yes − chance")
    return _in_percent(figure)


def calibration(models: Mapping[str, pd.DataFrame]) -> Figure:
    """A curve for each model: how often the rows with like chances came out yes."""
    figure, (axes,) = panels()
    for (name, rows), color in zip(models.items(), cycle(SERIES)):
        bins = by_band(rows, int(np.clip(len(rows) // 40, 2, 10)))
        axes.plot(bins["predicted"], bins["actual"], "o-", color=color, ms=4, label=label(name))
    top = min(max(axes.get_xlim()[1], axes.get_ylim()[1]), 1.02)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle="--", zorder=1)
    ends = -0.02 * top, top
    axes.set(xlabel="predicted chance", ylabel="share that came out yes", xlim=ends, ylim=ends)
    axes.legend(frameon=False, loc="best", fontsize="small")
    return _in_percent(figure)


def _in_percent(figure: Figure) -> Figure:
    for axis in (figure.axes[0].xaxis, figure.axes[0].yaxis):
        axis.set_major_locator(round_ticks())
        axis.set_major_formatter(PercentFormatter(1))
    return figure
