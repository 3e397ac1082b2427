"""A model file, opened for a command, and the options that its model can heed."""

from collections.abc import Mapping
from typing import Any

import typer

from kriglet import CompactModel, load
from kriglet.app.cli.conflicts import refuse
from kriglet.runtime.files import PathLike


def open_model(path: PathLike) -> Any:
    """The model in the file. Of a classifier, that is the model of its second label's chance."""
    model = load(path)
    return getattr(model, "regressor_", model)


def refuse_unheeded(model: Any, given: Mapping[str, object]) -> None:
    """Refuse the first flag whose value is true, and that the model cannot heed."""
    for flag, value in given.items():
        if value and (reason := _lack_of(model, flag)):
            raise typer.BadParameter(reason, param_hint=flag)


def exposure_column(model: Any, named: str | None, has_table: bool) -> str | None:
    """The column that gives new rows their exposure, if the model needs one."""
    if model.exposure_ is None:
        refuse({"--exposure": named}, "the model was fitted without one")
        return None
    if column := named or model.exposure_name_:
        return column
    if has_table:
        message = "the model was fitted with an exposure that had no name, so give its column"
        raise typer.BadParameter(message, param_hint="--exposure")
    return "exposure"


def _lack_of(model: Any, flag: str) -> str | None:
    """Why the model cannot heed an option, if it cannot."""
    if flag == "--weight":
        needed = "a model that was fitted with --weight, and not to a count or to two labels"
        return f"it needs {needed}" if model.weight_ is None else None
    if isinstance(model, CompactModel):
        return None if flag == "--noise-column" else "it needs a model fitted without --compact"
    if not hasattr(model, "predict_total"):
        return "it needs a Gaussian process"
    models = model.responses_.values() or [model]
    if flag == "--components" and not all(own.component_names_ for own in models):
        return "the model has no time, or has your own kernel, so it has no components"
    return None
