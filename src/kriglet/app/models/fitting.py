"""Fit a model of the catalog to a table, as a user of the library would."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from kriglet import ExtremeWarning, GaussianProcess, LeastSquares, RidgeNeighborsCV
from kriglet.app.models.catalog import Settings
from kriglet.app.tables.labeled import LabeledTable, side_by_side
from kriglet.encoding.encoder import TableEncoder
from kriglet.estimators import process_settings
from kriglet.estimators.process_response import RowError

_AS_OPTIONS = {
    "noise=0": "--noise-free",
    "a log transform": "--log-target",
    "series needs a time: name its column with time=": "--series needs --time",
    "holidays need the default model, and a time that": "--holidays needs a --time that",
    "holidays must": "--holidays must",
    "time: column": "--time: column",
    "coordinates: column": "--coordinates: column",
}


def fit_model(name: str, data: LabeledTable, settings: Settings) -> Any:
    """The estimator of that name in `SAVABLE`, fitted."""
    if name == "gp":
        return fit_gaussian_process([data], settings)
    codes = coded_columns(data)
    unfitted: dict[str, Any] = {
        "least-squares": LeastSquares(settings.degree, categorical=codes),
        "ridge": RidgeNeighborsCV(ks=(np.inf,), categorical=codes),
        "neighbors": RidgeNeighborsCV(lams=(np.inf,), categorical=codes),
        "lmnn": RidgeNeighborsCV(categorical=codes),
    }
    return unfitted[name].fit(data.X, data.y, groups=data.groups)


def fit_gaussian_process(tables: Sequence[LabeledTable], settings: Settings) -> GaussianProcess:
    """One model for all of a file's responses."""
    data = tables[0]
    y: Any = pd.Series(data.y, name=data.reading.roles.target)
    if len(tables) > 1:
        data, y = side_by_side(tables)
    with _in_the_commands_terms(tables):
        return _unfitted(data, settings).fit(data.X, y, **_per_row(data))


def update_gaussian_process(gp: GaussianProcess, data: LabeledTable) -> None:
    """Add rows, without tuning again."""
    with _in_the_commands_terms([data]):
        gp.update(data.X, data.y, **_per_row(data))


def time_and_series(data: LabeledTable, settings: Settings) -> tuple[str | None, str | None]:
    """The inputs that a fit would take for those. Axes that it would refuse are refused now."""
    arguments = _unfitted(data, settings).get_params()
    with _in_the_commands_terms([data]):
        encoder = TableEncoder.learn(data.X, coded_columns(data))
        axes = process_settings.axes(arguments, encoder, encoder.encode(data.X))
    time, series = (None if at is None else encoder.in_use[at] for at in (axes.time, axes.series))
    return time, series


def coded_columns(data: LabeledTable) -> list[str] | None:
    """The columns that the user named as categories."""
    return list(data.reading.roles.categorical) or None


def _unfitted(data: LabeledTable, settings: Settings) -> GaussianProcess:
    roles = data.reading.roles
    time = roles.time if roles.time in data.X else None
    named = {"time": time, "series": roles.series, "coordinates": roles.coordinates}
    axes: dict[str, Any] = {role: columns or "auto" for role, columns in named.items()}
    axes |= dict.fromkeys(roles.unsought)
    return GaussianProcess(
        response=settings.response,
        bounds=settings.bounds,
        noise=0 if settings.is_noise_free else None,
        categorical=coded_columns(data),
        target_transform=settings.transform,
        outliers=settings.outliers,
        solver=settings.solver,
        holidays=settings.holidays,
        **axes,
    )


def _per_row(data: LabeledTable) -> dict[str, Any]:
    name = data.reading.roles.exposure
    return {
        "groups": data.groups,
        "noise_sd": data.noise_sd,
        "censoring": (data.low, data.high) if data.is_censored else None,
        "exposure": None if data.exposure is None else pd.Series(data.exposure, name=name),
    }


@contextmanager
def _in_the_commands_terms(tables: Sequence[LabeledTable]) -> Iterator[None]:
    """An error names options and lines, not arguments and positions."""
    try:
        # The summary names extremes again, by their lines.
        with warnings.catch_warnings(action="ignore", category=ExtremeWarning):
            yield
    except ValueError as error:
        message = _by_line(error, tables) if isinstance(error, RowError) else str(error)
        for argument, option in _AS_OPTIONS.items():
            message = message.replace(argument, option)
        raise ValueError(message) from None


def _by_line(error: RowError, tables: Sequence[LabeledTable]) -> str:
    _, (first, *_), value = error.args
    data = next((each for each in tables if value in each.y[first : first + 1]), tables[0])
    whose = f"{data.reading.roles.target!r}: " if len(tables) > 1 else ""
    return whose + error.worded(data.X.index)
