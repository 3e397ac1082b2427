"""What `kriglet predict` does for a map: `--grid`, `--within`, `--crs`, and its plot."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kriglet.app.cli.options import option

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from kriglet.app.predicting.map_rows import MapRows

# A picture gains little from more places across than this.
_FINEST_MAP = 200


@dataclass(frozen=True)
class MapOptions:
    grid: int | None
    within: Path | None
    crs: str | None
    depth: float | None


def map_options(
    grid: Annotated[
        int | None,
        typer.Option(min=2, metavar="N", help="With no table, predict a map N places across."),
    ] = None,
    within: Annotated[
        Path | None, option("Keep the places in these polygons, and add `area`.", "FILE.geojson")
    ] = None,
    crs: Annotated[
        str | None, option("The samples' coordinate system, as EPSG:25832; or local.", "CODE")
    ] = None,
    depth: Annotated[
        float | None, option("The depth of the grid.  [default: the shallowest]", "VALUE")
    ] = None,
) -> MapOptions:
    if depth is not None and not (grid and isfinite(depth)):
        raise typer.BadParameter("it needs --grid, and a finite number", param_hint="--depth")
    return MapOptions(grid, within, crs, depth)


def check_map(options: MapOptions, form: Any, by: str | None) -> None:
    """`form` is the output's format. `by` is None for rows, or else what they are summed by."""
    if options.crs and not (options.within or form.is_gis):
        message = "it needs --within, or an output in .tif or .geojson"
        raise typer.BadParameter(message, param_hint="--crs")
    is_by_polygon = options.within and by in ("", "area", "area (polygon)")
    if form.is_gis and by is not None and not (is_by_polygon and form.holds_polygons):
        message = "only the totals of --within's areas have a map, which is written as .geojson"
        raise typer.BadParameter(message, param_hint="--output")


@contextmanager
def open_map(
    model: Any, options: MapOptions, form: Any, by: str | None, exposure: str | None, opener: Any
) -> Iterator["MapRows"]:
    """The model's grid, or the rows that `opener` opens, given the inputs that they may lack."""
    from kriglet.app.predicting.made_rows import MadeRows
    from kriglet.app.predicting.map_rows import MapRows
    from kriglet.encoding.grid import Region

    region = Region(model.domain_)
    crs = _output_crs(region, options.crs, form) if form.is_gis else None
    areas = region.areas(options.within, options.crs) if options.within else None
    made = region.grid(options.grid, areas, depth=options.depth) if options.grid else None
    if made is None:
        with opener(region.covariates) as rows:
            yield MapRows(rows, region, crs, areas, None, by)
        return
    table = made.table if by in (None, made.area_column) else made.without_overlap().table
    if exposure:
        table = table.assign(**{exposure: model.exposure_})
    yield MapRows(MadeRows(table, is_future=False), region, crs, areas, made, by)


def _output_crs(region: Any, given: str | None, form: Any) -> Any:
    """A file that names no system would be misplaced, so the user must ask for that."""
    from kriglet.encoding.crs import require_gis

    require_gis("Writing GeoTIFF or GeoJSON")
    if (crs := region.crs(given)) is None and (given is None or form.holds_polygons):
        raise ValueError(
            "the samples are not in longitude and latitude, so name their coordinate system, as in "
            "--crs EPSG:25832. A GeoTIFF of a site's own grid takes --crs local"
        )
    return crs


def map_figure(model: Any, options: MapOptions, rows: Any, above: float | None) -> "Figure":
    from kriglet import plots

    size: Any = _FINEST_MAP if (options.grid or 0) > _FINEST_MAP else rows.made or rows.values
    return plots.map(model, size, within=rows.areas, above=above, depth=options.depth)
