"""The look that all plots share, and labels that are only ever text."""

import io
import warnings
from typing import IO, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from kriglet.explain.numerals import are_years

BLUE, ORANGE, RED, GREY = "#1f5fa8", "#c8601a", "#a01830", "#7a8594"
INK = "#1c2430"
SERIES = (BLUE, ORANGE, "#2e8b6a", GREY)

_PANEL_INCHES = 4.2, 3.3


class Ticks(ScalarFormatter):
    """Numbers in full and with separators, or in millions; in powers of ten only if extreme."""

    def __init__(self) -> None:
        super().__init__(useOffset=False)
        self.set_powerlimits((-5, 10))
        self._span = 0.0, 0.0

    def set_locs(self, locs: list[float]) -> None:
        super().set_locs(locs)
        self._span = min(locs, default=0.0), max(locs, default=0.0)

    def __call__(self, x: float, pos: int | None = None) -> str:
        low, high = self._span
        if not 1e3 <= max(-low, high) < 1e10 or are_years(low, high):
            return super().__call__(x, pos)
        text = f"{x / 1e6:z,.6g}M" if high - low >= 1e6 and x else f"{x:z,.12g}"
        return self.fix_minus(text)


def as_percent(share: float, _: object = None) -> str:
    """The text of a tick."""
    return f"{100 * share:zg}%".replace("-", "−")


def round_ticks(most: int = 5, are_whole: bool = False) -> MaxNLocator:
    """Few ticks, at multiples of 1, 2 or 5."""
    return MaxNLocator(most, steps=[1, 2, 5, 10], integer=are_whole)


def is_ordered(values: pd.Series) -> bool:
    """Whether an input's values are numbers or dates, and not labels."""
    return values.dtype.kind in "fM"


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


class _NotebookFigure(Figure):
    """A notebook shows a plain figure only once pyplot has been started."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        save_figure(self, image := io.BytesIO(), "png")
        return image.getvalue(), {"width": round(self.bbox.width)}


def panels(
    count: int = 1, across: int = 3, ax: Any = None, inches: tuple[float, float] | None = None
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes: the user's `ax`, or else a new one that measures `inches`.

    A new figure is not registered with pyplot, so it needs no closing.
    """
    if ax is None:
        columns, rows = min(count, across), -(-count // across)
        width, height = _PANEL_INCHES
        size = inches or (width * columns, height * rows)
        figure = _NotebookFigure(figsize=size, layout="constrained")
        ax = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    all_axes = list(np.ravel(ax))
    if not all(isinstance(each, Axes) for each in all_axes):
        raise TypeError(f"ax must be Matplotlib axes, or a list of them, not {type(ax).__name__}")
    if len(all_axes) != count:
        raise ValueError(f"this plot needs {count} axes, but ax has {len(all_axes)}")
    for axes in all_axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e9ee", linewidth=0.8)
        axes.set_axisbelow(True)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(Ticks())
    return all_axes[0].figure.figure, all_axes


def save_figure(figure: Figure, stream: IO[bytes], kind: str, **options: Any) -> None:
    """Without a warning for each letter of the user's that Matplotlib's font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(stream, format=kind, dpi=150, **options)


def label(text: object, longest: int = 40) -> str:
    """The user's text, cut to fit, in a form that Matplotlib will not read as mathematics."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    if len(shown) > longest:
        shown = shown[: longest - 1] + "…"
    return shown.replace("$", r"\$")
