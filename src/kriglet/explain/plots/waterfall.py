"""One prediction as a baseline, and a step for each input."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kriglet.explain.numerals import shown
from kriglet.explain.plots.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    label,
    mark_response,
    panels,
    round_ticks,
)

_MOST_STEPS = 12


def waterfall(
    baseline: float, steps: pd.Series, cells: pd.Series, response: str, kind: str, ax: Any = None
) -> Figure:
    """`steps` and the row's `cells` are by input. The largest step comes first."""
    steps = steps.sort_values(key=abs, ascending=False)
    values = {name: f": {label(shown(cell), 16) or '(blank)'}" for name, cell in cells.items()}
    names = [label(name, 24) + values.get(name, "") for name in steps.index]
    sizes = steps.to_numpy()
    if len(sizes) > _MOST_STEPS:
        kept = _MOST_STEPS - 1
        names[kept:] = [f"{len(names) - kept} other inputs"]
        sizes = np.r_[sizes[:kept], sizes[kept:].sum()]
    heights = baseline + np.r_[0, sizes.cumsum()]
    span = np.ptp(heights) or abs(baseline) or 1.0

    def text(value: float, sign: str = "") -> str:
        unit, scale = ("%", 100) if kind == "binary" else ("", 1)
        places = 2 - int(np.floor(np.log10(scale * span)))
        digits = f"{round(scale * value, places):{sign}z,.{max(places, 0)}f}"
        return digits.replace("-", "−") + unit

    figure, (axes,) = panels(ax=ax, inches=(7.0, 1.4 + 0.32 * len(sizes)))
    places, last = np.arange(1, len(heights)), len(heights)
    axes.barh(places, sizes, 0.6, heights[:-1], color=np.where(sizes > 0, BLUE, ORANGE))
    axes.vlines(heights, np.arange(last), np.arange(last) + 1, GREY, lw=0.8, zorder=0.9)
    axes.plot(heights[[0, -1]], [0, last], "o", color=INK)
    ends = [baseline, *np.maximum(heights[:-1], heights[1:]), heights[-1]]
    texts = [text(baseline), *(text(size, "+") for size in sizes), text(heights[-1])]
    for place, (end, figures) in enumerate(zip(ends, texts, strict=True)):
        axes.annotate(figures, (end, place), (6, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(last + 1), ["baseline", *names, "prediction"])
    axes.set_xlim(heights.min() - 0.05 * span, heights.max() + 0.25 * span)
    axes.set_ylim(last + 0.6, -0.6)
    axes.grid(False, axis="y")
    axes.xaxis.set_major_locator(round_ticks())
    mark_response(axes.xaxis, response, kind)
    return figure
