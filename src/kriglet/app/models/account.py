"""What a fitted model says of itself, in the terms of the file that it learned from."""

from dataclasses import replace
from typing import Any

from kriglet import GaussianProcess, RidgeNeighborsCV
from kriglet.app.models.catalog import TITLES
from kriglet.app.phrases import number
from kriglet.app.tables.labeled import LabeledTable
from kriglet.app.tables.names import counted, listing
from kriglet.explain.summary import Summary


def fit_account(name: str, model: Any, data: LabeledTable) -> str:
    """What a model fitted to `data` chose, and how well it fits."""
    if isinstance(model, GaussianProcess):
        return str(summary_by_line(model, data))
    fitted = f"Fitted {TITLES[name]} to {counted(len(data), 'row')}."
    if isinstance(model, RidgeNeighborsCV):
        return (
            f"{fitted} Cross validation chose K = {model.k_:g} and λ = {model.lam_:g}, "
            f"with an RMSE of {number(model.cv_rmse_.min())}."
        )
    return f"{fitted} The residual sd is {number(model.errors_.scale)}."


def summary_by_line(gp: Any, data: LabeledTable) -> Summary:
    """The model's summary, naming wild rows by their lines in the file and not by position."""
    summary = gp.summary()
    lines = data.X.index[summary.wild_rows].tolist()
    by_line = (
        f"The Gaussian process set aside {counted(len(lines), 'wild response')}: "
        f"check line{'s' * (len(lines) > 1)} {listing(lines)} for a slip. "
        "--keep-outliers gives every response its full weight."
    )
    warnings = [by_line if each.startswith("Wild responses") else each for each in summary.warnings]
    return replace(summary, warnings=warnings)
