"""`kriglet compare`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kriglet.app.cli.conflicts import refuse_conflicts, refuse_idle
from kriglet.app.cli.groups import with_options
from kriglet.app.cli.options import (
    Scheduler,
    Table,
    column_options,
    file_options,
    model_options,
    option,
)
from kriglet.app.cli.streams import check_files
from kriglet.app.cli.terminal import say, show_table, tell_all
from kriglet.app.models.catalog import TITLES, Settings
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.roles import Roles
from kriglet.runtime.files import write_text

if TYPE_CHECKING:
    from kriglet.app.compare.contest import Comparison


@with_options(roles=column_options, settings=model_options, reading=file_options)
def compare(
    *,
    table: Table,
    roles: Roles,
    time: Annotated[
        str | None, option("Only ever predict rows later in this column.", "COL")
    ] = None,
    test: Annotated[str | None, option("Score on this table, not on folds.", "TABLE")] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="The number of folds; five if not given.")
    ] = None,
    models: Annotated[
        str | None, option(f"Compare only these of {', '.join(TITLES)}.", "NAME,...")
    ] = None,
    report: Annotated[Path | None, option("Also write a report, as one page.", "FILE.html")] = None,
    as_json: Annotated[bool, option("Print the results as JSON.", None, "--json")] = False,
    settings: Settings,
    reading: ReadOptions,
    scheduler: Scheduler = None,
) -> None:
    """Find which model predicts a column best, how far to trust it, and what drives it."""
    names = _model_names(models)
    if "gp" not in names:
        refuse_idle(["--noise-free", "--drop-outliers"], "gp among --models", roles, settings)
    refuse_conflicts(roles, settings)
    if time and (roles.group or test):
        raise typer.BadParameter(
            "it cannot be combined with --group or --test", param_hint="--time"
        )
    if folds and test:
        raise typer.BadParameter("there are no folds with --test", param_hint="--folds")
    inputs = [table, *filter(None, [test])]
    check_files(inputs, report)

    from kriglet.app.compare import contest
    from kriglet.app.compare.folds import cross_validation, on_test_table
    from kriglet.app.compare.record import as_record
    from kriglet.app.tables.training import read_test, read_training
    from kriglet.runtime.cluster import connected

    data = read_training(table, replace(roles, time=time), reading)
    if test:
        validation = on_test_table(data, read_test(test, data, reading))
    else:
        validation = cross_validation(data, folds)
    tell_all("note", validation.notes)
    with connected(scheduler):
        comparison = contest.compare(validation, names, settings)
    tell_all("warning", comparison.warnings)

    if report:
        from kriglet.app.report.comparison import comparison_page

        write_text(report, comparison_page(comparison), inputs=inputs)
        tell_all("note", [f"Wrote the report to {report}"])
    if as_json:
        print(json.dumps(as_record(comparison), indent=2))
    else:
        _show(comparison)


def _model_names(typed: str | None) -> list[str]:
    names = list(TITLES) if typed is None else [name.strip() for name in typed.split(",")]
    if unknown := [name for name in names if name not in TITLES]:
        message = f"{unknown[0]!r} is not one of {', '.join(TITLES)}"
        raise typer.BadParameter(message, param_hint="--models")
    return [name for name in TITLES if name in names]


def _show(comparison: "Comparison") -> None:
    from kriglet.app.compare import wording

    say(" ".join(wording.verdict(comparison)))
    show_table(wording.headings(comparison), wording.table(comparison))
    say(f"{comparison.validation.description} {wording.legend(comparison)}")
