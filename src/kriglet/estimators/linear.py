"""What least squares and lm.nn share: one response, and a distribution for encoded rows."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from kriglet.distributions.predictive import Predictive
from kriglet.encoding.frames import as_frame, take_rows
from kriglet.encoding.novelty import NoveltyDetector, OutlineDetector
from kriglet.estimators.base import TableRegressor
from kriglet.estimators.blocks import in_blocks
from kriglet.estimators.responses import name_of, one_response
from kriglet.estimators.validation import check_groups
from kriglet.estimators.weights import in_units, training_weights, weights_of_new_rows
from kriglet.runtime.arrays import Bools, Floats, Ints
from kriglet.runtime.rows import group_codes

_AS_LIMITS = "Responses such as <0.5 count as their limits. GaussianProcess takes them as censored."


class Training(NamedTuple):
    """The rows to learn from, encoded. `is_kept` marks them among all that were given."""

    matrix: Floats
    y: Floats
    groups: Ints | None
    weights: Floats | None
    is_kept: Bools


class LinearRegressor(TableRegressor):
    """A subclass calls `_learn_table` in `fit`, sets `errors_` last, and has a `_distribution`."""

    categorical: Any
    novelty_: NoveltyDetector | OutlineDetector
    weight_: float | None

    # As in `GaussianProcess`, of a model that takes one real response, and no exposure or limits.
    response_kind_ = "real"
    exposure_ = censoring = None

    @property
    def responses_(self) -> dict[str, Self]:
        return {}

    def predict_distribution(self, X: Any, sample_weight: Any = None) -> Predictive:
        """Each row's whole distribution: `.mean`, `.sd`, `.quantile(q)`, `.cdf(value)`."""
        self._check_fitted()
        return in_blocks(self._of_block, X, {"sample_weight": sample_weight})

    def log_density(self, X: Any, y: Any, sample_weight: Any = None) -> Floats:
        """The log predictive density of each row's response, in the units of `y`."""
        self._check_fitted()
        given = {"y": self._response(X, y), "sample_weight": sample_weight}
        return in_blocks(self._log_density, X, given)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the variance of `y` that the predictions explain, R²."""
        self._check_fitted()
        return super().score(X, self._response(X, y), sample_weight)

    def __sklearn_is_fitted__(self) -> bool:
        """A fit that was refused half way has an encoder, but not what is learned last."""
        return hasattr(self, "errors_")

    def _distribution(self, matrix: Floats, weight: Floats | float) -> Predictive:
        raise NotImplementedError

    def _learn_table(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> Training:
        """Learn the table's columns; return its rows that have weight, encoded and checked."""
        self._forget_fit()
        self.response_name_ = name_of(y)
        rows = len(as_frame(X)[0])
        y, limits = one_response(self._learn_labels(y), rows)
        if np.isfinite(limits).any():
            warnings.warn(_AS_LIMITS, stacklevel=3)
        groups, weights = check_groups(groups, rows), None
        self.weight_, is_kept = None, np.ones(rows, dtype=bool)
        if sample_weight is not None:
            weights = training_weights(sample_weight, rows)
            is_kept, kept = weights > 0, np.flatnonzero(weights)
            X, y, weights = take_rows(X, kept), y[kept], weights[kept]
            groups = None if groups is None else group_codes(groups[kept])
            self.weight_ = float(weights.mean())
            weights = in_units(weights, self.weight_)
        self._refuse_codes(X, self.response_name_, y, limits[is_kept])
        self.n_samples_fit_ = len(y)
        self.encoder_, matrix = self._learn_columns(X, {self.response_name_: y}, self.categorical)
        self.novelty_ = NoveltyDetector.learn(self.encoder_, matrix)
        return Training(matrix, y, groups, weights, is_kept)

    def _response(self, X: Any, y: Any) -> Floats:
        return one_response(self._as_numbers(y), len(as_frame(X)[0]))[0]

    def _forget_rows(self) -> None:
        """Drop the sample kept for `unfamiliar`, in a model that predicts without its rows."""
        if isinstance(self.novelty_, NoveltyDetector):
            self.novelty_ = self.novelty_.without_rows()

    def _read(self, read: Callable[[Predictive], Any], X: Any, sample_weight: Any = None) -> Any:  # type: ignore[override]
        return read(self._of_block(X, sample_weight))

    def _log_density(self, X: Any, y: Floats, sample_weight: Any) -> Floats:
        return self._of_block(X, sample_weight).log_density(y)

    def _of_block(self, X: Any, sample_weight: Any) -> Predictive:
        matrix = self._encode(X)
        weights = weights_of_new_rows(sample_weight, len(matrix), self.weight_)
        return self._distribution(matrix, 1.0 if weights is None else weights)

    def _reasons(self, X: Any) -> Any:
        return self.novelty_.reasons(self._encode(X), self.encoder_.columns)

    def _encode(self, X: Any) -> Floats:
        return self.encoder_.encode(X, type(self).__name__)
