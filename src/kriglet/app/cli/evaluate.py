"""`kriglet evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from kriglet.app.cli.option_groups import with_options
from kriglet.app.cli.options import AsJson, Report, Table, file_options, option
from kriglet.app.cli.predict import exposure_column
from kriglet.app.cli.streams import check_files
from kriglet.app.cli.terminal import say, show_table, tell_all
from kriglet.app.tables.options import ReadOptions
from kriglet.runtime.files import write_text


@with_options(reading=file_options)
def evaluate(
    *,
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `kriglet fit`.")],
    table: Table,
    by: Annotated[str | None, option("Score each label of this column too.", "COL")] = None,
    report: Report = None,
    as_json: AsJson = False,
    target: Annotated[
        str | None,
        option("The response.  [default: the column given to fit]", "COL", "--target", "-t"),
    ] = None,
    group: Annotated[
        str | None, option("Rows that share this column's value err together.", "COL")
    ] = None,
    weight: Annotated[str | None, option("How much each row counts.", "COL")] = None,
    exposure: Annotated[
        str | None, option("Each row's exposure.  [default: the column given to fit]", "COL")
    ] = None,
    noise_column: Annotated[
        str | None, option("Each response's known measurement sd.", "COL")
    ] = None,
    censor_low: Annotated[
        float | None, option("The lower censoring limit.  [default: that given to fit]", "VALUE")
    ] = None,
    censor_high: Annotated[
        float | None, option("The upper censoring limit.  [default: that given to fit]", "VALUE")
    ] = None,
    reading: ReadOptions,
) -> None:
    """Score a saved model on new rows with responses, and say if it is worse than it stated."""
    inputs: list[Path | str] = [model, table]
    check_files(inputs, report)

    from kriglet.app.models.saved import lack_of, open_model
    from kriglet.app.watching import wording
    from kriglet.app.watching.check import Request, checks

    fitted = open_model(model)
    if noise_column and (reason := lack_of(fitted, "--noise-column")):
        raise typer.BadParameter(reason, param_hint="--noise-column")
    exposure = exposure_column(fitted, exposure, has_table=True)
    request = Request(target, by, group, weight, exposure, noise_column, censor_low, censor_high)
    found = checks(fitted, table, request, reading)
    tell_all("note", found[0].data.reading.notes)

    if report:
        from kriglet.app.report.evaluation import evaluation_page

        write_text(report, evaluation_page(found, model), inputs=inputs)
        tell_all("note", [f"Wrote the report to {report}"])
    if as_json:
        records = list(map(wording.as_record, found))
        print(json.dumps(records if len(records) > 1 else records[0], indent=2))
        return
    for at, check in enumerate(found):
        if at:
            print()
        for sentence in wording.verdict(check):
            say(sentence)
        show_table(wording.headings(check), wording.table(check))
        say(" ".join([*wording.unfamiliar(check), wording.legend(check)]))
