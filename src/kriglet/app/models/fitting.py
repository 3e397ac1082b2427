"""Fit a model of the catalog to a table, as a user of the library would."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from kriglet import ArgumentError, ExtremeWarning, GaussianProcess, LeastSquares, RidgeNeighborsCV
from kriglet.app.models.catalog import Settings
from kriglet.app.phrases import as_option
from kriglet.app.tables.labeled import LabeledTable, side_by_side
from kriglet.app.tables.roles import Roles
from kriglet.encoding.domain import Domain
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.find_axes import labeled_domain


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
    # A fold of a table with two groups holds one, which leaves none to hold out.
    groups = None if data.groups is None or not np.ptp(data.groups) else data.groups
    return unfitted[name].fit(data.X, _response(data), groups=groups, sample_weight=data.weight)


def fit_gaussian_process(tables: Sequence[LabeledTable], settings: Settings) -> GaussianProcess:
    """One model for all of a file's responses."""
    data = tables[0]
    y: Any = _response(data)
    if len(tables) > 1:
        data, y = side_by_side(tables)
        y = y.apply(_with_labels, args=(data.reading.roles,))
    with in_the_commands_terms(data):
        return _unfitted(data, settings).fit(data.X, y, **_per_row(data))


def update_gaussian_process(gp: GaussianProcess, data: LabeledTable) -> None:
    """Add rows, without tuning again."""
    with in_the_commands_terms(data):
        gp.update(data.X, _response(data), **_per_row(data))


def domain_of(data: LabeledTable, settings: Settings) -> Domain:
    """With the axes that a fit would find. Any that it would refuse are refused now."""
    with in_the_commands_terms(data):
        encoder = TableEncoder.learn(data.X, coded_columns(data))
        wanted = _axes(data, settings) | {"holidays": settings.holidays}
        return labeled_domain(encoder, encoder.encode(data.X), data.y, **wanted)


def coded_columns(data: LabeledTable) -> list[str] | None:
    """The columns that the user named as categories, and those that name a series."""
    roles = data.reading.roles
    return list(dict.fromkeys(roles.categorical + roles.series)) or None


def _response(data: LabeledTable) -> pd.Series:
    """With its name, and any labels, so that the model remembers them."""
    roles = data.reading.roles
    return _with_labels(pd.Series(data.y, name=roles.target), roles)


def _with_labels(y: pd.Series, roles: Roles) -> pd.Series:
    labels = roles.labels.get(str(y.name))
    if not labels or not y.dropna().isin([0, 1]).all():  # a baseline may be fitted to rates
        return y
    return y.map(dict(enumerate(labels))).astype(pd.CategoricalDtype(list(labels), ordered=True))


def _axes(data: LabeledTable, settings: Settings) -> dict[str, Any]:
    roles, unnamed = data.reading.roles, None if settings.is_noise_free else "auto"
    time = roles.time if roles.time in data.X else None
    named = {"time": time, "series": roles.series, "coordinates": roles.coordinates}
    return {role: given or unnamed for role, given in named.items()} | dict.fromkeys(roles.unsought)


def _unfitted(data: LabeledTable, settings: Settings) -> GaussianProcess:
    limits = data.reading.roles.censor_low, data.reading.roles.censor_high
    return GaussianProcess(
        censoring=None if limits == (None, None) else limits,
        response=settings.response,
        bounds=settings.bounds,
        noise=0 if settings.is_noise_free else None,
        categorical=coded_columns(data),
        target_transform=settings.transform,
        outliers=settings.outliers,
        solver=settings.solver,
        holidays=settings.holidays,
        **_axes(data, settings),
    )


def _per_row(data: LabeledTable) -> dict[str, Any]:
    name = data.reading.roles.exposure
    return {
        "groups": data.groups,
        "noise_sd": data.noise_sd,
        "censoring": (data.low, data.high) if data.is_censored else None,
        "exposure": None if data.exposure is None else pd.Series(data.exposure, name=name),
        "sample_weight": data.weight,
    }


@contextmanager
def in_the_commands_terms(data: LabeledTable) -> Iterator[None]:
    """An error names options and lines, not arguments and positions."""
    try:
        # The summary names extremes again, by their lines.
        with warnings.catch_warnings(action="ignore", category=ExtremeWarning):
            yield
    except ArgumentError as error:
        raise ValueError(error.worded(data.X.index, as_option)) from None
