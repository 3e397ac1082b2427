"""What a fitted model says of itself, in the terms of the file that it learned from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kriglet import CompactModel, Concern, GaussianProcess, RidgeNeighborsCV, Summary
from kriglet.app.models.catalog import TITLES
from kriglet.app.phrases import as_option, counted, joined, number
from kriglet.app.tables.labeled import LabeledTable


def fit_account(name: str, model: Any, tables: Sequence[LabeledTable]) -> str:
    """What a model fitted to a file's responses chose, and how well it fits."""
    data, *others = tables
    if others:
        return "\n\n".join(
            f"Response {target!r}: {summary_by_line(own, table)}"
            for (target, own), table in zip(model.responses_.items(), tables, strict=True)
        )
    if isinstance(model, GaussianProcess):
        return str(summary_by_line(model, data))
    fitted = f"Fitted {TITLES[name]} to {counted(len(data), 'row')}."
    if data.weight is not None:
        fitted += " Rows count by their weights, and errors are those of a row of the mean weight."
    if isinstance(model, RidgeNeighborsCV):
        grids = {f"K = {model.k_:g}": model.ks, f"λ = {model.lam_:g}": model.lams}
        chosen = [choice for choice, tried in grids.items() if len(tried) > 1]
        return (
            f"{fitted} Cross validation chose {joined(chosen)}, "
            f"with an RMSE of {number(model.cv_rmse_.min())}."
        )
    return f"{fitted} The residual sd is {number(model.errors_.scale)}."


def compact_account(model: CompactModel) -> str:
    by_response = (f"Response {name!r}: {own.summary()}" for name, own in model.responses_.items())
    return "\n\n".join(by_response) or str(model.summary())


def about_rows(model: Any) -> list[str]:
    """What to say of a model whose file holds the training rows."""
    if isinstance(model, GaussianProcess):
        remedy = "add --compact"
    elif isinstance(model, RidgeNeighborsCV) and model.grid_.holds_rows:
        remedy = "use --model gp --compact"
    else:
        return []
    return [f"The file holds every training row. For one that holds none, {remedy}."]


def summary_by_line(gp: Any, data: LabeledTable) -> Summary:
    """The model's summary, naming rows by their lines in the file and not by position."""
    summary = gp.summary()
    sentences = [each.worded(data.X.index, as_option) for each in summary.concerns]
    return replace(summary, concerns=list(map(Concern, sentences)))
