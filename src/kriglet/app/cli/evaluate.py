"""`kriglet evaluate`."""

from pathlib import Path
from typing import Annotated

from kriglet.app.cli.option_groups import with_options
from kriglet.app.cli.options import AsJson, ModelFile, Report, Table, file_options, option
from kriglet.app.cli.streams import check_report, write_report
from kriglet.app.cli.terminal import say, show_records, show_table, tell_all
from kriglet.app.tables.options import ReadOptions


@with_options(reading=file_options)
def evaluate(
    *,
    model: ModelFile,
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
    """Score a saved model on new rows, and say if it is worse than it stated."""
    inputs: list[Path | str] = [model, table]
    check_report(inputs, report)

    from kriglet.app.cli.saved import exposure_column, open_model, refuse_unheeded
    from kriglet.app.watching import wording
    from kriglet.app.watching.check import Request, checks

    fitted = open_model(model)
    refuse_unheeded(fitted, {"--noise-column": noise_column})
    exposure = exposure_column(fitted, exposure, has_table=True)
    request = Request(target, by, group, weight, exposure, noise_column, censor_low, censor_high)
    found = checks(fitted, table, request, reading)
    tell_all("note", found[0].data.reading.notes)

    if report:
        from kriglet.app.report.evaluation import evaluation_page

        write_report(report, evaluation_page(found, model), inputs)
    if as_json:
        show_records(list(map(wording.as_record, found)))
        return
    for at, check in enumerate(found):
        if at:
            print()
        for sentence in wording.verdict(check):
            say(sentence)
        show_table(wording.headings(check), wording.table(check))
        say(" ".join([*wording.unfamiliar(check), wording.legend(check)]))
