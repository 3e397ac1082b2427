"""Fit each model to a dataset. All its encoding and tuning see those rows only."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from kriglet.app.compare.catalog import Settings
from kriglet.app.tables.labeled import LabeledTable
from kriglet.distributions.predictive import Predictive
from kriglet.encoding.design import common_levels
from kriglet.encoding.encoder import TableEncoder
from kriglet.estimators.gaussian_process import GaussianProcess
from kriglet.estimators.least_squares import LeastSquares
from kriglet.estimators.ridge_neighbors import RidgeNeighborsCV
from kriglet.runtime.arrays import Floats

_BOOSTING_LEVELS = 250


def fit_model(name: str, data: LabeledTable, settings: Settings) -> Any:
    """The model of that name in the catalog, fitted."""
    codes = list(data.reading.roles.categorical) or None
    if name == "gp":
        return _fit_gaussian_process(data, codes, settings)
    unfitted: dict[str, Any] = {
        "mean": _Mean(),
        "least-squares": LeastSquares(settings.degree, categorical=codes),
        "ridge": RidgeNeighborsCV(ks=(np.inf,), categorical=codes),
        "neighbors": RidgeNeighborsCV(lams=(np.inf,), categorical=codes),
        "lmnn": RidgeNeighborsCV(categorical=codes),
        "boosting": _Boosting(codes),
    }
    return unfitted[name].fit(data.X, data.y, groups=data.groups)


def forecast(model: Any, data: LabeledTable) -> Predictive | Floats:
    """The distribution of each row's response, or just its mean if the model has no more."""
    if isinstance(model, _Boosting):
        return model.predict(data.X)
    if isinstance(model, GaussianProcess) and data.noise_sd is not None:
        return model.predict_distribution(data.X, noise_sd=data.noise_sd)
    return model.predict_distribution(data.X)


def _fit_gaussian_process(data: LabeledTable, codes: list[str] | None, settings: Settings) -> Any:
    model = GaussianProcess(
        categorical=codes,
        target_transform=settings.transform,
        outliers=settings.outliers,
        solver=settings.solver,
    )
    limits = (data.low, data.high) if data.is_censored else None
    return model.fit(data.X, data.y, groups=data.groups, noise_sd=data.noise_sd, censoring=limits)


class _Mean:
    """The yardstick that ignores the inputs."""

    def fit(self, X: pd.DataFrame, y: Floats, groups: Any) -> Self:
        self.level, self.rows = y.mean(), len(y)
        self.scale = max(y.std(ddof=1) * np.sqrt(1 + 1 / len(y)), np.spacing(abs(self.level) + 1))
        return self

    def predict_distribution(self, X: pd.DataFrame) -> Predictive:
        return Predictive.single(np.full(len(X), self.level), self.scale, self.rows - 1)


class _Boosting:
    """scikit-learn's gradient boosting, with its own handling of blanks and categories."""

    def __init__(self, categorical: list[str] | None) -> None:
        self.categorical = categorical

    def fit(self, X: pd.DataFrame, y: Floats, groups: Any) -> Self:
        self.encoder = TableEncoder.learn(X, self.categorical)
        matrix = self.encoder.encode(X)
        self.levels = {
            position: common_levels(matrix[:, position], _BOOSTING_LEVELS)
            for position in np.flatnonzero(self.encoder.is_category)
        }
        self.trees = HistGradientBoostingRegressor(
            categorical_features=self.encoder.is_category,
            # The default of 20 would leave a small table without a single split.
            min_samples_leaf=int(np.clip(len(y) // 20, 2, 20)),
            random_state=0,
        ).fit(self._without_rare_levels(matrix), y)
        return self

    def predict(self, X: pd.DataFrame) -> Floats:
        return self.trees.predict(self._without_rare_levels(self.encoder.encode(X)))

    def _without_rare_levels(self, matrix: Floats) -> Floats:
        for position, common in self.levels.items():
            matrix[~np.isin(matrix[:, position], common), position] = np.nan
        return matrix
