"""The options that several commands share."""

import codecs
import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from kriglet.app.models.catalog import RANGES, Settings
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.roles import Roles

_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}

Decimal = StrEnum("Decimal", "point comma")
DateOrder = StrEnum("DateOrder", "dmy mdy")
Solver = StrEnum("Solver", "auto exact neighbors")
Response = StrEnum("Response", list(RANGES))  # type: ignore[misc]


def option(text: str, metavar: str | None = None, *flags: str) -> Any:
    """An option with its help. Unless `flags` are given, it is named after its parameter."""
    return typer.Option(*flags, help=text, metavar=metavar, show_default=False)


Table = Annotated[
    str,
    typer.Argument(
        metavar="TABLE", help="Delimited text, a workbook or Parquet; - for standard input."
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `kriglet fit`.")]
Output = Annotated[
    Path | None,
    option("A .csv, .tsv, .xlsx or .parquet file.  [default: stdout]", "FILE", "--output", "-o"),
]
Report = Annotated[Path | None, option("Also write a report, as one page.", "FILE.html")]
AsJson = Annotated[bool, option("Print the results as JSON.", None, "--json")]
Scheduler = Annotated[str | None, option("Run on the Dask cluster at this address.", "ADDRESS")]


def column_options(
    target: Annotated[list[str], option("The columns to predict.", "COL,...", "--target", "-t")],
    positive: Annotated[
        str | None, option("Of a response's two labels, the one to predict.", "LABEL")
    ] = None,
    use: Annotated[list[str] | None, option("Use only these as inputs.", "COL,...")] = None,
    drop: Annotated[list[str] | None, option("Do not use these as inputs.", "COL,...")] = None,
    categorical: Annotated[
        list[str] | None, option("These hold codes for categories.", "COL,...")
    ] = None,
    group: Annotated[
        str | None, option("Hold out rows that share this column's value together.", "COL")
    ] = None,
    time: Annotated[
        str | None, option("The dates or numbers that forecasts run along, or none.", "COL")
    ] = None,
    series: Annotated[
        list[str] | None, option("What names each row's series, among many; or none.", "COL,...")
    ] = None,
    coordinates: Annotated[
        list[str] | None,
        option("Where each row lies, such as lon,lat or x,y,depth; or none.", "COL,COL"),
    ] = None,
    exposure: Annotated[
        str | None, option("What the response is proportional to, such as years insured.", "COL")
    ] = None,
    weight: Annotated[
        str | None, option("How much each row counts; 0 leaves it out.", "COL")
    ] = None,
    noise_column: Annotated[
        str | None, option("Each response's known measurement sd.", "COL")
    ] = None,
    censor_low: Annotated[
        float | None, option("A response at or below this is only known to be below it.", "VALUE")
    ] = None,
    censor_high: Annotated[
        float | None, option("A response at or above this is only known to be above it.", "VALUE")
    ] = None,
) -> Roles:
    axes = {"time": [time], "series": series, "coordinates": coordinates}
    unsought = tuple(role for role, typed in axes.items() if typed == ["none"])
    return Roles(
        target[0],
        tuple(use or ()),
        tuple(drop or ()),
        tuple(categorical or ()),
        other_targets=tuple(target[1:]),
        group=group,
        time=None if "time" in unsought else time,
        series=() if "series" in unsought else tuple(series or ()),
        coordinates=() if "coordinates" in unsought else tuple(coordinates or ()),
        unsought=unsought,
        noise=noise_column,
        exposure=exposure,
        weight=weight,
        censor_low=censor_low,
        censor_high=censor_high,
        positive=positive,
    )


def model_options(
    response: Annotated[
        Response, typer.Option(help="What the response is; auto works it out.")
    ] = Response["auto"],
    bounds: Annotated[
        tuple[str, str] | None,
        option("Values that no response can pass; none leaves a side open.", "LOW HIGH"),
    ] = None,
    noise_free: Annotated[
        bool, option("Pass through every row, as for a simulator.", None, "--noise-free")
    ] = False,
    log_target: Annotated[
        bool | None,
        typer.Option(
            "--log-target/--raw-target",
            help="Model the logarithm of the response, or never transform it. Results are in its "
            "own units either way.  [default: whichever predicts better]",
            show_default=False,
        ),
    ] = None,
    keep_outliers: Annotated[
        bool, option("Let lone extreme responses bend the curve.", None, "--keep-outliers")
    ] = False,
    drop_outliers: Annotated[
        bool, option("Discard lone extreme responses as slips.", None, "--drop-outliers")
    ] = False,
    holidays: Annotated[
        str | None, option("Give this place's holidays effects, such as US or DE-BY.", "CODE")
    ] = None,
    solver: Annotated[Solver, typer.Option(help="The Gaussian process's solver.")] = Solver.auto,
    degree: Annotated[
        int, typer.Option(min=1, max=10, metavar="N", help="The highest power in least squares.")
    ] = 1,
) -> Settings:
    if keep_outliers and drop_outliers:
        message = "it cannot be combined with --keep-outliers"
        raise typer.BadParameter(message, param_hint="--drop-outliers")
    return Settings(
        transform={None: "auto", True: "log", False: "none"}[log_target],
        outliers="keep" if keep_outliers else "drop" if drop_outliers else "auto",
        solver=solver.value,
        degree=degree,
        response=response.value,
        bounds=bounds and _bounds(*bounds),
        is_noise_free=noise_free,
        holidays=holidays,
    )


def _bounds(typed_low: str, typed_high: str) -> tuple[float, float]:
    try:
        low = -math.inf if typed_low.lower() == "none" else float(typed_low)
        high = math.inf if typed_high.lower() == "none" else float(typed_high)
    except ValueError:
        low = high = math.nan
    if not low < high or (math.isinf(low) and math.isinf(high)):
        message = "give a low number and a higher one, or none for one of them, as in 0 none"
        raise typer.BadParameter(message, param_hint="--bounds")
    return low, high


def file_options(
    sheet: Annotated[str | None, option("The workbook's sheet to read.", "NAME")] = None,
    header: Annotated[
        bool | None, option("Whether a row names the columns.", None, "--header/--no-header")
    ] = None,
    wide: Annotated[
        bool, option("Each period has a column, whose cells are the target.", None, "--wide")
    ] = False,
    delimiter: Annotated[str | None, option("A character, or tab or space.", "CHAR")] = None,
    decimal: Annotated[Decimal | None, option("The decimal mark, where 1,234 is unclear.")] = None,
    dates: Annotated[DateOrder | None, option("Whether day or month comes first.")] = None,
    missing: Annotated[
        list[str] | None, option("Read this as a blank cell; may be repeated.", "[COL=]TEXT")
    ] = None,
    not_missing: Annotated[
        list[str] | None, option("This looks like a code for missing, but is real.", "VALUE")
    ] = None,
    encoding: Annotated[str | None, option("The text's encoding, such as cp1251.", "NAME")] = None,
) -> ReadOptions:
    if wide and header is False:
        raise typer.BadParameter("it finds the periods in the header", param_hint="--wide")
    if delimiter is not None:
        delimiter = _NAMED_DELIMITERS.get(delimiter, delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise typer.BadParameter("give one character, tab or space", param_hint="--delimiter")
    try:
        encoding = encoding and codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError as error:
        raise typer.BadParameter(str(error), param_hint="--encoding") from None
    return ReadOptions(
        delimiter=delimiter,
        decimal=decimal and {"point": ".", "comma": ","}[decimal],
        dates=dates and dates.value,
        encoding=encoding,
        sheet=sheet,
        header=header,
        wide=wide,
        missing=tuple(missing or ()),
        not_missing=tuple(not_missing or ()),
    )
