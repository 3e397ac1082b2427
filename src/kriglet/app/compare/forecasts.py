"""Fit each model to a table. All its encoding and tuning see those rows only."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from kriglet.app.compare.baseline_errors import with_best_likelihood
from kriglet.app.models.catalog import Settings
from kriglet.app.models.fitting import coded_columns, fit_model
from kriglet.app.models.support import support_of
from kriglet.app.tables.labeled import LabeledTable
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.discrete import Bernoulli
from kriglet.distributions.predictive import Predictive
from kriglet.distributions.scores import Forecast
from kriglet.distributions.support import Support
from kriglet.encoding.design import common_levels
from kriglet.encoding.encoder import TableEncoder
from kriglet.evaluation.naive import seasonal_naive
from kriglet.runtime.arrays import Floats
from kriglet.runtime.rows import label_rows

_BOOSTING_LEVELS = 250


def forecast(
    name: str, train: LabeledTable, test: LabeledTable, settings: Settings, support: Support
) -> tuple[Any, Forecast]:
    """What the named model, fitted to `train`, says of `test`; first, any Gaussian process."""
    if name == "gp":
        gp = fit_model(name, train, _allowing_test_rows(support, settings, train, test))
        given = {"noise_sd": test.noise_sd, "exposure": test.exposure}
        given["sample_weight"] = None if gp.weight_ is None else test.weight
        return gp, gp.predict_distribution(test.X, **given)
    predicted = _baseline(name, train, test, settings, support)
    is_restricted = support != Support() or train.is_censored
    if is_restricted and name != "boosting":  # which states no errors
        assert isinstance(predicted, Predictive)
        baseline = partial(_baseline, name, settings=settings, support=support)
        predicted = with_best_likelihood(predicted, baseline, train, test, support)
    return None, predicted


def _baseline(
    name: str, train: LabeledTable, test: LabeledTable, settings: Settings, support: Support
) -> Forecast:
    predicted = _plain_forecast(name, _as_rates(train), _as_rates(test), settings)
    if test.exposure is not None:
        predicted = _at_exposure(predicted, test.exposure)
    return _as_chances(predicted, len(train)) if support.is_binary else predicted


def _allowing_test_rows(
    support: Support, settings: Settings, train: LabeledTable, test: LabeledTable
) -> Settings:
    """A fold works out its own kind, unless it would rule out a response that the table has."""
    if support_of(settings, train).holds(test.y).all():
        return settings
    if support.kind == "proportion":
        return replace(settings, bounds=(support.low, support.high))
    return replace(settings, response=support.kind)


def _plain_forecast(
    name: str, train: LabeledTable, test: LabeledTable, settings: Settings
) -> StudentMixture | Floats:
    if name == "mean":
        return _mean_forecast(train, test)
    if name == "seasonal-naive":
        return naive_forecast(train, test)
    if name == "boosting":
        return _Boosting(coded_columns(train)).fit(train.X, train.y, train.weight).predict(test.X)
    return fit_model(name, train, settings).predict_distribution(test.X, test.weight)


def naive_forecast(train: LabeledTable, test: LabeledTable) -> StudentMixture:
    assert train.times is not None and test.times is not None
    times, names = np.concatenate([train.times, test.times]), list(train.reading.roles.series)
    is_date = times.dtype.kind == "M"
    elapsed = (times - times.min()) / (np.timedelta64(1, "D") if is_date else 1)
    labels = pd.concat([train.X[names], test.X[names]])
    series = label_rows(np.c_[0 * elapsed, *(pd.factorize(labels[name])[0] for name in names)])
    weights = np.r_[train.weight_or_one, test.weight_or_one]
    return seasonal_naive(elapsed, series, train.y, is_date, weights)


def _as_rates(data: LabeledTable) -> LabeledTable:
    """A rate y / e is the mean of e units of exposure, and so has e times the row's weight."""
    if data.exposure is None:
        return data
    weight = data.exposure * data.weight_or_one
    return replace(data, y=data.y / data.exposure, exposure=None, weight=weight)


def _at_exposure(rate: StudentMixture | Floats, exposure: Floats) -> StudentMixture | Floats:
    if not isinstance(rate, StudentMixture):
        return rate * exposure
    return StudentMixture.single(rate.mean * exposure, rate.scales[:, 0] * exposure, rate.dof)


def _as_chances(predicted: Forecast, rows: int) -> Bernoulli:
    """The mean of a yes or no is its chance, of which so many rows cannot make anyone surer."""
    mean, least = predicted.mean if isinstance(predicted, Predictive) else predicted, 1 / (rows + 2)
    return Bernoulli(np.clip(mean, least, 1 - least))


def _mean_forecast(train: LabeledTable, test: LabeledTable) -> StudentMixture:
    """The yardstick that ignores the inputs: weighted least squares on a constant."""
    y, weights, dof = train.y, train.weight_or_one, len(train) - 1
    mean = np.average(y, weights=weights)
    unit_variance = weights @ (y - mean) ** 2 / dof
    variance = unit_variance * (1 / test.weight_or_one + 1 / weights.sum())
    scale = np.maximum(np.sqrt(variance), np.spacing(abs(mean) + 1))
    return StudentMixture.single(np.full(len(test), mean), scale, dof)


class _Boosting:
    """scikit-learn's gradient boosting, with its own handling of blanks and categories."""

    def __init__(self, categorical: list[str] | None) -> None:
        self.categorical = categorical

    def fit(self, X: pd.DataFrame, y: Floats, weights: Floats | None) -> Self:
        weights = None if weights is None else weights / weights.mean()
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
        ).fit(self._without_rare_levels(matrix), y, weights)
        return self

    def predict(self, X: pd.DataFrame) -> Floats:
        return self.trees.predict(self._without_rare_levels(self.encoder.encode(X)))

    def _without_rare_levels(self, matrix: Floats) -> Floats:
        for position, common in self.levels.items():
            matrix[~np.isin(matrix[:, position], common), position] = np.nan
        return matrix
