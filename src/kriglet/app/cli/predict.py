"""`kriglet predict`."""

import math
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Annotated, Any

import typer

from kriglet.app.cli.future_and_plot import (
    check_plot,
    forecast_figure,
    future_rows,
    is_forecast,
    write_plot,
)
from kriglet.app.cli.maps import MapOptions, check_map, map_figure, map_options, open_map
from kriglet.app.cli.option_groups import with_options
from kriglet.app.cli.options import Output, Scheduler, file_options, option
from kriglet.app.cli.streams import check_files, file_or_stdout
from kriglet.app.cli.terminal import tell_all
from kriglet.app.tables.options import ReadOptions

_NO_ROWS = "it cannot be combined with --total, which writes no rows"


@with_options(mapping=map_options, reading=file_options)
def predict(
    *,
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `kriglet fit`.")],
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
    output: Output = None,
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
    reading: ReadOptions,
    scheduler: Scheduler = None,
) -> None:
    """Write a table's rows as typed, each with its prediction, sd, lower and upper."""
    grid = mapping.grid
    if sum(each is not None for each in (table, ahead, grid)) != 1:
        raise typer.BadParameter("give one of TABLE, --ahead and --grid", param_hint="TABLE")
    if table is None:
        of_a_table = {"--exposure": exposure, "--weight": weight, "--noise-column": noise_column}
        _refuse(of_a_table | {"an option for reading": reading != ReadOptions()}, "it needs TABLE")
    if ahead:
        _refuse({"--within": mapping.within, "--crs": mapping.crs}, "it needs --grid or TABLE")
    levels = [_chance(text, "--quantile") for each in quantile or () for text in each.split(",")]
    level = _chance(level, "--level")
    for flag, limits in {"--exceed": exceed or (), "--above": [above or 0]}.items():
        if not all(map(math.isfinite, limits)):
            raise typer.BadParameter("give a finite number", param_hint=flag)
    if not total:
        _refuse({"--by": by is not None, "--average": average}, "it needs --total")
    by_row = {"--explain": explain, "--exceed": exceed, "--reasons": reasons}
    by_row["--components"] = components
    by_row["--above"] = above is not None and not plot
    if total:
        _refuse(by_row, _NO_ROWS)
    # A grid's thousands of rows would bury the terminal of one who asked only for its picture.
    is_only_drawn = grid and plot and not (output or total or levels or any(by_row.values()))
    output = file_or_stdout(output)
    inputs: list[Path | str] = [model, *filter(None, [table, mapping.within])]
    check_files(inputs, output)
    if plot:
        check_plot(plot, inputs, output)

    from kriglet.app.models.saved import lack_of, open_model
    from kriglet.app.predicting.new_rows import open_rows
    from kriglet.app.predicting.predictions import write_predictions
    from kriglet.app.predicting.results import Request
    from kriglet.app.predicting.totals import write_totals
    from kriglet.app.tables.labels import labels_note
    from kriglet.app.tables.writers import output_format
    from kriglet.runtime.cluster import connected

    form = output_format(output, ahead if ahead and not total else 0)
    summed_by = (by or "") if total else None
    check_map(mapping, form, summed_by)
    fitted = open_model(model)
    is_map = not ahead and bool(grid or mapping.within or form.is_gis)
    is_map |= bool(plot and not ahead and not is_forecast(fitted, above))
    if total and not is_map:
        _refuse({"--above": above is not None}, _NO_ROWS)
    given = {"--noise-column": noise_column, "--explain": explain, "--total": total}
    given |= {"--components": components, "--weight": weight}
    for flag, value in (given | {"--ahead": ahead, "--grid": grid, "a map": is_map}).items():
        if reason := lack_of(fitted, flag):
            _refuse({flag: value}, reason)
    exposure = exposure_column(fitted, exposure, has_table=table is not None)
    request = Request(
        level,
        tuple(levels),
        tuple(exceed or ()),
        noise_column,
        reasons,
        exposure,
        explain,
        average,
        above,
        components,
        weight,
    )
    open_table = partial(open_rows, table or "", reading, fitted, request)
    future = future_rows(fitted, ahead, exposure) if ahead else None
    opened: AbstractContextManager[Any]
    if is_map:
        opened = open_map(fitted, mapping, form, summed_by, exposure, open_table)
    else:
        opened = nullcontext(future) if future else open_table()
    rows: Any
    with connected(scheduler), opened as rows:
        if plot and table and not is_map:
            rows.keep()
        if is_only_drawn:
            notes = ["For the grid's rows too, add -o FILE, or -o - to print them."]
        elif total:
            notes = write_totals(fitted, request, by, rows, output)
        else:
            notes = write_predictions(fitted, request, rows, output)
        if plot:
            figure = (
                map_figure(fitted, mapping, rows, above)
                if is_map
                else forecast_figure(fitted, rows.table, request)
            )
            write_plot(figure, plot)
    if plot:
        tell_all("note", [f"Wrote the plot to {plot}"])
    tell_all("note", [*starmap(labels_note, fitted.labels_.items()), *notes])


def exposure_column(model: Any, named: str | None, has_table: bool) -> str | None:
    if getattr(model, "exposure_", None) is None:
        _refuse({"--exposure": named}, "the model was fitted without one")
        return None
    if column := named or model.exposure_name_:
        return column
    if has_table:
        message = "the model was fitted with an exposure that had no name, so give its column"
        raise typer.BadParameter(message, param_hint="--exposure")
    return "exposure"


def _refuse(given: Mapping[str, object], reason: str) -> None:
    for flag, value in given.items():
        if value:
            raise typer.BadParameter(reason, param_hint=flag)


def _chance(typed: str | float, flag: str) -> float:
    try:
        if 0 < float(typed) < 1:
            return float(typed)
    except ValueError:
        pass
    raise typer.BadParameter(f"{typed} is not between 0 and 1, as 0.9 is", param_hint=flag)
