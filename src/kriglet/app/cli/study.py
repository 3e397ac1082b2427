"""`kriglet study`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from kriglet.app.cli.options import AsJson, Scheduler, option
from kriglet.app.cli.streams import check_report, write_report
from kriglet.app.cli.terminal import show_table, tell_all
from kriglet.app.studies.text import TextTable

app = typer.Typer(help="Run a worked study of either method.", no_args_is_help=True)

Data = Annotated[Path | None, option("Read the study's files from this folder.", "DIR")]
Folds = Annotated[int, typer.Option(metavar="N", help="The number of folds, from 2 up.")]
Report = Annotated[Path | None, option("Also write the study up, as one page.", "FILE.html")]


@app.command()
def lmnn(
    data: Data = None,
    ozone: Annotated[Path | None, option("Add the ozone cases, from this table.", "FILE")] = None,
    folds: Folds = 5,
    report: Report = None,
    as_json: AsJson = False,
    scheduler: Scheduler = None,
) -> None:
    """Choose K and lambda for lm.nn, on generated data and on ozone.

    --data needs art-train.dat, art-test.dat, ozone-train.dat and ozone-test.dat, each with the
    response first. Without it, the study generates its data; --ozone examples/ozone.csv, in
    kriglet's repository, adds ozone.
    """
    if data and ozone:
        raise typer.BadParameter("the folder of --data has its own", param_hint="--ozone")

    from kriglet.app.studies.lmnn import run, tables, writeup
    from kriglet.app.studies.lmnn.data import ADDING_OZONE, FILES, describe_source, load_cases
    from kriglet.runtime.cluster import connected

    check_report([ozone] if ozone else _study_files(data, FILES), report)
    cases = load_cases(data, ozone)
    with connected(scheduler):
        outcomes = run.run_study(cases, folds)
    if report:
        write_report(report, writeup.page(outcomes, describe_source(data, ozone)))
    _show(run.as_record(outcomes) if as_json else tables.all_tables(outcomes))
    if "ozone" not in cases:
        tell_all("note", [ADDING_OZONE])


@app.command()
def census(
    data: Data = None,
    folds: Folds = 10,
    report: Report = None,
    as_json: AsJson = False,
    scheduler: Scheduler = None,
) -> None:
    """Compare Gaussian process kernels and tunings on house prices.

    --data needs train1x.txt, train1y.txt, train2x.txt, train2y.txt, testx.txt and testy.txt.
    Without it, the study samples OpenML's house_8L, which needs a network the first time.
    """
    from kriglet.app.studies.census import run, tables, writeup
    from kriglet.app.studies.census.data import FILES, describe_source, load_census
    from kriglet.runtime.cluster import connected

    check_report(_study_files(data, FILES), report)
    regions = load_census(data)
    with connected(scheduler):
        study = run.run_study(regions, folds)
    if report:
        write_report(report, writeup.page(study, describe_source(data)))
    _show(run.as_record(study) if as_json else tables.all_tables(study))


def _study_files(folder: Path | None, names: tuple[str, ...]) -> list[Path]:
    return [folder / name for name in names] if folder else []


def _show(results: dict[str, Any] | list[TextTable]) -> None:
    if isinstance(results, dict):
        print(json.dumps(results, indent=2, allow_nan=False))
        return
    for table in results:
        rows = [
            [
                f"*{cell}" if (row, column) in table.marked else cell
                for column, cell in enumerate(cells)
            ]
            for row, cells in enumerate(table.rows)
        ]
        print(table.title + (" (* lowest)" if table.marked else ""))
        show_table(table.headings, rows)
