"""Maps of a prediction and of its sd, and the variogram."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from kriglet.explain.numerals import shown
from kriglet.explain.plots.canvas import BLUE, GREY, INK, Ticks, label, panels, round_ticks
from kriglet.explain.variogram import Variogram
from kriglet.runtime.arrays import Floats, spread_sample

_MOST_DOTS = 3_000
# A map that is this many times as wide as it is high goes above its sd, not beside it.
_WIDE = 1.9
# Colours span all but this share of the places at either end, so that one peak cannot take them.
_CLIPPED = 0.002


def maps(models: Mapping[str, Any], size: int, ax: Any = None) -> Figure:
    """A pair for each of the fitted models, which are named by response. One `ax` gets no sd."""
    grids = [model.grid(size) for model in models.values()]
    first = next(iter(models.values()))
    x, y = _lines(first, grids[0])
    shape = float(np.clip(np.ptp(x) / (np.ptp(y) * _stretch(first, y) or np.ptp(x)), 0.4, 4))
    across = 1 if shape > _WIDE else 2
    each = 1 if isinstance(ax, Axes) else 2
    width = 7.0 if across == 1 else min(3.7, 4.5 * shape)
    inches = across * (width + 1.7), 2 * len(models) / across * (width / shape + 0.9)
    figure, all_axes = panels(each * len(models), across, ax, inches)
    if ax is None:
        figure.set_layout_engine("compressed")
    for at, ((response, model), grid) in enumerate(zip(models.items(), grids, strict=True)):
        is_binary = model.model_.kind == "binary"
        mean, sd = model.predict(grid, True, include_noise=not is_binary, exposure=model.exposure_)
        name = label(f"chance of {response}" if is_binary else f"predicted {response}")
        _map(all_axes[2 * at], model, grid, mean, name + _when(model, grid), "viridis")
        if each == 2:
            _map(all_axes[2 * at + 1], model, grid, sd, "its sd", "Oranges")
            _dots(all_axes[2 * at + 1], model)
    return figure


def variogram(found: Variogram, response: str, ax: Any = None) -> Figure:
    figure, (axes,) = panels(ax=ax, inches=(6.0, 3.5))
    sizes = 8 + 40 * np.sqrt(found.pairs / found.pairs.max())
    axes.scatter(found.distance, found.data, sizes, INK, linewidths=0, label="data", zorder=3)
    axes.plot(found.distance, found.model, color=BLUE, label="model")
    scale = "on the model's latent scale" if found.is_latent else "in its squared units"
    axes.set_title(f"{label(response)}, {scale}", fontsize="small", color=GREY, loc="left")
    axes.set(xlabel="distance (km)" if found.is_spherical else "distance", ylabel="semivariance")
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.xaxis.set_major_locator(round_ticks())
    axes.legend(frameon=False, loc="best")
    return figure


def _map(
    axes: Axes, model: Any, grid: pd.DataFrame, values: Floats, title: str, colors: str
) -> None:
    x, y = _lines(model, grid)
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [_CLIPPED, 1 - _CLIPPED]) if len(finite) else (0, 1)
    cells = values.reshape(len(y), len(x))
    mesh = axes.pcolormesh(x, y, cells, cmap=colors, vmin=low, vmax=high, rasterized=True)
    marks = PercentFormatter(1) if model.model_.kind == "binary" else Ticks()
    axes.figure.colorbar(mesh, ax=axes, format=marks).outline.set_visible(False)
    axes.set_title(title, fontsize="medium", loc="left")
    axes.set_aspect(_stretch(model, y))
    axes.grid(False)
    for axis, name, sides in zip(
        (axes.xaxis, axes.yaxis), _names(model), ("WE", "SN"), strict=True
    ):
        axis.set_tick_params(labelsize="small")
        if model.axes_.is_spherical:
            steps = [1, 3, 6, 9, 10] if np.ptp(axis.get_view_interval()) > 100 else [1, 2, 5, 10]
            axis.set_major_locator(MaxNLocator(5, steps=steps))
            axis.set_major_formatter(FuncFormatter(lambda at, _, s=sides: _degrees(at, s)))
        else:
            axis.set_major_locator(round_ticks(4))
            axis.set_label_text(label(name))


def _dots(axes: Axes, model: Any) -> None:
    matrix = model.model_.data.matrix
    x, y = matrix[spread_sample(len(matrix), _MOST_DOTS)][:, model.axes_.coordinates].T
    if model.axes_.is_spherical:  # the grid may run on past the date line
        x = np.where(x < axes.get_xlim()[0], x + 360, x)
    size = float(np.clip(1000 / len(x), 0.6, 8))
    axes.scatter(x, y, size, INK, linewidths=0, rasterized=True)


def _names(model: Any) -> list[str]:
    return [model.encoder_.in_use[at] for at in model.axes_.coordinates]


def _lines(model: Any, grid: pd.DataFrame) -> list[Floats]:
    x, y = (grid[name].unique() for name in _names(model))
    return [np.unwrap(x, period=360) if model.axes_.is_spherical and x[-1] < x[0] else x, y]


def _stretch(model: Any, latitudes: Floats) -> float:
    """How much longer a unit up the map is than one across its middle."""
    return 1 / max(np.cos(np.radians(latitudes.mean())), 0.1) if model.axes_.is_spherical else 1.0


def _when(model: Any, grid: pd.DataFrame) -> str:
    if model.axes_.time is None:
        return ""
    name = model.encoder_.columns[model.axes_.time].name
    return label(f", at {name} {shown(grid[name].iloc[0])}", 50)


def _degrees(angle: float, sides: str) -> str:
    angle = round((angle + 180) % 360 - 180, 6)
    return f"{abs(angle):.9g}°{sides[int(angle > 0)] if angle % 180 else ''}"
