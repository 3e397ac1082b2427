"""Fit each model to a table. All its encoding and tuning see those rows only."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from kriglet import GaussianProcess
from kriglet.app.models.catalog import Settings
from kriglet.app.models.fitting import coded_columns, fit_model
from kriglet.app.tables.labeled import LabeledTable
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.predictive import Predictive
from kriglet.encoding.design import common_levels
from kriglet.encoding.encoder import TableEncoder
from kriglet.runtime.arrays import Floats

_BOOSTING_LEVELS = 250


def fit_contender(name: str, data: LabeledTable, settings: Settings) -> Any:
    """The model or yardstick of that name in the catalog, fitted."""
    if name == "mean":
        return _Mean().fit(data.y)
    if name == "boosting":
        return _Boosting(coded_columns(data)).fit(data.X, data.y)
    return fit_model(name, data, settings)


def forecast(model: Any, data: LabeledTable) -> Predictive | Floats:
    """The distribution of each row's response, or just its mean if the model has no more."""
    if isinstance(model, _Boosting):
        return model.predict(data.X)
    if isinstance(model, GaussianProcess) and data.noise_sd is not None:
        return model.predict_distribution(data.X, noise_sd=data.noise_sd)
    return model.predict_distribution(data.X)


class _Mean:
    """The yardstick that ignores the inputs."""

    def fit(self, y: Floats) -> Self:
        self.level, self.rows = y.mean(), len(y)
        self.scale = max(y.std(ddof=1) * np.sqrt(1 + 1 / len(y)), np.spacing(abs(self.level) + 1))
        return self

    def predict_distribution(self, X: pd.DataFrame) -> Predictive:
        return StudentMixture.single(np.full(len(X), self.level), self.scale, self.rows - 1)


class _Boosting:
    """scikit-learn's gradient boosting, with its own handling of blanks and categories."""

    def __init__(self, categorical: list[str] | None) -> None:
        self.categorical = categorical

    def fit(self, X: pd.DataFrame, y: Floats) -> Self:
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
