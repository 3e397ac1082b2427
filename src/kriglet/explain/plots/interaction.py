"""How the effect of one input depends on another."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kriglet.explain.numerals import shown
from kriglet.explain.plots.canvas import (
    SERIES,
    is_ordered,
    label,
    mark_response,
    mark_values,
    panels,
)
from kriglet.explain.plots.effects import common_scale, dots

_INCHES = 7.0, 3.6
_MOST_LEVELS = 8
# Curves differ in their dashes too, for print without colour.
_DASHES = "-", "--", "-.", ":"
_MARKERS = "osD^"


def strongest(model: Any) -> tuple[str, str, float] | None:
    """A fitted model's two inputs that interact most, and their share. Any number comes first."""
    pairs = model.interactions()
    if pairs.empty:
        return None
    kinds = {column.name: column.kind for column in model.encoder_.columns}
    first, second, share = pairs.iloc[0]
    first, second = sorted([first, second], key=lambda name: kinds[name] == "category")
    return first, second, share


def curves(
    effect: pd.DataFrame, first: str, second: str, response: str, kind: str, ax: Any = None
) -> Figure:
    """The `effect` of the first input, with a curve for each value of the second in `by`."""
    figure, (axes,) = panels(ax=ax, inches=_INCHES)
    settings = effect.groupby("by", sort=False)
    levels = effect.groupby("value")["mean"].mean().sort_values().index
    levels = levels[np.unique(np.linspace(0, len(levels) - 1, _MOST_LEVELS).round().astype(int))]
    handles = []
    for at, (_, curve) in enumerate(settings):
        if is_ordered(curve["value"]):
            band = curve["value"], curve["lower"], curve["upper"]
            axes.fill_between(*band, color=SERIES[at], alpha=0.12, lw=0)
            line = curve["value"], curve["mean"], _DASHES[at]
            handles += axes.plot(*line, color=SERIES[at], **dots(curve["value"]))
        else:
            points = curve.set_index("value").loc[levels]
            places = np.arange(len(levels)) + 0.12 * (at - (len(settings) - 1) / 2)
            axes.vlines(places, points["lower"], points["upper"], SERIES[at], alpha=0.3, lw=4)
            handles += axes.plot(places, points["mean"], _MARKERS[at], color=SERIES[at], ms=5)
    if is_ordered(effect["value"]):
        mark_values(axes, effect["value"])
    else:
        names = [label(level, 60 // len(levels)) or "(blank)" for level in levels]
        axes.set_xticks(range(len(levels)), names)
        axes.set_xlim(-0.6, len(levels) - 0.4)
    axes.set(xlabel=label(first), ylim=common_scale({first: effect}))
    mark_response(axes.yaxis, response, kind)
    names = [label(shown(each, effect["by"], 3), 20) or "(blank)" for each in effect["by"].unique()]
    beside: dict[str, Any] = (
        {"loc": "center left", "bbox_to_anchor": (1, 0.5)} if ax is None else {}
    )
    axes.legend(handles, names, title=label(second, 20), frameon=False, **beside)
    return figure
