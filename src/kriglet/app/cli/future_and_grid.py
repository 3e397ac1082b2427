"""What `kriglet predict` does without a table: `--ahead`, `--grid`, and their `--plot`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from kriglet.app.cli.streams import check_files
from kriglet.runtime.files import PathLike, atomic_write, is_same_file

if TYPE_CHECKING:
    from kriglet.app.tables.made_rows import MadeRows

_FORMATS = ".png", ".svg", ".pdf"
# A picture gains little from more places across than this.
_FINEST_MAP = 200


def check_plot(plot: Path, inputs: Sequence[PathLike], output: Path | None) -> None:
    if plot.suffix.lower() not in _FORMATS:
        raise typer.BadParameter(f"the formats are {', '.join(_FORMATS)}", param_hint="--plot")
    if output and (plot.resolve() == output.resolve() or is_same_file(plot, output)):
        raise typer.BadParameter("it needs another file than --output", param_hint="--plot")
    check_files(inputs, plot)


def made_rows(model: Any, ahead: int | None, grid: int | None, exposure: str | None) -> "MadeRows":
    """The model's future or its grid, with any `exposure` at the training rows' mean."""
    from kriglet.app.tables.made_rows import MadeRows

    axes = model.axes_
    if ahead and axes.time is None:
        raise ValueError("the model has no time to go on from; fit it with --time COL")
    if grid and not axes.coordinates:
        raise ValueError("the model has no map; fit it with --coordinates COL,COL")
    table = model.future(ahead) if ahead else model.grid(grid)
    if exposure:
        table[exposure] = model.exposure_
    return MadeRows(table, is_future=bool(ahead))


def write_plot(model: Any, ahead: int | None, grid: int | None, path: Path) -> None:
    from kriglet import plots
    from kriglet.explain.plots.canvas import save_figure

    figure = (
        plots.forecast(model, ahead)
        if ahead
        else plots.map(model, min(grid or _FINEST_MAP, _FINEST_MAP))
    )
    with atomic_write(path) as stream:
        save_figure(figure, stream, path.suffix[1:].lower())
