"""What `kriglet predict` does for `--ahead`, and for `--plot`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from kriglet.app.cli.streams import check_files
from kriglet.runtime.files import PathLike, atomic_write, is_same_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from kriglet.app.predicting.made_rows import MadeRows
    from kriglet.app.predicting.results import Request

_FORMATS = ".png", ".svg", ".pdf"


def check_plot(plot: Path, inputs: Sequence[PathLike], output: Path | None) -> None:
    if plot.suffix.lower() not in _FORMATS:
        raise typer.BadParameter(f"the formats are {', '.join(_FORMATS)}", param_hint="--plot")
    if output and (plot.resolve() == output.resolve() or is_same_file(plot, output)):
        raise typer.BadParameter("it needs another file than --output", param_hint="--plot")
    check_files(inputs, plot)


def future_rows(model: Any, ahead: int, exposure: str | None) -> "MadeRows":
    """The model's future, with any `exposure` at its series' mean."""
    from kriglet.app.predicting.made_rows import MadeRows

    if model.axes_.time is None:
        raise ValueError("the model has no time to go on from; fit it with --time COL")
    table = model.future(ahead)
    if exposure:
        table[exposure] = model.outputs_.first.usual_exposures(table)
    return MadeRows(table, is_future=True)


def is_forecast(model: Any, above: float | None) -> bool:
    """Whether a table's plot is a fan. With a place too, it is if the model has named series."""
    if (axes := getattr(model, "axes_", None)) is None:
        return False
    if axes.time is None and not axes.coordinates:
        raise ValueError("--plot draws a forecast or a map; fit with --time or --coordinates")
    return not axes.coordinates or (axes.series is not None and above is None)


def forecast_figure(model: Any, values: Any, request: "Request") -> "Figure":
    from kriglet import plots
    from kriglet.app.predicting.results import inputs_and_options

    future, known = inputs_and_options(model, values, request)
    exposure = known.get("exposure")
    if request.components:  # of the first response, if there are several
        first = next(iter(model.responses_), None)
        return plots.components(model, future, response=first, exposure=exposure)
    return plots.forecast(model, future, exposure=exposure)


def write_plot(figure: "Figure", path: Path) -> None:
    from kriglet.explain.plots.canvas import save_figure

    with atomic_write(path) as stream:
        save_figure(figure, stream, path.suffix[1:].lower())
