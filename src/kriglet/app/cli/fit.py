"""`kriglet fit`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kriglet.app.cli.conflicts import (
    FLAGS_BY_MODEL,
    OF_THE_TABLE,
    refuse,
    refuse_conflicts,
    refuse_idle,
)
from kriglet.app.cli.option_groups import with_options
from kriglet.app.cli.options import (
    Scheduler,
    Table,
    column_options,
    file_options,
    model_options,
    option,
)
from kriglet.app.cli.streams import check_files
from kriglet.app.cli.terminal import printable, tell_all
from kriglet.app.models.catalog import SAVABLE, TITLES, Settings
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.roles import Roles

Model = StrEnum("Model", {name: name for name in SAVABLE})  # type: ignore[misc]


@with_options(roles=column_options, settings=model_options, reading=file_options)
def fit(
    *,
    table: Table,
    output: Annotated[Path, option("The model file to write.", "MODEL", "--output", "-o")],
    model: Annotated[Model, typer.Option(help="What to fit.")] = Model["gp"],
    compact: Annotated[
        bool, option("Save a small model that holds no training row.", None, "--compact")
    ] = False,
    increasing: Annotated[
        list[str] | None, option("With --compact, predictions never fall as these rise.", "COL,...")
    ] = None,
    decreasing: Annotated[
        list[str] | None, option("With --compact, predictions never rise as these do.", "COL,...")
    ] = None,
    roles: Roles,
    settings: Settings,
    reading: ReadOptions,
    scheduler: Scheduler = None,
) -> None:
    """Fit a model to a table, and save it for `kriglet predict`."""
    for owner, flags in FLAGS_BY_MODEL.items():
        if model != owner:
            refuse_idle(flags, f"--model {owner}", roles, settings)
    if model != "gp":
        refuse_idle(OF_THE_TABLE, "--model gp", roles, settings)
    refuse_conflicts(roles, settings)
    if compact:
        refuse({"--compact": model != "gp"}, "it needs --model gp")
        refuse({"--compact": roles.series}, "a compact model cannot forecast --series")
    else:
        refuse({"--increasing": increasing, "--decreasing": decreasing}, "it needs --compact")
    check_files([table], output)

    from kriglet import save
    from kriglet.app.models.account import about_rows, compact_account, fit_account
    from kriglet.app.models.compact import compacted, constrained
    from kriglet.app.models.fitting import fit_gaussian_process, fit_model
    from kriglet.app.models.support import checked_support
    from kriglet.app.tables.training import read_training
    from kriglet.app.tables.writers import FORMATS
    from kriglet.runtime.cluster import connected

    if output.name.lower().endswith(tuple(FORMATS)):
        raise ValueError(
            f"cannot write {output}: fit saves a model, so end its name in .kriglet. "
            "`kriglet predict` then writes a table"
        )
    roles = replace(roles, is_binary=settings.response == "binary")
    data, *others = tables = read_training(table, roles, reading)
    if others and model != "gp":
        raise typer.BadParameter("several responses need --model gp", param_hint="--target")
    tell_all("note", data.reading.notes)
    tell_all("warning", dict.fromkeys(line for each in tables for line in each.reading.warnings))
    for each in tables:
        checked_support(settings, each)
    if data.is_censored and model != "gp":
        tell_all("warning", [f"Censored responses count as their limits in {TITLES[model]}."])
    directions = constrained(data, increasing=increasing, decreasing=decreasing)
    with connected(scheduler):
        if others:
            fitted = fit_gaussian_process(tables, settings)
        else:
            fitted = fit_model(model.value, data, settings)
    saved = compacted(fitted, data, directions) if compact else fitted
    save(saved, output)

    print(printable(fit_account(model.value, fitted, tables)))
    if compact:
        print(f"\n{printable(compact_account(saved))}")
    tell_all("note", [f"Wrote the model to {output}", *about_rows(saved)])
