"""`kriglet fit`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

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
    roles: Roles,
    settings: Settings,
    reading: ReadOptions,
    scheduler: Scheduler = None,
) -> None:
    """Fit a model to a table, and save it for `kriglet predict`."""
    _refuse_idle_options(model, roles, settings)
    check_files([table], output)

    from kriglet.app.models.account import fit_account
    from kriglet.app.models.fitting import fit_model
    from kriglet.app.tables.training import read_training
    from kriglet.runtime.cluster import connected
    from kriglet.storage import save

    data = read_training(table, roles, reading)
    tell_all("note", data.reading.notes)
    tell_all("warning", data.reading.warnings)
    if data.is_censored and model != "gp":
        tell_all("warning", [f"Censored responses count as their limits in {TITLES[model]}."])
    with connected(scheduler):
        fitted = fit_model(model.value, data, settings)
    save(fitted, output)

    print(printable(fit_account(model.value, fitted, data)))
    tell_all("note", [f"Wrote the model to {output}"])


def _refuse_idle_options(model: str, roles: Roles, settings: Settings) -> None:
    """An option that the chosen model would ignore is a mistake."""
    needs = {
        "--log-target": (settings.transform == "log", "gp"),
        "--solver": (settings.solver != "auto", "gp"),
        "--noise-column": (roles.noise is not None, "gp"),
        "--censor-low": (roles.censor_low is not None, "gp"),
        "--censor-high": (roles.censor_high is not None, "gp"),
        "--degree": (settings.degree != 1, "least-squares"),
    }
    for flag, (is_given, owner) in needs.items():
        if is_given and model != owner:
            raise typer.BadParameter(f"it needs --model {owner}", param_hint=flag)
