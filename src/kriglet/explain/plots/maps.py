"""Maps of a prediction, of its sd and of the chance of passing a limit; and the variogram."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter
from scipy.spatial import KDTree

from kriglet.encoding.crs import east_of, unwrapped
from kriglet.encoding.grid import Grid
from kriglet.explain.numerals import shown
from kriglet.explain.plots.canvas import BLUE, GREY, INK, Ticks, label, panels, round_ticks
from kriglet.explain.variogram import Variogram
from kriglet.gp.inputs.spatial import embedded, spacing_of
from kriglet.runtime.arrays import Bools, Floats, spread_sample

_MOST_DOTS, _MOST_NAMES = 3_000, 20
# A map that is this many times as wide as it is high goes above its sd, not beside it.
_WIDE = 1.9
# Colours span all but this share of the places at either end, so that one peak cannot take them.
_CLIPPED = 0.002
# A place is far beyond twice the distance within which 95% of samples have a neighbour, and beyond
# this share of their sd along an axis, which on a square is a tenth of its side.
_FAR_SHARE = 0.35
_FAR_COLOR = "#c9ced6"


class _Layer(NamedTuple):
    values: Floats
    title: str
    colors: str
    is_chance: bool = False
    limits: tuple[float, float] | None = None


def maps(models: Mapping[str, Any], grid: Grid, above: float | None, ax: Any) -> Figure:
    """Two or three panels for each of the fitted models, which are named by response.

    A single `ax` gets the chance of lying `above`, if that is given, and otherwise the prediction.
    """
    grid, first = grid.without_overlap(), next(iter(models.values()))
    places, is_spherical = _drawn_places(grid, first), first.axes_.is_spherical
    stretch = 1 / max(np.cos(np.radians(places[:, 1].mean())), 0.1) if is_spherical else 1.0
    east, north = np.ptp(places, axis=0)
    shape = float(np.clip(east / (north * stretch) if north else np.inf, 0.4, 4))
    shown_layers = [0, 1] if above is None else [0, 1, 2]
    if isinstance(ax, Axes):
        shown_layers = [0 if above is None else 2]
    per_model = len(shown_layers)
    across = 1 if shape > _WIDE else per_model
    width = 7.0 if across == 1 else min(3.7, 4.5 * shape)
    inches = across * (width + 1.7), per_model * len(models) / across * (width / shape + 0.9)
    figure, all_axes = panels(per_model * len(models), across, ax, inches)
    if ax is None:
        figure.set_layout_engine("compressed")

    for at, (response, model) in enumerate(models.items()):
        own = all_axes[per_model * at : per_model * (at + 1)]
        is_far, reach = far_places(_samples(model), places, is_spherical)
        layers = _layers(model, response, grid, above)
        for axes, number in zip(own, shown_layers, strict=True):
            _paint(axes, grid, places, layers[number], is_far)
            _outline(axes, grid, is_named=axes is own[0])
            _frame(axes, model, stretch)
        if per_model > 1:
            _dots(own[1], model)
        if per_model > 1 and is_far.any():
            distance = f"{shown(float(f'{reach:.2g}'))}{' km' * is_spherical}"
            caption = f"grey: over {distance} from a sample"
            own[1].set_title(caption, fontsize="small", color=GREY, loc="right")
    return figure


def far_places(samples: Floats, places: Floats, is_spherical: bool) -> tuple[Bools, float]:
    """Which places lie far from every sample, and the distance beyond which they do."""
    tree = KDTree(embedded(samples, is_spherical), balanced_tree=False)
    sd = np.sqrt(tree.data.var(axis=0).sum() / 2)
    reach = max(2 * spacing_of(tree.data, 0.95), _FAR_SHARE * sd)
    return tree.query(embedded(places, is_spherical))[0] > reach, float(reach)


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
    axes.legend(frameon=False, loc="lower right")
    return figure


def _layers(model: Any, response: str, grid: Grid, above: float | None) -> list[_Layer]:
    is_binary = model.response_kind_ == "binary"
    table = grid.table.drop(columns=grid.area_column or [])
    predictive = model.predict_distribution(
        table, include_noise=not is_binary, exposure=model.exposure_
    )
    name = label(f"chance of {response}" if is_binary else f"predicted {response}")
    layers = [
        _Layer(predictive.mean, name + _slice(model, table), "viridis", is_binary),
        _Layer(predictive.sd, "its sd", "Oranges", is_binary),
    ]
    if above is not None:
        title = f"chance of {'a chance ' * is_binary}over {above:,.10g}"
        layers.append(_Layer(1 - predictive.cdf(above), title, "RdPu", True, (0, 1)))
    return layers


def _paint(axes: Axes, grid: Grid, places: Floats, layer: _Layer, is_far: Bools) -> None:
    """As cells, or as dots if the places are scattered. Far places do not set the colours."""
    values = np.where(is_far, np.nan, layer.values)
    near = values[np.isfinite(values)]
    low, high = layer.limits or (
        np.quantile(near, [_CLIPPED, 1 - _CLIPPED]) if len(near) else (0, 1)
    )

    def painted(cells: Floats, **style: Any) -> Any:
        if not (lattice := grid.lattice):
            (x, y), size = places.T, float(np.clip(8000 / len(places), 1, 40))
            return axes.scatter(x, y, s=size, c=cells, linewidths=0, rasterized=True, **style)
        edges = (
            first + step * (np.arange(count + 1) - 0.5)
            for first, step, count in zip(lattice.first, lattice.steps, lattice.counts, strict=True)
        )
        return axes.pcolormesh(*edges, lattice.raster(places, cells), rasterized=True, **style)

    colored = painted(values, cmap=layer.colors, vmin=low, vmax=high)
    if is_far.any():
        painted(np.where(is_far, 1.0, np.nan), cmap=ListedColormap([_FAR_COLOR]))
    marks = PercentFormatter(1) if layer.is_chance else Ticks()
    axes.figure.colorbar(colored, ax=axes, format=marks).outline.set_visible(False)
    axes.set_title(layer.title, fontsize="medium", loc="left")


def _outline(axes: Axes, grid: Grid, is_named: bool) -> None:
    if not grid.areas:
        return
    rings = LineCollection(grid.areas.outlines(), colors=INK, linewidths=0.7)
    axes.add_collection(rings)
    axes.use_sticky_edges = False
    axes.margins(0.02)
    if is_named and 1 < len(grid.areas.shapes) <= _MOST_NAMES:
        style: dict[str, Any] = {
            "fontsize": "x-small",
            "color": INK,
            "ha": "center",
            "va": "center",
        }
        style["path_effects"] = [withStroke(linewidth=2, foreground="white")]
        for name, (x, y) in zip(grid.areas.shapes, grid.areas.inner_points(), strict=True):
            axes.text(x, y, label(name, 20), **style)


def _frame(axes: Axes, model: Any, stretch: float) -> None:
    """`stretch` is how much longer a unit up the map is than one across its middle."""
    axes.set_aspect(stretch)
    axes.grid(False)
    names = [model.encoder_.in_use[at] for at in model.axes_.coordinates]
    for axis, name, sides in zip((axes.xaxis, axes.yaxis), names, ("WE", "SN"), strict=True):
        axis.set_tick_params(labelsize="small")
        if model.axes_.is_spherical:
            steps = [1, 3, 6, 9, 10] if np.ptp(axis.get_view_interval()) > 100 else [1, 2, 5, 10]
            axis.set_major_locator(MaxNLocator(5, steps=steps))
            axis.set_major_formatter(FuncFormatter(lambda at, _, s=sides: _degrees(at, s)))
        else:
            axis.set_major_locator(round_ticks(4))
            axis.set_label_text(label(name))


def _dots(axes: Axes, model: Any) -> None:
    """The samples, as far as they lie on the map."""
    samples = _samples(model)
    x, y = samples[spread_sample(len(samples), _MOST_DOTS)].T
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    if model.axes_.is_spherical:  # the grid may run on past the date line
        x = east_of(axes.get_xlim()[0], x)
    size = float(np.clip(1000 / len(x), 0.6, 8))
    axes.scatter(x, y, size, INK, linewidths=0, rasterized=True)


def _samples(model: Any) -> Floats:
    return model.axes_.known_places(model.model_.data.matrix)


def _drawn_places(grid: Grid, model: Any) -> Floats:
    if np.isnan(grid.places).any():
        raise ValueError("a map needs both coordinates in every row")
    return unwrapped(grid.places, model.axes_.is_spherical)


def _slice(model: Any, table: Any) -> str:
    """The depth and the time, where the whole map has one."""
    columns = [
        model.encoder_.columns[at] for at in (model.axes_.depth, model.axes_.time) if at is not None
    ]
    cells = {c.name: table[c.name] for c in columns if c.name in table}
    fixed = [f"{name} {shown(own.iloc[0])}" for name, own in cells.items() if own.nunique() == 1]
    return label(f", at {' and '.join(fixed)}", 50) if fixed else ""


def _degrees(angle: float, sides: str) -> str:
    angle = round((angle + 180) % 360 - 180, 6)
    return f"{abs(angle):.9g}°{sides[int(angle > 0)] if angle % 180 else ''}"
