"""`kriglet predict`."""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Annotated, Any

import typer

from kriglet.app.cli.conflicts import refuse
from kriglet.app.cli.forecasts import forecast_figure, future_rows, is_forecast
from kriglet.app.cli.maps import MapOptions, check_map, map_figure, map_options, open_map
from kriglet.app.cli.option_groups import with_options
from kriglet.app.cli.options import ModelFile, Scheduler, file_options, option
from kriglet.app.cli.plot_file import check_plot, write_plot
from kriglet.app.cli.streams import check_files, file_or_stdout
from kriglet.app.cli.terminal import tell_all
from kriglet.app.predicting.request import Request
from kriglet.app.tables.options import ReadOptions

_NO_ROWS = "it cannot be combined with --total, which writes no rows"


def _request(
    level: Annotated[
        float, typer.Option(metavar="P", help="The chance of lying between lower and upper.")
    ] = 0.95,
    quantile: Annotated[
        list[str] | None, option("Add the value not exceeded with this chance.", "P,...")
    ] = None,
    above: Annotated[
        float | None, option("Add chance_above, and with --plot its map.", "VALUE")
    ] = None,
    exceed: Annotated[
        list[float] | None, option("Add the chance of exceeding this; may be repeated.", "VALUE")
    ] = None,
    exposure: Annotated[
        str | None, option("Each row's exposure.  [default: the column given to fit]", "COL")
    ] = None,
    weight: Annotated[
        str | None, option("Each row's weight.  [default: the training rows' mean]", "COL")
    ] = None,
    noise_column: Annotated[
        str | None, option("The known sd of the measurements to be predicted.", "COL")
    ] = None,
    reasons: Annotated[
        bool, option("Add which input makes a row unfamiliar.", None, "--reasons")
    ] = False,
    explain: Annotated[
        bool, option("Add each input's contribution, and similar training rows.", None, "--explain")
    ] = False,
    components: Annotated[
        bool,
        option("Add the trend, seasons and holidays; --plot draws them.", None, "--components"),
    ] = False,
    total: Annotated[
        bool, option("Write the sum of the predictions, not the rows.", None, "--total")
    ] = False,
    average: Annotated[
        bool, option("With --total, write the mean in place of the sum.", None, "--average")
    ] = False,
    by: Annotated[str | None, option("With --total, a sum for each label here.", "COL,...")] = None,
) -> Request:
    levels = [_chance(text, "--quantile") for each in quantile or () for text in each.split(",")]
    for flag, limits in {"--exceed": exceed or (), "--above": [above or 0]}.items():
        refuse({flag: not all(map(math.isfinite, limits))}, "give a finite number")
    if not total:
        refuse({"--by": by is not None, "--average": average}, "it needs --total")
    return Request(
        level=_chance(level, "--level"),
        quantiles=tuple(levels),
        thresholds=tuple(exceed or ()),
        above=above,
        noise=noise_column,
        exposure=exposure,
        weight=weight,
        reasons=reasons,
        explain=explain,
        components=components,
        average=average,
        by=(by or "") if total else None,
    )


@with_options(mapping=map_options, request=_request, reading=file_options)
def predict(
    *,
    model: ModelFile,
    table: Annotated[
        str | None,
        typer.Argument(metavar="TABLE", help="The rows to predict; - for standard input."),
    ] = None,
    ahead: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="With no table, forecast each series N periods."),
    ] = None,
    mapping: MapOptions,
    plot: Annotated[
        Path | None, option("Draw that forecast or map too, as .png, .svg or .pdf.", "FILE")
    ] = None,
    output: Annotated[
        Path | None,
        option(
            "A .csv, .tsv, .xlsx or .parquet file; for a map, also .tif or .geojson.  "
            "[default: stdout]",
            "FILE",
            "--output",
            "-o",
        ),
    ] = None,
    request: Request,
    reading: ReadOptions,
    scheduler: Scheduler = None,
) -> None:
    """Write a table's rows as typed, each with its prediction, sd, lower and upper."""
    grid, is_total = mapping.grid, request.by is not None
    _check_rows(table, ahead, mapping, request, reading)
    by_row = _by_row(request) | {"--above": request.above is not None and not plot}
    if is_total:
        refuse(by_row, _NO_ROWS)
    # A grid's thousands of rows would bury the terminal of one who asked only for its picture.
    wants_figures = output or is_total or request.quantiles or any(by_row.values())
    is_only_drawn = grid and plot and not wants_figures
    output = file_or_stdout(output)
    inputs: list[Path | str] = [model, *filter(None, [table, mapping.within])]
    check_files(inputs, output)
    if plot:
        check_plot(plot, inputs, output)

    from kriglet.app.cli.saved import exposure_column, open_model, refuse_unheeded
    from kriglet.app.predicting.new_rows import open_rows
    from kriglet.app.predicting.predictions import write_predictions
    from kriglet.app.predicting.totals import write_totals
    from kriglet.app.tables.labels import labels_note
    from kriglet.app.tables.writers import output_format
    from kriglet.runtime.cluster import connected

    form = output_format(output, ahead if ahead and not is_total else 0)
    check_map(mapping, form, request.by)
    fitted = open_model(model)
    is_map = not ahead and bool(grid or mapping.within or form.is_gis)
    is_map |= bool(plot and not ahead and not is_forecast(fitted, request.above))
    if is_total and not is_map:
        refuse({"--above": request.above is not None}, _NO_ROWS)
    given = {
        "--noise-column": request.noise,
        "--explain": request.explain,
        "--total": is_total,
        "--components": request.components,
        "--weight": request.weight,
        "--ahead": ahead,
        "--grid": grid,
        "a map": is_map,
    }
    refuse_unheeded(fitted, given)
    exposure = exposure_column(fitted, request.exposure, has_table=table is not None)
    request = replace(request, exposure=exposure)

    open_table = partial(open_rows, table or "", reading, fitted, request)
    future = future_rows(fitted, ahead, exposure) if ahead else None
    opened: AbstractContextManager[Any]
    if is_map:
        opened = open_map(fitted, mapping, form, request.by, exposure, open_table)
    else:
        opened = nullcontext(future) if future else open_table()
    rows: Any
    with connected(scheduler), opened as rows:
        if plot and table and not is_map:
            rows.keep()
        if is_only_drawn:
            notes = ["For the grid's rows too, add -o FILE, or -o - to print them."]
        elif is_total:
            notes = write_totals(fitted, request, rows, output)
        else:
            notes = write_predictions(fitted, request, rows, output)
        if plot:
            figure = (
                map_figure(fitted, mapping, rows, request.above)
                if is_map
                else forecast_figure(fitted, rows.table, request)
            )
            write_plot(figure, plot)
    if plot:
        tell_all("note", [f"Wrote the plot to {plot}"])
    tell_all("note", [*starmap(labels_note, fitted.labels_.items()), *notes])


def _check_rows(
    table: str | None,
    ahead: int | None,
    mapping: MapOptions,
    request: Request,
    reading: ReadOptions,
) -> None:
    """The rows have one source, and no option is meant for another."""
    if sum(each is not None for each in (table, ahead, mapping.grid)) != 1:
        raise typer.BadParameter("give one of TABLE, --ahead and --grid", param_hint="TABLE")
    if table is None:
        of_a_table = {
            "--exposure": request.exposure,
            "--weight": request.weight,
            "--noise-column": request.noise,
            "an option for reading": reading != ReadOptions(),
        }
        refuse(of_a_table, "it needs TABLE")
    if ahead:
        refuse({"--within": mapping.within, "--crs": mapping.crs}, "it needs --grid or TABLE")


def _by_row(request: Request) -> dict[str, object]:
    """The options that add a column to each row, and have no use for a total."""
    return {
        "--explain": request.explain,
        "--exceed": request.thresholds,
        "--reasons": request.reasons,
        "--components": request.components,
    }


def _chance(typed: str | float, flag: str) -> float:
    try:
        if 0 < float(typed) < 1:
            return float(typed)
    except ValueError:
        pass
    raise typer.BadParameter(f"{typed} is not between 0 and 1, as 0.9 is", param_hint=flag)
