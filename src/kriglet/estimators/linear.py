"""What least squares and lm.nn share: one response, and a distribution for encoded rows."""

from collections.abc import Callable
from typing import Any

from kriglet.distributions.predictive import Predictive
from kriglet.encoding.frames import as_frame
from kriglet.encoding.novelty import NoveltyDetector, OutlineDetector
from kriglet.estimators.base import TableRegressor
from kriglet.estimators.blocks import in_blocks
from kriglet.estimators.per_row import name_of
from kriglet.estimators.validation import check_response
from kriglet.runtime.arrays import Floats


class LinearRegressor(TableRegressor):
    """A subclass calls `_learn_table` in `fit`, sets `errors_` last, and has a `_distribution`."""

    categorical: Any
    novelty_: NoveltyDetector | OutlineDetector

    def predict_distribution(self, X: Any) -> Predictive:
        """Each row's whole distribution: `.mean`, `.sd`, `.quantile(q)`, `.cdf(value)`."""
        self._check_fitted()
        return in_blocks(self._of_block, X, {})

    def log_density(self, X: Any, y: Any) -> Floats:
        """The log predictive density of each row's response, in the units of `y`."""
        self._check_fitted()
        return in_blocks(self._log_density, X, {"y": self._response(X, y)})

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the variance of `y` that the predictions explain, R²."""
        self._check_fitted()
        return super().score(X, self._response(X, y), sample_weight)

    def __sklearn_is_fitted__(self) -> bool:
        """A fit that was refused half way has an encoder, but not what is learned last."""
        return hasattr(self, "errors_")

    def _distribution(self, matrix: Floats) -> Predictive:
        raise NotImplementedError

    def _learn_table(self, X: Any, y: Any) -> tuple[Floats, Floats]:
        """Learn the table's columns; return it encoded, with the checked response."""
        self._forget_fit()
        self.response_name_ = name_of(y)
        y = check_response(self._learn_labels(y), len(as_frame(X)[0]))
        self.n_samples_fit_ = len(y)
        self.encoder_, matrix = self._learn_columns(X, [y], self.categorical)
        self.novelty_ = NoveltyDetector.learn(self.encoder_, matrix)
        return matrix, y

    def _response(self, X: Any, y: Any) -> Floats:
        return check_response(self._as_numbers(y), len(as_frame(X)[0]))

    def _forget_rows(self) -> None:
        """Drop the sample kept for `unfamiliar`, in a model that predicts without its rows."""
        if isinstance(self.novelty_, NoveltyDetector):
            self.novelty_ = self.novelty_.without_rows()

    def _read(self, read: Callable[[Predictive], Any], X: Any) -> Any:  # type: ignore[override]
        return read(self._of_block(X))

    def _log_density(self, X: Any, y: Floats) -> Floats:
        return self._of_block(X).log_density(y)

    def _of_block(self, X: Any) -> Predictive:
        return self._distribution(self._encode(X))

    def _reasons(self, X: Any) -> Any:
        return self.novelty_.reasons(self._encode(X), self.encoder_.columns)

    def _encode(self, X: Any) -> Floats:
        return self.encoder_.encode(X, type(self).__name__)
