"""Each plot, drawn from plain data, for the library and the report alike.

A table of held-out `rows` has the columns `actual` and `predicted`, and may have `lower` and
`upper`, and `wild` to mark lone extremes. An effect has the columns `value`, `mean`, `lower` and
`upper`.
"""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from kriglet.explain.plots.canvas import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    SERIES,
    as_percent,
    label,
    panels,
    round_ticks,
)
from kriglet.explain.reliability import weights_of
from kriglet.runtime.arrays import spread_sample

_MOST_POINTS = 4_000
_MOST_LEVELS = 14
_MOST_DOTS = 20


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


def effects(
    curves: Mapping[str, pd.DataFrame],
    response: str,
    kind: str,
    scale: tuple[float, float] | None = None,
    ax: Any = None,
) -> Figure:
    """A panel for each input, all on one `scale` so that their sizes can be compared."""
    figure, all_axes = panels(len(curves), ax=ax)
    scale = scale or common_scale(curves)
    for axes, (name, curve) in zip(all_axes, curves.items(), strict=True):
        if is_ordered(values := curve["value"]):
            axes.fill_between(values, curve["lower"], curve["upper"], color=BLUE, alpha=0.18, lw=0)
            axes.plot(values, curve["mean"], color=BLUE, **dots(values))
            axes.set(xlabel=label(name), ylim=scale)
            mark_response(axes.yaxis, response, kind)
            mark_values(axes, values)
        else:
            _levels(axes, curve)
            axes.set(ylabel=label(name), xlim=scale)
            mark_response(axes.xaxis, response, kind)
    return figure


def is_ordered(values: pd.Series) -> bool:
    """Whether an input's values are numbers or dates, and not labels."""
    return values.dtype.kind in "fM"


def dots(values: pd.Series) -> dict[str, Any]:
    """The style of a curve, which shows its points if an input takes only a few values."""
    return {"marker": "o", "markersize": 4} if len(values) <= _MOST_DOTS else {}


def mark_values(axes: Axes, values: pd.Series) -> None:
    """Few enough ticks along an input that their labels do not meet."""
    if values.dtype.kind == "M":
        ticks = AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set(major_locator=ticks, major_formatter=ConciseDateFormatter(ticks))
    else:
        axes.xaxis.set_major_locator(round_ticks(are_whole=bool(np.all(values % 1 == 0))))


def mark_response(axis: Axis, response: str, kind: str) -> None:
    """Label an axis of expected values, which for a binary response are chances."""
    axis.set_label_text(label(f"chance of {response}" if kind == "binary" else response))
    if kind == "binary":
        axis.set_major_formatter(as_percent)


def common_scale(curves: Mapping[str, pd.DataFrame]) -> tuple[float, float]:
    """A range of the response that holds every curve, and its band unless that dwarfs them."""
    points = pd.concat([curve[["mean", "lower", "upper"]] for curve in curves.values()])
    low, high = points["mean"].min(), points["mean"].max()
    room = max(high - low, (points["upper"] - points["lower"]).median())
    low, high = max(points["lower"].min(), low - room), min(points["upper"].max(), high + room)
    margin = 0.04 * (high - low) or 0.04 * abs(high) or 1.0
    return low - margin, high + margin


def _scatter(axes: Axes, rows: pd.DataFrame, heights: pd.Series, response: str) -> None:
    is_wild = rows["wild"].to_numpy() if "wild" in rows else np.zeros(len(rows), dtype=bool)
    shown = np.union1d(spread_sample(len(rows), _MOST_POINTS), np.flatnonzero(is_wild))
    rows, heights, is_wild = rows.iloc[shown], heights.iloc[shown], is_wild[shown]
    missed = np.zeros(len(rows), dtype=bool)
    if "lower" in rows:
        missed = ~rows["actual"].between(rows["lower"], rows["upper"]).to_numpy()
    size = float(np.clip(6000 / len(rows), 4, 18))
    for chosen, color, name in ((~missed, BLUE, None), (missed, ORANGE, "outside its interval")):
        x, y = rows["predicted"][chosen & ~is_wild], heights[chosen & ~is_wild]
        name = name if len(x) else None
        axes.scatter(x, y, size, color, alpha=0.6, linewidths=0, label=name, rasterized=size < 6)
    if is_wild.any():
        x, y = rows["predicted"][is_wild], heights[is_wild]
        axes.scatter(x, y, 30, RED, marker="x", linewidths=1.4, label="lone extreme")
    if (missed | is_wild).any():
        legend = axes.legend(
            frameon=False, fontsize="small", handletextpad=0, loc=(0, 1), ncols=2, columnspacing=0.8
        )
        for handle in filter(None, legend.legend_handles):
            handle.set(sizes=[24])
    axes.xaxis.set_major_locator(round_ticks())
    axes.set_xlabel(label(f"predicted {response}"))


def _levels(axes: Axes, curve: pd.DataFrame) -> None:
    """A point and its interval for each category; of many, those at the two extremes."""
    shown = curve.sort_values("mean")
    if len(shown) > _MOST_LEVELS:
        shown = pd.concat([shown.head(_MOST_LEVELS // 2), shown.tail(_MOST_LEVELS // 2)])
        axes.set_title(f"the lowest and highest of {len(curve)}", fontsize="small", color=GREY)
    places = np.arange(len(shown))
    axes.hlines(places, shown["lower"], shown["upper"], color=BLUE, alpha=0.3, linewidth=4)
    axes.plot(shown["mean"], places, "o", color=BLUE, markersize=5)
    axes.set_yticks(places, [label(level, 16) or "(blank)" for level in shown["value"]])
    axes.set_ylim(-0.6, len(shown) - 0.4)
    axes.xaxis.set_major_locator(MaxNLocator(4))
