"""Fit a model of the catalog to a table, as a user of the library would."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from kriglet import ExtremeWarning, GaussianProcess, LeastSquares, RidgeNeighborsCV
from kriglet.app.models.catalog import Settings
from kriglet.app.tables.labeled import LabeledTable
from kriglet.estimators.process_response import RowError

_AS_OPTIONS = {"noise=0": "--noise-free", "a log transform": "--log-target"}


def fit_model(name: str, data: LabeledTable, settings: Settings) -> Any:
    """The estimator of that name in `SAVABLE`, fitted."""
    codes = coded_columns(data)
    if name == "gp":
        return _fit_gaussian_process(data, settings)
    unfitted: dict[str, Any] = {
        "least-squares": LeastSquares(settings.degree, categorical=codes),
        "ridge": RidgeNeighborsCV(ks=(np.inf,), categorical=codes),
        "neighbors": RidgeNeighborsCV(lams=(np.inf,), categorical=codes),
        "lmnn": RidgeNeighborsCV(categorical=codes),
    }
    return unfitted[name].fit(data.X, data.y, groups=data.groups)


def coded_columns(data: LabeledTable) -> list[str] | None:
    """The columns that the user named as categories."""
    return list(data.reading.roles.categorical) or None


def _fit_gaussian_process(data: LabeledTable, settings: Settings) -> GaussianProcess:
    model = GaussianProcess(
        response=settings.response,
        bounds=settings.bounds,
        noise=0 if settings.is_noise_free else None,
        categorical=coded_columns(data),
        target_transform=settings.transform,
        outliers=settings.outliers,
        solver=settings.solver,
    )
    limits = (data.low, data.high) if data.is_censored else None
    name = data.reading.roles.exposure
    exposure = None if data.exposure is None else pd.Series(data.exposure, name=name)
    try:
        # The summary names extremes again, by their lines.
        with warnings.catch_warnings(action="ignore", category=ExtremeWarning):
            return model.fit(data.X, data.y, data.groups, data.noise_sd, limits, exposure)
    except RowError as error:
        message = error.worded(data.X.index)
        for argument, option in _AS_OPTIONS.items():
            message = message.replace(argument, option)
        raise ValueError(message) from None
