"""`kriglet compare`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from kriglet.app.cli.conflicts import FLAGS_BY_MODEL, refuse, refuse_conflicts, refuse_idle
from kriglet.app.cli.option_groups import with_options
from kriglet.app.cli.options import (
    AsJson,
    Report,
    Scheduler,
    Table,
    column_options,
    file_options,
    model_options,
    option,
)
from kriglet.app.cli.streams import check_report, write_report
from kriglet.app.cli.terminal import say, show_records, show_table, tell_all
from kriglet.app.models.catalog import TITLES, Settings
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.roles import Roles

if TYPE_CHECKING:
    from kriglet.app.compare.comparison import Comparison


@with_options(roles=column_options, settings=model_options, reading=file_options)
def compare(
    *,
    table: Table,
    roles: Roles,
    test: Annotated[str | None, option("Score on this table, not on folds.", "TABLE")] = None,
    folds: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="The number of folds: five, or with --horizon three."
        ),
    ] = None,
    horizon: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Backtest forecasts of so many periods."),
    ] = None,
    models: Annotated[
        str | None, option(f"Compare only these of {', '.join(TITLES)}.", "NAME,...")
    ] = None,
    report: Report = None,
    as_json: AsJson = False,
    settings: Settings,
    reading: ReadOptions,
    scheduler: Scheduler = None,
) -> None:
    """Find which model predicts a column best, how far to trust it, and what drives it.

    Dated rows are only ever predicted from earlier ones, unless you give --time none. Several
    targets are taken in turn.
    """
    for owner, flags in FLAGS_BY_MODEL.items():
        if owner not in _model_names(models, has_time=True):
            refuse_idle(flags, f"{owner} among --models", roles, settings)
    refuse_conflicts(roles, settings)
    if roles.group or test:
        refuse({"--time": roles.time}, "it cannot be combined with --group or --test")
    if roles.group or test or "time" in roles.unsought:
        refuse({"--horizon": horizon}, "it cannot be combined with --group, --test or --time none")
    if not horizon:
        refuse({"--folds": folds == 1}, "give 2 or more, unless with --horizon")
    if test:
        refuse({"--folds": folds}, "there are no folds with --test")
    inputs = [table, *filter(None, [test])]
    check_report(inputs, report)

    from kriglet.app.compare.comparison import compare as compare_models
    from kriglet.app.compare.folds import (
        cross_validation,
        on_test_table,
        rolling_origin,
        with_found_axes,
    )
    from kriglet.app.compare.record import as_record
    from kriglet.app.tables.training import read_test, read_training
    from kriglet.runtime.cluster import connected

    roles = replace(roles, may_drop_time=not (roles.series or settings.holidays))
    roles = replace(roles, is_binary=settings.response == "binary")
    tables = [
        with_found_axes(each, settings, may_order=not (test or roles.group))
        for each in read_training(table, roles, reading)
    ]
    names = _model_names(models, has_time=all(each.times is not None for each in tables))
    if report and len(tables) > 1:
        message = "a report is about one response; run the command once for each --target"
        raise typer.BadParameter(message, param_hint="--report")
    if test:
        validations = list(map(on_test_table, tables, read_test(test, tables[0], reading)))
    elif horizon:
        validations = [rolling_origin(each, horizon, folds) for each in tables]
    else:
        validations = [cross_validation(each, folds) for each in tables]
    tell_all("note", validations[0].notes)
    with connected(scheduler):
        comparisons = [compare_models(each, names, settings) for each in validations]
    tell_all("warning", _warnings(comparisons))

    if report:
        from kriglet.app.report.comparison import comparison_page

        write_report(report, comparison_page(comparisons[0]), inputs)
    if as_json:
        show_records(list(map(as_record, comparisons)))
        return
    for at, comparison in enumerate(comparisons):
        if at:
            print()
        _show(comparison)


def _model_names(typed: str | None, has_time: bool) -> list[str]:
    offered = [name for name in TITLES if has_time or name != "seasonal-naive"]
    names = offered if typed is None else [name.strip() for name in typed.split(",")]
    for name in names:
        if name not in offered:
            fault = "needs --time" if name in TITLES else f"is not one of {', '.join(TITLES)}"
            raise typer.BadParameter(f"{name!r} {fault}", param_hint="--models")
    return [name for name in offered if name in names]


def _warnings(comparisons: list["Comparison"]) -> list[str]:
    """Each once. One that is not true of all the responses names its own."""
    sentences = []
    for each in comparisons:
        target = each.validation.training.reading.roles.target
        for warning in each.warnings:
            is_shared = all(warning in other.warnings for other in comparisons)
            sentences.append(warning if is_shared else f"For {target!r}: {warning}")
    return list(dict.fromkeys(sentences))


def _show(comparison: "Comparison") -> None:
    from kriglet.app.compare import score_table, wording
    from kriglet.app.compare.backtest_tables import BacktestTables

    say(" ".join(wording.verdict(comparison)))
    show_table(score_table.headings(comparison), score_table.table(comparison))
    say(f"{comparison.validation.description} {score_table.legend(comparison)}")
    if backtest := BacktestTables.of(comparison):
        print()
        say(backtest.verdict())
        print()
        for title, (headings, *rows) in backtest.tables().items():
            say(f"{title}:")
            show_table(headings, rows)
