"""What each input does, from curves with the columns `value`, `mean`, `lower` and `upper`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from kriglet.explain.plots.canvas import (
    BLUE,
    GREY,
    is_ordered,
    label,
    mark_response,
    mark_values,
    panels,
)

_MOST_LEVELS = 14
_MOST_DOTS = 20


def effects_chart(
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


def dots(values: pd.Series) -> dict[str, Any]:
    """The style of a curve, which shows its points if an input takes only a few values."""
    return {"marker": "o", "markersize": 4} if len(values) <= _MOST_DOTS else {}


def common_scale(curves: Mapping[str, pd.DataFrame]) -> tuple[float, float]:
    """A range of the response that holds every curve, and its band unless that dwarfs them."""
    points = pd.concat([curve[["mean", "lower", "upper"]] for curve in curves.values()])
    low, high = points["mean"].min(), points["mean"].max()
    room = max(high - low, (points["upper"] - points["lower"]).median())
    low, high = max(points["lower"].min(), low - room), min(points["upper"].max(), high + room)
    margin = 0.04 * (high - low) or 0.04 * abs(high) or 1.0
    return low - margin, high + margin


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
    axes.xaxis.set_major_locator(MaxNLocator(3))  # long names leave the axis little room
